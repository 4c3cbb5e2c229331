//! One file of answers or predictions, read but not yet joined to any case.

use crate::domain::notice::Notice;
use indexmap::IndexSet;
use serde_json::Value;

use super::cells::{self, ANSWER};
use crate::domain::notice::{Context, Result, ensure};
use crate::domain::task::{Layout, Task};
use crate::input::cases::{ID, Ids, MODEL, TURN};
use crate::input::format::row::{Place, plain_id};
use crate::input::keyed::TASK;
use crate::input::spellings::Spellings;
use crate::input::{InputFile, Row, passages};
use crate::text::names::loose;

/// Reading the rows needs no cases, so it can run beside the reading of those.
#[derive(Default)]
pub struct AnswerFile {
    pub(super) name: String,
    pub(super) models: IndexSet<String>,
    pub(super) entries: Vec<Entry>,
    /// The column that is graded.
    pub(super) column: Option<String>,
    /// Columns that are not graded, and are no part of a question.
    pub(super) other_columns: Vec<String>,
    pub(super) warnings: Vec<Notice>,
}

pub(super) struct Entry {
    /// `None` where the id alone must say which task of a suite it is.
    pub task: Option<usize>,
    /// `None` where the file has no ids, so that position decides.
    pub id: Option<String>,
    /// What a row without an id repeats of its question.
    pub question: Option<Box<str>>,
    pub turn: Option<u32>,
    pub model: usize,
    pub text: String,
    pub is_prediction: bool,
    pub place: Place<'static>,
}

impl Entry {
    fn prediction(task: usize, model: usize, text: String, place: Place<'static>) -> Self {
        Self { task: Some(task), id: None, question: None, turn: None, model, text, is_prediction: true, place }
    }
}

impl AnswerFile {
    /// Rows that name no model are `model`'s; rows that name no task are `only_task`'s.
    pub fn read(file: &InputFile, tasks: &[Task], only_task: Option<usize>, model: &str) -> Result<Self> {
        let mut sheet = Self { name: file.name.clone(), ..Self::default() };
        if let Some(task) = only_task.filter(|&task| tasks[task].layout == Layout::C3 && passages::is_c3(file)) {
            return sheet.with_c3(file, task, model);
        }
        let (mut ids, mut models) = (Ids::default(), Spellings::of("model"));
        let gold_fields: Vec<String> = tasks.iter().map(|task| loose(task.gold_field()).into_owned()).collect();
        file.for_each_row_with(&[&ID, &ANSWER, &TURN, &MODEL, &TASK], &gold_fields, |row| {
            let name = if row.has(&MODEL) { row.required(&MODEL)? } else { model.into() };
            let name = models.checked(&name)?;
            let model = sheet.models.get_index_of(name).unwrap_or_else(|| sheet.models.insert_full(name.into()).0);
            let has_id = row.has(&ID);
            let is_a_map = !has_id
                && gold_fields.iter().all(|gold| cells::graded(row, Some(gold), true).is_ok_and(|it| it.is_none()));
            if is_a_map && matches!(row.place, Place::Line(_)) && tasks.iter().any(|task| task.is_keyed()) {
                return sheet.add_map(row, tasks, only_task, model);
            }
            let id = ids.of(row)?;
            let position = match row.text(&TASK)?.filter(|_| tasks[0].parser().is_some()) {
                Some(name) => match tasks.iter().position(|task| task.goes_by(&name)) {
                    // A suite's file may be graded one task at a time.
                    None => return Ok(()),
                    found => found,
                },
                None if has_id && tasks[0].layout == Layout::Promptcblue => only_task,
                None => Some(only_task.context("it has no `task`, which a file for a whole suite needs; add it")?),
            };
            let (task, gold) = (&tasks[position.unwrap_or(0)], &*gold_fields[position.unwrap_or(0)]);
            let field = cells::graded(row, task.parser().map(|_| gold), task.layout == Layout::Promptcblue)?;
            let field = field.ok_or_else(|| row.lacks_named("answer"))?;
            let first = sheet.column.get_or_insert_with(|| field.key.to_string());
            ensure!(
                *first == field.key || tasks.len() > 1,
                "earlier rows have their answers in `{first}`, this one in `{}`; use one name, with null for no answer",
                field.key
            );
            if sheet.entries.is_empty() {
                sheet.other_columns = cells::other_columns(row, field, task);
                if row.fields.iter().filter(|field| ANSWER.goes_by(&field.key)).count() > 1 {
                    sheet.warnings.push(format!(
                        "{}: several columns could hold the answers; `{}` is the one graded",
                        file.name, field.key
                    ).into());
                }
            }
            let (text, is_prediction) = cells::content(field, task, field.key == gold && !ANSWER.goes_by(gold))?;
            sheet.entries.push(Entry {
                task: position,
                id: has_id.then_some(id),
                question: if has_id { None } else { cells::question(row, task) },
                turn: row.ordinal(&TURN)?,
                model,
                text: text.into(),
                is_prediction,
                place: row.place.without_sheet(),
            });
            Ok(())
        })?;
        sheet.recognise_positions(tasks);
        Ok(sheet)
    }

    /// CLUE numbers its options. One number could be an option's text, but a whole column of them could not.
    fn recognise_positions(&mut self, tasks: &[Task]) {
        for task in (0..tasks.len()).filter(|&task| matches!(tasks[task].layout, Layout::C3 | Layout::Chid)) {
            let is_a_number = |text: &str| text.is_empty() || plain_id(text.into()).parse::<i64>().is_ok();
            if self.entries.iter().all(|entry| entry.task != Some(task) || is_a_number(entry.text.trim())) {
                for entry in self.entries.iter_mut().filter(|entry| entry.task == Some(task)) {
                    (entry.text, entry.is_prediction) = (plain_id(entry.text.trim().into()).into_owned(), true);
                }
            }
        }
    }

    /// C3's own form, with each `answer` filled in.
    fn with_c3(mut self, file: &InputFile, task: usize, model: &str) -> Result<Self> {
        self.models.insert(model.to_owned());
        for (case, number) in passages::read_c3(file, 0)?.into_iter().zip(1..) {
            let question = Some(case.question().into());
            let text = case.key.and_then(|key| key.gold).unwrap_or_default();
            self.entries.push(Entry { question, ..Entry::prediction(task, 0, text, Place::Row(number)) });
        }
        ensure!(!self.entries.is_empty(), "{} has no questions", file.name);
        Ok(self)
    }

    /// One object from id to prediction, or, as PromptCBLUE's results, from task to its predictions.
    fn add_map(&mut self, row: &Row, tasks: &[Task], only_task: Option<usize>, model: usize) -> Result<()> {
        let place = row.place.without_sheet();
        let mut add = |task, id: String, text: String| {
            self.entries.push(Entry { id: Some(id), ..Entry::prediction(task, model, text, place) })
        };
        for field in &row.fields {
            if !field.raw().starts_with('[') {
                add(
                    only_task.ok_or_else(|| row.lacks(&TASK))?,
                    field.name.to_string(),
                    field.text()?.unwrap_or_default().into(),
                );
            } else if let (Some(task), Some(Value::Array(list))) =
                (tasks.iter().position(|task| task.goes_by(&field.name)), field.json()?)
            {
                let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                list.iter().for_each(|it| add(task, text(&it["sample_id"]), text(&it["answer"])));
            }
        }
        Ok(())
    }
}
