//! Tests that cross the files of this folder, from bytes to rows and cases.

mod dialogues;
mod encodings;
mod limits;
mod parquet;
pub mod support;
mod text_files;
mod workbooks;
