//! The one retry loop. Every attempt goes through the limits and the budget.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde_json::{Map, Value};
use tokio::sync::SemaphorePermit;
use tokio::time::Instant;

use super::budget::{Budget, Hold};
use super::call::Call;
use super::route::Route;
use super::stop::{Stop, StopReason};
use crate::chat::Reply;
use crate::limit::Ticket;
use crate::model::ReplyFormat;
use crate::provider::{Fault, FaultKind, Setting};
use crate::record::{Failure, Outcome, Reason};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

/// A longer wait is the user's to decide on.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

/// An endpoint that has never answered gets this many attempts, or this long, before its address is blamed.
const FIRST_CONTACT: (u32, Duration) = (3, Duration::from_secs(5));

pub struct Sent<'a> {
    pub outcome: Outcome,
    pub body: Map<String, Value>,
    pub format: Option<ReplyFormat>,
    pub attempts: u32,
    pub latency: Duration,
    /// Kept until the record is written, so that a crash repeats no more calls than were in flight.
    pub slot: SemaphorePermit<'a>,
}

enum Next {
    Retry(Duration),
    Fail(Reason),
    Stop(StopReason),
}

struct Tries<'a> {
    route: &'a Route,
    format: Option<ReplyFormat>,
    attempts: u32,
    /// Attempts that failed; waiting one's turn after a 429 is not a failure.
    failures: u32,
    first_sent: Option<Instant>,
    /// Time in attempts and backoffs, without the time in the limiter's queue.
    spent: Duration,
}

/// `None` when the run stops before the call has an outcome.
pub async fn send<'a>(route: &'a Route, call: &Call, budget: Option<&Budget>, stop: &Stop) -> Option<Sent<'a>> {
    let link = &route.link;
    let mut probe = stop.unless(route.probe_turn(call)).await?;
    let format = call.schema.as_ref().map(|_| ReplyFormat::JsonSchema);
    let mut tries = Tries { route, format, attempts: 0, failures: 0, first_sent: None, spent: Duration::ZERO };
    loop {
        let slot = stop.unless(link.limiter.slot()).await?;
        let mut hold = None;
        if let Some(budget) = budget {
            hold = stop.unless(budget.hold(route.most_cost(call))).await?;
            if hold.is_none() {
                stop.raise(StopReason::Budget(budget.limit));
            }
        }
        let ticket = stop.unless(link.limiter.admit(|| route.demand(call))).await?;

        tries.format = tries.format.map(|format| format.max(route.learned().format));
        let (body, format) = (route.body(call, tries.format), tries.format);
        let sent = Instant::now();
        let result = link.provider.send(&body, link.settings.timeout().min(tries.time_left())).await;
        let latency = sent.elapsed();
        tries.count(sent, latency);

        let is_futile = settle(route, call, &result, ticket, hold);
        let outcome = match result {
            Ok(reply) => {
                tries.succeeded();
                Outcome::Reply(reply)
            }
            Err(fault) => match tries.after(&fault, is_futile, body.contains_key("stream_options")) {
                Next::Fail(reason) => Outcome::Failure(Failure { reason, message: fault.message, usage: fault.usage }),
                Next::Stop(reason) => {
                    stop.raise(reason);
                    return None;
                }
                Next::Retry(backoff) => {
                    if !backoff.is_zero() && probe.take().is_some() {
                        route.learned().is_probed = true;
                    }
                    drop(slot);
                    stop.unless(tokio::time::sleep(backoff)).await?;
                    continue;
                }
            },
        };
        route.learned().is_probed |= probe.is_some();
        return Some(Sent { outcome, body, format, attempts: tries.attempts, latency, slot });
    }
}

/// Gives the limiter and the budget the attempt's real use. Returns whether waiting out 429s has become futile.
fn settle(route: &Route, call: &Call, result: &Result<Reply, Fault>, ticket: Ticket, hold: Option<Hold>) -> bool {
    let limiter = &route.link.limiter;
    let usage = match result {
        Ok(reply) => {
            let usage = reply.usage_or_estimate(call.prompt_estimate);
            route.learned().gauge.observe(call.prompt_estimate, usage);
            Some(usage)
        }
        Err(fault) if fault.kind == FaultKind::Throttled => {
            return limiter.throttled(ticket, fault.retry_after.map(|wait| wait.min(LONGEST_RETRY_AFTER)));
        }
        Err(fault) => fault.usage,
    };
    limiter.settle(ticket, usage.map(|usage| route.charged(usage)));
    let may_be_billed = usage.is_some() || result.as_ref().is_err_and(|fault| fault.kind == FaultKind::Interrupted);
    if let Some(hold) = hold.filter(|_| may_be_billed) {
        hold.spend(usage.map(|usage| route.cost(usage)));
    }
    false
}

