//! Chinese for what is not a sentence of ours: clap's help and usage errors, and names from the bundled files.

pub mod help;
pub mod terms;
pub mod usage_errors;
