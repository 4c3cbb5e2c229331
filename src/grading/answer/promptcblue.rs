//! What PromptCBLUE's scorer makes of a reply, quirks included. Where it would crash, the line is passed over.

use super::instance::{CAUSE, CONDITION, EVENT_FIELDS, FIRST_LIST_FIELD, HYPERNYM, Instance, LIST_JOINER};
use super::label;
use super::parsed::Parsed;
use super::reading::Reading;
use super::texts::SECTIONS;
use super::tree::{self, Node};
use crate::domain::task::Parser;

/// The words by which the scorer knows a heading, and the kind of the relations under it.
const CAUSE_HEADINGS: [(&str, &str); 3] =
    [("因果关系三元组如下", CAUSE), ("条件关系三元组", CONDITION), ("上下位关系", HYPERNYM)];

pub fn read(reading: Reading, reply: &str) -> Parsed {
    let choices = &reading.key.choices;
    match reading.parser {
        Parser::Label if reply.trim().is_empty() => Parsed::Nothing,
        Parser::Label => Parsed::Label(label::canonical(reading.task, reply.trim()).to_owned()),
        Parser::Sections => Parsed::Sections(sections(reply)),
        Parser::Tree => Parsed::Tree(nodes(reply)),
        Parser::Entities => Parsed::instances(entities(reply, choices)),
        Parser::Relations => Parsed::instances(reply.split('\n').flat_map(relations).collect()),
        Parser::Terms => Parsed::instances(terms(reply, choices)),
        Parser::Events => Parsed::instances(lines_after_the_first(reply).map(event).collect()),
        Parser::Findings => Parsed::instances(findings(reading, reply)),
        Parser::Causes => Parsed::instances(causes(reply)),
        _ => Parsed::text(reply.trim()),
    }
}

/// The scorer takes the first line for a lead-in, whatever it says.
fn lines_after_the_first(reply: &str) -> impl Iterator<Item = &str> {
    reply.split('\n').skip(1)
}

fn listed(text: &str) -> impl Iterator<Item = &str> {
    text.split('，').map(str::trim).filter(|item| !item.is_empty())
}

/// What stands between the first `marker` and the next, or the end.
fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    text.split(marker).nth(1)
}

/// What stands between the first `start` and the next `start` or `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    after(text, start)?.split(end).next()
}

/// Reads lines such as `药物实体：钙剂，维生素D`.
fn entities(reply: &str, kinds: &[String]) -> Vec<Instance> {
    let mut entities = Vec::new();
    for kind in kinds {
        for line in reply.split('\n') {
            if line.strip_prefix(kind).is_some_and(|rest| rest.starts_with("实体")) {
                let mentions = line.replace(&format!("{kind}实体："), "");
                entities.extend(listed(&mentions).map(|mention| Instance::new(kind, [mention])));
            }
        }
    }
    entities
}

/// The relation's name is whatever follows the line's first two characters, which should be 具有.
fn relations(line: &str) -> Vec<Instance> {
    let lead_in = line.split("关系的头尾实体对").next().unwrap_or_default();
    let predicate: String = lead_in.chars().skip(2).collect();
    let predicate = predicate.trim();
    let pairs = line.replace(&format!("具有{predicate}关系的头尾实体对如下："), "");
    let mut relations = Vec::new();
    for sentence in pairs.split('。') {
        let mut ends = sentence.split("，尾实体为");
        let (Some(head), Some(tail)) = (ends.next(), ends.next()) else { continue };
        let head = head.replace("头实体为", "");
        let tail = tail.replace("尾实体为", "");
        relations.push(Instance::new(predicate, [head.trim(), tail.trim()]));
    }
    relations
}

/// Only the last line counts, and only terms that are on offer.
fn terms(reply: &str, offered: &[String]) -> Vec<Instance> {
    let last_line = reply.rsplit('\n').next().unwrap_or_default();
    listed(last_line).filter(|term| offered.iter().any(|choice| choice == term)).map(Instance::term).collect()
}

/// Every line is an event, an empty one if it has no field.
fn event(line: &str) -> Instance {
    let headings = EVENT_FIELDS.map(|name| format!("{name}："));
    let mut values: [String; 4] = Default::default();
    for mut field in line.split('；').map(str::to_owned) {
        // What is left of a field is tried against the later headings too.
        for (position, heading) in headings.iter().enumerate() {
            if !field.starts_with(heading) {
                continue;
            }
            field = field.replace(heading, "").trim().to_owned();
            values[position] = if position < FIRST_LIST_FIELD {
                field.clone()
            } else {
                listed(&field).collect::<Vec<_>>().join(LIST_JOINER)
            };
        }
    }
    Instance::event(values)
}

/// Reads lines of `finding：status`. A status that is not on offer becomes the default one.
fn findings(reading: Reading, reply: &str) -> Vec<Instance> {
    let mut findings = Vec::new();
    for line in lines_after_the_first(reply) {
        let Some((name, status)) = line.split_once('：') else { continue };
        if status.contains('：') {
            continue;
        }
        let is_offered = reading.key.choices.iter().any(|choice| choice == status);
        let status = if is_offered { status } else { reading.default_label().unwrap_or_default() };
        findings.push(Instance::new(status, [name.trim()]));
    }
    findings
}

/// A section is one line: the last that starts with its heading.
fn sections(reply: &str) -> Vec<(String, String)> {
    let mut sections = Vec::new();
    for name in SECTIONS {
        let heading = format!("{name}：");
        if let Some(line) = lines_after_the_first(reply.trim()).filter(|line| line.starts_with(&heading)).last() {
            let text = line.rsplit(&heading).next().unwrap_or_default();
            sections.push((name.to_owned(), text.trim().to_owned()));
        }
    }
    sections
}

fn causes(reply: &str) -> Vec<Instance> {
    let mut causes = Vec::new();
    let mut kind = "";
    for line in reply.split('\n').map(str::trim) {
        if let Some((_, next_kind)) = CAUSE_HEADINGS.iter().find(|(heading, _)| line.contains(heading)) {
            kind = next_kind;
        } else if line.contains("给定的文本没有指定关系的三元组") {
            break;
        } else {
            causes.extend(cause(kind, line));
        }
    }
    causes
}

fn cause(kind: &str, line: &str) -> Option<Instance> {
    // In a condition this takes in the start of the inner triple, as the publisher's split does.
    let head = between(line, "头实体：", "；尾实体：")?;
    if kind != CONDITION {
        return Some(Instance::new(kind, [head, after(line, "；尾实体：")?]));
    }
    let inner_triple = after(line, "；尾三元组：")?;
    let cause = between(inner_triple, "头实体：", "；尾实体：")?;
    let effect = between(inner_triple, "；尾实体：", "；关系：")?;
    Some(Instance::new(kind, [head, cause, effect]))
}

/// A reply without nodes is a tree of one empty node.
fn nodes(reply: &str) -> Vec<Node> {
    let nodes: Vec<Node> = reply.split('\n').filter_map(node).take(tree::MOST_NODES).collect();
    if nodes.is_empty() { vec![Node::empty()] } else { nodes }
}

fn node(line: &str) -> Option<Node> {
    let is_the_lead_in = line.contains("根据给定的指南文本抽取的诊疗决策树");
    if is_the_lead_in {
        return None;
    }
    Some(Node {
        role: between(line, "：role=", "；logical_rel=")?.to_owned(),
        logical_rel: between(line, "；logical_rel=", "；triples=").unwrap_or("null").to_owned(),
        triples: after(line, "；triples=").and_then(tree::triples).unwrap_or_default(),
    })
}
