//! A case's expected answer: as we read it, and as a model should write it.

use indexmap::IndexSet;

use super::instance::Instance;
use super::label;
use super::parsed::Parsed;
use super::prediction::from_prediction;
use super::reading::{Reading, ReplyEnd};
use super::reply::read_reply;
use crate::domain::key::Letters;
use crate::domain::task::{Parser, Task};

/// This is `None` where the case has no usable key.
pub fn gold(reading: Reading) -> Option<Parsed> {
    if reading.key.flaw.is_some() {
        return None;
    }
    let gold = reading.key.gold.as_deref()?;
    if reading.parser == Parser::Choice {
        return Letters::from_key(gold).map(Parsed::Choice);
    }
    // PromptCBLUE's gold is a reply. Every other task's is in the form of a prediction.
    if !reading.is_promptcblue() {
        return Some(from_prediction(reading, gold));
    }
    if reading.parser == Parser::Label {
        return Some(Parsed::Label(label::canonical(reading.task, gold).to_owned()));
    }
    match read_reply(reading, gold, ReplyEnd::Complete) {
        Parsed::Nothing if reading.parser.gives_instances() => Some(Parsed::Instances(Vec::new())),
        parsed => Some(parsed),
    }
}

/// The gold as a model should write it.
pub fn gold_reply(reading: Reading) -> String {
    match gold(reading) {
        Some(Parsed::Choice(letters)) => letters.to_string(),
        Some(Parsed::Label(code)) if !reading.is_promptcblue() => {
            reading.task.labels.get(&code).cloned().unwrap_or(code)
        }
        Some(Parsed::Texts(texts)) if !texts.is_empty() => texts[0].clone(),
        Some(Parsed::Instances(instances)) if !reading.is_promptcblue() => instances_as_reply(reading, &instances),
        _ => reading.key.gold.clone().unwrap_or_default(),
    }
}

/// Writes the form that our own prompts ask for.
fn instances_as_reply(reading: Reading, instances: &[Instance]) -> String {
    let lines: Vec<String> = match reading.parser {
        Parser::Spans | Parser::Entities => entity_lines(reading.task, instances),
        Parser::Triples => instances.iter().map(triple_line).collect(),
        _ => instances.iter().map(|instance| instance.parts.join(" ")).collect(),
    };
    if lines.is_empty() { "无".to_owned() } else { lines.join("\n") }
}

/// Writes a line such as `疾病：肺炎，哮喘` for each type that has mentions.
fn entity_lines(task: &Task, entities: &[Instance]) -> Vec<String> {
    let mut lines = Vec::new();
    for (code, name) in &task.labels {
        let of_this_type = entities.iter().filter(|entity| entity.kind == *code);
        let mentions: IndexSet<&str> = of_this_type.map(|entity| entity.parts[0].as_str()).collect();
        if !mentions.is_empty() {
            lines.push(format!("{name}：{}", Vec::from_iter(mentions).join("，")));
        }
    }
    lines
}

fn triple_line(triple: &Instance) -> String {
    let subject = &triple.parts[0];
    let object = &triple.parts[1];
    format!("{subject} | {} | {object}", triple.kind)
}
