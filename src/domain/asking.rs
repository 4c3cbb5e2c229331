//! The choices in how a keyed case is put to a model.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Asking {
    /// Reason first, then answer.
    pub cot: bool,
    /// Answer, then explain; the explanation is scored too.
    pub explain: bool,
    pub shots: u32,
    pub votes: u32,
    /// Further orders of the options, beside the original.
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
