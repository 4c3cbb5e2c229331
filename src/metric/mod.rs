//! Metrics that compare a text with a reference.

mod rouge;
pub mod tokens;

pub use rouge::rouge_l;
