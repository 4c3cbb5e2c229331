//! Ratings by humans or judges, in whatever layout they come.
//!
//! A first pass (`tally`) sees what each column holds. From that and from the `heading`s, `layout` decides which
//! columns hold whose scores. A second pass reads the `rows`. They get their `raters`, less any that is `derived`
//! from the others, and their `tasks`. Then `filing` finds each score its answer.

mod cell;
mod claims;
mod columns;
mod consensus;
mod derived;
mod filing;
mod heading;
mod inferred_raters;
mod layout;
mod name_patterns;
mod notices;
mod raters;
mod rows;
mod score_columns;
mod stated_scale;
mod tally;
mod tasks;
mod unread_sheets;

pub use cell::{CellMeaning, meaning_of};
pub use columns::ANSWER_HASH;
pub use consensus::{LoneRater, pass_over_consensus};
pub use raters::raters_spelt_in_two_ways;

use super::format::file::InputFile;
use crate::analysis::agreement::{Ratings, Vocabulary};
use crate::domain::notice::Result;

/// Adds a file's ratings, and what has to be said about them. `default_rater` gave those that name no rater.
pub fn read(file: &InputFile, default_rater: &str, vocabulary: &Vocabulary, ratings: &mut Ratings) -> Result<()> {
    let tally = tally::of(file)?;
    let mut layout = layout::of(file, &tally, vocabulary)?;
    let mut rows = rows::read(file, &layout, vocabulary)?;
    unread_sheets::check(file, &rows, &layout, vocabulary)?;
    ratings.unused_columns.extend(layout.unused_columns.iter().cloned());
    raters::name(file, &mut rows, &mut layout, default_rater, ratings)?;
    if !vocabulary.is_for_judges {
        derived::pass_over(file, &mut rows, &mut layout);
    }
    inferred_raters::check(file, &rows, &layout, vocabulary)?;
    tasks::tell_apart(file, &mut rows, vocabulary, ratings)?;
    filing::add(file, rows, &layout, vocabulary, ratings)
}
