//! Decides what follows an attempt that failed: another attempt, the call's failure, or the end of the run.

use std::time::Duration;

use super::advice::{Advice, blocked, misconfigured};
use super::tally::AttemptTally;
use crate::client::endpoint_state::EndpointHealth;
use crate::client::limit::Prospect;
use crate::client::provider::{Fault, FaultKind, Misconfiguration};
use crate::client::route::Route;
use crate::client::stop::StopReason;
use crate::domain::model::ReplyFormat;
use crate::domain::record::Reason;

/// A longer wait is the user's to decide on.
pub const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

/// An endpoint that has never answered gets this many attempts, or this long, before its address is blamed.
const FIRST_CONTACT_ATTEMPTS: u32 = 3;
const FIRST_CONTACT_TIME: Duration = Duration::from_secs(5);

/// After this many failures, an HTTP 500 may be a server's way of refusing the format.
const FAILURES_BEFORE_A_500_IS_SUSPECT: u32 = 2;

const RETRY_AT_ONCE: NextStep = NextStep::RetryAfter(Duration::ZERO);

pub struct FailedAttempt<'a> {
    pub fault: &'a Fault,
    pub prospect: Prospect,
    pub had_stream_options: bool,
}

pub enum NextStep {
    RetryAfter(Duration),
    Fail(Reason),
    Stop(StopReason),
}

/// It also notes what the fault shows about the call, the model and the endpoint.
pub fn next_step(route: &Route, attempt: &FailedAttempt, tally: &mut AttemptTally) -> NextStep {
    let fault = attempt.fault;
    if !matches!(fault.kind, FaultKind::Unreachable | FaultKind::Garbled) {
        route.endpoint.note_answer();
    }
    if let Some(plainer) = plainer_format(route, fault, tally) {
        tally.format = Some(plainer);
        return RETRY_AT_ONCE;
    }
    if let Some(wait) = fault.retry_after
        && wait > LONGEST_RETRY_AFTER
        && fault.kind != FaultKind::OutOfCredit
    {
        let minutes = wait.as_secs().div_ceil(60);
        return NextStep::Stop(blocked(route, fault, Advice::AsksForALongWait { minutes }));
    }
    match fault.kind {
        FaultKind::StreamOptionsRefused if attempt.had_stream_options => {
            route.learned().takes_stream_options = false;
            RETRY_AT_ONCE
        }
        FaultKind::FormatRefused if route.has_fixed_format() => {
            NextStep::Stop(misconfigured(route, fault, Misconfiguration::Parameter))
        }
        FaultKind::FormatRefused | FaultKind::StreamOptionsRefused => NextStep::Fail(Reason::CallFailed),
        FaultKind::Misconfigured(part) => after_misconfiguration(route, fault, part),
        FaultKind::OutOfCredit => NextStep::Stop(blocked(route, fault, Advice::TopUp)),
        FaultKind::Rejected(reason) => NextStep::Fail(reason),
        FaultKind::Throttled if attempt.prospect == Prospect::Futile => {
            NextStep::Stop(blocked(route, fault, Advice::CheckTheQuota))
        }
        FaultKind::Throttled if tally.is_starved(&route.endpoint.settings) => NextStep::Fail(Reason::CallFailed),
        // The limiter does the waiting.
        FaultKind::Throttled => RETRY_AT_ONCE,
        FaultKind::Busy | FaultKind::Interrupted | FaultKind::Unreachable | FaultKind::Garbled => {
            after_passing_fault(route, fault, tally)
        }
    }
}

/// Steps from a schema to plain JSON to text. A refusal that names no cause is tried too, until one format has worked,
/// but only the success that follows it changes the format for other calls.
fn plainer_format(route: &Route, fault: &Fault, tally: &AttemptTally) -> Option<ReplyFormat> {
    if route.has_fixed_format() {
        return None;
    }
    let plainer = match tally.format? {
        ReplyFormat::JsonSchema => ReplyFormat::JsonObject,
        ReplyFormat::JsonObject => ReplyFormat::Text,
        ReplyFormat::Text => return None,
    };
    let mut learned = route.learned();
    if fault.kind == FaultKind::FormatRefused {
        learned.format = learned.format.max(plainer);
        return Some(plainer);
    }
    let is_vague = fault.kind == FaultKind::Rejected(Reason::CallFailed)
        || fault.kind == FaultKind::Misconfigured(Misconfiguration::Parameter)
        || (fault.status == Some(500) && tally.failures >= FAILURES_BEFORE_A_500_IS_SUSPECT);
    if is_vague && !learned.format_is_confirmed { Some(plainer) } else { None }
}

fn after_misconfiguration(route: &Route, fault: &Fault, part: Misconfiguration) -> NextStep {
    let may_be_the_item = part == Misconfiguration::Parameter || fault.status == Some(403);
    if may_be_the_item && route.learned().has_replied {
        let health = route.endpoint.count_failed_call();
        if health == EndpointHealth::Up {
            return NextStep::Fail(Reason::CallFailed);
        }
    }
    NextStep::Stop(misconfigured(route, fault, part))
}

fn after_passing_fault(route: &Route, fault: &Fault, tally: &mut AttemptTally) -> NextStep {
    let endpoint = &route.endpoint;
    let backoff = tally.count_failure(&endpoint.settings, fault.retry_after);
    let first_contact_is_over =
        backoff.is_none() || tally.failures >= FIRST_CONTACT_ATTEMPTS || tally.time_spent >= FIRST_CONTACT_TIME;
    if first_contact_is_over && !endpoint.has_answered() {
        return NextStep::Stop(misconfigured(route, fault, Misconfiguration::Address));
    }
    if let Some(backoff) = backoff {
        return NextStep::RetryAfter(backoff);
    }
    match endpoint.count_failed_call() {
        EndpointHealth::Up => NextStep::Fail(Reason::CallFailed),
        EndpointHealth::Down => NextStep::Stop(blocked(route, fault, Advice::CheckTheServer)),
    }
}
