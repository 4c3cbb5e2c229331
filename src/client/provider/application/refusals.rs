//! What an error means when it comes from an application, and not from a model.

use crate::client::provider::fault::{FaultKind, Misconfiguration};
use crate::domain::record::Reason;

const WORDS_FOR_A_SESSION: [&str; 4] = ["session", "conversation", "会话", "对话"];
const NOT_FOUND: u16 = 404;
const GONE: u16 = 410;

/// An application may pass on its model's complaint about a setting, which is then none of ours.
pub fn kind_for_an_application(kind: FaultKind) -> FaultKind {
    match kind {
        FaultKind::FormatRefused
        | FaultKind::StreamOptionsRefused
        | FaultKind::LogprobsRefused
        | FaultKind::Misconfigured(
            Misconfiguration::ModelName | Misconfiguration::Parameter | Misconfiguration::MaxTokens,
        ) => FaultKind::Rejected(Reason::CallFailed),
        other => other,
    }
}

/// Whether the refusal of a later turn is about its session, so that a new one may do.
pub fn is_about_the_session(kind: FaultKind, status: u16, body: &str) -> bool {
    if status == NOT_FOUND || status == GONE {
        return true;
    }
    let body = body.to_lowercase();

    kind == FaultKind::Rejected(Reason::CallFailed) && WORDS_FOR_A_SESSION.iter().any(|word| body.contains(word))
}
