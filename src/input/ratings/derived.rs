//! Finds a "rater" whose scores are worked out from the others', and would make the raters seem to agree.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::layout::FileLayout;
use super::name_patterns::RATER;
use super::notices::{Formula, RatingFileWarning};
use super::rows::{ROUNDING, RatedRow};
use crate::input::format::file::InputFile;

/// A formula shows only where the others disagree. These are the numbers of such ratings that it must fit.
const ENOUGH_WITH_FRACTIONS: usize = 3;
const ENOUGH_TO_SUSPECT: usize = 8;
const ENOUGH_WHATEVER_THE_NAMES: usize = 20;
/// The search is quadratic in the raters of one answer.
const MOST_RATERS: usize = 50;

const FORMULAS: [Formula; 8] = [
    Formula::Mean,
    Formula::MeanRoundedHalfUp,
    Formula::MeanRoundedHalfToEven,
    Formula::MeanRoundedDown,
    Formula::Median,
    Formula::Sum,
    Formula::Range,
    Formula::Count,
];

#[derive(Clone, Copy)]
pub struct GivenScore {
    pub rater: usize,
    pub score: f64,
}

pub struct ScoreTable {
    raters: IndexSet<String>,
    is_named_like_a_rater: Vec<bool>,
    /// The scores on each dimension of each answer.
    subjects: Vec<Vec<GivenScore>>,
    subjects_by_rater: Vec<Vec<usize>>,
}

/// How well a formula explains one rater's scores.
pub struct Fit {
    pub formula: Formula,
    disagreements: usize,
    /// Its scores have fractions, and those that it is worked out from have none.
    alone_has_fractions: bool,
    is_of_plain_raters: bool,
}

pub fn pass_over(file: &InputFile, rows: &mut Vec<RatedRow>, layout: &mut FileLayout) {
    let table = ScoreTable::of(rows, layout);
    let mut is_derived = vec![false; table.raters.len()];
    for (rater, name) in table.raters.iter().enumerate() {
        if layout.has_chosen(name) {
            continue;
        }
        let Some(fit) = table.explain(rater, &is_derived) else { continue };
        let is_certain = table.is_certain(rater, &fit, layout.infers_rater(name));
        let (file_name, name, formula) = (file.name.clone(), name.clone(), fit.formula);
        if is_certain {
            is_derived[rater] = true;
            remove(&name, file, rows, layout);
            file.warn(RatingFileWarning::DerivedScores { file: file_name, name, formula });
        } else {
            file.warn(RatingFileWarning::MayBeDerived { file: file_name, name, formula });
        }
    }
}

fn remove(name: &str, file: &InputFile, rows: &mut Vec<RatedRow>, layout: &mut FileLayout) {
    rows.retain_mut(|row| {
        let of_the_row = row.rater.as_deref();
        row.cells.retain(|cell| cell.heading.rater.as_deref().or(of_the_row) != Some(name));
        !row.cells.is_empty()
    });
    for table in layout.tables.values_mut() {
        table.score_columns.retain(|column, heading| {
            let is_its_column = heading.rater.as_deref() == Some(name);
            if is_its_column {
                file.log().note_use(&column.source, None);
            }
            !is_its_column
        });
    }
}

impl ScoreTable {
    fn of(rows: &[RatedRow], layout: &FileLayout) -> Self {
        let mut raters: IndexSet<&str> = IndexSet::new();
        let mut positions = FxHashMap::default();
        let mut subjects: Vec<Vec<GivenScore>> = Vec::new();
        for row in rows {
            let sheet = &layout.tables[row.table].sheet;
            for cell in &row.cells {
                let (Some(written), Some(name)) = (cell.written, row.rater_of(cell)) else { continue };
                let heading = &cell.heading;
                let subject = (
                    heading.case.as_ref().or(row.case.as_ref()).or(sheet.case.as_ref()),
                    heading.turn.or(row.turn).or(sheet.turn),
                    heading.model.as_ref().or(row.model.as_ref()).or(sheet.model.as_ref()),
                    row.dimension.as_ref().or(heading.dimension.as_ref()).or(sheet.dimension.as_ref()),
                    (row.repeat, row.point, &row.task),
                );
                let position = *positions.entry(subject).or_insert(subjects.len());
                if position == subjects.len() {
                    subjects.push(Vec::new());
                }
                subjects[position].push(GivenScore { rater: raters.insert_full(name).0, score: written.score });
            }
        }
        Self::new(raters.into_iter().map(str::to_owned).collect(), subjects)
    }

