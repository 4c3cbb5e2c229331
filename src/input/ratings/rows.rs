//! Reads the rows of a ratings file by its layout, and passes over those that are no ratings.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cell::{CellMeaning, WrittenScore, meaning_of, written_finding};
use super::columns::{
    self, ANSWER, CASE, CLAIM, DIMENSION, OWN_CASE, PERSON, POINT, RATER, REASON, REFERENCE, REPEAT, SCORE,
};
use super::heading::Heading;
use super::layout::{FileLayout, TableLayout};
use super::name_patterns::SUMMARY;
use super::notices::{NAMES_LISTED, RatingFileRefusal, RatingFileWarning};
use crate::analysis::agreement::{AnswerText, FINDING, Vocabulary};
use crate::domain::notice::{CaseText, Context, Listed, Result, bail};
use crate::input::columns::{MODEL, TASK, TURN};
use crate::input::format::column::Column;
use crate::input::format::field::Field;
use crate::input::format::file::InputFile;
use crate::input::format::known_formats::RatingDialect;
use crate::input::format::label_studio::CANCELLED;
use crate::input::format::place::Place;
use crate::input::format::row::{ANY_SOURCE, Row};
use crate::input::spellings::{NameBearer, Spellings};
use crate::text::characters::half_width;

const LONGEST_QUOTE: usize = 30;
const LONGEST_LABEL: usize = 60;
const CODES_FOR_BLANKS: [f64; 2] = [-2.0, -3.0];
/// A mean is often rounded to one decimal.
pub const ROUNDING: f64 = 0.051;

/// What a row says itself. Its headings and its sheet may say the rest.
pub struct RatedRow {
    pub place: Place,
    /// The position of its table in the layout.
    pub table: usize,
    pub case: Option<String>,
    pub turn: Option<u32>,
    pub model: Option<String>,
    pub repeat: Option<u32>,
    pub point: u32,
    pub claim: Option<String>,
    pub task: Option<String>,
    /// The run that a row of our own tables is from.
    pub run: Option<String>,
    pub text: Option<AnswerText>,
    pub rater: Option<String>,
    pub reason: Option<String>,
    /// Its cell in the column of raters is blank, so its blanks are nobody's.
    pub is_unassigned: bool,
    pub person: Option<PersonCell>,
    pub dimension: Option<String>,
    pub cells: Vec<ScoreCell>,
}

impl RatedRow {
    pub fn rater_of<'a>(&'a self, cell: &'a ScoreCell) -> Option<&'a str> {
        cell.heading.rater.as_deref().or(self.rater.as_deref())
    }
}

pub struct PersonCell {
    pub column: String,
    pub name: String,
}

pub struct ScoreCell {
    pub heading: Rc<Heading>,
    /// It is `None` where the cell is blank.
    pub written: Option<WrittenScore>,
}

struct RowReader<'a> {
    file: &'a InputFile,
    layout: &'a FileLayout,
    vocabulary: &'a Vocabulary,
    raters: Spellings,
    models: Spellings,
    rows: Vec<RatedRow>,
    summary_rows: Vec<Place>,
    cancelled: usize,
    /// The scores so far in each column, by the positions of its table and of itself.
    totals: FxHashMap<(usize, usize), ColumnTotal>,
}

#[derive(Default)]
struct ColumnTotal {
    sum: f64,
    count: f64,
}

pub fn read(file: &InputFile, layout: &FileLayout, vocabulary: &Vocabulary) -> Result<Vec<RatedRow>> {
    let mut reader = RowReader {
        file,
        layout,
        vocabulary,
        raters: Spellings::of(NameBearer::Rater),
        models: Spellings::of(NameBearer::Model),
        rows: Vec::new(),
        summary_rows: Vec::new(),
        cancelled: 0,
        totals: FxHashMap::default(),
    };
    file.for_each_row_of(&columns::schema(), |row| reader.add(row))?;
    reader.drop_the_raters_means();

    let RowReader { rows, summary_rows, cancelled, .. } = reader;
    if !summary_rows.is_empty() {
        let rows = Listed::first(NAMES_LISTED, summary_rows);
        file.warn(RatingFileWarning::SummaryRows { file: file.name.clone(), rows });
    }
    if cancelled > 0 {
        file.warn(RatingFileWarning::CancelledAnnotations { file: file.name.clone(), count: cancelled });
    }
    for (column, heading) in layout.tables.values().flat_map(|table| &table.score_columns) {
        file.log().note_use(&column.source, Some(heading.dimension.as_deref().unwrap_or(SCORE.name())));
    }
    Ok(rows)
}

