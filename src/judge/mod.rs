//! Judging: what a judge is asked, and how its verdict is read.

mod ask;
mod brief;
mod checks;
pub mod lexical;
mod lines;
mod objects;
mod planted;
pub mod probability;
mod quotation;
mod shapes;
mod verdict;

pub use ask::{Ask, Standard, calls, joined, standard};
pub use brief::{ASKS_PER_ROUND, Brief};
pub use checks::{Check, Evidence, Harm};
pub use verdict::{Verdict, VerdictReader};
