//! One file of answers or predictions, read but not yet joined to any case.

use indexmap::IndexSet;
use serde_json::Value;

use super::cells::{self, ANSWER, CellContent, TargetColumn};
use super::refusals::AnswerFileRefusal;
use super::warnings::AnswerFileWarning;
use crate::domain::notice::{Context, Notice, Result, ensure};
use crate::domain::task::{Layout, Task};
use crate::input::columns::{ID, MODEL, TASK, TURN};
use crate::input::format::field::Field;
use crate::input::format::file::InputFile;
use crate::input::format::place::Place;
use crate::input::format::plain_id::plain_id;
use crate::input::format::row::Row;
use crate::input::passages;
use crate::input::row_ids::RowIds;
use crate::input::spellings::{NameBearer, Spellings};
use crate::text::names::loose;

/// Reading the rows needs no cases, so it can run beside the reading of those.
#[derive(Default)]
pub struct AnswerFile {
    pub(super) name: String,
    pub(super) models: IndexSet<String>,
    pub(super) entries: Vec<AnswerEntry>,
    pub(super) graded_column: Option<String>,
    /// Columns that are not graded, and are no part of a question.
    pub(super) other_columns: Vec<String>,
    pub(super) warnings: Vec<Notice>,
}

pub(super) struct AnswerEntry {
    /// A position among the tasks that the file was read for, or `None` where the id alone must say which task it is.
    pub task: Option<usize>,
    /// It is `None` where the file has no ids, so that position decides.
    pub id: Option<String>,
    /// What a row without an id repeats of its question.
    pub question: Option<Box<str>>,
    pub turn: Option<u32>,
    /// A position among the file's models.
    pub model: usize,
    pub text: String,
    pub is_prediction: bool,
    pub place: Place,
}

impl AnswerEntry {
    fn prediction(task: usize, model: usize, text: String, place: Place) -> Self {
        Self { task: Some(task), id: None, question: None, turn: None, model, text, is_prediction: true, place }
    }
}

impl AnswerFile {
    /// Rows that name no model are `model`'s; rows that name no task are `only_task`'s.
    pub fn read(file: &InputFile, tasks: &[Task], only_task: Option<usize>, model: &str) -> Result<Self> {
        if let Some(task) = only_task
            && tasks[task].layout == Layout::C3
            && passages::is_c3(file)
        {
            return Self::read_c3(file, task, model);
        }
        let gold_fields: Vec<String> = tasks.iter().map(|task| loose(task.gold_field()).into_owned()).collect();
        let mut reader = AnswerRowReader {
            tasks,
            gold_fields: &gold_fields,
            only_task,
            default_model: model,
            ids: RowIds::default(),
            spellings: Spellings::of(NameBearer::Model),
            answers: Self { name: file.name.clone(), ..Self::default() },
        };
        file.for_each_row_with(&[&ID, &ANSWER, &TURN, &MODEL, &TASK], &gold_fields, |row| reader.add_row(row))?;
        let mut answers = reader.answers;
        for (position, task) in tasks.iter().enumerate() {
            if matches!(task.layout, Layout::C3 | Layout::Chid) {
                answers.recognise_option_numbers(position);
            }
        }
        Ok(answers)
    }

    /// Reads C3's own form, with each `answer` filled in.
    fn read_c3(file: &InputFile, task: usize, model: &str) -> Result<Self> {
        let mut answers = Self { name: file.name.clone(), ..Self::default() };
        let model = answers.position_of_model(model);
        for (case, row) in passages::read_c3(file, 0)?.into_iter().zip(1..) {
            let question = Some(case.question().into());
            let text = case.key.and_then(|key| key.gold).unwrap_or_default();
            let entry = AnswerEntry::prediction(task, model, text, Place::Row { row });
            answers.entries.push(AnswerEntry { question, ..entry });
        }
        ensure!(!answers.entries.is_empty(), AnswerFileRefusal::NoQuestions { file: answers.name });
        Ok(answers)
    }

    fn position_of_model(&mut self, name: &str) -> usize {
        if let Some(position) = self.models.get_index_of(name) {
            return position;
        }
        let (position, _) = self.models.insert_full(name.to_owned());
        position
    }

    /// CLUE numbers its options. One number could be an option's text, but a whole column of them could not.
    fn recognise_option_numbers(&mut self, task: usize) {
        let is_blank_or_a_number = |text: &str| text.is_empty() || plain_id(text.into()).parse::<i64>().is_ok();
        let mut of_the_task = self.entries.iter().filter(|entry| entry.task == Some(task));
        if !of_the_task.all(|entry| is_blank_or_a_number(entry.text.trim())) {
            return;
        }
        for entry in self.entries.iter_mut().filter(|entry| entry.task == Some(task)) {
            entry.text = plain_id(entry.text.trim().into()).into_owned();
            entry.is_prediction = true;
        }
    }
}

/// Gathers an `AnswerFile` row by row.
struct AnswerRowReader<'a> {
    tasks: &'a [Task],
    /// The name of each task's gold field, in loose form.
    gold_fields: &'a [String],
    only_task: Option<usize>,
    default_model: &'a str,
    ids: RowIds,
    spellings: Spellings,
    answers: AnswerFile,
}

