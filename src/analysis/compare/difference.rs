//! The difference between two models in one metric, with its interval and its test.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::entrant::Entrant;
use super::pair::Pair;
use crate::analysis::score::{Item, Measure, NOTHING_TO_COUNT, Terms};
use crate::stats::bootstrap::Bootstrap;
use crate::stats::significance::paired_test;
use crate::stats::{Cluster, Estimate, Scale, clustered, mean_interval};

/// An entrant with the measure of its own run.
#[derive(Clone, Copy)]
pub struct MeasuredEntrant<'a> {
    pub entrant: &'a Entrant<'a>,
    pub measure: &'a Measure<'a>,
}

struct Difference {
    common_items: usize,
    common_cases: usize,
    estimate: Estimate,
    p_value: Option<f64>,
}

/// The pair's p-value is not yet adjusted.
pub fn pair_of(one: MeasuredEntrant, other: MeasuredEntrant, seed: u64) -> Pair {
    let measure = one.measure;
    let mut difference = if measure.is_a_mean() { of_means(one, other, seed) } else { by_resampling(one, other, seed) };
    if difference.common_items == 0 {
        difference.estimate = Estimate::undefined("no item is scored for both");
    }
    Pair {
        task: one.entrant.result.task.clone(),
        metric: measure.name.to_owned(),
        a: one.entrant.label.clone(),
        b: other.entrant.label.clone(),
        n: difference.common_items,
        cases: difference.common_cases,
        difference: difference.estimate,
        p: difference.p_value,
        p_adjusted: None,
        is_tested: false,
        possible_items: one.entrant.scorable_items().min(other.entrant.scorable_items()),
        is_main: measure.is_main,
        lower_is_better: measure.is_a_fault(),
    }
}

fn of_means(one: MeasuredEntrant, other: MeasuredEntrant, seed: u64) -> Difference {
    let other_scores = other.scores_by_case_and_turn();
    let item_differences = one.scores_by_case_and_turn().into_iter().filter_map(|((case, turn), score)| {
        let other_score = other_scores.get(&(case, turn))?;
        Some((case, score - other_score))
    });
    let by_case = clustered(item_differences);

    // Scores on criteria can lie below their scale, and their differences beyond that of differences.
    let mut widest = one.measure.scale.of_differences().max;
    for case in &by_case {
        widest = widest.max((case.sum / case.count).abs());
    }
    Difference {
        common_items: by_case.iter().map(|case| case.count as usize).sum(),
        common_cases: by_case.len(),
        p_value: paired_test(&by_case),
        estimate: mean_interval(by_case, Scale { min: -widest, max: widest }, seed),
    }
}

/// For a metric that is no mean of items, such as F1, both models' figures are computed anew in each resample.
fn by_resampling(one: MeasuredEntrant, other: MeasuredEntrant, seed: u64) -> Difference {
    let common_cases: IndexSet<&str> = one.scored_cases().intersection(&other.scored_cases()).copied().collect();
    let own_terms = one.terms_on(&common_cases);
    let other_terms = other.terms_on(&common_cases);
    let count = common_cases.len();
    let mut draws = Bootstrap::for_rows(count, seed).run(count, |weights| {
        match (own_terms.value(weights), other_terms.value(weights)) {
            (Some(own), Some(other)) => [Ok(own - other)],
            _ => [Err(NOTHING_TO_COUNT)],
        }
    });
    Difference {
        common_items: count,
        common_cases: count,
        estimate: draws[0].estimate(one.measure.scale.of_differences()),
        p_value: draws[0].p_value(),
    }
}

/// An entrant's terms on the cases that both have.
struct CommonTerms {
    terms: Terms,
    /// The position of each row's case among the common ones.
    case_of_row: Vec<usize>,
}

impl CommonTerms {
    fn value(&self, case_weights: &[f64]) -> Option<f64> {
        self.terms.value(|row| case_weights[self.case_of_row[row]])
    }
}

impl<'a> MeasuredEntrant<'a> {
    /// Repeats are averaged: they are draws of the same item, and pair with nothing.
    fn scores_by_case_and_turn(self) -> BTreeMap<(&'a str, u32), f64> {
        let mut repeats: BTreeMap<(&str, u32), Cluster> = BTreeMap::new();
        for item in &self.entrant.items {
            if let Some(score) = self.measure.of(item) {
                repeats.entry((&item.job.case.id, item.turn())).or_default().add(score);
            }
        }
        repeats.into_iter().map(|(key, scores)| (key, scores.sum / scores.count)).collect()
    }

    fn scored_items(self) -> impl Iterator<Item = &'a Item<'a>> {
        self.entrant.items.iter().copied().filter(move |item| self.measure.is_scored(item))
    }

    fn scored_cases(self) -> IndexSet<&'a str> {
        self.scored_items().map(|item| item.job.case.id.as_str()).collect()
    }

    fn terms_on(self, common_cases: &IndexSet<&str>) -> CommonTerms {
        let mut items = Vec::new();
        let mut case_of_row = Vec::new();
        for item in self.scored_items() {
            if let Some(case) = common_cases.get_index_of(item.job.case.id.as_str()) {
                items.push(item);
                case_of_row.push(case);
            }
        }
        CommonTerms { terms: self.measure.terms(items.into_iter().map(Some)), case_of_row }
    }
}
