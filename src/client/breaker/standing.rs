//! How one model's calls have gone, and when that is too many failures.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};

use rustc_hash::FxHashSet;

use crate::client::sent::FailureCause;
use crate::domain::record::Failure;

const MOST_FAILURES_IN_A_ROW: usize = 32;
/// A brief outage fails all the calls under way at once, and must not stop a model that has been replying.
const FAILURES_PER_SLOT_IN_AN_OUTAGE: usize = 4;
/// A judge is asked in up to three formats. More requests than that were retries, and not refusals.
const MOST_REFUSALS_OF_A_CALL: u32 = 3;
/// One case can have many calls, with its criteria, votes and repeats, and cannot speak for the model.
const FEWEST_CASES_IN_A_ROW: usize = 4;
const REFUSED_CASES_FOR_A_DOUBT: usize = 16;

pub struct FailedCall {
    pub failure: Failure,
    pub cause: FailureCause,
    /// This is equal for the calls of one case.
    pub case: u64,
    pub requests: u32,
}

/// Calls are numbered in the order in which they began.
#[derive(Default)]
pub struct Standing {
    /// Whether the model has given this run a reply, at any start.
    has_replied: bool,
    next_number: u64,
    under_way: BTreeSet<u64>,
    /// The calls that have failed since the last reply, but for those that are about their cases.
    failed: BTreeMap<u64, FailedCall>,
    /// The failures that are about their cases. They are kept only until the model has replied.
    refused_cases: Vec<FailedCall>,
}

impl FailedCall {
    fn weight(&self) -> usize {
        match self.cause {
            FailureCause::Refused => self.requests.clamp(1, MOST_REFUSALS_OF_A_CALL) as usize,
            FailureCause::SessionLost | FailureCause::SessionLostInAnOutage | FailureCause::Other => 1,
        }
    }
}

impl Standing {
    pub fn begin(&mut self) -> u64 {
        self.next_number += 1;
        self.under_way.insert(self.next_number);
        self.next_number
    }

    pub fn note_earlier_reply(&mut self) {
        self.has_replied = true;
        self.refused_cases.clear();
    }

    pub fn end_with_a_reply(&mut self, number: u64) {
        self.under_way.remove(&number);
        self.failed.clear();
        self.note_earlier_reply();
    }

    pub fn end_uncounted(&mut self, number: u64) {
        self.under_way.remove(&number);
    }

    pub fn end_with_a_refused_case(&mut self, number: u64, call: FailedCall) {
        self.under_way.remove(&number);
        if !self.has_replied {
            self.refused_cases.push(call);
        }
    }

    /// Returns the row of failures that this one belongs to, if it has become too long.
    pub fn end_with_a_failure(&mut self, number: u64, call: FailedCall, slots: usize) -> Option<Vec<&FailedCall>> {
        let mut limit = MOST_FAILURES_IN_A_ROW;
        if self.has_replied && call.cause != FailureCause::Refused {
            limit = limit.max(FAILURES_PER_SLOT_IN_AN_OUTAGE * slots);
        }
        self.under_way.remove(&number);
        self.failed.insert(number, call);

        let row = self.row_around(number);
        let weight: usize = row.iter().map(|call| call.weight()).sum();
        let cases: FxHashSet<u64> = row.iter().map(|call| call.case).collect();
        if weight >= limit && cases.len() >= FEWEST_CASES_IN_A_ROW { Some(row) } else { None }
    }

    /// Refusals come at once and replies take time. So a row goes by the order in which its calls began, and ends at
    /// any call that is still under way.
    fn row_around(&self, number: u64) -> Vec<&FailedCall> {
        let start = self.under_way.range(..number).next_back().map_or(Unbounded, Excluded);
        let end = self.under_way.range(number..).next().map_or(Unbounded, Excluded);
        self.failed.range::<u64, _>((start, end)).map(|(_, call)| call).collect()
    }

    pub fn is_doubted(&self) -> bool {
        self.refused_cases.len() >= REFUSED_CASES_FOR_A_DOUBT
    }

    pub fn refused_cases(&self) -> Vec<&FailedCall> {
        self.refused_cases.iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::notice::Verbatim;
    use crate::domain::record::Reason;

    /// Returns whether the failure stops the run.
    fn fail(standing: &mut Standing, number: u64, case: u64, cause: FailureCause) -> bool {
        let failure = Failure::new(Reason::CallFailed, Verbatim("no".to_owned()));
        let slots = 100;
        standing.end_with_a_failure(number, FailedCall { failure, cause, case, requests: 1 }, slots).is_some()
    }

    fn failures_until_the_stop(standing: &mut Standing, cause: FailureCause) -> Option<u64> {
        (1..1000).find(|&case| {
            let number = standing.begin();
            fail(standing, number, case, cause)
        })
    }

    #[test]
    fn only_an_outage_of_a_model_that_has_replied_gets_more_room_with_more_slots() {
        for cause in [FailureCause::Refused, FailureCause::Other] {
            assert_eq!(failures_until_the_stop(&mut Standing::default(), cause), Some(32));
        }
        for (cause, failures) in [(FailureCause::Refused, 32), (FailureCause::Other, 400)] {
            let mut standing = Standing::default();
            standing.note_earlier_reply();
            assert_eq!(failures_until_the_stop(&mut standing, cause), Some(failures));
        }
    }

    #[test]
    fn quick_refusals_between_slow_replies_are_no_row() {
        let mut standing = Standing::default();
        let numbers: Vec<u64> = (0..500).map(|_| standing.begin()).collect();
        for number in numbers.into_iter().filter(|number| number % 10 != 0) {
            assert!(!fail(&mut standing, number, number, FailureCause::Refused));
        }
    }

    #[test]
    fn one_call_that_hangs_does_not_hold_up_the_stop() {
        let mut standing = Standing::default();
        standing.begin();
        assert_eq!(failures_until_the_stop(&mut standing, FailureCause::Refused), Some(32));
    }

    #[test]
    fn the_many_calls_of_one_case_stop_nothing() {
        let mut standing = Standing::default();
        for _ in 0..100 {
            let number = standing.begin();
            assert!(!fail(&mut standing, number, 7, FailureCause::Refused));
        }
    }
}
