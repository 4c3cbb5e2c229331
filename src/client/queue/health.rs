//! Follows whether the server can be used, and tells the user when that changes.

use std::time::Duration;

use tokio::time::Instant;

use super::connection::Queue;
use super::faults::Unavailable;
use super::inspection::try_commands;
use crate::client::event::{Event, Listener};
use crate::domain::notice::kinds;
use crate::output::time_span::TimeSpan;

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
            try_commands(self.queue.connection(), self.queue.inspected_side).await?;
        }
        step.await
    }

    fn note_success(&mut self) {
        self.unfit_since = None;
        if self.failing_since.take().is_some() {
            (self.listener)(Event::Warning(QueueOutage::Over { queue: self.queue.name.clone() }.into()));
        }
    }

    /// An outage is told of as it begins, and once more if its cause is found only later.
    fn note_failure(&mut self, problem: &Unavailable) {
        let is_newly_unfit = matches!(problem, Unavailable::Unfit(_)) && self.unfit_since.is_none();
        if is_newly_unfit || self.failing_since.is_none() {
            let (queue, problem) = (self.queue.name.clone(), problem.clone());
            let warning = if is_newly_unfit {
                QueueOutage::WaitingForAChange { queue, problem }
            } else {
                QueueOutage::Waiting { queue, problem, longest_wait: TimeSpan(LONGEST_OUTAGE) }
            };
            (self.listener)(Event::Warning(warning.into()));
        }
        self.failing_since.get_or_insert_with(Instant::now);
        match problem {
            Unavailable::Unfit(_) => _ = self.unfit_since.get_or_insert_with(Instant::now),
            // It may be restarting with the mended settings.
            Unavailable::Away(_) | Unavailable::Other(_) => self.unfit_since = None,
        }
    }
}

kinds! {
    pub enum QueueOutage {
        Waiting { queue: String, problem: Unavailable, longest_wait: TimeSpan } => {
            en: "the queue at {queue} could not be used: {problem}; a run waits up to {longest_wait} for it to come \
                 back",
            zh: "位于 {queue} 的队列出现故障：{problem}；遇到这种情况，评测会等待它恢复，最多等 {longest_wait}",
        }
        WaitingForAChange { queue: String, problem: Unavailable } => {
            en: "the queue at {queue} could not be used: {problem}. A run waits for that as long as for a worker",
            zh: "位于 {queue} 的队列出现故障：{problem}。遇到这种情况，评测的等待时限与等待工作进程相同",
        }
        GivenUp { queue: String, problem: Unavailable } => {
            en: "the queue at {queue} cannot be used: {problem}",
            zh: "位于 {queue} 的队列无法使用：{problem}",
        }
        Over { queue: String } => {
            en: "the queue at {queue} is back",
            zh: "位于 {queue} 的队列已恢复",
        }
    }
}
