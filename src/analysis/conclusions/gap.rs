//! What a model loses by having to ask for the story, against being handed the whole record.

use serde::Serialize;

use super::leaderboard::Leaderboard;
use crate::analysis::compare::Entrant;
use crate::analysis::score::{ConsultationMetric, Item};
use crate::stats::significance::paired_test;
use crate::stats::{Estimate, clustered};

const SIGNIFICANCE_LEVEL: f64 = 0.05;

#[derive(Debug, Serialize)]
pub struct ConsultationGap {
    pub task: String,
    pub answer: GapAnswer,
    /// It has the one model that this is about.
    pub models: [String; 1],
    /// The consultations that have both diagnoses. All figures here rest on these.
    pub paired: usize,
    pub whole_case_accuracy: Option<f64>,
    pub diagnosis_accuracy: Option<f64>,
    pub gap: Estimate,
    /// Those of them in which the simulator is flagged.
    pub flagged: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GapAnswer {
    /// It is less often right in a consultation, beyond chance.
    Worse,
    Better,
    Unclear,
    /// No consultation has both diagnoses.
    Unmeasured,
}

pub fn all_of(boards: &[Leaderboard]) -> Vec<ConsultationGap> {
    let of_consultations = boards.iter().filter(|board| board.manifest.consulting.is_some());
    of_consultations.flat_map(|board| &board.entrants).map(ConsultationGap::of).collect()
}

impl ConsultationGap {
    fn of(entrant: &Entrant) -> Self {
        let paired: Vec<&Item> =
            entrant.items.iter().copied().filter(|item| ConsultationMetric::Gap.of_item(item).is_some()).collect();
        let mean_of = |metric: ConsultationMetric| {
            let sum: f64 = paired.iter().filter_map(|item| metric.of_item(item)).sum();
            if paired.is_empty() { None } else { Some(sum / paired.len() as f64) }
        };
        let differences = paired.iter().filter_map(|item| Some((item.case, ConsultationMetric::Gap.of_item(item)?)));
        let is_beyond_chance = paired_test(&clustered(differences)).is_some_and(|p_value| p_value < SIGNIFICANCE_LEVEL);

        let gap = entrant.result.metrics[ConsultationMetric::Gap.as_str()].estimate.clone();
        // The sentence stands beside the interval, so it claims no more than that shows.
        let answer = match gap.ci {
            _ if paired.is_empty() => GapAnswer::Unmeasured,
            Some([low, _]) if is_beyond_chance && low > 0.0 => GapAnswer::Worse,
            Some([_, high]) if is_beyond_chance && high < 0.0 => GapAnswer::Better,
            _ => GapAnswer::Unclear,
        };
        let consultations = paired.iter().flat_map(|item| &item.consultation);
        Self {
            task: entrant.result.task.clone(),
            answer,
            models: [entrant.label.clone()],
            paired: paired.len(),
            whole_case_accuracy: mean_of(ConsultationMetric::WholeCaseAccuracy),
            diagnosis_accuracy: mean_of(ConsultationMetric::DiagnosisAccuracy),
            gap,
            flagged: consultations.filter(|consultation| !consultation.flags().is_empty()).count(),
        }
    }
}
