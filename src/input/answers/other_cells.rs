//! What the cells of a column that is not graded look like, each beside its case.

use rustc_hash::FxHashSet;

use super::file::{JoinedEntry, OtherColumn};
use crate::domain::key::Letters;
use crate::domain::task::Parser;
use crate::grading::answer::{self, Parsed};
use crate::input::column_hints::NameHint;
use crate::input::likeness;

/// Text that is this many times shorter than the references is taken for a label and not for answers.
const SHORTEST_SHARE_OF_A_REFERENCE: usize = 5;

pub struct OtherCell<'a> {
    pub row: &'a JoinedEntry<'a>,
    pub text: &'a str,
}

/// The column's first cells that are not blank.
pub fn of<'a>(column: &'a OtherColumn, joined: &'a [JoinedEntry<'a>]) -> Vec<OtherCell<'a>> {
    let sampled = joined.iter().take_while(|row| row.number < column.first_cells.len());
    sampled.filter_map(|row| Some(OtherCell { row, text: column.first_cells[row.number].as_deref()? })).collect()
}

impl OtherCell<'_> {
    pub fn has_classes(&self) -> bool {
        matches!(self.row.task.parser(), Some(Parser::Choice | Parser::Label))
    }

    pub fn is_letters(&self) -> bool {
        self.row.task.parser() == Some(Parser::Choice) && Letters::from_key(self.text).is_some()
    }

    pub fn is_a_number_or_truth(&self) -> bool {
        self.text.parse::<f64>().is_ok() || self.text.to_ascii_lowercase().parse::<bool>().is_ok()
    }

    pub fn could_be_an_answer(&self, hint: NameHint) -> bool {
        let Self { row, text } = self;
        if let Some(reading) = row.reading()
            && !matches!(reading.parser, Parser::Text | Parser::Excerpt | Parser::Diagnoses)
        {
            return match answer::from_prediction(reading, text) {
                Parsed::Nothing => false,
                Parsed::Label(label) => row.task.labels.contains_key(&label),
                _ => true,
            };
        }
        let is_long_enough = text.len() * SHORTEST_SHARE_OF_A_REFERENCE >= row.gold_text().map_or(0, str::len);
        !self.is_a_number_or_truth() && (is_long_enough || hint != NameHint::Nothing || likeness::is_a_sentence(text))
    }
}

/// Gives `None` for a case without a usable key or reference.
pub fn equals_the_gold(row: &JoinedEntry, text: &str) -> Option<bool> {
    let gold = row.gold_text()?;
    if gold == text.trim() {
        return Some(true);
    }
    let is_free_text = matches!(row.task.parser(), None | Some(Parser::Text | Parser::Excerpt));
    if is_free_text && likeness::are_alike(gold, text) {
        return Some(true);
    }
    let Some(reading) = row.reading() else { return Some(false) };
    Some(answer::gold(reading) == Some(answer::from_prediction(reading, text)))
}

/// A department or a source repeats. Free answers seldom do, and are then sentences.
pub fn is_a_category(cells: &[OtherCell]) -> bool {
    let distinct: FxHashSet<&str> = cells.iter().map(|cell| cell.text).collect();
    let are_sentences = cells.iter().all(|cell| likeness::is_a_sentence(cell.text));
    !cells.iter().any(OtherCell::has_classes) && !are_sentences && 2 * distinct.len() <= cells.len()
}

/// Whether every cell is a prompt, or a part of its case. A model repeats the question only now and then.
pub fn repeat_their_cases(cells: &[OtherCell]) -> bool {
    cells.iter().all(|OtherCell { row, text }| {
        let text = likeness::bare(text);
        let question = row.turn().map_or("", |turn| &row.case.turns[turn].question);
        let is_the_text = |part: &str| likeness::bare(part) == text;
        let asks_the_question = !question.is_empty() && text.contains(&likeness::bare(question));
        asks_the_question || is_the_text(&row.case.description) || is_the_text(&row.case.title)
    })
}
