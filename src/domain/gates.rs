//! What a run's results are held to, and which of its cases must pass.
//!
//! No call rests on any of it. So it is in no hash, and can change between two starts of a run.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::case::Case;
use super::serde_defaults::is_zero;
use crate::text::characters::half_width;
use crate::text::names::loose;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gates {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fail_under: Vec<Threshold>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fail_over: Vec<Threshold>,
    /// These hold for each answer to a must-pass case, and the others for a model's figure.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub must_pass: Vec<Threshold>,
    /// This is `None` for the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_unscored: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    pub metric: String,
    pub value: f64,
}

/// The stored form of the cases' `is_must_pass`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MustPassCases {
    /// These are positions in the run's cases.
    pub positions: Vec<usize>,
    /// How many more the data has, which `--limit` or `--sample` left out.
    #[serde(skip_serializing_if = "is_zero")]
    pub left_out: usize,
    /// The data has a mark that is neither yes nor no, so the positions may not be all.
    #[serde(skip_serializing_if = "is_zero")]
    pub has_unclear_marks: bool,
}

impl Gates {
    pub fn is_empty(&self) -> bool {
        self.fail_under.is_empty() && self.fail_over.is_empty() && self.must_pass.is_empty()
    }
}

impl Threshold {
    /// Reads one such as `proficiency=3.5`.
    pub fn parse(text: &str) -> Option<Self> {
        let (metric, value) = text.rsplit_once(|character| half_width(character) == '=')?;
        let value = value.trim().parse().ok().filter(|value: &f64| value.is_finite())?;
        Some(Self { metric: metric.trim().to_owned(), value })
    }

    pub fn is_on(&self, metric: &str) -> bool {
        loose(metric) == loose(&self.metric)
    }
}

impl MustPassCases {
    pub fn among(cases: &[Case], left_out: usize) -> Self {
        let positions = (0..cases.len()).filter(|&position| cases[position].is_must_pass).collect();
        Self { positions, left_out, has_unclear_marks: false }
    }

    pub fn mark(&self, cases: &mut [Case]) {
        for &position in &self.positions {
            if let Some(case) = cases.get_mut(position) {
                case.is_must_pass = true;
            }
        }
    }
}

/// Takes `5%` or `0.05`.
pub fn parse_share(text: &str) -> Option<f64> {
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.parse::<f64>().ok()? / 100.0,
        None => text.parse().ok()?,
    };
    (0.0..=1.0).contains(&share).then_some(share)
}

/// Logged dialogues of several models share an id, and count once.
pub fn count_must_pass_cases(cases: &[Case]) -> usize {
    let marked = cases.iter().filter(|case| case.is_must_pass);
    let distinct: IndexSet<(usize, &str)> = marked.map(|case| (case.task, case.id.as_str())).collect();
    distinct.len()
}
