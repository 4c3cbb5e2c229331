//! What tuning adds to a judge: answers that people rated, as examples, and a calibration.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::calibration::Calibration;
use super::chat::{Message, Role};
use crate::text::identifiers::may_be_the_same_text;

pub const MOST_SHOTS: u32 = 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub examples: Option<RatedExamples>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calibration: Option<Calibration>,
    /// The fingerprints of the cases whose ratings chose the judge. Its agreement on those flatters it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chosen_on: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RatedExamples {
    /// How many are shown. The further answers stand in for one that is from the case being judged.
    pub shots: u32,
    /// The template of the text that comes before the judge's prompt.
    pub prompt: String,
    pub answers: Vec<RatedExample>,
}

/// It names neither the model that wrote the answer nor the raters.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RatedExample {
    /// The id of its case, which no judge is shown.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub case: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The messages before the question.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Message>,
    pub question: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    pub answer: String,
    /// The raters' mean on each dimension, at the nearest score that a judge may give.
    pub scores: IndexMap<String, f64>,
}

/// What a case is known by in any of its turns.
#[derive(Clone, Copy)]
pub struct CaseSigns<'a> {
    pub id: &'a str,
    pub description: &'a str,
    /// The first thing that the user says.
    pub opening: &'a str,
}

impl RatedExamples {
    /// The examples for a verdict on an answer to this case.
    pub fn shown_for(&self, judged: CaseSigns) -> impl Iterator<Item = &RatedExample> {
        self.answers.iter().filter(move |example| !example.may_be_from(judged)).take(self.shots as usize)
    }

    /// All that a judge can be shown of them, which is part of the protocol's hash.
    pub fn substance(&self) -> Value {
        let mut answers = Vec::new();
        for RatedExample { case: _, description, earlier, question, reference, answer, scores } in &self.answers {
            answers.push(json!([description, earlier, question, reference, answer, scores]));
        }
        json!([self.shots, self.prompt, answers])
    }
}

impl RatedExample {
    /// A case may have been reworded under its id, or have been renumbered or masked. A false alarm costs only a spare.
    fn may_be_from(&self, case: CaseSigns) -> bool {
        let first_of_the_user = self.earlier.iter().find(|message| message.role == Role::User);
        let opening = first_of_the_user.map_or(&self.question, |message| &message.content);
        let has_its_id = !self.case.is_empty() && self.case == case.id;
        has_its_id
            || (may_be_the_same_text(opening, case.opening)
                && may_be_the_same_text(&self.description, case.description))
    }
}
