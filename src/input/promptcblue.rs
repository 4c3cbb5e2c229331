//! PromptCBLUE's files, where the prompts of all its tasks stand together.

use serde_json::json;
use thin_vec::ThinVec;

use super::columns::{ID, INPUT, TASK};
use super::format::column::Column;
use super::format::field::Field;
use super::format::file::InputFile;
use super::format::mismatch;
use super::format::row::Row;
use super::keyed::keyed_case;
use super::must_pass;
use super::row_ids::RowIds;
use super::slices::SliceReader;
use crate::domain::case::Case;
use crate::domain::key::Key;
use crate::domain::notice::{Context, Result, Suggestion, bail, kinds};
use crate::domain::task::Task;

const TARGET: Column = Column(&["target"]);
const CHOICES: Column = Column(&["answer_choices"]);

/// What becomes of a row whose task is not among those that are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OtherTasks {
    /// The whole suite is read, so the row is a mistake.
    Refused,
    Skipped,
}

pub struct Prompts {
    pub by_task: Vec<Vec<Case>>,
    pub skipped_rows: usize,
}

pub fn read(file: &InputFile, tasks: &[Task], other_tasks: OtherTasks, slices: &mut SliceReader) -> Result<Prompts> {
    let mut cases = vec![Vec::new(); tasks.len()];
    let mut ids = RowIds::default();
    let mut position_in_file = 0;
    let mut skipped_rows = 0;
    file.for_each_row(&[&ID, &TASK, &INPUT, &TARGET, &CHOICES], |row| {
        let id = ids.next(row)?;
        let task_name = row.required(&TASK)?;
        let Some(task) = tasks.iter().position(|task| task.goes_by(&task_name)) else {
            if other_tasks == OtherTasks::Skipped {
                skipped_rows += 1;
                return Ok(());
            }
            let known = tasks.iter().flat_map(|task| &task.known_as).map(String::as_str);
            let suggestion = Suggestion::new(&task_name, known);
            bail!(PromptcblueRefusal::UnknownTask { task: task_name.into_owned(), suggestion });
        };
        let key = Key { position_in_file, ..key_of(row, &task_name)? };
        position_in_file += 1;
        let case = keyed_case(id, row.required(&INPUT)?.into_owned(), key);
        cases[task].push(Case {
            slice_values: slices.of_row(row)?,
            is_must_pass: must_pass::of_row(file, row),
            ..case
        });
        Ok(())
    })?;
    Ok(Prompts { by_task: cases, skipped_rows })
}

fn key_of(row: &Row, task_name: &str) -> Result<Key> {
    let choices = choices_of(row)?;
    let task_type = row.named("task_type").map_or(Ok(None), Field::text)?;
    let target = row.field(&TARGET)?.map_or(Ok(None), Field::untrimmed)?;
    Ok(Key {
        gold: target.filter(|target| !target.trim().is_empty()).map(String::from),
        choices,
        row: Some(Box::new(json!({"task_type": task_type, "task_dataset": task_name}))),
        ..Key::default()
    })
}

fn choices_of(row: &Row) -> Result<ThinVec<String>> {
    let Some(list) = row.json(&CHOICES)? else { return Ok(ThinVec::new()) };
    let choices: Option<ThinVec<String>> =
        mismatch::from_json(list, || row.required_json(&CHOICES)).context(PromptcblueRefusal::ChoicesNotTexts)?;
    Ok(choices.unwrap_or_default())
}

kinds! {
    enum PromptcblueRefusal {
        UnknownTask { task: String, suggestion: Suggestion } => {
            en: "the task `{task}` is unknown; {suggestion}",
            zh: "任务 `{task}` 无法识别；{suggestion}",
        }
        ChoicesNotTexts => {
            en: "`answer_choices` must be a list of texts",
            zh: "`answer_choices` 必须是文本列表",
        }
    }
}
