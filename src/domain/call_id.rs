//! The place of a call in its run, and its stored form.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize, Serializer};

use super::consultation::Simulator;
use super::serde_defaults::is_zero;
use crate::text::shared_name::{NamePool, SharedName};

/// What a call asks, and of whom. Models go by their names in the config.
#[derive(Debug, Clone)]
pub enum CallKind {
    /// A candidate answers a turn.
    Answer { candidate: SharedName },
    /// A judge grades a candidate's answer.
    Verdict { candidate: SharedName, judge: SharedName },
    /// A judge splits a reference into key points, once for all candidates.
    Split { judge: SharedName },
    /// An extractor reads which options a candidate's reply chooses.
    Extraction { candidate: SharedName, extractor: SharedName },
    /// A model plays the patient or the examiner in a candidate's consultation.
    Simulation { candidate: SharedName, role: Simulator, model: SharedName },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "StoredCallId")]
pub struct CallId {
    pub kind: CallKind,
    pub task: SharedName,
    pub case: String,
    pub turn: u32,
    pub repeat: u32,
    /// A hash of the answers that the call rests on. Should an answer be lost and asked again, the verdict on the
    /// old one cannot pass for a verdict on the new one.
    pub basis: String,
    /// How many replies this judge or extractor, or votes this candidate, gave on the turn before.
    pub ask: u32,
    /// Which shuffle of the options was shown; 0 for the data's own order.
    pub order: u32,
    /// Which of the turn's criteria is checked, or which vote is extracted. In a consultation it is the doctor's turn,
    /// or what a verdict is about.
    pub part: u32,
    /// Which of several verdicts that are averaged.
    pub sample: u32,
}

impl CallId {
    /// The first call of its kind on a turn.
    pub fn new(kind: CallKind, task: &str, case: &str, turn: u32) -> Self {
        Self {
            kind,
            task: task.into(),
            case: case.to_owned(),
            turn,
            repeat: 0,
            basis: String::new(),
            ask: 0,
            order: 0,
            part: 0,
            sample: 0,
        }
    }

    /// The model that the call goes to.
    pub fn callee(&self) -> &str {
        match &self.kind {
            CallKind::Answer { candidate } => candidate,
            CallKind::Verdict { judge, .. } | CallKind::Split { judge } => judge,
            CallKind::Extraction { extractor, .. } => extractor,
            CallKind::Simulation { model, .. } => model,
        }
    }

    /// The candidate that gives the answer, or whose answer is graded. A split has none.
    pub fn candidate(&self) -> Option<&str> {
        match &self.kind {
            CallKind::Answer { candidate }
            | CallKind::Verdict { candidate, .. }
            | CallKind::Extraction { candidate, .. }
            | CallKind::Simulation { candidate, .. } => Some(candidate),
            CallKind::Split { .. } => None,
        }
    }

    pub(super) fn share_names(&mut self, pool: &mut NamePool) {
        pool.share(&mut self.task);
        match &mut self.kind {
            CallKind::Answer { candidate: only } | CallKind::Split { judge: only } => pool.share(only),
            CallKind::Verdict { candidate, judge: callee }
            | CallKind::Extraction { candidate, extractor: callee }
            | CallKind::Simulation { candidate, model: callee, .. } => {
                pool.share(candidate);
                pool.share(callee);
            }
        }
    }

    pub fn goes_to_a_judge(&self) -> bool {
        matches!(self.kind, CallKind::Verdict { .. } | CallKind::Split { .. })
    }

    pub fn goes_to_a_candidate(&self) -> bool {
        matches!(self.kind, CallKind::Answer { .. })
    }
}

/// What stands for a call's kind in format 1.
#[derive(Default, PartialEq, Eq, Hash)]
struct StoredNames<'a> {
    /// The candidate, which is empty in a split.
    model: &'a str,
    /// An extractor or a simulator is stored as a judge is, so that a worker which knows of neither finds its model.
    judge: Option<&'a str>,
    extraction: bool,
    simulator: Option<Simulator>,
}

