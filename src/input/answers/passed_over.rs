//! Holds the graded column against other columns of answers. A key can be out of date, so no rate of agreement with
//! the data's shows that `answer` is not one.

use super::evidence::{GOLD, PERHAPS_GOLD};
use super::file::{AnswerFile, JoinedEntry, OtherColumn};
use super::other_cells::{self, OtherCell};
use super::refusals::AnswerFileRefusal;
use super::warnings::AnswerFileWarning;
use crate::domain::notice::{Listed, Refusal, Result};
use crate::grading::answer::{self, Parsed};
use crate::input::column_hints::NameHint;
use crate::input::columns::{ANSWER, says_it_predicts};
use crate::input::format::field::FieldOrigin;
use crate::input::likeness;
use crate::text::names::loose;

/// A `response` or an `output` that is right this often may be a data set's own.
const SHARE_RIGHT_OF_AN_OLD_KEY: f64 = 0.8;
/// Columns that agree this often are one set of answers, read in two ways.
const SHARE_OF_A_NEAR_COPY: f64 = 0.9;
const MOST_COLUMNS_LISTED: usize = 6;

/// What another column means for the graded one.
#[derive(PartialEq, Eq)]
enum Standing {
    NoAnswers,
    /// It may hold answers, but the graded column is no worse for that.
    PassedOver,
    /// It may hold the answers, and the graded column the key.
    Doubt,
}

pub fn check(file: &AnswerFile, joined: &[JoinedEntry]) -> Result<Option<AnswerFileWarning>> {
    let Some(graded) = file.graded_column.as_ref().filter(|column| column.origin == FieldOrigin::Header) else {
        return Ok(None);
    };
    let mut doubts = Vec::new();
    let mut passed_over = Vec::new();
    for column in &file.other_columns {
        match standing(column, &graded.key, joined) {
            Standing::Doubt => doubts.push(column.name.as_str()),
            // A warning names the choice among the usual names already.
            Standing::PassedOver if !ANSWER.goes_by(&loose(&column.name)) => passed_over.push(column.name.as_str()),
            _ => {}
        }
    }
    let (name, column) = (file.name.clone(), graded.name.clone());
    if !doubts.is_empty() {
        return Err(Refusal::new(AnswerFileRefusal::AnswersOrAnOldKey {
            file: name,
            others: Listed::first(MOST_COLUMNS_LISTED, doubts.iter().copied()),
            as_others: Listed::first(MOST_COLUMNS_LISTED, doubts.iter().map(|other| file.flag("answer", other))),
            as_it_is: file.flag("answer", &column),
            column,
        }));
    }
    let Some(first) = passed_over.first() else { return Ok(None) };
    let flag = file.flag("answer", first);
    let others = Listed::first(MOST_COLUMNS_LISTED, passed_over);
    Ok(Some(AnswerFileWarning::ColumnsPassedOver { file: name, column, others, flag }))
}

fn standing(column: &OtherColumn, graded_key: &str, joined: &[JoinedEntry]) -> Standing {
    let cells = other_cells::of(column, joined);
    if column.hint == NameHint::Gold || GOLD.goes_by(&loose(&column.name)) || cells.is_empty() {
        return Standing::NoAnswers;
    }
    let has_only_letters = cells.iter().all(OtherCell::is_letters);
    let is_named = matches!(column.hint, NameHint::Model | NameHint::Prediction);
    let is_a_structure = |cell: &OtherCell| cell.has_classes() && answer::structure_in(cell.text).is_some();
    let readable: Vec<&OtherCell> =
        cells.iter().filter(|cell| cell.could_be_an_answer(column.hint) && !is_a_structure(cell)).collect();
    let share = |holds: &dyn Fn(&OtherCell) -> bool| {
        readable.iter().filter(|cell| holds(cell)).count() as f64 / readable.len() as f64
    };
    // A weak model's replies are often unreadable, which a column's name then makes up for.
    let is_readable = 2 * readable.len() >= cells.len() || (is_named && !readable.is_empty());
    if !is_readable || other_cells::is_a_category(&cells) {
        return Standing::NoAnswers;
    }
    let share_right = share(&|cell| other_cells::equals_the_gold(cell.row, cell.text) == Some(true));
    let share_as_graded = share(&says_what_is_graded);
    if share_as_graded == 1.0 || (share_right == 1.0 && (!is_named || ANSWER.goes_by(&loose(&column.name)))) {
        return Standing::NoAnswers;
    }
    if other_cells::repeat_their_cases(&cells) {
        return if is_named { Standing::PassedOver } else { Standing::NoAnswers };
    }
    if column.hint == NameHint::Remark {
        return if has_only_letters { Standing::PassedOver } else { Standing::NoAnswers };
    }
    let graded_like_the_gold = share(&|cell| is_like_the_gold(cell.row));
    let is_in_doubt = if says_it_predicts(graded_key) {
        false
    } else if !cells[0].has_classes() {
        // Any column of words could be free answers, so one of the two has to give a further sign.
        (graded_like_the_gold > 0.5 && ANSWER.goes_by(graded_key)) || (is_named && PERHAPS_GOLD.goes_by(graded_key))
    } else if PERHAPS_GOLD.goes_by(graded_key) {
        let explains_the_key = !is_named && !has_only_letters && share_right >= SHARE_OF_A_NEAR_COPY;
        !(explains_the_key && share_right > graded_like_the_gold)
    } else {
        graded_like_the_gold >= SHARE_RIGHT_OF_AN_OLD_KEY.max(share_right) && share_as_graded < SHARE_OF_A_NEAR_COPY
    };
    if is_in_doubt { Standing::Doubt } else { Standing::PassedOver }
}

/// A whole reply often stands beside the letter that was taken from it.
fn says_what_is_graded(cell: &OtherCell) -> bool {
    let graded = cell.row.entry.text.trim();
    match cell.row.reading() {
        Some(reading) if cell.has_classes() => {
            let parsed = answer::from_prediction(reading, graded);
            parsed != Parsed::Nothing && parsed == answer::from_prediction(reading, cell.text)
        }
        _ => likeness::are_alike(graded, cell.text),
    }
}

fn is_like_the_gold(row: &JoinedEntry) -> bool {
    let is_an_edited_reference = || {
        row.task.is_judged() && row.gold_text().is_some_and(|gold| likeness::are_nearly_alike(gold, &row.entry.text))
    };
    other_cells::equals_the_gold(row, &row.entry.text) == Some(true) || is_an_edited_reference()
}
