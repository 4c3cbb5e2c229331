//! The wire of the Batch API: files, batches and lines of results.

mod api;
mod download;
mod results;
mod status;

pub use api::{BatchApi, Creation, Upload};
pub use results::BatchResults;
pub use status::{BatchStatus, Rejection, ResultFile};
