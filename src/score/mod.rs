//! Scoring: items and summaries, as pure functions of a plan and its records.

mod items;
mod ranking;
mod summary;
mod usage;

pub use items::{Item, items};
pub use summary::{FEW_CASES, Measure, Metric, ModelResult, Summary};
pub use usage::{has_spent, spent};

use crate::manifest::Plan;
use crate::record::Records;

/// A run with all that is derived from it.
pub struct Scored<'a> {
    /// What tells it from other runs: its folder's name.
    pub name: &'a str,
    pub plan: &'a Plan,
    pub items: Vec<Item<'a>>,
    pub summary: Summary,
}

impl<'a> Scored<'a> {
    pub fn new(name: &'a str, plan: &'a Plan, records: &'a Records) -> Self {
        let items = items(plan, records);
        Self { name, plan, summary: summary::summary(plan, records, &items), items }
    }
}
