//! Finds the benchmarks that `fetch` has downloaded.

use std::path::{Path, PathBuf};

use crate::domain::notice::{Result, bail, ensure, kinds};
use crate::domain::task::Task;

const FOLDER: &str = ".clinjudge/data";

pub fn default_folder(name: &str) -> PathBuf {
    Path::new(FOLDER).join(name)
}

/// Where `fetch` has put the task's data.
pub fn fetched(task: &Task) -> Result<PathBuf> {
    let Some(dataset) = &task.dataset else { bail!(NoData::NotGiven { task: task.name.clone() }) };
    let folder = default_folder(dataset);
    ensure!(folder.is_dir(), NoData::NotFetched { task: task.name.clone(), dataset: dataset.clone() });
    Ok(folder)
}

kinds! {
    enum NoData {
        NotGiven { task: String } => {
            settings: [Data],
            en: "{task} needs {Data}",
            zh: "{task} 需要 {Data}",
        }
        NotFetched { task: String, dataset: String } => {
            settings: [Data],
            en: "{task} needs {Data}, or `clinjudge fetch {dataset}` first",
            zh: "{task} 需要 {Data}，或先运行 `clinjudge fetch {dataset}`",
        }
    }
}
