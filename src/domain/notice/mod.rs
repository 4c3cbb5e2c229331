//! What users are told, as values: refusals, warnings and notices.
//!
//! Each has a kind and its facts, and is declared with [`kinds!`] beside the code that raises it. It becomes a sentence
//! only in a front end, which chooses the [`Wording`]: the language, and whether a setting is called by its flag, its
//! field or its label on a form.
//!
//! For a report without transcripts, a sentence keeps only the facts that [`Words::is_shareable`] allows.

mod common;
mod facts;
mod kept;
mod kind;
mod masked;
mod refusal;
mod setting;
mod translated;
mod wording;

pub use common::{Common, SystemError};
pub use facts::{CaseText, Listed, Suggestion};
pub use kept::KeptNotice;
pub use kind::{Kind, Notice, Verbatim};
pub(crate) use kind::{kinds, sentence};
pub use masked::MaskedNotice;
pub use refusal::{Context, Refusal, Result};
pub(crate) use refusal::{bail, ensure};
pub use setting::Setting;
pub use translated::Translated;
pub use wording::{Fact, FrontEnd, Language, Quoting, Worded, Wording, Words};

#[cfg(test)]
mod tests;
