//! Gets a call's outcome at the lowest price, and records it: from an equal call in flight, the cache, or the model.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::breaker::Breaker;
use super::budget::Budget;
use super::call::Call;
use super::call_notes::{CallNote, CallNotes};
use super::event::Listener;
use super::flights::Flight;
use super::masking;
use super::pool::Pool;
use super::remote::{Receipt, Remote};
use super::retry::{self, Conduct, InAnOutage};
use super::route::Routes;
use super::sent::{FailureCause, SentCall};
use super::stop::{Stop, StopReason};
use crate::domain::callee::CalleeRole;
use crate::domain::chat::Usage;
use crate::domain::manifest::Manifest;
use crate::domain::model::Model;
use crate::domain::notice::{Notice, Result, SystemError, kinds};
use crate::domain::record::{BatchMark, Outcome, Record, Records};
use crate::domain::recorded_key::RecordedKey;
use crate::store::cache::Entry;
use crate::store::clock::now;
use crate::store::journal::Journal;

pub struct Caller {
    pub pool: Arc<Pool>,
    pub dispatch: Dispatch,
    pub ledger: Ledger,
    pub budget: Option<Budget>,
    pub breaker: Breaker,
    pub stop: Stop,
    /// Which start of the run this is, from 1.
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
    Journal { journal: Journal, notes: Box<CallNotes> },
    Memory(Mutex<Records>),
}

#[derive(Clone)]
pub struct Obtained {
    pub outcome: Outcome,
    /// Whether a model was asked just now.
    pub is_fresh: bool,
}

impl Dispatch {
    /// Chooses who sends the calls of single requests.
    pub fn new(pool: &Pool, manifest: &Manifest, listener: Listener) -> Result<Self> {
        match pool.remote_for_requests(listener) {
            Some(remote) => Ok(Self::Workers(remote)),
            None => Ok(Self::Local(pool.routes(&manifest.models)?)),
        }
    }

    /// How many calls to the same model can be in flight.
    fn slots_for(&self, call: &Call) -> usize {
        match self {
            Self::Local(routes) => routes[call.id.callee()].endpoint.settings.concurrency as usize,
            Self::Workers(remote) => remote.capacity(),
        }
    }
}

impl Ledger {
    pub fn into_records(self) -> Records {
        match self {
            Self::Memory(records) => records.into_inner(),
            Self::Journal { .. } => Records::default(),
        }
    }

    pub(super) fn notes(&self) -> Option<&CallNotes> {
        match self {
            Self::Journal { notes, .. } => Some(notes),
            Self::Memory(_) => None,
        }
    }

    fn append(&self, record: &Record, request: &Map<String, Value>) -> io::Result<()> {
        match self {
            Self::Journal { journal, .. } => journal.append(record, request),
            Self::Memory(records) => {
                records.lock().push(record.clone());
                Ok(())
            }
        }
    }
}

impl Caller {
    /// Returns `None` when the run has stopped.
    pub async fn obtain(&self, call: &Call, model: &Model) -> Option<Obtained> {
        // A single request must not wait for an equal call of a run, which may be waiting out an outage.
        let key =
            if self.is_a_run() { Cow::from(&call.cache_key) } else { format!("single {}", call.cache_key).into() };
        let flight = self.pool.join_flight(&key);
        let obtained = self.obtain_in(&flight, call, model).await;
        self.pool.leave_flight(&key, flight);
        obtained
    }

    /// The cache's reply, which is then recorded.
    pub fn look_up(&self, call: &Call) -> Option<Obtained> {
        self.reuse(call, self.pool.cache()?.get(&call.cache_key)?)
    }

    /// Has the call sent whatever the cache holds, and shares it with no equal call. The cause is that of a failure.
    pub async fn obtain_afresh(&self, call: &Call, model: &Model) -> Option<(Obtained, FailureCause)> {
        self.send_and_record(call, model, &mut None).await
    }

    /// Returns whether the records so far are safe from a power cut.
    pub fn sync(&self) -> bool {
        if let Ledger::Journal { journal, notes } = &self.ledger
            && let Err(error) = journal.sync().and_then(|()| notes.file.sync())
        {
            self.stop_for_journal(&error);
            return false;
        }
        true
    }

    fn is_a_run(&self) -> bool {
        matches!(self.ledger, Ledger::Journal { .. })
    }

    pub(super) fn begin_note<'a>(&'a self, call: &'a Call) -> Option<CallNote<'a>> {
        Some(self.ledger.notes()?.begin(call.id.callee()))
    }

    async fn obtain_in(&self, flight: &Flight, call: &Call, model: &Model) -> Option<Obtained> {
        // Equal calls wait here until the first of them is through.
        let mut shared_reply = flight.lock().await;
        if let Some(entry) = shared_reply.clone().or_else(|| self.pool.cache()?.get(&call.cache_key)) {
            return self.reuse(call, entry);
        }
        let (obtained, _) = self.send_and_record(call, model, &mut shared_reply).await?;
        Some(obtained)
    }

