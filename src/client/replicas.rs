//! Chooses among the servers of one endpoint: the least busy, the one that has seen the case, and never a dead one.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quick_cache::unsync::Cache;
use tokio::time::Instant;

use super::provider::Provider;
use crate::domain::notice::Result;
use crate::settings::config::Endpoint;

const FIRST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(60);
/// A case stays with its replica, whose prefix cache holds it, unless that has this many more calls than another.
const SLACK: u32 = 2;

pub struct Replicas {
    providers: Vec<Provider>,
    state: Mutex<State>,
}

struct State {
    each: Vec<Health>,
    /// The replica that each recent case last went to.
    homes: Cache<u64, usize>,
}

#[derive(Clone, Default)]
struct Health {
    in_flight: u32,
    sent: u64,
    failures: u32,
    rests_until: Option<Instant>,
}

/// A replica with one more call in flight, until this is dropped.
pub struct Chosen<'a> {
    replicas: &'a Replicas,
    at: usize,
    when: Instant,
}

impl Replicas {
    pub fn new(name: &str, settings: &Endpoint) -> Result<Self> {
        let providers = settings.replicas().map(|replica| Provider::new(name, &replica)).collect::<Result<Vec<_>>>()?;
        let state = State {
            each: vec![Health::default(); providers.len()],
            homes: Cache::new(16 * settings.concurrency as usize),
        };
        Ok(Self { providers, state: Mutex::new(state) })
    }

    pub fn choose(&self, case: u64) -> Chosen<'_> {
        let (mut state, when) = (self.state(), Instant::now());
        // One that has failed gets a single call when its rest is over, to see whether it is back.
        let is_up = |it: &Health| it.rests_until.is_none_or(|until| until <= when && it.in_flight == 0);
        let idlest = (0..state.each.len()).min_by_key(|&at| {
            let it = &state.each[at];
            (!is_up(it), it.rests_until.filter(|_| !is_up(it)), it.in_flight, it.sent)
        });
        let idlest = idlest.unwrap_or_default();
        let is_fit = |home: &usize| {
            is_up(&state.each[*home]) && state.each[*home].in_flight <= state.each[idlest].in_flight + SLACK
        };
        let at = state.homes.get(&case).copied().filter(is_fit).unwrap_or(idlest);
        if state.each.len() > 1 {
            state.homes.insert(case, at);
        }
        state.each[at].in_flight += 1;
        state.each[at].sent += 1;
        Chosen { replicas: self, at, when }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Chosen<'_> {
    pub fn provider(&self) -> &Provider {
        &self.replicas.providers[self.at]
    }

    pub fn answered(self) {
        let health = &mut self.replicas.state().each[self.at];
        (health.failures, health.rests_until) = (0, None);
    }

    /// Rests the replica. Returns whether another has not failed, so that the call can go there at once.
    pub fn failed(self) -> bool {
        let mut state = self.replicas.state();
        let health = &mut state.each[self.at];
        // The calls that were in flight together make one failure.
        if health.rests_until.is_none_or(|until| until <= self.when) {
            health.rests_until =
                Some(Instant::now() + FIRST_REST.saturating_mul(1 << health.failures.min(10)).min(LONGEST_REST));
            health.failures += 1;
        }
        state.each.iter().any(|other| other.rests_until.is_none())
    }
}

impl Drop for Chosen<'_> {
    fn drop(&mut self) {
        self.replicas.state().each[self.at].in_flight -= 1;
    }
}
