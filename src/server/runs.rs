//! Runs in the background. A submission is on disk before it is accepted, and goes on by itself until it has an ending.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::Bytes;
use axum::http::StatusCode;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, watch};
use utoipa::ToSchema;

use super::submission::{FORMAT, Submission};
use super::{ApiError, App};
use crate::client::event::{Event, Listener};
use crate::client::stop::{Stop, StopReason};
use crate::domain::notice::{Context, Refusal, Result, Words};
use crate::run;
use crate::store::folder::{self, Lock, RunFolder};
use crate::store::notices::RunEnding;
use crate::store::secret::secret;

const UPLOADS: &str = "submission";
const REQUEST: &str = "request.json";
const ENDING: &str = "ending.json";
const INCOMING: &str = ".incoming";
const MOST_RUNNING: usize = 4;
const MOST_WAITING: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    #[default]
    Queued,
    Running,
    Done,
    /// Stopped early, or with items that resuming may mend.
    Incomplete,
    Cancelled,
    Failed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Progress {
    pub status: RunState,
    /// A step is one answer, or one judge's verdict on it.
    pub done: u64,
    pub total: u64,
    /// Why it is incomplete or has failed, or what it waits for.
    pub message: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Ending {
    format: u32,
    #[serde(flatten)]
    progress: Progress,
}

#[derive(Clone)]
struct Active {
    stop: Stop,
    progress: watch::Sender<Progress>,
}

pub struct Runs {
    root: PathBuf,
    active: Mutex<FxHashMap<String, Active>>,
    places: Arc<Semaphore>,
    _lock: Lock,
}

impl Runs {
    pub fn open(root: PathBuf) -> Result<Self> {
        let incoming = root.join(INCOMING);
        let lock = RunFolder::new(&incoming).lock().with_context(|| {
            format!("cannot serve {}; is another server using it? Choose another --runs", root.display())
        })?;
        // What a crash left there was never accepted.
        fs::read_dir(&incoming)?.flatten().for_each(|entry| _ = fs::remove_dir_all(entry.path()));
        Ok(Self { root, active: Mutex::default(), places: Arc::new(Semaphore::new(MOST_RUNNING)), _lock: lock })
    }

    fn lock(&self) -> MutexGuard<'_, FxHashMap<String, Active>> {
        self.active.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Those of the command line too.
    pub fn ids(&self) -> Vec<String> {
        let names = fs::read_dir(&self.root)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(|id| self.folder(id).is_ok()).collect()
    }

    pub fn folder(&self, id: &str) -> Result<RunFolder, ApiError> {
        let is_a_name = !id.is_empty() && !id.starts_with('.') && !id.contains(['/', '\\', ':']);
        let is_a_run = |folder: &RunFolder| {
            is_a_name && (folder.file(folder::MANIFEST).is_file() || request_file(folder).is_file())
        };
        Some(RunFolder::new(self.root.join(id))).filter(is_a_run).ok_or_else(|| ApiError::not_found("run"))
    }

    pub fn active(&self) -> usize {
        self.lock().len()
    }

    pub fn follow(&self, id: &str) -> Option<watch::Receiver<Progress>> {
        self.lock().get(id).map(|active| active.progress.subscribe())
    }

    pub fn progress(&self, id: &str, folder: &RunFolder) -> Progress {
        let ended = || folder::read_versioned::<Ending>(&ending_file(folder), FORMAT).ok().map(|it| it.progress);
        self.follow(id).map(|it| it.borrow().clone()).or_else(ended).unwrap_or_else(|| {
            if folder.is_locked() {
                return Progress { status: RunState::Running, ..Progress::default() };
            }
            if request_file(folder).is_file() {
                return Progress { status: RunState::Queued, ..Progress::default() };
            }
            let (status, message) = match folder.ending() {
                Some(RunEnding::Complete) => (RunState::Done, None),
                Some(RunEnding::Incomplete(why)) => (RunState::Incomplete, Some(why.english())),
                None => (RunState::Incomplete, None),
            };
            Progress { status, message, ..Progress::default() }
        })
    }

    /// The ending is written first, so that a crash in between cannot bring the run back.
    pub fn cancel(&self, id: &str, folder: &RunFolder) -> Result<(), ApiError> {
        let all = self.lock();
        let Some(active) = all.get(id) else { return Ok(()) };
        end(folder, Progress { status: RunState::Cancelled, ..active.progress.borrow().clone() })?;
        active.stop.raise(StopReason::Interrupted);
        Ok(())
    }

    pub fn interrupt_all(&self) {
        self.lock().values().for_each(|active| active.stop.raise(StopReason::Interrupted));
    }

    pub async fn wait_for_all(&self) {
        let all: Vec<_> = self.lock().values().map(|active| active.progress.subscribe()).collect();
        for mut progress in all {
            while progress.changed().await.is_ok() {}
        }
    }
}

fn request_file(folder: &RunFolder) -> PathBuf {
    folder.file(UPLOADS).join(REQUEST)
}

fn ending_file(folder: &RunFolder) -> PathBuf {
    folder.file(UPLOADS).join(ENDING)
}

pub fn submission(folder: &RunFolder) -> Option<Submission> {
    folder::read_versioned(&request_file(folder), FORMAT).ok()
}

fn end(folder: &RunFolder, progress: Progress) -> Result<()> {
    folder::replace_file(&ending_file(folder), true, |file| {
        Ok(serde_json::to_writer(file, &Ending { format: FORMAT, progress })?)
    })
}

/// Returns the run's id. The same key leads to the same folder, which makes a repeated submission find the first.
pub fn submit(app: &App, submission: &Submission, contents: &[Bytes], key: Option<&str>) -> Result<String, ApiError> {
    let runs = &app.runs;
    let id = format!("run-{}", &key.map_or_else(secret, |key| crate::text::digest::of_bytes(key.as_bytes()))[..16]);
    let (folder, fresh) =
        (RunFolder::new(runs.root.join(&id)), RunFolder::new(runs.root.join(INCOMING).join(secret())));
    let earlier = || match self::submission(&folder) {
        Some(earlier) if serde_json::json!(earlier) == serde_json::json!(submission) => Some(Ok(id.clone())),
        Some(_) => Some(Err(ApiError {
            status: StatusCode::CONFLICT,
            ..ApiError::field("Idempotency-Key", "this key was used for another submission; choose a new one")
        })),
        None => None,
    };
    if let Some(outcome) = earlier() {
        return outcome;
    }
    if runs.active() >= MOST_RUNNING + MOST_WAITING {
        return Err(ApiError::busy("too many runs are waiting"));
    }
    let stored = store(app, submission, contents, &fresh).and_then(|()| {
        Ok(fs::rename(&fresh.path, &folder.path)
            .and_then(|()| folder::sync_folder(&runs.root))
            .context("cannot store the run")?)
    });
    if let Err(refusal) = stored {
        _ = fs::remove_dir_all(&fresh.path);
        return earlier().unwrap_or(Err(refusal));
    }
    start(app, &id, folder.clone());
    Ok(id)
}

/// Writes the files, and refuses whatever can be found wrong without a call.
fn store(app: &App, submission: &Submission, contents: &[Bytes], folder: &RunFolder) -> Result<(), ApiError> {
    let uploads = folder.file(UPLOADS);
    let request = submission.request(app, &uploads, &folder.path)?;
    for ((_, name, _), bytes) in submission.files.iter().zip(contents) {
        let path = uploads.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&uploads)).context("cannot store the upload")?;
        folder::replace_file(&path, true, |file| file.write_all(bytes))?;
    }
    run::check(&app.pool, &request).map_err(|error| in_the_users_terms(submission, &uploads, &format!("{error:#}")))?;
    folder::replace_file(&request_file(folder), true, |file| Ok(serde_json::to_writer(file, submission)?))?;
    Ok(folder::sync_folder(&folder.path).context("cannot store the run")?)
}

