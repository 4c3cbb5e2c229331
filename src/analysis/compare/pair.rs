//! How two models differ in one metric.

use serde::Serialize;

use crate::stats::Estimate;
use crate::stats::significance::ALPHA;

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
        self.p_adjusted.is_some_and(|p_value| p_value < ALPHA)
    }

    /// Whether it is the pair of these two, in either order.
    pub(super) fn is_of(&self, one: &str, other: &str) -> bool {
        (self.a == one && self.b == other) || (self.a == other && self.b == one)
    }
}
