//! Keeps identifiers in: masks a plan as soon as it is read, or sees that nothing unmasked goes outside.

mod case_ids;
mod case_texts;
mod destinations;
mod door;
mod guard;
mod labels;
pub mod listed;
mod masking;
mod rated_examples;
pub mod search;
mod slice_values;

pub use door::{Door, Occasion, admit_stored, screen};
pub use guard::Guard;
