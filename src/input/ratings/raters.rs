//! Finds the rater of rows that have no column for one: a person's name, the sheet, the row itself, or the file.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::columns::RATER;
use super::layout::FileLayout;
use super::notices::{NAMES_LISTED, RatingFileRefusal, RatingFileWarning};
use super::rows::RatedRow;
use crate::analysis::agreement::Ratings;
use crate::domain::notice::{Context, Listed, Notice, Result};
use crate::input::format::file::InputFile;
use crate::input::format::known_formats::RatingDialect;
use crate::input::format::row::ANY_SOURCE;
use crate::input::spellings::{NameBearer, Spellings};

/// Afterwards every row has a rater. A column's heading may still name another.
pub fn name(
    file: &InputFile,
    rows: &mut [RatedRow],
    layout: &mut FileLayout,
    default_rater: &str,
    ratings: &mut Ratings,
) -> Result<()> {
    if layout.dialect == RatingDialect::Items {
        name_by_run(rows, default_rater);
    }
    name_by_person(file, rows, layout, ratings)?;
    name_by_sheet(file, rows, layout);
    let mut respondents = 0;
    for row in rows.iter_mut().filter(|row| row.rater.is_none()) {
        let table = &layout.tables[row.table];
        if table.has_cases_in_headings {
            respondents += 1;
            row.rater = Some(format!("{default_rater} #{respondents}"));
            continue;
        }
        row.rater = Some(default_rater.to_owned());
        if !ratings.advice_on_conflicts.contains_key(default_rater) {
            let advice = RatingFileRefusal::MayHaveSeveralRaters {
                flag: file.flag(RATER.name(), ANY_SOURCE),
                present: table.present.clone(),
            };
            ratings.advice_on_conflicts.insert(default_rater.to_owned(), advice.into());
        }
    }
    if respondents > 1 {
        file.warn(RatingFileWarning::RatersByRow { file: file.name.clone(), count: respondents });
    }
    Ok(())
}

/// Within a file two spellings are refused. Across files they may be two people, and count so.
pub fn raters_spelt_in_two_ways(ratings: &Ratings) -> Option<Notice> {
    let mut spellings = Spellings::of(NameBearer::Rater);
    let name = ratings.raters.iter().find(|name| spellings.checked(name).is_err())?;
    Some(RatingFileWarning::RaterSpeltTwice { name: name.clone() }.into())
}

fn lacks_a_rater(row: &RatedRow) -> bool {
    row.rater.is_none() && row.cells.iter().any(|cell| cell.heading.rater.is_none())
}

/// Whether two rows rate the same thing and differ in what `label` gives.
fn tells_ratings_apart<'a, T: PartialEq>(rows: &'a [RatedRow], label: impl Fn(&'a RatedRow) -> Option<T>) -> bool {
    let mut first_labels = FxHashMap::default();
    for row in rows.iter().filter(|row| lacks_a_rater(row)) {
        for cell in row.cells.iter().filter(|cell| cell.written.is_some()) {
            let Some(own) = label(row) else { continue };
            let dimension = (&row.dimension, &cell.heading.dimension);
            let subject = (&row.case, row.turn, &row.model, row.repeat, row.point, &row.task, dimension);
            match first_labels.get(&subject) {
                Some(first) if *first != own => return true,
                Some(_) => {}
                None => _ = first_labels.insert(subject, own),
            }
        }
    }
    false
}

/// Where our table holds several runs' verdicts on the same answers, each run is a judge.
fn name_by_run(rows: &mut [RatedRow], default_rater: &str) {
    if tells_ratings_apart(rows, |row| row.run.as_ref()) {
        for row in rows.iter_mut().filter(|row| row.rater.is_none()) {
            row.rater = row.run.as_ref().map(|run| format!("{default_rater}@{run}"));
        }
    }
}

/// A patient has one name in all the rows of a case. Names that differ there are the raters'.
fn name_by_person(file: &InputFile, rows: &mut [RatedRow], layout: &FileLayout, ratings: &mut Ratings) -> Result<()> {
    let Some(column) = rows.iter().find_map(|row| Some(row.person.as_ref()?.column.clone())) else { return Ok(()) };
    let is_the_respondent =
        layout.dialect == RatingDialect::Survey || layout.tables.values().all(|table| table.has_cases_in_headings);
    let is_the_rater = (is_the_respondent && rows.iter().any(lacks_a_rater))
        || tells_ratings_apart(rows, |row| row.person.as_ref().map(|person| &person.name));
    if !is_the_rater {
        ratings.unused_columns.push(column);
        return Ok(());
    }
    let mut spellings = Spellings::of(NameBearer::Rater);
    for row in rows.iter_mut().filter(|row| row.rater.is_none()) {
        if let Some(person) = &row.person {
            let name = spellings.checked(&person.name).with_context(|| row.place.in_file(&file.name))?;
            row.rater = Some(name.to_owned());
        }
    }
    file.log().note_use(&column, Some(RATER.name()));
    file.warn(RatingFileWarning::PersonAsRater { file: file.name.clone(), column });
    Ok(())
}

/// Sheets are raters' if they are named so, or if they rate the same answers. Otherwise they are parts of one list.
fn name_by_sheet(file: &InputFile, rows: &mut [RatedRow], layout: &mut FileLayout) {
    let free_table = |row: &RatedRow| layout.tables[row.table].may_be_a_raters.then_some(row.table);
    let rate_the_same = tells_ratings_apart(rows, free_table);
    let mut parts = IndexSet::new();
    for row in rows.iter_mut().filter(|row| lacks_a_rater(row)) {
        let Some((sheet, table)) = layout.tables.get_index_mut(row.table) else { continue };
        if table.sheet.rater.is_some() || (rate_the_same && table.may_be_a_raters) {
            table.rater = Some(table.sheet.rater.as_ref().unwrap_or(sheet).clone());
            row.rater.clone_from(&table.rater);
        } else {
            parts.insert(sheet.clone());
        }
    }
    if parts.len() > 1 {
        file.warn(RatingFileWarning::SheetsOfOneRater {
            file: file.name.clone(),
            sheets: Listed::first(NAMES_LISTED, parts),
        });
    }
}
