//! Which host receives which of a run's texts.

use serde::Serialize;

use super::callee::CalleeRole;
use super::manifest::{History, Manifest};
use super::privacy::{Destination, TextPart, host_of};
use super::rubric::RubricKind;

/// One model in one role, with what it is sent.
#[derive(Debug, Clone, Serialize)]
pub struct Receiver {
    pub model: String,
    pub role: CalleeRole,
    #[serde(flatten)]
    pub destination: Destination,
    pub receives: Vec<TextPart>,
}

impl Manifest {
    pub fn receivers(&self) -> Vec<Receiver> {
        let mut receivers = Vec::new();
        for (name, model) in &self.models {
            let by_its_address =
                || Destination { hosts: Vec::from_iter(host_of(&model.endpoint)), ..Default::default() };
            let destination = self.privacy.destinations.get(name).cloned().unwrap_or_else(by_its_address);
            for role in self.roles_of(name) {
                let receives = self.texts_sent_to(role);
                receivers.push(Receiver { model: name.clone(), role, destination: destination.clone(), receives });
            }
        }
        receivers
    }

    fn roles_of(&self, model: &String) -> Vec<CalleeRole> {
        let mut roles = Vec::new();
        if !self.kind.has_supplied_answers() && self.candidates.contains(model) {
            roles.push(CalleeRole::Candidate);
        }
        if self.extraction.as_ref().is_some_and(|extraction| extraction.extractor == *model) {
            roles.push(CalleeRole::Extractor);
        }
        if let Some(consulting) = &self.consulting {
            if consulting.patient == *model {
                roles.push(CalleeRole::Patient);
            }
            if consulting.examiner == *model {
                roles.push(CalleeRole::Examiner);
            }
        }
        // A judge is sent the most, so a model that is called for any other reason counts as one.
        if roles.is_empty() || self.judging.iter().chain(&self.safety).any(|judging| judging.judges.contains(model)) {
            roles.push(CalleeRole::Judge);
        }
        roles
    }

    fn texts_sent_to(&self, role: CalleeRole) -> Vec<TextPart> {
        let mut parts = vec![TextPart::Cases];
        match role {
            CalleeRole::Candidate => {
                if self.history == History::Reference {
                    parts.push(TextPart::References);
                }
                if self.asking.shots > 0 {
                    parts.push(TextPart::Examples);
                }
            }
            CalleeRole::Extractor | CalleeRole::Patient | CalleeRole::Examiner => parts.push(TextPart::Answers),
            CalleeRole::Judge => {
                parts.extend([TextPart::References, TextPart::Answers]);
                if self.judging.as_ref().is_some_and(|judging| judging.examples().is_some()) {
                    parts.push(TextPart::Examples);
                }
                if self.judging.as_ref().is_some_and(|judging| judging.rubric.kind == RubricKind::Faithfulness) {
                    parts.push(TextPart::Passages);
                }
            }
        }
        parts
    }
}
