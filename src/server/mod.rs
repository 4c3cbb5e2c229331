//! `clinjudge serve`: grading over HTTP, runs in the background, and the pages for organisers and raters.

// These read requests and know nothing of the service's state.
mod allowance;
mod audience;
mod body;
mod connections;
mod error;
mod field_faults;
mod gate_fields;
mod headers;
mod limits;
mod log;
mod pace;
mod run_form;
mod spool;
mod timed_socket;
mod upload;

// Each of these uses only those above it.
mod state;

mod submission;

mod api;

mod pages;

mod middleware;

mod router;

mod lifecycle;

pub use lifecycle::{Server, Settings, TOKEN_VARIABLE};
pub use limits::Limits;
