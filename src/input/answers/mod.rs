//! Answers and predictions that exist already, joined to their cases by task, id and turn.

mod cells;
mod evidence;
mod file;
mod graded_column;
mod identifying;
mod join_checks;
mod locating;
mod matching;
mod option_order;
mod other_cells;
mod passed_over;
mod prompt_index;
mod reader;
mod refusals;
mod sanity_checks;
pub mod settling;
mod spare_cells;
mod supplied;
mod warnings;

pub use file::AnswerFile;
pub use supplied::SuppliedAnswers;
