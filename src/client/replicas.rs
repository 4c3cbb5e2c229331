//! Chooses among the servers of one endpoint: the least busy, the one that has seen the case, and never a dead one.

use std::time::Duration;

use parking_lot::Mutex;
use quick_cache::unsync::Cache;
use tokio::time::Instant;

use super::provider::Provider;
use crate::domain::application::Session;
use crate::domain::notice::Result;
use crate::settings::endpoint::Endpoint;

const FIRST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(60);
const MOST_REST_DOUBLINGS: u32 = 10;
/// A case stays with its replica, whose prefix cache holds it, unless that has this many more calls than another.
const SLACK: u32 = 2;
const HOMES_KEPT_PER_SLOT: usize = 16;

pub struct Replicas {
    providers: Vec<Provider>,
    traffic: Mutex<ReplicaTraffic>,
}

struct ReplicaTraffic {
    /// These are in the order of the providers.
    loads: Vec<ReplicaLoad>,
    /// The replica that each recent case last went to.
    homes: Cache<u64, usize>,
}

#[derive(Clone, Default)]
struct ReplicaLoad {
    in_flight: u32,
    sent: u64,
    failures: u32,
    /// This is set from a failure until the next answer.
    rests_until: Option<Instant>,
}

/// A replica with one more call in flight, until this is dropped.
pub struct ChosenReplica<'a> {
    replicas: &'a Replicas,
    position: usize,
    chosen_at: Instant,
}

impl Replicas {
    pub fn new(name: &str, settings: &Endpoint) -> Result<Self> {
        let providers = settings.replicas().map(|replica| Provider::new(name, &replica)).collect::<Result<Vec<_>>>()?;
        let traffic = ReplicaTraffic {
            loads: vec![ReplicaLoad::default(); providers.len()],
            homes: Cache::new(HOMES_KEPT_PER_SLOT * settings.concurrency as usize),
        };
        Ok(Self { providers, traffic: Mutex::new(traffic) })
    }

    pub fn providers(&self) -> &[Provider] {
        &self.providers
    }

    /// Calls with the same `affinity` go to the same replica where they can. A session always stays with its own.
    pub fn choose(&self, affinity: u64, session: Option<&Session>) -> ChosenReplica<'_> {
        let holder = session.and_then(|session| self.providers.iter().position(|provider| provider.holds(session)));
        let mut traffic = self.traffic.lock();
        let now = Instant::now();
        let position = holder.unwrap_or_else(|| traffic.best_for(affinity, now));
        if traffic.loads.len() > 1 {
            traffic.homes.insert(affinity, position);
        }
        let load = &mut traffic.loads[position];
        load.in_flight += 1;
        load.sent += 1;
        ChosenReplica { replicas: self, position, chosen_at: now }
    }
}

impl ReplicaTraffic {
    fn best_for(&self, affinity: u64, now: Instant) -> usize {
        let idlest = self.idlest(now);
        let Some(&home) = self.homes.get(&affinity) else { return idlest };
        let has_room = self.loads[home].in_flight <= self.loads[idlest].in_flight + SLACK;
        if self.loads[home].is_up(now) && has_room { home } else { idlest }
    }

    /// If none is up, this is the one whose rest ends first.
    fn idlest(&self, now: Instant) -> usize {
        let rank = |position: &usize| {
            let load = &self.loads[*position];
            // `None` sorts first, so any replica that is up comes before all that are down.
            let down_until = if load.is_up(now) { None } else { load.rests_until };
            (down_until, load.in_flight, load.sent)
        };
        (0..self.loads.len()).min_by_key(rank).unwrap_or_default()
    }
}

impl ReplicaLoad {
    /// One that has failed gets a single call when its rest is over, to see whether it is back.
    fn is_up(&self, now: Instant) -> bool {
        self.rests_until.is_none_or(|until| until <= now && self.in_flight == 0)
    }
}

impl ChosenReplica<'_> {
    pub fn provider(&self) -> &Provider {
        &self.replicas.providers[self.position]
    }

    pub fn answered(self) {
        let mut traffic = self.replicas.traffic.lock();
        let load = &mut traffic.loads[self.position];
        load.failures = 0;
        load.rests_until = None;
    }

    /// Rests the replica. Returns whether another has not failed, so that the call can go there at once.
    pub fn failed(self) -> bool {
        let mut traffic = self.replicas.traffic.lock();
        let load = &mut traffic.loads[self.position];
        // The calls that were in flight together make one failure.
        if load.rests_until.is_none_or(|until| until <= self.chosen_at) {
            let rest = FIRST_REST.saturating_mul(1 << load.failures.min(MOST_REST_DOUBLINGS)).min(LONGEST_REST);
            load.rests_until = Some(Instant::now() + rest);
            load.failures += 1;
        }
        traffic.loads.iter().any(|other| other.rests_until.is_none())
    }
}

impl Drop for ChosenReplica<'_> {
    fn drop(&mut self) {
        self.replicas.traffic.lock().loads[self.position].in_flight -= 1;
    }
}
