//! Ratings as they were read, before they are checked and joined.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::answer_key::{AnswerKey, fingerprint, ids_in_several_tasks};
use super::claims::{ClaimNumbers, FINDING, FINDING_SCALE};
use crate::analysis::score::Item;
use crate::domain::claims;
use crate::domain::manifest::Judging;
use crate::domain::notice::{Notice, kinds};
use crate::domain::record::Reason;
use crate::domain::rubric::{Rubric, RubricKind};
use crate::stats::Scale;

/// The dimension of a rating of one criterion or key point. Its score is 1 where that is met or covered, and else 0.
pub const MET: &str = "met";
/// The dimension of scores for which their file names none.
pub const UNNAMED: &str = "score";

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
    /// The 5 of a score that was written `4/5`.
    pub out_of: Option<f64>,
}

/// Why a rater or a judge scored an answer as they did.
#[derive(Debug)]
pub struct GivenReason {
    /// The answer's position in its [`Ratings`].
    pub answer: usize,
    pub rater: String,
    pub text: String,
}

/// What a heading such as `流畅性（满分10分）` says of its scores.
#[derive(Debug, Clone)]
pub struct StatedScale {
    pub label: String,
    pub min: Option<f64>,
    pub max: f64,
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
    pub reasons: Vec<GivenReason>,
    pub blank_cells: usize,
    pub blanks_by_rater: IndexMap<String, usize>,
    /// By the position of a dimension and a label: what the label states, and the first rating under it.
    pub stated_scales: IndexMap<(usize, String), (StatedScale, RawRating)>,
    /// The scales that the run's judges were asked to use, by dimension.
    pub scales_of_the_run: FxHashMap<String, Scale>,
    pub claim_numbers: ClaimNumbers,
    pub unused_columns: Vec<String>,
    /// The positions of the answers whose repeat nobody gave.
    pub answers_without_repeat: FxHashSet<usize>,
    pub tasks: IndexSet<String>,
    /// The keys have these ids in the form of [`super::id_in_task`].
    pub ids_in_several_tasks: FxHashSet<String>,
    /// What to advise if a rater that is named after a file gives two scores for one thing.
    pub advice_on_conflicts: FxHashMap<String, Notice>,
}

impl Ratings {
    /// The position of an answer, which is added if it is new. The first text that is given for it stands.
    pub fn answer(&mut self, key: AnswerKey, text: Option<AnswerText>) -> usize {
        let entry = self.answers.entry(key);
        let position = entry.index();
        let known_text = entry.or_default();
        if known_text.is_none() {
            *known_text = text;
        }
        position
    }

    pub fn has_another_text(&self, key: &AnswerKey, text: Option<&str>) -> bool {
        let (Some(Some(known)), Some(text)) = (self.answers.get(key), text) else { return false };
        known.answer != text && fingerprint(&known.answer) != fingerprint(text)
    }

    /// Adds a rating to the latest row.
    pub fn add(&mut self, answer: usize, rater: &str, dimension: &str, score: f64) {
        self.add_out_of(answer, rater, dimension, score, None);
    }

    pub fn add_out_of(&mut self, answer: usize, rater: &str, dimension: &str, score: f64, out_of: Option<f64>) {
        let rater = position_of(rater, &mut self.raters);
        let dimension = position_of(dimension, &mut self.dimensions);
        self.scores.push(RawRating { answer, rater, dimension, row: self.rows.latest(), score, out_of });
    }

    pub fn add_reason(&mut self, answer: usize, rater: &str, text: &str) {
        if !text.trim().is_empty() {
            self.reasons.push(GivenReason { answer, rater: rater.to_owned(), text: text.trim().to_owned() });
        }
    }

    /// Notes what the heading of the latest rating says of its scale.
    pub fn state_scale_of_latest(&mut self, stated: &StatedScale) {
        let Some(&rating) = self.scores.last() else { return };
        self.stated_scales.entry((rating.dimension, stated.label.clone())).or_insert_with(|| (stated.clone(), rating));
    }

    /// Takes out a rater with all their scores and blanks. Those after them move up.
    pub fn remove_rater(&mut self, position: usize) {
        let Some(name) = self.raters.shift_remove_index(position) else { return };
        self.blank_cells -= self.blanks_by_rater.shift_remove(&name).unwrap_or_default();
        self.scores.retain(|rating| rating.rater != position);
        self.stated_scales.retain(|_, (_, rating)| rating.rater != position);
        for rating in self.scores.iter_mut().chain(self.stated_scales.values_mut().map(|(_, rating)| rating)) {
            if rating.rater > position {
                rating.rater -= 1;
            }
        }
    }

    pub(super) fn key_of(&self, rating: &RawRating) -> &AnswerKey {
        let (key, _) = self.answers.get_index(rating.answer).expect("a rating is made with its answer");
        key
    }

    pub(super) fn place_of(&self, rating: &RawRating) -> Notice {
        self.rows.0[rating.row].clone()
    }

    /// Adds each judge's verdicts and, for several judges, their mean, which is what the run's scores are.
    pub fn add_run(&mut self, judging: &Judging, items: &[Item]) {
        let jury_name = judging.judges.join("+");
        self.rows.push(RatingOrigin::TheRun);
        self.add_tasks(items);
        if judging.rubric.kind == RubricKind::Dimensions {
            for dimension in &judging.rubric.dimensions {
                self.scales_of_the_run.insert(dimension.name.clone(), dimension.scale());
            }
        } else if judging.rubric.kind == RubricKind::Faithfulness {
            self.scales_of_the_run.insert(FINDING.to_owned(), FINDING_SCALE);
        } else {
            self.scales_of_the_run.insert(MET.to_owned(), Scale::SHARE);
        }
        for (item, key) in items.iter().zip(AnswerKey::of_all(items)) {
            self.add_checks(judging, item, &key);
            let answer = self.answer(key, text_of(item));
            for (judge, verdict) in judging.judges.iter().zip(&item.verdicts) {
                if let Ok(verdict) = verdict {
                    self.add_scores(answer, judge, &judging.rubric, &verdict.scores);
                    self.add_reason(answer, judge, &verdict.reasons_in_lines());
                }
            }
            if let Some(scores) = &item.scores
                && judging.judges.len() > 1
            {
                self.add_scores(answer, &jury_name, &judging.rubric, scores);
            }
        }
    }

    fn add_tasks(&mut self, items: &[Item]) {
        for item in items {
            position_of(item.job.task, &mut self.tasks);
        }
        self.ids_in_several_tasks.extend(ids_in_several_tasks(items).into_iter().map(str::to_owned));
    }

    /// Adds each judge's finding on each criterion, key point or claim.
    fn add_checks(&mut self, judging: &Judging, item: &Item, key: &AnswerKey) {
        for (judge, verdict) in judging.judges.iter().zip(&item.verdicts) {
            let Ok(verdict) = verdict else { continue };
            for (check, point) in verdict.checks.iter().zip(1..) {
                let mut key = AnswerKey { point, ..key.clone() };
                if judging.rubric.kind == RubricKind::Faithfulness {
                    key.point = self.claim_numbers.of_judged(&key, &check.criterion.criterion);
                }
                let answer = self.answer(key, None);
                self.add_reason(answer, judge, &check.in_one_line());
                if judging.rubric.kind == RubricKind::Faithfulness {
                    self.add(answer, judge, FINDING, claims::score_of(check.finding));
                } else {
                    self.add(answer, judge, MET, if check.finding.holds() { 1.0 } else { 0.0 });
                }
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
    let answer = match item.graded_text() {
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
