//! Holds what all the runs and single requests of one process share: the routes to the models, the way to the workers,
//! the cache, and the calls in flight.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use indexmap::IndexMap;
use parking_lot::Mutex;

use super::caching;
use super::endpoint_state::EndpointState;
use super::event::Listener;
use super::flights::{Flight, Flights};
use super::queue::{Priority, Queue};
use super::remote::{Remote, Submitter};
use super::route::{Route, Routes, endpoints_of};
use crate::domain::model::Model;
use crate::domain::notice::Result;
use crate::settings::config::Config;
use crate::settings::endpoint::Endpoint;
use crate::store::cache::Cache;
use crate::store::secret::secret;

pub enum PoolRole {
    Run(Option<Submitter>),
    /// Single requests come between the calls of runs, and go first.
    Server(Option<Submitter>),
    Worker(Queue),
}

pub struct Pool {
    pub config: Config,
    /// Whether it is a server's, and so outlives any one run.
    pub is_shared: bool,
    role: PoolRole,
    remote_for_requests: OnceLock<Option<Arc<Remote>>>,
    /// This is `None` under `--no-cache`, where every call is meant to be made.
    cache_folder: Option<PathBuf>,
    cache: OnceLock<Cache>,
    routes: Mutex<Routes>,
    flights: Flights,
}

impl Pool {
    pub fn new(config: Config, cache_folder: Option<PathBuf>, role: PoolRole) -> Arc<Self> {
        Arc::new(Self {
            config,
            is_shared: matches!(role, PoolRole::Server(_)),
            role,
            remote_for_requests: OnceLock::new(),
            cache_folder,
            cache: OnceLock::new(),
            routes: Mutex::default(),
            flights: Flights::default(),
        })
    }

    /// A route is made when it is first needed, so that a model which nobody asks for needs no key.
    pub fn routes(&self, models: &IndexMap<String, Model>) -> Result<Routes> {
        let mut known = self.routes.lock();
        let mut wanted = Routes::new();
        for (name, model) in models {
            if !known.contains_key(name) {
                let (endpoint_name, settings) = self.config.endpoint_of(name)?;
                let endpoint = self.endpoint(&known, endpoint_name, settings)?;
                let route = Route::new(name, model, endpoint, self.config.streams(name)?);
                known.insert(name.clone(), Arc::new(route));
            }
            wanted.insert(name.clone(), known[name].clone());
        }
        Ok(wanted)
    }

    /// The models of one endpoint share its state.
    fn endpoint(&self, known: &Routes, name: &str, settings: &Endpoint) -> Result<Arc<EndpointState>> {
        if let Some(route) = known.values().find(|route| route.endpoint.name == name) {
            return Ok(route.endpoint.clone());
        }
        let workers_queue = match &self.role {
            PoolRole::Worker(queue) => Some(queue),
            PoolRole::Run(_) | PoolRole::Server(_) => None,
        };
        Ok(Arc::new(EndpointState::new(name, settings, workers_queue)?))
    }

    /// The endpoints that have been needed so far.
    pub fn endpoints(&self) -> Vec<Arc<EndpointState>> {
        endpoints_of(&self.routes.lock())
    }

    pub fn has_workers(&self) -> bool {
        self.submitter().is_some()
    }

    /// Returns `None` where the calls are made here.
    pub fn remote_for_run(&self, run: String, listener: Listener) -> Option<Arc<Remote>> {
        Some(self.submitter()?.start(run, Priority::Normal, listener))
    }

    /// On the queue, all the single requests of a server count as one run, with a random name.
    pub fn remote_for_requests(&self, listener: Listener) -> Option<Arc<Remote>> {
        let start = || Some(self.submitter()?.start(secret(), Priority::Urgent, listener));
        self.remote_for_requests.get_or_init(start).clone()
    }

    fn submitter(&self) -> Option<&Submitter> {
        match &self.role {
            PoolRole::Run(submitter) | PoolRole::Server(submitter) => submitter.as_ref(),
            PoolRole::Worker(_) => None,
        }
    }

    pub fn is_caching(&self) -> bool {
        self.cache_folder.is_some()
    }

    /// Returns the cache if it can be used just now, and warns if it cannot.
    pub fn open_cache(&self, listener: &Listener) -> Option<&Cache> {
        let folder = self.cache_folder.as_deref()?;
        let cache = self.cache.get_or_init(|| Cache::open(folder));
        caching::begin(cache, listener).then_some(cache)
    }

    pub fn cache(&self) -> Option<&Cache> {
        self.cache.get()
    }

    /// This ends a run's use of the cache, and blocks. `sound_at` is when `open_cache` returned it, if it did.
    pub fn flush_cache(&self, sound_at: Option<Instant>, listener: &Listener) {
        if let Some(cache) = self.cache() {
            caching::end(cache, sound_at, listener);
        }
    }

    /// This ends a server's use of the cache, and blocks.
    pub fn close_cache(&self, listener: &Listener) {
        if let Some(cache) = self.cache() {
            caching::end(cache, Some(Instant::now()), listener);
            cache.leave();
        }
    }

    /// Without a cache, each call has a flight to itself.
    pub(super) fn join_flight(&self, cache_key: &str) -> Arc<Flight> {
        if self.is_caching() { self.flights.join(cache_key) } else { Arc::default() }
    }

    pub(super) fn leave_flight(&self, cache_key: &str, flight: Arc<Flight>) {
        self.flights.leave(cache_key, flight);
    }
}
