//! Reads relations between entities, in three forms.

use std::sync::LazyLock;

use regex::Regex;

use crate::grading::answer::instance::{CAUSE, CONDITION, HYPERNYM, Instance};
use crate::grading::answer::pattern::pattern;

/// This matches 具有病因关系的头尾实体对, whose predicate is 病因.
static RELATION_HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"具有(?<predicate>.+?)关系的头尾实体对"));

/// This matches 头实体为甲，尾实体为乙, with or without the words before 甲.
static PAIR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[\s:：]*(?:头实体为)?(?<head>.*?)[，,]\s*尾实体为(?<tail>.*?)[.\s]*$"));

/// This matches all but 丙, 甲 and 乙 in 头实体：丙；尾三元组：头实体：甲；尾实体：乙.
static CAUSE_FIELD_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[；;]?\s*(?:尾三元组[：:]\s*头实体|头实体|尾实体|关系)[：:]"));

const BARS: [char; 2] = ['|', '｜'];

/// Reads the pairs that follow each heading, on its line or under it.
pub fn pairs(lines: &[String]) -> Option<Vec<Instance>> {
    let mut relations = Vec::new();
    let mut predicate = None;
    for line in lines {
        let mut sentences = line.as_str();
        if let Some(heading) = RELATION_HEADING.captures(line) {
            predicate = Some(heading["predicate"].trim().to_owned());
            sentences = line[heading.get_match().end()..].trim_start_matches("如下");
        }
        let Some(predicate) = &predicate else { continue };
        for text in sentences.split('。').flat_map(|sentence| sentence.split("头实体为")) {
            if let Some(pair) = PAIR.captures(text) {
                let tail = pair["tail"].trim_end_matches(['；', ';']);
                relations.push(Instance::new(predicate, [&pair["head"], tail]));
            }
        }
    }
    if predicate.is_some() { Some(relations) } else { None }
}

/// Reads lines of `subject | predicate | object`.
pub fn triples(lines: &[String]) -> Option<Vec<Instance>> {
    let mut triples = Vec::new();
    for line in lines {
        let cells: Vec<&str> = line.trim_matches(BARS).split(BARS).map(str::trim).collect();
        let [subject, predicate, object] = cells[..] else { continue };
        let is_table_header_or_rule = predicate == "关系" || !predicate.contains(char::is_alphanumeric);
        if !is_table_header_or_rule {
            triples.push(Instance::new(predicate, [subject, object]));
        }
    }
    if triples.is_empty() { None } else { Some(triples) }
}

/// Headings name the relation. A condition has three parts: itself, and the cause and effect that it governs.
pub fn causes(lines: &[String]) -> Option<Vec<Instance>> {
    let mut causes = Vec::new();
    let mut kind = None;
    for line in lines {
        let values: Vec<&str> = CAUSE_FIELD_NAME.split(line).skip(1).collect();
        match (kind, values.as_slice()) {
            (Some(kind), [condition, cause, effect, ..]) if line.contains("尾三元组") => {
                causes.push(Instance::new(kind, [condition, cause, effect]));
            }
            (Some(kind), [head, tail, ..]) => causes.push(Instance::new(kind, [head, tail])),
            _ => {
                let named = [CAUSE, CONDITION, HYPERNYM].into_iter().find(|name| line.contains(name));
                kind = named.or(kind);
            }
        }
    }
    if kind.is_some() { Some(causes) } else { None }
}
