//! What the calls of a run on the queue share with the tasks that watch over them.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::sync::oneshot;

use super::compatibility::HashedSettings;
use crate::client::event::Listener;
use crate::client::queue::{Priority, Queue, QueuedResult, Ticket, Unavailable};
use crate::client::stop::Stop;

/// A run queues this many calls even before it has seen a worker.
pub const LEAST_CAPACITY: usize = 8;

pub struct QueuedRun {
    pub queue: Queue,
    pub name: String,
    /// A server's single requests share one run, which is urgent.
    pub priority: Priority,
    /// How long a model may be without a worker.
    pub patience: Duration,
    pub listener: Listener,
    /// How many calls the present workers can have in flight.
    pub capacity: AtomicUsize,
    pub calls: Mutex<OutstandingCalls>,
}

/// Calls go by their names on the queue.
#[derive(Default)]
pub struct OutstandingCalls {
    pub waiting: FxHashMap<String, WaitingCall>,
    /// These results came for an earlier start of the run, before this one has asked for them.
    pub early_results: FxHashMap<String, QueuedResult>,
    /// Each model that has been asked for is here.
    pub models: IndexMap<String, HashedSettings>,
    /// Why the server last would not take a call, such as being out of memory.
    pub publishing_problem: Option<Unavailable>,
}

pub struct WaitingCall {
    pub ticket: Ticket,
    pub model: String,
    /// This is published if the server loses the call.
    pub payload: Arc<str>,
    pub is_published: bool,
    pub stop: Stop,
    pub result: oneshot::Sender<QueuedResult>,
}

impl QueuedRun {
    pub fn new(queue: Queue, name: String, priority: Priority, patience: Duration, listener: Listener) -> Self {
        Self {
            queue,
            name,
            priority,
            patience,
            listener,
            capacity: AtomicUsize::new(LEAST_CAPACITY),
            calls: Mutex::default(),
        }
    }
}
