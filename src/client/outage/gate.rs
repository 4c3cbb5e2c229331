//! Where calls wait while their model is paused.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OwnedMutexGuard, SetOnce};
use tokio::time::{Instant, sleep_until};

use crate::client::provider::Fault;

#[derive(Clone)]
pub struct Gate {
    /// Calls line up here to be the probe. It holds the time at which the next one is due.
    probe_line: Arc<Mutex<Instant>>,
    ending: Arc<SetOnce<PauseEnding>>,
}

#[derive(Debug, Clone)]
pub enum PauseEnding {
    /// The model answered before anything showed it to be down, so the failures were the calls' own.
    FalseAlarm,
    OutageIsOver,
    /// Only one case was left to ask with, and it has had the benefit of the doubt for long enough.
    Unproven,
    /// This is the fault of the last probe.
    WaitRanOut(Box<Fault>),
    /// Every run that waited has stopped.
    Abandoned,
}

pub enum Passage {
    AsTheProbe(OutageProbe),
    Open(PauseEnding),
}

/// Whoever holds this is the one call that asks whether the model is back.
pub struct OutageProbe {
    next_is_due: OwnedMutexGuard<Instant>,
    ending: Arc<SetOnce<PauseEnding>>,
}

impl Gate {
    pub(super) fn new(first_probe_in: Duration) -> Self {
        Self { probe_line: Arc::new(Mutex::new(Instant::now() + first_probe_in)), ending: Arc::new(SetOnce::new()) }
    }

    pub async fn pass(&self) -> Passage {
        let turn = async {
            let next_is_due = self.probe_line.clone().lock_owned().await;
            sleep_until(*next_is_due).await;
            OutageProbe { next_is_due, ending: self.ending.clone() }
        };
        tokio::select! {
            biased;
            ending = self.ending.wait() => Passage::Open(ending.clone()),
            turn = turn => Passage::AsTheProbe(turn),
        }
    }

    pub(super) fn open(&self, ending: PauseEnding) {
        _ = self.ending.set(ending);
    }

    /// How long a probe has been due without any call to make it.
    pub(super) fn deserted_for(&self) -> Duration {
        self.probe_line.try_lock().map_or(Duration::ZERO, |due| due.elapsed())
    }
}

impl OutageProbe {
    /// A turn is worth nothing once its pause has ended.
    pub fn is_valid(&self) -> bool {
        self.ending.get().is_none()
    }

    pub(super) fn hand_on_after(mut self, delay: Duration) {
        *self.next_is_due = Instant::now() + delay;
    }
}
