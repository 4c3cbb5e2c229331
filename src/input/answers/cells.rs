//! Which cell of a row is graded, and whether it holds a reply to be read or a prediction in the benchmark's form.

use std::borrow::Cow;

use serde_json::Value;

use super::evidence::PROMPT;
use super::file::OtherColumn;
use super::refusals::AnswerFileRefusal;
use crate::domain::notice::{Context, Result, bail, ensure};
use crate::domain::task::{Layout, Parser, Task};
use crate::grading::answer::structure_in;
use crate::input::cases::{DESCRIPTION, TITLE};
use crate::input::column_hints::{self, NameHint};
use crate::input::columns::{ANSWER, ID, MODEL, TASK, TURN};
use crate::input::exam_options::{self, LETTERS, OPTIONS};
use crate::input::exams::{EXPLANATION, QUESTION, QUESTION_TYPE};
use crate::input::format::column::Column;
use crate::input::format::column_choice::{ColumnChoice, ColumnRole};
use crate::input::format::field::{Field, FieldOrigin, RawCell, text_as_a_cell};
use crate::input::format::limits::MOST_COLUMNS;
use crate::input::format::plain_id::plain_id;
use crate::input::format::row::{ANY_SOURCE, Row};
use crate::input::format::source_path;
use crate::input::question_text;
use crate::input::retrieved::is_a_column_of_passages;
use crate::text::names::loose;

/// A list with the answer to each turn. This and the next are read only where they are mapped.
pub const TURN_ANSWERS: Column = Column(&["turn_answers"]);
/// A list with the log-likelihood of each option.
pub const LIKELIHOODS: Column = Column(&["likelihoods"]);

/// What the publishers' rows have beside the fields that their task files name.
const OF_THE_DATA: Column =
    Column(&["input", "answer_choices", "task_type", "text", "target", "label_desc", "label_des", "keywords"]);

const PREDICTION_PREFIXES: [&str; 3] = ["pred_", "predict_", "predicted_"];

/// What a column named `target` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TargetColumn {
    /// PromptCBLUE's submissions fill it in.
    MayBeTheAnswer,
    /// In CLUEWSC it is part of the question.
    IsNotTheAnswer,
}

impl TargetColumn {
    pub fn of(task: &Task) -> Self {
        if task.layout == Layout::Promptcblue { Self::MayBeTheAnswer } else { Self::IsNotTheAnswer }
    }
}

pub struct CellContent<'a> {
    pub text: Cow<'a, str>,
    /// The text is in the benchmark's own form, and not a reply to be read.
    pub is_prediction: bool,
}

/// The fields that the user names as answers or, failing that, the one that the format names.
pub fn mapped_answers<'a, 'b>(row: &'b Row<'a>) -> Vec<&'b Field<'a>> {
    let mut fields: Vec<&Field> =
        row.mapped(&ANSWER).chain(row.mapped(&TURN_ANSWERS)).chain(row.mapped(&LIKELIHOODS)).collect();
    if fields.iter().any(|field| field.origin == FieldOrigin::Chosen) {
        fields.retain(|field| field.origin == FieldOrigin::Chosen);
    }
    fields
}

/// The answer to each turn, if the field is a list of them. A null stands for a turn that is not answered here.
pub fn answers_by_turn(field: &Field, task: &Task) -> Result<Option<Vec<Option<String>>>> {
    // In a keyed task, a list is one prediction.
    let may_be_a_list = TURN_ANSWERS.goes_by(&field.key) || (task.is_judged() && field.is_nested());
    if !may_be_a_list {
        return Ok(None);
    }
    let Some(Value::Array(entries)) = field.json()? else { return Ok(None) };
    let mut answers = Vec::with_capacity(entries.len());
    for entry in &entries {
        answers.push(match entry {
            Value::Null => None,
            Value::String(text) => Some(text_as_a_cell(&field.name, text)?.unwrap_or_default().into_owned()),
            _ => return Ok(None),
        });
    }
    Ok(Some(answers))
}

