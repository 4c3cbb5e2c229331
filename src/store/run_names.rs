//! Gives each of several run folders a name of its own.

use std::path::PathBuf;

use super::folder::{RunFolder, StoredRun};
use crate::domain::notice::Result;

/// A name that is taken gets its place in the list, as in `run#2`. Scripts find models by these names in JSON.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<StoredRun>> {
    let mut runs: Vec<StoredRun> = Vec::new();
    for (path, number) in paths.iter().zip(1..) {
        let mut run = RunFolder::new(path).read()?;
        if runs.iter().any(|other| other.name == run.name) {
            run.name = format!("{}#{number}", run.name);
        }
        runs.push(run);
    }
    Ok(runs)
}
