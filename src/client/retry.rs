//! The one retry loop. Every attempt goes through the limits and the budget.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};
use tokio::sync::SemaphorePermit;
use tokio::time::Instant;

use super::budget::{Budget, Hold};
use super::call::Call;
use super::limit::Ticket;
use super::provider::{Fault, FaultKind, Setting};
use super::route::Route;
use super::stop::{Stop, StopReason};
use crate::domain::chat::{Reply, Usage};
use crate::domain::model::ReplyFormat;
use crate::domain::record::{Failure, Outcome, Reason};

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
    pub wasted: Usage,
    pub at_risk: Usage,
    /// Kept until the record is written, so that a crash repeats no more calls than were in flight.
    pub slot: Option<SemaphorePermit<'a>>,
}

#[derive(Clone, Copy, Default)]
pub struct Conduct<'a> {
    /// Lets single requests go first.
    pub gives_way: bool,
    /// Asked just before each attempt, by a worker whose run may have stopped meanwhile.
    pub is_wanted: Option<&'a (dyn Fn() -> BoxFuture<'a, bool> + Sync)>,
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
    wasted: Usage,
    at_risk: Usage,
}

/// `None` when the run stops before the call has an outcome or a bill.
pub async fn send<'a>(
    route: &'a Route,
    call: &Call,
    budget: Option<&Budget>,
    stop: &Stop,
    conduct: Conduct<'_>,
) -> Option<Sent<'a>> {
    let format = call.schema.as_ref().map(|_| ReplyFormat::JsonSchema);
    let (wasted, at_risk) = Default::default();
    let mut tries =
        Tries { route, format, attempts: 0, failures: 0, first_sent: None, spent: Duration::ZERO, wasted, at_risk };
    if let Some(sent) = attempts(&mut tries, call, budget, stop, conduct).await {
        return Some(sent);
    }
    let Tries { format, attempts, wasted, at_risk, .. } = tries;
    let outcome = Outcome::Failure(Failure::new(Reason::NotRun, "the run stopped between attempts"));
    let sent = Sent {
        outcome,
        body: route.body(call, format),
        format,
        attempts,
        latency: Duration::ZERO,
        wasted,
        at_risk,
        slot: None,
    };
    (wasted + at_risk != Usage::default()).then_some(sent)
}

