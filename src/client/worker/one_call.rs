//! Sends one call that a worker has claimed, and hands in what came of it.

use std::sync::OnceLock;

use futures_util::FutureExt;

use crate::client::budget::Budget;
use crate::client::event::{Event, Listener};
use crate::client::queue::{Beginning, Claim, ClaimedCall, Priority, Queue, persistently};
use crate::client::remote::{QueuedCall, WorkerResult};
use crate::client::retry::{self, Conduct, InAnOutage};
use crate::client::route::Route;
use crate::client::sent::FailureCause;
use crate::client::stop::{Stop, StopReason};
use crate::domain::callee::CalleeRole;
use crate::domain::chat::Usage;
use crate::domain::notice::{Notice, kinds};
use crate::domain::record::{Failure, Outcome, Reason};

/// A call that has outlived this many workers may be what ends them.
const MOST_LOST_WORKERS: u32 = 3;

/// What a call needs of its worker.
pub struct WorkerContext<'a> {
    pub name: &'a str,
    pub queue: &'a Queue,
    pub listener: &'a Listener,
    pub draining: &'a Stop,
}

impl WorkerContext<'_> {
    pub async fn carry_out(&self, route: &Route, claimed: &ClaimedCall) {
        let ClaimedCall { claim, payload } = claimed;
        let Ok(queued) = serde_json::from_str::<QueuedCall>(payload) else {
            self.finish(claim, WorkerResult::failed(WorkerFailure::UnreadableCall), None).await;
            return;
        };
        let most_lost_workers = if queued.may_be_sent_twice() {
            MOST_LOST_WORKERS
        } else if queued.is_queued_again {
            0
        } else {
            1
        };
        let QueuedCall { call, allowance, is_queued_again, note } = queued;
        let stop = Stop::default();
        let budget = allowance.map(|allowance| Budget::for_one_attempt(allowance.amount, allowance.price));
        let beginning = OnceLock::new();
        let is_wanted = || self.is_wanted(claim, &beginning, most_lost_workers).boxed();
        let is_of_a_run = claim.ticket.priority() == Priority::Normal;
        let conduct = Conduct {
            gives_way: is_of_a_run,
            is_wanted: Some(&is_wanted),
            role: Some(CalleeRole::of(&call.id)),
            in_an_outage: if is_of_a_run { InAnOutage::Wait } else { InAnOutage::Fail },
            note: None,
        };
        let sent = stop.following(self.draining, retry::send(route, &call, budget.as_ref(), &stop, conduct)).await;

        let lost_workers = match beginning.get() {
            Some(Beginning::Begun { lost_workers }) => *lost_workers,
            Some(Beginning::NoLongerWanted) => return,
            None => {
                persistently(|| self.queue.hand_back(claim, payload)).await;
                return;
            }
        };
        // Each lost worker may have been billed for the call, and so may one that had it before the queue lost it.
        let lost_attempts = lost_workers + u32::from(is_queued_again);
        let mut at_risk = Usage::default();
        for _ in 0..lost_attempts {
            at_risk = at_risk + route.most_usage(&call);
        }
        if lost_workers >= most_lost_workers {
            let failed = match call.session() {
                // The run sets money aside for another attempt, if its budget has room.
                None if allowance.is_some() => WorkerResult::default(),
                None => WorkerResult::failed(WorkerFailure::WorkersWereLost { lost_workers }),
                Some(_) => WorkerResult {
                    cause: FailureCause::SessionLost,
                    ..WorkerResult::failed(WorkerFailure::TurnMayHaveBeenSent)
                },
            };
            self.finish(claim, WorkerResult { at_risk, attempts: lost_attempts, ..failed }, note).await;
            return;
        }
        let Some(sent) = sent else {
            let result = WorkerResult {
                stop: self.report_stop(&stop),
                at_risk,
                attempts: lost_attempts,
                ..WorkerResult::default()
            };
            self.finish(claim, result, note).await;
            return;
        };

        let mut result = WorkerResult {
            cause: sent.cause,
            format: sent.format,
            attempts: sent.attempts,
            latency_ms: sent.latency.as_millis() as u64,
            wasted: sent.wasted,
            at_risk: sent.at_risk + at_risk,
            ..WorkerResult::default()
        };
        match sent.outcome {
            Outcome::Failure(Failure { reason: Reason::NotRun, .. }) => result.stop = self.report_stop(&stop),
            outcome => result.outcome = Some(outcome),
        }
        self.finish(claim, result, note).await;
        // The slot is kept until the result is on the server, so that a crash repeats only the calls in flight.
        drop(sent.slot);
    }

    /// A call is begun only as it is sent. Until then its run can withdraw it, and a crash costs it no try.
    async fn is_wanted(&self, claim: &Claim, beginning: &OnceLock<Beginning>, most_lost_workers: u32) -> bool {
        if beginning.get().is_some() {
            return persistently(|| self.queue.is_wanted(claim)).await;
        }
        let heard = persistently(|| self.queue.begin(claim)).await;
        _ = beginning.set(heard);
        match heard {
            Beginning::Begun { lost_workers } => lost_workers < most_lost_workers,
            Beginning::NoLongerWanted => false,
        }
    }

    async fn finish(&self, claim: &Claim, result: WorkerResult, note: Option<String>) {
        let payload = WorkerResult { note, ..result }.into_payload();
        persistently(|| self.queue.finish(claim, &payload)).await;
    }

    /// Returns what the run is to hear of why the call stopped. It is this worker's config that has to be mended, so
    /// the problem is logged here too.
    fn report_stop(&self, stop: &Stop) -> Option<StopReason> {
        let mut reason = stop.reason()?;
        let (StopReason::Misconfigured(problem) | StopReason::Blocked(problem)) = &mut reason else { return None };
        (self.listener)(Event::Warning(problem.clone()));
        *problem = WorkerFailure::OnWorker { worker: self.name.to_owned(), problem: problem.clone() }.into();
        Some(reason)
    }
}

kinds! {
    enum WorkerFailure {
        UnreadableCall => {
            en: "a worker cannot read the job",
            zh: "工作进程无法读取队列中的这次调用",
        }
        WorkersWereLost { lost_workers: u32 } => {
            en: "{lost_workers} workers were lost while they had this call",
            zh: "已有 {lost_workers} 个工作进程在处理这次调用时失去联系",
        }
        TurnMayHaveBeenSent => {
            en: "a worker or the queue was lost with this turn, which its session may already hold",
            zh: "处理这一轮的工作进程或队列失去了联系，会话中可能已有这一轮",
        }
        OnWorker { worker: String, problem: Notice } => {
            en: "on worker {worker}: {problem}",
            zh: "在工作进程 {worker} 上：{problem}",
        }
    }
}
