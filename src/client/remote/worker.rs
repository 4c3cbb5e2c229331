//! A worker: takes the jobs of the models in its own config, and sends each as a local run would.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::wire::{self, Done, Job};
use crate::client::budget::Budget;
use crate::client::capacity::capacity;
use crate::client::event::{Event, Listener};
use crate::client::pool::{Pool, Routes};
use crate::client::queue::{Claim, Delivery, Presence, Queue, job_stream, persistently};
use crate::client::retry;
use crate::client::route::Route;
use crate::client::stop::{Stop, StopReason};
use crate::domain::chat::Usage;
use crate::domain::notice::{Result, ensure};
use crate::domain::record::{Failure, Outcome, Reason};

const BEAT: Duration = Duration::from_secs(1);
/// A job whose claim has not been renewed for this long goes to another worker.
const LEASE: Duration = Duration::from_secs(8);
/// A job that has outlived this many workers may be what ends them.
const MOST_LOST_WORKERS: u32 = 3;

pub struct Worker {
    queue: Queue,
    presence: Presence,
    routes: Routes,
    listener: Listener,
    draining: Stop,
    claims: Mutex<FxHashSet<Claim>>,
    /// Since when the server has answered. After an outage every claim looks stale until its owner renews it.
    steady_since: Mutex<Instant>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Worker {
    /// With no `names` it serves every model of the config whose key it has.
    pub fn new(pool: &Pool, queue: Queue, names: &[String], listener: Listener, draining: Stop) -> Result<Arc<Self>> {
        let mut routes = Routes::new();
        let all: Vec<String> = pool.config.model_names().map(str::to_owned).collect();
        for name in if names.is_empty() { &all } else { names } {
            match pool.routes(&[(name.clone(), pool.config.model(name)?)].into()) {
                Ok(route) => routes.extend(route),
                Err(error) if names.is_empty() => listener(Event::Warning(format!("{name} is not served: {error:#}").into())),
                Err(error) => return Err(error),
            }
        }
        ensure!(
            !routes.is_empty(),
            "the config has no model that this worker can serve; add one, or name the config with --config"
        );
        let host = std::env::var("HOSTNAME")
            .ok()
            .or_else(|| std::fs::read_to_string("/etc/hostname").ok())
            .unwrap_or_default();
        let presence = Presence {
            name: format!("{}-{}-{:04x}", host.trim(), std::process::id(), rand::random::<u16>()),
            version: wire::VERSION.to_owned(),
            capacity: capacity(&routes, usize::MAX / 8)?,
            models: routes.iter().map(|(name, route)| (name.clone(), wire::settings(&route.model))).collect(),
        };
        Ok(Arc::new(Self {
            queue,
            presence,
            routes,
            listener,
            draining,
            claims: Mutex::default(),
            steady_since: Mutex::new(Instant::now()),
        }))
    }

    /// Until it is told to drain, and its calls in flight are back on the server.
    pub async fn work(self: Arc<Self>) {
        let models: Vec<&str> = self.routes.keys().map(String::as_str).collect();
        _ = self.queue.announce(&self.presence).await;
        (self.listener)(Event::Notice(format!(
            "Worker {} serves {} from {}.",
            self.presence.name,
            models.join(", "),
            self.queue.name
        ).into()));
        let mut endpoints: IndexMap<&str, Vec<Arc<Route>>> = IndexMap::new();
        self.routes.values().for_each(|route| endpoints.entry(&route.link.name).or_default().push(route.clone()));
        let serving: JoinSet<()> = endpoints
            .into_values()
            .flat_map(|routes| [true, false].map(|is_urgent| self.clone().serve(routes.clone(), is_urgent)))
            .collect();
        tokio::select! {
            _ = serving.join_all() => {}
            () = self.beat() => {}
        }
        _ = self.queue.leave(&self.presence.name).await;
    }

    /// Ends only if the worker is draining and the server stays away.
    async fn beat(&self) {
        let (mut is_lost, mut last_heard) = (false, Instant::now());
        loop {
            let claims: Vec<Claim> = locked(&self.claims).iter().cloned().collect();
            // It fails where a wiped server has no group yet, which the next read mends.
            _ = self.queue.renew(&self.presence.name, &claims).await;
            match self.queue.announce(&self.presence).await {
                Ok(refusal) => {
                    (is_lost, last_heard) = (false, Instant::now());
                    refusal.into_iter().for_each(|why| {
                        (self.listener)(Event::Warning(format!("a run has refused this worker: {why}").into()))
                    });
                }
                Err(problem) => {
                    *locked(&self.steady_since) = Instant::now();
                    if self.draining.is_raised() && last_heard.elapsed() > LEASE {
                        return (self.listener)(Event::Warning(format!(
                            "the queue is away, so {} jobs are abandoned; other workers will repeat them",
                            claims.len()
                        ).into()));
                    }
                    if !std::mem::replace(&mut is_lost, true) {
                        (self.listener)(Event::Warning(format!(
                            "the queue at {} cannot be used: {problem}; waiting for it",
                            self.queue.name
                        ).into()));
                    }
                }
            }
            tokio::time::sleep(BEAT).await;
        }
    }

    /// One endpoint's models. It takes no more jobs than it has room for, and leaves the rest to other workers.
    async fn serve(self: Arc<Self>, routes: Vec<Arc<Route>>, is_urgent: bool) {
        let of_route =
            |route: &Arc<Route>| (job_stream(&wire::fingerprint(&route.name, &route.model), is_urgent), route.clone());
        let by_stream: IndexMap<String, Arc<Route>> = routes.iter().map(of_route).collect();
        let (streams, name): (Vec<String>, _) = (by_stream.keys().cloned().collect(), &self.presence.name);
        let Some(reader) = self.draining.unless(self.queue.for_waiting()).await else { return };
        let (mut running, mut searched, mut cursors) =
            (JoinSet::new(), Instant::now(), vec!["0".to_owned(); streams.len()]);
        while !self.draining.is_raised() {
            while running.try_join_next().is_some() {}
            let room = (routes[0].link.settings.concurrency as usize).saturating_sub(running.len());
            if room == 0 {
                running.join_next().await;
                continue;
            }
            let mut jobs = Vec::new();
            if searched.elapsed() > BEAT && locked(&self.steady_since).elapsed() > 3 * BEAT {
                for (stream, from) in streams.iter().zip(&mut cursors) {
                    jobs.extend(self.queue.reclaim(name, stream, LEASE, from, room).await.unwrap_or_default());
                }
                // Where one was found, a dead worker has left more.
                searched = if jobs.is_empty() { Instant::now() } else { searched };
            }
            if jobs.is_empty() {
                match reader.take(name, &streams, room.div_ceil(routes.len())).await {
                    Ok(taken) => jobs = taken,
                    Err(_) => tokio::time::sleep(BEAT / 4).await,
                }
            }
            for job in jobs.into_iter().filter(|job| locked(&self.claims).insert(job.claim.clone())) {
                let (worker, route) = (self.clone(), by_stream[&job.claim.ticket.stream].clone());
                running.spawn(async move {
                    worker.carry_out(&route, &job).await;
                    locked(&worker.claims).remove(&job.claim);
                });
            }
        }
        running.join_all().await;
    }

    async fn carry_out(&self, route: &Route, Delivery { claim, payload }: &Delivery) {
        let failed = |message: String| Done {
            outcome: Some(Outcome::Failure(Failure::new(Reason::CallFailed, message))),
            ..Done::default()
        };
        let finish = async |done: Done| {
            let result = serde_json::json!(done).to_string();
            persistently(|| self.queue.finish(claim, &result)).await;
        };
        let Ok(Job { call, allowance }) = serde_json::from_str(payload) else {
            return finish(failed("a worker cannot read the job".to_owned())).await;
        };
        // A job is begun only as it is sent. Until then its run can withdraw it, and a crash costs it no try.
        let begun: OnceLock<u32> = OnceLock::new();
        let is_wanted = || {
            async {
                if begun.get().is_some() {
                    return persistently(|| self.queue.is_wanted(claim)).await;
                }
                let tries = persistently(|| self.queue.begin(claim)).await;
                (1..=MOST_LOST_WORKERS).contains(begun.get_or_init(|| tries))
            }
            .boxed()
        };
        let (stop, budget) = (Stop::default(), allowance.map(|(most, price)| Budget::for_one_attempt(most, price)));
        let conduct = retry::Conduct { gives_way: !claim.ticket.is_urgent(), is_wanted: Some(&is_wanted) };
        let sent = stop.following(&self.draining, retry::send(route, &call, budget.as_ref(), &stop, conduct)).await;
        let lost_workers = match begun.get() {
            Some(0) => return,
            Some(tries) => tries - 1,
            None => return persistently(|| self.queue.hand_back(claim, payload)).await,
        };
        let lost = (0..lost_workers).fold(Usage::default(), |sum, _| sum + route.most_usage(&call));
        if lost_workers >= MOST_LOST_WORKERS {
            return finish(Done {
                at_risk: lost,
                attempts: lost_workers,
                ..failed(format!("{lost_workers} workers were lost while they had this call"))
            })
            .await;
        }
        let Some(sent) = sent else {
            return finish(Done { stop: self.told(stop.reason()), at_risk: lost, ..Done::default() }).await;
        };
        // The slot is kept until the result is on the server, so that a crash repeats no more calls than were in flight.
        let retry::Sent { outcome, format, attempts, latency, wasted, at_risk, slot: _slot, .. } = sent;
        let outcome =
            Some(outcome).filter(|it| !matches!(it, Outcome::Failure(Failure { reason: Reason::NotRun, .. })));
        let stop = self.told(stop.reason().filter(|_| outcome.is_none()));
        finish(Done {
            outcome,
            format,
            attempts,
            latency_ms: latency.as_millis() as u64,
            wasted,
            at_risk: at_risk + lost,
            stop,
        })
        .await;
    }

    /// What the run is to hear of why a call stopped. It is this worker's config that has to be mended.
    fn told(&self, reason: Option<StopReason>) -> Option<StopReason> {
        let named = |problem: crate::domain::notice::Notice| {
            (self.listener)(Event::Warning(problem.clone()));
            format!("on worker {}: {problem}", self.presence.name)
        };
        match reason? {
            StopReason::Misconfigured(problem) => Some(StopReason::Misconfigured(named(problem).into())),
            StopReason::Blocked(problem) => Some(StopReason::Blocked(named(problem).into())),
            StopReason::Interrupted | StopReason::Budget(_) => None,
        }
    }
}
