//! Getting a wave of calls answered through Batch APIs.
//!
//! A walk through the run leaves its missing calls with the [`Collector`]. They are packed into files, submitted and
//! followed to their end, and the results are taken into the journal. Each step is `stored` before the next is taken,
//! so the work can be dropped or killed at any moment.

mod collector;
mod downloading;
mod following;
mod messages;
mod packing;
mod patience;
mod rates;
mod removing;
mod setup;
mod stored;
mod submitting;
mod taking_in;
mod wave;

pub use collector::Collector;
pub use following::Intent;
pub use rates::BatchRates;
pub use setup::BatchSetup;
pub use stored::{BatchFolder, StoredBatch, calls_that_may_be_running};
pub use taking_in::RunSoFar;
