//! `serve`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use serde_json::json;

use super::{Exit, console, running};
use crate::client::pool::{Pool, PoolRole, Submitter};
use crate::domain::notice::{Context, Result};
use crate::server::{Server, Settings, TOKEN_VARIABLE};
use crate::settings::config::Config;
use crate::store::cache;

/// Grade over HTTP, start and follow runs, and collect doctors' ratings
#[derive(Args)]
#[command(
    after_help = "Examples:\n  clinjudge serve\n  CLINJUDGE_TOKEN=... clinjudge serve --listen 0.0.0.0:8750 --host judge.hospital.lan"
)]
pub struct Serve {
    /// Any address but loopback needs the variable CLINJUDGE_TOKEN
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8750")]
    listen: String,
    /// A name by which browsers reach the server; repeat for several. Addresses and localhost need no naming
    #[arg(long = "host", value_name = "NAME")]
    hosts: Vec<String>,
    /// The folder of run folders
    #[arg(long, visible_alias = "out", value_name = "DIR", default_value = "runs")]
    runs: PathBuf,
    /// Answer 429 when this many dialogues are being graded
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=1_000_000))]
    max_pending: u32,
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
    queue: super::worker::QueueFlags,
}

impl Serve {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let config = Config::load(self.config.as_deref())?;
        let token =
            std::env::var(TOKEN_VARIABLE).ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        let settings = Settings {
            listen: self.listen,
            hosts: self.hosts,
            runs: self.runs,
            most_pending: self.max_pending as usize,
            token,
        };
        running::log_as_json();
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build().context("cannot start")?;
        let served = runtime.block_on(async {
            let (_survives, mut signals) = (running::survive_a_file_size_limit(), running::Signals::new());
            let role = PoolRole::Server(Submitter::connect(self.queue.workers().as_ref()).await?);
            let pool = Pool::new(config, (!self.no_cache).then_some(self.cache), role);
            let server = Server::bind(pool, settings).await?;
            let address = format!("http://{}", server.address()?);
            console::show(&if json {
                json!({"listening": address}).to_string()
            } else {
                format!("Listening on {address}")
            });
            server
                .serve(async move {
                    signals.next().await;
                    tokio::spawn(signals.exit_on_the_next());
                })
                .await;
            Ok(Exit::Done)
        });
        runtime.shutdown_background();
        served
    }
}
