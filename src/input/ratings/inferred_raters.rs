//! Tells of the raters that were taken from headings and sheets' names, and stops where some may be none.

use std::fmt;

use indexmap::IndexSet;

use super::columns::SCORE;
use super::layout::{FileLayout, TableLayout};
use super::name_patterns::RATER;
use super::notices::{NAMES_LISTED, RatingFileWarning};
use super::rows::RatedRow;
use crate::analysis::agreement::Vocabulary;
use crate::domain::notice::{Listed, Refusal, Result, Wording, Words, kinds};
use crate::input::format::column_choice::ColumnChoice;
use crate::input::format::file::InputFile;
use crate::input::format::known_formats::RatingDialect;

pub fn check(file: &InputFile, rows: &[RatedRow], layout: &FileLayout, vocabulary: &Vocabulary) -> Result<()> {
    if layout.dialect == RatingDialect::Items {
        return Ok(());
    }
    let mut in_headings = IndexSet::new();
    let mut in_sheet_names = IndexSet::new();
    for row in rows {
        for cell in row.cells.iter().filter(|cell| cell.written.is_some()) {
            match &cell.heading.rater {
                Some(rater) => _ = in_headings.insert(rater),
                None => in_sheet_names.extend(&layout.tables[row.table].rater),
            }
        }
    }
    if !vocabulary.is_for_judges {
        for table in layout.tables.values() {
            refuse_mixed_headings(file, table, &in_headings)?;
        }
    }
    tell_of_headings(file, layout, &in_headings);
    tell_of_sheets(file, &in_sheet_names, vocabulary);
    Ok(())
}

/// Beside 王医生 and 李医生, a column of numbers may be a third doctor's or the cases' difficulty.
fn refuse_mixed_headings(file: &InputFile, table: &TableLayout, scoring: &IndexSet<&String>) -> Result<()> {
    let (mut plain, mut doubtful) = (IndexSet::new(), IndexSet::new());
    let (mut if_all, mut only_the_plain, mut without_the_doubtful) = (Vec::new(), Vec::new(), Vec::new());
    for (column, heading) in &table.score_columns {
        let Some(rater) = &heading.rater else { continue };
        let dimension = if table.has_dimension { None } else { heading.dimension.as_deref() };
        let flag = file.flag(dimension.unwrap_or(SCORE.name()), &column.source);
        if_all.push(flag.clone());
        if RATER.is_match(rater) {
            plain.insert(rater);
            only_the_plain.push(flag);
        } else if column.chosen_as.is_none() && scoring.contains(rater) {
            doubtful.insert(rater);
            without_the_doubtful.push(file.flag(&column.source, ""));
        }
    }
    if plain.is_empty() || doubtful.is_empty() {
        return Ok(());
    }
    let refusal = MixedHeadings::SomeMayBeNoRaters {
        plain: Listed::first(NAMES_LISTED, plain),
        doubtful: Listed::first(NAMES_LISTED, doubtful),
        if_not: Flags(if table.has_dimension { only_the_plain } else { without_the_doubtful }),
        if_all: Flags(if_all),
    };
    Err(Refusal::new(refusal).context(file.as_context()))
}

fn tell_of_headings(file: &InputFile, layout: &FileLayout, raters: &IndexSet<&String>) {
    if raters.is_empty() {
        return;
    }
    let columns = layout.tables.values().flat_map(|table| &table.score_columns);
    let last_inferred = columns.rev().find(|(column, heading)| heading.rater.is_some() && column.chosen_as.is_none());
    let (name, raters) = (file.name.clone(), Listed::first(NAMES_LISTED, raters.iter().copied()));
    file.warn(match last_inferred {
        Some((column, _)) => {
            RatingFileWarning::RatersInHeadings { file: name, raters, flag: file.flag(&column.source, "") }
        }
        None => RatingFileWarning::ChosenRaters { file: name, raters },
    });
}

fn tell_of_sheets(file: &InputFile, raters: &IndexSet<&String>, vocabulary: &Vocabulary) {
    if raters.is_empty() {
        return;
    }
    let all = Listed::first(NAMES_LISTED, raters.iter().copied());
    file.warn(RatingFileWarning::RatersBySheet { file: file.name.clone(), raters: all });
    let doubtful: Vec<&String> = raters.iter().copied().filter(|rater| !RATER.is_match(rater)).collect();
    if !doubtful.is_empty() && doubtful.len() < raters.len() && !vocabulary.is_for_judges {
        let sheets = Listed::first(NAMES_LISTED, doubtful);
        file.warn(RatingFileWarning::SheetsMayBeNoRaters { file: file.name.clone(), sheets });
    }
}

/// Flags that can be pasted as they stand.
#[derive(Debug, Clone)]
struct Flags(Vec<ColumnChoice>);

impl Words for Flags {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        for (position, flag) in self.0.iter().enumerate() {
            if position > 0 {
                out.write_str(" ")?;
            }
            flag.write(wording, out)?;
        }
        Ok(())
    }
}

kinds! {
    enum MixedHeadings {
        SomeMayBeNoRaters { plain: Listed, doubtful: Listed, if_not: Flags, if_all: Flags } => {
            en: "the header names raters ({plain}) beside what may be something else ({doubtful}).\n  If only the \
                 first are raters, add {if_not}\n  If all are, add {if_all}",
            zh: "表头中除了评分者（{plain}），还有不一定是评分者的名称（{doubtful}）。\n  如果只有前者是评分者，请加上 \
                 {if_not}\n  如果都是评分者，请加上 {if_all}",
        }
    }
}
