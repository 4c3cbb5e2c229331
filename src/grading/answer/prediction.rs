//! Reads predictions in each benchmark's own structure, as gold files and submissions hold them.

use indexmap::IndexMap;
use serde_json::Value;

use super::instance::{EVENT_FIELDS, Instance, LIST_JOINER};
use super::parsed::Parsed;
use super::reading::{Reading, ReplyEnd};
use super::reply::read_reply;
use super::tree::{MOST_NODES, Node};
use super::{choice, label};
use crate::domain::key::Letters;
use crate::domain::task::{Layout, Parser, SpanEnd, Task};

/// `text` is a label or an option's position as it stands, or JSON for anything larger.
pub fn from_prediction(reading: Reading, text: &str) -> Parsed {
    match as_it_stands(reading, text) {
        Parsed::Instances(instances) if reading.is_promptcblue() => {
            Parsed::instances(instances.into_iter().map(Instance::normalised).collect())
        }
        Parsed::Label(word) if reading.is_promptcblue() => read_reply(reading, &word, ReplyEnd::Complete),
        Parsed::Label(word) if !reading.task.labels.contains_key(&word) => {
            Parsed::Label(code_of(reading.task, &word).to_owned())
        }
        parsed => parsed,
    }
}

/// A file of labels may name them as the prompt does, or as a program prints them.
fn code_of<'a>(task: &'a Task, word: &'a str) -> &'a str {
    if let Some((code, _)) = task.labels.iter().find(|(_, name)| *name == word) {
        return code;
    }
    label::coded(task, word).unwrap_or_else(|| label::canonical(task, word))
}

/// Reads a prediction without forgiving anything in its labels or punctuation.
pub fn as_it_stands(reading: Reading, text: &str) -> Parsed {
    let parsed = match reading.parser {
        // An empty text is an empty list of diagnoses.
        Parser::Diagnoses => diagnoses(text).map(Parsed::instances),
        _ if text.is_empty() => None,
        Parser::Choice => letters(reading, text).map(Parsed::Choice),
        Parser::Label => Some(Parsed::Label(text.to_owned())),
        Parser::Text => Some(Parsed::text(text)),
        Parser::Excerpt => Some(serde_json::from_str(text).map_or_else(|_| Parsed::text(text), Parsed::Texts)),
        Parser::Sections => sections(text).map(Parsed::Sections),
        Parser::Tree => nodes(text).map(Parsed::Tree),
        _ => instances(reading, text).map(Parsed::instances),
    };
    parsed.unwrap_or(Parsed::Nothing)
}

/// Reads a list or an object in JSON, or with the single quotes that pandas writes into a cell.
pub fn structure_in(text: &str) -> Option<Value> {
    let text = text.trim();
    if !text.starts_with(['[', '{']) {
        return None;
    }
    if let Ok(structure) = serde_json::from_str(text) {
        return Some(structure);
    }
    if text.contains('"') {
        return None;
    }
    serde_json::from_str(&text.replace('\'', "\"")).ok()
}

/// Reads a list of terms, or terms that are joined by `##`.
fn diagnoses(text: &str) -> Option<Vec<Instance>> {
    let Some(Value::Array(terms)) = structure_in(text) else {
        return Some(text.split("##").filter(|term| !term.is_empty()).map(Instance::term).collect());
    };
    let mut diagnoses = Vec::new();
    for term in &terms {
        let term = term.as_str()?;
        if !term.is_empty() {
            diagnoses.push(Instance::term(term.trim()));
        }
    }
    Some(diagnoses)
}

/// Outside exams, a number is the position of an option, counted from 0.
fn letters(reading: Reading, text: &str) -> Option<Letters> {
    if reading.task.layout != Layout::Exam
        && let Ok(position) = text.parse::<i64>()
    {
        let letter = ('A'..='Z').nth(usize::try_from(position).ok()?)?;
        return Some(Letters::default().with(letter));
    }
    choice::read(text, reading.case.question(), reading.key, ReplyEnd::Complete).filter(|letters| !letters.is_empty())
}

fn sections(text: &str) -> Option<Vec<(String, String)>> {
    let sections: IndexMap<String, String> = serde_json::from_value(structure_in(text)?).ok()?;
    Some(sections.into_iter().collect())
}

fn nodes(text: &str) -> Option<Vec<Node>> {
    let nodes: Vec<Node> = serde_json::from_value(structure_in(text)?).ok()?;
    if (1..=MOST_NODES).contains(&nodes.len()) { Some(nodes) } else { None }
}

/// One malformed entry makes the whole list unreadable.
fn instances(reading: Reading, text: &str) -> Option<Vec<Instance>> {
    let list = structure_in(text)?;
    list.as_array()?.iter().map(|entry| instance(reading, entry)).collect()
}

fn instance(reading: Reading, entry: &Value) -> Option<Instance> {
    match reading.parser {
        Parser::Spans => span(entry, reading.task.end_idx),
        Parser::Findings => Some(Instance::new(entry["attr"].as_str()?, [entry["entity"].as_str()?])),
        Parser::Events => Some(Instance::event(EVENT_FIELDS.map(|field| event_value(&entry[field])))),
        Parser::Relations | Parser::Triples | Parser::Causes => relation(entry),
        _ => Some(Instance::new(entry["type"].as_str()?, [entry["entity"].as_str()?])),
    }
}

/// An exclusive end of 0 has no last character, so that entity stands nowhere.
fn span(entry: &Value, span_end: SpanEnd) -> Option<Instance> {
    let first = entry["start_idx"].as_u64()? as usize;
    let end = entry["end_idx"].as_u64()? as usize;
    let span = end.checked_sub(span_end.offset()).map(|last| (first, last));
    let entity = Instance::new(entry["type"].as_str()?, [entry["entity"].as_str().unwrap_or_default()]);
    Some(Instance { span, ..entity })
}

fn event_value(field: &Value) -> String {
    match field {
        Value::Array(values) => values.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(LIST_JOINER),
        value => value.as_str().unwrap_or_default().to_owned(),
    }
}

/// The object is a text, a text under `@value`, or the inner triple of a condition.
fn relation(entry: &Value) -> Option<Instance> {
    let predicate = entry["predicate"].as_str()?;
    let subject = entry["subject"].as_str()?;
    let object = &entry["object"];
    if let Some(cause) = object["subject"].as_str() {
        let effect = object["object"].as_str()?;
        return Some(Instance::new(predicate, [subject, cause, effect]));
    }
    let object = object.get("@value").unwrap_or(object).as_str()?;
    Some(Instance::new(predicate, [subject, object]))
}
