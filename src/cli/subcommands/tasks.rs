//! `tasks`.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use crate::cli::chinese::terms::Term;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::commands::own_files::assets_beside;
use crate::domain::notice::Result;

const EXAMPLES: &str = "Example:
  clinjudge tasks --json";

/// List the tasks
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct TasksCommand {
    /// Your own tasks are looked for in rubrics/tasks/ beside it [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl TasksCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let tasks = assets_beside(self.config.as_deref())?.tasks()?;
        if console.wants_json() {
            let tasks: Vec<Value> = tasks.iter().map(|task| json!({"name": task.name, "about": task.about})).collect();
            console.show_json(&json!({"tasks": tasks}));
        } else {
            let headings = console.headings(&[("task", "任务"), ("about", "说明")]);
            let rows = tasks.into_iter().map(|task| vec![task.name, console.term(Term::Description, &task.about)]);
            console.show_table(headings, rows);
        }
        Ok(Exit::Done)
    }
}
