//! What each publisher's scorer makes of a reply, quirks included. Where it would crash, the line is passed over.

use std::sync::LazyLock;

use regex::Regex;

use super::instances::{CAUSE_KINDS, EVENT, EVENT_FIELDS, LIST_JOINER, TERM};
use super::texts::SECTIONS;
use super::{Instance, Parsed, Reading, label, structured, tree};
use crate::domain::task::{Parser, Scorer};

static CMB_CUE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?:答案|正确选项)(?:是|：|为|应该是|应该为)").expect("the pattern is valid"));

/// `raw` still has its thinking, which no publisher's script removes. `own` is our reading of it.
pub fn official_reading(reading: Reading, raw: &str, is_prediction: bool, own: &Parsed) -> Option<Parsed> {
    let official = reading.task.official.as_ref()?;
    let parsed = match official.scorer {
        Scorer::Plain => own.clone(),
        Scorer::Cmb | Scorer::Cmexam if is_prediction => Parsed::Label(raw.to_owned()),
        Scorer::Cmb => Parsed::Label(cmb(raw, reading.key.multiple == Some(true))),
        Scorer::Cmexam => Parsed::Label(cmexam(reading, raw)),
        Scorer::Promptcblue if is_prediction => structured::as_it_stands(reading, raw),
        Scorer::Promptcblue => promptcblue(reading, raw),
    };
    Some(match (parsed, &official.default_label) {
        (Parsed::Nothing, Some(label)) if reading.parser == Parser::Label => Parsed::Label(label.clone()),
        (parsed, _) => parsed,
    })
}

/// A corrupt key stays as it is, so that nothing matches it.
pub fn official_gold(reading: Reading, own: Option<&Parsed>) -> Option<Parsed> {
    match reading.task.scorer()? {
        Scorer::Plain => own.cloned(),
        Scorer::Cmb | Scorer::Cmexam => reading.key.gold.clone().map(Parsed::Label),
        Scorer::Promptcblue => own.and(reading.key.gold.as_deref()).map(|gold| promptcblue(reading, gold)),
    }
}

/// Every capital from A to G between the first cue and the next full stop, or in the whole reply if it has no cue.
fn cmb(reply: &str, multiple: bool) -> String {
    let searched =
        CMB_CUE.find(reply).map_or(reply, |cue| reply[cue.end()..].split(['。', '.']).next().unwrap_or_default());
    searched
        .bytes()
        .filter(|byte| (b'A'..=b'G').contains(byte))
        .map(char::from)
        .take(if multiple { usize::MAX } else { 1 })
        .collect()
}

/// Every option whose letter or first word is anywhere in the reply, or in its first line if it has an explanation.
fn cmexam(reading: Reading, reply: &str) -> String {
    let searched = if reply.contains("解释") { reply.lines().next().unwrap_or_default() } else { reply };
    let is_there = |(letter, text): &(char, &str)| {
        searched.contains(*letter) || text.split_whitespace().next().is_some_and(|word| searched.contains(word))
    };
    reading.key.options.iter().filter(is_there).map(|(letter, _)| letter).collect()
}

fn promptcblue(reading: Reading, reply: &str) -> Parsed {
    let (lines, choices) = (reply.split('\n'), &reading.key.choices);
    let instances: Vec<Instance> = match reading.parser {
        Parser::Label if reply.trim().is_empty() => return Parsed::Nothing,
        Parser::Label => return Parsed::Label(label::canonical(reading.task, reply.trim()).to_owned()),
        Parser::Sections => return Parsed::Sections(sections(reply)),
        Parser::Tree => {
            return Parsed::Tree(
                Some(lines.filter_map(node).take(tree::MOST_NODES).collect::<Vec<_>>())
                    .filter(|it| !it.is_empty())
                    .unwrap_or(vec![tree::Node::empty()]),
            );
        }
        Parser::Entities => {
            choices.iter().flat_map(|kind| lines.clone().flat_map(move |line| entities(kind, line))).collect()
        }
        Parser::Relations => lines.flat_map(relations).collect(),
        Parser::Terms => listed(reply.rsplit('\n').next().unwrap_or_default())
            .filter(|term| choices.iter().any(|it| it == term))
            .map(|term| Instance::new(TERM, [term]))
            .collect(),
        Parser::Events => lines.skip(1).map(event).collect(),
        Parser::Findings => {
            let default = reading.task.official.as_ref().and_then(|it| it.default_label.as_deref()).unwrap_or_default();
            let pairs =
                lines.skip(1).filter_map(|line| line.split_once('：')).filter(|(_, status)| !status.contains('：'));
            pairs
                .map(|(name, status)| {
                    Instance::new(if choices.iter().any(|it| it == status) { status } else { default }, [name.trim()])
                })
                .collect()
        }
        Parser::Causes => causes(reply),
        _ => return Parsed::Texts(vec![reply.trim().to_owned()]),
    };
    Parsed::instances(instances)
}