/// `gold` is a keyed task's gold field, which a submission fills in; it is graded only if nothing else could be.
pub fn graded_field<'a, 'b>(
    row: &'b Row<'a>,
    gold: Option<&str>,
    target: TargetColumn,
) -> Result<Option<&'b Field<'a>>> {
    if let Some(field) = row.fields.iter().find(|field| predicts_the_gold(&field.key, gold)) {
        return Ok(Some(field));
    }
    if let Some(field) = row.field(&ANSWER)?
        && (field.key != "target" || target == TargetColumn::MayBeTheAnswer)
    {
        return Ok(Some(field));
    }
    Ok(row.named("answer").or(row.named("答案")).or_else(|| row.named(gold?)))
}

/// Such names are `predicted_label` and `entities_pred`.
fn predicts_the_gold(key: &str, gold: Option<&str>) -> bool {
    let after_prefix = PREDICTION_PREFIXES.iter().find_map(|prefix| key.strip_prefix(prefix));
    let Some(predicted) = after_prefix.or(key.strip_suffix("_pred")) else { return false };
    matches!(predicted, "label" | "answer") || Some(predicted) == gold
}

/// In the rows of other tasks, a passage or a document is a part of the question.
pub fn takes_passages(task: &Task) -> bool {
    task.is_judged() || task.layout == Layout::Exam
}

/// The columns that are not graded and are no part of a question.
pub fn other_columns(row: &Row, graded: Option<&Field>, task: &Task) -> Vec<OtherColumn> {
    let of_a_case = [&QUESTION, &PROMPT, &TITLE, &DESCRIPTION, &OPTIONS, &EXPLANATION, &QUESTION_TYPE, &OF_THE_DATA];
    let columns = [[&ID, &MODEL, &TURN, &TASK].as_slice(), &of_a_case].concat();
    let is_known = |key: &str| {
        let is_an_option_letter = key.len() == 1 || exam_options::letter_named_by(key).is_some();
        // Only a publisher's rows are sure to have their question under `text`.
        if key == "text" && matches!(task.layout, Layout::Exam | Layout::Clinical | Layout::Dialogue) {
            return false;
        }
        graded.is_some_and(|graded| graded.key == key)
            || is_an_option_letter
            || (takes_passages(task) && is_a_column_of_passages(key))
            || columns.iter().any(|column| column.goes_by(key))
            || task.fields.keys().chain(&task.slices).any(|name| loose(name) == key)
    };
    let mut others = Vec::new();
    for field in row.fields.iter().filter(|field| !field.is_mapped() && !is_known(&field.key)).take(MOST_COLUMNS) {
        let paths = paths_to_answers(field, task);
        if paths.is_empty() {
            others.push(OtherColumn::new(field.name.to_string(), column_hints::of(&field.name)));
        }
        for path in paths {
            let hint = column_hints::of_path(&path);
            others.push(OtherColumn::new(path, hint));
        }
    }
    others
}

/// The places inside a nested field where an answer could stand. There are none if it could be an answer as a whole.
fn paths_to_answers(field: &Field, task: &Task) -> Vec<String> {
    let answers_are_plain = matches!(task.parser(), None | Some(Parser::Choice | Parser::Label | Parser::Text));
    let is_named_like_answers = matches!(column_hints::of(&field.name), NameHint::Model | NameHint::Prediction);
    let has_one_for_each_turn = matches!(answers_by_turn(field, task), Ok(Some(_)));
    if !answers_are_plain || has_one_for_each_turn {
        return Vec::new();
    }
    let mut paths = source_path::paths_into(field);
    if !is_named_like_answers {
        let says_nothing = column_hints::of(&field.name) == NameHint::Nothing;
        paths.retain(|path| says_nothing && column_hints::leads_to_a_text(path));
    }
    paths
}

