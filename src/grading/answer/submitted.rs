//! Writes an answer in the structure in which it is submitted to its benchmark.

use serde_json::{Value, json};

use super::instance::{CAUSE, EVENT_FIELDS, Instance, LIST_JOINER};
use super::parsed::Parsed;
use super::reading::Reading;
use super::tree::Node;
use crate::domain::task::{Layout, Parser, Task};

/// No position is the honest way to give no answer.
const NO_POSITION: i64 = -1;

pub fn to_prediction(reading: Reading, parsed: &Parsed) -> Value {
    if let Some(label) = label_in_place_of(reading, parsed) {
        return json!(label);
    }
    let is_exam = reading.task.layout == Layout::Exam;
    match (parsed, reading.parser) {
        (Parsed::Choice(letters), _) if is_exam => json!(letters.to_string()),
        (Parsed::Choice(letters), _) if letters.len() == 1 => {
            json!(('A'..='Z').position(|letter| letters.contains(letter)))
        }
        (_, Parser::Choice) if !is_exam => json!(NO_POSITION),
        (_, Parser::Diagnoses) => {
            let terms: Vec<&str> = parsed.as_instances().iter().map(|term| term.parts[0].as_str()).collect();
            json!(terms.join("##"))
        }
        (_, parser) if parser.gives_instances() => {
            let submitted = parsed.as_instances().iter().filter(|instance| can_be_submitted(reading, instance));
            submitted.filter_map(|instance| entry(reading, instance)).collect()
        }
        (Parsed::Nothing, Parser::Sections) => json!({}),
        (Parsed::Nothing, Parser::Tree) => json!([Node::empty()]),
        (Parsed::Nothing, _) => json!(""),
        (parsed, _) => json!(parsed),
    }
}

/// The submission's default label, if the answer is no label that the leaderboard takes.
pub fn label_in_place_of<'a>(reading: Reading<'a>, parsed: &Parsed) -> Option<&'a str> {
    if reading.parser != Parser::Label {
        return None;
    }
    match parsed {
        Parsed::Label(label) if is_accepted(reading.task, label) => None,
        _ => reading.task.submission.as_ref()?.default_label.as_deref(),
    }
}

/// A mention that stands nowhere in the text has no offsets, and one invented type gets a whole file rejected.
pub fn can_be_submitted(reading: Reading, instance: &Instance) -> bool {
    let lacks_offsets = reading.parser == Parser::Spans && instance.span.is_none();
    !lacks_offsets && is_accepted(reading.task, &instance.kind)
}

/// What the run itself offers counts too, since a user may bring a list of their own.
fn is_accepted(task: &Task, kind: &str) -> bool {
    let Some(submission) = &task.submission else { return true };
    submission.accepted.is_empty()
        || submission.accepted.iter().any(|accepted| accepted == kind)
        || task.labels.contains_key(kind)
        || types_related_by(task, kind).is_some()
}

fn entry(reading: Reading, instance: &Instance) -> Option<Value> {
    let kind = &instance.kind;
    let entry = match (reading.parser, instance.parts.as_slice()) {
        (Parser::Spans, [entity]) => {
            let (first, last) = instance.span?;
            let end = last + reading.task.end_idx.offset();
            json!({"start_idx": first, "end_idx": end, "type": kind, "entity": entity})
        }
        (Parser::Findings, [entity]) => json!({"entity": entity, "attr": kind}),
        (Parser::Events, [subject, state, descriptions, places]) => {
            let values = [json!(subject), json!(state), list_of(descriptions), list_of(places)];
            EVENT_FIELDS.into_iter().zip(values).collect()
        }
        (Parser::Triples, [subject, object]) => {
            let (subject_type, object_type) = types_related_by(reading.task, kind).unwrap_or_default();
            json!({
                "predicate": kind,
                "subject": subject,
                "subject_type": subject_type,
                "object": {"@value": object},
                "object_type": {"@value": object_type},
            })
        }
        (_, [condition, cause, effect]) => {
            let inner_triple = json!({"predicate": CAUSE, "subject": cause, "object": effect});
            json!({"predicate": kind, "subject": condition, "object": inner_triple})
        }
        (_, [subject, object]) => json!({"predicate": kind, "subject": subject, "object": object}),
        (_, parts) => json!({"entity": parts.first()?, "type": kind}),
    };
    Some(entry)
}

fn list_of(joined: &str) -> Value {
    joined.split(LIST_JOINER).filter(|value| !value.is_empty()).collect()
}

/// The types of a predicate's subject and object. A schema is offered as `subject type | predicate | object type`.
fn types_related_by<'a>(task: &'a Task, predicate: &str) -> Option<(&'a str, &'a str)> {
    for schema in task.labels.values() {
        let parts: Vec<&str> = schema.split(" | ").collect();
        if let [subject_type, offered, object_type] = parts[..]
            && offered == predicate
        {
            return Some((subject_type, object_type));
        }
    }
    None
}
