//! What a task is called where people read it.

use super::manifest::{Manifest, Source};
use super::task::Task;

/// This task reads a hospital's own cases as well as the benchmark that it is named after.
const CMB_CLIN: &str = "cmb-clin";
/// The BLAKE3 of the benchmark's file of July 2023, by which a copy under another name is known.
const PUBLISHED_CASES: &str = "08522200e49b1be55594b4ad974dc5a4453dbbbd034a6c04e32c37d1e26cab94";

impl Manifest {
    /// A user's own cases go by the name of their file. What is stored, and all JSON, keeps the task's name.
    pub fn title_of<'a>(&'a self, task: &'a str) -> &'a str {
        let is_of_consultations = self.consulting.is_some();
        if task != CMB_CLIN && !is_of_consultations {
            return task;
        }
        let planned = self.tasks.iter().find(|planned| planned.task.name == task);
        let data = self.sources.iter().find(|source| source.role == "data");
        match (planned, data) {
            (Some(planned), Some(data)) if is_of_consultations || !is_published(data, &planned.task) => {
                without_extension(&data.name)
            }
            _ => task,
        }
    }
}

fn is_published(data: &Source, task: &Task) -> bool {
    data.blake3 == PUBLISHED_CASES || task.files.values().flatten().any(|name| data.name.ends_with(name.as_str()))
}

fn without_extension(file: &str) -> &str {
    match file.rsplit_once('.') {
        Some((stem, _)) if !stem.is_empty() => stem,
        _ => file,
    }
}