enum RowTask {
    At(usize),
    /// The id alone must say which task of a suite it is.
    FoundById,
    /// A suite's file may be graded one task at a time.
    NotAskedFor,
}

impl AnswerRowReader<'_> {
    fn add_row(&mut self, row: &Row) -> Result<()> {
        let model_name = if row.has(&MODEL) { row.required(&MODEL)? } else { self.default_model.into() };
        let model = self.answers.position_of_model(self.spellings.checked(&model_name)?);
        let has_id = row.has(&ID);
        if !has_id && self.is_a_map(row) {
            return self.add_map(row, model);
        }
        let id = self.ids.next(row)?;
        let task_position = match self.task_of(row)? {
            RowTask::At(position) => Some(position),
            RowTask::FoundById => None,
            RowTask::NotAskedFor => return Ok(()),
        };
        // The tasks that are found by id share their layout, so the first stands for them all.
        let task = &self.tasks[task_position.unwrap_or(0)];
        let gold_field = self.gold_fields[task_position.unwrap_or(0)].as_str();
        let graded_gold = if task.is_keyed() { Some(gold_field) } else { None };
        let field = cells::graded_field(row, graded_gold, TargetColumn::of(task))?;
        let field = field.ok_or_else(|| row.lacks_named("answer"))?;
        self.note_graded_column(row, field, task)?;
        let CellContent { text, is_prediction } = cells::content(field, task, gold_field)?;
        self.answers.entries.push(AnswerEntry {
            task: task_position,
            id: if has_id { Some(id) } else { None },
            question: if has_id { None } else { cells::repeated_question(row, task) },
            turn: row.ordinal(&TURN)?,
            model,
            text: text.into_owned(),
            is_prediction,
            place: row.place.without_worksheet(),
        });
        Ok(())
    }

    fn task_of(&self, row: &Row) -> Result<RowTask> {
        let first_task = &self.tasks[0];
        if let Some(name) = row.text(&TASK)?
            && first_task.is_keyed()
        {
            let position = self.tasks.iter().position(|task| task.goes_by(&name));
            return Ok(position.map_or(RowTask::NotAskedFor, RowTask::At));
        }
        if first_task.layout == Layout::Promptcblue && row.has(&ID) {
            return Ok(self.only_task.map_or(RowTask::FoundById, RowTask::At));
        }
        self.only_task.map(RowTask::At).context(AnswerFileRefusal::NoTask)
    }

    fn note_graded_column(&mut self, row: &Row, field: &Field, task: &Task) -> Result<()> {
        let earlier = self.answers.graded_column.get_or_insert_with(|| field.key.to_string());
        ensure!(
            *earlier == field.key || self.tasks.len() > 1,
            AnswerFileRefusal::AnswersInTwoColumns { earlier: earlier.clone(), column: field.key.to_string() }
        );
        let is_first_row = self.answers.entries.is_empty();
        if !is_first_row {
            return Ok(());
        }
        self.answers.other_columns = cells::other_columns(row, field, task);
        let answer_columns = row.fields.iter().filter(|other| ANSWER.goes_by(&other.key)).count();
        if answer_columns > 1 {
            let file = self.answers.name.clone();
            let warning = AnswerFileWarning::SeveralAnswerColumns { file, column: field.key.to_string() };
            self.answers.warnings.push(warning.into());
        }
        Ok(())
    }

    /// A JSON object outside any list, with no field that could be graded, maps ids or tasks to predictions.
    fn is_a_map(&self, row: &Row) -> bool {
        let has_nothing_to_grade = |gold: &String| {
            matches!(cells::graded_field(row, Some(gold.as_str()), TargetColumn::MayBeTheAnswer), Ok(None))
        };
        matches!(row.place, Place::Line { .. })
            && self.tasks.iter().any(Task::is_keyed)
            && self.gold_fields.iter().all(has_nothing_to_grade)
    }

    /// Adds one object from id to prediction or, as in PromptCBLUE's results, from task to its predictions.
    fn add_map(&mut self, row: &Row, model: usize) -> Result<()> {
        let mut add = |task: usize, id: String, text: String| {
            let entry = AnswerEntry::prediction(task, model, text, row.place.clone());
            self.answers.entries.push(AnswerEntry { id: Some(id), ..entry });
        };
        for field in &row.fields {
            if !field.raw().starts_with('[') {
                let task = self.only_task.ok_or_else(|| row.lacks(&TASK))?;
                add(task, field.name.to_string(), field.text()?.unwrap_or_default().into_owned());
                continue;
            }
            let Some(Value::Array(predictions)) = field.json()? else { continue };
            let Some(task) = self.tasks.iter().position(|task| task.goes_by(&field.name)) else { continue };
            for prediction in &predictions {
                add(task, text_or_json(&prediction["sample_id"]), text_or_json(&prediction["answer"]));
            }
        }
        Ok(())
    }
}

fn text_or_json(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
