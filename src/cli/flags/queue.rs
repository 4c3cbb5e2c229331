//! The flags that hand a run's calls to workers.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::values::any_count;
use crate::client::queue::Address;
use crate::client::remote::Workers;

#[derive(Args)]
pub struct QueueFlags {
    /// Hand the calls to workers through Valkey or Redis: redis://HOST:PORT, or rediss:// for TLS. A password goes in
    /// the variable CLINJUDGE_QUEUE_PASSWORD
    #[arg(long, value_name = "URL", help_heading = "Workers")]
    queue: Option<String>,
    /// The certificate of the CA that signed the queue's
    #[arg(long, value_name = "FILE", requires = "queue", help_heading = "Workers")]
    queue_ca: Option<PathBuf>,
    /// Stop when a model has had no worker for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = any_count, help_heading = "Workers")]
    worker_wait: u32,
}

impl QueueFlags {
    pub fn workers(&self) -> Option<Workers> {
        let address = Address { url: self.queue.clone()?, ca_file: self.queue_ca.clone() };
        Some(Workers { address, patience: Duration::from_secs(self.worker_wait.into()) })
    }
}
