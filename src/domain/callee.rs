//! A model in the role in which a run calls it, and what its failures have in common.

use std::fmt;

use serde::Serialize;

use super::call_id::{CallId, CallKind};
use super::consultation::Simulator;
use super::notice::{Wording, Words};
use super::record::{Failure, Reason};

/// Messages that begin alike for this many characters are of one kind.
const CHARACTERS_COMPARED: usize = 80;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CalleeRole {
    Candidate,
    Judge,
    Extractor,
    Patient,
    Examiner,
}

/// One model can work as a candidate and fail as a judge, whose requests differ, so each role counts by itself.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Callee {
    pub model: String,
    pub role: CalleeRole,
}

/// What is left of a failure without the counts and request ids that change from call to call.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FailureGist {
    reason: Reason,
    words: String,
}

impl CalleeRole {
    pub fn of(call: &CallId) -> Self {
        match call.kind {
            CallKind::Answer { .. } => Self::Candidate,
            CallKind::Verdict { .. } | CallKind::Split { .. } => Self::Judge,
            CallKind::Extraction { .. } => Self::Extractor,
            CallKind::Simulation { role: Simulator::Patient, .. } => Self::Patient,
            CallKind::Simulation { role: Simulator::Examiner, .. } => Self::Examiner,
        }
    }
}

impl Callee {
    pub fn of(call: &CallId) -> Self {
        Self { model: call.callee().to_owned(), role: CalleeRole::of(call) }
    }
}

impl Words for CalleeRole {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Candidate => wording.choose("the candidate", "候选模型"),
            Self::Judge => wording.choose("the judge", "评审模型"),
            Self::Extractor => wording.choose("the extractor", "答案提取模型"),
            Self::Patient => wording.choose("the patient", "模拟患者"),
            Self::Examiner => wording.choose("the examiner", "检查员"),
        })
    }
}

impl Words for Callee {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.role.words(wording), self.model)
    }

    fn is_shareable(&self, _: &str) -> bool {
        true
    }
}

impl FailureGist {
    pub fn of(failure: &Failure) -> Self {
        let message = failure.message.english();
        let mut words = String::new();
        let mut is_the_status = false;
        for piece in message.split_inclusive(|character| !is_part_of_a_word(character)) {
            let word = piece.trim_end_matches(|character| !is_part_of_a_word(character));
            let varies = !is_the_status && word.contains(|character: char| character.is_ascii_digit());
            words.push_str(if varies { &piece[word.len()..] } else { piece });
            is_the_status = word == "HTTP";
        }
        Self { reason: failure.reason, words: words.chars().take(CHARACTERS_COMPARED).collect() }
    }
}

fn is_part_of_a_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '-' || character == '_'
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::notice::Verbatim;

    fn gist(message: &str) -> FailureGist {
        FailureGist::of(&Failure::new(Reason::CallFailed, Verbatim(message.to_owned())))
    }

    #[test]
    fn counts_and_request_ids_do_not_tell_failures_apart() {
        assert_eq!(gist("HTTP 400: 9001 tokens (id: as-bk6f)"), gist("HTTP 400: 12000 tokens (id: 7e1a-ffff)"));
        assert_eq!(gist("HTTP 400: 输入9001字，过长"), gist("HTTP 400: 输入12000字，过长"));
    }

    #[test]
    fn the_status_and_the_words_do() {
        assert_ne!(gist("HTTP 400: no"), gist("HTTP 503: no"));
        assert_ne!(gist("HTTP 400: 输入过长"), gist("HTTP 400: 输入有误"));
    }
}
