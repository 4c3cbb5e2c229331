//! The runs in the server's folder, and the state of each. A submitted run goes on by itself until it has an ending.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::sync::{Notify, Semaphore, watch};

use super::folder_memo::FolderMemo;
use super::run_files;
use super::run_findings::RunFindings;
use super::run_progress::{RunProgress, RunState};
use crate::analysis::score::{self, Steps};
use crate::client::stop::{Stop, StopReason};
use crate::domain::notice::{Common, Context, Notice, Result, kinds};
use crate::server::error::{ApiError, NoSuch};
use crate::store::folder::{self, Lock, RunFolder, StoredRun};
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
    pub waits_for_batches: Arc<Notify>,
}

pub struct RunRegistry {
    pub root: PathBuf,
    /// A run holds one of these while it is going, until it first waits for a batch.
    pub places: Semaphore,
    active: Mutex<FxHashMap<String, ActiveRun>>,
    /// The steps of runs that stored none, as counted from their records.
    counted_steps: FolderMemo<Option<Steps>>,
    findings: FolderMemo<RunFindings>,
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
        Ok(Self {
            root,
            places: Semaphore::new(MOST_RUNNING),
            active: Mutex::default(),
            counted_steps: FolderMemo::new(),
            findings: FolderMemo::new(),
            _lock: lock,
        })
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

    /// This may read the run's journal.
    pub fn progress(&self, id: &str, run: &RunFolder) -> RunProgress {
        if let Some(active) = self.active(id) {
            return active.progress.borrow().clone();
        }
        let mut progress = stored_progress(run);
        let is_counted = progress.state == RunState::Done && progress.total > 0;
        if !is_counted && let Some(Steps { done, total }) = self.steps(run) {
            progress.done = done;
            progress.total = total;
        }
        progress
    }

    /// Returns `None` if the run has not begun, or cannot be read.
    fn steps(&self, run: &RunFolder) -> Option<Steps> {
        let count = || {
            let StoredRun { plan, records, .. } = run.read().ok()?;
            Some(Steps::of(&plan, &records, &score::items(&plan, &records)))
        };
        run.notices().steps.or_else(|| self.counted_steps.get(run, count))
    }

    /// A run is scored only once it has ended.
    pub fn findings(&self, run: &RunFolder, state: RunState) -> RunFindings {
        if !state.has_ended() || !run.file(folder::JOURNAL).exists() {
            return RunFindings::so_far(run);
        }
        self.findings.get(run, || RunFindings::from_the_results(run))
    }

    /// Whether the run makes no new call, and waits for those in flight.
    pub fn is_stopping(&self, id: &str) -> bool {
        self.active(id).is_some_and(|active| active.stop.is_raised())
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
        active.stop.cancel(StopReason::Interrupted);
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

/// The state of a run that this server is not at work on.
fn stored_progress(run: &RunFolder) -> RunProgress {
    if let Some(ended) = run_files::read_ending(run) {
        // The command line may have been at work in the folder since, and the folder says what is complete.
        if ended.state == RunState::Done
            && let Some(ending @ (RunEnding::Incomplete(_) | RunEnding::Failed(_))) = run.ending()
        {
            return progress_at(ending);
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
        Some(ending) => progress_at(ending),
        None => RunProgress::new(RunState::Incomplete, Some(RunNote::BrokeOff.into())),
    }
}

fn progress_at(ending: RunEnding) -> RunProgress {
    match ending {
        RunEnding::Complete => RunProgress::new(RunState::Done, None),
        RunEnding::Incomplete(why) => RunProgress::new(RunState::Incomplete, Some(why.into())),
        RunEnding::Failed(why) => RunProgress::new(RunState::Failed, Some(why.into())),
    }
}

kinds! {
    enum RunNote {
        BrokeOff => {
            en: "the run broke off and left no reason, as when its process is killed or the machine goes down; \
                 the command that started it resumes it",
            zh: "此评测中途中断，没有留下原因（例如进程被终止或机器关机）；再次运行启动它的命令即可继续",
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
