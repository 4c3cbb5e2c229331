//! A run's side of the queue: it hands calls to workers, and takes their results for its journal.

mod watch;
mod wire;
pub mod worker;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use wire::{Done, Job};

use super::budget::Budget;
use super::call::Call;
use super::event::Listener;
use super::limit::TokenGauge;
use super::queue::{Finished, Queue, Ticket, Unavailable, job_stream, persistently};
use super::retry::Sent;
use super::stop::{Stop, StopReason};
use crate::domain::chat::Usage;
use crate::domain::model::Model;
use crate::domain::record::{Failure, Outcome, Reason};
use crate::text::digest;

/// A job can come back without an outcome: its allowance covers one billed attempt, or its worker was told to stop.
const MOST_ALLOWANCES: u32 = 5;
const FORGET_WITHIN: Duration = Duration::from_secs(2);

pub struct Remote {
    desk: Arc<Desk>,
    /// Dropping them ends them.
    _tasks: JoinSet<()>,
}

struct Desk {
    queue: Queue,
    run: String,
    /// Set for a server's single requests, which share one run.
    is_urgent: bool,
    /// How long a model may be without a worker.
    patience: Duration,
    listener: Listener,
    capacity: AtomicUsize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    waiting: FxHashMap<String, Waiter>,
    /// Results that came for an earlier start of the run, before this one has asked for them.
    early: FxHashMap<String, Finished>,
    /// The hashed settings of each model that has been asked for.
    models: IndexMap<String, IndexMap<String, Value>>,
    gauges: FxHashMap<String, TokenGauge>,
    /// Why the server last would not take a job, such as being out of memory.
    refusal: Option<Unavailable>,
}

struct Waiter {
    ticket: Ticket,
    model: String,
    payload: Arc<str>,
    is_published: bool,
    stop: Stop,
    result: oneshot::Sender<Finished>,
}

/// Removes a result from the server. It is to be used once the record is in the journal.
pub struct Receipt {
    job: String,
    entry: String,
}

impl Desk {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Remote {
    /// `run` must be the same whenever the run is started, so that it finds what workers finished meanwhile.
    pub fn start(queue: Queue, run: String, is_urgent: bool, patience: Duration, listener: Listener) -> Self {
        let desk = Arc::new(Desk {
            queue,
            run,
            is_urgent,
            patience,
            listener,
            capacity: AtomicUsize::new(8),
            state: Mutex::default(),
        });
        let mut tasks = JoinSet::new();
        tasks.spawn(watch::results(desk.clone()));
        tasks.spawn(watch::workers(desk.clone()));
        Self { desk, _tasks: tasks }
    }

    /// The calls that the present workers can have in flight.
    pub fn capacity(&self) -> usize {
        self.desk.capacity.load(Relaxed)
    }

    pub fn host(&self) -> &str {
        &self.desk.queue.name
    }

