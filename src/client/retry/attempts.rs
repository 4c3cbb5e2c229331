//! Sends a call again and again, until it has an outcome or the run stops.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde_json::{Map, Value};
use tokio::sync::SemaphorePermit;
use tokio::time::Instant;

use super::clearance::{Clearance, Conduct, wait_for_clearance};
use super::next_step::{FailedAttempt, LONGEST_RETRY_AFTER, NextStep, next_step};
use super::outage_wait::{Blame, OutageWait};
use super::tally::AttemptTally;
use crate::client::budget::{Budget, Hold};
use crate::client::call::Call;
use crate::client::call_notes::CallNote;
use crate::client::endpoint_state::EndpointState;
use crate::client::limit::{Admission, Prospect};
use crate::client::masking;
use crate::client::outage::Suspicion;
use crate::client::provider::{Fault, FaultKind, OutageSign};
use crate::client::queue::Reservation;
use crate::client::replicas::ChosenReplica;
use crate::client::route::Route;
use crate::client::sent::{FailureCause, SentCall};
use crate::client::stop::Stop;
use crate::domain::chat::{Reply, Usage};
use crate::domain::model::ReplyFormat;
use crate::domain::record::{Failure, Outcome, Reason};

/// A request that has been sent, and what came of it.
struct Attempt<'route> {
    /// It is given up while the call waits out an outage.
    slot: Option<SemaphorePermit<'route>>,
    body: Map<String, Value>,
    result: Result<Reply, Fault>,
    latency: Duration,
    prospect: Prospect,
    /// This holds only if its own replica has failed.
    another_replica_is_up: bool,
    suspicion: Option<Suspicion>,
}

/// How an attempt stands with the endpoint's limits once it is over.
struct Settlement {
    /// The tokens that it counts for, if they are known.
    charged_tokens: Option<u64>,
    prospect: Prospect,
}

/// Returns `None` when the run stops before the call has an outcome or a bill.
pub async fn send<'route>(
    route: &'route Route,
    call: &Call,
    budget: Option<&Budget>,
    stop: &Stop,
    conduct: Conduct<'_>,
) -> Option<SentCall<'route>> {
    let mut tally = AttemptTally::new(call);
    if let Some(sent) = attempt_until_done(route, call, budget, stop, conduct, &mut tally).await {
        return Some(sent);
    }
    let unfinished = unfinished(route.body(call, tally.format), &tally);
    if unfinished.has_billed_failures() {
        return Some(unfinished);
    }
    if unfinished.attempts > 0 {
        stop.count_unfinished_call();
    }
    None
}

fn unfinished<'route>(body: Map<String, Value>, tally: &AttemptTally) -> SentCall<'route> {
    let AttemptTally { format, attempts, wasted, at_risk, .. } = *tally;
    SentCall { format, attempts, wasted, at_risk, ..SentCall::unfinished(body) }
}

/// The call ends here, since its next attempt needs a new session.
fn with_its_session_lost<'route>(
    fault: &Fault,
    cause: FailureCause,
    latency: Duration,
    unfinished: SentCall<'route>,
) -> SentCall<'route> {
    let outcome = Outcome::Failure(Failure::new(Reason::CallFailed, fault.problem.clone()));
    SentCall { outcome, cause, latency, ..unfinished }
}

