//! How two models differ in one metric.

use serde::Serialize;

use crate::stats::Estimate;
use crate::stats::significance::{ALPHA, is_beyond_chance, least_p_value};

#[derive(Debug, Clone, Serialize)]
pub struct Pair {
    pub task: String,
    pub metric: String,
    pub a: String,
    pub b: String,
    /// The items that are scored for both.
    pub n: usize,
    /// The cases that those items belong to.
    pub cases: usize,
    /// The metric of `a` minus that of `b`.
    pub difference: Estimate,
    pub p: Option<f64>,
    /// The p-value after Holm's correction for the pairs of this task and metric.
    pub p_adjusted: Option<f64>,
    /// Whether the test says anything. It does not if the cases are too few for any difference to be significant, or
    /// if most items are left out. Such a pair is neither told apart nor level.
    #[serde(rename = "tested")]
    pub is_tested: bool,
    /// The items that could be scored for the model that has fewer.
    #[serde(skip)]
    pub(super) possible_items: usize,
    /// Whether this is the metric that ranks.
    #[serde(skip)]
    pub is_main: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lower_is_better: bool,
}

impl Pair {
    pub fn reversed(&self) -> Self {
        let mut reversed = self.clone();
        std::mem::swap(&mut reversed.a, &mut reversed.b);
        reversed.difference.value = self.difference.value.map(|value| -value);
        reversed.difference.ci = self.difference.ci.map(|[low, high]| [-high, -low]);
        reversed
    }

    /// The difference, turned so that it is above 0 where `a` is the better.
    pub fn lead(&self) -> Option<f64> {
        let difference = self.difference.value?;
        Some(if self.lower_is_better { -difference } else { difference })
    }

    pub fn is_significant(&self) -> bool {
        is_beyond_chance(self.p_adjusted)
    }

    /// Whether at least half of the items are scored for both.
    pub fn has_most_items(&self) -> bool {
        2 * self.n >= self.possible_items
    }

    /// Takes the p-value that was corrected for this many tests.
    pub(super) fn adjust(&mut self, p_adjusted: Option<f64>, tests: usize) {
        self.p_adjusted = p_adjusted;
        self.is_tested = self.is_significant() || (self.has_most_items() && self.could_reach(ALPHA, tests));
    }

    /// Whether the adjusted p-value would be under `level` if every case leaned one way.
    pub(super) fn could_reach(&self, level: f64, tests: usize) -> bool {
        self.p.is_some() && least_p_value(self.cases) * (tests as f64) < level
    }
}
