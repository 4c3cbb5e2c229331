//! Finds the benchmarks that `fetch` has downloaded.

use std::path::{Path, PathBuf};

use crate::domain::notice::{Context, Result};
use crate::domain::task::Task;

const FOLDER: &str = ".clinjudge/data";

pub fn default_folder(name: &str) -> PathBuf {
    Path::new(FOLDER).join(name)
}

/// Where `fetch` has put the task's data.
pub fn fetched(task: &Task) -> Result<PathBuf> {
    let name = task.dataset.as_ref().with_context(|| format!("{} needs --data", task.name))?;
    Some(default_folder(name))
        .filter(|folder| folder.is_dir())
        .with_context(|| format!("{} needs --data, or `clinjudge fetch {name}` first", task.name))
}