    pub fn new(raters: IndexSet<String>, mut subjects: Vec<Vec<GivenScore>>) -> Self {
        subjects.retain(|scores| scores.len() <= MOST_RATERS);
        let mut subjects_by_rater = vec![Vec::new(); raters.len()];
        for (position, scores) in subjects.iter().enumerate() {
            for given in scores {
                subjects_by_rater[given.rater].push(position);
            }
        }
        let is_named_like_a_rater = raters.iter().map(|name| RATER.is_match(name)).collect();
        Self { raters, is_named_like_a_rater, subjects, subjects_by_rater }
    }

    /// Whether another rater, who is not derived, scored anything that this one did.
    pub fn has_company(&self, rater: usize, is_derived: &[bool]) -> bool {
        let mut scores = self.subjects_by_rater[rater].iter().flat_map(|&subject| &self.subjects[subject]);
        scores.any(|given| given.rater != rater && !is_derived[given.rater])
    }

    /// Whether chance cannot explain the fit. `is_inferred` says that the name is a column's, a sheet's or a file's.
    pub fn is_certain(&self, rater: usize, fit: &Fit, is_inferred: bool) -> bool {
        let is_unlikely = fit.is_of_plain_raters || (is_inferred && fit.disagreements >= ENOUGH_WHATEVER_THE_NAMES);
        fit.alone_has_fractions || (is_unlikely && !self.is_named_like_a_rater[rater])
    }

    /// There may be several derived columns, so parts of the others are tried as well as all of them.
    pub fn explain(&self, rater: usize, is_derived: &[bool]) -> Option<Fit> {
        let groups: [&dyn Fn(usize) -> bool; 4] =
            [&|other| self.is_named_like_a_rater[other], &|_| true, &|other| other < rater, &|other| other > rater];
        groups.into_iter().find_map(|is_in_the_group| {
            let is_a_source = |other: usize| other != rater && !is_derived[other] && is_in_the_group(other);
            FORMULAS.into_iter().find_map(|formula| self.fit(rater, formula, &is_a_source))
        })
    }

    fn fit(&self, rater: usize, formula: Formula, is_a_source: &dyn Fn(usize) -> bool) -> Option<Fit> {
        let mut disagreements = 0;
        let mut has_fractions = false;
        let mut sources_have_fractions = false;
        let mut differs_from: FxHashMap<usize, bool> = FxHashMap::default();
        for &subject in &self.subjects_by_rater[rater] {
            let scores = &self.subjects[subject];
            let own = scores.iter().find(|given| given.rater == rater)?.score;
            let mut sources = Vec::new();
            for given in scores.iter().filter(|given| is_a_source(given.rater)) {
                *differs_from.entry(given.rater).or_default() |= given.score != own;
                sources_have_fractions |= given.score.fract() != 0.0;
                sources.push(given.score);
            }
            if sources.len() < 2 {
                continue;
            }
            sources.sort_by(f64::total_cmp);
            if (value_of(&formula, &sources) - own).abs() > ROUNDING {
                return None;
            }
            has_fractions |= own.fract() != 0.0;
            disagreements += usize::from(sources.first() != sources.last());
        }
        let alone_has_fractions = has_fractions && !sources_have_fractions;
        let enough = if alone_has_fractions { ENOUGH_WITH_FRACTIONS } else { ENOUGH_TO_SUSPECT };
        // Of two raters who always agree, each is also the median of any three.
        let is_a_copy = differs_from.values().any(|differs| !differs);
        if disagreements < enough || is_a_copy {
            return None;
        }
        let is_of_plain_raters = differs_from.keys().all(|&source| self.is_named_like_a_rater[source]);
        Some(Fit { formula, disagreements, alone_has_fractions, is_of_plain_raters })
    }
}

fn value_of(formula: &Formula, sorted: &[f64]) -> f64 {
    let count = sorted.len();
    let sum: f64 = sorted.iter().sum();
    let mean = sum / count as f64;
    match formula {
        Formula::Mean => mean,
        Formula::MeanRoundedHalfUp => mean.round(),
        Formula::MeanRoundedHalfToEven => mean.round_ties_even(),
        Formula::MeanRoundedDown => mean.floor(),
        Formula::Median => f64::midpoint(sorted[(count - 1) / 2], sorted[count / 2]),
        Formula::Sum => sum,
        Formula::Range => sorted[count - 1] - sorted[0],
        Formula::Count => count as f64,
    }
}
