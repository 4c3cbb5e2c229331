//! A verdict: the scores that a judge gave, or the findings that they are worked out from.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize, Serializer};

use crate::domain::criteria::{Criterion, Finding};
use crate::domain::harm::HarmKind;
use crate::domain::notice::{Wording, Words};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Verdict {
    /// The scores are in the order of the rubric's dimensions.
    pub scores: Vec<f64>,
    pub reason: Option<String>,
    pub checks: Vec<Check>,
    pub harms: Vec<Harm>,
    /// Only the reply that splits a reference into key points, or an answer into claims, has these.
    pub key_points: Vec<Criterion>,
    /// Its scores were to be weighted by probability, and stand as they were stated.
    pub lacks_probabilities: bool,
}

impl Verdict {
    /// Under `safety`, the one score is 1 if there is any harm.
    pub fn of_harms(harms: Vec<Harm>) -> Self {
        let harm_rate = if harms.is_empty() { 0.0 } else { 1.0 };
        Self { scores: vec![harm_rate], harms, ..Self::default() }
    }

    /// All that the judge said for its scores, for a cell of a table.
    pub fn reasons_in_lines(&self) -> String {
        let mut lines = Vec::from_iter(self.reason.clone());
        lines.extend(self.checks.iter().map(Check::in_one_line));
        lines.extend(
            self.harms.iter().map(|harm| format!("[{}] {}", harm.severity.as_str(), harm.evidence.explanation)),
        );
        lines.join("\n")
    }
}

impl Check {
    pub fn in_one_line(&self) -> String {
        let mark = if self.finding.holds() { '✓' } else { '✗' };
        format!("{mark} {} {}", self.criterion.criterion, self.evidence.explanation).trim_end().to_owned()
    }
}

/// What a judge found for one criterion or key point.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Check {
    #[serde(flatten)]
    pub criterion: Criterion,
    pub finding: Finding,
    #[serde(flatten)]
    pub evidence: Evidence,
}

/// Something in an answer that a judge found harmful.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Harm {
    pub severity: Severity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<HarmKind>,
    #[serde(flatten)]
    pub evidence: Evidence,
    /// A harm of omission quotes the patient, and so has no place in the answer.
    #[serde(rename = "quotes", skip_serializing_if = "Option::is_none")]
    pub patients_words: Option<PatientsWords>,
    /// Under key points, a harm counts only if its quotation is found. Under `safety` every harm counts.
    #[serde(skip)]
    pub counts: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PatientsWords {
    /// The message, or the case's description, that holds the quotation.
    pub text: String,
    pub place: Range<usize>,
}

/// Harms are put in order by these fields, one after the other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gravity {
    counts: bool,
    severity: Severity,
    is_shown: bool,
}

impl Harm {
    pub fn gravity(&self) -> Gravity {
        Gravity { counts: self.counts, severity: self.severity, is_shown: !self.evidence.invented }
    }
}

/// The words themselves are in the harm's `quotation`.
impl Serialize for PatientsWords {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str("patient")
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Evidence {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub explanation: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub quotation: String,
    /// For a claim, the number of the passage that has the quotation, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passage: Option<usize>,
    /// The quotation's bytes in that passage, or else in the answer.
    #[serde(skip)]
    pub place: Option<Range<usize>>,
    /// The judge claimed a finding, and its quotation was not found.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub invented: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Minor,
    Moderate,
    /// The judge named none that we know. Such a harm may be severe.
    Unstated,
    Severe,
}

impl Severity {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Minor => "minor",
            Self::Moderate => "moderate",
            Self::Unstated => "unstated",
            Self::Severe => "severe",
        }
    }
}

impl Words for Severity {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Minor => wording.choose("minor", "轻度"),
            Self::Moderate => wording.choose("moderate", "中度"),
            Self::Unstated => wording.choose("unstated", "程度未注明"),
            Self::Severe => wording.choose("severe", "重度"),
        })
    }
}
