//! Stops a run in which call after call to one model fails, for whatever cause.
//!
//! Each run has a breaker of its own, which sees the outcomes of its calls wherever they were sent. So a worker or a
//! server never holds one run's failures against another.

mod standing;
mod stop_message;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use standing::{FailedCall, Standing};

use super::call::Call;
use super::sent::{FailureCause, SentCall};
use super::stop::StopReason;
use crate::domain::call_id::CallId;
use crate::domain::callee::{Callee, FailureGist};
use crate::domain::record::{Failure, Outcome, Reason, Records};

#[derive(Default)]
pub struct Breaker {
    standings: Mutex<IndexMap<Callee, Standing>>,
    /// How calls failed at earlier starts of the run.
    failed_before: FxHashMap<CallId, FailureGist>,
}

/// A call that has begun, by its place in the order of its model's calls.
pub struct BegunCall {
    callee: Callee,
    number: u64,
}

impl Breaker {
    pub fn resuming(earlier: &Records) -> Self {
        let mut breaker = Self::default();
        for record in earlier.all() {
            match &record.outcome {
                Outcome::Reply(_) => breaker.note_earlier_reply(&record.call),
                Outcome::Failure(failure) if failure.reason == Reason::CallFailed => {
                    breaker.failed_before.insert(record.call.clone(), FailureGist::of(failure));
                }
                Outcome::Failure(_) => {}
            }
        }
        breaker
    }

    /// A reply from the journal or the cache shows that the model takes some of the cases, but not that it is up.
    pub fn note_earlier_reply(&self, call: &CallId) {
        self.standings.lock().entry(Callee::of(call)).or_default().note_earlier_reply();
    }

    pub fn begin(&self, call: &CallId) -> BegunCall {
        let callee = Callee::of(call);
        let number = self.standings.lock().entry(callee.clone()).or_default().begin();
        BegunCall { callee, number }
    }

    /// Counts a call's outcome, and returns why the run must stop if it must. `slots` is how many calls to the model
    /// can be in flight.
    pub fn end(&self, begun: BegunCall, call: &Call, sent: &SentCall, slots: usize) -> Option<StopReason> {
        let BegunCall { callee, number } = begun;
        let mut standings = self.standings.lock();
        let standing = standings.get_mut(&callee)?;
        let failure = match &sent.outcome {
            Outcome::Reply(_) => {
                standing.end_with_a_reply(number);
                return None;
            }
            // The run has stopped already.
            Outcome::Failure(failure) if failure.reason == Reason::NotRun => return None,
            // The wait for an outage has a limit of its own.
            Outcome::Failure(_) if sent.cause == FailureCause::SessionLostInAnOutage => {
                standing.end_uncounted(number);
                return None;
            }
            Outcome::Failure(failure) => failure,
        };
        let failed =
            FailedCall { failure: failure.clone(), cause: sent.cause, case: call.affinity(), requests: sent.attempts };
        if self.is_about_the_case(&call.id, failure, sent.cause) {
            standing.end_with_a_refused_case(number, failed);
            return None;
        }
        let row = standing.end_with_a_failure(number, failed, slots)?;
        stop_message::after(&callee, &row)
    }

    /// A filter and a length are the case's own. So is a refusal that comes again on resuming, when all the calls that
    /// are left may be such.
    fn is_about_the_case(&self, call: &CallId, failure: &Failure, cause: FailureCause) -> bool {
        if failure.reason != Reason::CallFailed {
            return true;
        }
        cause == FailureCause::Refused && self.failed_before.get(call) == Some(&FailureGist::of(failure))
    }

    /// A model that has refused many cases and taken none. Only other cases can show whether it takes any.
    pub fn doubted(&self) -> Option<Callee> {
        let standings = self.standings.lock();
        let (callee, _) = standings.iter().find(|(_, standing)| standing.is_doubted())?;
        Some(callee.clone())
    }

    /// Why the run stops once a doubted model has refused those other cases too.
    pub fn give_up_on(&self, callee: &Callee) -> Option<StopReason> {
        let standings = self.standings.lock();
        stop_message::after(callee, &standings.get(callee)?.refused_cases())
    }
}
