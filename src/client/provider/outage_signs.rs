//! Which faults look as if a server were down, and which may have been billed all the same.

use super::fault::{Fault, FaultKind, Misconfiguration, RequestProblem, ServerWords};

/// A proxy sends these for a server that is away. Those from 520 on are Cloudflare's.
const SERVER_IS_AWAY: [u16; 6] = [502, 503, 520, 521, 522, 523];
/// A proxy sends these when it is tired of waiting, and the server may still be at work.
const SERVER_IS_SLOW: [u16; 2] = [504, 524];

const LOADING: [&str; 6] =
    ["loading model", "model is loading", "model is still loading", "currently loading", "模型加载中", "正在加载"];
/// Ollama says this of a model that it cannot load at all.
const LOADING_HAS_FAILED: &str = "error loading model";
/// Gateways and applications say these, with a 500 or a 400, of the model server behind them.
const NO_CONNECTION_BEHIND_IT: [&str; 3] = ["connection error", "connection refused", "cannot connect to host"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutageSign {
    NoConnection,
    Loading,
    /// The connection was cut, or a proxy answered in the server's place.
    NoAnswer,
    TimedOut,
}

impl OutageSign {
    /// Whether any other request would have met the same.
    pub fn is_certain(self) -> bool {
        matches!(self, Self::NoConnection | Self::Loading)
    }
}

impl Fault {
    pub fn outage_sign(&self) -> Option<OutageSign> {
        match (self.kind, &self.problem) {
            (FaultKind::Unreachable, _) => Some(OutageSign::NoConnection),
            (FaultKind::Interrupted, RequestProblem::TimedOut { .. }) => Some(OutageSign::TimedOut),
            (FaultKind::Interrupted, RequestProblem::ConnectionBroke { .. } | RequestProblem::StreamEndedEarly) => {
                Some(OutageSign::NoAnswer)
            }
            (FaultKind::Busy, _) => self.sign_of_a_busy_server(),
            // A gateway has the same words for a model that it does not know and for one whose servers are down.
            (FaultKind::Misconfigured(Misconfiguration::ModelName), _) if self.status == Some(503) => {
                Some(OutageSign::NoAnswer)
            }
            _ => None,
        }
    }

    /// Whether the model may have been at work on the request, although no usage came back.
    pub fn may_have_been_billed(&self) -> bool {
        let has_broken_off =
            matches!(self.problem, RequestProblem::StreamBrokeOff { .. } | RequestProblem::StreamBrokeOffWithoutAWord);
        // A web page comes from a proxy or a wrong address. Anything else that is garbled may have been a reply.
        let is_a_spoilt_reply = self.kind == FaultKind::Garbled && !self.servers_words().starts_with('<');
        self.kind == FaultKind::Interrupted
            || has_broken_off
            || is_a_spoilt_reply
            || self.has_a_status_among(&SERVER_IS_SLOW)
    }

    fn sign_of_a_busy_server(&self) -> Option<OutageSign> {
        let words = self.servers_words().to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        if says(&LOADING) && !says(&[LOADING_HAS_FAILED]) {
            Some(OutageSign::Loading)
        } else if self.has_a_status_among(&SERVER_IS_SLOW) {
            Some(OutageSign::TimedOut)
        } else if self.has_a_status_among(&SERVER_IS_AWAY) || says(&NO_CONNECTION_BEHIND_IT) {
            Some(OutageSign::NoAnswer)
        } else {
            None
        }
    }

    fn servers_words(&self) -> &str {
        match &self.problem {
            RequestProblem::ErrorStatus { quoted: ServerWords(words), .. }
            | RequestProblem::NotACompletion { quoted: ServerWords(words) }
            | RequestProblem::QuotingAnApplication { quoted: ServerWords(words), .. } => words,
            _ => "",
        }
    }

    fn has_a_status_among(&self, statuses: &[u16]) -> bool {
        self.status.is_some_and(|status| statuses.contains(&status))
    }
}
