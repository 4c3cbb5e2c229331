//! Files each score under its answer, rater and dimension, and says how the answers were found.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::columns::SCORE;
use super::heading::{Heading, HeadingReader};
use super::layout::FileLayout;
use super::notices::{NAMES_LISTED, RatingFileRefusal, RatingFileWarning};
use super::rows::{RatedRow, ScoreCell};
use super::stated_scale;
use crate::analysis::agreement::{AnswerClues, AnswerKey, Finding, Ratings, StatedScale, Vocabulary};
use crate::domain::notice::{Context, Listed, Refusal, Result};
use crate::input::format::file::InputFile;
use crate::input::format::known_formats::RatingDialect;
use crate::input::format::place::Place;
use crate::input::format::row::ANY_SOURCE;

struct Filing<'a> {
    file: &'a InputFile,
    layout: &'a FileLayout,
    vocabulary: &'a Vocabulary,
    ratings: &'a mut Ratings,
    /// The raters that the run and earlier files have brought.
    earlier_raters: usize,
    /// The rows of which there is something to say.
    findings: IndexMap<Finding, Vec<Place>>,
    /// How often a rater has scored a dimension of answers that have one text, by the first of those answers.
    uses_of_equal_texts: FxHashMap<(usize, String, String), usize>,
    dimension_names: FxHashMap<String, String>,
    scales_in_dimension_cells: FxHashMap<String, Option<StatedScale>>,
}

pub fn add(
    file: &InputFile,
    mut rows: Vec<RatedRow>,
    layout: &FileLayout,
    vocabulary: &Vocabulary,
    ratings: &mut Ratings,
) -> Result<()> {
    settle_repeats(file, &mut rows, layout, vocabulary)?;
    let scores_before = ratings.scores.len();
    let mut filing = Filing {
        file,
        layout,
        vocabulary,
        earlier_raters: ratings.raters.len(),
        ratings,
        findings: IndexMap::new(),
        uses_of_equal_texts: FxHashMap::default(),
        dimension_names: FxHashMap::default(),
        scales_in_dimension_cells: FxHashMap::default(),
    };
    for row in &rows {
        filing.add_row(row).with_context(|| row.place.in_file(&file.name))?;
    }
    for (finding, places) in filing.findings {
        let (file_name, count) = (file.name.clone(), places.len());
        let rows = Listed::first(NAMES_LISTED, places);
        file.warn(RatingFileWarning::HowRowsWereJoined { file: file_name, count, rows, finding: finding.words() });
    }
    if ratings.scores.len() == scores_before {
        file.warn(RatingFileWarning::NoScores { file: file.name.clone() });
    }
    Ok(())
}

/// Our own tables leave repeat 0 blank, and so does a sheet that was made from one.
fn settle_repeats(file: &InputFile, rows: &mut [RatedRow], layout: &FileLayout, vocabulary: &Vocabulary) -> Result<()> {
    let given = || rows.iter().filter_map(|row| row.repeat);
    let (lowest, highest) = (given().min(), given().max());
    let blanks = rows.iter().filter(|row| row.repeat.is_none()).count();
    let is_ours = layout.dialect == RatingDialect::Items;
    if blanks == 0
        && lowest > Some(0)
        && vocabulary.judged.has_answers()
        && highest > Some(vocabulary.judged.last_repeat)
    {
        let refusal = Refusal::new(RatingFileRefusal::RepeatsFromOne { last: vocabulary.judged.last_repeat });
        return Err(refusal.context(file.as_context()));
    }
    if blanks > 0 && lowest > Some(0) {
        for row in rows {
            row.repeat.get_or_insert(0);
        }
        if !is_ours {
            file.warn(RatingFileWarning::BlankRepeats { file: file.name.clone(), count: blanks });
        }
    }
    Ok(())
}

