//! Whether one model is answering, as all the calls to it in this process have found.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::error_row::ErrorRow;
use super::gate::{Gate, PauseEnding};
use super::log::{Outage, OutageLog, WatchedModel};
use super::pause::{Pause, Setback};
use crate::client::provider::OutageSign;

/// A service outlives its runs, and a pause that they have left says nothing about a later run.
const ABANDONED_AFTER: Duration = Duration::from_secs(10);

pub struct Availability {
    model: WatchedModel,
    state: Mutex<AvailabilityState>,
    pub error_row: ErrorRow,
    /// Calls that may be what brings the server down go through here one at a time, which shows which of them does.
    pub line_of_suspects: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct AvailabilityState {
    pause: Option<Pause>,
    /// The pause as the logs were told of it, if they were.
    told: Option<Outage>,
    /// The attempts that were sent while there was no pause.
    in_flight: usize,
    /// When the latest of the requests that have been answered was sent.
    latest_answered: Option<Instant>,
    logs: Vec<Weak<OutageLog>>,
}

pub struct AttemptInFlight<'a> {
    availability: &'a Availability,
    pub sent_at: Instant,
    was_sent_in_a_pause: bool,
}

/// A failure that may be the server's.
pub struct Suspicion {
    /// How its pause ends will show whose it is.
    pub gate: Gate,
    /// Whether the server was up until it got this request.
    pub may_have_caused_it: bool,
}

impl Availability {
    pub fn new(model: WatchedModel) -> Self {
        Self {
            model,
            state: Mutex::default(),
            error_row: ErrorRow::default(),
            line_of_suspects: tokio::sync::Mutex::default(),
        }
    }

    /// The log is told of every outage for as long as it lives.
    pub fn report_to(&self, log: &Arc<OutageLog>) {
        let mut state = self.state.lock();
        self.end_an_abandoned_pause(&mut state);
        state.logs.retain(|log| log.strong_count() > 0);
        state.logs.push(Arc::downgrade(log));
        if let Some(outage) = &state.told {
            log.begin(&self.model, outage);
        }
    }

    /// There is one while the model is paused.
    pub fn gate(&self) -> Option<Gate> {
        let mut state = self.state.lock();
        self.end_an_abandoned_pause(&mut state);
        state.pause.as_ref().map(|pause| pause.gate.clone())
    }

    pub fn begin_attempt(&self) -> AttemptInFlight<'_> {
        let mut state = self.state.lock();
        let was_sent_in_a_pause = state.pause.is_some();
        if !was_sent_in_a_pause {
            state.in_flight += 1;
        }
        AttemptInFlight { availability: self, sent_at: Instant::now(), was_sent_in_a_pause }
    }

    fn end_an_abandoned_pause(&self, state: &mut AvailabilityState) {
        if state.pause.as_ref().is_some_and(|pause| pause.gate.deserted_for() > ABANDONED_AFTER) {
            self.end_the_pause(state, PauseEnding::Abandoned);
        }
    }

    fn end_the_pause(&self, state: &mut AvailabilityState, ending: PauseEnding) {
        if state.told.take().is_some() {
            for log in state.logs.iter().filter_map(Weak::upgrade) {
                log.end(&self.model, &ending);
            }
        }
        if let Some(pause) = state.pause.take() {
            pause.gate.open(ending);
        }
    }

    fn tell(&self, state: &mut AvailabilityState, outage: Outage) {
        for log in state.logs.iter().filter_map(Weak::upgrade) {
            log.begin(&self.model, &outage);
        }
        state.told = Some(outage);
    }
}

impl AttemptInFlight<'_> {
    /// An error is an answer too, unless it looks like an outage.
    pub fn end_with_an_answer(self) {
        let mut state = self.availability.state.lock();
        state.latest_answered = state.latest_answered.max(Some(self.sent_at));
        if let Some(ending) = state.pause.as_ref().and_then(|pause| pause.after_an_answer(self.sent_at)) {
            self.availability.end_the_pause(&mut state, ending);
        }
    }

    /// Whether a request that was sent later has been answered.
    pub fn has_been_overtaken(&self) -> bool {
        self.availability.state.lock().latest_answered > Some(self.sent_at)
    }

    /// Pauses the model. Returns `None` if the failure is plainly the call's own.
    pub fn end_with_a_setback(self, setback: Setback) -> Option<Suspicion> {
        let Self { availability, was_sent_in_a_pause, .. } = self;
        drop(self);
        let mut guard = availability.state.lock();
        let state = &mut *guard;
        let is_certain = setback.sign.is_certain();
        if state.pause.is_none() && setback.is_discredited && !is_certain {
            return None;
        }
        let pause = state.pause.get_or_insert_with(|| Pause::new(&setback));
        let had_just_come_back = setback.probe_turn.is_some() && pause.last_sign == OutageSign::NoConnection;
        let may_have_caused_it = !is_certain && (!was_sent_in_a_pause || had_just_come_back);
        let suspicion = Suspicion { gate: pause.gate.clone(), may_have_caused_it };

        let outage = Outage { since: pause.since, problem: setback.fault.problem.without_full_stop() };
        match pause.take_in(setback, state.in_flight, availability.model.longest_wait) {
            Some(ending) => availability.end_the_pause(state, ending),
            None if pause.is_worth_telling() && state.told.is_none() => availability.tell(state, outage),
            None => {}
        }
        Some(suspicion)
    }
}

impl Drop for AttemptInFlight<'_> {
    fn drop(&mut self) {
        if !self.was_sent_in_a_pause {
            self.availability.state.lock().in_flight -= 1;
        }
    }
}
