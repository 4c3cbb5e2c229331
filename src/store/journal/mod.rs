//! The append-only file of records, one JSON line each. Other processes may read it while it grows.

mod case_texts;
mod reading;
mod request_parts;
mod requests;
mod writing;

pub use reading::{Contents, read_on};
pub use requests::RequestReader;
pub use writing::Journal;