async fn attempt_until_done<'route>(
    route: &'route Route,
    call: &Call,
    budget: Option<&Budget>,
    stop: &Stop,
    conduct: Conduct<'_>,
    tally: &mut AttemptTally,
) -> Option<SentCall<'route>> {
    let mut probe_turn = stop.unless(route.probe_turn(call, conduct.gives_way)).await?;
    let mut outage_wait = OutageWait::new(route, call, stop, conduct.in_an_outage);
    loop {
        let clearance = wait_for_clearance(route, call, budget, stop, conduct, &mut outage_wait).await?;
        let Attempt { mut slot, body, result, latency, prospect, another_replica_is_up, suspicion } =
            attempt_once(route, call, clearance, conduct.note, &mut outage_wait, tally).await?;
        let format = tally.format;
        let fault = result.as_ref().err();

        let can_move = another_replica_is_up && fault.is_some_and(is_the_replicas_fault);
        if can_move && call.session().is_none() {
            continue;
        }
        // A session cannot move to that replica, but a new one can be opened there.
        let is_session_lost = call.session().is_some() && (can_move || fault.is_some_and(Fault::may_have_been_taken));
        if let (Some(suspicion), Some(fault)) = (suspicion, fault) {
            slot = None;
            // Only other cases can show an outage, so they must not wait for this call to find the format.
            probe_turn = None;
            if outage_wait.blame(suspicion).await? == Blame::TheServer {
                tally.excuse_attempt(latency);
                if !is_session_lost {
                    continue;
                }
                let cause = FailureCause::SessionLostInAnOutage;
                return Some(with_its_session_lost(fault, cause, latency, unfinished(body, tally)));
            }
        }

        let mut cause = FailureCause::Other;
        let outcome = match result {
            Ok(reply) => {
                learn_from_reply(route, format);
                Outcome::Reply(reply)
            }
            Err(fault) => {
                let attempt = FailedAttempt { fault: &fault, prospect, body: &body, role: conduct.role };
                match next_step(route, &attempt, tally) {
                    NextStep::Refuse(reason) => {
                        cause = FailureCause::Refused;
                        Outcome::Failure(Failure::new(reason, fault.problem))
                    }
                    NextStep::GiveUp => Outcome::Failure(Failure::new(Reason::CallFailed, fault.problem)),
                    NextStep::Stop(reason) => {
                        stop.raise(reason);
                        return None;
                    }
                    NextStep::RetryAfter(backoff) if is_session_lost => {
                        drop(slot);
                        stop.unless(tokio::time::sleep(backoff)).await;
                        let cause = FailureCause::SessionLost;
                        return Some(with_its_session_lost(&fault, cause, latency, unfinished(body, tally)));
                    }
                    NextStep::RetryAfter(backoff) => {
                        // The calls that wait for the probe need not sit out its backoff.
                        if !backoff.is_zero() && probe_turn.is_some() {
                            probe_turn = None;
                            route.learned().is_probed = true;
                        }
                        drop(slot);
                        stop.unless(tokio::time::sleep(backoff)).await?;
                        continue;
                    }
                }
            }
        };
        // A refused call has not shown which format works. The next goes alone too, or all would try every format.
        if probe_turn.is_some() && cause != FailureCause::Refused {
            route.learned().is_probed = true;
        }
        let AttemptTally { attempts, wasted, at_risk, .. } = *tally;
        return Some(SentCall { outcome, cause, body, format, attempts, latency, wasted, at_risk, slot });
    }
}

/// Sends one request, and has it counted by all that count. Returns `None` if it cannot be noted, and so is not sent.
async fn attempt_once<'route>(
    route: &'route Route,
    call: &Call,
    clearance: Clearance<'route, '_>,
    note: Option<&CallNote<'_>>,
    outage_wait: &mut OutageWait<'_>,
    tally: &mut AttemptTally,
) -> Option<Attempt<'route>> {
    let endpoint = &route.endpoint;
    let Clearance { slot, hold, admission, reservation } = clearance;
    if let Some(note) = note {
        note.put(tally.most_billed() + route.most_usage(call))?;
    }

    // Another call may have learned meanwhile that only a plainer format will do.
    tally.format = tally.format.map(|format| format.max(route.learned().format));
    let body = route.body(call, tally.format);
    let timeout = endpoint.settings.timeout().min(tally.time_left(&endpoint.settings));
    let sent_at = Instant::now();
    let replica = endpoint.replicas.choose(call.affinity(), call.session());
    endpoint.requests.fetch_add(1, Relaxed);
    let in_flight = route.availability.begin_attempt();
    let mut result = replica.provider().send(&body, call.session(), timeout).await;
    let latency = sent_at.elapsed();
    masking::mask_result(call, &mut result);
    tally.count_attempt(sent_at, latency);

    let fault = result.as_ref().err();
    let another_replica_is_up = release(replica, fault);
    let suspicion = outage_wait.end_attempt(in_flight, fault, another_replica_is_up);
    let Settlement { charged_tokens, prospect } = settle(route, call, &result, admission, hold, tally);
    if let Some(note) = note
        && fault.is_some()
    {
        // Should this fail, the higher note stays, and the run stops.
        note.put(tally.most_billed());
    }
    if let Some(reservation) = reservation {
        let fault_kind = fault.map(|fault| fault.kind);
        tell_other_workers(endpoint, reservation, fault_kind, charged_tokens).await;
    }
    Some(Attempt { slot: Some(slot), body, result, latency, prospect, another_replica_is_up, suspicion })
}

