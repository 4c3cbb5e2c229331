//! Metrics that compare an answer with its gold.

mod overlap;
mod rouge;
pub mod tokens;
mod tree;
mod treebank;

pub use overlap::{BleuCounts, Overlap, excerpt_match};
pub use rouge::rouge_l;
pub use tree::tree_edits;
