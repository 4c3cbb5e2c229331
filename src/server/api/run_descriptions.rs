//! What the API and the pages tell of a run.

use std::cmp::Reverse;

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::domain::manifest::Manifest;
use crate::domain::notice::{Refusal, Wording, kinds};
use crate::server::error::ApiError;
use crate::server::state::{App, Progress};
use crate::server::submission::stored::Submission;
use crate::store::folder::{self, RunFolder, StoredRun};

#[derive(Serialize, ToSchema)]
#[schema(as = Run)]
pub struct RunDescription {
    pub id: String,
    #[serde(flatten)]
    pub progress: Progress,
    pub task: String,
    pub models: Vec<String>,
    /// Seconds since 1970.
    pub started: Option<u64>,
    /// Whether the server carries it out, and so can cancel and resume it.
    pub submitted: bool,
    /// The run's `summary.json` once it has ended; not in lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub summary: Option<Value>,
}

/// A run that is still waiting has no manifest, and is described from its submission.
pub fn describe(app: &App, id: &str, run: &RunFolder, wording: Wording) -> RunDescription {
    let submission = Submission::read(run).ok();
    let mut description = RunDescription {
        id: id.to_owned(),
        progress: app.runs.progress(id, run).worded(wording),
        task: String::new(),
        models: Vec::new(),
        started: None,
        submitted: submission.is_some(),
        summary: None,
    };
    if let Ok(Some(manifest)) = run.manifest() {
        description.task = task_or_suite(&manifest).to_owned();
        description.started = manifest.starts.first().map(|start| start.at);
        description.models = manifest.candidates;
    } else if let Some(submission) = submission {
        description.models = submission.choices.models();
        description.task = submission.choices.task;
    }
    description
}

/// Those that have not begun come first, and then the newest.
pub fn describe_all(app: &App, wording: Wording) -> Vec<RunDescription> {
    let mut runs: Vec<_> = app.runs.all().iter().map(|(id, run)| describe(app, id, run, wording)).collect();
    runs.sort_by_key(|run| (Reverse(run.started.unwrap_or(u64::MAX)), run.id.clone()));
    runs
}

fn task_or_suite(manifest: &Manifest) -> &str {
    let Some(first) = manifest.tasks.first() else { return "" };
    match first.task.suite() {
        Some(suite) if manifest.tasks.len() > 1 => suite,
        _ => &first.task.name,
    }
}

pub fn read_results(run: &RunFolder) -> Result<StoredRun, ApiError> {
    run.read().map_err(|refusal| unreadable_results(run, refusal))
}

/// A run that is still waiting has nothing to read yet, which is no failure of the server's.
pub fn unreadable_results(run: &RunFolder, refusal: Refusal) -> ApiError {
    if run.file(folder::JOURNAL).exists() { refusal.into() } else { ApiError::conflict(NoResults::RunHasNotBegun) }
}

kinds! {
    enum NoResults {
        RunHasNotBegun => {
            en: "the run has not begun, so it has no results",
            zh: "此评测尚未开始，还没有结果",
        }
    }
}
