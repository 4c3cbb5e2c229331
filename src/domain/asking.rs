//! The choices in how a keyed case is put to a model.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Asking {
    /// The model reasons first, and then answers.
    pub cot: bool,
    /// The model answers, and then explains. The explanation is scored too.
    pub explain: bool,
    /// How many worked examples come before the question.
    pub shots: u32,
    /// How many times the question is asked in each order of its options.
    pub votes: u32,
    /// How many orders of the options are shown beside the original.
    pub shuffles: u32,
}

impl Default for Asking {
    fn default() -> Self {
        Self { cot: false, explain: false, shots: 0, votes: 1, shuffles: 0 }
    }
}

impl Asking {
    pub fn calls_per_case(self) -> u32 {
        self.votes * (1 + self.shuffles)
    }
}
