//! `init`, `tasks` and `completions`.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::{Exit, console};
use crate::domain::notice::{Context, Result, bail};
use crate::settings::assets::Assets;
use crate::settings::config::{self, Config};

const TEMPLATE: &str = include_str!("../../examples/clinjudge.toml");

/// Write a commented clinjudge.toml
#[derive(Args)]
#[command(after_help = "Example:\n  clinjudge init")]
pub struct Init {
    /// Where to write it
    #[arg(long, value_name = "FILE", default_value = config::DEFAULT_PATH)]
    config: PathBuf,
}

/// List the tasks
#[derive(Args)]
#[command(after_help = "Example:\n  clinjudge tasks --json")]
pub struct Tasks {
    /// Your own tasks are looked for in rubrics/tasks/ beside it [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Init {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let name = self.config.display();
        match std::fs::File::create_new(&self.config).and_then(|mut file| file.write_all(TEMPLATE.as_bytes())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                bail!("{name} exists already; edit it, or move it away")
            }
            written => written.with_context(|| format!("cannot write {name}"))?,
        }
        match json {
            true => console::show_json(&json!({"config": name.to_string()})),
            false => {
                console::show(&format!("Wrote {name}. Keep the endpoints and models that you use, and adjust them."))
            }
        }
        Ok(Exit::Done)
    }
}

impl Tasks {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let tasks = Assets::new(Some(Config::load(self.config.as_deref())?.folder())).tasks()?;
        if json {
            let tasks: Vec<_> = tasks.iter().map(|task| json!({"name": task.name, "about": task.about})).collect();
            console::show_json(&json!({"tasks": tasks}));
        } else {
            console::show_table(
                console::header(["task", "about"]),
                tasks.into_iter().map(|task| vec![task.name, task.about]),
            );
        }
        Ok(Exit::Done)
    }
}

/// Print a script that completes commands and flags in a shell
#[derive(Args)]
#[command(after_help = "Example:\n  clinjudge completions bash > ~/.local/share/bash-completion/completions/clinjudge")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn execute(self, mut command: clap::Command) -> Exit {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "clinjudge", &mut script);
        _ = std::io::stdout().write_all(&script);
        Exit::Done
    }
}
