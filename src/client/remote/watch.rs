//! Keeps an eye on the workers and the server while a run is on the queue.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::Instant;

use super::compatibility::{HashedSettings, WorkerFit, WorkerMismatch, fit};
use super::queued_run::{LEAST_CAPACITY, QueuedRun, WaitingCall};
use super::worker_outages::WorkerOutages;
use crate::client::event::Event;
use crate::client::queue::{Presence, QueueHealth, QueueOutage, Ticket, Unavailable};
use crate::client::stop::StopReason;
use crate::domain::notice::kinds;

const LOOK_EVERY: Duration = Duration::from_millis(400);
/// Workers that start together with the run need a moment to be seen.
const GRACE: Duration = Duration::from_secs(2);
const MOST_CAPACITY: usize = 1 << 20;

struct QueueWatch {
    run: Arc<QueuedRun>,
    already_said: FxHashSet<WorkerWarning>,
    /// Since when each model has been without a worker.
    unserved_since: FxHashMap<String, Instant>,
    worker_outages: WorkerOutages,
}

/// It goes on for as long as the run lives.
pub async fn watch_queue(run: Arc<QueuedRun>) {
    let mut health = QueueHealth::new(run.queue.clone(), run.listener.clone());
    let mut watch = QueueWatch {
        run,
        already_said: FxHashSet::default(),
        unserved_since: FxHashMap::default(),
        worker_outages: WorkerOutages::default(),
    };
    loop {
        if let Err(problem) = health.watch(watch.look()).await {
            watch.note_outage(problem, &health);
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

impl QueueWatch {
    async fn look(&mut self) -> Result<(), Unavailable> {
        let publishing_problem = self.run.calls.lock().publishing_problem.take();
        if let Some(problem) = publishing_problem {
            return Err(problem);
        }
        let workers = self.run.queue.workers().await?;
        let models = self.run.calls.lock().models.clone();
        self.run.capacity.store(capacity_for(&models, &workers), Relaxed);
        self.worker_outages.update(&workers, |model| models.contains_key(model), &self.run.listener);
        for (model, settings) in &models {
            self.look_at_model(model, settings, &workers).await?;
        }
        republish_lost_calls(&self.run).await
    }

    async fn look_at_model(
        &mut self,
        model: &str,
        settings: &HashedSettings,
        workers: &[Presence],
    ) -> Result<(), Unavailable> {
        let mut is_served = false;
        let mut last_refusal = None;
        for worker in workers {
            match fit(worker, model, settings) {
                WorkerFit::LacksTheModel => {}
                WorkerFit::Serves => is_served = true,
                WorkerFit::Refused(mismatch) => last_refusal = Some(self.refuse(worker, mismatch).await?),
            }
        }
        if is_served || !self.is_waited_for(model) {
            self.unserved_since.remove(model);
            return Ok(());
        }

        let warning = match last_refusal {
            Some(refusal) => WorkerWarning::OnlyRefusedWorkers { model: model.to_owned(), refusal },
            None => WorkerWarning::NoWorker { model: model.to_owned() },
        };
        let waited = self.unserved_since.entry(model.to_owned()).or_insert_with(Instant::now).elapsed();
        if waited > self.run.patience {
            give_up(&self.run, |call| call.model == model, &StopReason::Misconfigured(warning.into()));
        } else if waited > GRACE {
            self.say_once(warning);
        }
        Ok(())
    }

    fn is_waited_for(&self, model: &str) -> bool {
        self.run.calls.lock().waiting.values().any(|call| call.model == model)
    }

    /// Tells the user and the worker, the first time.
    async fn refuse(&mut self, worker: &Presence, mismatch: WorkerMismatch) -> Result<WorkerRefusal, Unavailable> {
        let refusal = WorkerRefusal::WorkerIsRefused { worker: worker.name.clone(), mismatch: mismatch.clone() };
        let is_new = self.say_once(WorkerWarning::RefusedWorker { refusal: refusal.clone() });
        if is_new {
            self.run.queue.refuse(&worker.name, &mismatch.into()).await?;
        }
        Ok(refusal)
    }

    /// Returns whether the warning is new.
    fn say_once(&mut self, warning: WorkerWarning) -> bool {
        let is_new = self.already_said.insert(warning.clone());
        if is_new {
            (self.run.listener)(Event::Warning(warning.into()));
        }
        is_new
    }

    fn note_outage(&mut self, problem: Unavailable, health: &QueueHealth) {
        // After a restart the workers need their time to come back.
        self.unserved_since.clear();
        if health.is_past_hope(self.run.patience) {
            let every_call = |_: &WaitingCall| true;
            let cause = QueueOutage::GivenUp { queue: self.run.queue.name.clone(), problem };
            give_up(&self.run, every_call, &StopReason::Blocked(cause.into()));
        }
    }
}

/// Until a model has been asked for, every worker counts.
fn capacity_for(models: &IndexMap<String, HashedSettings>, workers: &[Presence]) -> usize {
    let mut capacity = 0;
    for worker in workers {
        let serves_one = models.iter().any(|(model, settings)| fit(worker, model, settings) == WorkerFit::Serves);
        if serves_one || models.is_empty() {
            capacity += worker.capacity;
        }
    }
    capacity.clamp(LEAST_CAPACITY, MOST_CAPACITY)
}

/// Stops the run of each call that `is_hopeless`. One whose run has stopped already is let go.
fn give_up(run: &QueuedRun, is_hopeless: impl Fn(&WaitingCall) -> bool, reason: &StopReason) {
    let mut calls = run.calls.lock();
    let stops: Vec<_> = calls.waiting.values().filter(|call| is_hopeless(call)).map(|call| call.stop.clone()).collect();
    calls.waiting.retain(|_, call| !(is_hopeless(call) && call.stop.is_raised()));
    for stop in stops {
        stop.raise(reason.clone());
    }
}

/// Publishes again what the server has lost. Finished calls are in the journal, so only those in flight can be.
async fn republish_lost_calls(run: &QueuedRun) -> Result<(), Unavailable> {
    let published = names_of_published_calls(run);
    if published.is_empty() {
        return Ok(());
    }
    let on_the_server = run.queue.calls_in_flight(&run.name).await?;
    for call_name in published {
        if !on_the_server.contains(&call_name)
            && let Some((ticket, payload)) = if_still_wanted(run, &call_name)
        {
            run.queue.publish(&ticket, &payload).await?;
        }
    }
    Ok(())
}

fn names_of_published_calls(run: &QueuedRun) -> Vec<String> {
    let calls = run.calls.lock();
    calls.waiting.iter().filter(|(_, call)| call.is_published).map(|(name, _)| name.clone()).collect()
}

fn if_still_wanted(run: &QueuedRun, call_name: &str) -> Option<(Ticket, Arc<str>)> {
    let calls = run.calls.lock();
    let call = calls.waiting.get(call_name)?;
    if call.stop.is_raised() {
        return None;
    }
    Some((call.ticket.clone(), call.payload.clone()))
}

kinds! {
    #[derive(PartialEq, Eq, Hash)]
    enum WorkerRefusal {
        WorkerIsRefused { worker: String, mismatch: WorkerMismatch } => {
            en: "worker {worker} is refused: {mismatch}",
            zh: "工作进程 {worker} 被拒绝：{mismatch}",
        }
    }
}

kinds! {
    #[derive(PartialEq, Eq, Hash)]
    enum WorkerWarning {
        RefusedWorker { refusal: WorkerRefusal } => {
            en: "{refusal}",
            zh: "{refusal}",
        }
        NoWorker { model: String } => {
            en: "no worker serves the model {model}; \
                 start `clinjudge worker --queue ...` with a config that has [models.{model}]",
            zh: "没有工作进程提供模型 {model}；\
                 请用含有 [models.{model}] 的配置启动 `clinjudge worker --queue ...`",
            service: {
                en: "no worker serves the model {model}; whoever runs the server has to start one whose config has \
                     [models.{model}]",
                zh: "没有工作进程提供模型 {model}；请服务器管理员启动一个配置中有 [models.{model}] 的工作进程",
            },
        }
        OnlyRefusedWorkers { model: String, refusal: WorkerRefusal } => {
            en: "no worker serves the model {model} ({refusal}); \
                 start `clinjudge worker --queue ...` with a config that has [models.{model}]",
            zh: "没有工作进程提供模型 {model}（{refusal}）；\
                 请用含有 [models.{model}] 的配置启动 `clinjudge worker --queue ...`",
            service: {
                en: "no worker serves the model {model} ({refusal}); whoever runs the server has to start one whose \
                     config has [models.{model}]",
                zh: "没有工作进程提供模型 {model}（{refusal}）；请服务器管理员启动一个配置中有 [models.{model}] \
                     的工作进程",
            },
        }
    }
}
