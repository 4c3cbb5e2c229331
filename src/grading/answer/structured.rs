//! Predictions in each benchmark's own structure, as gold files and submissions hold them.

use serde_json::{Value, json};

use super::instances::{CAUSE_KINDS, EVENT, EVENT_FIELDS, LIST_JOINER, TERM, normalise};
use super::{Instance, Parsed, Reading, label, tree};
use crate::domain::key::Letters;
use crate::domain::task::{Layout, Parser};

/// `text` is a label or an option's position as it stands, or JSON for anything larger.
pub fn from_prediction(reading: Reading, text: &str) -> Parsed {
    let mut parsed = as_it_stands(reading, text);
    match &mut parsed {
        Parsed::Instances(all) if reading.task.layout == Layout::Promptcblue => {
            all.iter_mut().for_each(normalise);
            Parsed::instances(std::mem::take(all))
        }
        Parsed::Label(code) if reading.task.layout == Layout::Promptcblue => super::read(reading, code, false),
        // A file of labels may name them as the prompt does.
        Parsed::Label(word) if !reading.task.labels.contains_key(word) => {
            let by_name = reading.task.labels.iter().find(|(_, name)| *name == word).map(|(code, _)| code.as_str());
            Parsed::Label(
                by_name
                    .or_else(|| label::coded(reading.task, word))
                    .unwrap_or(label::canonical(reading.task, word))
                    .to_owned(),
            )
        }
        _ => parsed,
    }
}

pub(super) fn as_it_stands(reading: Reading, text: &str) -> Parsed {
    let json = || structure_in(text);
    let parsed = match reading.parser {
        Parser::Diagnoses if let Some(Value::Array(terms)) = json() => {
            let term = |term: &Value| Some(Instance::new(TERM, [term.as_str()?.trim()]));
            terms.iter().filter(|term| *term != "").map(term).collect::<Option<_>>().map(Parsed::instances)
        }
        Parser::Diagnoses => Some(Parsed::instances(
            text.split("##").filter(|it| !it.is_empty()).map(|it| Instance::new(TERM, [it])).collect(),
        )),
        _ if text.is_empty() => None,
        Parser::Choice => match text.parse::<i64>() {
            Ok(position) if reading.task.layout != Layout::Exam => {
                usize::try_from(position).ok().map(|position| ('A'..='Z').skip(position).take(1).collect::<Letters>())
            }
            _ => super::choice::read(text, reading.key, false),
        }
        .filter(|letters| !letters.is_empty())
        .map(Parsed::Choice),
        Parser::Label => Some(Parsed::Label(text.to_owned())),
        Parser::Text => Some(Parsed::Texts(vec![text.to_owned()])),
        Parser::Excerpt => Some(Parsed::Texts(serde_json::from_str(text).unwrap_or_else(|_| vec![text.to_owned()]))),
        Parser::Sections => json()
            .and_then(|it| serde_json::from_value::<indexmap::IndexMap<String, String>>(it).ok())
            .map(|it| Parsed::Sections(it.into_iter().collect())),
        Parser::Tree => json()
            .and_then(|it| serde_json::from_value::<Vec<tree::Node>>(it).ok())
            .filter(|it| (1..=tree::MOST_NODES).contains(&it.len()))
            .map(Parsed::Tree),
        parser => json()
            .and_then(|list| list.as_array()?.iter().map(|it| instance(parser, it)).collect())
            .map(Parsed::instances),
    };
    parsed.unwrap_or_default()
}

/// A list or an object in JSON, or with the single quotes that pandas writes into a cell.
pub fn structure_in(text: &str) -> Option<Value> {
    let text = Some(text.trim()).filter(|text| text.starts_with(['[', '{']))?;
    let requoted = || serde_json::from_str(&text.replace('\'', "\"")).ok().filter(|_| !text.contains('"'));
    serde_json::from_str(text).ok().or_else(requoted)
}

