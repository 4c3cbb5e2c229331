//! Ranks models so that failing on hard cases never helps.
//!
//! A rank is the range of places that a model could take, whatever the items without a score would have scored.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::bounds::{Assumption, Bounds};
use super::item::{Item, ItemKey};
use super::measure::Measure;
use super::metric::Metric;

#[derive(Debug, Clone, Serialize)]
pub struct Ranking {
    /// The worse end of the range.
    pub rank: usize,
    pub best_rank: usize,
    pub metric: String,
    /// That metric on the items scored for every ranked model.
    pub common: Metric,
    /// Its merit with its gaps at the worst score. It orders equal ranks.
    #[serde(skip)]
    pub floor: f64,
}

impl Ranking {
    /// Puts the best first and the unranked last. Within a range of ranks, the figure that failing cannot lift decides.
    pub fn order(one: Option<&Self>, other: Option<&Self>) -> Ordering {
        match (one, other) {
            (Some(one), Some(other)) => one.rank.cmp(&other.rank).then(other.floor.total_cmp(&one.floor)),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => Ordering::Equal,
        }
    }

    /// The rank, or the range of ranks.
    pub fn label(&self) -> String {
        if self.rank == self.best_rank { self.rank.to_string() } else { format!("{}–{}", self.best_rank, self.rank) }
    }
}

/// The least and the most merit that a model's gaps leave possible. Any merit is above `None`.
struct MeritRange {
    least: Option<f64>,
    most: Option<f64>,
}

/// Returns an entry for each model. A model with no score is unranked, and so are all if they have no scored item in
/// common.
pub fn rank(items_by_model: &[Vec<&Item>], measure: &Measure, seed: u64) -> Vec<Option<Ranking>> {
    if let [items] = items_by_model {
        return vec![rank_alone(items, measure, seed)];
    }
    let slices: Vec<&[&Item]> = items_by_model.iter().map(Vec::as_slice).collect();
    let bounds = Bounds::new(&slices, *measure);
    let range_of = |model: usize| MeritRange {
        least: bounds.merit(Assumption::worst(model)),
        most: bounds.merit(Assumption::best(model)),
    };
    let ranges: Vec<MeritRange> = (0..slices.len()).map(range_of).collect();
    let ranked: Vec<usize> = (0..slices.len()).filter(|&model| bounds.has_scores(model)).collect();

    let mut models_with_a_score: FxHashMap<ItemKey, usize> = FxHashMap::default();
    for item in items_by_model.iter().flatten().filter(|item| measure.is_scored(item)) {
        *models_with_a_score.entry(item.key()).or_default() += 1;
    }
    let is_common = |item: &&Item| models_with_a_score.get(&item.key()).is_some_and(|&models| models >= ranked.len());

    let ranking_of = |(model, items): (usize, &Vec<&Item>)| {
        let common_items: Vec<&Item> = items.iter().copied().filter(is_common).collect();
        let common = measure.metric(&common_items, seed);
        if common.scored == 0 {
            return None;
        }
        let own = &ranges[model];
        let others = ranked.iter().filter(|&&other| other != model).map(|&other| &ranges[other]);
        Some(Ranking {
            rank: 1 + others.clone().filter(|other| other.most > own.least).count(),
            best_rank: 1 + others.filter(|other| other.least > own.most).count(),
            metric: measure.name.to_owned(),
            common,
            floor: own.least.unwrap_or_default(),
        })
    };
    items_by_model.iter().enumerate().map(ranking_of).collect()
}

fn rank_alone(items: &[&Item], measure: &Measure, seed: u64) -> Option<Ranking> {
    let scored: Vec<&Item> = items.iter().copied().filter(|item| measure.is_scored(item)).collect();
    if scored.is_empty() {
        return None;
    }
    let common = measure.metric(&scored, seed);
    let floor = common.estimate.value.unwrap_or_default();
    Some(Ranking { rank: 1, best_rank: 1, metric: measure.name.to_owned(), common, floor })
}
