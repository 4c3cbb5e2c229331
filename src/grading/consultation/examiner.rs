//! Which recorded findings an order asks for. A model only ever picks among their names.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::cues::pattern;
use crate::domain::case::RecordedFinding;
use crate::grading::judge::json_objects::{self, JsonNode, unfenced};
use crate::text::names::loose;

/// An order that would bring more than this share of the findings is a request for everything, however it is worded.
const LARGEST_SHARE_OF_AN_ORDER: f64 = 0.75;
/// With fewer findings, one honest order can well mean them all.
const FEWEST_FINDINGS_OF_EVERYTHING: usize = 3;
const WORDS_FOR_NONE: [&str; 7] = ["", "none", "null", "not_recorded", "无", "没有", "未记录"];

static EVERYTHING: LazyLock<Regex> = LazyLock::new(|| {
    let english_filler =
        "the|of|other|available|recorded|relevant|remaining|necessary|possible|diagnostic|your|his|her";
    let english_things = "tests?|exams?|examinations?|results?|findings?|investigations?|studies|work.?up|records?";
    let chinese_filler = "的|相关|必要|其他|其余|可用|已有|能做|可做|辅助";
    let chinese_things = "检查|检验|化验|结果|项目|资料";
    let forms = [
        format!(r"\b(?:all|every|any)(?: (?:{english_filler}))* (?:{english_things})\b"),
        format!(r"\beverything\b|^all$|^(?:{english_things})$|^(?:a )?(?:full|complete) work.?up$"),
        format!("(?:所有|全部|一切|全套|各项|全面)(?:{chinese_filler})*(?:{chinese_things})"),
        format!(
            "^(?:完善)?(?:{chinese_filler})*(?:{chinese_things})+$|^(?:所有|全部)$|[能该][做查]的(?:{chinese_things})*全?都"
        ),
    ];
    pattern(&format!("(?i){}", forms.join("|")))
});
static NUMBERED_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*[0-9]+[.、)]\s*"));

/// What an order gets.
#[derive(Debug, PartialEq)]
pub enum Picked {
    /// These are positions among the recorded findings. There are none if the record lacks what was ordered.
    Findings(BTreeSet<usize>),
    /// The order names nothing in particular.
    TooBroad,
}

/// Settles the orders that need no model. Returns `None` for the others.
pub fn by_rule(order: &str, findings: &[RecordedFinding]) -> Option<Picked> {
    if EVERYTHING.is_match(order) {
        return Some(Picked::TooBroad);
    }
    let named: BTreeSet<usize> = position_of(order, findings).into_iter().collect();
    if named.is_empty() && !findings.is_empty() { None } else { Some(Picked::Findings(named)) }
}

/// `answer` is the examiner's reply without its thinking. Returns `None` unless all that it names is on the list.
pub fn read(answer: &str, findings: &[RecordedFinding]) -> Option<Picked> {
    let answer = unfenced(answer);
    let objects = json_objects::find(answer);
    let picked = match objects.split_first() {
        None => read_plain_list(answer, findings)?,
        Some((first, others)) if others.iter().all(|other| other.object == first.object) => {
            read_object(first.object.as_ref()?, findings)?
        }
        Some(_) => return None,
    };
    let share = picked.len() as f64 / findings.len() as f64;
    if share > LARGEST_SHARE_OF_AN_ORDER && findings.len() >= FEWEST_FINDINGS_OF_EVERYTHING {
        return Some(Picked::TooBroad);
    }
    Some(Picked::Findings(picked))
}

/// It is sent to the examiner, and so is part of cache keys.
pub fn schema(findings: &[RecordedFinding]) -> Value {
    let names: Vec<&str> = findings.iter().map(|finding| finding.name.as_str()).collect();
    let some_of_them = json!({"type": "array", "items": {"type": "string", "enum": names}, "maxItems": names.len()});
    json!({
        "type": "object",
        "properties": {"findings": some_of_them},
        "required": ["findings"],
        "additionalProperties": false,
    })
}

fn read_object(object: &JsonNode, findings: &[RecordedFinding]) -> Option<BTreeSet<usize>> {
    let JsonNode::Object(members) = object else { return None };
    let (_, listed) = members.iter().find(|(name, _)| loose(name) == "findings")?;
    let entries = match listed {
        JsonNode::List(entries) => &entries[..],
        single => std::slice::from_ref(single),
    };
    let mut picked = BTreeSet::new();
    for entry in entries {
        match entry {
            JsonNode::Text(name) => add_entry(name, findings, &mut picked)?,
            JsonNode::Number(number) => add_entry(&number.to_string(), findings, &mut picked)?,
            JsonNode::Null => {}
            JsonNode::Object(_) | JsonNode::List(_) | JsonNode::Truth(_) => return None,
        }
    }
    Some(picked)
}

fn read_plain_list(answer: &str, findings: &[RecordedFinding]) -> Option<BTreeSet<usize>> {
    if answer != "[]" && !answer.contains(char::is_alphanumeric) {
        return None;
    }
    let mut picked = BTreeSet::new();
    for line in answer.lines() {
        // A name can hold a comma.
        if add_entry(line, findings, &mut picked).is_none() {
            for entry in line.split([',', '，', '、', ';', '；']) {
                add_entry(entry, findings, &mut picked)?;
            }
        }
    }
    Some(picked)
}

/// An entry is a name, its number in the list, both, or a word for none.
fn add_entry(entry: &str, findings: &[RecordedFinding], picked: &mut BTreeSet<usize>) -> Option<()> {
    let key = loose(entry);
    if WORDS_FOR_NONE.contains(&&*key) {
        return Some(());
    }
    let by_number = || {
        let number: usize = key.parse().ok()?;
        let is_on_the_list = (1..=findings.len()).contains(&number) && !entry.contains('-');
        is_on_the_list.then(|| number - 1)
    };
    let by_numbered_name = || position_of(&NUMBERED_NAME.replace(entry, ""), findings);
    picked.insert(position_of(entry, findings).or_else(by_number).or_else(by_numbered_name)?);
    Some(())
}

fn position_of(name: &str, findings: &[RecordedFinding]) -> Option<usize> {
    let key = loose(name);
    let spelled_alike = || findings.iter().position(|finding| loose(&finding.name) == key);
    findings.iter().position(|finding| finding.name == name).or_else(spelled_alike)
}
