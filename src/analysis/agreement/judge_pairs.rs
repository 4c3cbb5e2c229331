//! Judge beside judge: whether one agrees with the humans better than another.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::correlations::{Contrast, contrast, rows_against_humans};
use super::joined::{DimensionScores, JoinedRatings};
use crate::stats::Estimate;
use crate::stats::bootstrap::Bootstrap;
use crate::stats::significance::holm;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JudgePair {
    pub dimension: String,
    pub a: String,
    pub b: String,
    pub n: usize,
    /// The Spearman of `a` with the humans, minus that of `b`.
    pub difference: Estimate,
    pub p: Option<f64>,
    pub p_adjusted: Option<f64>,
}

pub fn of(
    joined: &JoinedRatings,
    dimension: &DimensionScores,
    bootstrap: Bootstrap,
    step_done: &(dyn Fn() + Sync),
) -> Vec<JudgePair> {
    let mut pairings = Vec::new();
    for first in 0..joined.judges.len() {
        for second in first + 1..joined.judges.len() {
            pairings.push((first, second));
        }
    }
    let mut pairs: Vec<JudgePair> = pairings
        .into_par_iter()
        .filter_map(|(first, second)| {
            let pair = compare_judges(joined, dimension, first, second, bootstrap);
            step_done();
            pair
        })
        .collect();

    let p_values: Vec<Option<f64>> = pairs.iter().map(|pair| pair.p).collect();
    for (pair, adjusted) in pairs.iter_mut().zip(holm(&p_values)) {
        pair.p_adjusted = adjusted;
    }
    pairs
}

/// Returns `None` if the two have no rated answer in common.
fn compare_judges(
    joined: &JoinedRatings,
    dimension: &DimensionScores,
    first: usize,
    second: usize,
    bootstrap: Bootstrap,
) -> Option<JudgePair> {
    let by_first = |answer| dimension.judge_score(first, answer);
    let by_second = |answer| dimension.judge_score(second, answer);
    let rows = rows_against_humans(joined, dimension, by_first, by_second);
    if rows.is_empty() {
        return None;
    }
    let Contrast { difference, p, .. } = contrast(&rows, bootstrap);
    Some(JudgePair {
        dimension: dimension.name.clone(),
        a: joined.judges[first].clone(),
        b: joined.judges[second].clone(),
        n: rows.len(),
        difference,
        p,
        p_adjusted: None,
    })
}
