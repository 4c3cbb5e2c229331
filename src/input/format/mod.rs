//! From bytes to rows, whatever the kind of file.

pub mod column;
pub mod column_choice;
mod decode;
mod delimited;
pub mod field;
pub mod file;
mod header;
pub mod json;
pub mod known_formats;
pub mod limits;
mod mapping;
pub mod mismatch;
mod non_finite;
pub mod panics;
mod parquet;
pub mod place;
pub mod plain_id;
pub mod plain_text;
pub mod reading_log;
pub mod row;
pub mod schema;
pub mod source_path;
pub mod toml_file;
pub mod value_tree;
pub mod workbook;
mod worksheet;
