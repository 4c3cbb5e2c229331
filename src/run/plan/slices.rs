//! Settles the columns that each task's results are broken down by: those of `--slice`, and those of its file.

use std::cell::LazyCell;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::client::event::{Event, Listener};
use crate::domain::case::Case;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Listed, Result, Suggestion, bail, ensure, kinds};
use crate::domain::plan::Plan;
use crate::domain::rubric::RubricKind;
use crate::domain::task::{Layout, Parser, Task};
use crate::input::slices::SliceReader;
use crate::run::request::{Candidates, Request};
use crate::settings::assets::Assets;
use crate::store::json_lines::hash_of_lines;

/// Each value costs its own intervals.
const MOST_VALUES: usize = 1000;
/// A longer value is the text of a case, which a report without transcripts must not show.
const LONGEST_VALUE: usize = 100;
const CASES_LISTED: usize = 5;
/// A judged task's results are broken down by turn in any case.
const TURN: &str = "turn";

/// How a task's turns fill one column.
#[derive(Default)]
struct Filling<'a> {
    values: IndexSet<&'a str>,
    turns: usize,
    blank_turns: usize,
    cases_with_blanks: Vec<&'a str>,
}

pub fn reader(request: &Request, tasks: &[Task]) -> SliceReader {
    let mut columns = IndexSet::new();
    for task in tasks {
        columns.extend(columns_of(request, task).into_iter().filter(|column| !is_kept_as_a_tag(column, task)));
    }
    SliceReader::new(columns.into_iter().cloned())
}

/// Enters the usable columns in the manifest. A mistake in `--slice` is refused. One in a task's file is a warning,
/// since that file may serve data without the column.
pub fn settle(request: &Request, plan: &mut Plan, reader: &SliceReader, listener: &Listener) -> Result<()> {
    check_requested_columns_exist(request, plan, reader)?;
    let warn = |warning: SliceWarning| listener(Event::Warning(warning.into()));
    let built_in_tasks = LazyCell::new(|| Assets::new(None).tasks().unwrap_or_default());
    for position in 0..plan.manifest.tasks.len() {
        let task = &plan.manifest.tasks[position].task;
        let title = plan.manifest.title_of(&task.name);
        let cases: Vec<&Case> = plan.cases.iter().filter(|case| case.task == position).collect();
        let mut usable = Vec::new();
        let mut left_out = Vec::new();
        for name in columns_of(request, task) {
            let column = name.clone();
            let is_requested = request.results.slices.contains(name);
            let is_a_tag = is_kept_as_a_tag(name, task);
            let filling = if is_a_tag { Filling::of_a_tag(&cases, name) } else { Filling::of(&cases, name) };
            if is_taken(name, task, &plan.manifest) {
                warn(SliceWarning::NameIsTaken { task: title.to_owned(), column });
            } else if filling.values.is_empty() {
                // A built-in task lists the columns that any of its data may have.
                let is_its_list = |built_in: &Task| built_in.name == task.name && built_in.slices == task.slices;
                if is_requested || !built_in_tasks.iter().any(is_its_list) {
                    warn(SliceWarning::NoValues { task: title.to_owned(), column });
                }
            } else if !filling.holds_categories() {
                left_out.push(column.clone());
                let cause = SliceRefusal::NotCategories { column, values: MOST_VALUES, characters: LONGEST_VALUE };
                ensure!(!is_requested, cause);
                warn(SliceWarning::LeftOut { cause });
            } else {
                if let Some(warning) = filling.warning_of_blanks(title, name) {
                    warn(warning);
                }
                if !is_a_tag {
                    usable.push(column);
                }
            }
        }
        let planned = &mut plan.manifest.tasks[position];
        planned.slices = usable;
        planned.task.slices.retain(|column| !left_out.contains(column));
    }
    if plan.manifest.tasks.iter().any(|planned| !planned.slices.is_empty()) {
        plan.manifest.slices_hash = Some(hash_of_lines(&plan.slice_values()));
    }
    Ok(())
}

fn columns_of<'a>(request: &'a Request, task: &'a Task) -> IndexSet<&'a String> {
    if matches!(request.candidates, Candidates::Probes { .. }) {
        return IndexSet::new();
    }
    let mut columns: IndexSet<&String> = task.slices.iter().chain(&request.results.slices).collect();
    columns.retain(|column| !(task.is_judged() && *column == TURN));
    columns
}

/// Whether the task's own reader keeps the column. It follows no path into nested fields.
fn is_kept_as_a_tag(column: &String, task: &Task) -> bool {
    let keeps_tags = task.is_keyed() && matches!(task.layout, Layout::Exam | Layout::Rows | Layout::Wsc);
    keeps_tags && task.slices.contains(column) && !column.contains('.')
}

/// Whether the results have another kind of breakdown under this name.
fn is_taken(column: &str, task: &Task, manifest: &Manifest) -> bool {
    match column {
        "label" => task.parser() == Some(Parser::Label),
        "type" => task.parser().is_some_and(Parser::gives_instances),
        "tags" | "example_tags" => {
            manifest.judging.as_ref().is_some_and(|judging| judging.rubric.kind == RubricKind::Criteria)
        }
        _ => false,
    }
}

