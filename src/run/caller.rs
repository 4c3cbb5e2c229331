//! Gets a call's outcome at the lowest price: from the journal, the cache, an equal call in flight, or the model.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{SystemTime, UNIX_EPOCH};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::budget::Budget;
use super::call::Call;
use super::retry;
use super::route::Route;
use super::stop::{Stop, StopReason};
use crate::cache::{Cache, Entry};
use crate::journal::Journal;
use crate::record::{Outcome, Record};

/// Holds the reply once the first of several equal calls has it.
type Flight = tokio::sync::Mutex<Option<Entry>>;

pub struct Caller {
    pub routes: IndexMap<String, Route>,
    pub journal: Journal,
    pub cache: Option<Cache>,
    /// `None` under `--no-cache`, where every call is meant to be made.
    pub flights: Option<Mutex<FxHashMap<String, Weak<Flight>>>>,
    pub budget: Option<Budget>,
    pub stop: Stop,
    pub start: u32,
}

pub struct Obtained {
    pub outcome: Outcome,
    /// Whether a model was asked just now.
    pub is_fresh: bool,
}

impl Caller {
    /// `None` when the run has stopped.
    pub async fn obtain(&self, call: Call) -> Option<Obtained> {
        let flight = self.join_flight(&call.cache_key);
        let obtained = self.obtain_in(&flight, &call).await;
        if let Some(flights) = &self.flights {
            let mut flights = flights.lock().unwrap_or_else(PoisonError::into_inner);
            if Arc::into_inner(flight).is_some() {
                flights.remove(&call.cache_key);
            }
        }
        obtained
    }

    async fn obtain_in(&self, flight: &Flight, call: &Call) -> Option<Obtained> {
        let mut shared = flight.lock().await;
        let mut record = Record {
            call: call.id.clone(),
            start: self.start,
            at: now(),
            cache_key: call.cache_key.clone(),
            attempts: 0,
            latency_ms: 0,
            prompt_estimate: call.prompt_estimate,
            response_format: None,
            wasted: Default::default(),
            at_risk: Default::default(),
            outcome: Outcome::Reply(Default::default()),
            line: 0..0,
        };
        if let Some(entry) = shared.clone().or_else(|| self.cache.as_ref()?.get(&call.cache_key)) {
            // The date of the reply, not of its reuse: a model changes behind its name.
            (record.at, record.latency_ms, record.response_format) =
                (entry.at, entry.latency_ms, entry.response_format);
            record.outcome = Outcome::Reply(entry.reply);
            self.write(&record, &call.body_in(record.response_format))?;
            return Some(Obtained { outcome: record.outcome, is_fresh: false });
        }
        let route = &self.routes[call.id.callee()];
        let sent = retry::send(route, call, self.budget.as_ref(), &self.stop).await?;
        (record.at, record.attempts, record.latency_ms) = (now(), sent.attempts, sent.latency.as_millis() as u64);
        (record.response_format, record.outcome) = (sent.format, sent.outcome);
        (record.wasted, record.at_risk) = (sent.wasted, sent.at_risk);
        let written = self.write(&record, &sent.body);
        drop(sent.slot);
        // Cached even if the journal is full, so that the reply need not be paid for again.
        *shared = Entry::of(&record, &route.model.sampling.model);
        if let Some((cache, entry)) = self.cache.as_ref().zip(shared.as_ref()) {
            cache.put(&call.cache_key, entry);
        }
        written.map(|()| Obtained { outcome: record.outcome, is_fresh: true })
    }

    fn join_flight(&self, key: &str) -> Arc<Flight> {
        let Some(flights) = &self.flights else { return Arc::default() };
        let mut flights = flights.lock().unwrap_or_else(PoisonError::into_inner);
        flights.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let flight = Arc::default();
            flights.insert(key.to_owned(), Arc::downgrade(&flight));
            flight
        })
    }

    fn write(&self, record: &Record, request: &Map<String, Value>) -> Option<()> {
        self.journal.append(record, request).map_err(|error| self.stop_for_journal(&error)).ok()
    }

    pub fn stop_for_journal(&self, error: &std::io::Error) {
        self.stop.raise(StopReason::Blocked(format!("cannot write the journal: {error}. Free some disk space")));
    }
}

pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
