//! What all the models of one endpoint share while calls are made: its limits, its replicas, and its counts.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::limit::Limiter;
use super::queue::{Queue, SharedLimits};
use super::replicas::Replicas;
use crate::domain::notice::{Context, Result, kinds};
use crate::settings::endpoint::Endpoint;
use crate::text::digest;

pub struct EndpointState {
    pub name: String,
    pub settings: Endpoint,
    pub replicas: Replicas,
    pub limiter: Limiter,
    /// On a worker, the request and token limits are these, and not the limiter's.
    pub shared_limits: Option<SharedLimits>,
    /// Runs line up here in single file, so that a single request finds at most one of their calls ahead of it.
    pub line_for_runs: tokio::sync::Mutex<()>,
    /// How many requests have been sent.
    pub requests: AtomicU64,
    /// How many of them got a 429.
    pub throttled: AtomicU64,
    has_answered: AtomicBool,
    has_replied: AtomicBool,
}

impl EndpointState {
    /// A worker gives its queue, through which it shares the endpoint's limits with other workers.
    pub fn new(name: &str, settings: &Endpoint, workers_queue: Option<&Queue>) -> Result<Self> {
        let account = digest::short(digest::of_json(&(settings.identity()?, &settings.api_key_env)));
        let replicas =
            Replicas::new(name, settings).with_context(|| EndpointContext::InSection { name: name.to_owned() })?;
        let shared_limits =
            workers_queue.map(|queue| SharedLimits::new(queue.clone(), &account, settings.rpm, settings.tpm));
        let limiter = if shared_limits.is_some() {
            Limiter::new(settings.concurrency, None, None)
        } else {
            Limiter::new(settings.concurrency, settings.rpm, settings.tpm)
        };
        Ok(Self {
            name: name.to_owned(),
            settings: settings.clone(),
            replicas,
            limiter,
            shared_limits,
            line_for_runs: tokio::sync::Mutex::default(),
            requests: AtomicU64::default(),
            throttled: AtomicU64::default(),
            has_answered: AtomicBool::default(),
            has_replied: AtomicBool::default(),
        })
    }

    /// Whether anything like a model server has been heard from, if only with an error.
    pub fn has_answered(&self) -> bool {
        self.has_answered.load(Relaxed)
    }

    pub fn note_answer(&self) {
        self.has_answered.store(true, Relaxed);
    }

    /// Whether any of its models has given this process a reply.
    pub fn has_replied(&self) -> bool {
        self.has_replied.load(Relaxed)
    }

    pub fn note_reply(&self) {
        self.note_answer();
        self.has_replied.store(true, Relaxed);
    }
}

kinds! {
    enum EndpointContext {
        InSection { name: String } => {
            en: "[endpoints.{name}]",
            zh: "[endpoints.{name}]",
        }
    }
}
