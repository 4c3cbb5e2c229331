//! Scoring: items and summaries, as pure functions of a plan and its records.

mod items;
mod ranking;
mod summary;
mod usage;

pub use items::{Item, items};
pub use summary::{FEW_CASES, Metric, ModelResult, Summary, summary};
pub use usage::{has_spent, spent};
