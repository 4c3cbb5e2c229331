//! Ranks models so that failing on hard cases never helps.
//!
//! Comparing on the items scored for both can still lift a model, by taking the cases that it does worst on out of
//! the comparison. So another model may be ahead whenever, on that model's scored items, it would be ahead with the
//! gaps at the lowest score. Where each of two models may be ahead of the other, the rank is a range.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Item, Measure, Metric};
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
    /// Best first. Within a range of ranks, the figure that failing cannot lift decides.
    pub fn order(a: Option<&Self>, b: Option<&Self>) -> std::cmp::Ordering {
        let [a, b] = [a, b].map(|ranking| ranking.map_or((usize::MAX, 0.0), |it| (it.rank, -it.floor)));
        a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
    }

    pub fn label(&self) -> String {
        if self.rank == self.best_rank { self.rank.to_string() } else { format!("{}–{}", self.best_rank, self.rank) }
    }
}

/// One entry per model. A model with no score is unranked, and so are all if they have no scored item in common.
pub fn rank(by_model: &[Vec<&Item>], measure: &Measure, seed: u64) -> Vec<Option<Ranking>> {
    let models = by_model.len();
    if let [items] = by_model {
        let common =
            measure.metric(&items.iter().copied().filter(|item| measure.is_scored(item)).collect::<Vec<_>>(), seed);
        let floor = common.estimate.value.unwrap_or_default();
        return vec![(common.scored > 0).then(|| Ranking {
            rank: 1,
            best_rank: 1,
            metric: measure.name.to_owned(),
            common,
            floor,
        })];
    }
    // A row for each item that any model was given.
    let mut rows: FxHashMap<(&str, u32, u32), usize> = FxHashMap::default();
    let mut table: Vec<Option<&Item>> = Vec::new();
    for (model, &item) in
        by_model.iter().enumerate().flat_map(|(model, items)| items.iter().map(move |item| (model, item)))
    {
        if measure.applies_to(item) {
            let row = *rows.entry(item.key()).or_insert(table.len() / models);
            table.resize(table.len().max((row + 1) * models), None);
            table[row * models + model] = Some(item);
        }
    }
    let column = |model: usize| table.iter().skip(model).step_by(models).copied();
    let scored: Vec<Vec<bool>> = (0..models)
        .map(|model| column(model).map(|item| item.is_some_and(|it| measure.is_scored(it))).collect())
        .collect();
    let terms: Vec<_> = (0..models).map(|model| measure.terms(column(model))).collect();
    let ranked: Vec<usize> = (0..models).filter(|&model| scored[model].contains(&true)).collect();
    let may_lead = |a: usize, b: usize| {
        let on_a = |model: usize| terms[model].value(|row| scored[a][row].into()).map(settle);
        on_a(a) > on_a(b)
    };
    let ranking = |model: usize| {
        let is_common =
            |item: &&Item| rows.get(&item.key()).is_some_and(|&row| ranked.iter().all(|&other| scored[other][row]));
        let common = measure.metric(&by_model[model].iter().copied().filter(is_common).collect::<Vec<_>>(), seed);
        let ahead: Vec<usize> = ranked.iter().copied().filter(|&other| may_lead(other, model)).collect();
        (common.scored > 0).then(|| Ranking {
            rank: 1 + ahead.len(),
            best_rank: 1 + ahead.iter().filter(|&&other| !may_lead(model, other)).count(),
            metric: measure.name.to_owned(),
            floor: terms[model].value(|_| 1.0).unwrap_or_default(),
            common,
        })
    };
    (0..models).map(ranking).collect()
}
