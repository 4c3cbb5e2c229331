//! A rating study as it is asked for and as it is stored.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::masking::MaskedNames;
use crate::analysis::agreement::AnswerKey;
use crate::analysis::harm_review::{PlaceInAReview, Population};
use crate::domain::chat::Message;
use crate::domain::criteria::Criterion;
use crate::domain::notice::Language;
use crate::domain::rubric::Rubric;
use crate::grading::consultation::Speaker;
use crate::output::strings::Strings;
use crate::stats::{sample, seeded_by};
use crate::store::secret::secret;
use crate::text::digest;

/// The version of a study's folder. In the first, a study has one draw, and knows its answers only by their ids.
pub const FORMAT: u32 = 2;
/// Every rater's link starts with this.
pub const LINK_PREFIX: &str = "/rate/";

#[derive(Debug, Clone)]
pub struct Design {
    pub raters: Vec<String>,
    pub selection: Selection,
    pub size: usize,
    /// The share of the sample that every rater gets.
    pub overlap: f64,
    pub seed: u64,
    pub language: Option<Language>,
    /// The config's further names to hide.
    pub configured_names: Vec<String>,
    /// The organiser's, which the study keeps.
    pub blind_names: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Study {
    pub format: u32,
    pub seed: u64,
    pub language: Language,
    pub rubric: Rubric,
    pub answers: Vec<StudyAnswer>,
    pub raters: Vec<Rater>,
    #[serde(default = "one_random_draw")]
    pub draws: Vec<Draw>,
    #[serde(default)]
    pub is_archived: bool,
    /// The further names that its organiser has asked to hide, beside the config's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blind_names: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StudyAnswer {
    /// What it goes by in the run that it was drawn from.
    #[serde(flatten)]
    pub key: AnswerKey,
    /// By this it is found in any run. The first format has neither this nor `pool`.
    pub hash: Option<String>,
    /// A position in the study's draws.
    #[serde(default)]
    pub draw: usize,
    /// The number of the model's questions that it was drawn from.
    #[serde(default)]
    pub pool: usize,
    /// How many scores a whole rating of it has. For the first format, this is worked out as the study is read.
    #[serde(default)]
    pub questions: usize,
    /// An answer of a random draw has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<PlaceInAReview>,
}

/// One time that answers were drawn for a study.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Draw {
    pub selection: Selection,
    /// The way from the study's run to the one that was drawn from, if that is another.
    pub run: Option<PathBuf>,
    pub run_was_unfinished: bool,
    /// A random draw has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub population: Option<Population>,
}

/// How a draw chose its answers. Only those that were drawn at random count in agreement and in corrected scores.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selection {
    #[default]
    Random,
    Flagged,
    Lowest,
}

fn one_random_draw() -> Vec<Draw> {
    vec![Draw::default()]
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Rater {
    pub name: String,
    /// The secret in their link.
    pub token: String,
    pub is_revoked: bool,
    /// Positions in the study's answers, in this rater's own order.
    pub order: Vec<usize>,
    /// Once the link is reissued, this is the secret that it had first, on which the ids in their workbooks rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_token: Option<String>,
    /// The answers that they had, and that were given to others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handed_on: Vec<usize>,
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
    /// In a consultation the history is the whole chat, and this says who speaks in each of its messages.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub speakers: Vec<Speaker>,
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

impl BlindedAnswer {
    /// Who says the message at this position of the history.
    pub fn speaker_in_words(&self, position: usize, strings: &Strings) -> String {
        match self.speakers.get(position) {
            Some(speaker) => strings.term("x_speaker", speaker.as_str()),
            None => strings.term("x_role", self.history[position].role.as_str()),
        }
    }
}

impl Study {
    pub fn names_to_hide(&self, configured_names: &[String]) -> Vec<String> {
        [configured_names, self.blind_names.as_slice()].concat()
    }

    /// A review has one draw, which is not a random one.
    pub fn selection(&self) -> Selection {
        self.draws.first().map(|draw| draw.selection).unwrap_or_default()
    }

    pub fn answers_by_model(&self) -> IndexMap<&str, usize> {
        let mut counts = IndexMap::new();
        for answer in &self.answers {
            *counts.entry(answer.key.model.as_deref().unwrap_or_default()).or_default() += 1;
        }
        counts
    }

    pub fn is_a_review(&self) -> bool {
        self.selection() != Selection::Random
    }
}

impl Rater {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            // No seed may be able to repeat a rater's secret.
            token: secret(),
            is_revoked: false,
            order: Vec::new(),
            first_token: None,
            handed_on: Vec::new(),
        }
    }

    /// Puts the answers after those that the rater has, whose places stay, in an order of the rater's own.
    pub fn give(&mut self, answers: &[usize], seed: u64) {
        let mut random = seeded_by(seed, &format!("rater/{}/{}", self.name, self.order.len()));
        let shuffled = sample(&mut random, answers.len(), answers.len());
        self.order.extend(shuffled.into_iter().map(|position| answers[position]));
    }

    /// Ends the old link, and makes one that opens.
    pub fn renew_link(&mut self) {
        let old_token = std::mem::replace(&mut self.token, secret());
        self.first_token.get_or_insert(old_token);
        self.is_revoked = false;
    }

    /// The path of their private page.
    pub fn link(&self) -> String {
        format!("{LINK_PREFIX}{}", self.token)
    }

    /// The id tells a sheet's rows apart, and says nothing else. The letter keeps Excel from taking it for a number.
    pub fn row_id(&self, answer: usize) -> String {
        let token = self.first_token.as_ref().unwrap_or(&self.token);
        format!("r{}", digest::short(digest::of_json(&(token, answer))))
    }
}
