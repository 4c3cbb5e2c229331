//! `worker`, and the flags that name a queue.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::{Exit, console, progress, running};
use crate::client::pool::{Pool, PoolRole, Workers};
use crate::client::queue::{Address, Queue};
use crate::client::remote::worker;
use crate::client::stop::{Stop, StopReason};
use crate::domain::notice::{Context, Result};
use crate::settings::config::Config;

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
    #[arg(long, value_name = "SECONDS", default_value_t = 30, help_heading = "Workers")]
    worker_wait: u32,
}

impl QueueFlags {
    pub fn workers(&self) -> Option<Workers> {
        let address = Address { url: self.queue.clone()?, ca_file: self.queue_ca.clone() };
        Some(Workers { address, patience: Duration::from_secs(self.worker_wait.into()) })
    }
}

/// Make the calls of runs that were started with --queue, for the models of this machine's config
#[derive(Args)]
#[command(after_help = "Example:\n  clinjudge worker --queue redis://10.0.0.5:6379 --config zone-a.toml")]
pub struct Worker {
    /// redis://HOST:PORT, or rediss:// for TLS. A password goes in the variable CLINJUDGE_QUEUE_PASSWORD
    #[arg(long, value_name = "URL")]
    queue: String,
    /// The certificate of the CA that signed the queue's
    #[arg(long, value_name = "FILE")]
    queue_ca: Option<PathBuf>,
    /// Serve only these; repeat for several [default: all of the config]
    #[arg(long = "model", value_name = "NAME")]
    models: Vec<String>,
    /// [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Accepted for scripts that pass them to every command; the cache is the run's
    #[arg(long, value_name = "DIR", hide = true)]
    cache: Option<PathBuf>,
    #[arg(long, hide = true)]
    no_cache: bool,
}

impl Worker {
    pub fn execute(self) -> Result<Exit> {
        let (config, runtime) = (Config::load(self.config.as_deref())?, running::runtime()?);
        let worked = runtime.block_on(async {
            let (draining, mut signals) = (Stop::default(), running::Signals::new());
            let queue = Queue::connect(&Address { url: self.queue, ca_file: self.queue_ca }).await?;
            let pool = Pool::new(config, None, PoolRole::Worker(queue.clone()));
            let worker = worker::Worker::new(&pool, queue, &self.models, progress::listener(), draining.clone())
                .context("cannot start the worker")?;
            tokio::spawn(async move {
                signals.next().await;
                console::note("Stopping once the calls in flight are back on the queue.");
                draining.raise(StopReason::Interrupted);
                signals.exit_on_the_next().await;
            });
            worker.work().await;
            Ok(Exit::Done)
        });
        runtime.shutdown_background();
        worked
    }
}