fn instance(parser: Parser, object: &Value) -> Option<Instance> {
    let text = |name: &str| object[name].as_str();
    Some(match parser {
        Parser::Spans => {
            let offset = |name: &str| object[name].as_u64().map(|offset| offset as usize);
            Instance {
                span: Some(offset("start_idx").zip(offset("end_idx"))?),
                ..Instance::new(text("type")?, [text("entity").unwrap_or_default()])
            }
        }
        Parser::Findings => Instance::new(text("attr")?, [text("entity")?]),
        Parser::Events => {
            let values = EVENT_FIELDS.map(|name| match &object[name] {
                Value::Array(values) => values.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(LIST_JOINER),
                value => value.as_str().unwrap_or_default().to_owned(),
            });
            Instance::new(EVENT, values.each_ref().map(String::as_str))
        }
        Parser::Relations | Parser::Triples | Parser::Causes => {
            match (&object["object"], text("predicate")?, text("subject")?) {
                (inner, kind, subject) if inner["subject"].is_string() => {
                    Instance::new(kind, [subject, inner["subject"].as_str()?, inner["object"].as_str()?])
                }
                (tail, kind, subject) => Instance::new(kind, [subject, tail.get("@value").unwrap_or(tail).as_str()?]),
            }
        }
        _ => Instance::new(text("type")?, [text("entity")?]),
    })
}

pub fn to_prediction(reading: Reading, parsed: &Parsed) -> Value {
    match (parsed, reading.parser) {
        (Parsed::Choice(letters), _) if reading.task.layout == Layout::Exam => json!(letters.to_string()),
        (Parsed::Choice(letters), _) if letters.len() == 1 => {
            json!(letters.iter().next().map(|letter| letter as u8 - b'A'))
        }
        // No position is the honest way to give no answer.
        (_, Parser::Choice) if reading.task.layout != Layout::Exam => json!(-1),
        (_, Parser::Diagnoses) => {
            json!(parsed.as_instances().iter().map(|it| &*it.parts[0]).collect::<Vec<_>>().join("##"))
        }
        (_, parser) if parser.gives_instances() => {
            parsed.as_instances().iter().filter_map(|it| object(reading, it)).collect()
        }
        (Parsed::Nothing, Parser::Sections) => json!({}),
        (Parsed::Nothing, Parser::Tree) => json!([tree::Node::empty()]),
        (Parsed::Nothing, _) => json!(""),
        (parsed, _) => json!(parsed),
    }
}

fn object(reading: Reading, instance: &Instance) -> Option<Value> {
    let Instance { kind, parts, span } = instance;
    Some(match (reading.parser, &parts[..]) {
        (Parser::Spans, [entity]) => {
            json!({"start_idx": (*span)?.0, "end_idx": (*span)?.1, "type": kind, "entity": entity})
        }
        (Parser::Findings, [entity]) => json!({"entity": entity, "attr": kind}),
        (Parser::Events, [subject, state, words, places]) => {
            let list =
                |values: &str| json!(values.split(LIST_JOINER).filter(|value| !value.is_empty()).collect::<Vec<_>>());
            Value::Object(
                EVENT_FIELDS
                    .map(str::to_owned)
                    .into_iter()
                    .zip([json!(subject), json!(state), list(words), list(places)])
                    .collect(),
            )
        }
        (Parser::Triples, [subject, object]) => {
            // A schema is offered as `subject type | predicate | object type`.
            let mut schemas = reading.task.labels.values().map(|schema| schema.split(" | ").collect::<Vec<_>>());
            let types = schemas.find(|schema| schema.len() == 3 && schema[1] == kind).unwrap_or(vec![""; 3]);
            json!({"predicate": kind, "subject": subject, "subject_type": types[0], "object": {"@value": object}, "object_type": {"@value": types[2]}})
        }
        (_, [subject, cause, effect]) => {
            json!({"predicate": kind, "subject": subject, "object": {"predicate": CAUSE_KINDS[0], "subject": cause, "object": effect}})
        }
        (_, [subject, object]) => json!({"predicate": kind, "subject": subject, "object": object}),
        (_, parts) => json!({"entity": parts.first()?, "type": kind}),
    })
}
