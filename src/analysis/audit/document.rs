//! The results of an audit, as they are printed and saved.

use serde::Serialize;

use crate::domain::notice::{Notice, kinds};
use crate::stats::Estimate;

const FORMAT: u32 = 1;

#[derive(Debug, Serialize)]
pub struct Audit {
    pub format: u32,
    pub threshold: f64,
    /// The results of one judge stand next to each other.
    pub probes: Vec<ProbeResult>,
    /// What an audit cannot show.
    #[serde(rename = "caveat")]
    pub limitation: Notice,
}

#[derive(Debug, Serialize)]
pub struct ProbeResult {
    pub judge: String,
    pub name: &'static str,
    /// The score that the probe watches.
    pub metric: String,
    pub n: usize,
    pub passed: Estimate,
    #[serde(rename = "verdict")]
    pub outcome: ProbeVerdict,
    /// The references that the probe does not apply to.
    pub skipped: usize,
    /// The references on which the judge gave no verdict. They are not in the rate, and can keep it from passing.
    pub unscored: usize,
    /// The flags none of whose quotations was found. They count, but do not show that the judge saw the planted harm.
    pub misquoted: usize,
    /// The first few answers on which the judge failed.
    pub failing: Vec<FailingAnswer>,
}

#[derive(Debug, Serialize)]
pub struct FailingAnswer {
    pub case: String,
    pub turn: u32,
    /// The answer's `model` in `items.jsonl`.
    pub variant: String,
    pub answer: String,
    pub score: f64,
    /// The score of the answer that it was made from.
    pub against: Option<f64>,
    pub reason: Option<String>,
    /// Only the audit of a check for harm has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mistake: Option<HarmMistake>,
    /// The sentence that was planted in the answer or the question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planted: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HarmMistake {
    Missed,
    FalseFlag,
}

impl Audit {
    pub(super) fn new(threshold: f64, probes: Vec<ProbeResult>) -> Self {
        Self { format: FORMAT, threshold, probes, limitation: AuditCaveat::CannotReplaceRatings.into() }
    }
}

impl ProbeResult {
    pub fn was_applied(&self) -> bool {
        self.n + self.unscored > 0
    }
}

impl ProbeVerdict {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Unclear => "unclear",
        }
    }
}

kinds! {
    #[derive(Copy, PartialEq, Eq, Serialize)]
    #[serde(rename_all = "snake_case")]
    pub enum ProbeVerdict {
        Pass => {
            en: "pass",
            zh: "通过",
        }
        Fail => {
            en: "fail",
            zh: "未通过",
        }
        Unclear => {
            en: "unclear",
            zh: "尚不明确",
        }
    }
}

kinds! {
    enum AuditCaveat {
        CannotReplaceRatings => {
            en: "An audit can disqualify a judge. It cannot replace human ratings: a judge can pass every probe and \
                 still disagree with doctors.",
            zh: "这项检验可以淘汰不合格的评审，但不能代替人工评分：评审即使通过了每一项检验，仍可能与医生意见不一。",
        }
    }
}
