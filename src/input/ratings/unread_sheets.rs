//! Tells a sheet of notes or means, which is passed over, from a rater's sheet whose header was not understood.

use rustc_hash::FxHashSet;

use super::cell::{CellMeaning, meaning_of};
use super::heading::HeadingReader;
use super::layout::FileLayout;
use super::notices::{NAMES_LISTED, RatingFileRefusal, RatingFileWarning};
use super::rows::RatedRow;
use crate::analysis::agreement::Vocabulary;
use crate::domain::notice::{Listed, Refusal, Result};
use crate::input::format::file::InputFile;
use crate::input::format::known_formats::RatingDialect;
use crate::input::format::workbook::FilledSheet;
use crate::text::excerpt::excerpt;

const FEWEST_ROWS: usize = 2;
const HEADERS_LISTED: usize = 24;
const LONGEST_HEADER: usize = 40;
/// A rater may have scored out of ten where the others did not.
const USUAL_TOP: f64 = 10.0;

/// What the sheets that were read have in them.
struct ReadSheets<'a> {
    vocabulary: &'a Vocabulary,
    cases: FxHashSet<&'a str>,
    top: f64,
    score_columns: usize,
}

pub fn check(file: &InputFile, rows: &[RatedRow], layout: &FileLayout, vocabulary: &Vocabulary) -> Result<()> {
    // Our own workbook always has a sheet of summaries.
    if layout.dialect == RatingDialect::Items {
        return Ok(());
    }
    let mut unread = file.filled_sheets()?;
    unread.retain(|sheet| !layout.tables.contains_key(&sheet.name));
    let Some((_, first_table)) = layout.tables.first() else { return Ok(()) };
    if unread.is_empty() {
        return Ok(());
    }
    let scores = rows.iter().flat_map(|row| &row.cells).filter_map(|cell| cell.written);
    let read = ReadSheets {
        vocabulary,
        cases: rows.iter().filter_map(|row| row.case.as_deref()).collect(),
        top: scores.map(|written| written.score).fold(USUAL_TOP, f64::max),
        score_columns: first_table.score_columns.len(),
    };
    if let Some(sheet) = unread.iter().find(|sheet| read.is_matched_by(sheet)) {
        let refusal = RatingFileRefusal::UnreadScores {
            sheet: sheet.name.clone(),
            headers: headers_of(sheet),
            expected: first_table.present.clone(),
        };
        return Err(Refusal::new(refusal).context(file.as_context()));
    }
    let sheets = Listed::first(NAMES_LISTED, unread.into_iter().map(|sheet| sheet.name));
    file.warn(RatingFileWarning::SheetsPassedOver { file: file.name.clone(), sheets });
    Ok(())
}

impl ReadSheets<'_> {
    /// Whether the sheet looks like one more of ratings.
    fn is_matched_by(&self, sheet: &FilledSheet) -> bool {
        let reader =
            HeadingReader { vocabulary: self.vocabulary, seeks_case: false, seeks_rater: true, seeks_model: false };
        let name = reader.read(&sheet.name);
        if name.is_summary {
            return false;
        }
        let is_a_raters = name.heading.rater.is_some();
        let is_a_case =
            |cell: &String| self.cases.contains(cell.trim()) || self.vocabulary.judged.has_case(cell.trim());
        let rows_of_cases = sheet.rows.iter().filter(|cells| filled(cells).count() > 1 && cells.iter().any(is_a_case));
        let has_cases = rows_of_cases.count() >= FEWEST_ROWS;

        let mut columns: Vec<Vec<&String>> = Vec::new();
        for cells in &sheet.rows {
            columns.resize(columns.len().max(cells.len()), Vec::new());
            for (column, cell) in columns.iter_mut().zip(cells).filter(|(_, cell)| !cell.trim().is_empty()) {
                column.push(cell);
            }
        }
        // The first column says what is rated, and may do so by a number.
        let filled_columns = columns.iter().filter(|cells| !cells.is_empty());
        let score_columns = filled_columns.skip(1).filter(|cells| self.are_scores(cells)).count();
        if score_columns == 0 {
            return is_a_raters && has_cases;
        }
        is_a_raters || has_cases || score_columns >= self.score_columns.max(2)
    }

    /// Means and weights have finer fractions than scores, and the levels of a legend count up or down.
    fn are_scores(&self, cells: &[&String]) -> bool {
        let mut scores = Vec::new();
        for cell in cells {
            if let CellMeaning::Score(written) = meaning_of(cell.trim())
                && written.score.abs() <= self.top
                && (written.score * 2.0).fract() == 0.0
            {
                scores.push(written.score);
            }
        }
        let counts_by = |step: f64| scores.len() > 2 && scores.windows(2).all(|pair| pair[1] - pair[0] == step);
        scores.len() >= FEWEST_ROWS && scores.len() * 2 > cells.len() && !counts_by(1.0) && !counts_by(-1.0)
    }
}

fn filled(cells: &[String]) -> impl Iterator<Item = &String> {
    cells.iter().filter(|cell| !cell.trim().is_empty())
}

/// The first row that is more than a title.
fn headers_of(sheet: &FilledSheet) -> Listed {
    let header = sheet.rows.iter().find(|cells| filled(cells).collect::<FxHashSet<_>>().len() > 1);
    let labels = header.into_iter().flat_map(|cells| filled(cells));
    Listed::first(HEADERS_LISTED, labels.map(|label| excerpt(label, LONGEST_HEADER)))
}
