//! Keyed cases that come one to a row: plain rows of named fields, and Winograd sentences.

use indexmap::IndexMap;

use super::columns::ID;
use super::format::column::Column;
use super::format::file::InputFile;
use super::format::plain_id::plain_id;
use super::format::row::Row;
use super::format::schema::RowSchema;
use super::must_pass::{self, MUST_PASS};
use super::question_text;
use super::row_ids::RowIds;
use super::slices::SliceReader;
use super::tags::TagReader;
use crate::domain::case::{Case, Turn};
use crate::domain::key::Key;
use crate::domain::notice::Result;
use crate::domain::task::{Parser, SubmissionForm, Task};
use crate::text::names::loose;

/// The fields that most such rows have. They only help to find a header.
const USUAL_FIELDS: Column = Column(&["label", "text", "sentence", "sentence1", "text1", "query", "query1"]);
const LABEL_NAME: Column = Column(&["label_desc", "label_des"]);

/// Returns the cases, and the names that the rows give their labels.
pub fn read_rows(
    file: &InputFile,
    task: &Task,
    slices: &mut SliceReader,
) -> Result<(Vec<Case>, IndexMap<String, String>)> {
    let mut cases = Vec::new();
    let mut label_names = IndexMap::new();
    let mut ids = RowIds::default();
    let mut tag_reader = TagReader::new(task);
    let keeps_rows = needs_whole_rows(task);
    let task_fields = task.fields.keys().map(String::as_str).chain([task.gold_field()]);
    let task_columns: Vec<String> = task_fields.map(|name| loose(name).into_owned()).collect();
    let slice_names: Vec<String> = task.slices.iter().map(|name| loose(name).into_owned()).collect();
    let schema = RowSchema {
        known: &[&ID, &USUAL_FIELDS],
        task_columns: &task_columns,
        optional: &[&LABEL_NAME, &MUST_PASS],
        optional_names: &slice_names,
        formats: None,
    };
    file.for_each_row_of(&schema, |row| {
        let question = question_text::of_row(row, task)?;
        let gold = gold_of(row, task)?;
        if let Some(name) = row.text(&LABEL_NAME)?
            && let Some(code) = &gold
        {
            label_names.insert(code.clone(), name.into_owned());
        }
        let whole_row = if keeps_rows { Some(Box::new(row.to_json()?)) } else { None };
        let key = Key { gold, row: whole_row, ..Key::default() };
        let tags = tag_reader.read(row)?;
        let slice_values = slices.of_row(row)?;
        let is_must_pass = must_pass::of_row(file, row);
        cases.push(Case { tags, slice_values, is_must_pass, ..keyed_case(ids.next(row)?, question, key) });
        Ok(())
    })?;
    drop_empty_golds(&mut cases);
    Ok((cases, label_names))
}

pub fn keyed_case(id: String, question: String, key: Key) -> Case {
    Case { id, turns: vec![Turn::new(question, None)], key: Some(key), ..Case::default() }
}

/// A row is kept where the submission repeats it, or where offsets refer to it.
fn needs_whole_rows(task: &Task) -> bool {
    let form = task.submission.as_ref().map(|submission| submission.form);
    matches!(form, Some(SubmissionForm::Rows | SubmissionForm::RowLines)) || task.parser() == Some(Parser::Spans)
}

fn gold_of(row: &Row, task: &Task) -> Result<Option<String>> {
    let Some(field) = row.named(&loose(task.gold_field())) else { return Ok(None) };
    let Some(gold) = field.text_or_json()? else { return Ok(None) };
    let gold = if task.parser() == Some(Parser::Label) { plain_id(gold) } else { gold };
    Ok(Some(gold.into_owned()))
}

/// CBLUE's test sets have the gold field, and leave it empty in every row.
fn drop_empty_golds(cases: &mut [Case]) {
    let mut golds = cases.iter().filter_map(|case| case.key.as_ref()?.gold.as_deref());
    if golds.all(|gold| gold == "[]") {
        for key in cases.iter_mut().filter_map(|case| case.key.as_mut()) {
            key.gold = None;
        }
    }
}
