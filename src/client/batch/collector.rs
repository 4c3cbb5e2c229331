//! Stands in for the models during a walk: it knows this start's outcomes, and notes the calls that have none yet.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::setup::BatchSetup;
use super::stored::{BatchFolder, StoredBatch};
use crate::client::call::Call;
use crate::client::caller::{Caller, Obtained};
use crate::client::event::{Event, Listener};
use crate::client::outage::OutageLog;
use crate::client::provider::BatchApi;
use crate::client::retry::{LineTally, learn_from_reply};
use crate::client::route::Route;
use crate::client::sent::SentCall;
use crate::domain::call_id::CallId;
use crate::domain::model::Model;
use crate::domain::notice::Notice;
use crate::domain::record::{BatchMark, Failure, Outcome, Reason, Records};
use crate::store::cache::Entry;
use crate::text::digest;

pub struct Collector {
    /// It makes the live calls, and keeps all the records.
    pub caller: Caller,
    pub folder: BatchFolder,
    pub(super) setup: BatchSetup,
    pub(super) listener: Listener,
    pub(super) outages: Arc<OutageLog>,
    pub(super) memory: Mutex<StartMemory>,
}

/// What this start of the run has come to know.
#[derive(Default)]
pub(super) struct StartMemory {
    outcomes: FxHashMap<CallId, Obtained>,
    /// Equal calls share these, by their cache key, even if the cache cannot be used.
    shared: FxHashMap<String, Result<Entry, Failure>>,
    /// The calls for the next wave. Of equal ones, only the first is here.
    wanted: IndexMap<String, Call>,
    /// These calls have failed, and are to be asked again.
    pub tallies: FxHashMap<CallId, LineTally>,
    /// These models have had their one live call.
    pub probed: FxHashSet<String>,
    /// A provider's queue was too full for more lines of these models than this.
    pub most_lines_in_a_wave: FxHashMap<String, usize>,
    /// Whether the budget has held back part of a wave.
    pub has_cut_a_wave: bool,
}

/// A model with its endpoint's Batch API.
#[derive(Clone, Copy)]
pub(super) struct BatchRoute<'a> {
    pub route: &'a Route,
    pub api: &'a BatchApi,
}

impl Collector {
    pub fn new(
        caller: Caller,
        setup: BatchSetup,
        folder: BatchFolder,
        earlier: &Records,
        listener: Listener,
        outages: Arc<OutageLog>,
    ) -> Self {
        // The format that worked at an earlier start needs no live call to settle it.
        for record in earlier.all().iter().filter(|record| record.reply().is_some() && !record.is_cached()) {
            if let Some(route) = setup.routes.get(record.call.callee()) {
                learn_from_reply(route, record.response_format);
            }
        }
        Self { caller, folder, setup, listener, outages, memory: Mutex::default() }
    }

    /// Returns `None` if the call has to wait for a wave, or the run has stopped.
    pub async fn obtain(&self, call: &Call, model: &Model) -> Option<Obtained> {
        if self.setup.rates.of(&call.id).is_none() {
            return self.caller.obtain(call, model).await;
        }
        let shared = self.memory.lock().shared.get(&call.cache_key).cloned();
        let obtained = match shared {
            Some(Ok(entry)) => self.caller.reuse(call, entry),
            Some(Err(failure)) => {
                let unsent = SentCall::unsent(call.body.clone(), failure);
                self.caller.keep(call, model, unsent, None, &mut None)
            }
            None => self.caller.look_up(call),
        };
        if obtained.is_none() {
            let key = if self.caller.pool.is_caching() { call.cache_key.clone() } else { custom_id(call) };
            self.memory.lock().wanted.entry(key).or_insert_with(|| call.clone());
        }
        obtained
    }

    /// Every later walk of this start has to meet the same outcome, a failure too, and as fresh as it was.
    pub fn remember(&self, call: &CallId, obtained: &Obtained) {
        self.memory.lock().outcomes.insert(call.clone(), obtained.clone());
    }

    pub fn recall(&self, call: &CallId) -> Option<Obtained> {
        self.memory.lock().outcomes.get(call).cloned()
    }

    pub fn take_wanted(&self) -> Vec<Call> {
        std::mem::take(&mut self.memory.lock().wanted).into_values().collect()
    }

    /// Records what came of a call, and returns whether that could be written. `not_run` is only a bill.
    pub(super) fn keep(&self, call: &Call, sent: SentCall, mark: Option<BatchMark>) -> bool {
        let model = &self.setup.routes[call.id.callee()].model;
        let mut entry = None;
        let Some(obtained) = self.caller.keep(call, model, sent, mark, &mut entry) else { return false };
        let shared = match (&obtained.outcome, entry) {
            (_, Some(entry)) => Ok(entry),
            (Outcome::Failure(failure), None) if failure.reason != Reason::NotRun => Err(failure.clone()),
            (_, None) => return true,
        };
        self.remember(&call.id, &obtained);
        if self.caller.pool.is_caching() {
            self.memory.lock().shared.insert(call.cache_key.clone(), shared);
        }
        true
    }

    pub(super) fn way_to(&self, model: &str) -> BatchRoute<'_> {
        let route = &self.setup.routes[model];
        BatchRoute { route, api: self.setup.api_of(route) }
    }

    pub(super) fn has_a_way_for(&self, batch: &StoredBatch) -> bool {
        self.setup.routes.contains_key(&batch.model)
    }

    pub(super) fn tell(&self, news: impl Into<Notice>) {
        (self.listener)(Event::Waiting(news.into()));
    }

    pub(super) fn warn(&self, warning: impl Into<Notice>) {
        (self.listener)(Event::Warning(warning.into()));
    }
}

/// 64 hexadecimal digits fit every provider's bounds, and tell nothing of the case.
pub(super) fn custom_id(call: &Call) -> String {
    digest::of_json(&(&call.cache_key, &call.id))
}
