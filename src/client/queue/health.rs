//! Follows whether the server can be used, and tells the user when that changes.

use std::time::Duration;

use tokio::time::Instant;

use super::connection::Queue;
use super::faults::Unavailable;
use super::inspection::try_every_command;
use crate::client::event::{Event, Listener};
use crate::domain::notice::kinds;

/// A fault may show only in the other side's commands, as a full server does in the workers'. This is less than the
/// time for which a worker counts as present, so that the fault is named before the workers seem to be gone.
const INSPECT_EVERY: Duration = Duration::from_secs(3);
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);

pub struct QueueHealth {
    queue: Queue,
    listener: Listener,
    inspected_at: Instant,
    failing_since: Option<Instant>,
    /// Since when the server has been known to need a change, which waiting is unlikely to bring.
    unfit_since: Option<Instant>,
}

impl QueueHealth {
    pub fn new(queue: Queue, listener: Listener) -> Self {
        Self { queue, listener, inspected_at: Instant::now(), failing_since: None, unfit_since: None }
    }

    /// Takes a step that is repeated for as long as the queue is used, unless the server is found unfit.
    pub async fn watch<T>(&mut self, step: impl Future<Output = Result<T, Unavailable>>) -> Result<T, Unavailable> {
        let outcome = self.inspect_and_take(step).await;
        match &outcome {
            Ok(_) => self.note_success(),
            Err(problem) => self.note_failure(problem),
        }
        outcome
    }

    /// A server that is away gets longer to come back than one that is unfit gets to be mended.
    pub fn is_past_hope(&self, patience_if_unfit: Duration) -> bool {
        let has_lasted = |since: Option<Instant>, length| since.is_some_and(|since| since.elapsed() > length);
        has_lasted(self.failing_since, LONGEST_OUTAGE) || has_lasted(self.unfit_since, patience_if_unfit)
    }

    async fn inspect_and_take<T>(
        &mut self,
        step: impl Future<Output = Result<T, Unavailable>>,
    ) -> Result<T, Unavailable> {
        if self.failing_since.is_some() || self.inspected_at.elapsed() > INSPECT_EVERY {
            self.inspected_at = Instant::now();
            try_every_command(self.queue.connection()).await?;
        }
        step.await
    }

    fn note_success(&mut self) {
        self.unfit_since = None;
        if self.failing_since.take().is_some() {
            (self.listener)(Event::Notice(QueueOutage::Over { queue: self.queue.name.clone() }.into()));
        }
    }

    /// An outage is told of as it begins, and once more if its cause is found only later.
    fn note_failure(&mut self, problem: &Unavailable) {
        let is_newly_unfit = matches!(problem, Unavailable::Unfit(_)) && self.unfit_since.is_none();
        if is_newly_unfit || self.failing_since.is_none() {
            let warning = QueueOutage::Waiting { queue: self.queue.name.clone(), problem: problem.clone() };
            (self.listener)(Event::Warning(warning.into()));
        }
        self.failing_since.get_or_insert_with(Instant::now);
        match problem {
            Unavailable::Unfit(_) => _ = self.unfit_since.get_or_insert_with(Instant::now),
            // It may be restarting with the mended settings.
            Unavailable::Other(_) => self.unfit_since = None,
        }
    }
}

kinds! {
    pub enum QueueOutage {
        Waiting { queue: String, problem: Unavailable } => {
            en: "the queue at {queue} cannot be used: {problem}; waiting for it",
            zh: "位于 {queue} 的队列无法使用：{problem}；正在等待它恢复",
        }
        GivenUp { queue: String, problem: Unavailable } => {
            en: "the queue at {queue} cannot be used: {problem}",
            zh: "位于 {queue} 的队列无法使用：{problem}",
        }
        Over { queue: String } => {
            en: "The queue at {queue} is back.",
            zh: "位于 {queue} 的队列已恢复。",
        }
    }
}
