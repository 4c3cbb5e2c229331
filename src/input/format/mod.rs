//! From bytes to rows, whatever the kind of file.

pub mod decode;
pub mod file;
pub mod json;
pub mod limits;
pub mod parquet;
pub mod row;
pub mod table;
pub mod toml_file;
pub mod workbook;
