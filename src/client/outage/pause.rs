//! One pause of a model: what its failures show so far, and when to probe again.

use std::time::Duration;

use tokio::time::Instant;

use super::gate::{Gate, OutageProbe, PauseEnding};
use crate::client::provider::{Fault, OutageSign};

const FIRST_PROBE_AFTER: Duration = Duration::from_millis(250);
const MOST_PROBE_DOUBLINGS: u32 = 4;
/// A server that is surely down does no work for a probe and bills none, so it is asked more often.
const LONGEST_DELAY_OF_A_FREE_PROBE: Duration = Duration::from_secs(1);
/// Failures that end sooner than this are no outage, and the user is not told of them.
const SHORTEST_OUTAGE: Duration = Duration::from_secs(1);
/// One case cannot show whether the server is down or only chokes on that case, so it is waited for no longer.
const LONGEST_DOUBT: Duration = Duration::from_secs(60);

/// An attempt that has failed as it would in an outage.
pub struct Setback<'a> {
    pub fault: &'a Fault,
    pub sign: OutageSign,
    /// This is equal for the calls of one case.
    pub case: u64,
    /// Whether the call has failed while the model answered others, and so says nothing about the model.
    pub is_discredited: bool,
    pub probe_turn: Option<OutageProbe>,
}

pub struct Pause {
    pub gate: Gate,
    pub since: Instant,
    pub last_sign: OutageSign,
    evidence: Evidence,
    first_case: u64,
    failed_probes: u32,
    /// Whether it has lasted, with no call left in flight that may yet be answered.
    is_worth_telling: bool,
}

/// How much speaks for an outage, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    OneCase,
    SeveralCases,
    /// Several cases have failed, and so has a later probe or else everything in flight has timed out.
    Lasting,
    Certain,
}

impl Pause {
    pub fn new(first: &Setback) -> Self {
        Self {
            gate: Gate::new(FIRST_PROBE_AFTER.max(first.fault.retry_after.unwrap_or_default())),
            since: Instant::now(),
            last_sign: first.sign,
            evidence: Evidence::OneCase,
            first_case: first.case,
            failed_probes: 0,
            is_worth_telling: false,
        }
    }

    /// Returns how the pause ends, if it ends with this. `in_flight` counts the attempts from before the pause.
    pub fn take_in(&mut self, setback: Setback, in_flight: usize, longest_wait: Duration) -> Option<PauseEnding> {
        let lasted = self.since.elapsed();
        let has_lasted = lasted >= SHORTEST_OUTAGE.min(longest_wait);
        let all_have_timed_out = setback.sign == OutageSign::TimedOut && in_flight == 0;
        self.last_sign = setback.sign;
        if setback.sign.is_certain() {
            self.evidence = Evidence::Certain;
        } else if setback.case != self.first_case && !setback.is_discredited {
            self.evidence = self.evidence.max(Evidence::SeveralCases);
        }
        let is_a_late_probe = has_lasted && setback.probe_turn.is_some();
        if self.evidence == Evidence::SeveralCases && (is_a_late_probe || all_have_timed_out) {
            self.evidence = Evidence::Lasting;
        }
        self.is_worth_telling |= match self.evidence {
            Evidence::Certain => has_lasted,
            Evidence::Lasting => in_flight == 0,
            Evidence::OneCase | Evidence::SeveralCases => is_a_late_probe && in_flight == 0,
        };

        let probe_turn = setback.probe_turn?;
        self.failed_probes += 1;
        let mut delay = FIRST_PROBE_AFTER * (1 << self.failed_probes.min(MOST_PROBE_DOUBLINGS));
        if setback.sign.is_certain() {
            delay = delay.min(LONGEST_DELAY_OF_A_FREE_PROBE);
        }
        // The last probe goes as the wait runs out.
        delay = delay.min(longest_wait.saturating_sub(lasted));
        probe_turn.hand_on_after(delay.max(setback.fault.retry_after.unwrap_or_default()));
        if self.is_an_outage() && lasted >= longest_wait {
            Some(PauseEnding::WaitRanOut(Box::new(setback.fault.clone())))
        } else if !self.is_an_outage() && lasted >= LONGEST_DOUBT.min(longest_wait) {
            Some(PauseEnding::Unproven)
        } else {
            None
        }
    }

    /// Returns how the pause ends now that a request has been answered, if it does.
    pub fn after_an_answer(&self, sent_at: Instant) -> Option<PauseEnding> {
        // A server that is shutting down takes no new request, but finishes those that it has.
        if self.evidence == Evidence::Certain && sent_at < self.since {
            return None;
        }
        Some(if self.is_an_outage() { PauseEnding::OutageIsOver } else { PauseEnding::FalseAlarm })
    }

    pub fn is_worth_telling(&self) -> bool {
        self.is_worth_telling
    }

    fn is_an_outage(&self) -> bool {
        self.evidence >= Evidence::Lasting
    }
}
