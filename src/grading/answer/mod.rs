//! Reads replies and predictions to keyed tasks: our way, and the way that each publisher's scorer does.

mod choice;
mod instances;
mod label;
mod publishers;
mod structured;
mod texts;
pub mod tree;

pub use publishers::{official_gold, official_reading};
use serde::{Serialize, Serializer};
pub use structured::{from_prediction, structure_in, to_prediction};
pub use texts::explanation_in;

use crate::domain::case::Case;
use crate::domain::key::{Key, Letters};
use crate::domain::task::{Layout, Parser, Task};

/// A case with the task that says how to read answers to it.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub task: &'a Task,
    pub parser: Parser,
    pub case: &'a Case,
    pub key: &'a Key,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Parsed {
    /// No answer could be read. It counts as wrong.
    #[default]
    Nothing,
    Choice(Letters),
    Label(String),
    /// Sorted, each once.
    Instances(Vec<Instance>),
    /// One text, or for the gold of an excerpt, every accepted one.
    Texts(Vec<String>),
    Sections(Vec<(String, String)>),
    Tree(Vec<tree::Node>),
}

/// An entity, a relation, an event or a term. Two are the same only if all of it is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Instance {
    #[serde(rename = "type")]
    pub kind: String,
    pub parts: Vec<String>,
    /// The first and last character, counted from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<(usize, usize)>,
}

impl Instance {
    fn new<const N: usize>(kind: &str, parts: [&str; N]) -> Self {
        Self { kind: kind.to_owned(), parts: parts.map(str::to_owned).to_vec(), span: None }
    }
}

impl<'a> Reading<'a> {
    pub fn new(task: &'a Task, case: &'a Case, key: &'a Key) -> Self {
        Self { task, parser: task.parser().unwrap_or(Parser::Text), case, key }
    }

    /// PromptCBLUE's gold is a reply; every other task's is in the form of a prediction.
    fn has_gold_as_reply(self) -> bool {
        self.task.layout == Layout::Promptcblue
    }

    /// The text that offsets refer to, with the white space that the question has lost.
    pub fn source_text(self) -> &'a str {
        let field = self.task.fields.keys().next();
        field.and_then(|field| self.key.row.as_ref()?[field].as_str()).unwrap_or(self.case.question())
    }
}

impl Parsed {
    fn instances(mut instances: Vec<Instance>) -> Self {
        instances.sort_unstable();
        instances.dedup();
        Self::Instances(instances)
    }

    pub fn as_instances(&self) -> &[Instance] {
        if let Self::Instances(instances) = self { instances } else { &[] }
    }

    /// The class, for metrics over classes.
    pub fn class(&self) -> Option<std::borrow::Cow<'_, str>> {
        match self {
            Self::Choice(letters) => Some(letters.to_string().into()),
            Self::Label(label) => Some(label.into()),
            _ => None,
        }
    }
}

impl Serialize for Parsed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Nothing => serializer.serialize_none(),
            Self::Choice(letters) => serializer.collect_str(letters),
            Self::Label(label) => label.serialize(serializer),
            Self::Instances(instances) => instances.serialize(serializer),
            Self::Texts(texts) if texts.len() == 1 => texts[0].serialize(serializer),
            Self::Texts(texts) => texts.serialize(serializer),
            Self::Sections(sections) => serializer.collect_map(sections.iter().map(|(name, text)| (name, text))),
            Self::Tree(nodes) => nodes.serialize(serializer),
        }
    }
}

/// Reads a model's reply, whose thinking has been removed.
pub fn read(reading: Reading, reply: &str, is_cut_off: bool) -> Parsed {
    let parsed = match reading.parser {
        _ if reply.is_empty() => None,
        Parser::Choice => choice::read(reply, reading.key, is_cut_off).map(Parsed::Choice),
        Parser::Label => label::read(reading, reply).map(Parsed::Label),
        Parser::Text => Some(Parsed::Texts(vec![reply.to_owned()])),
        Parser::Excerpt => Some(Parsed::Texts(vec![texts::after_answer_cue(reply).to_owned()])),
        Parser::Sections => texts::sections(reply).map(Parsed::Sections),
        Parser::Tree => tree::read(reply).map(Parsed::Tree),
        _ => instances::read(reading, reply).map(Parsed::instances),
    };
    parsed.unwrap_or_default()
}

/// `None` where the case has no usable key.
pub fn gold(reading: Reading) -> Option<Parsed> {
    let gold = reading.key.gold.as_deref().filter(|_| reading.key.flaw.is_none())?;
    Some(match reading.parser {
        Parser::Choice => Parsed::Choice(Letters::from_key(gold)?),
        Parser::Label if reading.has_gold_as_reply() => Parsed::Label(label::canonical(reading.task, gold).to_owned()),
        parser if reading.has_gold_as_reply() => match read(reading, gold, false) {
            Parsed::Nothing if parser.gives_instances() => Parsed::Instances(Vec::new()),
            parsed => parsed,
        },
        _ => from_prediction(reading, gold),
    })
}

/// The gold as a model should write it.
pub fn gold_reply(reading: Reading) -> String {
    let name_of = |code: &String| reading.task.labels.get(code).unwrap_or(code).clone();
    match gold(reading) {
        Some(Parsed::Choice(letters)) => letters.to_string(),
        Some(Parsed::Label(code)) if !reading.has_gold_as_reply() => name_of(&code),
        Some(Parsed::Texts(texts)) if !texts.is_empty() => texts[0].clone(),
        Some(Parsed::Instances(all)) if !reading.has_gold_as_reply() => instances::write(reading, &all),
        _ => reading.key.gold.clone().unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests;
