//! The runs in the server's folder, and the state of each. A submitted run goes on by itself until it has an ending.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::runtime::Handle;
use tokio::sync::{Notify, Semaphore, watch};

use super::folder_memo::FolderMemo;
use super::lanes::{LONGEST_WAIT, Lanes, Place};
use super::run_findings::RunFindings;
use super::run_progress::{RunProgress, RunState};
use super::{run_files, run_survey};
use crate::analysis::score::{self, Steps};
use crate::client::stop::{Stop, StopReason};
use crate::domain::notice::{Common, Context, Notice, Refusal, Result, kinds};
use crate::server::error::{ApiError, NoSuch};
use crate::server::log;
use crate::store::folder::{self, Lock, RunFolder, StoredRun};
use crate::store::notices::RunEnding;
use crate::store::secret::secret;

/// A submission is put together in here, and then moved to its place.
const INCOMING: &str = ".incoming";
pub const MOST_WAITING: usize = 100;
/// A run's page waits this long for a place to score the run. It refreshes itself, and so asks again.
const LONGEST_WAIT_OF_A_PAGE: Duration = Duration::from_secs(5);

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
    most_running: usize,
    lanes: Arc<Lanes>,
    active: Mutex<FxHashMap<String, ActiveRun>>,
    /// How the runs ended whose ending could not be written, as on a full disk.
    unsaved_endings: Mutex<FxHashMap<String, RunProgress>>,
    /// The steps of runs that stored none, as counted from their records.
    counted_steps: FolderMemo<Option<Steps>>,
    findings: FolderMemo<RunFindings>,
    /// The lock keeps a second server out of the folder.
    _lock: Lock,
}

