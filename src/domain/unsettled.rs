//! What was sent to a model and has no record, so that nobody knows what it cost.

use serde::{Deserialize, Serialize};

use super::chat::Usage;
use super::manifest::Manifest;

/// One call, or all the calls of one batch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnsettledCall {
    /// Which start of the run sent it, from 1.
    pub start: u32,
    pub model: String,
    /// The most that it can have used. This is in tokens, since prices and a budget may be given only later.
    pub most: Usage,
    /// The share of the live price that a batch costs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch_rate: Option<f64>,
}

impl UnsettledCall {
    /// A model without prices counts for nothing.
    pub fn most_cost(&self, manifest: &Manifest) -> f64 {
        let Some(price) = manifest.models.get(&self.model).and_then(|model| model.price) else { return 0.0 };
        self.batch_rate.unwrap_or(1.0) * price.of(self.most)
    }
}