fn listed(text: &str) -> impl Iterator<Item = &str> {
    text.split('，').map(str::trim).filter(|item| !item.is_empty())
}

/// What stands between the first `start` and the next `start` or `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    text.split(start).nth(1)?.split(end).next()
}

fn entities(kind: &str, line: &str) -> Vec<Instance> {
    if !line.strip_prefix(kind).is_some_and(|rest| rest.starts_with("实体")) {
        return Vec::new();
    }
    listed(&line.replace(&format!("{kind}实体："), "")).map(|mention| Instance::new(kind, [mention])).collect()
}

/// The relation's name is whatever follows the line's first two characters.
fn relations(line: &str) -> Vec<Instance> {
    let predicate: String = line.split("关系的头尾实体对").next().unwrap_or_default().chars().skip(2).collect();
    let predicate = predicate.trim();
    let pair = |sentence: &str| {
        let mut ends = sentence.split("，尾实体为");
        let (head, tail) = (ends.next()?.replace("头实体为", ""), ends.next()?.replace("尾实体为", ""));
        Some(Instance::new(predicate, [head.trim(), tail.trim()]))
    };
    line.replace(&format!("具有{predicate}关系的头尾实体对如下："), "").split('。').filter_map(pair).collect()
}

/// Every line after the first is an event, an empty one if it has no field.
fn event(line: &str) -> Instance {
    let mut values = [const { String::new() }; 4];
    for mut field in line.split('；').map(str::to_owned) {
        for (at, heading) in EVENT_FIELDS.map(|name| format!("{name}：")).iter().enumerate() {
            if field.starts_with(heading) {
                field = field.replace(heading, "").trim().to_owned();
                values[at] = if at < 2 { field.clone() } else { listed(&field).collect::<Vec<_>>().join(LIST_JOINER) };
            }
        }
    }
    Instance::new(EVENT, values.each_ref().map(String::as_str))
}

fn sections(reply: &str) -> Vec<(String, String)> {
    let section = |name: &str| {
        let heading = format!("{name}：");
        let line = reply.trim().split('\n').skip(1).filter(|line| line.starts_with(&heading)).last()?;
        Some((name.to_owned(), line.rsplit(&heading).next()?.trim().to_owned()))
    };
    SECTIONS.into_iter().filter_map(section).collect()
}

fn causes(reply: &str) -> Vec<Instance> {
    let (mut found, mut kind) = (Vec::new(), "");
    for line in reply.split('\n').map(str::trim) {
        if let Some(at) =
            ["因果关系三元组如下", "条件关系三元组", "上下位关系"].iter().position(|heading| line.contains(heading))
        {
            kind = CAUSE_KINDS[at];
            continue;
        }
        if line.contains("给定的文本没有指定关系的三元组") {
            break;
        }
        let triple = || {
            // In a condition this takes in the start of the inner triple, as the publisher's split does.
            let head = between(line, "头实体：", "；尾实体：")?;
            if kind != CAUSE_KINDS[1] {
                return Some(Instance::new(kind, [head, line.split("；尾实体：").nth(1)?]));
            }
            let inner = line.split("；尾三元组：").nth(1)?;
            Some(Instance::new(
                kind,
                [head, between(inner, "头实体：", "；尾实体：")?, between(inner, "；尾实体：", "；关系：")?],
            ))
        };
        found.extend(triple());
    }
    found
}

fn node(line: &str) -> Option<tree::Node> {
    Some(tree::Node {
        role: between(line, "：role=", "；logical_rel=")
            .filter(|_| !line.contains("根据给定的指南文本抽取的诊疗决策树"))?
            .to_owned(),
        logical_rel: between(line, "；logical_rel=", "；triples=").unwrap_or("null").to_owned(),
        triples: line.split("；triples=").nth(1).and_then(tree::triples).unwrap_or_default(),
    })
}