impl RunRegistry {
    pub fn open(root: PathBuf, most_running: usize, lanes: Arc<Lanes>) -> Result<Self> {
        let incoming = root.join(INCOMING);
        let folder = RunFolder::new(&incoming);
        let cannot_serve = RunsFolderRefusal::CannotServe { root: root.clone() };
        let lock = match folder.lock() {
            // The lock's own advice is for a run.
            Err(_) if folder.is_locked() => return Err(Refusal::new(cannot_serve)),
            locked => locked.context(cannot_serve)?,
        };
        // What a crash left there was never accepted.
        for entry in fs::read_dir(&incoming).context(Common::CannotRead { path: incoming })?.flatten() {
            _ = fs::remove_dir_all(entry.path());
        }
        Ok(Self {
            root,
            places: Semaphore::new(most_running),
            most_running,
            lanes,
            active: Mutex::default(),
            unsaved_endings: Mutex::default(),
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

    pub fn incoming(&self) -> PathBuf {
        self.root.join(INCOMING)
    }

    pub fn new_incoming_folder(&self) -> RunFolder {
        RunFolder::new(self.incoming().join(secret()))
    }

    pub fn active_count(&self) -> usize {
        self.active.lock().len()
    }

    pub fn is_full(&self) -> bool {
        self.active_count() >= self.most_running + MOST_WAITING
    }

    pub fn active(&self, id: &str) -> Option<ActiveRun> {
        self.active.lock().get(id).cloned()
    }

    /// This may wait for a heavy lane, and read the run's journal.
    pub fn progress(&self, id: &str, run: &RunFolder) -> RunProgress {
        if let Some(active) = self.active(id) {
            return active.progress.borrow().clone();
        }
        let unsaved = self.unsaved_endings.lock().get(id).cloned();
        let mut progress = unsaved.unwrap_or_else(|| stored_progress(run));
        let is_counted = progress.state == RunState::Done && progress.total > 0;
        if !is_counted && let Some(Steps { done, total }) = self.steps(run) {
            progress.done = done;
            progress.total = total;
        }
        progress
    }

    /// Returns `None` if the run has not begun or cannot be read, or the server is too busy to count.
    fn steps(&self, run: &RunFolder) -> Option<Steps> {
        if !run.file(folder::MANIFEST).exists() {
            return None;
        }
        let count = || -> Result<Option<Steps>, ApiError> {
            let _place = self.place_to_score(run, LONGEST_WAIT)?;
            let Ok(StoredRun { plan, records, .. }) = run.read() else { return Ok(None) };
            Ok(Some(Steps::of(&plan, &records, &score::items(&plan, &records))))
        };
        run.notices().steps.or_else(|| self.counted_steps.get(run, count).unwrap_or_default())
    }

    pub fn findings(&self, run: &RunFolder, state: RunState) -> Result<RunFindings, ApiError> {
        self.findings_within(LONGEST_WAIT, run, state)
    }

    /// The page also has the raters' links and the way to resume, so a busy server shows it without scoring the run.
    pub fn findings_for_its_page(&self, run: &RunFolder, state: RunState) -> RunFindings {
        self.findings_within(LONGEST_WAIT_OF_A_PAGE, run, state).unwrap_or_else(|_| RunFindings::postponed(run, state))
    }

    /// A run is scored only once it has ended.
    fn findings_within(
        &self,
        longest_wait: Duration,
        run: &RunFolder,
        state: RunState,
    ) -> Result<RunFindings, ApiError> {
        if !state.has_ended() || !run.file(folder::JOURNAL).exists() {
            return Ok(RunFindings::so_far(run));
        }
        self.findings.get(run, || {
            let _place = self.place_to_score(run, longest_wait)?;
            Ok(RunFindings::from_the_results(run))
        })
    }

    /// It blocks.
    fn place_to_score(&self, run: &RunFolder, longest_wait: Duration) -> Result<Place, ApiError> {
        Handle::current().block_on(self.lanes.heavy(run_survey::expected_memory(run)).place_within(longest_wait))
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
        self.unsaved_endings.lock().remove(id);
        Some(active)
    }

    /// Stores how an active run ended, and forgets it.
    pub fn deactivate(&self, id: &str, run: &RunFolder, mut state: RunState, mut message: Option<Notice>) {
        let mut runs = self.active.lock();
        let Some(active) = runs.remove(id) else { return };
        if active.stop.reason() == Some(StopReason::Interrupted) {
            state = if active.stop.is_cancelled() { RunState::Cancelled } else { RunState::Queued };
            message = None;
        }
        active.progress.send_modify(|progress| {
            progress.state = state;
            progress.message = message;
        });
        // A run that the server's own end interrupted gets no ending, and so goes on at the next start.
        let is_saved = state == RunState::Queued || self.keep_ending(id, run, active.progress.borrow().clone());
        log_ending(id, &active, is_saved);
    }

    /// Returns whether the run has an ending on disk. If not, it is held in memory.
    fn keep_ending(&self, id: &str, run: &RunFolder, mut ending: RunProgress) -> bool {
        let Err(cause) = run_files::write_ending(run, &ending) else { return true };
        // Cancelling has written one already.
        if run_files::ending(run).exists() {
            return true;
        }
        ending.message = match ending.message {
            _ if ending.state == RunState::Done => None,
            Some(reason) => Some(RunNote::EndingNotSaved { reason, cause }.into()),
            None => Some(RunNote::CancellationNotSaved { cause }.into()),
        };
        self.unsaved_endings.lock().insert(id.to_owned(), ending);
        false
    }

    /// The ending is written first, so that a crash in between cannot bring the run back.
    pub fn cancel(&self, id: &str, run: &RunFolder) {
        let runs = self.active.lock();
        let Some(active) = runs.get(id) else { return };
        let cancelled = RunProgress { state: RunState::Cancelled, ..active.progress.borrow().clone() };
        // A full disk must not keep a run going. The run's end tries again, and tells if that fails too.
        _ = run_files::write_ending(run, &cancelled);
        active.stop.cancel(StopReason::Interrupted);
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

/// A budget is the submitter's own choice. Any other shortfall may be the administrator's to mend.
fn log_ending(id: &str, active: &ActiveRun, is_saved: bool) {
    let RunProgress { state, message, .. } = active.progress.borrow().clone();
    let cause = message.as_ref().map(log::cause);
    let is_by_its_budget = matches!(active.stop.reason(), Some(StopReason::Budget(_)));
    if state == RunState::Failed || !is_saved {
        tracing::error!(run = id, status = ?state, is_saved, cause, "run ended");
    } else if state == RunState::Incomplete && !is_by_its_budget {
        tracing::warn!(run = id, status = ?state, is_saved, cause, "run ended");
    } else {
        tracing::info!(run = id, status = ?state, is_saved, cause, "run ended");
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
        EndingNotSaved { reason: Notice, cause: Refusal } => {
            en: "{reason}. The run's state could not be saved ({cause}). Once the server's disk has room, resume the \
                 run; it also goes on when the server next starts",
            zh: "{reason}。评测的状态未能保存（{cause}）。服务器的磁盘有空间后请继续此评测；服务器下次启动时也会自动继续",
        }
        CancellationNotSaved { cause: Refusal } => {
            en: "the cancellation could not be saved ({cause}), so the run goes on when the server next starts",
            zh: "取消操作未能保存（{cause}），因此服务器下次启动时此评测会继续",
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
