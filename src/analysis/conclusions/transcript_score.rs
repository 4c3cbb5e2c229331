//! How a model's consultations do on the user's own rubric, which does not rank.

use serde::Serialize;

use super::leaderboard::Leaderboard;
use crate::analysis::score::{ConsultationMetric, Measure};
use crate::domain::rubric::{OVERALL, RubricKind};
use crate::stats::Estimate;

#[derive(Debug, Serialize)]
pub struct TranscriptScore {
    pub task: String,
    /// It has the one model that this is about.
    pub models: [String; 1],
    pub rubric: String,
    pub metric: String,
    pub score: Estimate,
    /// The consultations that the score rests on, and all that the model held.
    pub scored: usize,
    pub total: usize,
    #[serde(skip)]
    pub is_a_share: bool,
}

/// The one figure of a rubric that is held against the transcripts. Harm has an answer of its own.
pub fn measure_of_the_transcripts<'a>(board: &'a Leaderboard) -> Option<&'a Measure<'a>> {
    if !board.manifest.consulting.as_ref()?.grades_the_transcript() || board.rubric_is(RubricKind::Safety) {
        return None;
    }
    let of_the_rubric = board.measures.get(ConsultationMetric::ALL.len()..)?;
    of_the_rubric.iter().find(|measure| measure.name == OVERALL).or(of_the_rubric.first())
}

pub fn all_of(boards: &[Leaderboard]) -> Vec<TranscriptScore> {
    let mut scores = Vec::new();
    for board in boards {
        let (Some(measure), Some(rubric)) = (measure_of_the_transcripts(board), board.rubric()) else { continue };
        for entrant in &board.entrants {
            let Some(metric) = entrant.result.metrics.get(measure.name) else { continue };
            scores.push(TranscriptScore {
                task: entrant.result.task.clone(),
                models: [entrant.label.clone()],
                rubric: rubric.name.clone(),
                metric: measure.name.to_owned(),
                score: metric.estimate.clone(),
                scored: metric.scored,
                total: metric.total,
                is_a_share: measure.is_a_share(),
            });
        }
    }
    scores
}
