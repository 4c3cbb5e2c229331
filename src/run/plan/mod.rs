//! From a request to a plan. Nothing is called or written here.

mod answer_files;
mod checks;
mod data;
mod examples;
pub mod fetched;
mod judging;
mod keys;
pub mod prepare;
mod selection;
mod task_cases;
mod validate;
