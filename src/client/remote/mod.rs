//! A run's side of the queue: it hands calls to workers, and takes their results for its journal.

mod compatibility;
mod exchange;
mod payloads;
mod queued_run;
mod sending;
mod submitter;
mod watch;
mod worker_outages;

pub use compatibility::{VERSION, fingerprint, hashed_settings};
pub use payloads::{QueuedCall, WorkerResult};
pub use sending::{Receipt, Remote};
pub use submitter::{Submitter, Workers};
