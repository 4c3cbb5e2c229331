//! Metrics that compare an answer with its gold.

mod bleu;
mod excerpt;
mod overlap;
mod rouge;
pub mod tokens;
mod tree;
mod treebank;

pub use bleu::BleuCounts;
pub use overlap::Overlap;
pub use rouge::rouge_l;
#[allow(unused_imports, reason = "LEGACY: remove this attribute with the old forms below")]
pub use {
    excerpt::ExcerptMatch,
    overlap::{OverlapMetrics, RepeatedGrams},
    tree::TreeDistance,
};
// LEGACY: use ExcerptMatch::best and TreeDistance::between
pub use {excerpt::excerpt_match, tree::tree_edits};