impl Filing<'_> {
    fn add_row(&mut self, row: &RatedRow) -> Result<()> {
        self.ratings.rows.push(row.place.in_file(&self.file.name));
        let sheet = &self.layout.tables[row.table].sheet;
        let are_of_one_answer = |one: &ScoreCell, next: &ScoreCell| {
            let (one, next) = (&one.heading, &next.heading);
            one.case == next.case && one.turn == next.turn && one.model == next.model
        };
        for cells in row.cells.chunk_by(are_of_one_answer) {
            let filled = cells.iter().filter(|cell| cell.written.is_some()).count();
            self.ratings.blank_cells += cells.len() - filled;
            for blank in cells.iter().filter(|cell| cell.written.is_none() && !row.is_unassigned) {
                let rater = self.rater_of(row, &blank.heading);
                *self.ratings.blanks_by_rater.entry(rater).or_default() += 1;
            }
            let Some(clues) = clues_of(row, &cells[0].heading, sheet) else { continue };
            if filled > 0 {
                let answers = self.answers_for(&clues, row)?;
                for cell in cells {
                    self.add_score(&answers, row, cell, sheet);
                }
            } else if self.vocabulary.is_for_judges && !self.vocabulary.judged.has_case(clues.case) {
                // The humans' ratings of it are then told from those of an answer that does not exist.
                self.ratings.answer(clues.key(), None);
            }
        }
        Ok(())
    }

    /// There are several only where repeats have the same text.
    fn answers_for(&mut self, clues: &AnswerClues, row: &RatedRow) -> Result<Vec<usize>> {
        let found = self.vocabulary.judged.find(clues).map_err(|doubt| {
            let flag = self.file.flag(doubt.column, ANY_SOURCE);
            let present = self.layout.tables[row.table].present.clone();
            Refusal::new(RatingFileRefusal::OrNameTheSource { doubt: doubt.notice, flag, present })
        })?;
        let mut findings = found.findings;
        let mut answers = Vec::new();
        for mut key in found.keys {
            if let Some(claim) = &row.claim {
                key.point = self.number_of_claim(&key, claim);
            }
            if self.ratings.has_another_text(&key, clues.text) && !findings.contains(&Finding::OtherText) {
                findings.push(Finding::OtherText);
            }
            let answer = self.ratings.answer(key, clues.text.and(row.text.clone()));
            if !found.has_repeat {
                self.ratings.answers_without_repeat.insert(answer);
            }
            answers.push(answer);
        }
        for finding in findings {
            self.findings.entry(finding).or_default().push(row.place.clone());
        }
        Ok(answers)
    }

    fn number_of_claim(&mut self, key: &AnswerKey, text: &str) -> u32 {
        if self.vocabulary.is_for_judges {
            self.ratings.claim_numbers.of_judged(key, text)
        } else {
            self.ratings.claim_numbers.of_rated(key, text, &self.vocabulary.judged_claims)
        }
    }

    fn add_score(&mut self, answers: &[usize], row: &RatedRow, cell: &ScoreCell, sheet: &Heading) {
        let Some(written) = cell.written else { return };
        let rater = self.rater_of(row, &cell.heading);
        let dimension = match &row.dimension {
            Some(spelled) => self.dimension_called(spelled),
            None => cell.heading.dimension.as_deref().or(sheet.dimension.as_deref()).unwrap_or(SCORE.name()).to_owned(),
        };
        let mut answer = answers[0];
        if answers.len() > 1 {
            let uses = self.uses_of_equal_texts.entry((answer, rater.clone(), dimension.clone())).or_default();
            answer = answers[*uses % answers.len()];
            *uses += 1;
        }
        self.ratings.add_out_of(answer, &rater, &dimension, written.score, written.out_of);
        if let Some(reason) = &row.reason {
            // In a row with several raters' scores, nothing says whose the comment is.
            let author = if cell.heading.rater.is_some() { "" } else { rater.as_str() };
            self.ratings.add_reason(answer, author, reason);
        }
        let mut in_the_row = &None;
        if let Some(spelled) = &row.dimension {
            let known = self.scales_in_dimension_cells.entry(spelled.clone());
            in_the_row = known.or_insert_with(|| stated_scale::of(spelled));
        }
        if let Some(stated) = in_the_row.as_ref().or(cell.heading.stated_scale.as_ref()).or(sheet.stated_scale.as_ref())
        {
            self.ratings.state_scale_of_latest(stated);
        }
    }

    /// A judge of our own table stands beside the run's judge of that name, and is not merged with it.
    fn rater_of(&self, row: &RatedRow, heading: &Heading) -> String {
        let of_the_row = row.rater.as_deref().unwrap_or_default();
        let Some(named) = &heading.rater else { return of_the_row.to_owned() };
        let is_taken = self.ratings.raters.get_index_of(named).is_some_and(|position| position < self.earlier_raters);
        let is_one_of_several_runs = row.run.as_ref().is_some_and(|run| of_the_row.ends_with(&format!("@{run}")));
        if self.layout.dialect == RatingDialect::Items && (is_taken || is_one_of_several_runs) {
            return format!("{named}@{of_the_row}");
        }
        named.clone()
    }

    /// A cell of the `dimension` column may say `流畅性得分`, as a heading may.
    fn dimension_called(&mut self, spelled: &str) -> String {
        if let Some(name) = self.dimension_names.get(spelled) {
            return name.clone();
        }
        let reader =
            HeadingReader { vocabulary: self.vocabulary, seeks_case: false, seeks_rater: false, seeks_model: false };
        let read = reader.read(spelled);
        let says_more = read.other_words.is_some()
            || read.unknown_model.is_some()
            || read.is_summary
            || read.heading.turn.is_some();
        let name = match read.heading.dimension {
            Some(name) if !says_more => name,
            _ => spelled.to_owned(),
        };
        self.dimension_names.insert(spelled.to_owned(), name.clone());
        name
    }
}

/// Gives `None` for a row that names no case, which has no score either.
fn clues_of<'a>(row: &'a RatedRow, heading: &'a Heading, sheet: &'a Heading) -> Option<AnswerClues<'a>> {
    // A row has one text, which cannot be that of each answer that the headings name.
    let is_the_rows_answer = heading.case.is_none() && heading.turn.is_none() && heading.model.is_none();
    let text = if is_the_rows_answer { row.text.as_ref() } else { None };
    Some(AnswerClues {
        case: heading.case.as_ref().or(row.case.as_ref()).or(sheet.case.as_ref())?,
        turn: heading.turn.or(row.turn).or(sheet.turn),
        model: heading.model.as_deref().or(row.model.as_deref()).or(sheet.model.as_deref()),
        repeat: row.repeat,
        point: row.point,
        text: text.map(|text| text.answer.as_str()),
    })
}