/// Returns whether the replica has failed while another is up.
fn release(replica: ChosenReplica, fault: Option<&Fault>) -> bool {
    use FaultKind::{Busy, Garbled, Interrupted, Unreachable};
    if fault.is_some_and(|fault| matches!(fault.kind, Unreachable | Garbled | Busy | Interrupted)) {
        return replica.failed();
    }
    replica.answered();
    false
}

/// Such a fault costs the call no attempt where another replica is up.
fn is_the_replicas_fault(fault: &Fault) -> bool {
    fault.kind == FaultKind::Garbled || fault.outage_sign().is_some_and(OutageSign::is_certain)
}

/// Gives the limiter, and then the budget, the attempt's real use.
fn settle(
    route: &Route,
    call: &Call,
    result: &Result<Reply, Fault>,
    admission: Admission,
    hold: Option<Hold>,
    tally: &mut AttemptTally,
) -> Settlement {
    let endpoint = &route.endpoint;
    let mut known_usage = None;
    let mut at_risk = Usage::default();
    match result {
        Ok(reply) => {
            let usage = reply.usage_or_estimate(call.prompt_estimate);
            route.learned().gauge.observe(call.prompt_estimate, usage);
            known_usage = Some(usage);
        }
        Err(fault) if fault.kind == FaultKind::Throttled => {
            endpoint.throttled.fetch_add(1, Relaxed);
            let retry_after = fault.retry_after.map(|wait| wait.min(LONGEST_RETRY_AFTER));
            let prospect = endpoint.limiter.throttled(admission, retry_after);
            return Settlement { charged_tokens: Some(0), prospect };
        }
        Err(Fault { usage: Some(usage), .. }) => {
            tally.wasted = tally.wasted + *usage;
            known_usage = Some(*usage);
        }
        Err(fault) if fault.may_have_been_billed() => {
            at_risk = route.most_usage(call);
            tally.at_risk = tally.at_risk + at_risk;
        }
        Err(_) => {}
    }
    let charged_tokens = known_usage.map(|usage| route.charged_tokens(usage));
    endpoint.limiter.settle(admission, charged_tokens);
    if let Some(hold) = hold {
        hold.spend(&route.model, known_usage.unwrap_or(at_risk));
    }
    Settlement { charged_tokens, prospect: Prospect::WorthWaiting }
}

async fn tell_other_workers(
    endpoint: &EndpointState,
    reservation: Reservation,
    fault_kind: Option<FaultKind>,
    charged_tokens: Option<u64>,
) {
    let Some(shared_limits) = &endpoint.shared_limits else { return };
    if fault_kind == Some(FaultKind::Throttled) {
        shared_limits.pause(endpoint.limiter.pause_left()).await;
    }
    if let Some(tokens) = charged_tokens {
        shared_limits.settle(reservation, tokens).await;
    }
}

pub fn learn_from_reply(route: &Route, format: Option<ReplyFormat>) {
    route.endpoint.note_reply();
    let mut learned = route.learned();
    learned.has_replied = true;
    if let Some(format) = format {
        learned.format = learned.format.max(format);
        learned.format_is_confirmed = true;
    }
}
