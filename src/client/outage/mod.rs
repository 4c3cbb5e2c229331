//! Waits out a server that is down, and tells that from a request which fails wherever it is sent.
//!
//! A fault that looks like an outage pauses the calls to its model. They wait at a gate, which lets one at a time
//! through as a probe, until one is answered. Each model has its own [`Availability`], since one model behind a gateway
//! can be down while the others are up. An [`OutageLog`] tells the user.

mod availability;
mod error_row;
mod gate;
mod log;
mod pause;

pub use availability::{AttemptInFlight, Availability, Suspicion};
pub use gate::{OutageProbe, Passage, PauseEnding};
pub use log::{Outage, OutageLog, WatchedModel};
pub use pause::Setback;
