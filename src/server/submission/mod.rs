//! Submitted runs, from the request's body to the run's end.
//!
//! A submission holds names from the server's own lists, and uploaded files. It never holds a path or an address.

pub mod background;
mod case_excerpts;
pub mod intake;
pub mod known_names;
pub mod preview;
pub mod reading;
pub mod run_request;
pub mod stored;
mod unmasked_uploads;
