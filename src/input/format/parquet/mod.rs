//! Rows from Parquet, as Hugging Face, pandas and pyarrow write it. Each row becomes a JSON object.

mod bounded_pages;
mod refusals;
mod rows;
mod survey;

pub use rows::read;
pub use survey::is_parquet;
