//! Rating studies: a blind sample of answers, dealt out to raters, and what they said.

mod blinding;
pub mod drafts;
pub mod drawn_answers;
pub mod entries;
pub mod gathering;
pub mod linked_runs;
pub mod masking;
pub mod organise;
pub mod planning;
pub mod questions;
pub mod rater_names;
pub mod ratings;
pub mod ratings_table;
mod returned_sheets;
mod review_sample;
pub mod reviews;
pub mod run_answers;
pub mod sampling;
pub mod shares;
mod sheet;
pub mod sheet_merge;
mod sheet_origin;
pub mod study;
pub mod study_folder;
pub mod top_up;
