//! Decides what follows an attempt that failed: another attempt, the call's failure, or the end of the run.

use std::time::Duration;

use serde_json::{Map, Value};

use super::advice::{Advice, blocked, misconfigured};
use super::tally::AttemptTally;
use crate::client::limit::Prospect;
use crate::client::provider::{Fault, FaultKind, Misconfiguration};
use crate::client::route::Route;
use crate::client::stop::StopReason;
use crate::domain::callee::CalleeRole;
use crate::domain::model::ReplyFormat;
use crate::domain::record::Reason;

/// A longer wait is the user's to decide on.
pub const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

/// An endpoint that has never answered gets this many attempts, or this long, before its address is blamed.
pub const FIRST_CONTACT_ATTEMPTS: u32 = 3;
const FIRST_CONTACT_TIME: Duration = Duration::from_secs(5);

/// After this many failures, an HTTP 500 may be a server's way of refusing the format.
const FAILURES_BEFORE_A_500_IS_SUSPECT: u32 = 2;

const RETRY_AT_ONCE: NextStep = NextStep::RetryAfter(Duration::ZERO);

pub struct FailedAttempt<'a> {
    pub fault: &'a Fault,
    pub prospect: Prospect,
    pub body: &'a Map<String, Value>,
    pub role: Option<CalleeRole>,
}

pub enum NextStep {
    RetryAfter(Duration),
    /// The call fails, since the server would only turn it down again.
    Refuse(Reason),
    /// The call fails, since its attempts or its time are used up.
    GiveUp,
    Stop(StopReason),
}

/// It also notes what the fault shows about the call, the model and the endpoint.
pub fn next_step(route: &Route, attempt: &FailedAttempt, tally: &mut AttemptTally) -> NextStep {
    let fault = attempt.fault;
    if !matches!(fault.kind, FaultKind::Unreachable | FaultKind::Garbled) {
        route.endpoint.note_answer();
    }
    if let Some(plainer) = plainer_format(route, attempt, tally) {
        tally.format = Some(plainer);
        return RETRY_AT_ONCE;
    }
    if let Some(wait) = fault.retry_after
        && wait > LONGEST_RETRY_AFTER
        && fault.kind != FaultKind::OutOfCredit
    {
        let minutes = wait.as_secs().div_ceil(60);
        return NextStep::Stop(blocked(route, attempt.role, fault, Advice::AsksForALongWait { minutes }));
    }
    match fault.kind {
        FaultKind::StreamOptionsRefused if attempt.body.contains_key("stream_options") => {
            route.learned().takes_stream_options = false;
            RETRY_AT_ONCE
        }
        FaultKind::FormatRefused if route.has_fixed_format() => {
            NextStep::Stop(misconfigured(route, attempt.role, fault, Misconfiguration::Parameter))
        }
        // The summary warns of verdicts that came without probabilities.
        FaultKind::LogprobsRefused if attempt.body.contains_key("logprobs") && !route.has_fixed_logprobs() => {
            route.learned().gives_logprobs = false;
            RETRY_AT_ONCE
        }
        // The config asks for them, or the server has listed them beside another parameter that it refuses.
        FaultKind::LogprobsRefused => after_misconfiguration(route, attempt, Misconfiguration::Parameter, tally),
        FaultKind::FormatRefused | FaultKind::StreamOptionsRefused => NextStep::Refuse(Reason::CallFailed),
        FaultKind::Misconfigured(part) => after_misconfiguration(route, attempt, part, tally),
        FaultKind::OutOfCredit => NextStep::Stop(blocked(route, attempt.role, fault, Advice::TopUp)),
        // An item that is `truncated` is laid at the candidate's door.
        FaultKind::Rejected(Reason::Truncated) if attempt.role == Some(CalleeRole::Judge) => {
            NextStep::Refuse(Reason::JudgeFailed)
        }
        FaultKind::Rejected(reason) => NextStep::Refuse(reason),
        FaultKind::Throttled if attempt.prospect == Prospect::Futile => {
            NextStep::Stop(blocked(route, attempt.role, fault, Advice::CheckTheQuota))
        }
        FaultKind::Throttled if tally.is_starved(&route.endpoint.settings) => NextStep::GiveUp,
        // The limiter does the waiting.
        FaultKind::Throttled => RETRY_AT_ONCE,
        FaultKind::Busy | FaultKind::Interrupted | FaultKind::Unreachable | FaultKind::Garbled => {
            after_passing_fault(route, attempt, tally)
        }
    }
}

/// Steps from a schema to plain JSON to text. A refusal that names no cause is tried too, until one format has worked,
/// but only the success that follows it changes the format for other calls.
fn plainer_format(route: &Route, attempt: &FailedAttempt, tally: &AttemptTally) -> Option<ReplyFormat> {
    let fault = attempt.fault;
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
        || (fault.kind == FaultKind::LogprobsRefused && !attempt.body.contains_key("logprobs"))
        || (fault.status == Some(500) && tally.failures >= FAILURES_BEFORE_A_500_IS_SUSPECT);
    if is_vague && !learned.format_is_confirmed { Some(plainer) } else { None }
}

fn after_misconfiguration(
    route: &Route,
    attempt: &FailedAttempt,
    part: Misconfiguration,
    tally: &mut AttemptTally,
) -> NextStep {
    let fault = attempt.fault;
    let has_replied = route.learned().has_replied;
    let may_be_the_item = part == Misconfiguration::Parameter || fault.status == Some(403);
    if has_replied && may_be_the_item {
        return NextStep::Refuse(Reason::CallFailed);
    }
    // A gateway has the same words for a model that it does not know and for one whose servers are down for now.
    let may_pass = part == Misconfiguration::ModelName && fault.status == Some(503);
    // A description that has fitted other replies is not what is wrong with this one.
    if has_replied && (may_pass || part == Misconfiguration::Application) {
        return after_passing_fault(route, attempt, tally);
    }
    NextStep::Stop(misconfigured(route, attempt.role, fault, part))
}

fn after_passing_fault(route: &Route, attempt: &FailedAttempt, tally: &mut AttemptTally) -> NextStep {
    let fault = attempt.fault;
    let endpoint = &route.endpoint;
    let backoff = tally.count_failure(&endpoint.settings, fault.retry_after);
    let first_contact_is_over =
        backoff.is_none() || tally.failures >= FIRST_CONTACT_ATTEMPTS || tally.time_spent >= FIRST_CONTACT_TIME;
    if first_contact_is_over && !endpoint.has_answered() {
        return NextStep::Stop(misconfigured(route, attempt.role, fault, Misconfiguration::Address));
    }
    if let Some(backoff) = backoff {
        return NextStep::RetryAfter(backoff);
    }
    // Some gateways refuse inside a 200. It shows only in that the error lasts, from a model that has never replied.
    let is_a_refusal = fault.status == Some(200) && !route.learned().has_replied;
    if is_a_refusal { NextStep::Refuse(Reason::CallFailed) } else { NextStep::GiveUp }
}
