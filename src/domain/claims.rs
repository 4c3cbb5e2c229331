//! Faithfulness: the claims that an answer makes, and the scores that follow from finding them in its passages.

use super::criteria::{Criterion, Finding};
use super::manifest::Manifest;
use super::rubric::RubricKind;
use crate::text::names::loose;

pub const SUPPORTED: &str = "supported";
/// All of an answer's claims are checked in one reply, which has to fit a judge's usual limit of tokens.
pub const MOST_CLAIMS: usize = 60;

/// The number that stands for each finding in a rating.
pub const CLAIM_SCORES: [(Finding, f64); 3] =
    [(Finding::Supported, 1.0), (Finding::NotFound, 0.0), (Finding::Contradicted, -1.0)];

/// What judges and people call each finding, in loose form. "Unsupported" is not here, since it can mean two of them.
const FINDING_NAMES: [(Finding, &[&str]); 3] = [
    (Finding::Supported, &["supported", "supports", "entailment", "entailed", "有依据", "有据", "支持"]),
    (Finding::NotFound, &["not_found", "not_mentioned", "neutral", "未找到依据", "未找到", "无依据", "未提及", "中立"]),
    (Finding::Contradicted, &["contradicted", "contradicts", "contradiction", "refuted", "相矛盾", "矛盾"]),
];

/// A claim is checked as a criterion is. All claims weigh the same.
pub fn claim(text: String) -> Criterion {
    Criterion { criterion: text, points: 1.0, tags: Vec::new() }
}

pub fn finding_called(name: &str) -> Option<Finding> {
    let key = loose(name);
    FINDING_NAMES.iter().find(|(_, names)| names.contains(&&*key)).map(|&(finding, _)| finding)
}

pub fn score_of(finding: Finding) -> f64 {
    CLAIM_SCORES.iter().find(|(known, _)| *known == finding).map_or(0.0, |&(_, score)| score)
}

pub fn finding_scored(score: f64) -> Option<Finding> {
    CLAIM_SCORES.iter().find(|(_, known)| *known == score).map(|&(finding, _)| finding)
}

/// The shares of supported and of contradicted claims, which are the rubric's dimensions. Without a claim there are
/// none: an answer that says nothing has not earned full marks.
pub fn scores(findings: &[Finding]) -> Option<Vec<f64>> {
    if findings.is_empty() {
        return None;
    }
    let share_of =
        |wanted| findings.iter().filter(|&&finding| finding == wanted).count() as f64 / findings.len() as f64;
    Some(vec![share_of(Finding::Supported), share_of(Finding::Contradicted)])
}

/// The passages as one text, each after its number. This form is part of cache keys.
pub fn numbered_passages(passages: &[String]) -> String {
    let paragraphs: Vec<String> =
        passages.iter().zip(1..).map(|(passage, number)| format!("[{number}] {passage}")).collect();
    paragraphs.join("\n\n")
}

impl Manifest {
    pub fn checks_claims(&self) -> bool {
        self.judging.as_ref().is_some_and(|judging| judging.rubric.kind == RubricKind::Faithfulness)
    }

    /// The hash of the supplied passages, if any score rests on them.
    pub fn graded_passages_hash(&self) -> Option<&str> {
        if self.checks_claims() { self.passages_hash.as_deref() } else { None }
    }
}
