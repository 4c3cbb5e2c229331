//! Has workers send a call, within the run's budget, until it has an outcome or the run stops.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::task::JoinSet;

use super::exchange::{ArrivedResult, exchange, receive_results};
use super::payloads::{Allowance, QueuedCall, WorkerResult};
use super::queued_run::QueuedRun;
use super::watch::watch_queue;
use crate::client::budget::Budget;
use crate::client::call::Call;
use crate::client::call_notes::CallNote;
use crate::client::limit::TokenGauge;
use crate::client::queue::{Unavailable, persistently};
use crate::client::sent::SentCall;
use crate::client::stop::{Stop, StopReason};
use crate::domain::chat::Usage;
use crate::domain::model::Model;
use crate::domain::notice::kinds;
use crate::domain::record::{Failure, Outcome, Reason};

/// A call can come back without an outcome: its allowance covers one billed attempt, or its worker was told to stop.
const MOST_ROUNDS: u32 = 5;
const FORGET_WITHIN: Duration = Duration::from_secs(2);

pub struct Remote {
    run: Arc<QueuedRun>,
    /// Each model has one, under its name.
    gauges: Mutex<FxHashMap<String, TokenGauge>>,
    /// Dropping them ends them.
    _tasks: JoinSet<()>,
}

/// It removes a result from the server, and is to be used once the record is in the journal.
pub struct Receipt {
    call_name: String,
    result_entry: String,
}

impl Remote {
    pub(super) fn start(run: QueuedRun) -> Self {
        let run = Arc::new(run);
        let mut tasks = JoinSet::new();
        tasks.spawn(receive_results(run.clone()));
        tasks.spawn(watch_queue(run.clone()));
        Self { run, gauges: Mutex::default(), _tasks: tasks }
    }

    /// How many calls the present workers can have in flight.
    pub fn capacity(&self) -> usize {
        self.run.capacity.load(Relaxed)
    }

    pub fn host(&self) -> &str {
        &self.run.queue.name
    }

    /// Returns `None` when the run stops before the call has an outcome or a bill.
    pub async fn send(
        &self,
        call: &Call,
        model: &Model,
        budget: Option<&Budget>,
        note: Option<&CallNote<'_>>,
        stop: &Stop,
    ) -> Option<(SentCall<'static>, Option<Receipt>)> {
        let mut sent = SentCall::unfinished(call.body_in(None));
        for round in 1..=MOST_ROUNDS {
            let sending = self.send_once(call, model, budget, note, sent.wasted + sent.at_risk, stop);
            let Some((result, receipt)) = sending.await else { break };
            sent.attempts += result.attempts;
            sent.wasted = sent.wasted + result.wasted;
            sent.at_risk = sent.at_risk + result.at_risk;
            if let Some(reason) = result.stop {
                stop.raise(reason);
            }

            let mut outcome = result.outcome;
            if outcome.is_none() && round == MOST_ROUNDS && !stop.is_raised() {
                let message = RemoteFailure::CameToNothing { rounds: MOST_ROUNDS };
                outcome = Some(Outcome::Failure(Failure::new(Reason::CallFailed, message)));
            }
            if let Some(outcome) = outcome {
                sent.outcome = outcome;
                sent.cause = result.cause;
                sent.body = call.body_in(result.format);
                sent.format = result.format;
                sent.latency = Duration::from_millis(result.latency_ms);
                // A record without attempts would pass for one from the cache.
                sent.attempts = sent.attempts.max(1);
                return Some((sent, Some(receipt)));
            }

            // The next round has the same name, and would only find this result again.
            stop.unless(persistently(|| self.remove_result(&receipt))).await;
            self.forget(receipt).await;
        }
        if sent.has_billed_failures() { Some((sent, None)) } else { None }
    }

    /// Sets money aside, has one worker try the call, and spends what that cost.
    async fn send_once(
        &self,
        call: &Call,
        model: &Model,
        budget: Option<&Budget>,
        note: Option<&CallNote<'_>>,
        billed_so_far: Usage,
        stop: &Stop,
    ) -> Option<(WorkerResult, Receipt)> {
        let most_usage = self.with_gauge(call, |gauge| call.most_usage(model, gauge));
        let mut allowance = None;
        let mut hold = None;
        if let Some(budget) = budget
            && let Some(price) = model.price
        {
            let amount = price.of(most_usage);
            allowance = Some(Allowance { amount, price });
            hold = stop.unless(budget.hold(amount)).await?;
            if hold.is_none() {
                // The exchange then sends nothing, but still finds a result that an earlier start has paid for.
                stop.raise(StopReason::Budget(budget.limit));
            }
        }

        if let Some(note) = note {
            note.put(billed_so_far + most_usage)?;
        }
        let name_of_the_note = note.map(|note| note.name.clone());
        let queued = QueuedCall { call: call.clone(), allowance, is_queued_again: false, note: name_of_the_note };
        let ArrivedResult { result: arrived, is_early } = exchange(&self.run, &queued, model, note, stop).await?;
        let mut result = WorkerResult::from_payload(&arrived.payload)
            .unwrap_or_else(|| WorkerResult::failed(RemoteFailure::UnreadableResult));
        if is_early {
            // What stopped an earlier start may have been mended since.
            result.stop = None;
        }

        let used = match &result.outcome {
            Some(Outcome::Reply(reply)) => reply.usage_or_estimate(call.prompt_estimate),
            Some(Outcome::Failure(_)) | None => Usage::default(),
        };
        self.with_gauge(call, |gauge| gauge.observe(call.prompt_estimate, used));
        let noted_earlier = note.zip(result.note.as_deref()).and_then(|(note, name)| note.take_over(name));
        if let Some((budget, most)) = budget.zip(noted_earlier) {
            budget.refund(budget.cost(model, most));
        }
        if let Some(hold) = hold {
            hold.spend(model, used + result.wasted + result.at_risk);
        }
        Some((result, Receipt { call_name: arrived.call_name, result_entry: arrived.entry }))
    }

    fn with_gauge<T>(&self, call: &Call, action: impl FnOnce(&mut TokenGauge) -> T) -> T {
        action(self.gauges.lock().entry(call.id.callee().to_owned()).or_default())
    }

    /// What this misses goes when the run ends.
    pub async fn forget(&self, receipt: Receipt) {
        _ = tokio::time::timeout(FORGET_WITHIN, self.remove_result(&receipt)).await;
    }

    async fn remove_result(&self, receipt: &Receipt) -> Result<(), Unavailable> {
        self.run.queue.forget(&self.run.name, &receipt.call_name, &receipt.result_entry).await
    }

    /// Clears away a run that has reached its end.
    pub async fn close(&self) {
        _ = tokio::time::timeout(FORGET_WITHIN, self.run.queue.forget_run(&self.run.name)).await;
    }
}

kinds! {
    enum RemoteFailure {
        UnreadableResult => {
            en: "a worker's result cannot be read",
            zh: "无法读取工作进程返回的结果",
        }
        CameToNothing { rounds: u32 } => {
            en: "{rounds} workers' tries came to nothing",
            zh: "工作进程尝试了 {rounds} 次，都没有结果",
        }
    }
}
