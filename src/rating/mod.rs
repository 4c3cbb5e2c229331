//! Rating studies: a blind sample of answers, dealt out to raters, and what they said.

mod blinding;
pub mod drafts;
pub mod entries;
pub mod masking;
pub mod organise;
pub mod questions;
pub mod rater_names;
pub mod ratings;
mod returned_sheets;
mod sampling;
mod sheet;
pub mod study;
pub mod study_folder;
