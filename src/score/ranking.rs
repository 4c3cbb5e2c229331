//! Ranks models so that failing on hard cases never helps.
//!
//! Comparing on the items scored for both can still lift a model, by taking the cases that it does worst on out of
//! the comparison. So another model may be ahead whenever, on that model's scored items, it would be ahead with the
//! gaps at the lowest score. Where each of two models may be ahead of the other, the rank is a range.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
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
    /// Its mean over the items that any model has, with its own gaps at the lowest score. It orders equal ranks.
    #[serde(skip)]
    pub floor: f64,
}

impl Ranking {
    pub fn label(&self) -> String {
        if self.rank == self.best_rank { self.rank.to_string() } else { format!("{}–{}", self.best_rank, self.rank) }
    }
}

/// One entry per model. A model with no score is unranked, and so are all if they have no scored item in common.
pub fn rank(by_model: &[Vec<&Item>], measure: &Measure, seed: u64) -> Vec<Option<Ranking>> {
    // By item, each model's score.
    let mut table: IndexMap<(&str, usize, u32), Vec<Option<f64>>, FxBuildHasher> = IndexMap::default();
    for (model, items) in by_model.iter().enumerate() {
        items.iter().for_each(|item| {
            table.entry(item.key()).or_insert_with(|| vec![None; by_model.len()])[model] = measure.of(item)
        });
    }
    let ranked: Vec<usize> =
        (0..by_model.len()).filter(|&model| table.values().any(|scores| scores[model].is_some())).collect();
    let is_common = |item: &&Item| ranked.iter().all(|&model| table[&item.key()][model].is_some());
    let floored = |score: Option<f64>| score.unwrap_or(measure.scale.min);
    let may_lead = |a: usize, b: usize| {
        let lead: f64 = table.values().filter_map(|scores| Some(scores[a]? - floored(scores[b]))).sum();
        settle(lead / table.len() as f64) > 0.0
    };
    let ranking = |model: usize| {
        let common = measure.metric(&by_model[model].iter().copied().filter(is_common).collect::<Vec<_>>(), seed);
        let ahead: Vec<usize> = ranked.iter().copied().filter(|&other| may_lead(other, model)).collect();
        (common.scored > 0).then(|| Ranking {
            rank: 1 + ahead.len(),
            best_rank: 1 + ahead.iter().filter(|&&other| !may_lead(model, other)).count(),
            metric: measure.name.to_owned(),
            floor: table.values().map(|scores| floored(scores[model])).sum::<f64>() / table.len() as f64,
            common,
        })
    };
    (0..by_model.len()).map(ranking).collect()
}
