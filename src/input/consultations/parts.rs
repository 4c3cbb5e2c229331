//! The parts of a case, as a reader gathers them.

use serde_json::Value;

use super::placeholders::is_unsettled;
use crate::domain::case::RecordedFinding;
use crate::domain::notice::{Notice, kinds};

#[derive(Default)]
pub struct Parts {
    /// Only a format that keeps the id inside the case gives it here.
    pub id: Option<String>,
    pub title: String,
    pub complaint: String,
    pub history: String,
    pub findings: Vec<RecordedFinding>,
    pub diagnosis: String,
    pub other_names: Vec<String>,
    pub facts: Vec<String>,
    pub written_record: String,
    /// A heading that the written record needs and lacks.
    pub missing_heading: Option<&'static str>,
    /// It is a case of a published data set.
    pub is_published: bool,
    pub doubts: Vec<Doubt>,
}

/// What a doctor should look at in a case that is used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    NoComplaint,
    DiagnosisFromTheTitle,
    DiagnosisInTheComplaint,
    DiagnosisInTheHistory,
    DiagnosisInTheFindings,
    DiagnosisDeniedOrOfARelative,
    ResultInTheHistory,
    PlaceholderForAResult,
    LineJoinedToAFinding,
}

impl Parts {
    pub fn doubt(&mut self, doubt: Doubt) {
        if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    /// A line that the history has already is not added again.
    pub fn add_history(&mut self, text: &str) {
        let text = text.trim();
        if text.is_empty() || self.history.lines().any(|line| line == text) {
            return;
        }
        if !self.history.is_empty() {
            self.history.push('\n');
        }
        self.history.push_str(text);
    }

    /// Texts under one name make one finding. A name without a text, such as a picture's caption, makes none.
    pub fn add_finding(&mut self, name: &str, text: &str) {
        let text = text.trim();
        if text.is_empty() {
            return;
        }
        match self.findings.iter_mut().find(|finding| finding.name == name) {
            Some(finding) if finding.text.lines().any(|line| line == text) => {}
            Some(finding) => {
                finding.text.push('\n');
                finding.text.push_str(text);
            }
            None => self.findings.push(RecordedFinding { name: name.to_owned(), text: text.to_owned() }),
        }
    }

    /// Why no consultation can be held on them.
    pub fn flaw(&self) -> Option<Notice> {
        let flaw = if let Some(heading) = self.missing_heading {
            Flaw::LacksAHeading { heading }
        } else if self.history.is_empty() {
            Flaw::NoHistory
        } else if self.complaint.is_empty() {
            Flaw::NoComplaint
        } else if !self.diagnosis.contains(char::is_alphanumeric) {
            Flaw::NoDiagnosis
        } else if is_unsettled(&self.diagnosis) {
            Flaw::UnsettledDiagnosis
        } else {
            return None;
        };
        Some(flaw.into())
    }
}

/// A key such as `Vital_Signs`, as people write it.
pub fn name_in_words(key: &str) -> String {
    key.replace('_', " ").trim().to_owned()
}

/// Any JSON as plain text, with its keys as labels.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(entries) => entries.iter().map(text_of).collect::<Vec<_>>().join("; "),
        Value::Object(members) => {
            let mut lines = Vec::new();
            for (key, member) in members {
                let name = name_in_words(key);
                lines.extend(text_of(member).lines().map(|line| format!("{name}: {line}")));
            }
            lines.join("\n")
        }
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}

kinds! {
    enum Flaw {
        LacksAHeading { heading: &'static str } => {
            en: "no heading {heading}",
            zh: "没有“{heading}”这一标题",
        }
        NoHistory => {
            en: "no history",
            zh: "没有病史",
        }
        NoComplaint => {
            en: "no complaint",
            zh: "没有主诉",
        }
        UnsettledDiagnosis => {
            en: "its diagnosis is not settled",
            zh: "诊断尚未明确",
        }
        NoDiagnosis => {
            en: "no diagnosis",
            zh: "没有诊断",
        }
    }
}
