//! Rating studies: a blind sample of answers, dealt out to raters, and what they said.

pub mod form;
pub mod mask;
pub mod organise;
pub mod ratings;
pub mod returned_sheets;
pub mod sheet;
pub mod study;
pub mod study_folder;