impl Tries<'_> {
    fn time_left(&self) -> Duration {
        self.route.link.settings.deadline().saturating_sub(self.spent)
    }

    fn count(&mut self, sent: Instant, latency: Duration) {
        self.attempts += 1;
        self.first_sent.get_or_insert(sent);
        self.spent += latency;
    }

    fn succeeded(&self) {
        self.route.heard_from();
        self.route.link.failed_in_a_row.store(0, Relaxed);
        if let Some(format) = self.format {
            let mut learned = self.route.learned();
            (learned.format, learned.format_is_confirmed) = (learned.format.max(format), true);
        }
    }

    fn after(&mut self, fault: &Fault, is_futile: bool, sent_stream_options: bool) -> Next {
        let route = self.route;
        let misconfigured = |setting| Next::Stop(StopReason::Misconfigured(route.advice(setting, &fault.message)));
        let blocked = |advice: &str| {
            let problem = fault.message.trim_end_matches('.');
            Next::Stop(StopReason::Blocked(format!("{} at {}: {problem}. {advice}", route.name, route.model.endpoint)))
        };
        if !matches!(fault.kind, FaultKind::Unreachable | FaultKind::Garbled) {
            route.heard_from();
        }
        if self.try_plainer_format(fault.kind) {
            return Next::Retry(Duration::ZERO);
        }
        match fault.kind {
            FaultKind::StreamOptionsRefused if sent_stream_options => {
                route.learned().takes_stream_options = false;
                Next::Retry(Duration::ZERO)
            }
            FaultKind::FormatRefused if route.model.sampling.response_format.is_some() => {
                misconfigured(Setting::Parameter)
            }
            FaultKind::FormatRefused | FaultKind::StreamOptionsRefused => Next::Fail(Reason::CallFailed),
            FaultKind::Misconfigured(setting) => misconfigured(setting),
            FaultKind::OutOfCredit => blocked("The account is out of credit or quota; top it up"),
            FaultKind::Rejected(reason) => Next::Fail(reason),
            FaultKind::Throttled => match fault.retry_after.filter(|wait| *wait > LONGEST_RETRY_AFTER) {
                Some(wait) => blocked(&format!("It asks for a wait of {} minutes", wait.as_secs().div_ceil(60))),
                None if is_futile => blocked("It has refused every request for over a minute; check the quota"),
                None if self.is_starved() => Next::Fail(Reason::CallFailed),
                None => Next::Retry(Duration::ZERO),
            },
            FaultKind::Busy | FaultKind::Interrupted | FaultKind::Unreachable | FaultKind::Garbled => {
                let backoff = self.back_off(fault.retry_after);
                let is_stranger = !route.link.has_answered.load(Relaxed);
                if is_stranger
                    && (backoff.is_none() || self.failures >= FIRST_CONTACT.0 || self.spent >= FIRST_CONTACT.1)
                {
                    return misconfigured(Setting::Address);
                }
                match backoff {
                    Some(backoff) => Next::Retry(backoff),
                    None if self.endpoint_is_down() => blocked("Call after call has failed; check the server"),
                    None => Next::Fail(Reason::CallFailed),
                }
            }
        }
    }

    /// Steps from a schema to plain JSON to text. A refusal that names no cause is tried too, until one format has
    /// worked, but only the success that follows it changes the format for other calls.
    fn try_plainer_format(&mut self, kind: FaultKind) -> bool {
        let mut learned = self.route.learned();
        let is_vague =
            matches!(kind, FaultKind::Rejected(Reason::CallFailed) | FaultKind::Misconfigured(Setting::Parameter));
        let may_be_the_format = kind == FaultKind::FormatRefused || (is_vague && !learned.format_is_confirmed);
        let plainer = match self.format {
            _ if !may_be_the_format || self.route.model.sampling.response_format.is_some() => return false,
            Some(ReplyFormat::JsonSchema) => ReplyFormat::JsonObject,
            Some(ReplyFormat::JsonObject) => ReplyFormat::Text,
            Some(ReplyFormat::Text) | None => return false,
        };
        self.format = Some(plainer);
        if kind == FaultKind::FormatRefused {
            learned.format = learned.format.max(plainer);
        }
        true
    }

    /// Counts a failure. `None` when the attempts or the deadline are used up.
    fn back_off(&mut self, retry_after: Option<Duration>) -> Option<Duration> {
        let ceiling = FIRST_BACKOFF.saturating_mul(1 << self.failures.min(10)).min(LONGEST_BACKOFF);
        let backoff = ceiling.mul_f64(rand::random_range(0.5..=1.0)).max(retry_after.unwrap_or_default());
        self.failures += 1;
        if self.failures >= self.route.link.settings.max_attempts || backoff >= self.time_left() {
            return None;
        }
        self.spent += backoff;
        Some(backoff)
    }

    /// Whether this call keeps getting 429s while others pass.
    fn is_starved(&self) -> bool {
        let settings = &self.route.link.settings;
        self.attempts >= settings.max_attempts
            && self.first_sent.is_some_and(|sent| sent.elapsed() >= settings.deadline())
    }

    fn endpoint_is_down(&self) -> bool {
        let link = &self.route.link;
        // More than all the jobs under way, so that one bad stretch of cases does not pass for an outage.
        link.failed_in_a_row.fetch_add(1, Relaxed) + 1 >= (4 * link.settings.concurrency).max(32)
    }
}