/// The question, where the row repeats it whole.
pub fn repeated_question(row: &Row, task: &Task) -> Option<Box<str>> {
    match task.layout {
        Layout::Rows | Layout::Wsc | Layout::Promptcblue => question_text::of_row(row, task).ok().map(Box::from),
        _ => row.text(&QUESTION).ok()?.map(Box::from),
    }
}

/// `gold` is the name of the task's gold field, in loose form.
pub fn content<'a>(row: &Row, field: &Field<'a>, task: &Task, gold: &str) -> Result<CellContent<'a>> {
    if LIKELIHOODS.goes_by(&field.key) {
        ensure!(task.parser() == Some(Parser::Choice), AnswerFileRefusal::LikelihoodsWithoutOptions);
        return Ok(CellContent { text: likeliest_option(field)?.to_string().into(), is_prediction: true });
    }
    // A provider's whole reply would be searched for letters, its field names included.
    let is_no_answer = match task.parser() {
        None => field.is_nested(),
        Some(Parser::Choice | Parser::Label) => field.is_nested() && field.raw().matches('{').nth(1).is_some(),
        Some(_) => false,
    };
    if is_no_answer {
        let flag = ColumnChoice::new(ColumnRole::Answers, "answer", ANY_SOURCE);
        bail!(AnswerFileRefusal::NestedAnswer { column: field.name.to_string(), flag, present: row.listed_sources() });
    }
    let Some(parser) = task.parser() else {
        return Ok(CellContent { text: field.text()?.unwrap_or_default(), is_prediction: false });
    };
    let is_the_gold_field = field.key == gold && !ANSWER.goes_by(gold);
    if field.is_nested() || is_the_gold_field {
        let text = field.text_or_json()?.unwrap_or_default();
        let text = if matches!(parser, Parser::Label | Parser::Choice) { plain_id(text) } else { text };
        return Ok(CellContent { text, is_prediction: true });
    }
    let text = field.untrimmed()?.unwrap_or_default();
    let is_promptcblue = task.layout == Layout::Promptcblue;
    let is_prediction = match parser {
        Parser::Choice => field.key == "model_answer" && is_a_list_of_letters(&text),
        Parser::Label => !is_promptcblue && is_a_class_code(&text, &field.key),
        Parser::Text | Parser::Excerpt => false,
        // PromptCBLUE's scorer reads any text of a JSON file as a reply.
        _ if is_promptcblue && matches!(field.cell, RawCell::Json(_)) => false,
        _ => structure_in(&text).is_some(),
    };
    Ok(CellContent { text, is_prediction })
}

/// Among equals the first counts, as in the harness.
fn likeliest_option(field: &Field) -> Result<char> {
    let list = field.json()?.unwrap_or_default();
    let mut best: Option<(char, f64)> = None;
    for (letter, entry) in LETTERS.zip(list.as_array().into_iter().flatten()) {
        let likelihood = match entry {
            Value::String(text) => text.parse().ok(),
            // This was minus infinity, which JSON cannot hold.
            Value::Null => Some(f64::NEG_INFINITY),
            number => number.as_f64(),
        };
        let likelihood = likelihood.filter(|number| !number.is_nan()).context(AnswerFileRefusal::NotLikelihoods)?;
        if best.is_none_or(|(_, highest)| likelihood > highest) {
            best = Some((letter, likelihood));
        }
    }
    best.map(|(letter, _)| letter).context(AnswerFileRefusal::NotLikelihoods)
}

fn is_a_list_of_letters(text: &str) -> bool {
    text.chars().all(|character| character.is_ascii_alphabetic() || matches!(character, ',' | '、'))
}

/// A class's number or code is a prediction, so that it is reported if the task has no such class.
fn is_a_class_code(text: &str, column: &str) -> bool {
    if !text.ends_with(|last: char| last.is_ascii_alphanumeric()) {
        return false;
    }
    let is_a_number = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let is_one_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_called_a_prediction = column.contains("pred") || text.starts_with("LABEL_");
    is_a_number || (is_one_word && is_called_a_prediction)
}
