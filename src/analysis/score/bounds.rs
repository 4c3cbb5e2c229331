//! How far the items that a model has no score for could move its figure.
//!
//! A question is one turn of one case. A model's gaps are its unscored items, and the questions that only other models
//! were given. Repeats share their question's weight, so runs with different `--repeats` can be set side by side.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::item::Item;
use super::measure::{Extreme, Measure};
use super::terms::{NOTHING_TO_COUNT, Terms, quotient};
use crate::stats::bootstrap::Bootstrap;
use crate::stats::significance::Contrast;
use crate::stats::{Cluster, settle};

/// The seed that `compare` has by default.
const SEED: u64 = 0;

/// Some models' figures in one measure, each with its gaps at either end of the scale.
pub struct Bounds<'a> {
    measure: Measure<'a>,
    models: Vec<ModelBounds>,
    case_of_question: Vec<usize>,
    cases: usize,
}

/// A model with its gaps at one extreme.
#[derive(Clone, Copy)]
pub struct Assumption {
    pub model: usize,
    pub gaps_at: Extreme,
}

struct ModelBounds {
    /// One for each row of the terms.
    rows: Vec<BoundsRow>,
    at_worst: Terms,
    /// This is `None` where there are no gaps.
    at_best: Option<Terms>,
    /// Whether each question has a score in some repeat.
    has_score: Vec<bool>,
    not_given: usize,
}

struct BoundsRow {
    question: usize,
    weight: f64,
}

/// Each question by its case and turn, with an item that asks it.
type Questions<'a> = IndexMap<(&'a str, u32), &'a Item<'a>, FxBuildHasher>;

impl Assumption {
    pub fn worst(model: usize) -> Self {
        Self { model, gaps_at: Extreme::Worst }
    }

    pub fn best(model: usize) -> Self {
        Self { model, gaps_at: Extreme::Best }
    }
}

impl<'a> Bounds<'a> {
    /// Items without a usable key are no gaps, since no answer to them could have a score.
    pub fn new(items_by_model: &[&[&Item]], measure: Measure<'a>) -> Self {
        let mut questions = Questions::default();
        for &item in items_by_model.iter().copied().flatten() {
            if measure.applies_to(item) {
                questions.entry((&item.job.case.id, item.turn())).or_insert(item);
            }
        }
        let mut cases: IndexSet<&str, FxBuildHasher> = IndexSet::default();
        let mut case_of_question = Vec::with_capacity(questions.len());
        for &(case, _) in questions.keys() {
            let (position, _) = cases.insert_full(case);
            case_of_question.push(position);
        }
        let models = items_by_model.iter().map(|items| ModelBounds::new(items, &questions, &measure)).collect();
        Self { measure, models, case_of_question, cases: cases.len() }
    }

    pub fn has_gaps(&self, model: usize) -> bool {
        self.models[model].at_best.is_some()
    }

    pub fn has_scores(&self, model: usize) -> bool {
        self.models[model].has_score.contains(&true)
    }

    /// The number of questions that only other models were given.
    pub fn not_given(&self, model: usize) -> usize {
        self.models[model].not_given
    }

    pub fn share_a_scored_question(&self, one: usize, other: usize) -> bool {
        let mut questions = self.models[one].has_score.iter().zip(&self.models[other].has_score);
        questions.any(|(&own, &others)| own && others)
    }

    pub fn figure(&self, assumption: Assumption) -> Option<f64> {
        self.weighted_figure(assumption, |_| 1.0)
    }

    /// The figure, turned so that higher is better, and rounded so that equal means tie.
    pub fn merit(&self, assumption: Assumption) -> Option<f64> {
        Some(settle(self.direction() * self.figure(assumption)?))
    }

    /// By how much `one` is better than `other`. It is not rounded, because a sum of rounded parts can break a tie.
    pub fn margin(&self, one: Assumption, other: Assumption) -> Option<f64> {
        Some(self.direction() * (self.figure(one)? - self.figure(other)?))
    }

    /// By how much `one` is better than `other`, tested as `compare` tests it. Returns `None` for too few cases.
    pub fn lead(&self, one: Assumption, other: Assumption) -> Option<Contrast> {
        if self.measure.is_a_mean() {
            let mut by_case = vec![Cluster::default(); self.cases];
            let scores = self.scores_by_question(one).into_iter().zip(self.scores_by_question(other));
            for ((own, others), &case) in scores.zip(&self.case_of_question) {
                by_case[case].add(self.direction() * (own - others));
            }
            return Contrast::of_cases(&by_case);
        }
        let draws = Bootstrap::for_rows(self.cases, SEED).run(self.cases, |weights| {
            let figure = |assumption| self.weighted_figure(assumption, |case| weights[case]);
            match (figure(one), figure(other)) {
                (Some(own), Some(others)) => [Ok(self.direction() * (own - others))],
                _ => [Err(NOTHING_TO_COUNT)],
            }
        });
        draws[0].contrast()
    }

    fn direction(&self) -> f64 {
        if self.measure.is_a_fault() { -1.0 } else { 1.0 }
    }

    fn weighted_figure(&self, assumption: Assumption, weight_of_case: impl Fn(usize) -> f64) -> Option<f64> {
        let model = &self.models[assumption.model];
        model.terms(assumption.gaps_at).value(|position| {
            let row = &model.rows[position];
            row.weight * weight_of_case(self.case_of_question[row.question])
        })
    }

    /// The measure must be a mean.
    fn scores_by_question(&self, assumption: Assumption) -> Vec<f64> {
        let model = &self.models[assumption.model];
        let mut scores = vec![0.0; self.case_of_question.len()];
        if let Terms::Ratio(ratios) = model.terms(assumption.gaps_at) {
            for (row, &ratio) in model.rows.iter().zip(ratios) {
                scores[row.question] += row.weight * quotient(ratio).unwrap_or_default();
            }
        }
        scores
    }
}

impl ModelBounds {
    fn new<'a>(own_items: &[&'a Item<'a>], questions: &Questions<'a>, measure: &Measure) -> Self {
        let mut items = Vec::new();
        let mut question_of_row = Vec::new();
        let mut gap_rows = Vec::new();
        let mut repeats = vec![0_u32; questions.len()];
        let mut has_score = vec![false; questions.len()];
        for &item in own_items {
            let Some(question) = questions.get_index_of(&(item.job.case.id.as_str(), item.turn())) else { continue };
            repeats[question] += 1;
            if measure.is_scored(item) {
                has_score[question] = true;
            } else {
                gap_rows.push(items.len());
            }
            items.push(item);
            question_of_row.push(question);
        }

        // Another model's item stands in for a question that this one was not given. Only its key is used.
        let mut not_given = 0;
        for (question, &stand_in) in questions.values().enumerate() {
            if repeats[question] == 0 {
                repeats[question] = 1;
                not_given += 1;
                gap_rows.push(items.len());
                items.push(stand_in);
                question_of_row.push(question);
            }
        }

        let row_of = |question: usize| BoundsRow { question, weight: 1.0 / f64::from(repeats[question]) };
        let terms_at = |extreme| measure.terms_with_gaps_at(extreme, &items, &gap_rows);
        Self {
            rows: question_of_row.into_iter().map(row_of).collect(),
            at_worst: terms_at(Extreme::Worst),
            at_best: if gap_rows.is_empty() { None } else { Some(terms_at(Extreme::Best)) },
            has_score,
            not_given,
        }
    }

    fn terms(&self, gaps_at: Extreme) -> &Terms {
        match (gaps_at, &self.at_best) {
            (Extreme::Best, Some(at_best)) => at_best,
            _ => &self.at_worst,
        }
    }
}
