//! Each model's mean on the humans' scale: the judge's scores, corrected by the answers that humans rated too.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::joined::{DimensionScores, JoinedRatings};
use crate::stats::Estimate;
use crate::stats::ppi::{Judged, corrected_mean};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Corrected {
    pub judge: String,
    pub dimension: String,
    pub model: Option<String>,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub judge_mean: f64,
    /// The answers with a human rating, out of the `total` that the judge scored.
    pub labelled: usize,
    pub total: usize,
    /// How far the judge was relied on, from 0 to 1.
    pub lambda: f64,
}

impl Corrected {
    /// Whether the figure is only the mean of a part of the answers, in which the judge's other scores have no say.
    pub fn is_the_raters_mean_alone(&self) -> bool {
        self.lambda == 0.0 && self.estimate.value.is_some() && self.labelled < self.total
    }
}

pub fn by_model(joined: &JoinedRatings, dimension: &DimensionScores, judge: usize, seed: u64) -> Vec<Corrected> {
    let mut answers_by_model: BTreeMap<&Option<String>, Vec<Judged>> = BTreeMap::new();
    for (position, answer) in joined.answers.iter().enumerate() {
        if let Some(score) = dimension.judge_score(judge, position) {
            let judged = Judged { case: answer.case, judge: score, human: dimension.human_mean(position) };
            answers_by_model.entry(&answer.key.model).or_default().push(judged);
        }
    }

    let mut corrected = Vec::new();
    for (model, answers) in answers_by_model {
        let labelled = answers.iter().filter(|answer| answer.human.is_some()).count();
        let (estimate, lambda) = if labelled == 0 {
            (Estimate::undefined("no answer of this model was rated"), 0.0)
        } else {
            corrected_mean(&answers, dimension.scale, seed)
        };
        let judge_sum: f64 = answers.iter().map(|answer| answer.judge).sum();
        corrected.push(Corrected {
            judge: joined.judges[judge].clone(),
            dimension: dimension.name.clone(),
            model: model.clone(),
            estimate,
            judge_mean: judge_sum / answers.len() as f64,
            labelled,
            total: answers.len(),
            lambda,
        });
    }
    corrected
}
