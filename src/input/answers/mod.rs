//! Answers and predictions that exist already, joined to their cases by task, id and turn.

mod cells;
mod file;
mod matching;
mod refusals;
mod sanity_checks;
mod supplied;
mod warnings;

pub use file::AnswerFile;
pub use supplied::SuppliedAnswers;
