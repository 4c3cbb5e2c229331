//! `doctor`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::console::{self, header};
use super::{Exit, figures, running};
use crate::commands::doctor;
use crate::domain::notice::Result;
use crate::settings::config::Config;

/// Check each configured endpoint with one small call, which holds no case text
#[derive(Args)]
#[command(after_help = "Examples:\n  clinjudge doctor\n  clinjudge doctor --model qwen --model deepseek")]
pub struct Doctor {
    /// Check these; repeat for several [default: the first model of each endpoint]
    #[arg(long = "model", value_name = "NAME")]
    models: Vec<String>,
    /// [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Doctor {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let (config, runtime) = (Config::load(self.config.as_deref())?, running::runtime()?);
        let checks = runtime.block_on(doctor::check(&config, &self.models))?;
        runtime.shutdown_background();
        if json {
            console::show_json(&json!({"checks": checks}));
        } else {
            let rows = checks.iter().map(|it| {
                let result = if it.ok { "ok" } else { "FAILED" };
                vec![
                    it.endpoint.clone(),
                    it.model.clone(),
                    it.address.clone(),
                    result.to_owned(),
                    figures::number(it.seconds, 2),
                ]
            });
            console::show_table(header(["endpoint", "model", "address", "result", "seconds"]), rows);
        }
        checks
            .iter()
            .filter_map(|it| Some((&it.endpoint, it.message.as_ref()?)))
            .for_each(|(endpoint, message)| console::note(&format!("{endpoint}: {message}")));
        Ok(if checks.iter().all(|it| it.ok) { Exit::Done } else { Exit::Refused })
    }
}
