//! The runs in the server's folder, and the state of each. A submitted run goes on by itself until it has an ending.

use std::fs;
use std::path::PathBuf;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::sync::{Semaphore, watch};

use super::run_files;
use super::run_progress::{RunProgress, RunState};
use crate::client::stop::{Stop, StopReason};
use crate::domain::notice::{Common, Context, Notice, Result, kinds};
use crate::server::error::{ApiError, NoSuch};
use crate::store::folder::{self, Lock, RunFolder};
use crate::store::notices::RunEnding;
use crate::store::secret::secret;

/// A submission is put together in here, and then moved to its place.
const INCOMING: &str = ".incoming";
const MOST_RUNNING: usize = 4;
const MOST_WAITING: usize = 100;

/// A run that is going, or waiting for a place.
#[derive(Clone, Default)]
pub struct ActiveRun {
    pub stop: Stop,
    pub progress: watch::Sender<RunProgress>,
}

pub struct RunRegistry {
    pub root: PathBuf,
    /// A run holds one of these while it is going.
    pub places: Semaphore,
    active: Mutex<FxHashMap<String, ActiveRun>>,
    /// The lock keeps a second server out of the folder.
    _lock: Lock,
}

impl RunRegistry {
    pub fn open(root: PathBuf) -> Result<Self> {
        let incoming = root.join(INCOMING);
        let lock = RunFolder::new(&incoming).lock().context(RunsFolderRefusal::CannotServe { root: root.clone() })?;
        // What a crash left there was never accepted.
        for entry in fs::read_dir(&incoming).context(Common::CannotRead { path: incoming })?.flatten() {
            _ = fs::remove_dir_all(entry.path());
        }
        Ok(Self { root, places: Semaphore::new(MOST_RUNNING), active: Mutex::default(), _lock: lock })
    }

    /// Every run with its id, those of the command line too.
    pub fn all(&self) -> Vec<(String, RunFolder)> {
        let Ok(entries) = fs::read_dir(&self.root) else { return Vec::new() };
        let mut runs = Vec::new();
        for id in entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()) {
            if let Ok(run) = self.folder(&id) {
                runs.push((id, run));
            }
        }
        runs
    }

    pub fn folder(&self, id: &str) -> Result<RunFolder, ApiError> {
        let is_a_plain_name = !id.is_empty() && !id.starts_with('.') && !id.contains(['/', '\\', ':']);
        let run = RunFolder::new(self.root.join(id));
        if is_a_plain_name && (run.file(folder::MANIFEST).is_file() || run_files::is_submitted(&run)) {
            Ok(run)
        } else {
            Err(ApiError::not_found(NoSuch::Run))
        }
    }

    pub fn new_incoming_folder(&self) -> RunFolder {
        RunFolder::new(self.root.join(INCOMING).join(secret()))
    }

    pub fn active_count(&self) -> usize {
        self.active.lock().len()
    }

    pub fn is_full(&self) -> bool {
        self.active_count() >= MOST_RUNNING + MOST_WAITING
    }

    pub fn active(&self, id: &str) -> Option<ActiveRun> {
        self.active.lock().get(id).cloned()
    }

    pub fn progress(&self, id: &str, run: &RunFolder) -> RunProgress {
        if let Some(active) = self.active(id) {
            return active.progress.borrow().clone();
        }
        if let Some(ended) = run_files::read_ending(run) {
            // The command line may have been at work in the folder since, and the folder says what is complete.
            if ended.state == RunState::Done
                && let Some(RunEnding::Incomplete(why)) = run.ending()
            {
                return RunProgress { state: RunState::Incomplete, message: Some(why.into()), ..ended };
            }
            return ended;
        }
        if run.is_locked() {
            return RunProgress::new(RunState::Running, None);
        }
        if run_files::is_submitted(run) {
            return RunProgress::new(RunState::Queued, None);
        }
        match run.ending() {
            Some(RunEnding::Complete) => RunProgress::new(RunState::Done, None),
            Some(RunEnding::Incomplete(why)) => RunProgress::new(RunState::Incomplete, Some(why.into())),
            None => RunProgress::new(RunState::Incomplete, None),
        }
    }

    /// Returns `None` if the run is active already, or the server is draining.
    pub fn activate(&self, id: &str, draining: &Stop) -> Option<ActiveRun> {
        // Draining is looked at under the lock, so that no run can slip past `interrupt_all`.
        let mut runs = self.active.lock();
        if runs.contains_key(id) || draining.is_raised() {
            return None;
        }
        let active = ActiveRun::default();
        runs.insert(id.to_owned(), active.clone());
        Some(active)
    }

    /// Stores how an active run ended, and forgets it.
    pub fn deactivate(&self, id: &str, run: &RunFolder, mut state: RunState, mut message: Option<Notice>) {
        let mut runs = self.active.lock();
        let Some(active) = runs.remove(id) else { return };
        if active.stop.reason() == Some(StopReason::Interrupted) {
            let was_cancelled = run_files::ending(run).exists();
            state = if was_cancelled { RunState::Cancelled } else { RunState::Queued };
            message = None;
        }
        active.progress.send_modify(|progress| {
            progress.state = state;
            progress.message = message;
        });
        // A run that the server's own end interrupted gets no ending, and so goes on at the next start.
        let is_saved = state == RunState::Queued || run_files::write_ending(run, &active.progress.borrow()).is_ok();
        tracing::info!(run = id, status = ?state, is_saved, "run ended");
    }

    /// The ending is written first, so that a crash in between cannot bring the run back.
    pub fn cancel(&self, id: &str, run: &RunFolder) -> Result<()> {
        let runs = self.active.lock();
        let Some(active) = runs.get(id) else { return Ok(()) };
        let cancelled = RunProgress { state: RunState::Cancelled, ..active.progress.borrow().clone() };
        run_files::write_ending(run, &cancelled)?;
        active.stop.raise(StopReason::Interrupted);
        Ok(())
    }

    pub fn interrupt_all(&self) {
        for active in self.active.lock().values() {
            active.stop.raise(StopReason::Interrupted);
        }
    }

    pub async fn wait_for_all(&self) {
        let followed: Vec<_> = self.active.lock().values().map(|active| active.progress.subscribe()).collect();
        for mut progress in followed {
            // The channel closes when the run's task has ended.
            while progress.changed().await.is_ok() {}
        }
    }
}

kinds! {
    enum RunsFolderRefusal {
        CannotServe { root: PathBuf } => {
            en: "cannot serve {root}; is another server using it? Choose another --runs",
            zh: "无法使用 {root}；是否有另一个服务器正在使用它？请用 --runs 另选一个文件夹",
        }
    }
}
