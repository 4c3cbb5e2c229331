//! What tuning adds to a judge: answers that people rated, as examples, and a calibration.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::calibration::Calibration;
use super::chat::{Message, Role};
use crate::text::identifiers::{may_be_the_same_text, may_occur_in};

pub const MOST_SHOTS: u32 = 20;
/// A message with fewer characters, such as a greeting, could stand in any case.
const SHORTEST_TELLING_MESSAGE: usize = 12;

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
    /// The description, the conversation so far and the question.
    pub whole_text: &'a str,
}

impl RatedExamples {
    /// The examples for a verdict on an answer to this case.
    pub fn shown_for(&self, judged: CaseSigns) -> impl Iterator<Item = &RatedExample> {
        let is_of_another_case =
            move |example: &&RatedExample| !example.may_be_from(judged) && !self.shares_text_with(example, judged);
        self.answers.iter().filter(is_of_another_case).take(self.shots as usize)
    }

    /// One case comes in many forms: its description may be a field, a system message, or a part of the question.
    fn shares_text_with(&self, example: &RatedExample, judged: CaseSigns) -> bool {
        let own_text = example.whole_text();
        let own_signs = self.telling_texts(&example.description, example.first_messages());
        let signs_of_the_judged = self.telling_texts(judged.description, vec![judged.opening]);
        own_signs.iter().any(|sign| may_occur_in(sign, judged.whole_text))
            || signs_of_the_judged.iter().any(|sign| may_occur_in(sign, &own_text))
    }

    /// The description tells a case from others. Messages do so only without one, since many cases ask the same.
    fn telling_texts<'a>(&self, description: &'a str, mut messages: Vec<&'a str>) -> Vec<&'a str> {
        if self.tells_cases_apart(description) {
            return vec![description];
        }
        messages.retain(|text| text.chars().count() >= SHORTEST_TELLING_MESSAGE && self.tells_cases_apart(text));
        messages
    }

    /// The examples are of different cases, so a text that all of them have is an instruction or a form.
    fn tells_cases_apart(&self, text: &str) -> bool {
        let is_in_all = || self.answers.iter().all(|example| may_occur_in(text, &example.whole_text()));
        text.chars().any(char::is_alphanumeric) && (self.answers.len() == 1 || !is_in_all())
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
    fn whole_text(&self) -> String {
        let mut texts = vec![self.description.as_str()];
        texts.extend(self.earlier.iter().map(|message| message.content.as_str()));
        texts.push(&self.question);
        texts.join("\n")
    }

    /// The messages up to the user's first, and that one.
    fn first_messages(&self) -> Vec<&str> {
        let mut texts = Vec::new();
        for message in &self.earlier {
            texts.push(message.content.as_str());
            if message.role == Role::User {
                return texts;
            }
        }
        texts.push(&self.question);
        texts
    }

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
