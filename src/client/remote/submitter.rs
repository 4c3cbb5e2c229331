//! The way to the workers, which all runs of one process share.

use std::sync::Arc;
use std::time::Duration;

use super::queued_run::QueuedRun;
use super::sending::Remote;
use crate::client::event::Listener;
use crate::client::queue::{Address, Priority, Queue, Side};
use crate::domain::notice::Result;

/// What the user has said about the workers.
#[derive(Debug, Clone)]
pub struct Workers {
    pub address: Address,
    /// How long a model may be without a worker.
    pub patience: Duration,
}

pub struct Submitter {
    queue: Queue,
    patience: Duration,
}

impl Submitter {
    pub async fn connect(workers: Option<&Workers>) -> Result<Option<Self>> {
        let Some(workers) = workers else { return Ok(None) };
        let queue = Queue::connect(&workers.address, Side::Run).await?;
        Ok(Some(Self { queue, patience: workers.patience }))
    }

    /// `run` must be the same whenever the run is started, so that it finds what workers finished meanwhile.
    pub fn start(&self, run: String, priority: Priority, listener: Listener) -> Arc<Remote> {
        let run = QueuedRun::new(self.queue.clone(), run, priority, self.patience, listener);
        Arc::new(Remote::start(run))
    }
}
