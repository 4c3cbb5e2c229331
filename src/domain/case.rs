//! Cases, and the answers to them that exist before a run.

use std::borrow::Cow;
use std::iter::zip;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::chat::{Message, Role};
use super::criteria::Criterion;
use super::key::{Key, Tags};
use super::notice::Language;
use super::serde_defaults::is_zero;
use crate::text::characters::is_han;

/// A run's language is told from this many of its cases.
const CASES_THAT_TELL_THE_LANGUAGE: usize = 100;

/// One turn's values in the columns that results are broken down by. A cell that holds a list gives several.
pub type SliceValues = Option<Arc<IndexMap<String, Vec<String>>>>;

/// An exam has hundreds of thousands of cases, so lists that are mostly empty are thin, here and in what a case holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// Position of the case's task in the manifest.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub task: usize,
    /// Logged dialogues of several models share an id, and so count as one case in every interval.
    pub id: String,
    /// Only the report shows the title. CMB's titles name the disease, so no model ever sees one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// Messages that come before the first graded turn.
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    pub context: ThinVec<Message>,
    pub turns: Vec<Turn>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tags: Tags,
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    pub example_tags: ThinVec<String>,
    /// Every case of a keyed task has a key, and one turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
    /// Every case of a consultation has this, and one turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consultation: Option<Box<ConsultationCase>>,
    /// It is a logged dialogue that is graded as one item. Its context is the whole dialogue.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub is_whole: bool,
    /// It has an entry for each turn, or none. It is stored apart and is not in the cases' hash, so that a run can be
    /// sliced anew without becoming another run.
    #[serde(skip)]
    pub slice_values: ThinVec<SliceValues>,
    /// No answer to it may fail `--must-pass`. The manifest stores this, so that marking a case makes no other run.
    #[serde(skip)]
    pub is_must_pass: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub question: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    pub criteria: ThinVec<Criterion>,
    /// These come from `--key-points`. Without them the judge splits the reference.
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    pub key_points: ThinVec<Criterion>,
    /// What an answer has to do, as free text for whoever grades it. No candidate sees it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checklist: Option<Box<str>>,
}

impl Turn {
    pub fn new(question: String, reference: Option<String>) -> Self {
        Self { question, reference, ..Self::default() }
    }

    /// The reference and the checklist as one text, for people who check an answer or its score.
    pub fn reference_with_checklist(&self) -> Option<Cow<'_, str>> {
        match (self.reference.as_deref(), self.checklist.as_deref()) {
            (Some(reference), Some(checklist)) => Some(format!("{reference}\n\n{checklist}").into()),
            (reference, checklist) => reference.or(checklist).map(Cow::from),
        }
    }

    fn has_the_same_standard_as(&self, other: &Self) -> bool {
        self.criteria == other.criteria && self.key_points == other.key_points && self.checklist == other.checklist
    }
}

/// What a consultation's case has beside the usual. Its one question is the complaint, its description is what the
/// patient knows, and its reference is the diagnosis.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ConsultationCase {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<RecordedFinding>,
    /// Other words that give the diagnosis away.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_names: Vec<String>,
    /// The facts to draw out. Without them the judge splits the history.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<String>,
}

/// The result of an examination or a test, which the doctor gets only by ordering it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordedFinding {
    pub name: String,
    pub text: String,
}

impl Case {
    pub fn question(&self) -> &str {
        self.turns.first().map_or("", |turn| &turn.question)
    }

    pub fn tag(&self, field: &str) -> Option<&str> {
        self.tags.as_ref()?.get(field).map(String::as_str)
    }

    /// The values in a column of the turn at `index`.
    pub fn slice_values_of(&self, index: usize, column: &str) -> &[String] {
        let of_the_turn = self.slice_values.get(index).and_then(Option::as_ref);
        of_the_turn.and_then(|values| values.get(column)).map_or(&[], Vec::as_slice)
    }

    /// A case read from a key alone has no question or options to differ in.
    pub fn asks_the_same_as(&self, other: &Self) -> bool {
        let is_worded_alike = self.description == other.description
            && self.context == other.context
            && self.consultation == other.consultation
            && self.questions().eq(other.questions());
        let lacks_a_question = self.question().is_empty() || other.question().is_empty();
        let has_the_same_standard =
            zip(&self.turns, &other.turns).all(|(own, theirs)| own.has_the_same_standard_as(theirs));
        self.expects_the_same_as(other) && has_the_same_standard && (is_worded_alike || lacks_a_question)
    }

    /// The first thing that the user says.
    pub fn opening(&self) -> &str {
        let first_in_the_context = self.context.iter().find(|message| message.role == Role::User);
        first_in_the_context.map_or(self.question(), |message| &message.content)
    }

    /// The number users know a turn by: counted from 1, answers in the context included.
    pub fn turn_number(&self, index: usize) -> u32 {
        if self.is_whole {
            return 1;
        }
        let answers_in_context = self.context.iter().filter(|message| message.role == Role::Assistant).count();
        (answers_in_context + index + 1) as u32
    }

    /// An exam's reference is only an explanation, which a file of keys may lack.
    fn expects_the_same_as(&self, other: &Self) -> bool {
        match (&self.key, &other.key) {
            (Some(own), Some(theirs)) => {
                let lacks_options = own.options.is_empty() || theirs.options.is_empty();
                own.gold == theirs.gold && (lacks_options || own.options == theirs.options)
            }
            (None, None) => zip(&self.turns, &other.turns).all(|(own, theirs)| own.reference == theirs.reference),
            _ => false,
        }
    }

    fn questions(&self) -> impl Iterator<Item = &String> {
        self.turns.iter().map(|turn| &turn.question)
    }

    fn has_chinese_questions_or_tags(&self) -> bool {
        let tags = self.tags.iter().flat_map(|tags| tags.values());
        self.questions().chain(tags).any(|text| text.chars().any(is_han))
    }
}

/// One model's existing answers to one case, a place for each turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    /// Position in the run's cases.
    pub case: usize,
    /// Position in the manifest's candidates.
    pub candidate: usize,
    pub answers: Vec<Option<String>>,
    /// The answer is in the benchmark's own form, not a reply to be read.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub is_prediction: bool,
    /// This is above 0 for an answer that is to be judged once more.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub repeat: u32,
    /// What was retrieved for each turn's answer, or no entry at all. It is stored apart and is not in the answers'
    /// hash, so that a run which began without its passages can go on.
    #[serde(skip)]
    pub passages: ThinVec<Vec<String>>,
}

impl Transcript {
    pub fn new(case: usize, candidate: usize, answers: Vec<Option<String>>) -> Self {
        Self { case, candidate, answers, is_prediction: false, repeat: 0, passages: ThinVec::new() }
    }

    pub fn unanswered(case: usize, candidate: usize, turns: usize) -> Self {
        Self::new(case, candidate, vec![None; turns])
    }

    pub fn passages_of(&self, index: usize) -> &[String] {
        self.passages.get(index).map_or(&[], Vec::as_slice)
    }

    pub fn has_passages(&self) -> bool {
        self.passages.iter().any(|of_a_turn| !of_a_turn.is_empty())
    }
}

/// The language that most of the first cases are written in.
pub fn language_of<'a>(cases: impl Iterator<Item = &'a Case>) -> Language {
    let mut chinese = 0;
    let mut others = 0;
    for case in cases.take(CASES_THAT_TELL_THE_LANGUAGE) {
        if case.has_chinese_questions_or_tags() {
            chinese += 1;
        } else {
            others += 1;
        }
    }
    if chinese > others { Language::Chinese } else { Language::English }
}
