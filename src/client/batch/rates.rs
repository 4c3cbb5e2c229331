//! Which of a run's calls go into batches, and at what share of the live price.

use indexmap::IndexMap;

use crate::domain::call_id::{CallId, CallKind};

/// By default no call does.
#[derive(Debug, Clone, Default)]
pub struct BatchRates {
    pub by_model: IndexMap<String, f64>,
    /// A session cannot be left and taken up again, so these doctors' patients and examiners have to answer at once.
    pub doctors_in_sessions: Vec<String>,
}

impl BatchRates {
    /// Returns `None` for a call that is made live.
    pub fn of(&self, call: &CallId) -> Option<f64> {
        match &call.kind {
            CallKind::Simulation { candidate, .. }
                if self.doctors_in_sessions.iter().any(|doctor| candidate == doctor.as_str()) =>
            {
                None
            }
            _ => self.by_model.get(call.callee()).copied(),
        }
    }
}
