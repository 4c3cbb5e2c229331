//! Gets a call's outcome at the lowest price: from the journal, the cache, an equal call in flight, or the model.

use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Map, Value};

use super::budget::Budget;
use super::call::Call;
use super::event::Listener;
use super::pool::{Flight, Pool, Routes};
use super::remote::Remote;
use super::retry;
use super::stop::{Stop, StopReason};
use crate::domain::manifest::Manifest;
use crate::domain::model::Model;
use crate::domain::notice::Result;
use crate::domain::record::{Outcome, Record, Records};
use crate::store::cache::Entry;
use crate::store::clock::now;
use crate::store::journal::Journal;

pub struct Caller {
    pub pool: Arc<Pool>,
    pub dispatch: Dispatch,
    pub ledger: Ledger,
    pub budget: Option<Budget>,
    pub stop: Stop,
    pub start: u32,
}

/// Who sends the calls.
#[derive(Clone)]
pub enum Dispatch {
    Local(Routes),
    Workers(Arc<Remote>),
}

/// Where the records go. A single request has no run folder.
pub enum Ledger {
    Journal(Journal),
    Memory(Mutex<Records>),
}

pub struct Obtained {
    pub outcome: Outcome,
    /// Whether a model was asked just now.
    pub is_fresh: bool,
}

impl Dispatch {
    /// For single requests.
    pub fn new(pool: &Pool, manifest: &Manifest, listener: Listener) -> Result<Self> {
        pool.remote_for_requests(listener)
            .map_or_else(|| pool.routes(&manifest.models).map(Self::Local), |remote| Ok(Self::Workers(remote)))
    }
}

impl Ledger {
    pub fn into_records(self) -> Records {
        match self {
            Self::Memory(records) => records.into_inner().unwrap_or_else(PoisonError::into_inner),
            Self::Journal(_) => Records::default(),
        }
    }
}

impl Caller {
    /// `None` when the run has stopped.
    pub async fn obtain(&self, call: Call, model: &Model) -> Option<Obtained> {
        let flight = self.pool.join_flight(&call.cache_key);
        let obtained = self.obtain_in(&flight, &call, model).await;
        self.pool.leave_flight(&call.cache_key, flight);
        obtained
    }

    async fn obtain_in(&self, flight: &Flight, call: &Call, model: &Model) -> Option<Obtained> {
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
        if let Some(entry) = shared.clone().or_else(|| self.pool.cache()?.get(&call.cache_key)) {
            // The date of the reply, not of its reuse: a model changes behind its name.
            (record.at, record.latency_ms, record.response_format) =
                (entry.at, entry.latency_ms, entry.response_format);
            record.outcome = Outcome::Reply(entry.reply);
            self.write(&record, &call.body_in(record.response_format))?;
            return Some(Obtained { outcome: record.outcome, is_fresh: false });
        }

        let (budget, gives_way) =
            (self.budget.as_ref(), self.pool.is_shared && matches!(self.ledger, Ledger::Journal(_)));
        let (sent, receipt) = match &self.dispatch {
            Dispatch::Local(routes) => (
                retry::send(
                    &routes[call.id.callee()],
                    call,
                    budget,
                    &self.stop,
                    retry::Conduct { gives_way, is_wanted: None },
                )
                .await?,
                None,
            ),
            Dispatch::Workers(remote) => remote.send(call, model, budget, &self.stop).await?,
        };
        (record.at, record.attempts, record.latency_ms) = (now(), sent.attempts, sent.latency.as_millis() as u64);
        (record.response_format, record.outcome) = (sent.format, sent.outcome);
        (record.wasted, record.at_risk) = (sent.wasted, sent.at_risk);
        let written = self.write(&record, &sent.body);
        drop(sent.slot);
        // Cached even if the journal is full, so that the reply need not be paid for again.
        *shared = Entry::of(&record, &model.sampling.model);
        if let Some((cache, entry)) = self.pool.cache().zip(shared.as_ref()) {
            cache.put(&call.cache_key, entry);
        }
        if let (Dispatch::Workers(remote), Some(receipt), Some(())) = (&self.dispatch, receipt, written) {
            remote.forget(receipt).await;
        }
        written.map(|()| Obtained { outcome: record.outcome, is_fresh: true })
    }

    fn write(&self, record: &Record, request: &Map<String, Value>) -> Option<()> {
        match &self.ledger {
            Ledger::Journal(journal) => {
                journal.append(record, request).map_err(|error| self.stop_for_journal(&error)).ok()
            }
            Ledger::Memory(records) => records.lock().map(|mut records| records.push(record.clone())).ok(),
        }
    }

    pub fn sync(&self) {
        if let Ledger::Journal(journal) = &self.ledger {
            _ = journal.sync().map_err(|error| self.stop_for_journal(&error));
        }
    }

    fn stop_for_journal(&self, error: &std::io::Error) {
        self.stop.raise(StopReason::Blocked(format!("cannot write the journal: {error}. Free some disk space").into()));
    }
}
