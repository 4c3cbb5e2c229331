//! A rating study as it is asked for and as it is stored.

use serde::{Deserialize, Serialize};

use super::masking::MaskedNames;
use crate::analysis::agreement::AnswerKey;
use crate::domain::chat::Message;
use crate::domain::criteria::Criterion;
use crate::domain::notice::Language;
use crate::domain::rubric::Rubric;
use crate::text::digest;

/// The version of a study's folder.
pub const FORMAT: u32 = 1;
/// Every rater's link starts with this.
pub const LINK_PREFIX: &str = "/rate/";

#[derive(Debug, Clone)]
pub struct Design {
    pub raters: Vec<String>,
    pub size: usize,
    /// The share of the sample that every rater gets.
    pub overlap: f64,
    pub seed: u64,
    pub language: Option<Language>,
    /// The config's further names to hide.
    pub blind_names: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Study {
    pub format: u32,
    pub seed: u64,
    pub language: Language,
    pub rubric: Rubric,
    pub answers: Vec<AnswerKey>,
    pub raters: Vec<Rater>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Rater {
    pub name: String,
    /// The secret in their link.
    pub token: String,
    pub is_revoked: bool,
    /// Positions in the study's answers, in this rater's own order.
    pub order: Vec<usize>,
}

/// One answer that one rater is to rate. Both are positions in the study.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Assignment {
    pub rater: usize,
    pub answer: usize,
}

/// All that a rater is shown of one answer. It has no model, no case id and no score.
#[derive(Debug, Serialize, Deserialize)]
pub struct BlindedAnswer {
    pub description: String,
    pub history: Vec<Message>,
    pub question: String,
    pub reference: Option<String>,
    pub answer: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passages: Vec<String>,
    /// The criteria, key points or claims to mark, under such a rubric.
    pub points: Vec<Criterion>,
    /// What was hidden in it. This is stored apart, and is empty in an answer that was read back.
    #[serde(skip)]
    pub masked: MaskedNames,
}

impl Rater {
    /// The path of their private page.
    pub fn link(&self) -> String {
        format!("{LINK_PREFIX}{}", self.token)
    }

    /// The id tells a sheet's rows apart, and says nothing else. The letter keeps Excel from taking it for a number.
    pub fn row_id(&self, answer: usize) -> String {
        format!("r{}", digest::short(digest::of_json(&(&self.token, answer))))
    }
}
