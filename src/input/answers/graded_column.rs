//! Decides by content which columns hold the answers, where the usual column is absent, blank or the key itself.

use super::file::{AnswerFile, JoinedEntry, OtherColumn};
use super::other_cells::{self, OtherCell, equals_the_gold};
use super::refusals::AnswerFileRefusal;
use super::warnings::AnswerFileWarning;
use crate::domain::notice::{Listed, Refusal, Result};
use crate::domain::task::Layout;
use crate::input::column_hints::NameHint;
use crate::input::columns::says_it_predicts;
use crate::input::format::column_choice::{ColumnChoice, ColumnRole};
use crate::input::format::field::FieldOrigin;
use crate::input::format::row::ANY_SOURCE;

/// A copy of the key can differ from the data's in one row of this many, as after a publisher's corrections.
const ROWS_PER_CORRECTION: usize = 50;
/// A model is often right on fewer questions than this, so that alone is no sign of the key.
const FEWEST_ROWS_FOR_A_WARNING: usize = 3;
const MOST_COLUMNS_LISTED: usize = 6;

pub enum Decision {
    AsItIs { warning: Option<AnswerFileWarning> },
    GradeInstead { columns: Vec<String>, warning: AnswerFileWarning },
}

/// What is wrong with the column that its name alone would have graded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flaw {
    HoldsNothing,
    IsTheKey,
    IsNearlyTheKey,
}

/// Another column whose cells could be answers.
struct Rival<'a> {
    name: &'a str,
    hint: NameHint,
    has_only_letters: bool,
}

pub fn decide(file: &AnswerFile, joined: &[JoinedEntry]) -> Result<Decision> {
    let Some(flaw) = flaw_of(file, joined) else { return Ok(Decision::AsItIs { warning: None }) };
    let is_beyond_doubt = file.graded_column.as_ref().is_some_and(|column| {
        column.origin != FieldOrigin::Header || (flaw != Flaw::HoldsNothing && says_it_predicts(&column.key))
    });
    let mut rivals: Vec<Rival> = Vec::new();
    if !is_beyond_doubt {
        rivals.extend(file.other_columns.iter().filter_map(|column| rival(column, joined)));
    }
    let settled = settled_columns(&rivals, flaw);
    if !settled.is_empty() {
        let passed_over = rivals.iter().filter(|rival| !settled.contains(&rival.name)).map(|rival| rival.name);
        let warning = warning_of_other_columns(file, flaw, &settled, passed_over.collect());
        return Ok(Decision::GradeInstead { columns: settled.into_iter().map(str::to_owned).collect(), warning });
    }
    if let Some(refusal) = &file.lacks_a_column {
        return Err(refusal.clone());
    }
    match rivals.first() {
        Some(first) if flaw != Flaw::HoldsNothing => Err(two_readings(file, joined, first, &rivals)),
        _ if flaw == Flaw::IsTheKey => Ok(Decision::AsItIs { warning: warning_of_the_key(file, joined) }),
        _ => Ok(Decision::AsItIs { warning: None }),
    }
}

fn flaw_of(file: &AnswerFile, joined: &[JoinedEntry]) -> Option<Flaw> {
    if file.entries.iter().all(|entry| entry.text.trim().is_empty()) {
        return Some(Flaw::HoldsNothing);
    }
    file.graded_column.as_ref()?;
    let mut equal = 0;
    let mut different = 0;
    for row in joined {
        match equals_the_gold(row, &row.entry.text) {
            Some(true) => equal += 1,
            Some(false) => different += 1,
            None => {}
        }
        if different * ROWS_PER_CORRECTION > joined.len() {
            return None;
        }
    }
    match different {
        _ if equal == 0 || different * ROWS_PER_CORRECTION > equal + different => None,
        0 => Some(Flaw::IsTheKey),
        _ => Some(Flaw::IsNearlyTheKey),
    }
}

fn rival<'a>(column: &'a OtherColumn, joined: &[JoinedEntry]) -> Option<Rival<'a>> {
    let hint = column.hint;
    let cells = other_cells::of(column, joined);
    if hint == NameHint::Remark || cells.is_empty() {
        return None;
    }
    let readable: Vec<&OtherCell> = cells.iter().filter(|cell| cell.could_be_an_answer(hint)).collect();
    let is_a_copy_of_the_key =
        !readable.is_empty() && readable.iter().all(|cell| equals_the_gold(cell.row, cell.text) == Some(true));
    let has_words = !cells.iter().all(OtherCell::is_a_number_or_truth);
    let qualifies = match hint {
        NameHint::Model => has_words || !readable.is_empty(),
        NameHint::Prediction => (has_words || !readable.is_empty()) && !is_a_copy_of_the_key,
        _ => {
            let is_of_the_cases = other_cells::is_a_category(&cells) || other_cells::repeat_their_cases(&cells);
            2 * readable.len() >= cells.len() && !is_a_copy_of_the_key && !is_of_the_cases
        }
    };
    qualifies.then(|| Rival { name: &column.name, hint, has_only_letters: cells.iter().all(OtherCell::is_letters) })
}

