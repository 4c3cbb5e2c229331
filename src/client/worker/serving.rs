//! A worker's life: it announces itself, claims calls while it has room for them, and keeps its claims alive.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::one_call::WorkerContext;
use crate::client::capacity::worker_capacity;
use crate::client::event::{Event, Listener};
use crate::client::outage::OutageLog;
use crate::client::pool::Pool;
use crate::client::queue::{Claim, ClaimedCall, Presence, Priority, Queue, QueueHealth, STREAM_START, call_stream};
use crate::client::remote::{VERSION, fingerprint, hashed_settings};
use crate::client::route::{Route, Routes};
use crate::client::stop::Stop;
use crate::domain::notice::{FrontEnd, KeptNotice, Listed, Notice, Refusal, Result, ensure, kinds};

const HEARTBEAT: Duration = Duration::from_secs(1);
/// A call whose claim has not been renewed for this long goes to another worker.
const LEASE: Duration = Duration::from_secs(8);
const SEARCH_FOR_STALE_CLAIMS_EVERY: Duration = HEARTBEAT;
/// After an outage every claim looks stale until its owner renews it, so none is taken over for this long.
const STEADY_BEFORE_RECLAIMING: Duration = HEARTBEAT.saturating_mul(3);
const PAUSE_AFTER_A_FAILED_READ: Duration = Duration::from_millis(250);

pub struct Worker {
    queue: Queue,
    presence: Presence,
    routes: Routes,
    listener: Listener,
    outages: Arc<OutageLog>,
    draining: Stop,
    claims: Mutex<FxHashSet<Claim>>,
    /// Since when the server has answered every heartbeat.
    steady_since: Mutex<Instant>,
}

/// How far the search for the calls of lost workers has come.
struct StaleClaimSearch {
    last_fruitless_at: Instant,
    /// These are in the order of the streams.
    cursors: Vec<String>,
}

impl Worker {
    /// With no `names` it serves every model of the config whose key it has.
    pub fn new(pool: &Pool, queue: Queue, names: &[String], listener: Listener, draining: Stop) -> Result<Arc<Self>> {
        let routes = routes_to_serve(pool, names, &listener)?;
        let presence = Presence {
            name: format!("{}-{}-{:04x}", host_name(), std::process::id(), rand::random::<u16>()),
            version: VERSION.to_owned(),
            capacity: worker_capacity(&routes)?,
            models: routes.iter().map(|(name, route)| (name.clone(), hashed_settings(&route.model))).collect(),
            outages: IndexMap::new(),
            recovered: Vec::new(),
        };
        let outages = OutageLog::new(listener.clone());
        for route in routes.values() {
            route.availability.report_to(&outages);
        }
        Ok(Arc::new(Self {
            queue,
            presence,
            routes,
            listener,
            outages,
            draining,
            claims: Mutex::default(),
            steady_since: Mutex::new(Instant::now()),
        }))
    }

    /// Works until it is told to drain, and its calls in flight are back on the server.
    pub async fn work(self: Arc<Self>) {
        _ = self.queue.announce(&self.presence).await;
        let greeting = WorkerNotice::Serving {
            worker: self.presence.name.clone(),
            models: Listed::all(self.routes.keys()),
            queue: self.queue.name.clone(),
        };
        (self.listener)(Event::Notice(greeting.into()));

        let mut by_endpoint: IndexMap<&str, Vec<Arc<Route>>> = IndexMap::new();
        for route in self.routes.values() {
            by_endpoint.entry(&route.endpoint.name).or_default().push(route.clone());
        }
        let mut serving = JoinSet::new();
        for routes in by_endpoint.into_values() {
            serving.spawn(self.clone().serve(routes.clone(), Priority::Urgent));
            serving.spawn(self.clone().serve(routes, Priority::Normal));
        }
        tokio::select! {
            _ = serving.join_all() => {}
            () = self.send_heartbeats() => {}
        }
        _ = self.queue.leave(&self.presence.name).await;
    }

    /// It ends only if the worker is draining and the server stays away.
    async fn send_heartbeats(&self) {
        let mut health = QueueHealth::new(self.queue.clone(), self.listener.clone());
        let mut last_heard_at = Instant::now();
        loop {
            let claims: Vec<Claim> = self.claims.lock().iter().cloned().collect();
            // Renewing fails where a wiped server has no group yet, which the next read mends.
            _ = self.queue.renew(&self.presence.name, &claims).await;
            match health.watch(self.queue.announce(&self.presence_with_outages())).await {
                Ok(refusal) => {
                    last_heard_at = Instant::now();
                    if let Some(reason) = refusal {
                        self.warn(WorkerNotice::RefusedByARun { reason });
                    }
                }
                Err(_) => {
                    *self.steady_since.lock() = Instant::now();
                    if self.draining.is_raised() && last_heard_at.elapsed() > LEASE {
                        self.warn(WorkerNotice::AbandoningCalls { calls: claims.len() });
                        return;
                    }
                }
            }
            tokio::time::sleep(HEARTBEAT).await;
        }
    }

    fn presence_with_outages(&self) -> Presence {
        let mut presence = self.presence.clone();
        for (model, news) in self.outages.news_by_model() {
            presence.outages.insert(model, KeptNotice::new(&news, FrontEnd::CommandLine));
        }
        presence.recovered = self.outages.recovered_models();
        presence
    }

