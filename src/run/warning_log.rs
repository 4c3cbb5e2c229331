//! Keeps every warning that a run gives, so that it reaches the summary and the report as well as the screen.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::analysis::score::{Shortfall, Steps};
use crate::client::event::{Event, Listener};
use crate::domain::notice::{FrontEnd, KeptNotice, Notice, Refusal, Result};
use crate::store::folder::RunFolder;
use crate::store::notices::{RunEnding, RunNotices};

#[derive(Clone)]
pub struct WarningLog {
    front_end: FrontEnd,
    kept: Arc<Mutex<Kept>>,
}

#[derive(Default)]
struct Kept {
    notices: RunNotices,
    /// A run has no folder while it is planned, and none once it has ended and may have given up its lock.
    folder: Option<RunFolder>,
}

impl WarningLog {
    pub fn new(front_end: FrontEnd) -> Self {
        Self { front_end, kept: Arc::default() }
    }

    /// A listener that keeps the warnings, and passes every event on to `next`.
    pub fn listening_before(&self, next: &Listener) -> Listener {
        let log = self.clone();
        let next = next.clone();
        Arc::new(move |event| {
            if let Event::Warning(warning) = &event {
                log.add(warning);
            }
            next(event);
        })
    }

    /// Joins the warnings so far to those of earlier starts. From here on each is written at once, so that it
    /// outlives a kill.
    pub fn keep_in(&self, folder: &RunFolder) -> Result<()> {
        let mut notices = folder.notices();
        notices.start_again();
        let mut kept = self.kept.lock();
        for warning in kept.notices.warnings.drain(..) {
            notices.add(warning);
        }
        folder.write_notices(&notices)?;
        *kept = Kept { notices, folder: Some(folder.clone()) };
        Ok(())
    }

    pub fn all_warnings(&self) -> Vec<Notice> {
        self.kept.lock().notices.all_warnings()
    }

    /// Records whether the run was complete, and how far it came.
    pub fn end(&self, shortfall: Option<Shortfall>, steps: Steps) {
        self.close(RunEnding::new(shortfall, self.front_end), Some(steps));
    }

    /// Records why the run ends without results, and hands the refusal back.
    pub fn fail(&self, refusal: Refusal) -> Refusal {
        self.close(RunEnding::Failed(KeptNotice::new(&refusal.clone().into(), self.front_end)), None);
        refusal
    }

    fn close(&self, ending: RunEnding, steps: Option<Steps>) {
        let mut kept = self.kept.lock();
        kept.notices.ending = Some(ending);
        kept.notices.steps = steps;
        kept.write();
        kept.folder = None;
    }

    fn add(&self, warning: &Notice) {
        let mut kept = self.kept.lock();
        kept.notices.add(KeptNotice::new(warning, self.front_end));
        kept.write();
    }
}

impl Kept {
    fn write(&self) {
        if let Some(folder) = &self.folder {
            // A disk that takes no writes is reported by the journal or the results, which matter more.
            _ = folder.write_notices(&self.notices);
        }
    }
}
