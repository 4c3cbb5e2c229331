//! Ranks models so that failing on hard cases never helps.
//!
//! Comparing on the items scored for both can still lift a model, by taking the cases that it does worst on out of
//! the comparison. So another model may be ahead whenever, on that model's scored items, it would be ahead with the
//! gaps at the lowest score. Where each of two models may be ahead of the other, the rank is a range.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::item::{Item, ItemKey};
use super::measure::Measure;
use super::metric::Metric;
use super::terms::Terms;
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

/// Returns an entry for each model. A model with no score is unranked, and so are all if they have no scored item in
/// common.
pub fn rank(items_by_model: &[Vec<&Item>], measure: &Measure, seed: u64) -> Vec<Option<Ranking>> {
    if let [items] = items_by_model {
        return vec![rank_alone(items, measure, seed)];
    }
    let table = RankTable::new(items_by_model, measure);
    let ranking_of = |(model, items): (usize, &Vec<&Item>)| table.ranking(model, items, measure, seed);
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

/// A table with a column for each model, and a row for each item that any model was given.
struct RankTable<'a> {
    rows: FxHashMap<ItemKey<'a>, usize>,
    columns: Vec<RankColumn>,
    /// The models that have a scored item.
    ranked: Vec<usize>,
}

/// One model's part in each row.
struct RankColumn {
    is_scored: Vec<bool>,
    /// A row that is not scored stands at the lowest score.
    terms: Terms,
}

impl<'a> RankTable<'a> {
    fn new(items_by_model: &[Vec<&Item<'a>>], measure: &Measure) -> Self {
        let mut rows: FxHashMap<ItemKey, usize> = FxHashMap::default();
        let mut cells_by_model: Vec<Vec<Option<&Item>>> = Vec::new();
        for items in items_by_model {
            let mut cells = vec![None; rows.len()];
            for &item in items.iter().filter(|item| measure.applies_to(item)) {
                let next_row = rows.len();
                let row = *rows.entry(item.key()).or_insert(next_row);
                cells.resize(rows.len(), None);
                cells[row] = Some(item);
            }
            cells_by_model.push(cells);
        }

        let mut columns = Vec::new();
        for mut cells in cells_by_model {
            cells.resize(rows.len(), None);
            let is_scored = cells.iter().map(|cell| cell.is_some_and(|item| measure.is_scored(item))).collect();
            columns.push(RankColumn { is_scored, terms: measure.terms(cells.into_iter()) });
        }
        let ranked = (0..columns.len()).filter(|&model| columns[model].is_scored.contains(&true)).collect();
        Self { rows, columns, ranked }
    }

    fn ranking(&self, model: usize, items: &[&Item<'a>], measure: &Measure, seed: u64) -> Option<Ranking> {
        let common_items: Vec<&Item> = items.iter().copied().filter(|item| self.is_scored_for_all(item)).collect();
        let common = measure.metric(&common_items, seed);
        if common.scored == 0 {
            return None;
        }
        let mut rank = 1;
        let mut best_rank = 1;
        for &other in &self.ranked {
            if self.may_lead(other, model) {
                rank += 1;
                if !self.may_lead(model, other) {
                    best_rank += 1;
                }
            }
        }
        let floor = self.columns[model].terms.unweighted_value().unwrap_or_default();
        Some(Ranking { rank, best_rank, metric: measure.name.to_owned(), common, floor })
    }

    fn is_scored_for_all(&self, item: &Item<'a>) -> bool {
        let Some(&row) = self.rows.get(&item.key()) else { return false };
        self.ranked.iter().all(|&model| self.columns[model].is_scored[row])
    }

    /// Whether `leader` is ahead of `other` on the leader's scored items. Any figure is ahead of none.
    fn may_lead(&self, leader: usize, other: usize) -> bool {
        let is_scored = &self.columns[leader].is_scored;
        let weight_of = |row: usize| if is_scored[row] { 1.0 } else { 0.0 };
        let figure_of = |model: usize| self.columns[model].terms.value(weight_of).map(settle);
        figure_of(leader) > figure_of(other)
    }
}