    /// Serves one endpoint's models. It takes no more calls than it has room for, and leaves the rest to other workers.
    async fn serve(self: Arc<Self>, routes: Vec<Arc<Route>>, priority: Priority) {
        let concurrency = routes[0].endpoint.settings.concurrency as usize;
        let mut by_stream = IndexMap::new();
        for route in routes {
            by_stream.insert(call_stream(&fingerprint(&route.name, &route.model), priority), route);
        }
        let streams: Vec<String> = by_stream.keys().cloned().collect();
        let Some(waiting_queue) = self.draining.unless(self.queue.for_waiting()).await else { return };
        let mut search = StaleClaimSearch {
            last_fruitless_at: Instant::now(),
            cursors: vec![STREAM_START.to_owned(); streams.len()],
        };
        let mut running = JoinSet::new();
        while !self.draining.is_raised() {
            // Calls that have ended stay in the set until they are joined.
            while running.try_join_next().is_some() {}
            let room = concurrency.saturating_sub(running.len());
            if room == 0 {
                running.join_next().await;
                continue;
            }
            let mut calls = self.take_over_stale_claims(&streams, room, &mut search).await;
            if calls.is_empty() {
                match waiting_queue.take(&self.presence.name, &streams, room.div_ceil(streams.len())).await {
                    Ok(new_calls) => calls = new_calls,
                    Err(_) => tokio::time::sleep(PAUSE_AFTER_A_FAILED_READ).await,
                }
            }
            for call in calls {
                let is_new_here = self.claims.lock().insert(call.claim.clone());
                if is_new_here {
                    let route = by_stream[&call.claim.ticket.stream].clone();
                    running.spawn(self.clone().carry_out(route, call));
                }
            }
        }
        running.join_all().await;
    }

    async fn take_over_stale_claims(
        &self,
        streams: &[String],
        room: usize,
        search: &mut StaleClaimSearch,
    ) -> Vec<ClaimedCall> {
        let mut calls = Vec::new();
        let is_due = search.last_fruitless_at.elapsed() > SEARCH_FOR_STALE_CLAIMS_EVERY;
        let is_steady = self.steady_since.lock().elapsed() > STEADY_BEFORE_RECLAIMING;
        if !(is_due && is_steady) {
            return calls;
        }
        for (stream, cursor) in streams.iter().zip(&mut search.cursors) {
            let reclaimed = self.queue.reclaim(&self.presence.name, stream, LEASE, cursor, room).await;
            calls.extend(reclaimed.unwrap_or_default());
        }
        // Where one was found, a dead worker has left more, and the next search is due at once.
        if calls.is_empty() {
            search.last_fruitless_at = Instant::now();
        }
        calls
    }

    async fn carry_out(self: Arc<Self>, route: Arc<Route>, call: ClaimedCall) {
        let context = WorkerContext {
            name: &self.presence.name,
            queue: &self.queue,
            listener: &self.listener,
            draining: &self.draining,
        };
        context.carry_out(&route, &call).await;
        self.claims.lock().remove(&call.claim);
    }

    fn warn(&self, warning: impl Into<Notice>) {
        (self.listener)(Event::Warning(warning.into()));
    }
}

fn routes_to_serve(pool: &Pool, chosen: &[String], listener: &Listener) -> Result<Routes> {
    let serves_all = chosen.is_empty();
    let names = if serves_all { pool.config.model_names().map(str::to_owned).collect() } else { chosen.to_vec() };
    let mut routes = Routes::new();
    for name in names {
        let one_model = IndexMap::from([(name.clone(), pool.config.model(&name)?)]);
        match pool.routes(&one_model) {
            Ok(route) => routes.extend(route),
            Err(cause) if serves_all => listener(Event::Warning(WorkerNotice::NotServed { model: name, cause }.into())),
            Err(cause) => return Err(cause),
        }
    }
    ensure!(!routes.is_empty(), WorkerNotice::NoModelToServe);
    Ok(routes)
}

fn host_name() -> String {
    let name = std::env::var("HOSTNAME").or_else(|_| std::fs::read_to_string("/etc/hostname"));
    name.unwrap_or_default().trim().to_owned()
}

kinds! {
    enum WorkerNotice {
        Serving { worker: String, models: Listed, queue: String } => {
            en: "Worker {worker} serves {models} from {queue}.",
            zh: "工作进程 {worker} 正通过队列 {queue} 提供模型 {models}。",
        }
        NotServed { model: String, cause: Refusal } => {
            en: "{model} is not served: {cause}",
            zh: "不提供模型 {model}：{cause}",
        }
        NoModelToServe => {
            en: "the config has no model that this worker can serve; add one, or name the config with --config",
            zh: "配置中没有这个工作进程能提供的模型；请添加一个，或用 --config 指定配置文件",
        }
        RefusedByARun { reason: Notice } => {
            en: "a run has refused this worker: {reason}",
            zh: "有一个评测拒绝了这个工作进程：{reason}",
        }
        AbandoningCalls { calls: usize } => {
            en: "the queue is away, so {calls} jobs are abandoned; other workers will repeat them",
            zh: "队列无法连接，因此放弃 {calls} 个调用；其他工作进程会重新执行",
        }
    }
}
