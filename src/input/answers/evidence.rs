//! What a row of answers repeats of its case. It shows which case that is, and whether a join is right.

use serde_json::Value;

use crate::domain::notice::{Result, bail, kinds};
use crate::input::format::column::Column;
use crate::input::format::field::Field;
use crate::input::format::row::Row;

/// The position of the row's case in the data, from 0. It is read only where it is mapped.
pub const POSITION: Column = Column(&["position"]);
/// All of these that a row has make up its prompt.
pub const PROMPT: Column =
    Column(&["prompt", "origin_prompt", "messages", "instruction", "input", "query", "question", "问题", "题目"]);
pub const GOLD: Column = Column(&["reference", "gold", "ground_truth", "label", "labels", "标准答案", "参考答案"]);
/// Beside a reply, these are the key in some files and the letter taken from the reply in others.
const PERHAPS_GOLD: Column = Column(&["answer", "答案", "target"]);

#[derive(Default)]
pub struct RowEvidence {
    /// A text that has the question somewhere in it.
    pub prompt: Option<String>,
    pub gold: Option<StatedGold>,
    pub position: Option<usize>,
    /// Nothing but its place in the file ties the row to its case.
    pub is_joined_by_order: bool,
}

/// What is done with the keys that a file of answers has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GoldUse {
    Compared,
    /// The user has said that the file has none.
    Ignored,
}

pub struct StatedGold {
    pub text: String,
    pub is_surely_gold: bool,
}

/// `graded` is the field that holds the row's answer.
pub fn of_row(row: &Row, graded: Option<&Field>, gold_use: GoldUse) -> Result<Option<Box<RowEvidence>>> {
    let evidence = RowEvidence {
        prompt: prompt_of(row),
        gold: if gold_use == GoldUse::Compared { gold_of(row, graded) } else { None },
        position: position_of(row)?,
        is_joined_by_order: false,
    };
    let is_empty = evidence.prompt.is_none() && evidence.gold.is_none() && evidence.position.is_none();
    Ok(if is_empty { None } else { Some(Box::new(evidence)) })
}

fn position_of(row: &Row) -> Result<Option<usize>> {
    if row.mapped(&POSITION).next().is_none() {
        return Ok(None);
    }
    let Ok(position) = row.required_id(&POSITION)?.parse() else { bail!(EvidenceRefusal::NotAPosition) };
    Ok(Some(position))
}

fn prompt_of(row: &Row) -> Option<String> {
    let is_mapped = row.mapped(&PROMPT).next().is_some();
    let mut prompt = String::new();
    for field in row.fields.iter().filter(|field| PROMPT.goes_by(&field.key) && field.is_mapped() == is_mapped) {
        match field.json() {
            Ok(Some(structure @ (Value::Array(_) | Value::Object(_)))) => add_texts(&structure, &mut prompt),
            _ => prompt.push_str(&field.glance().unwrap_or_default()),
        }
    }
    if prompt.is_empty() { None } else { Some(prompt) }
}

/// A reply is left out, since it may quote other questions.
fn add_texts(value: &Value, prompt: &mut String) {
    match value {
        Value::String(text) => prompt.push_str(text),
        Value::Array(entries) => entries.iter().for_each(|entry| add_texts(entry, prompt)),
        Value::Object(members) if value["role"] != "assistant" => {
            members.values().for_each(|member| add_texts(member, prompt));
        }
        _ => {}
    }
}

fn gold_of(row: &Row, graded: Option<&Field>) -> Option<StatedGold> {
    let is_not_graded = |field: &&Field| graded.is_none_or(|graded| graded.name != field.name);
    if let Some(field) = row.field(&GOLD).ok().flatten().filter(is_not_graded) {
        return Some(StatedGold { text: field.text().ok()??.into_owned(), is_surely_gold: true });
    }
    let mut fields = row.fields.iter().filter(|field| !field.is_mapped() && PERHAPS_GOLD.goes_by(&field.key));
    let field = fields.find(is_not_graded)?;
    Some(StatedGold { text: field.glance()?.into_owned(), is_surely_gold: false })
}

kinds! {
    enum EvidenceRefusal {
        NotAPosition => {
            en: "`position` must be a whole number, counted from 0",
            zh: "`position` 必须是从 0 开始的整数",
        }
    }
}