    /// As `retry::send`, on a worker.
    pub async fn send(
        &self,
        call: &Call,
        model: &Model,
        budget: Option<&Budget>,
        stop: &Stop,
    ) -> Option<(Sent<'static>, Option<Receipt>)> {
        let name = call.id.callee();
        let outcome = Outcome::Failure(Failure::new(Reason::NotRun, "the run stopped between attempts"));
        let (wasted, at_risk) = Default::default();
        let mut sent = Sent {
            outcome,
            body: call.body_in(None),
            format: None,
            attempts: 0,
            latency: Duration::ZERO,
            wasted,
            at_risk,
            slot: None,
        };
        for round in 1..=MOST_ALLOWANCES {
            let completion_tokens = self
                .desk
                .state()
                .gauges
                .entry(name.to_owned())
                .or_default()
                .most_reply(model.sampling.most_completion_tokens());
            let allowance = budget
                .and(model.price)
                .map(|price| (price.of(Usage { prompt_tokens: call.most_prompt_tokens, completion_tokens }), price));
            let mut hold = None;
            if let Some((budget, (most, _))) = budget.zip(allowance) {
                let Some(held) = stop.unless(budget.hold(most)).await else { break };
                hold = held.or_else(|| (stop.raise(StopReason::Budget(budget.limit)), None).1);
            }
            let Some((finished, is_early)) = self.exchange(&Job { call: call.clone(), allowance }, model, stop).await
            else {
                break;
            };
            let garbled = || Done {
                outcome: Some(Outcome::Failure(Failure::new(Reason::CallFailed, "a worker's result cannot be read"))),
                ..Done::default()
            };
            let done: Done = serde_json::from_str(&finished.payload).unwrap_or_else(|_| garbled());
            let receipt = Receipt { job: finished.job, entry: finished.entry };
            let used = if let Some(Outcome::Reply(reply)) = &done.outcome {
                reply.usage_or_estimate(call.prompt_estimate)
            } else {
                Usage::default()
            };
            self.desk.state().gauges.entry(name.to_owned()).or_default().observe(call.prompt_estimate, used);
            hold.into_iter().for_each(|hold| hold.spend(model, used + done.wasted + done.at_risk));
            (sent.wasted, sent.at_risk, sent.attempts) =
                (sent.wasted + done.wasted, sent.at_risk + done.at_risk, sent.attempts + done.attempts);
            // What stopped an earlier start may have been mended since.
            done.stop.filter(|_| !is_early).into_iter().for_each(|reason| stop.raise(reason));
            let given_up = || {
                Outcome::Failure(Failure::new(Reason::CallFailed, format!("{round} workers' tries came to nothing")))
            };
            if let Some(outcome) = done.outcome.or((round == MOST_ALLOWANCES && !stop.is_raised()).then(given_up)) {
                let (format, latency, attempts) =
                    (done.format, Duration::from_millis(done.latency_ms), sent.attempts.max(1));
                return Some((
                    Sent { outcome, body: call.body_in(format), format, latency, attempts, ..sent },
                    Some(receipt),
                ));
            }
            // The next round has the same name, and would only find this result again.
            stop.unless(persistently(|| self.desk.queue.forget(&self.desk.run, &receipt.job, &receipt.entry))).await;
            self.forget(receipt).await;
        }
        (sent.wasted + sent.at_risk != Usage::default()).then_some((sent, None))
    }

    /// `None` if the run stops before a worker has begun the job, or while no worker is there to end it. The flag is
    /// set for a result that an earlier start had asked for.
    async fn exchange(&self, job: &Job, model: &Model, stop: &Stop) -> Option<(Finished, bool)> {
        let (desk, name) = (&self.desk, job.call.id.callee());
        let nonce = desk.is_urgent.then(rand::random::<u64>);
        let id = digest::of_json(&(&job.call.id, &job.call.cache_key, nonce))[..32].to_owned();
        let ticket = Ticket {
            stream: job_stream(&wire::fingerprint(name, model), desk.is_urgent),
            run: desk.run.clone(),
            job: id.clone(),
        };
        let (payload, (result, mut finished)): (Arc<str>, _) =
            (serde_json::json!(job).to_string().into(), oneshot::channel());
        {
            let mut state = desk.state();
            if let Some(early) = state.early.remove(&id) {
                return Some((early, true));
            }
            if stop.is_raised() {
                return None;
            }
            state.models.entry(name.to_owned()).or_insert_with(|| wire::settings(model));
            let waiter = Waiter {
                ticket: ticket.clone(),
                model: name.to_owned(),
                payload: payload.clone(),
                is_published: false,
                stop: stop.clone(),
                result,
            };
            state.waiting.insert(id.clone(), waiter);
        }
        let published = async {
            persistently(|| async {
                desk.queue
                    .publish(&ticket, &payload)
                    .await
                    .inspect_err(|problem| desk.state().refusal = Some(problem.clone()))
            })
            .await;
            desk.state().waiting.get_mut(&id).into_iter().for_each(|waiter| waiter.is_published = true);
            (&mut finished).await.ok()
        };
        if let Some(finished) = stop.unless(published).await {
            return finished.map(|it| (it, false));
        }
        // A draining worker may yet hand the job back, so withdrawing is tried until one or the other happens.
        while !desk.queue.withdraw(&ticket).await.unwrap_or(true) {
            if let Ok(finished) = tokio::time::timeout(Duration::from_millis(500), &mut finished).await {
                return finished.ok().map(|it| (it, false));
            }
        }
        desk.state().waiting.remove(&id);
        finished.try_recv().ok().map(|it| (it, false))
    }

    /// What this misses goes when the run ends.
    pub async fn forget(&self, receipt: Receipt) {
        _ = tokio::time::timeout(FORGET_WITHIN, self.desk.queue.forget(&self.desk.run, &receipt.job, &receipt.entry))
            .await;
    }

    /// For a run that has reached its end.
    pub async fn close(&self) {
        _ = tokio::time::timeout(FORGET_WITHIN, self.desk.queue.forget_run(&self.desk.run)).await;
    }
}
