//! Ratings as they were read, before they are checked and joined.

use indexmap::{IndexMap, IndexSet};

use super::answer_key::AnswerKey;
use crate::analysis::score::Item;
use crate::domain::manifest::Judging;
use crate::domain::notice::{Notice, kinds};
use crate::domain::plan::Plan;
use crate::domain::record::Reason;
use crate::domain::rubric::Rubric;

/// The dimension of a rating of one criterion or key point. Its score is 1 where that is met or covered, and else 0.
pub const MET: &str = "met";

#[derive(Debug, Clone)]
pub struct AnswerText {
    pub answer: String,
    pub reference: Option<String>,
}

/// One rater's score on one dimension of one answer. Its other fields are positions in the lists of its [`Ratings`].
#[derive(Debug, Clone, Copy)]
pub struct RawRating {
    pub answer: usize,
    pub rater: usize,
    pub dimension: usize,
    pub row: usize,
    pub score: f64,
}

/// Where each row of ratings stands, file included.
#[derive(Debug, Default)]
pub struct RowPlaces(Vec<Notice>);

impl RowPlaces {
    /// Starts a row. The ratings that are added next belong to it.
    pub fn push(&mut self, place: impl Into<Notice>) {
        self.0.push(place.into());
    }

    fn latest(&self) -> usize {
        self.0.len() - 1
    }
}

#[derive(Debug, Default)]
pub struct Ratings {
    pub answers: IndexMap<AnswerKey, Option<AnswerText>>,
    pub raters: IndexSet<String>,
    /// The dimensions' names as they were spelled.
    pub dimensions: IndexSet<String>,
    pub rows: RowPlaces,
    pub scores: Vec<RawRating>,
    pub blank_cells: usize,
    pub unused_columns: Vec<String>,
    has_run: bool,
}

impl Ratings {
    /// The position of an answer, which is added if it is new. The first text that is given for it stands.
    pub fn answer(&mut self, key: AnswerKey, text: Option<AnswerText>) -> usize {
        let key = self.with_the_only_turn(key);
        let entry = self.answers.entry(key);
        let position = entry.index();
        let known_text = entry.or_default();
        if known_text.is_none() {
            *known_text = text;
        }
        position
    }

    /// A file that gives no turn means the only one, where a run has numbered it.
    fn with_the_only_turn(&self, key: AnswerKey) -> AnswerKey {
        if key.turn.is_some() || !self.has_run {
            return key;
        }
        let first = AnswerKey { turn: Some(1), ..key.clone() };
        let second = AnswerKey { turn: Some(2), ..key.clone() };
        if self.answers.contains_key(&first) && !self.answers.contains_key(&second) { first } else { key }
    }

    /// Adds a rating to the latest row.
    pub fn add(&mut self, answer: usize, rater: &str, dimension: &str, score: f64) {
        let rater = position_of(rater, &mut self.raters);
        let dimension = position_of(dimension, &mut self.dimensions);
        self.scores.push(RawRating { answer, rater, dimension, row: self.rows.latest(), score });
    }

    pub(super) fn key_of(&self, rating: &RawRating) -> &AnswerKey {
        let (key, _) = self.answers.get_index(rating.answer).expect("a rating is made with its answer");
        key
    }

    pub(super) fn place_of(&self, rating: &RawRating) -> Notice {
        self.rows.0[rating.row].clone()
    }

    /// Adds each judge's verdicts and, for several judges, their mean, which is what the run's scores are.
    pub fn add_run(&mut self, plan: &Plan, items: &[Item]) {
        let Some(judging) = &plan.manifest.judging else { return };
        let jury_name = judging.judges.join("+");
        self.rows.push(RatingOrigin::TheRun);
        self.has_run = true;
        for item in items {
            let key = AnswerKey {
                case: item.job.case.id.clone(),
                turn: Some(item.turn()),
                model: Some(item.job.model.to_owned()),
                repeat: item.job.repeat,
                point: 0,
            };
            self.add_checks(judging, item, &key);
            let answer = self.answer(key, text_of(item));
            for (judge, verdict) in judging.judges.iter().zip(&item.verdicts) {
                if let Ok(verdict) = verdict {
                    self.add_scores(answer, judge, &judging.rubric, &verdict.scores);
                }
            }
            if let Some(scores) = &item.scores
                && judging.judges.len() > 1
            {
                self.add_scores(answer, &jury_name, &judging.rubric, scores);
            }
        }
    }

    /// Adds each judge's finding on each criterion or key point.
    fn add_checks(&mut self, judging: &Judging, item: &Item, key: &AnswerKey) {
        for (judge, verdict) in judging.judges.iter().zip(&item.verdicts) {
            let Ok(verdict) = verdict else { continue };
            for (check, point) in verdict.checks.iter().zip(1..) {
                let answer = self.answer(AnswerKey { point, ..key.clone() }, None);
                let score = if check.finding.holds() { 1.0 } else { 0.0 };
                self.add(answer, judge, MET, score);
            }
        }
    }

    fn add_scores(&mut self, answer: usize, judge: &str, rubric: &Rubric, scores: &[f64]) {
        for (dimension, &score) in rubric.dimensions.iter().zip(scores) {
            self.add(answer, judge, &dimension.name, score);
        }
    }
}

/// Adds the name if it is new. A known name is not copied.
fn position_of(name: &str, names: &mut IndexSet<String>) -> usize {
    if let Some(position) = names.get_index_of(name) {
        return position;
    }
    let (position, _) = names.insert_full(name.to_owned());
    position
}

fn text_of(item: &Item) -> Option<AnswerText> {
    let answer = match item.answer {
        Some(answer) => answer,
        None if item.unscored_because() == Some(Reason::Empty) => "",
        None => return None,
    };
    let reference = item.job.case.turns[item.index].reference.clone();
    Some(AnswerText { answer: answer.to_owned(), reference })
}

kinds! {
    /// The place of ratings that come from no file.
    enum RatingOrigin {
        TheRun => {
            en: "the run",
            zh: "本次评测",
        }
    }
}
