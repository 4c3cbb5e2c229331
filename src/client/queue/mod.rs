//! Valkey or Redis: calls and their results on streams, the registry of workers, and limits that all workers share.
//!
//! A call waits on its model's stream, is claimed by a worker, and comes back on its run's stream of results. The names
//! of the keys and fields, in which a call is a `job`, are shared with other releases.

mod call_state;
mod connection;
mod faults;
mod health;
mod inspection;
mod limits;
mod run_side;
mod ticket;
mod worker_registry;
mod worker_side;

pub use connection::{Address, Queue, persistently};
pub use faults::Unavailable;
pub use health::{QueueHealth, QueueOutage};
pub use inspection::Side;
pub use limits::{Reservation, SharedLimits};
pub use run_side::{QueuedResult, STREAM_START};
pub use ticket::{Priority, Ticket, call_stream};
pub use worker_registry::Presence;
pub use worker_side::{Beginning, Claim, ClaimedCall};
