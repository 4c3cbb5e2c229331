//! Which cell of a row is graded, and whether it holds a reply to be read or a prediction in the benchmark's form.

use std::borrow::Cow;

use crate::domain::notice::Result;
use crate::domain::task::{Layout, Parser, Task};
use crate::grading::answer::structure_in;
use crate::input::cases::{ID, MODEL, TURN};
use crate::input::exams::{EXPLANATION, KIND, OPTIONS, QUESTION};
use crate::input::format::row::{Cell, Field, plain_id};
use crate::input::keyed::{self, TASK};
use crate::input::{Column, Row};
use crate::text::names::loose;

/// The later a name, the likelier it is the reference when it stands beside another.
pub const ANSWER: Column = Column(&[
    "model_answer",
    "模型回答",
    "模型答案",
    "prediction",
    "pred",
    "predict",
    "predicted",
    "prediction_text",
    "y_pred",
    "预测",
    "预测结果",
    "预测标签",
    "model_output",
    "model_response",
    "模型输出",
    "generated_text",
    "response",
    "reply",
    "output",
    "回答",
    "回复",
    "target",
    "answer",
    "答案",
]);

/// What the publishers' rows have beside the fields that their task files name.
const OF_THE_DATA: Column =
    Column(&["input", "answer_choices", "task_type", "text", "target", "label_desc", "label_des", "keywords"]);

/// `gold` is a keyed task's gold field, which a submission fills in; it is graded only if nothing else could be.
pub fn graded<'a, 'b>(row: &'b Row<'a>, gold: Option<&str>, with_target: bool) -> Result<Option<&'b Field<'a>>> {
    // As in predicted_label and entities_pred.
    let predicts_the_gold = |field: &&Field| {
        let prefixed = ["pred_", "predict_", "predicted_"].iter().find_map(|word| field.key.strip_prefix(word));
        let name = prefixed.or(field.key.strip_suffix("_pred"));
        name.is_some_and(|name| ["label", "answer"].contains(&name) || Some(name) == gold)
    };
    if let Some(field) = row.fields.iter().find(predicts_the_gold) {
        return Ok(Some(field));
    }
    Ok(match row.field(&ANSWER)? {
        Some(field) if field.key != "target" || with_target => Some(field),
        // In CLUEWSC, `target` is part of the question.
        _ => row.named("answer").or(row.named("答案")).or_else(|| row.named(gold?)),
    })
}

pub fn other_columns(row: &Row, graded: &Field, task: &Task) -> Vec<String> {
    let columns = [&ID, &MODEL, &TURN, &TASK, &QUESTION, &OPTIONS, &EXPLANATION, &KIND, &OF_THE_DATA];
    let is_known = |key: &str| {
        key == graded.key
            || key.len() == 1
            || columns.iter().any(|column| column.goes_by(key))
            || task.fields.keys().chain(&task.slices).any(|name| loose(name) == key)
    };
    row.fields.iter().filter(|field| !is_known(&field.key)).map(|field| field.name.to_string()).collect()
}

/// The question, where the row repeats it whole.
pub fn question(row: &Row, task: &Task) -> Option<Box<str>> {
    match task.layout {
        Layout::Rows | Layout::Wsc | Layout::Promptcblue => keyed::question(row, task).ok().map(Box::from),
        _ => row.text(&QUESTION).ok()?.map(Box::from),
    }
}

/// The text, and whether it is a prediction in the benchmark's own form, not a reply to be read.
pub fn content<'a>(field: &Field<'a>, task: &Task, is_gold_field: bool) -> Result<(Cow<'a, str>, bool)> {
    let Some(parser) = task.parser() else { return Ok((field.text()?.unwrap_or_default(), false)) };
    if field.is_nested() || is_gold_field {
        let text = field.text_or_json()?.unwrap_or_default();
        return Ok((if matches!(parser, Parser::Label | Parser::Choice) { plain_id(text) } else { text }, true));
    }
    let text = field.untrimmed()?.unwrap_or_default();
    let is_prediction = match parser {
        Parser::Choice => {
            field.key == "model_answer" && text.chars().all(|c| c.is_ascii_alphabetic() || ",、".contains(c))
        }
        // A class's number or code, which should be reported if the task has no such class.
        Parser::Label if task.layout != Layout::Promptcblue => {
            let is_a_code = |extra: fn(char) -> bool| text.chars().all(|c| c.is_ascii_digit() || extra(c));
            let is_named_so = field.key.contains("pred") || text.starts_with("LABEL_");
            text.ends_with(|c: char| c.is_ascii_alphanumeric())
                && (is_a_code(|c| c == '.') || (is_named_so && is_a_code(|c| c.is_ascii_alphabetic() || c == '_')))
        }
        Parser::Label | Parser::Text | Parser::Excerpt => false,
        // PromptCBLUE's scorer reads any text of a JSON file as a reply.
        _ => {
            (task.layout != Layout::Promptcblue || matches!(field.cell, Cell::Text(_))) && structure_in(&text).is_some()
        }
    };
    Ok((text, is_prediction))
}
