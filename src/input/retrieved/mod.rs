//! The passages that an application retrieved for an answer, as answer files and logs hold them.
//!
//! `places` knows where they stand in a row or a message, and `shapes` what they look like there.

mod places;
mod reader;
mod shapes;

pub use places::{PASSAGES, is_a_column_of_passages};
pub use reader::{PassageReader, RowPassages};
pub use shapes::{texts_in, texts_in_a_cell};
