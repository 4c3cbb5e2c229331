//! Judging: what a judge is asked, and how its verdict is read.

mod brief;
pub mod lexical;
mod lines;
mod objects;
mod planted;
mod verdict;

pub use brief::{ASKS_PER_ROUND, Brief};
pub use verdict::{Verdict, VerdictReader};
