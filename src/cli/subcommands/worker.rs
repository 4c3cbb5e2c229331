//! `worker`.

use std::path::PathBuf;

use clap::Args;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::signals::StopSignals;
use crate::cli::{progress, runtime};
use crate::client::pool::{Pool, PoolRole};
use crate::client::queue::{Address, Queue, Side};
use crate::client::stop::{Stop, StopReason};
use crate::client::worker::Worker;
use crate::domain::notice::{Context, Result, kinds};
use crate::domain::revisions;
use crate::settings::config::Config;

const EXAMPLES: &str = "Example:
  clinjudge worker --queue redis://10.0.0.5:6379 --config zone-a.toml";

/// Make the calls of runs that were started with --queue, for the models of this machine's config
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct WorkerCommand {
    /// redis://HOST:PORT, or rediss:// for TLS. A password goes in the variable CLINJUDGE_QUEUE_PASSWORD
    #[arg(long, value_name = "URL")]
    queue: String,
    /// The certificate of the CA that signed the queue's
    #[arg(long, value_name = "FILE")]
    queue_ca: Option<PathBuf>,
    /// Serve only these; repeat for several [default: all of the config]
    #[arg(long = "model", value_name = "NAME")]
    models: Vec<String>,
    /// Which weights stand behind a model's name here; only runs of the same revision are served
    #[arg(long = "revision", value_name = "NAME=TEXT")]
    revisions: Vec<String>,
    /// [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Accepted for scripts that pass them to every command; the cache is the run's
    #[arg(long, value_name = "DIR", hide = true)]
    cache: Option<PathBuf>,
    #[arg(long, hide = true)]
    no_cache: bool,
}

impl WorkerCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let mut config = Config::load(self.config.as_deref())?;
        for (name, revision) in revisions::parse(&self.revisions)? {
            config.set_revision(name, revision)?;
        }
        runtime::on_one_thread(self.work(config, console))?;
        Ok(Exit::Done)
    }

    async fn work(self, config: Config, console: Console) -> Result<()> {
        let signals = StopSignals::listen();
        let draining = Stop::default();
        let queue = Queue::connect(&Address { url: self.queue, ca_file: self.queue_ca }, Side::Worker).await?;
        let pool = Pool::new(config, None, PoolRole::Worker(queue.clone()));
        let worker = Worker::new(&pool, queue, &self.models, progress::listener(console), draining.clone())
            .context(WorkerCommandRefusal::CannotStart)?;
        tokio::spawn(drain_on_signal(signals, draining, console));
        worker.work().await;
        Ok(())
    }
}

async fn drain_on_signal(mut signals: StopSignals, draining: Stop, console: Console) {
    signals.next().await;
    console.note(&WorkerLine::Stopping);
    draining.raise(StopReason::Interrupted);
    signals.exit_on_the_next().await;
}

kinds! {
    enum WorkerLine {
        Stopping => {
            en: "Stopping once the calls in flight are back on the queue.",
            zh: "进行中的调用交回队列后即停止。",
        }
    }
}

kinds! {
    enum WorkerCommandRefusal {
        CannotStart => {
            en: "cannot start the worker",
            zh: "无法启动工作进程",
        }
    }
}
