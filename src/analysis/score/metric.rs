//! A figure with the number of items that it rests on.

use indexmap::IndexMap;
use serde::Serialize;

use crate::stats::Estimate;

/// Below this many cases, an interval is itself too uncertain to lean on.
pub const FEW_CASES: usize = 30;

#[derive(Debug, Clone, Serialize)]
pub struct Metric {
    #[serde(flatten)]
    pub estimate: Estimate,
    pub scored: usize,
    pub total: usize,
    /// The figure with every unscored item at the worst score, or unanswered. It is present when there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_lowest: Option<f64>,
}

/// Metrics by name.
pub type Metrics = IndexMap<String, Metric>;

/// Metrics by a field, and then by that field's value.
pub type Slices = IndexMap<String, IndexMap<String, Metrics>>;