/// The rivals that are beyond doubt: those whose names say so too, and option letters that stand beside others.
fn settled_columns<'a>(rivals: &[Rival<'a>], flaw: Flaw) -> Vec<&'a str> {
    let is_named = |rival: &Rival| matches!(rival.hint, NameHint::Model | NameHint::Prediction);
    let likely =
        rivals.iter().filter(|rival| is_named(rival) || (rival.has_only_letters && rival.hint != NameHint::Gold));
    let names: Vec<&str> = likely.map(|rival| rival.name).collect();
    let is_settled = match flaw {
        Flaw::HoldsNothing => true,
        Flaw::IsTheKey => names.len() > 1 || rivals.iter().any(is_named),
        Flaw::IsNearlyTheKey => false,
    };
    if is_settled { names } else { Vec::new() }
}

fn warning_of_other_columns(file: &AnswerFile, flaw: Flaw, graded: &[&str], others: Vec<&str>) -> AnswerFileWarning {
    let (name, columns) = (file.name.clone(), Listed::all(graded.iter().copied()));
    let reason = match &file.graded_column {
        Some(column) if flaw == Flaw::IsTheKey => {
            AnswerFileWarning::OtherColumnsForTheKey { file: name, column: column.name.clone(), columns }
        }
        _ => AnswerFileWarning::OtherColumnsForNone { file: name, columns },
    };
    let Some(first) = others.first() else { return reason };
    let flag = file.flag("answer", first);
    AnswerFileWarning::SomeColumnsNotGraded { reason: reason.into(), others: Listed::all(others), flag }
}

fn two_readings(file: &AnswerFile, joined: &[JoinedEntry], first: &Rival, rivals: &[Rival]) -> Refusal {
    let column = file.graded_column.as_ref().map(|column| column.name.clone()).unwrap_or_default();
    let doubt = Refusal::new(AnswerFileRefusal::KeyOrAnswers {
        file: file.name.clone(),
        others: Listed::first(MOST_COLUMNS_LISTED, rivals.iter().map(|rival| rival.name)),
        as_others: Listed::first(MOST_COLUMNS_LISTED, rivals.iter().map(|rival| file.flag("answer", rival.name))),
        as_it_is: file.flag("answer", &column),
        column,
    });
    let Some(task) = joined.first().map(|row| row.task) else { return doubt };
    if !file.is_also_the_data {
        return doubt;
    }
    let name_of_the_gold = match task.layout {
        Layout::Exam => "answer",
        _ if task.is_judged() => "reference",
        _ => task.gold_field(),
    };
    let flag = ColumnChoice::new(ColumnRole::Data, name_of_the_gold, first.name);
    Refusal::new(AnswerFileRefusal::OrKeyElsewhere { doubt, column: first.name.to_owned(), flag })
}

fn warning_of_the_key(file: &AnswerFile, joined: &[JoinedEntry]) -> Option<AnswerFileWarning> {
    let graded = file.graded_column.as_ref()?;
    let (name, column) = (file.name.clone(), graded.name.clone());
    if !file.other_columns.is_empty() && graded.origin == FieldOrigin::Header {
        let others = Listed::first(MOST_COLUMNS_LISTED, file.other_columns.iter().map(|other| &other.name));
        let flag = file.flag("answer", ANY_SOURCE);
        return Some(AnswerFileWarning::GradedColumnIsTheKey { file: name, column, others, flag });
    }
    // No model writes a reference word for word.
    let is_judged = joined.iter().any(|row| row.task.is_judged());
    let is_unlikely = joined.len() >= FEWEST_ROWS_FOR_A_WARNING && !says_it_predicts(&graded.key);
    let is_worth_a_word = is_judged || is_unlikely || file.is_also_the_data || graded.origin == FieldOrigin::Chosen;
    is_worth_a_word.then_some(AnswerFileWarning::OnlyColumnIsTheKey { file: name, column })
}
