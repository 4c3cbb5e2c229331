//! Results as tables and lines for the terminal.

pub mod agreement;
pub mod audit;
mod calibrated;
pub mod changes;
pub mod comparison;
pub mod conclusions;
pub mod figures;
pub mod forecast;
pub mod leaderboard;
pub mod masked_names;
pub mod tuning;
pub mod usage;
