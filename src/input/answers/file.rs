//! One file of answers or predictions, read but not yet joined to any case.

use indexmap::IndexSet;
use thin_vec::ThinVec;

use super::evidence::RowEvidence;
use crate::domain::case::Case;
use crate::domain::notice::{Notice, Refusal};
use crate::domain::task::Task;
use crate::grading::answer::Reading;
use crate::input::column_hints::NameHint;
use crate::input::format::column::Column;
use crate::input::format::column_choice::{ColumnChoice, ColumnRole};
use crate::input::format::field::FieldOrigin;
use crate::input::format::file::InputFile;
use crate::input::format::place::Place;

/// This many rows are enough to see what a column holds, and whether ids lead to the right questions.
pub(super) const SAMPLE: usize = 200;

/// Reading the rows needs no cases, so it can run beside the reading of those.
#[derive(Default)]
pub struct AnswerFile {
    pub(super) name: String,
    pub models: IndexSet<String>,
    pub entries: Vec<AnswerEntry>,
    pub(super) graded_column: Option<GradedColumn>,
    /// The refusal for a file without a column of answers. It is raised unless other columns turn out to hold them.
    pub(super) lacks_a_column: Option<Refusal>,
    /// Columns that are not graded, and are no part of a question.
    pub(super) other_columns: Vec<OtherColumn>,
    /// The headers and paths of all that is not read, where a question or an id may stand.
    pub(super) spare_columns: IndexSet<String>,
    /// The headers and paths that something was read from.
    pub(super) used_columns: Vec<String>,
    /// It is kept only if the rows have more than ids and answers.
    pub(super) source: Option<AnswerSource>,
    /// The cases come from the same file.
    pub is_also_the_data: bool,
    pub warnings: Vec<Notice>,
}

pub(super) struct GradedColumn {
    pub name: String,
    pub key: String,
    pub origin: FieldOrigin,
}

pub(super) struct OtherColumn {
    /// Its header, or a path into a nested column.
    pub name: String,
    pub hint: NameHint,
    /// Its text beside each of the first entries.
    pub first_cells: Vec<Option<String>>,
}

impl OtherColumn {
    pub fn new(name: String, hint: NameHint) -> Self {
        Self { name, hint, first_cells: Vec::new() }
    }
}

/// What is needed to read a file again.
pub(super) struct AnswerSource {
    pub file: InputFile,
    pub tasks: Vec<Task>,
    pub only_task: Option<usize>,
    pub model: String,
}

pub struct AnswerEntry {
    /// A position among the tasks that the file was read for, or `None` where the id alone must say which task it is.
    pub(super) task: Option<usize>,
    /// It is `None` where the file has no ids, so that position decides.
    pub id: Option<String>,
    /// What a row without an id repeats of its question.
    pub(super) question: Option<Box<str>>,
    pub(super) evidence: Option<Box<RowEvidence>>,
    pub turn: Option<u32>,
    /// A position among the file's models.
    pub model: usize,
    pub text: String,
    pub passages: ThinVec<String>,
    pub(super) is_prediction: bool,
    /// The row has no answer at all, as after a request that failed. It keeps its place for a join by order.
    pub is_absent: bool,
    pub(super) place: Place,
}

impl AnswerEntry {
    pub(super) fn prediction(task: usize, model: usize, text: String, place: Place) -> Self {
        Self { text, is_prediction: true, ..Self::blank(Some(task), model, place) }
    }

    pub(super) fn blank(task: Option<usize>, model: usize, place: Place) -> Self {
        Self {
            task,
            id: None,
            question: None,
            evidence: None,
            turn: None,
            model,
            text: String::new(),
            passages: ThinVec::new(),
            is_prediction: false,
            is_absent: false,
            place,
        }
    }

    pub(super) fn prompt(&self) -> Option<&str> {
        self.evidence.as_ref()?.prompt.as_deref()
    }

    pub(super) fn spare_cell(&self, column: usize) -> Option<&str> {
        self.evidence.as_ref()?.spare_cells.as_ref()?.get(column)?.as_deref()
    }

    pub(super) fn position(&self) -> Option<usize> {
        self.evidence.as_ref()?.position
    }
}

impl AnswerFile {
    pub(super) fn position_of_model(&mut self, name: &str) -> usize {
        if let Some(position) = self.models.get_index_of(name) {
            return position;
        }
        let (position, _) = self.models.insert_full(name.to_owned());
        position
    }

    /// The flag that would make `source` the column `name`, for a message.
    pub(super) fn flag(&self, name: &str, source: &str) -> ColumnChoice {
        ColumnChoice::new(ColumnRole::Answers, name, source)
    }

    /// Whether the user has said that the file has no such column.
    pub(super) fn disowns(&self, column: &Column) -> bool {
        self.source.as_ref().is_some_and(|source| source.file.disowns(column))
    }

    /// Tells `inspect` which of our columns a spare one became.
    pub(super) fn note_use(&self, spare_column: usize, our_name: &str) {
        if let Some(source) = &self.source {
            source.file.log().note_use(&self.spare_columns[spare_column], Some(our_name));
        }
    }

    /// The entries that have a case. `case_positions` has the position of each entry's.
    pub(super) fn joined<'a>(
        &'a self,
        case_positions: &[Option<usize>],
        tasks: &'a [Task],
        cases: &'a [Case],
    ) -> Vec<JoinedEntry<'a>> {
        let mut joined = Vec::with_capacity(self.entries.len());
        for (number, (entry, position)) in self.entries.iter().zip(case_positions).enumerate() {
            if let Some(case) = position.map(|position| &cases[position]) {
                joined.push(JoinedEntry { number, entry, task: &tasks[case.task], case });
            }
        }
        joined
    }
}

pub(super) struct JoinedEntry<'a> {
    /// Its position among the file's entries.
    pub number: usize,
    pub entry: &'a AnswerEntry,
    pub task: &'a Task,
    pub case: &'a Case,
}

impl<'a> JoinedEntry<'a> {
    /// The position of its turn, if the case has that turn.
    pub fn turn(&self) -> Option<usize> {
        let turns = self.case.turns.len();
        match self.entry.turn {
            Some(number) => {
                (number.checked_sub(self.case.turn_number(0))).map(|turn| turn as usize).filter(|&turn| turn < turns)
            }
            None => (turns == 1).then_some(0),
        }
    }

    /// It is `None` in a judged task.
    pub fn reading(&self) -> Option<Reading<'a>> {
        Some(Reading::new(self.task, self.case, self.case.key.as_ref()?))
    }

    /// The case's usable key, or the turn's reference.
    pub fn gold_text(&self) -> Option<&'a str> {
        match &self.case.key {
            Some(key) if key.flaw.is_some() => None,
            Some(key) => key.gold.as_deref().map(str::trim),
            None => self.case.turns[self.turn()?].reference.as_deref(),
        }
    }

    pub fn is_joined_by_order(&self) -> bool {
        let is_marked = self.entry.evidence.as_ref().is_some_and(|evidence| evidence.is_joined_by_order);
        is_marked || (self.entry.id.is_none() && self.entry.question.as_deref() != Some(self.case.question()))
    }
}