    /// A reply is also left in `shared_reply`, for the equal calls that wait.
    async fn send_and_record(
        &self,
        call: &Call,
        model: &Model,
        shared_reply: &mut Option<Entry>,
    ) -> Option<(Obtained, FailureCause)> {
        let begun = self.breaker.begin(&call.id);
        let note = self.begin_note(call);
        let Some((sent, receipt)) = self.send(call, model, note.as_ref()).await else {
            note?.settle();
            return None;
        };
        if let Some(reason) = self.breaker.end(begun, call, &sent, self.dispatch.slots_for(call)) {
            self.stop.raise(reason);
        }
        let cause = sent.cause;
        let obtained = self.keep(call, model, sent, None, shared_reply)?;
        if let Some(note) = note {
            note.settle();
        }
        if let Dispatch::Workers(remote) = &self.dispatch
            && let Some(receipt) = receipt
        {
            remote.forget(receipt).await;
        }
        Some((obtained, cause))
    }

    /// Puts what came of a call into the journal and the cache. Returns `None` if the journal cannot be written.
    pub(super) fn keep(
        &self,
        call: &Call,
        model: &Model,
        mut sent: SentCall,
        batch: Option<BatchMark>,
        shared_reply: &mut Option<Entry>,
    ) -> Option<Obtained> {
        let with_its_session = masking::hide_the_session(call, &mut sent.outcome);
        let record = Record {
            call: call.id.clone(),
            start: self.start,
            at: now(),
            cache_key: RecordedKey::of(&call.cache_key),
            attempts: sent.attempts,
            latency_ms: sent.latency.as_millis() as u64,
            prompt_estimate: call.prompt_estimate,
            response_format: sent.format,
            wasted: sent.wasted,
            at_risk: sent.at_risk,
            batch: batch.map(Box::new),
            outcome: sent.outcome,
            line: 0..0,
        };
        let is_recorded = self.record_or_stop(&record, &sent.body);
        drop(sent.slot);

        // The reply is cached even if the journal is full, so that it need not be paid for again.
        *shared_reply = Entry::of(&record, &model.sampling.model);
        if let Some(cache) = self.pool.cache()
            && let Some(entry) = &*shared_reply
        {
            cache.put(&call.cache_key, entry);
        }
        let outcome = with_its_session.unwrap_or(record.outcome);
        if is_recorded { Some(Obtained { outcome, is_fresh: true }) } else { None }
    }

    pub(super) fn reuse(&self, call: &Call, mut entry: Entry) -> Option<Obtained> {
        masking::mask_a_cached_reply(call, &mut entry.reply);
        self.breaker.note_earlier_reply(&call.id);
        let record = Record {
            call: call.id.clone(),
            start: self.start,
            // This is the date of the reply, not of its reuse: a model changes behind its name.
            at: entry.at,
            cache_key: RecordedKey::of(&call.cache_key),
            attempts: 0,
            latency_ms: entry.latency_ms,
            prompt_estimate: call.prompt_estimate,
            response_format: entry.response_format,
            wasted: Usage::default(),
            at_risk: Usage::default(),
            batch: entry.batch,
            outcome: Outcome::Reply(entry.reply),
            line: 0..0,
        };
        if !self.record_or_stop(&record, &call.body_in(record.response_format)) {
            return None;
        }
        Some(Obtained { outcome: record.outcome, is_fresh: false })
    }

    async fn send(
        &self,
        call: &Call,
        model: &Model,
        note: Option<&CallNote<'_>>,
    ) -> Option<(SentCall<'_>, Option<Receipt>)> {
        let budget = self.budget.as_ref();
        match &self.dispatch {
            Dispatch::Local(routes) => {
                let conduct = Conduct {
                    gives_way: self.is_a_run() && self.pool.is_shared,
                    is_wanted: None,
                    role: Some(CalleeRole::of(&call.id)),
                    in_an_outage: if self.is_a_run() { InAnOutage::Wait } else { InAnOutage::Fail },
                    note,
                };
                let sent = retry::send(&routes[call.id.callee()], call, budget, &self.stop, conduct).await?;
                Some((sent, None))
            }
            Dispatch::Workers(remote) => {
                let (mut sent, receipt) = remote.send(call, model, budget, note, &self.stop).await?;
                masking::mask_a_workers_outcome(call, &mut sent.outcome);
                Some((sent, receipt))
            }
        }
    }

    /// Returns whether the record was written.
    fn record_or_stop(&self, record: &Record, request: &Map<String, Value>) -> bool {
        let written = self.ledger.append(record, request);
        if let Err(error) = &written {
            self.stop_for_journal(error);
        }
        written.is_ok()
    }

    fn stop_for_journal(&self, error: &io::Error) {
        let problem = LedgerProblem::CannotWriteJournal { cause: SystemError::of(error).into() };
        self.stop.raise(StopReason::Blocked(problem.into()));
    }
}

kinds! {
    enum LedgerProblem {
        CannotWriteJournal { cause: Notice } => {
            en: "cannot write the journal: {cause}. Free some disk space",
            zh: "无法写入调用记录：{cause}。请清理磁盘空间",
            service: {
                en: "cannot write the journal: {cause}. Free some disk space on the server, and then resume the run",
                zh: "无法写入调用记录：{cause}。请清理服务器的磁盘空间，然后继续此评测",
            },
        }
    }
}
