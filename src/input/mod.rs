//! Reads the files that users bring. Every kind of file goes through the same decoding and the same rows.

pub mod answers;
pub mod cases;
pub mod criteria;
pub mod dataset_folder;
pub mod dialogues;
pub mod exams;
pub mod format;
pub mod keyed;
pub mod labels;
mod origin;
pub mod passages;
pub mod ratings;
mod spellings;

pub use format::file::InputFile;
pub use format::limits::LARGEST_FILE;
pub use format::row::{Column, Row};
pub use format::toml_file::parse_toml;
pub use origin::Origin;

#[cfg(test)]
mod tests;
