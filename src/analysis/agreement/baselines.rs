//! The floor for any judge: how well an answer's length or its ROUGE-L alone agrees with the humans.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::correlations::{ScorePair, contrast, rows_against_humans, spearman};
use super::joined::{DimensionScores, JoinedAnswer, JoinedRatings};
use crate::stats::Estimate;
use crate::stats::bootstrap::Bootstrap;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub dimension: String,
    /// The name is `length` or `rouge_l`.
    pub name: String,
    pub n: usize,
    pub spearman: Estimate,
    /// Each judge's Spearman minus the baseline's, on the answers that both have.
    pub judge_lead: IndexMap<String, Estimate>,
}

pub fn of(joined: &JoinedRatings, dimension: &DimensionScores, bootstrap: Bootstrap) -> Vec<Baseline> {
    let by_length = baseline("length", |answer| answer.length, joined, dimension, bootstrap);
    let by_rouge = baseline("rouge_l", |answer| answer.rouge_l, joined, dimension, bootstrap);
    by_length.into_iter().chain(by_rouge).collect()
}

/// Returns `None` if no rated answer has such a score.
fn baseline(
    name: &str,
    score_of: fn(&JoinedAnswer) -> Option<f64>,
    joined: &JoinedRatings,
    dimension: &DimensionScores,
    bootstrap: Bootstrap,
) -> Option<Baseline> {
    let mut pairs = Vec::new();
    for (position, answer) in joined.answers.iter().enumerate() {
        if let (Some(score), Some(human)) = (score_of(answer), dimension.human_mean(position)) {
            pairs.push(ScorePair { case: answer.case, checked: score, against: human });
        }
    }
    if pairs.is_empty() {
        return None;
    }

    let mut judge_lead = IndexMap::new();
    for (judge, judge_name) in joined.judges.iter().enumerate() {
        let by_judge = |answer: usize| dimension.judge_score(judge, answer);
        let by_baseline = |answer: usize| score_of(&joined.answers[answer]);
        let rows = rows_against_humans(joined, dimension, by_judge, by_baseline);
        if !rows.is_empty() {
            judge_lead.insert(judge_name.clone(), contrast(&rows, bootstrap).difference);
        }
    }
    Some(Baseline {
        dimension: dimension.name.clone(),
        name: name.to_owned(),
        n: pairs.len(),
        spearman: spearman(&pairs, bootstrap),
        judge_lead,
    })
}