async fn attempts<'a>(
    tries: &mut Tries<'a>,
    call: &Call,
    budget: Option<&Budget>,
    stop: &Stop,
    conduct: Conduct<'_>,
) -> Option<Sent<'a>> {
    let (route, link) = (tries.route, &tries.route.link);
    let mut probe = stop.unless(route.probe_turn(call, conduct.gives_way)).await?;
    loop {
        let in_line = if conduct.gives_way { Some(stop.unless(link.back_door.lock()).await?) } else { None };
        let slot = stop.unless(link.limiter.slot()).await?;
        let mut hold = None;
        if let Some(budget) = budget {
            hold = stop.unless(budget.hold(budget.cost(&route.model, route.most_usage(call)))).await?;
            if hold.is_none() {
                stop.raise(StopReason::Budget(budget.limit));
            }
        }
        let ticket = stop.unless(link.limiter.admit(|| route.demand(call))).await?;

        let reservation = match &link.shared {
            Some(shared) => Some((shared, stop.unless(shared.admit(|| route.demand(call))).await?)),
            None => None,
        };
        drop(in_line);
        if let Some(is_wanted) = conduct.is_wanted
            && !stop.unless(is_wanted()).await?
        {
            return None;
        }
        tries.format = tries.format.map(|format| format.max(route.learned().format));
        let (body, format) = (route.body(call, tries.format), tries.format);
        let (sent, replica) = (Instant::now(), link.replicas.choose(call.affinity()));
        link.requests.fetch_add(1, Relaxed);
        let result = replica.provider().send(&body, link.settings.timeout().min(tries.time_left())).await;
        let latency = sent.elapsed();
        tries.count(sent, latency);

        let (charged, is_futile) = tries.settle(call, &result, ticket, hold);
        let kind = result.as_ref().err().map(|fault| fault.kind);
        if let Some((shared, reservation)) = reservation {
            if kind == Some(FaultKind::Throttled) {
                shared.pause(link.limiter.pause_left()).await;
            }
            if let Some(tokens) = charged {
                shared.settle(reservation, tokens).await;
            }
        }
        match kind {
            // Nothing was billed and another replica is there, so this is no failure of the call.
            Some(FaultKind::Unreachable | FaultKind::Garbled) => {
                if replica.failed() {
                    continue;
                }
            }
            Some(FaultKind::Busy | FaultKind::Interrupted) => _ = replica.failed(),
            _ => replica.answered(),
        }
        let outcome = match result {
            Ok(reply) => {
                tries.succeeded();
                Outcome::Reply(reply)
            }
            Err(fault) => match tries.after(&fault, is_futile, body.contains_key("stream_options")) {
                Next::Fail(reason) => Outcome::Failure(Failure::new(reason, fault.message)),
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
        let Tries { attempts, wasted, at_risk, .. } = *tries;
        return Some(Sent { outcome, body, format, attempts, latency, wasted, at_risk, slot: Some(slot) });
    }
}

impl Tries<'_> {
    /// Gives the limiter and the budget the attempt's real use. Returns the tokens that it counts for, if they are known,
    /// and whether waiting out 429s has become futile.
    fn settle(
        &mut self,
        call: &Call,
        result: &Result<Reply, Fault>,
        ticket: Ticket,
        hold: Option<Hold>,
    ) -> (Option<u64>, bool) {
        let (route, limiter) = (self.route, &self.route.link.limiter);
        let (usage, billed) = match result {
            Ok(reply) => {
                let usage = reply.usage_or_estimate(call.prompt_estimate);
                route.learned().gauge.observe(call.prompt_estimate, usage);
                (Some(usage), usage)
            }
            Err(fault) if fault.kind == FaultKind::Throttled => {
                route.link.throttled.fetch_add(1, Relaxed);
                return (
                    Some(0),
                    limiter.throttled(ticket, fault.retry_after.map(|wait| wait.min(LONGEST_RETRY_AFTER))),
                );
            }
            Err(Fault { usage: Some(usage), .. }) => {
                self.wasted = self.wasted + *usage;
                (Some(*usage), *usage)
            }
            Err(fault) => {
                let at_risk =
                    if fault.kind == FaultKind::Interrupted { route.most_usage(call) } else { Usage::default() };
                self.at_risk = self.at_risk + at_risk;
                (None, at_risk)
            }
        };
        let charged = usage.map(|usage| route.charged(usage));
        limiter.settle(ticket, charged);
        hold.into_iter().for_each(|hold| hold.spend(&route.model, billed));
        (charged, false)
    }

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
        self.route.learned().has_replied = true;
        if let Some(format) = self.format {
            let mut learned = self.route.learned();
            (learned.format, learned.format_is_confirmed) = (learned.format.max(format), true);
        }
    }

    fn after(&mut self, fault: &Fault, is_futile: bool, sent_stream_options: bool) -> Next {
        let route = self.route;
        let misconfigured = |setting| Next::Stop(StopReason::Misconfigured(route.advice(setting, &fault.message).into()));
        let blocked = |advice: &str| {
            let problem = fault.message.trim_end_matches('.');
            Next::Stop(StopReason::Blocked(format!("{} at {}: {problem}. {advice}", route.name, route.model.endpoint).into()))
        };
        if !matches!(fault.kind, FaultKind::Unreachable | FaultKind::Garbled) {
            route.heard_from();
        }
        if self.try_plainer_format(fault) {
            return Next::Retry(Duration::ZERO);
        }
        if let Some(wait) =
            fault.retry_after.filter(|wait| *wait > LONGEST_RETRY_AFTER && fault.kind != FaultKind::OutOfCredit)
        {
            return blocked(&format!("It asks for a wait of {} minutes", wait.as_secs().div_ceil(60)));
        }
        let may_be_the_item = fault.kind == FaultKind::Misconfigured(Setting::Parameter) || fault.status == Some(403);
        match fault.kind {
            FaultKind::Misconfigured(_)
                if may_be_the_item && route.learned().has_replied && !self.endpoint_is_down() =>
            {
                Next::Fail(Reason::CallFailed)
            }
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
            FaultKind::Throttled if is_futile => {
                blocked("It has refused every request for over a minute; check the quota")
            }
            FaultKind::Throttled if self.is_starved() => Next::Fail(Reason::CallFailed),
            FaultKind::Throttled => Next::Retry(Duration::ZERO),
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
    fn try_plainer_format(&mut self, fault: &Fault) -> bool {
        let (kind, mut learned) = (fault.kind, self.route.learned());
        let is_vague =
            matches!(kind, FaultKind::Rejected(Reason::CallFailed) | FaultKind::Misconfigured(Setting::Parameter))
                || (fault.status == Some(500) && self.failures >= 2);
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
