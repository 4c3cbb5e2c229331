//! Results as tables for spreadsheets and documents. Text stays text, whatever it looks like.

mod markdown_tables;
mod spreadsheets;
mod tables;

pub use markdown_tables::markdown;
pub use spreadsheets::{csv, fitted, xlsx};
pub use tables::{items, key_points, summary};
