//! What a row of answers repeats of its case. It shows which case that is, and whether a join is right.

use std::sync::Arc;

use serde_json::Value;

use crate::domain::key::Options;
use crate::domain::notice::{Context, Result, kinds};
use crate::input::exam_options;
use crate::input::format::column::Column;
use crate::input::format::field::Field;
use crate::input::format::row::Row;

/// The position of the row's case in the data, from 0. It is read only where it is mapped.
pub const POSITION: Column = Column(&["position"]);
pub const POSITION_FROM_1: Column = Column(&["position_from_1"]);
/// A list with the text that each of the likelihoods is for. It too is read only where it is mapped.
pub const CONTINUATIONS: Column = Column(&["continuations"]);
/// All of these that a row has make up its prompt.
pub const PROMPT: Column =
    Column(&["prompt", "origin_prompt", "messages", "instruction", "input", "query", "question", "问题", "题目"]);
pub const GOLD: Column = Column(&["reference", "gold", "ground_truth", "label", "labels", "标准答案", "参考答案"]);
/// Beside a reply, these are the key in some files and the letter taken from the reply in others.
pub const PERHAPS_GOLD: Column = Column(&["answer", "答案", "target"]);

/// A row's text in each of the file's spare columns. The list can end early, and the row's entries share it.
pub type SpareCells = Arc<[Option<String>]>;

#[derive(Default)]
pub struct RowEvidence {
    /// A text that has the question somewhere in it.
    pub prompt: Option<String>,
    pub gold: Option<StatedGold>,
    pub position: Option<usize>,
    /// The row's own copy of the options.
    pub options: Options,
    pub continuations: Options,
    pub spare_cells: Option<SpareCells>,
    /// Its prompt or its position gave the row its id, so the prompt is no check on that.
    pub was_given_its_id: bool,
    /// Its prompt is that of the case at its place, but of others too.
    pub fits_other_cases: bool,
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
pub fn of_row(row: &Row, graded: Option<&Field>, gold_use: GoldUse) -> Result<RowEvidence> {
    Ok(RowEvidence {
        prompt: prompt_of(row),
        gold: if gold_use == GoldUse::Compared { gold_of(row, graded) } else { None },
        position: position_of(row)?,
        options: options_of(row),
        continuations: continuations_of(row).unwrap_or_default(),
        ..RowEvidence::default()
    })
}

impl RowEvidence {
    pub fn is_empty(&self) -> bool {
        let has_options = !self.options.is_empty() || !self.continuations.is_empty();
        let has_texts = self.prompt.is_some() || self.gold.is_some() || self.spare_cells.is_some();
        !has_options && !has_texts && self.position.is_none()
    }
}

fn position_of(row: &Row) -> Result<Option<usize>> {
    for (column, first) in [(&POSITION_FROM_1, 1), (&POSITION, 0)] {
        if row.mapped(column).next().is_some() {
            let number: Option<usize> = row.required_id(column)?.parse().ok();
            let position = number.and_then(|number| number.checked_sub(first));
            return position.context(EvidenceRefusal::NotAPosition { column: column.name(), first }).map(Some);
        }
    }
    Ok(None)
}

/// The fields are copied, since a look at the options does not count as using their columns.
fn options_of(row: &Row) -> Options {
    let has_options = |key: &str| exam_options::OPTIONS.goes_by(key) || exam_options::letter_named_by(key).is_some();
    let fields = row.fields.iter().filter(|field| has_options(&field.key));
    let copies = fields.map(|field| Field::with_key(field.name.clone(), field.key.clone(), field.cell));
    exam_options::of_row(&Row::new(row.place.clone(), copies.collect())).unwrap_or_default()
}

fn continuations_of(row: &Row) -> Option<Options> {
    let list = row.mapped(&CONTINUATIONS).next()?.json().ok()??;
    let texts = list.as_array()?.iter().map(|entry| entry.as_str().unwrap_or_default());
    Some(exam_options::LETTERS.zip(texts).collect())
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
pub fn add_texts(value: &Value, prompt: &mut String) {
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
        NotAPosition { column: &'static str, first: usize } => {
            en: "`{column}` must be a whole number, counted from {first}",
            zh: "`{column}` 必须是从 {first} 开始的整数",
        }
    }
}
