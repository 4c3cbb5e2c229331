//! Scoring: items and summaries, as pure functions of a plan and its records.

mod completion;
mod counts;
mod items;
mod jury;
mod line;
mod marks;
mod measure;
mod ranking;
mod slices;
mod summary;
mod tags;
mod usage;
mod verdicts;
mod warnings;

pub use completion::{MOST_UNSCORED, Shortfall, shortfall};
pub use counts::Counts;
pub use items::{Item, items};
pub use measure::{Measure, Metric};
pub use ranking::{Ranking, rank};
pub use summary::{ModelResult, Summary};
pub use usage::{Tally, has_spent, spent};

use crate::domain::plan::Plan;
use crate::domain::record::Records;

/// Below this, an interval is itself too uncertain to lean on.
pub const FEW_CASES: usize = 30;

/// A run with all that is derived from it.
pub struct Scored<'a> {
    /// What tells it from other runs: its folder's name.
    pub name: &'a str,
    pub plan: &'a Plan,
    pub records: &'a Records,
    pub items: Vec<Item<'a>>,
    pub summary: Summary,
}

impl<'a> Scored<'a> {
    pub fn new(name: &'a str, plan: &'a Plan, records: &'a Records) -> Self {
        let items = items(plan, records);
        Self { name, plan, records, summary: summary::summary(plan, records, &items), items }
    }
}
