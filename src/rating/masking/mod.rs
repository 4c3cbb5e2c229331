//! Hides the names by which a model gives itself away, leaves the medicine alone, and keeps a list of what it did.

mod cues;
mod introductions;
mod mask;
mod masked_names;
mod plain_text;
mod run_names;
mod unlisted;
mod versions;
mod words;

pub use mask::{Author, Mask};
pub use masked_names::{MaskedNames, NameInText};
pub use run_names::mask_for;