fn check_requested_columns_exist(request: &Request, plan: &Plan, reader: &SliceReader) -> Result<()> {
    let tasks = || plan.manifest.tasks.iter().map(|planned| &planned.task);
    for column in &request.results.slices {
        let is_a_tag = plan.cases.iter().any(|case| case.tag(column).is_some());
        let is_the_turn = column == TURN && tasks().any(Task::is_judged);
        if is_a_tag || is_the_turn || reader.has_found(column) {
            continue;
        }
        let column = column.clone();
        let has_columns = tasks().any(|task| !matches!(task.layout, Layout::Cmrc | Layout::Chid | Layout::C3));
        ensure!(has_columns, SliceRefusal::TaskHasNoColumns { task: request.task.clone() });
        ensure!(reader.names_in_the_data().next().is_some(), SliceRefusal::BlankOrAbsent { column });
        let suggestion = Suggestion::new(&column, reader.names_in_the_data());
        bail!(SliceRefusal::NoSuchColumn { column, suggestion });
    }
    Ok(())
}

impl<'a> Filling<'a> {
    fn of(cases: &[&'a Case], column: &str) -> Self {
        let mut filling = Self::default();
        for case in cases {
            for turn in 0..case.turns.len() {
                let values = case.slice_values_of(turn, column);
                filling.turns += 1;
                filling.values.extend(values.iter().map(String::as_str));
                if values.is_empty() {
                    filling.blank_turns += 1;
                    filling.cases_with_blanks.push(&case.id);
                }
            }
        }
        filling
    }

    fn of_a_tag(cases: &[&'a Case], column: &str) -> Self {
        let mut filling = Self { turns: cases.len(), ..Self::default() };
        // Neighbours mostly share their tags, which saves looking the column up for each.
        let address_of_tags = |case: &Case| case.tags.as_ref().map(Arc::as_ptr);
        for neighbours in cases.chunk_by(|one, next| address_of_tags(one) == address_of_tags(next)) {
            if let Some(value) = neighbours[0].tag(column) {
                filling.values.insert(value);
            } else {
                filling.blank_turns += neighbours.len();
                filling.cases_with_blanks.extend(neighbours.iter().map(|case| case.id.as_str()));
            }
        }
        filling
    }

    fn holds_categories(&self) -> bool {
        self.values.len() <= MOST_VALUES && self.values.iter().all(|value| value.chars().count() <= LONGEST_VALUE)
    }

    fn warning_of_blanks(&self, task: &str, column: &str) -> Option<SliceWarning> {
        if self.blank_turns == 0 {
            return None;
        }
        let cases: IndexSet<&str> = self.cases_with_blanks.iter().copied().collect();
        Some(SliceWarning::SomeBlank {
            task: task.to_owned(),
            column: column.to_owned(),
            blank: self.blank_turns,
            all: self.turns,
            cases: Listed::first(CASES_LISTED, cases),
        })
    }
}

kinds! {
    enum SliceRefusal {
        NoSuchColumn { column: String, suggestion: Suggestion } => {
            settings: [Slice],
            en: "{Slice}: the data has no column `{column}`; {suggestion}",
            zh: "{Slice}：数据中没有 `{column}` 列；{suggestion}",
        }
        BlankOrAbsent { column: String } => {
            settings: [Slice],
            en: "{Slice}: no case has a value in `{column}`; fill it in, or name another column",
            zh: "{Slice}：没有任何病例填写了 `{column}`；请填写，或另选一列",
        }
        TaskHasNoColumns { task: String } => {
            settings: [Slice],
            en: "{Slice} does not apply to {task}, whose questions are not rows; leave it out",
            zh: "{Slice} 不适用于 {task}，因为它的题目不是按行存放的；请去掉",
        }
        NotCategories { column: String, values: usize, characters: usize } => {
            settings: [Slice],
            en: "`{column}` has more than {values} different values, or one of more than {characters} characters; \
                 give {Slice} or `slices` a column of categories, such as the department",
            zh: "`{column}` 有超过 {values} 个不同的值，或有超过 {characters} 个字符的值；\
                 {Slice} 或 `slices` 需要分类的列，例如科室",
        }
    }
}

kinds! {
    enum SliceWarning {
        NoValues { task: String, column: String } => {
            en: "no case of {task} has a value in `{column}`, so its results are not broken down by it",
            zh: "{task} 中没有任何病例填写了 `{column}`，因此其结果没有按该列细分",
        }
        SomeBlank { task: String, column: String, blank: usize, all: usize, cases: Listed } => {
            en: "{blank} of {all} questions of {task} have no `{column}`, and are in none of its slices: cases {cases}",
            en_if_one: (
                blank,
                "{blank} of {all} questions of {task} has no `{column}`, and is in none of its slices: case {cases}"
            ),
            zh: "{task} 的 {all} 个问题中有 {blank} 个没有 `{column}`，不计入该列的任何分组：病例 {cases}",
        }
        NameIsTaken { task: String, column: String } => {
            en: "{task} has a breakdown of its own under `slices.{column}`, so the data's column of that name is not \
                 used; rename the column",
            zh: "{task} 的 `slices.{column}` 已用于它自己的细分结果，因此没有使用数据中的同名列；请给该列改名",
        }
        LeftOut { cause: SliceRefusal } => {
            en: "a column of the task's `slices` is left out: {cause}",
            zh: "任务的 `slices` 中有一列未被使用：{cause}",
        }
    }
}