/// Names files as they were uploaded, and finds the field from the file or the flag that the message speaks of.
fn in_the_users_terms(submission: &Submission, uploads: &Path, message: &str) -> ApiError {
    let (mut field, mut message) = (None, message.to_owned());
    for (role, name, _) in &submission.files {
        let path = uploads.join(name).display().to_string();
        field = field.or(message.contains(&path).then_some(role.as_str()));
        message = message.replace(&path, name.rsplit('/').next().unwrap_or_default());
    }
    let flags = [
        ("--judge", "judges"),
        ("--model", "models"),
        ("--answers", "answers"),
        ("--rubric", "rubric"),
        ("--budget", "budget"),
        ("--repeats", "repeats"),
        ("--limit", "limit"),
        ("--history", "history"),
        ("--cot", "cot"),
        ("--explain", "explain"),
        ("api_key_env", "models"),
    ];
    ApiError::field(field.or(flags.iter().find(|it| message.contains(it.0)).map(|it| it.1)).unwrap_or("data"), message)
}

pub fn resume_all(app: &App) {
    for (id, folder) in app.runs.ids().into_iter().filter_map(|id| Some((id.clone(), app.runs.folder(&id).ok()?))) {
        if request_file(&folder).is_file() && !ending_file(&folder).exists() {
            start(app, &id, folder);
        }
    }
}

