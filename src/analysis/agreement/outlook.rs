//! Where a judge stands for one use, and which way the figures lean while that is unclear.

use serde::Serialize;

use super::judge::JudgeResult;
use super::verdict::{self, Fitness, Leaning, TrustEvidence};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Outlook {
    pub fitness: Fitness,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leans: Option<Leaning>,
    /// About how many more rated answers might settle this use, either way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_needed: Option<usize>,
}

// These are worked out from the figures, so that an `agreement.json` of any release has them.
impl JudgeResult {
    pub fn for_single_answers(&self) -> Outlook {
        self.outlook(verdict::for_single_answers(&self.evidence()))
    }

    pub fn for_ranking(&self) -> Outlook {
        self.outlook(verdict::for_ranking(&self.evidence()))
    }

    /// Whether its mean error is beyond what the rule allows.
    pub fn is_offset(&self) -> bool {
        self.evidence().seems_offset()
    }

    fn outlook(&self, weighed: verdict::Weighed) -> Outlook {
        Outlook { fitness: weighed.fitness, leans: weighed.leaning, more_needed: weighed.more_needed(self.n) }
    }

    fn evidence(&self) -> TrustEvidence<'_> {
        TrustEvidence {
            answers: self.n,
            cases: self.cases,
            scale: self.scale,
            per_answer: &self.item,
            per_model: &self.system,
            // The stored threshold is the ceiling, held within its limits.
            ceiling: Some(self.verdict.answer_threshold),
        }
    }
}
