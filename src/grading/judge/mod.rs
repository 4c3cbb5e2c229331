//! Judging: what a judge is asked, and how its verdict is read.

mod ask;
mod checks;
pub mod lexical;
mod lines;
mod objects;
pub mod probability;
mod prompt;
mod quotation;
mod quoted_scores;
mod rounds;
mod shapes;
mod verdict;

pub use ask::{Ask, Standard, calls, joined, standard};
pub use checks::{Check, Evidence, Harm};
pub use prompt::{JudgePrompt, Question};
pub use rounds::{Rounds, Step};
pub use verdict::{Verdict, VerdictReader};
