//! `init`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::domain::notice::{Common, Context, Result, ensure, kinds};
use crate::settings::config;

const TEMPLATE: &str = include_str!("../../../examples/clinjudge.toml");

const EXAMPLES: &str = "Example:
  clinjudge init";

/// Write a commented clinjudge.toml
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct InitCommand {
    /// Where to write it
    #[arg(long, value_name = "FILE", default_value = config::DEFAULT_PATH)]
    config: PathBuf,
}

impl InitCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let path = self.config;
        let written = File::create_new(&path).and_then(|mut file| file.write_all(TEMPLATE.as_bytes()));
        let exists_already = written.as_ref().is_err_and(|error| error.kind() == ErrorKind::AlreadyExists);
        ensure!(!exists_already, InitRefusal::ConfigExists { path });
        written.with_context(|| Common::CannotWrite { path: path.clone() })?;

        if console.wants_json() {
            console.show_json(&json!({"config": path.display().to_string()}));
        } else {
            console.show(&InitLine::Wrote { path });
        }
        Ok(Exit::Done)
    }
}

kinds! {
    enum InitLine {
        Wrote { path: PathBuf } => {
            en: "Wrote {path}. Keep the endpoints and models that you use, and adjust them.",
            zh: "已生成 {path}。请保留要用的端点和模型，并按需修改。",
        }
    }
}

kinds! {
    enum InitRefusal {
        ConfigExists { path: PathBuf } => {
            en: "{path} exists already; edit it, or move it away",
            zh: "{path} 已存在；请直接编辑，或先把它移走",
        }
    }
}
