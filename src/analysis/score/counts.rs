//! How many of a model's items were scored, and what became of the rest.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::record::Reason;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub total: usize,
    pub scored: usize,
    pub unscored: BTreeMap<Reason, usize>,
    /// Cases with a scored item: the sample size of the intervals.
    pub cases: usize,
    pub cut_off: usize,
    /// On a keyed task with a judge, the answers that have no verdict.
    #[serde(skip_serializing_if = "crate::domain::case::is_zero")]
    pub unjudged: usize,
    /// Findings that were discarded because their quotation is not in the answer, and of those, the harms.
    #[serde(skip_serializing_if = "crate::domain::case::is_zero")]
    pub invented_quotations: usize,
    #[serde(skip_serializing_if = "crate::domain::case::is_zero")]
    pub unproven_harms: usize,
    /// Answers in which any judge flagged harm, with a real quotation or not, scored or not.
    #[serde(skip_serializing_if = "crate::domain::case::is_zero")]
    pub flagged: usize,
    /// Verdicts that count as they were stated, although `--by-probability` was given.
    #[serde(skip_serializing_if = "crate::domain::case::is_zero")]
    pub without_probabilities: usize,
}

impl Counts {
    /// Items that failed. One without a usable key is unscored too, but no run could mend that.
    pub fn failed(&self) -> usize {
        self.unjudged
            + self
                .unscored
                .iter()
                .filter(|(reason, _)| !matches!(reason, Reason::BadItem | Reason::NoKey))
                .map(|(_, count)| count)
                .sum::<usize>()
    }
}
