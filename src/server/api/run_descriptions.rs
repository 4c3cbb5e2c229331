//! What the API and the pages tell of a run.

use std::cmp::Reverse;

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::run_gates::RunGates;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Refusal, Wording, kinds};
use crate::server::error::ApiError;
use crate::server::state::run_notes::{LONGEST_NAME, RunNotes};
use crate::server::state::{App, Progress};
use crate::server::submission::stored::{Submission, UploadRole};
use crate::store::folder::{self, RunFolder, StoredRun};
use crate::text::excerpt::excerpt;

/// The roles of the files that tell one run from another.
const MAIN_FILES: [UploadRole; 2] = [UploadRole::Data, UploadRole::Answers];

#[derive(Serialize, ToSchema)]
#[schema(as = Run)]
pub struct RunDescription {
    pub id: String,
    pub name: Option<String>,
    #[serde(flatten)]
    pub progress: Progress,
    /// Whether it makes no new call, and waits for those in flight.
    pub stopping: bool,
    pub archived: bool,
    pub task: String,
    /// The files of its cases, and then those of its answers.
    pub files: Vec<String>,
    pub models: Vec<String>,
    pub judges: Vec<String>,
    /// Only that of a submitted run is known.
    pub budget: Option<f64>,
    /// Seconds since 1970.
    pub started: Option<u64>,
    /// Whether the server carries it out, and so can cancel and resume it.
    pub submitted: bool,
    /// The run's `summary.json` once it has ended; not in lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub summary: Option<Value>,
    /// Only a run that was given gates has this; not in lists. A failed gate leaves the run `done`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gates: Option<RunGates>,
}

/// A run that is still waiting has no manifest, and is described from its submission.
pub fn describe(app: &App, id: &str, run: &RunFolder, wording: Wording) -> RunDescription {
    let submission = Submission::read(run).ok();
    let choices = submission.as_ref().map(|submission| &submission.choices);
    let notes = RunNotes::read(run).unwrap_or_default();
    let name = notes.name.or_else(|| choices?.name.clone());
    let mut description = RunDescription {
        id: id.to_owned(),
        name: name.map(|name| excerpt(&name, LONGEST_NAME)).filter(|name| !name.is_empty()),
        progress: app.runs.progress(id, run).worded(wording),
        stopping: app.runs.is_stopping(id),
        archived: notes.archived,
        task: String::new(),
        files: Vec::new(),
        models: Vec::new(),
        judges: Vec::new(),
        budget: notes.budget.or_else(|| choices?.budget),
        started: None,
        submitted: submission.is_some(),
        summary: None,
        gates: None,
    };
    if let Ok(Some(manifest)) = run.manifest() {
        description.task = task_or_suite(&manifest).to_owned();
        description.started = manifest.starts.first().map(|start| start.at);
        description.files = files_read(&manifest);
        description.models = manifest.candidates;
        description.judges = manifest.judging.map(|judging| judging.judges).unwrap_or_default();
    } else if let Some(choices) = choices {
        description.task = choices.task.clone();
        description.models = choices.models();
        description.judges = choices.judges();
    }
    if let Some(submission) = &submission {
        // A manifest names what was read out of an archive, and not the archive.
        description.files = files_uploaded(submission);
    }
    description
}

fn files_read(manifest: &Manifest) -> Vec<String> {
    let in_role = |role: UploadRole| manifest.sources.iter().filter(move |source| source.role == role.field());
    MAIN_FILES.into_iter().flat_map(in_role).map(|source| source.name.clone()).collect()
}

fn files_uploaded(submission: &Submission) -> Vec<String> {
    let in_role = |role: UploadRole| submission.files.iter().filter(move |file| file.role == role);
    MAIN_FILES.into_iter().flat_map(in_role).map(|file| file.name().to_owned()).collect()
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
