//! Finds the case of each row of answers: by id or, in a file without ids, by position and by its question.

use std::cell::OnceCell;
use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::file::{AnswerEntry, AnswerFile};
use super::refusals::AnswerFileRefusal;
use super::warnings::AnswerFileWarning;
use crate::domain::case::Case;
use crate::domain::notice::{CaseText, Context, Notice, Result, bail, ensure};
use crate::domain::task::{Parser, Task};

/// Fewer ids than this show no shift.
const FEWEST_IDS_FOR_A_SHIFT: usize = 3;
const LONGEST_QUOTE: usize = 30;

/// Gives for each entry the position of its case, if the data has it. `task_positions` says where each task that the
/// file was read for stands among `tasks`.
pub fn case_positions(
    file: &AnswerFile,
    tasks: &[Task],
    cases: &[Case],
    task_positions: &[Option<usize>],
    warnings: &mut Vec<Notice>,
) -> Result<Vec<Option<usize>>> {
    let mut finder = CaseFinder { tasks, cases, by_id: OnceCell::new(), expected: 0 };
    let mut found = Vec::with_capacity(file.entries.len());
    let mut rows_without_ids: IndexMap<TaskAndModel, Vec<usize>> = IndexMap::new();
    for (row, entry) in file.entries.iter().enumerate() {
        let task = entry.task.and_then(|task| task_positions[task]);
        let position = match (task, entry.id.as_deref()) {
            (Some(task), Some(id)) => finder.find_in_task(task, id),
            (Some(task), None) => {
                rows_without_ids.entry(TaskAndModel { task, model: entry.model }).or_default().push(row);
                None
            }
            (None, Some(id)) if entry.task.is_none() => {
                finder.find_in_any_task(id).with_context(|| entry.place.in_file(&file.name))?
            }
            (None, _) => None,
        };
        if let Some(position) = position {
            finder.expected = position + 1;
        }
        found.push(position);
    }

    for (TaskAndModel { task, .. }, rows) in rows_without_ids {
        let entries: Vec<&AnswerEntry> = rows.iter().map(|&row| &file.entries[row]).collect();
        let range = cases_of_task(cases, task);
        let order = order_without_ids(&file.name, &entries, &tasks[task], &cases[range.clone()], warnings)?;
        for (row, position_in_task) in rows.into_iter().zip(order) {
            found[row] = Some(range.start + position_in_task);
        }
    }

    if found.contains(&None) {
        for (read_as, task) in task_positions.iter().enumerate() {
            let Some(task) = *task else { continue };
            let entries = file.entries.iter().filter(|entry| entry.task == Some(read_as));
            let ids = entries.filter_map(|entry| entry.id.as_deref());
            check_for_shifted_ids(&file.name, ids, &cases[cases_of_task(cases, task)], warnings)?;
        }
    }
    Ok(found)
}

#[derive(PartialEq, Eq, Hash)]
struct TaskAndModel {
    task: usize,
    model: usize,
}

struct CaseFinder<'a> {
    tasks: &'a [Task],
    cases: &'a [Case],
    /// The position of each case, by its task and its id.
    by_id: OnceCell<FxHashMap<(usize, &'a str), usize>>,
    /// The position after the case that was found last.
    expected: usize,
}

impl<'a> CaseFinder<'a> {
    fn find_in_task(&self, task: usize, id: &'a str) -> Option<usize> {
        // Most files are in the data's order, and then no table of ids is needed.
        if self.cases.get(self.expected).is_some_and(|case| case.task == task && case.id == id) {
            return Some(self.expected);
        }
        self.look_up(task, id)
    }

    fn find_in_any_task(&self, id: &'a str) -> Result<Option<usize>> {
        let mut holders = (0..self.tasks.len()).filter_map(|task| self.look_up(task, id));
        let Some(first) = holders.next() else { return Ok(None) };
        if let Some(second) = holders.next() {
            let task_of = |position: usize| self.tasks[self.cases[position].task].name.clone();
            let id = id.to_owned();
            bail!(AnswerFileRefusal::IdOfTwoTasks { first: task_of(first), second: task_of(second), id });
        }
        Ok(Some(first))
    }

    fn look_up(&self, task: usize, id: &'a str) -> Option<usize> {
        let by_id = self.by_id.get_or_init(|| {
            self.cases.iter().enumerate().map(|(position, case)| ((case.task, case.id.as_str()), position)).collect()
        });
        by_id.get(&(task, id)).copied()
    }
}