fn is_a_summarys_label(label: &str) -> bool {
    label.len() <= LONGEST_LABEL && SUMMARY.is_match(&label.chars().map(half_width).collect::<String>())
}

fn id_in(row: &Row, column: &Column) -> Result<Option<String>> {
    Ok(row.id(column)?.map(String::from))
}

impl RowReader<'_> {
    fn add(&mut self, row: &Row) -> Result<()> {
        let Some((position, _, table)) = self.layout.tables.get_full(columns::sheet_of(row)) else { return Ok(()) };
        if row.named(CANCELLED).and_then(Field::glance).is_some_and(|flag| flag.eq_ignore_ascii_case("true")) {
            self.cancelled += 1;
            return Ok(());
        }
        if self.is_labelled_as_a_summary(row, table) {
            self.summary_rows.push(row.place.clone());
            return Ok(());
        }
        let dimension = row.text(&DIMENSION)?.map(String::from);
        let cells = self.score_cells(row, table, dimension.as_deref())?;
        let case = self.case_of(row)?;
        let rater = id_in(row, &RATER)?;
        if case.is_none() && rater.is_none() && table.sheet.case.is_none() && self.sums_up(position, &cells) {
            self.summary_rows.push(row.place.clone());
            return Ok(());
        }
        if cells.iter().any(|(_, cell)| cell.written.is_some()) {
            let needs_a_case = !table.has_cases_in_headings && table.sheet.case.is_none();
            if case.is_none() && needs_a_case && self.layout.dialect == RatingDialect::Annotations {
                // The row cannot be filled in, but another of its task's fields may be the id.
                return Err(row.lacks_named(CASE.name()));
            }
            for (column, is_missing) in [
                (&CASE, case.is_none() && needs_a_case),
                (&RATER, rater.is_none() && row.has(&RATER)),
                (&DIMENSION, dimension.is_none() && row.has(&DIMENSION)),
            ] {
                if is_missing {
                    return Err(row.lacks(column));
                }
            }
        }
        for (column, cell) in &cells {
            if let Some(written) = cell.written {
                let total = self.totals.entry((position, *column)).or_default();
                total.sum += written.score;
                total.count += 1.0;
            }
        }

        let rated = RatedRow {
            place: row.place.clone(),
            table: position,
            case,
            turn: row.ordinal(&TURN)?,
            model: checked(&mut self.models, row.text(&MODEL)?.as_deref())?,
            repeat: repeat_of(row)?,
            point: row.ordinal(&POINT)?.unwrap_or(0),
            claim: glance(row, &CLAIM),
            task: glance(row, &TASK),
            run: row.named("run").and_then(Field::glance).map(String::from),
            text: answer_text(row)?,
            rater: checked(&mut self.raters, rater.as_deref())?,
            reason: glance(row, &REASON),
            is_unassigned: rater.is_none() && row.has(&RATER),
            person: person_of(row),
            dimension,
            cells: cells.into_iter().map(|(_, cell)| cell).collect(),
        };
        self.rows.push(rated);
        Ok(())
    }

    fn case_of(&self, row: &Row) -> Result<Option<String>> {
        if self.layout.dialect != RatingDialect::Annotations {
            return id_in(row, &CASE);
        }
        if row.has(&OWN_CASE) {
            return id_in(row, &OWN_CASE);
        }
        if row.field(&CASE)?.is_some_and(|field| field.name == "id" && !field.is_mapped()) {
            let flag = self.file.flag(CASE.name(), ANY_SOURCE);
            self.file.warn(RatingFileWarning::TaskNumbersAsCases { file: self.file.name.clone(), flag });
        }
        id_in(row, &CASE)
    }

    /// The label stands in place of the case or the dimension, or in any column if there is no case.
    fn is_labelled_as_a_summary(&self, row: &Row, table: &TableLayout) -> bool {
        if let Some(dimension) = glance(row, &DIMENSION)
            && is_a_summarys_label(&dimension)
        {
            return !self.vocabulary.is_for_judges && !self.vocabulary.is_a_dimension(&dimension);
        }
        if let Some(case) = glance(row, &CASE)
            && !table.has_cases_in_headings
        {
            return is_a_summarys_label(&case) && !self.vocabulary.judged.has_case(&case);
        }
        row.fields.iter().filter_map(Field::glance).any(|label| is_a_summarys_label(&label))
    }

    /// Whether each score is the mean or the sum of those above it.
    fn sums_up(&self, table: usize, cells: &[(usize, ScoreCell)]) -> bool {
        let mut scores = cells.iter().filter_map(|(column, cell)| Some((*column, cell.written?.score))).peekable();
        let is_worked_out = |(column, score): (usize, f64)| {
            self.totals.get(&(table, column)).is_some_and(|total| {
                total.count > 2.0 && ((score - total.sum / total.count).abs() <= ROUNDING || score == total.sum)
            })
        };
        !self.layout.tables[table].has_cases_in_headings && scores.peek().is_some() && scores.all(is_worked_out)
    }

    /// Gives each cell with the position of its column.
    fn score_cells(&self, row: &Row, table: &TableLayout, dimension: Option<&str>) -> Result<Vec<(usize, ScoreCell)>> {
        let mut cells = Vec::new();
        for candidate in columns::candidate_cells(row, self.layout.bookkeeping)? {
            let Some((position, column, heading)) = table.score_columns.get_full(&candidate.column) else { continue };
            let text = candidate.text?.unwrap_or_default();
            let written = match meaning_of(&text) {
                CellMeaning::Score(written) | CellMeaning::NumberBeforeWords(written) => {
                    let is_a_code = self.layout.has_codes_for_blanks && CODES_FOR_BLANKS.contains(&written.score);
                    if is_a_code { None } else { Some(written) }
                }
                CellMeaning::NotRated => None,
                CellMeaning::OtherText if dimension.or(heading.dimension.as_deref()) == Some(FINDING) => {
                    Some(written_finding(&text).with_context(|| RatingFileRefusal::NotAFinding {
                        column: column.source.clone(),
                        text: CaseText::new(&text, LONGEST_QUOTE),
                    })?)
                }
                CellMeaning::OtherText => bail!(RatingFileRefusal::NotAScore {
                    column: dimension.unwrap_or(&column.source).to_owned(),
                    text: CaseText::new(&text, LONGEST_QUOTE),
                }),
            };
            cells.push((position, ScoreCell { heading: Rc::clone(heading), written }));
        }
        Ok(cells)
    }

    /// A mean beside the raters is no further rater. A mean by itself is all that is known, and a jury's is a judge.
    fn drop_the_raters_means(&mut self) {
        let is_a_mean = |row: &RatedRow| row.rater.as_deref().is_some_and(is_a_summarys_label);
        if self.vocabulary.is_for_judges || self.rows.iter().all(is_a_mean) {
            return;
        }
        self.summary_rows.extend(self.rows.extract_if(.., |row| is_a_mean(row)).map(|row| row.place));
    }
}

