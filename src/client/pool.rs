//! What runs and single requests share: the endpoints with their limits, the cache, and the calls in flight.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};
use std::time::Duration;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::caching;
use super::endpoint_state::EndpointState;
use super::event::Listener;
use super::queue::Queue;
use super::remote::Remote;
use super::route::Route;
use crate::domain::model::Model;
use crate::domain::notice::Result;
use crate::settings::config::Config;
use crate::store::cache::{Cache, Entry};

/// Holds the reply once the first of several equal calls has it.
pub type Flight = tokio::sync::Mutex<Option<Entry>>;
pub type Routes = IndexMap<String, Arc<Route>>;

pub enum PoolRole {
    Run(Option<Submitter>),
    /// Single requests come between the calls of runs, and go first.
    Server(Option<Submitter>),
    Worker(Queue),
}

/// The way to the workers.
pub struct Submitter {
    queue: Queue,
    patience: Duration,
}

impl Submitter {
    pub async fn connect(workers: Option<&Workers>) -> Result<Option<Self>> {
        let Some(Workers { address, patience }) = workers else { return Ok(None) };
        Ok(Some(Self { queue: Queue::connect(address).await?, patience: *patience }))
    }
}

pub struct Pool {
    role: PoolRole,
    for_requests: OnceLock<Option<Arc<Remote>>>,
    pub config: Config,
    pub is_shared: bool,
    /// `None` under `--no-cache`, where every call is meant to be made.
    cache_folder: Option<PathBuf>,
    cache: OnceLock<Option<Cache>>,
    routes: Mutex<Routes>,
    flights: Mutex<FxHashMap<String, Weak<Flight>>>,
}

impl Pool {
    pub fn new(config: Config, cache_folder: Option<PathBuf>, role: PoolRole) -> Arc<Self> {
        Arc::new(Self {
            config,
            is_shared: matches!(role, PoolRole::Server(_)),
            role,
            for_requests: OnceLock::new(),
            cache_folder,
            cache: OnceLock::new(),
            routes: Mutex::default(),
            flights: Mutex::default(),
        })
    }

    /// A route is made when it is first needed, so that a model which nobody asks for needs no key.
    pub fn routes(&self, models: &IndexMap<String, Model>) -> Result<Routes> {
        let mut known = self.routes.lock().unwrap_or_else(PoisonError::into_inner);
        for (name, model) in models {
            if known.contains_key(name) {
                continue;
            }
            let (endpoint, settings) = self.config.endpoint_of(name)?;
            let link = known.values().find(|route| route.link.name == endpoint).map(|route| Ok(route.link.clone()));
            let link = link.unwrap_or_else(|| {
                EndpointState::new(
                    endpoint,
                    settings,
                    if let PoolRole::Worker(queue) = &self.role { Some(queue) } else { None },
                )
                .map(Arc::new)
            })?;
            known.insert(name.clone(), Arc::new(Route::new(name, model, link, self.config.streams(name)?)));
        }
        Ok(models.keys().map(|name| (name.clone(), known[name].clone())).collect())
    }

    pub fn has_workers(&self) -> bool {
        matches!(self.role, PoolRole::Run(Some(_)) | PoolRole::Server(Some(_)))
    }

    /// `None` where the calls are made here.
    pub fn remote(&self, run: String, is_urgent: bool, listener: Listener) -> Option<Arc<Remote>> {
        let (PoolRole::Run(Some(it)) | PoolRole::Server(Some(it))) = &self.role else { return None };
        Some(Arc::new(Remote::start(it.queue.clone(), run, is_urgent, it.patience, listener)))
    }

    pub fn remote_for_requests(&self, listener: Listener) -> Option<Arc<Remote>> {
        self.for_requests.get_or_init(|| self.remote(crate::store::secret::secret(), true, listener)).clone()
    }

    pub fn links(&self) -> Vec<Arc<EndpointState>> {
        let routes = self.routes.lock().unwrap_or_else(PoisonError::into_inner);
        routes.values().map(|it| (&it.link.name, it.link.clone())).collect::<IndexMap<_, _>>().into_values().collect()
    }

    pub fn is_caching(&self) -> bool {
        self.cache_folder.is_some()
    }

    pub fn open_cache(&self, listener: &Listener) -> Option<&Cache> {
        self.cache.get_or_init(|| caching::open(self.cache_folder.as_deref()?, listener)).as_ref()
    }

    pub fn cache(&self) -> Option<&Cache> {
        self.cache.get()?.as_ref()
    }

    /// It blocks, because sled's own async flush can hang.
    pub fn close_cache(&self, listener: &Listener) {
        if let Some((cache, folder)) = self.cache().zip(self.cache_folder.as_deref()) {
            caching::close(cache, folder, listener);
        }
    }

    pub fn join_flight(&self, key: &str) -> Arc<Flight> {
        if !self.is_caching() {
            return Arc::default();
        }
        let mut flights = self.flights.lock().unwrap_or_else(PoisonError::into_inner);
        flights.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let flight = Arc::default();
            flights.insert(key.to_owned(), Arc::downgrade(&flight));
            flight
        })
    }

    pub fn leave_flight(&self, key: &str, flight: Arc<Flight>) {
        let mut flights = self.flights.lock().unwrap_or_else(PoisonError::into_inner);
        if Arc::into_inner(flight).is_some() {
            flights.remove(key);
        }
    }
}

#[derive(Debug, Clone)]
pub struct Workers {
    pub address: crate::client::queue::Address,
    /// How long a model may be without a worker.
    pub patience: std::time::Duration,
}