/// The cases stand task by task.
pub fn cases_of_task(cases: &[Case], task: usize) -> Range<usize> {
    cases.partition_point(|case| case.task < task)..cases.partition_point(|case| case.task <= task)
}

/// Gives the rows' own order, unless the questions that they repeat show another.
fn order_without_ids(
    file: &str,
    rows: &[&AnswerEntry],
    task: &Task,
    cases: &[Case],
    warnings: &mut Vec<Notice>,
) -> Result<Vec<usize>> {
    ensure!(
        rows.len() == cases.len(),
        AnswerFileRefusal::RowCountDiffers { file: file.to_owned(), rows: rows.len(), cases: cases.len() }
    );
    let own_order = || (0..rows.len()).collect();
    let mut differing = Vec::new();
    for (row, case) in rows.iter().zip(cases) {
        // A key alone has no question to compare.
        if !case.question().is_empty() && row.question.as_deref().is_some_and(|text| text != case.question()) {
            differing.push(row);
        }
    }
    let Some(first) = differing.first() else { return Ok(own_order()) };

    let by_question = positions_by_question(cases);
    let mut differing_questions = differing.iter().filter_map(|row| row.question.as_deref());
    let is_reordered = differing_questions.any(|question| by_question.contains_key(question));
    if !is_reordered {
        let first = first.place.clone();
        let warning = AnswerFileWarning::OtherQuestions { file: file.to_owned(), count: differing.len(), first };
        warnings.push(warning.into());
        return Ok(own_order());
    }
    let order = order_by_question(file, rows, task, by_question)?;
    warnings.push(AnswerFileWarning::JoinedByText { file: file.to_owned() }.into());
    Ok(order)
}

/// Each list runs backwards, so that `pop` gives the earliest case.
fn positions_by_question(cases: &[Case]) -> FxHashMap<&str, Vec<usize>> {
    let mut by_question: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (position, case) in cases.iter().enumerate().rev() {
        by_question.entry(case.question()).or_default().push(position);
    }
    by_question
}

fn order_by_question(
    file: &str,
    rows: &[&AnswerEntry],
    task: &Task,
    mut by_question: FxHashMap<&str, Vec<usize>>,
) -> Result<Vec<usize>> {
    // Elsewhere, questions that are worded alike can differ in their options or their passage.
    let question_is_the_whole_case = task.parser().is_some_and(|parser| parser != Parser::Choice);
    let mut order = Vec::with_capacity(rows.len());
    for row in rows {
        let question = row.question.as_deref().unwrap_or_default();
        let position = match by_question.get_mut(question) {
            Some(positions) if positions.len() == 1 || question_is_the_whole_case => positions.pop(),
            _ => None,
        };
        let position = position
            .with_context(|| AnswerFileRefusal::TextOfNoSingleCase { text: CaseText::new(question, LONGEST_QUOTE) })
            .with_context(|| row.place.in_file(file))?;
        order.push(position);
    }
    Ok(order)
}

/// Ids that are one too high or too low mostly join, each to its neighbour's case.
fn check_for_shifted_ids<'a>(
    file: &str,
    ids: impl Iterator<Item = &'a str>,
    cases: &[Case],
    warnings: &mut Vec<Notice>,
) -> Result<()> {
    let given: FxHashSet<i64> = ids.filter_map(as_number).collect();
    let in_data: Option<FxHashSet<i64>> = cases.iter().map(|case| as_number(&case.id)).collect();
    let Some(in_data) = in_data.filter(|ids| ids.len() >= FEWEST_IDS_FOR_A_SHIFT) else { return Ok(()) };
    let Some((first, last)) = lowest_and_highest(&given) else { return Ok(()) };
    let Some((data_first, data_last)) = lowest_and_highest(&in_data) else { return Ok(()) };
    let shift = first - data_first;
    if shift.abs() != 1 || last - data_last != shift {
        return Ok(());
    }
    let off_by_one = AnswerFileWarning::IdsOffByOne { file: file.to_owned(), first, last, data_first, data_last };
    let are_all_shifted = given.len() == in_data.len() && given.iter().all(|id| in_data.contains(&(id - shift)));
    ensure!(!are_all_shifted, off_by_one);
    warnings.push(off_by_one.into());
    Ok(())
}

fn as_number(id: &str) -> Option<i64> {
    id.parse::<u32>().ok().map(i64::from)
}

fn lowest_and_highest(ids: &FxHashSet<i64>) -> Option<(i64, i64)> {
    Some((*ids.iter().min()?, *ids.iter().max()?))
}
