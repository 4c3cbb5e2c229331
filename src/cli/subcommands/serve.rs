//! `serve`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::queue::QueueFlags;
use crate::cli::flags::values::count_in;
use crate::cli::runtime;
use crate::cli::signals::{self, StopSignals};
use crate::client::pool::{Pool, PoolRole};
use crate::client::remote::Submitter;
use crate::domain::notice::{Result, kinds};
use crate::server::{Limits, Server, Settings, TOKEN_VARIABLE};
use crate::settings::config::Config;
use crate::store::cache;

const EXAMPLES: &str = "Examples:
  clinjudge serve
  CLINJUDGE_TOKEN=... clinjudge serve --listen 0.0.0.0:8750 --host judge.hospital.lan";

/// Grade over HTTP, start and follow runs, and collect doctors' ratings
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ServeCommand {
    /// Any address but loopback needs the variable CLINJUDGE_TOKEN
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8750")]
    listen: String,
    /// A name by which browsers reach the server; repeat for several. Addresses and localhost need no naming
    #[arg(long = "host", value_name = "NAME")]
    hosts: Vec<String>,
    /// The folder of run folders
    #[arg(long, visible_alias = "out", value_name = "DIR", default_value = "runs")]
    runs: PathBuf,
    #[command(flatten)]
    limits: LimitFlags,
    /// [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where replies are kept across runs and requests
    #[arg(long, value_name = "DIR", default_value = cache::DEFAULT_PATH)]
    cache: PathBuf,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    queue: QueueFlags,
}

#[derive(Args)]
struct LimitFlags {
    /// Answer 429 when this many dialogues are being graded
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = count_in(1..=1_000_000))]
    max_pending: u32,
    /// Refuse a submitted run with more calls or more items than this
    #[arg(long, value_name = "N", default_value_t = 300_000, value_parser = count_in(1..=1_000_000_000))]
    max_run_size: u32,
    /// How many runs go at a time
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = count_in(1..=100))]
    max_running: u32,
    /// How many uploads, reports and exports are worked on at a time, beside one large one
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = count_in(1..=100))]
    max_heavy: u32,
    /// Answer 503 when this many of those are waiting
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = count_in(0..=10_000))]
    max_queued: u32,
    /// Refuse an upload of more mebibytes than this
    #[arg(long, value_name = "MIB", default_value_t = 256, value_parser = count_in(1..=2048))]
    max_upload: u32,
    /// Give up on a client that sends or reads nothing for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = count_in(1..=3600))]
    client_timeout: u32,
}

impl LimitFlags {
    fn limits(&self) -> Limits {
        Limits {
            largest_run: self.max_run_size.into(),
            most_running: self.max_running as usize,
            most_pending: self.max_pending as usize,
            most_heavy: self.max_heavy as usize,
            most_queued: self.max_queued as usize,
            largest_upload: u64::from(self.max_upload) << 20,
            client_timeout: Duration::from_secs(self.client_timeout.into()),
        }
    }
}

impl ServeCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let config = Config::load(self.config.as_deref())?;
        log_as_json();
        runtime::on_every_core(self.serve(config, console))?;
        Ok(Exit::Done)
    }

    async fn serve(self, config: Config, console: Console) -> Result<()> {
        let _file_size_guard = signals::survive_a_file_size_limit();
        let mut signals = StopSignals::listen();

        let submitter = Submitter::connect(self.queue.workers().as_ref()).await?;
        let cache = if self.no_cache { None } else { Some(self.cache) };
        let pool = Pool::new(config, cache, PoolRole::Server(submitter));
        let settings = Settings {
            listen: self.listen,
            hosts: self.hosts,
            runs: self.runs,
            limits: self.limits.limits(),
            token: token_from_environment(),
        };
        let server = Server::bind(pool, settings).await?;

        let address = format!("http://{}", server.address()?);
        if console.wants_json() {
            // The document is one line, so that a script can read it while the server goes on.
            console.show(&json!({"listening": address}).to_string());
        } else {
            console.show(&ServeLine::Listening { address });
        }

        let stop_is_asked_for = async move {
            signals.next().await;
            tokio::spawn(signals.exit_on_the_next());
        };
        server.serve(stop_is_asked_for).await;
        Ok(())
    }
}

fn token_from_environment() -> Option<String> {
    let variable = std::env::var(TOKEN_VARIABLE).ok()?;
    let token = variable.trim();
    if token.is_empty() { None } else { Some(token.to_owned()) }
}

/// Only this program's own lines are logged, since a library's could quote a reply.
fn log_as_json() {
    let json_lines = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_current_span(false)
        .with_span_list(false)
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    let only_ours = Targets::new().with_target("clinjudge", Level::INFO);
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(json_lines).with(only_ours));
}

kinds! {
    enum ServeLine {
        Listening { address: String } => {
            en: "Listening on {address}",
            zh: "正在监听 {address}",
        }
    }
}
