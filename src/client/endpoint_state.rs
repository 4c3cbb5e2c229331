//! One endpoint as all its models share it: its limits, its replicas, and what is known of its health.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use super::limit::Limiter;
use super::queue::{Queue, SharedLimits};
use super::replicas::Replicas;
use crate::domain::notice::{Context, Result};
use crate::settings::config::Endpoint;
use crate::text::digest;

pub struct EndpointState {
    pub name: String,
    pub settings: Endpoint,
    pub replicas: Replicas,
    pub limiter: Limiter,
    /// On a worker, the request and token limits are these, and not the limiter's.
    pub shared: Option<SharedLimits>,
    /// Runs line up here in single file, so that a single request finds at most one of their calls ahead of it.
    pub back_door: tokio::sync::Mutex<()>,
    /// Whether anything like a model server has been heard from.
    pub has_answered: AtomicBool,
    /// Calls that ran out of attempts since the last reply.
    pub failed_in_a_row: AtomicU32,
    pub requests: AtomicU64,
    pub throttled: AtomicU64,
}

impl EndpointState {
    pub fn new(name: &str, settings: &Endpoint, queue: Option<&Queue>) -> Result<Self> {
        let (rpm, tpm, is_alone) = (settings.rpm, settings.tpm, queue.is_none());
        let quota = digest::short(digest::of_json(&(settings.identity()?, &settings.api_key_env)));
        Ok(Self {
            name: name.to_owned(),
            replicas: Replicas::new(name, settings).with_context(|| format!("[endpoints.{name}]"))?,
            limiter: Limiter::new(settings.concurrency, rpm.filter(|_| is_alone), tpm.filter(|_| is_alone)),
            shared: queue.map(|queue| SharedLimits::new(queue.clone(), &quota, rpm, tpm)),
            settings: settings.clone(),
            back_door: Default::default(),
            has_answered: Default::default(),
            failed_in_a_row: Default::default(),
            requests: Default::default(),
            throttled: Default::default(),
        })
    }
}
