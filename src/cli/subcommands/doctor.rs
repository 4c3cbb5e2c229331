//! `doctor`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::runtime;
use crate::cli::tables::figures;
use crate::commands::doctor::{self, Checkup};
use crate::domain::notice::Result;
use crate::settings::config::Config;

const EXAMPLES: &str = "Examples:
  clinjudge doctor
  clinjudge doctor --model qwen --model deepseek";

/// Check each configured endpoint with one small call, which holds no case text
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct DoctorCommand {
    /// Check these; repeat for several [default: the first model of each endpoint]
    #[arg(long = "model", value_name = "NAME")]
    models: Vec<String>,
    /// [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl DoctorCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let config = Config::load(self.config.as_deref())?;
        let checks = runtime::on_one_thread(doctor::check(&config, &self.models))?;
        if console.wants_json() {
            console.show_json(&json!({"checks": checks}));
        } else {
            show(&checks, console);
        }
        for check in &checks {
            if let Some(message) = &check.message {
                let colon = console.choose(": ", "：");
                console.note(&format!("{}{colon}{}", check.endpoint, console.words(message)));
            }
        }
        Ok(if checks.iter().all(|check| check.ok) { Exit::Done } else { Exit::Refused })
    }
}

fn show(checks: &[Checkup], console: Console) {
    let headings = console.headings(&[
        ("endpoint", "端点"),
        ("model", "模型"),
        ("address", "地址"),
        ("result", "结果"),
        ("seconds", "耗时（秒）"),
    ]);
    let rows = checks.iter().map(|check| {
        vec![
            check.endpoint.clone(),
            check.model.clone(),
            check.address.clone(),
            if check.ok { console.choose("ok", "正常") } else { console.choose("FAILED", "失败") },
            figures::number(check.seconds, 2),
        ]
    });
    console.show_table(headings, rows);
}
