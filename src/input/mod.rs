//! Reads the files that users bring. Every kind of file goes through the same decoding and the same rows.

pub mod answers;
pub mod cases;
mod column_hints;
mod columns;
pub mod consultations;
pub mod criteria;
pub mod dataset_folder;
pub mod dialogues;
mod exam_keys;
mod exam_options;
pub mod exam_signs;
pub mod exams;
pub mod file_names;
mod format;
mod json_texts;
pub mod key_points;
pub mod keyed;
pub mod known_identifiers;
pub mod labels;
mod likeness;
pub mod llmeval;
pub mod loose_rows;
pub mod must_pass;
mod origin;
pub mod passages;
pub mod profile;
pub mod promptcblue;
mod question_text;
pub mod ratings;
pub mod retrieved;
mod row_ids;
pub mod slices;
mod spellings;
mod tags;

pub use format::column::Column;
pub use format::column_choice::{ColumnChoice, ColumnRole};
pub use format::file::InputFile;
pub use format::header::HeaderRefusal;
pub use format::limits::LARGEST_FILE;
pub use format::panics::is_reading_under_guard;
pub use format::place::Place;
pub use format::row::Row;
pub use format::toml_file::parse_toml;
pub use format::value_tree::{ShapeFault, ValueTree, ValueType};
pub use origin::Origin;
pub use spellings::folded_name;

#[cfg(test)]
pub mod tests;
