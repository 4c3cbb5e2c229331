//! Decides which tables of a file hold ratings, which of their columns hold scores, and whose those are.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::columns::ColumnName;
use super::heading::{Heading, HeadingReader, ReadHeading};
use super::notices::{NAMES_LISTED, RatingFileRefusal, RatingFileWarning};
use super::score_columns::ColumnSorter;
use super::stated_scale;
use super::tally::{FileTally, TableTally};
use crate::analysis::agreement::Vocabulary;
use crate::domain::notice::{Listed, Refusal, Result};
use crate::input::format::file::InputFile;
use crate::input::format::known_formats::RatingDialect;

/// The table of figures that `report --format csv` writes has these, among others.
const COLUMNS_OF_OUR_SUMMARY: [&str; 4] = ["metric", "value", "ci_low", "ci_high"];

pub struct FileLayout {
    pub dialect: RatingDialect,
    pub bookkeeping: &'static [String],
    /// The tables that hold ratings, by the name of their sheet.
    pub tables: IndexMap<String, TableLayout>,
    pub unused_columns: IndexSet<String>,
    /// A survey writes -2 and -3 for a question that was not answered, unless its scale goes below zero.
    pub has_codes_for_blanks: bool,
}

pub struct TableLayout {
    pub score_columns: IndexMap<ColumnName, Rc<Heading>>,
    /// What the sheet's name says, where there are several.
    pub sheet: Heading,
    /// The sheet's name may be a rater's, since it says nothing else.
    pub may_be_a_raters: bool,
    /// The headings name the cases, so each row is a rater's.
    pub has_cases_in_headings: bool,
    pub has_dimension: bool,
    /// The rater that the sheet is named after, once the rows have settled that.
    pub rater: Option<String>,
    pub present: Listed,
}

impl FileLayout {
    /// Whether a column that `--column` names is this rater's.
    pub fn has_chosen(&self, rater: &str) -> bool {
        self.columns_of(rater).any(|column| column.chosen_as.is_some())
    }

    /// Whether the name is that of a column or a sheet, and not one from a column of raters.
    pub fn infers_rater(&self, rater: &str) -> bool {
        self.columns_of(rater).next().is_some()
            || self.tables.values().any(|table| table.rater.as_deref() == Some(rater))
    }

    fn columns_of(&self, rater: &str) -> impl Iterator<Item = &ColumnName> {
        let columns = self.tables.values().flat_map(|table| &table.score_columns);
        columns.filter(move |(_, heading)| heading.rater.as_deref() == Some(rater)).map(|(column, _)| column)
    }
}

pub fn of(file: &InputFile, tally: &FileTally, vocabulary: &Vocabulary) -> Result<FileLayout> {
    let has_minus_one =
        tally.tables.values().flat_map(|table| table.columns.values()).any(|column| column.has_minus_one);
    let mut layout = FileLayout {
        dialect: tally.dialect,
        bookkeeping: tally.bookkeeping,
        tables: IndexMap::new(),
        unused_columns: IndexSet::new(),
        has_codes_for_blanks: tally.dialect == RatingDialect::Survey && !has_minus_one,
    };
    let mut why_none = None;
    file.log().forget_uses();
    for (name, table) in &tally.tables {
        let reader = heading_reader(table, vocabulary);
        let sheet = if tally.tables.len() > 1 { reader.read(name) } else { ReadHeading::default() };
        let sorter = ColumnSorter { file, table, reader, dialect: tally.dialect };
        let sorted = sorter.sort()?;
        let has_cases_in_headings = sorted.scores.values().any(|heading| heading.case.is_some());
        if !table.has_case && !has_cases_in_headings && sheet.heading.case.is_none() {
            why_none.get_or_insert(&table.lacks_case);
            continue;
        }
        if sorted.scores.is_empty() {
            why_none = Some(&table.lacks_score);
            continue;
        }
        let holds_ratings =
            |(other, table): (&String, &TableTally)| table.has_case && !sorter.reader.read(other).is_summary;
        if sheet.is_summary && !table.has_rater && tally.tables.iter().any(holds_ratings) {
            continue;
        }
        layout.unused_columns.extend(sorted.unused);
        let mut score_columns = IndexMap::new();
        for (column, heading) in sorted.scores {
            let stated_scale = stated_scale::of(&column.source);
            score_columns.insert(column, Rc::new(Heading { stated_scale, ..heading }));
        }
        let (sheet, may_be_a_raters) = sheet_heading(sheet, table, vocabulary);
        let table = TableLayout {
            score_columns,
            sheet: Heading { stated_scale: stated_scale::of(name), ..sheet },
            may_be_a_raters,
            has_cases_in_headings,
            has_dimension: table.has_dimension,
            rater: None,
            present: table.present.clone(),
        };
        layout.tables.insert(name.clone(), table);
    }
    if let Some(refusal) = why_none
        && layout.tables.is_empty()
    {
        if tally.tables.values().all(is_our_summary) {
            let items = format!("{}-items.csv", file.stem());
            return Err(Refusal::new(RatingFileRefusal::OurSummary { items }).context(file.as_context()));
        }
        return Err(refusal.clone());
    }
    tell_of(&layout, file);
    Ok(layout)
}

fn is_our_summary(table: &TableTally) -> bool {
    COLUMNS_OF_OUR_SUMMARY.iter().all(|name| table.columns.keys().any(|column| column.source == *name))
}

fn heading_reader<'a>(table: &TableTally, vocabulary: &'a Vocabulary) -> HeadingReader<'a> {
    HeadingReader {
        vocabulary,
        seeks_case: !table.has_case,
        seeks_rater: !table.has_rater,
        seeks_model: !table.has_model,
    }
}

/// Also says whether the name is free to be a rater's.
fn sheet_heading(read: ReadHeading, table: &TableTally, vocabulary: &Vocabulary) -> (Heading, bool) {
    let mut heading = read.heading;
    if !vocabulary.is_for_judges && !table.has_model {
        heading.model = heading.model.or(read.unknown_model);
    }
    let says_more =
        heading.dimension.is_some() || heading.model.is_some() || heading.case.is_some() || heading.turn.is_some();
    (heading, !says_more)
}

fn tell_of(layout: &FileLayout, file: &InputFile) {
    let name = || file.name.clone();
    if layout.dialect == RatingDialect::Survey {
        file.warn(RatingFileWarning::SurveyNumbers { file: name() });
    }

    let columns = || layout.tables.values().flat_map(|table| table.score_columns.values());
    let sheets = layout.tables.values().map(|table| &table.sheet);
    let headings = columns().map(Rc::as_ref).chain(sheets);
    let models: IndexSet<&String> = headings.filter_map(|heading| heading.model.as_ref()).collect();
    if !models.is_empty() {
        file.warn(RatingFileWarning::ModelsInHeadings { file: name(), models: Listed::first(NAMES_LISTED, models) });
    }
}
