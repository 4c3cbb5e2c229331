//! Results as tables for spreadsheets and documents. Text stays text, whatever it looks like.

mod consultation_sheet;
mod disagreements;
mod flagged;
mod harm_tables;
mod junit;
mod markdown_document;
mod markdown_front;
mod markdown_syntax;
mod markdown_tables;
mod not_flagged;
mod preference_pairs;
mod slice_tables;
mod spreadsheets;
mod tables;

pub use consultation_sheet::{SheetRow, consultation_sheet};
pub use disagreements::disagreements;
pub use harm_tables::tables_of_harm;
pub use junit::junit;
pub use markdown_document::markdown;
pub use preference_pairs::{LLAMA_FACTORY_FILE, LlamaFactoryLine, TrlLine};
pub use spreadsheets::{csv, fitted, xlsx};
pub use tables::{ExportedTable, conclusions, items, key_points, summary};
