//! One call's way through an outage: it waits while its model is paused, and learns whose fault a failure was.

use tokio::sync::MutexGuard;
use tokio::time::Instant;

use super::advice::{Advice, blocked};
use super::next_step::LONGEST_RETRY_AFTER;
use crate::client::call::Call;
use crate::client::outage::{AttemptInFlight, OutageProbe, Passage, PauseEnding, Setback, Suspicion};
use crate::client::provider::{Fault, FaultKind, OutageSign};
use crate::client::route::Route;
use crate::client::stop::Stop;
use crate::domain::callee::CalleeRole;
use crate::output::time_span::TimeSpan;

/// A call that was in flight as this many outages began may be their cause. From then on it goes apart from other such
/// calls, and each further outage costs it an attempt.
pub const OUTAGES_BEFORE_SUSPICION: u32 = 2;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum InAnOutage {
    Wait,
    /// Somebody is waiting for the call, so it has its attempts and no more.
    #[default]
    Fail,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Blame {
    TheServer,
    TheCall,
}

pub struct OutageWait<'a> {
    route: &'a Route,
    call: &'a Call,
    stop: &'a Stop,
    in_an_outage: InAnOutage,
    probe_turn: Option<OutageProbe>,
    suspects_turn: Option<MutexGuard<'a, ()>>,
    /// Whether a failure has been put down to the call, so that its next says little about the model.
    is_discredited: bool,
    /// How many outages began while it was in flight.
    outages_begun: u32,
    first_plain_error_at: Option<Instant>,
}

impl<'a> OutageWait<'a> {
    pub fn new(route: &'a Route, call: &'a Call, stop: &'a Stop, wanted: InAnOutage) -> Self {
        let is_turned_off = route.endpoint.settings.outage_wait().is_zero();
        Self {
            route,
            call,
            stop,
            in_an_outage: if is_turned_off { InAnOutage::Fail } else { wanted },
            probe_turn: None,
            suspects_turn: None,
            is_discredited: call.turn.as_ref().is_some_and(|turn| turn.earlier_failures > 0),
            outages_begun: 0,
            first_plain_error_at: None,
        }
    }

    /// Waits until the model is not paused, or this call is its probe. Returns `None` if the run stops first.
    pub async fn until_its_turn(&mut self) -> Option<()> {
        let availability = &self.route.availability;
        self.suspects_turn = None;
        if self.is_held_back()
            && let Some(gate) = availability.gate()
        {
            let passage = self.stop.unless(gate.pass()).await?;
            self.go_through(passage)?;
        }
        if self.is_a_suspect() && !self.is_the_probe() {
            self.suspects_turn = Some(self.stop.unless(availability.line_of_suspects.lock()).await?);
        }
        Some(())
    }

    pub fn is_held_back(&self) -> bool {
        self.in_an_outage == InAnOutage::Wait && !self.is_the_probe() && self.route.availability.gate().is_some()
    }

    /// Returns a suspicion if the attempt's fault may be an outage. `is_covered` holds where another replica is up.
    pub fn end_attempt(
        &mut self,
        attempt: AttemptInFlight,
        fault: Option<&Fault>,
        is_covered: bool,
    ) -> Option<Suspicion> {
        // The next suspect must not go before the pause has begun.
        let _suspects_turn = self.suspects_turn.take();
        let probe_turn = self.probe_turn.take().filter(OutageProbe::is_valid);
        let sign = match fault {
            Some(fault) => fault.outage_sign().or_else(|| self.sign_in_a_row_of_errors(fault)),
            None => {
                self.route.availability.error_row.end_with_a_reply(attempt.sent_at);
                None
            }
        };
        let (Some(fault), Some(sign)) = (fault, sign) else {
            attempt.end_with_an_answer();
            return None;
        };
        if sign == OutageSign::Loading {
            self.route.endpoint.note_answer();
        }
        if is_covered {
            return None;
        }
        if !self.is_worth_waiting_out(fault, sign) {
            self.is_discredited = true;
            return None;
        }
        self.is_discredited |= sign == OutageSign::TimedOut && attempt.has_been_overtaken();
        let setback =
            Setback { fault, sign, case: self.call.affinity(), is_discredited: self.is_discredited, probe_turn };
        let suspicion = attempt.end_with_a_setback(setback)?;
        if self.is_a_suspect() && suspicion.may_have_caused_it { None } else { Some(suspicion) }
    }

    /// Waits until the call may be sent again. Returns `None` if the run stops first.
    pub async fn blame(&mut self, suspicion: Suspicion) -> Option<Blame> {
        let passage = self.stop.unless(suspicion.gate.pass()).await?;
        let blame = self.go_through(passage)?;
        match blame {
            Blame::TheCall => self.is_discredited = true,
            Blame::TheServer if suspicion.may_have_caused_it => self.outages_begun += 1,
            Blame::TheServer => {}
        }
        Some(blame)
    }

    /// Returns whose fault the pause is, as far as is known. It stops the run if the wait has run out.
    fn go_through(&mut self, passage: Passage) -> Option<Blame> {
        match passage {
            Passage::AsTheProbe(turn) => {
                self.probe_turn = Some(turn);
                Some(Blame::TheServer)
            }
            Passage::Open(PauseEnding::OutageIsOver | PauseEnding::Abandoned) => Some(Blame::TheServer),
            Passage::Open(PauseEnding::FalseAlarm | PauseEnding::Unproven) => Some(Blame::TheCall),
            Passage::Open(PauseEnding::WaitRanOut(fault)) => {
                let endpoint = &self.route.endpoint;
                let waited = TimeSpan(endpoint.settings.outage_wait());
                let advice = Advice::StayedDown { waited, endpoint: endpoint.name.clone() };
                self.stop.raise(blocked(self.route, Some(CalleeRole::of(&self.call.id)), &fault, advice));
                None
            }
        }
    }

    fn sign_in_a_row_of_errors(&mut self, fault: &Fault) -> Option<OutageSign> {
        let is_a_plain_error = fault.kind == FaultKind::Busy && fault.status == Some(500);
        let may_refuse_the_format = self.call.schema.is_some() && !self.route.learned().format_is_confirmed;
        if !is_a_plain_error || may_refuse_the_format {
            return None;
        }
        let row = &self.route.availability.error_row;
        row.add(self.call.affinity(), *self.first_plain_error_at.get_or_insert_with(Instant::now));
        row.looks_like_an_outage().then_some(OutageSign::NoAnswer)
    }

    /// An endpoint that has never worked is more likely misconfigured than down.
    fn is_worth_waiting_out(&self, fault: &Fault, sign: OutageSign) -> bool {
        let endpoint = &self.route.endpoint;
        let has_worked = match sign {
            OutageSign::Loading => true,
            OutageSign::NoConnection => endpoint.has_answered(),
            _ if matches!(fault.kind, FaultKind::Misconfigured(_)) => self.route.learned().has_replied,
            OutageSign::NoAnswer | OutageSign::TimedOut => endpoint.has_replied(),
        };
        let asks_for_too_long = fault.retry_after.is_some_and(|wait| wait > LONGEST_RETRY_AFTER);
        self.in_an_outage == InAnOutage::Wait && has_worked && !asks_for_too_long
    }

    fn is_the_probe(&self) -> bool {
        self.probe_turn.as_ref().is_some_and(OutageProbe::is_valid)
    }

    fn is_a_suspect(&self) -> bool {
        self.outages_begun >= OUTAGES_BEFORE_SUSPICION
    }
}
