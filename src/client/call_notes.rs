//! Notes on disk the most that a call can cost before it is sent, so that a budget holds although the run is killed.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::stop::{Stop, StopReason};
use crate::domain::chat::Usage;
use crate::domain::notice::{Refusal, kinds};
use crate::domain::unsettled::UnsettledCall;
use crate::store::unsettled::UnsettledFile;

/// The notes of one start of a run.
pub struct CallNotes {
    pub file: UnsettledFile,
    start: u32,
    stop: Stop,
    notes_begun: AtomicU64,
}

/// One call's note. It stays on disk until it is settled, also if it is dropped.
pub struct CallNote<'a> {
    notes: &'a CallNotes,
    model: &'a str,
    /// No other note of the run has it.
    pub name: String,
    is_left_open: AtomicBool,
}

impl CallNotes {
    /// The run's `stop` is raised if a note cannot be written.
    pub fn new(file: UnsettledFile, start: u32, stop: Stop) -> Self {
        Self { file, start, stop, notes_begun: AtomicU64::default() }
    }

    /// Nothing is written yet.
    pub fn begin<'a>(&'a self, model: &'a str) -> CallNote<'a> {
        let number = self.notes_begun.fetch_add(1, Relaxed);
        CallNote { notes: self, model, name: format!("{}.{number}", self.start), is_left_open: AtomicBool::default() }
    }

    pub fn note_a_batch(&self, name: &str, model: &str, most: Usage, rate: f64) -> Result<(), StopReason> {
        self.write(name, UnsettledCall { start: self.start, model: model.to_owned(), most, batch_rate: Some(rate) })
    }

    fn write(&self, name: &str, call: UnsettledCall) -> Result<(), StopReason> {
        self.file.note(name, call).map_err(|cause| StopReason::Blocked(NoteProblem::CannotWrite { cause }.into()))
    }
}

impl CallNote<'_> {
    /// `most` covers all the call's attempts. Returns `None` if it cannot be written, and then nothing may be sent.
    pub fn put(&self, most: Usage) -> Option<()> {
        if most == Usage::default() {
            self.settle();
            return Some(());
        }
        let call = UnsettledCall { start: self.notes.start, model: self.model.to_owned(), most, batch_rate: None };
        if let Err(reason) = self.notes.write(&self.name, call) {
            self.notes.stop.raise(reason);
            return None;
        }
        Some(())
    }

    /// The journal has the call now, or it has cost nothing.
    pub fn settle(&self) {
        if !self.is_left_open.load(Relaxed) {
            self.notes.file.strike_out(&self.name);
        }
    }

    /// A worker may yet send the call, and this start will not hear of it.
    pub fn leave_open(&self) {
        self.is_left_open.store(true, Relaxed);
    }

    /// A worker has brought the result of what an earlier start noted under `name`, so this note covers that too.
    /// Returns the most that the earlier one stood for.
    pub fn take_over(&self, name: &str) -> Option<Usage> {
        if name == self.name {
            return None;
        }
        Some(self.notes.file.strike_out(name)?.most)
    }
}

kinds! {
    enum NoteProblem {
        CannotWrite { cause: Refusal } => {
            en: "{cause}. Free some disk space",
            zh: "{cause}。请清理磁盘空间",
            service: {
                en: "{cause}. Free some disk space on the server, and then resume the run",
                zh: "{cause}。请清理服务器的磁盘空间，然后继续此评测",
            },
        }
    }
}
