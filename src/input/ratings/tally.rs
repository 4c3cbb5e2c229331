//! A first look at a ratings file: which columns each table has, and what they hold.

use indexmap::IndexMap;

use super::cell::{CellMeaning, annotation_result, meaning_of, written_finding};
use super::columns::{self, ANSWER_HASH, CASE, CLAIM, ColumnName, DIMENSION, POINT, RATER, SCORE};
use super::notices::RatingFileRefusal;
use crate::domain::notice::{Listed, Refusal, Result, ensure};
use crate::input::columns::MODEL;
use crate::input::format::file::InputFile;
use crate::input::format::known_formats::{KnownFormat, RatingDialect};
use crate::input::format::limits::MOST_COLUMNS;
use crate::input::format::row::Row;

/// A number outweighs this many cells of other text when it is decided whether a column holds scores.
const WEIGHT_OF_A_NUMBER: usize = 2;

pub struct FileTally {
    pub dialect: RatingDialect,
    pub bookkeeping: &'static [String],
    /// A workbook has a table for each sheet with a header. Any other file has one, without a name.
    pub tables: IndexMap<String, TableTally>,
}

pub struct TableTally {
    pub columns: IndexMap<ColumnName, ColumnTally>,
    pub has_case: bool,
    pub has_rater: bool,
    pub has_model: bool,
    pub has_dimension: bool,
    /// Its rows may be of single claims.
    pub has_claims: bool,
    /// What the first row has, for a message.
    pub present: Listed,
    /// What to say if the table turns out to need one of these columns.
    pub lacks_case: Refusal,
    pub lacks_score: Refusal,
}

#[derive(Default)]
pub struct ColumnTally {
    pub is_the_score: bool,
    pub has_annotation_results: bool,
    pub has_minus_one: bool,
    numbers: usize,
    pub other_texts: usize,
    /// The other texts that are findings on a claim.
    findings: usize,
}

pub fn of(file: &InputFile) -> Result<FileTally> {
    let mut tally = FileTally { dialect: RatingDialect::Plain, bookkeeping: &[], tables: IndexMap::new() };
    file.for_each_row_of(&columns::schema(), |row| {
        let sheet = columns::sheet_of(row);
        // The doctors' ratings in a report's workbook are no further judges. Its sheet of items has come before them.
        if tally.dialect == RatingDialect::Items && columns::has(row, &ANSWER_HASH) {
            return Ok(());
        }
        if tally.tables.is_empty()
            && let Some(format) = file.log().format.and_then(KnownFormat::called)
        {
            tally.dialect = format.ratings;
            tally.bookkeeping = &format.bookkeeping;
        }
        if !tally.tables.contains_key(sheet) {
            tally.tables.insert(sheet.to_owned(), TableTally::new(row, file));
        }
        tally.tables[sheet].add(row, tally.bookkeeping)
    })?;
    Ok(tally)
}

impl TableTally {
    fn new(first_row: &Row, file: &InputFile) -> Self {
        let lacks = |name| first_row.lacks_named(name).context(first_row.place.clone()).context(file.as_context());
        Self {
            columns: IndexMap::new(),
            has_case: false,
            has_rater: false,
            has_model: false,
            has_dimension: false,
            has_claims: false,
            present: first_row.listed_sources(),
            lacks_case: lacks(CASE.name()),
            lacks_score: lacks(SCORE.name()),
        }
    }

    fn add(&mut self, row: &Row, bookkeeping: &[String]) -> Result<()> {
        self.has_case |= columns::has(row, &CASE);
        self.has_rater |= columns::has(row, &RATER);
        self.has_model |= columns::has(row, &MODEL);
        self.has_dimension |= columns::has(row, &DIMENSION);
        self.has_claims |= columns::has(row, &CLAIM) || columns::has(row, &POINT);
        for cell in columns::candidate_cells(row, bookkeeping)? {
            let column = self.columns.entry(cell.column).or_default();
            column.is_the_score = cell.is_the_score;
            match cell.text {
                Ok(Some(text)) => column.add(&text),
                Ok(None) => {}
                Err(_) => column.other_texts += 1,
            }
        }
        ensure!(self.columns.len() <= MOST_COLUMNS, RatingFileRefusal::TooManyColumns { most: MOST_COLUMNS });
        Ok(())
    }
}

impl ColumnTally {
    fn add(&mut self, text: &str) {
        match meaning_of(text) {
            CellMeaning::Score(written) => {
                self.numbers += 1;
                self.has_minus_one |= written.score == -1.0;
                self.has_annotation_results |= annotation_result(text).is_some();
            }
            CellMeaning::NotRated => {}
            CellMeaning::NumberBeforeWords(_) | CellMeaning::OtherText => {
                self.other_texts += 1;
                self.findings += usize::from(written_finding(text).is_some());
            }
        }
    }

    /// Whether most of its filled cells are findings on a claim.
    pub fn holds_findings(&self) -> bool {
        self.findings * 2 > self.numbers + self.other_texts
    }

    /// Whether more than a third of its filled cells are numbers.
    pub fn holds_numbers(&self) -> bool {
        self.numbers * WEIGHT_OF_A_NUMBER > self.other_texts
    }
}