pub fn resume(app: &App, id: &str, folder: RunFolder) -> Result<(), ApiError> {
    if !request_file(&folder).is_file() {
        return Err(ApiError::new(
            StatusCode::CONFLICT,
            "this run was started from the command line; the same command resumes it",
        ));
    }
    if app.runs.lock().get(id).is_some_and(|active| active.stop.is_raised()) {
        return Err(ApiError::new(StatusCode::CONFLICT, "the run is still stopping; resume it once it has ended"));
    }
    if app.runs.follow(id).is_none() {
        _ = fs::remove_file(ending_file(&folder));
        start(app, id, folder);
    }
    Ok(())
}

fn start(app: &App, id: &str, folder: RunFolder) {
    let active = Active { stop: Stop::default(), progress: watch::Sender::default() };
    let mut all = app.runs.lock();
    if all.contains_key(id) || app.draining.is_raised() {
        return;
    }
    all.insert(id.to_owned(), active.clone());
    let (app, id) = (app.clone(), id.to_owned());
    tokio::spawn(async move {
        let place = active.stop.unless(app.runs.places.clone().acquire_owned()).await;
        let (own, own_folder) = (active.clone(), folder.clone());
        let ended = match place {
            Some(_) => super::blocking(&app, move |app| execute(app, &own_folder, &own)).await,
            None => Ok((RunState::Cancelled, None)),
        };
        let (mut status, message) = ended.unwrap_or_else(|refusal| (RunState::Failed, Some(refusal.message)));
        let mut all = app.runs.lock();
        let is_interrupted = active.stop.reason() == Some(StopReason::Interrupted);
        if is_interrupted {
            status = if ending_file(&folder).exists() { RunState::Cancelled } else { RunState::Queued };
        }
        active.progress.send_modify(|progress| {
            (progress.status, progress.message) = (status, message.filter(|_| !is_interrupted))
        });
        // One that the server's own end interrupted has no ending, and so goes on at the next start.
        let is_saved = status == RunState::Queued || end(&folder, active.progress.borrow().clone()).is_ok();
        tracing::info!(run = id, ?status, is_saved, "run ended");
        all.remove(&id);
    });
}

fn execute(app: &App, folder: &RunFolder, active: &Active) -> Result<(RunState, Option<String>), ApiError> {
    let submission: Submission = folder::read_versioned(&request_file(folder), FORMAT)?;
    let (request, progress) = (submission.request(app, &folder.file(UPLOADS), &folder.path)?, active.progress.clone());
    progress.send_modify(|progress| progress.status = RunState::Running);
    let listener: Listener = Arc::new(move |event| match event {
        Event::Started { steps } => progress.send_modify(|progress| progress.total = steps),
        Event::Progress { steps, .. } => {
            progress.send_modify(|progress| (progress.done, progress.message) = (progress.done + steps, None))
        }
        Event::Warning(warning) => progress.send_modify(|progress| progress.message = Some(warning.english())),
        Event::Notice(_) | Event::Finished => {}
    });
    let finished = tokio::runtime::Handle::current()
        .block_on(run::run_in(&app.pool, &request, &listener, &active.stop))?;
    let message = finished.shortfall.map(|shortfall| shortfall.english());
    Ok((if message.is_some() { RunState::Incomplete } else { RunState::Done }, message))
}
