//! Metrics that compare an answer with its gold.

mod bleu;
mod excerpt;
mod overlap;
mod rouge;
pub mod tokens;
mod tree;
mod treebank;

pub use bleu::BleuCounts;
pub use excerpt::ExcerptMatch;
pub use overlap::{Overlap, OverlapMetrics, RepeatedGrams};
pub use rouge::rouge_l;
pub use tree::TreeDistance;
