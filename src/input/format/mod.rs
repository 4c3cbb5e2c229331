//! From bytes to rows, whatever the kind of file.

pub mod column;
mod decode;
mod delimited;
pub mod field;
pub mod file;
mod header;
mod json;
pub mod limits;
pub mod mismatch;
pub mod panics;
mod parquet;
pub mod place;
pub mod plain_id;
pub mod plain_text;
pub mod row;
pub mod toml_file;
mod value_tree;
pub mod workbook;
mod worksheet;
