//! From a request to a plan. Nothing is called or written here.

pub mod answer_files;
mod applications;
mod checks;
mod consulting;
pub mod data;
mod earlier_exam;
mod earlier_suite;
mod editions;
mod examples;
mod extraction;
pub mod fetched;
mod judging;
mod keys;
mod partial_submission;
pub mod prepare;
mod profile;
mod safety;
mod selection;
mod slices;
mod suite_gaps;
mod task_cases;
mod unclear_marks;
mod unused_columns;
mod validate;
pub mod variant;
