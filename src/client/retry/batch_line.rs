//! Decides what follows a batch's line that failed, by the rules for any other attempt.

use serde::{Deserialize, Serialize};

use super::next_step::{FailedAttempt, NextStep, next_step};
use super::tally::AttemptTally;
use crate::client::call::Call;
use crate::client::limit::Prospect;
use crate::client::provider::{Fault, FaultKind};
use crate::client::route::Route;
use crate::domain::callee::CalleeRole;
use crate::domain::model::ReplyFormat;

/// What a call has been through in the batches so far. It is stored with its line.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct LineTally {
    /// The format that the call asks for at present, if it has a schema.
    pub format: Option<ReplyFormat>,
    /// The lines that it has had since its last record.
    pub attempts: u32,
    failures: u32,
}

impl LineTally {
    /// Counts the line that the call is about to have.
    pub fn with_another_line(self, route: &Route, call: &Call) -> Self {
        let mut format = None;
        if call.schema.is_some() {
            format = self.format.max(Some(route.learned().format));
        }
        Self { format, attempts: self.attempts + 1, ..self }
    }

    /// A retry goes into the next wave, whatever wait it names.
    pub fn next_step(&mut self, route: &Route, call: &Call, fault: &Fault) -> NextStep {
        // No limiter waits out a line's 429, so it uses up an attempt.
        let kind = if fault.kind == FaultKind::Throttled { FaultKind::Busy } else { fault.kind };
        let attempt = FailedAttempt {
            fault: &Fault { kind, ..fault.clone() },
            prospect: Prospect::WorthWaiting,
            body: &call.body,
            role: Some(CalleeRole::of(&call.id)),
        };
        let mut tally = AttemptTally::new(call);
        tally.format = self.format;
        tally.failures = self.failures;
        let step = next_step(route, &attempt, &mut tally);
        self.format = tally.format;
        self.failures = tally.failures;
        step
    }
}
