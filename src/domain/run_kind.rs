//! The kinds of run, and their stored form.

use serde::{Deserialize, Serialize};

/// Where a run's answers come from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredRunKind", into = "StoredRunKind")]
pub enum RunKind {
    /// Models are asked, as by `run`.
    Asked,
    /// The answers exist already, as for `grade`.
    Supplied,
    /// The answers are made from the references, so their quality is known. They test the judge.
    Audit {
        /// The pass rate that a probe has to reach.
        threshold: f64,
    },
}

impl RunKind {
    /// Whether the answers are in the plan, so that no candidate is called.
    pub fn has_supplied_answers(self) -> bool {
        self != Self::Asked
    }
}

/// The two fields that stand for the kind in a manifest of format 1.
#[derive(Serialize, Deserialize)]
struct StoredRunKind {
    answers_supplied: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    audit_threshold: Option<f64>,
}

impl From<StoredRunKind> for RunKind {
    fn from(stored: StoredRunKind) -> Self {
        match stored.audit_threshold {
            Some(threshold) => Self::Audit { threshold },
            None if stored.answers_supplied => Self::Supplied,
            None => Self::Asked,
        }
    }
}

impl From<RunKind> for StoredRunKind {
    fn from(kind: RunKind) -> Self {
        let audit_threshold = match kind {
            RunKind::Audit { threshold } => Some(threshold),
            RunKind::Asked | RunKind::Supplied => None,
        };
        Self { answers_supplied: kind.has_supplied_answers(), audit_threshold }
    }
}
