//! Judging: what a judge is asked, and how its verdict is read.
//!
//! `ask` lists the calls for one verdict, `prompt` and `shapes` word them, and `rounds` says when to ask again. A reply
//! is read by `scores`, `findings` or `claims`, which give a `verdict` or a `fault`.

mod ask;
mod claims;
mod examples;
mod fault;
mod findings;
mod harms;
pub(super) mod json_objects;
pub mod lexical;
pub mod probability;
mod prompt;
mod quotation;
mod rounds;
mod scores;
mod shapes;
mod verdict;

pub use ask::{Ask, Standard, basis_of_a_check_for_harm, calls, joined, standard};
pub use prompt::{JudgePrompt, JudgeQuestion};
pub use rounds::{ASKS_PER_ROUND, Rounds, Step};
pub use scores::VerdictReader;
pub use verdict::{Check, Evidence, Harm, Severity, Verdict};