impl CallKind {
    fn stored_names(&self) -> StoredNames<'_> {
        match self {
            Self::Answer { candidate } => StoredNames { model: candidate, ..StoredNames::default() },
            Self::Verdict { candidate, judge } => {
                StoredNames { model: candidate, judge: Some(judge), ..StoredNames::default() }
            }
            Self::Split { judge } => StoredNames { model: "", judge: Some(judge), ..StoredNames::default() },
            Self::Extraction { candidate, extractor } => {
                StoredNames { model: candidate, judge: Some(extractor), extraction: true, simulator: None }
            }
            Self::Simulation { candidate, role, model } => {
                StoredNames { model: candidate, judge: Some(model), extraction: false, simulator: Some(*role) }
            }
        }
    }
}

/// Kinds are equal if they are stored alike. A verdict on a candidate with an empty name is read back as a split, and
/// its record must still be found.
impl PartialEq for CallKind {
    fn eq(&self, other: &Self) -> bool {
        self.stored_names() == other.stored_names()
    }
}

impl Eq for CallKind {}

impl Hash for CallKind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.stored_names().hash(state);
    }
}

/// A call's id in a journal of format 1. The order of its fields is hashed into the names of queued calls.
#[derive(Serialize, Deserialize)]
struct StoredCallId<'a> {
    task: Cow<'a, str>,
    case: Cow<'a, str>,
    model: Cow<'a, str>,
    turn: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    repeat: u32,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    basis: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    judge: Option<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "is_zero")]
    ask: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    order: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    part: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    sample: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    extraction: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    simulator: Option<Simulator>,
}

impl From<StoredCallId<'_>> for CallId {
    fn from(stored: StoredCallId) -> Self {
        let candidate = SharedName::from(&*stored.model);
        let kind = match (stored.judge.as_deref().map(SharedName::from), stored.simulator) {
            (None, _) => CallKind::Answer { candidate },
            (Some(model), Some(role)) => CallKind::Simulation { candidate, role, model },
            (Some(extractor), None) if stored.extraction => CallKind::Extraction { candidate, extractor },
            (Some(judge), None) if candidate.is_empty() => CallKind::Split { judge },
            (Some(judge), None) => CallKind::Verdict { candidate, judge },
        };
        Self {
            kind,
            task: SharedName::from(&*stored.task),
            case: stored.case.into_owned(),
            turn: stored.turn,
            repeat: stored.repeat,
            basis: stored.basis.into_owned(),
            ask: stored.ask,
            order: stored.order,
            part: stored.part,
            sample: stored.sample,
        }
    }
}

impl Serialize for CallId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let names = self.kind.stored_names();
        let stored = StoredCallId {
            task: Cow::from(self.task.as_str()),
            case: Cow::from(&self.case),
            model: Cow::from(names.model),
            turn: self.turn,
            repeat: self.repeat,
            basis: Cow::from(&self.basis),
            judge: names.judge.map(Cow::from),
            ask: self.ask,
            order: self.order,
            part: self.part,
            sample: self.sample,
            extraction: names.extraction,
            simulator: names.simulator,
        };
        stored.serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_is_read_from_its_stored_form_and_written_back_the_same() {
        let kind_in = |line: &str| {
            let call: CallId = serde_json::from_str(line).unwrap();
            assert_eq!(serde_json::to_string(&call).unwrap(), line);
            call.kind
        };
        let answer = kind_in(r#"{"task":"t","case":"1","model":"a","turn":2,"order":1}"#);
        assert!(matches!(answer, CallKind::Answer { candidate } if candidate.as_str() == "a"));
        let verdict = kind_in(r#"{"task":"t","case":"1","model":"a","turn":2,"basis":"b","judge":"j","ask":1}"#);
        assert!(
            matches!(verdict, CallKind::Verdict { candidate, judge } if candidate.as_str() == "a" && judge.as_str() == "j")
        );
        let split = kind_in(r#"{"task":"t","case":"1","model":"","turn":2,"basis":"b","judge":"j"}"#);
        assert!(matches!(split, CallKind::Split { judge } if judge.as_str() == "j"));
        let extraction = kind_in(r#"{"task":"t","case":"1","model":"a","turn":1,"judge":"x","extraction":true}"#);
        assert!(matches!(extraction, CallKind::Extraction { extractor, .. } if extractor.as_str() == "x"));
    }

    #[test]
    fn a_verdict_on_a_candidate_without_a_name_is_found_again() {
        let kind = CallKind::Verdict { candidate: "".into(), judge: "j".into() };
        let call = CallId::new(kind, "t", "1", 1);
        let read_back: CallId = serde_json::from_str(&serde_json::to_string(&call).unwrap()).unwrap();
        assert_eq!(read_back, call);
    }
}
