//! What the administrator's log says of a cause.

use crate::domain::notice::{Quoting, Wording, Words};

/// A message can quote a case, so the log keeps only the facts that a report without transcripts would.
pub fn cause(message: &impl Words) -> String {
    message.words(Wording { quoting: Quoting::WithoutCaseText, ..Wording::default() })
}