/// The text of a column that only sometimes matters, and so is never an error.
fn glance(row: &Row, column: &Column) -> Option<String> {
    row.field(column).ok()??.glance().map(String::from)
}

fn person_of(row: &Row) -> Option<PersonCell> {
    let field = row.field(&PERSON).ok()??;
    Some(PersonCell { column: field.name.to_string(), name: field.glance()?.into_owned() })
}

fn checked(spellings: &mut Spellings, name: Option<&str>) -> Result<Option<String>> {
    name.map(|name| Ok(spellings.checked(name)?.to_owned())).transpose()
}

fn repeat_of(row: &Row) -> Result<Option<u32>> {
    let Some(repeat) = row.id(&REPEAT)? else { return Ok(None) };
    repeat.parse().ok().context(RatingFileRefusal::RepeatNotANumber).map(Some)
}

fn answer_text(row: &Row) -> Result<Option<AnswerText>> {
    // A task of Label Studio's may hold a list or an object under these names.
    let text = |column| -> Result<Option<String>> {
        match row.field(column)? {
            Some(field) if !field.is_nested() => Ok(field.text()?.map(String::from)),
            _ => Ok(None),
        }
    };
    let reference = text(&REFERENCE)?;
    Ok(text(&ANSWER)?.map(|answer| AnswerText { answer, reference }))
}
