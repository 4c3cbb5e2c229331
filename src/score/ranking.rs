//! Ranks models so that failing on hard cases never helps.
//!
//! Models are compared on the items scored for all of them. That alone can still lift a model, by taking the cases
//! it does worst on out of everyone's mean. So a lead counts only if it also holds with unscored items at the lowest
//! score; where the two orders differ, the rank is a range.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Item;
use super::summary::{Measure, Metric};
use crate::stats::settle;

#[derive(Debug, Clone, Serialize)]
pub struct Ranking {
    /// The worse end of the range.
    pub rank: usize,
    pub best_rank: usize,
    pub metric: String,
    /// That metric on the items scored for every ranked model.
    pub common: Metric,
}

impl Ranking {
    pub fn label(&self) -> String {
        if self.rank == self.best_rank { self.rank.to_string() } else { format!("{}–{}", self.best_rank, self.rank) }
    }
}

/// One entry per model. A model with no score is unranked, and so are all if they have no scored item in common.
pub fn rank(by_model: &[Vec<&Item>], measure: &Measure, seed: u64) -> Vec<Option<Ranking>> {
    let is_scored = |item: &&&Item| item.failure().is_none();
    let ranked = by_model.iter().filter(|items| items.iter().any(|item| item.failure().is_none())).count();
    let mut scored_by: FxHashMap<(&str, usize, u32), usize> = FxHashMap::default();
    by_model.iter().flatten().filter(is_scored).for_each(|item| *scored_by.entry(item.key()).or_default() += 1);

    let standing = |items: &Vec<&Item>| {
        let common: Vec<&Item> =
            items.iter().filter(is_scored).filter(|item| scored_by[&item.key()] == ranked).copied().collect();
        let common = measure.metric(&common, seed);
        let floored: f64 = items.iter().map(|item| measure.of(item).unwrap_or(measure.scale.min)).sum();
        Some(([settle(common.estimate.value?), settle(floored / items.len() as f64)], common))
    };
    let standings: Vec<Option<([f64; 2], Metric)>> = by_model.iter().map(standing).collect();
    let ranking = |(own, common): &([f64; 2], Metric)| {
        let others = || standings.iter().flatten().map(|(other, _)| other);
        let maybe_ahead = |other: &&[f64; 2]| other[0] > own[0] || other[1] > own[1];
        let surely_ahead = |other: &&[f64; 2]| maybe_ahead(other) && other[0] >= own[0] && other[1] >= own[1];
        Ranking {
            rank: 1 + others().filter(maybe_ahead).count(),
            best_rank: 1 + others().filter(surely_ahead).count(),
            metric: measure.name.to_owned(),
            common: common.clone(),
        }
    };
    standings.iter().map(|standing| standing.as_ref().map(ranking)).collect()
}
