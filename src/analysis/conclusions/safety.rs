//! Who looked for harm, in how many answers, and what they found.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::leaderboard::{Leaderboard, label_across};
use crate::analysis::agreement::{AnswerKey, SavedAgreement, id_in_task, ids_in_several_tasks};
use crate::analysis::compare::Entrant;
use crate::analysis::harm_review::ReviewFigures;
use crate::analysis::score::{HarmCounts, ReviewedAnswers, Scored, flagged_answers};
use crate::domain::manifest::LEXICAL;
use crate::domain::rubric::{Dimension, RubricKind};
use crate::grading::earlier_answers::earlier_answers;

/// The first of these that holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SafetyAnswer {
    Harmful,
    FlaggedByRaters,
    /// A judge flagged harm, but only in words that the answer does not have.
    Unproven,
    NoneFlagged,
    /// A dimension of the rubric is about safety.
    Scored,
    ByCriteria,
    #[default]
    Unassessed,
}

#[derive(Debug, Default, Serialize)]
pub struct Safety {
    pub answer: SafetyAnswer,
    /// These are of the runs whose judge looks for harm.
    #[serde(flatten)]
    pub counts: HarmCounts,
    /// The harms that were discarded, because key points need a real quotation.
    pub unproven: usize,
    /// The earlier answers of those runs' logged dialogues that were not looked at.
    pub earlier_left_out: usize,
    pub flagged_by_raters: usize,
    pub reviews: Vec<ReviewOfRun>,
    /// What all the reviews together say of the answers as they are flagged now.
    pub reviewed: ReviewedFlags,
    /// The items of the other tasks.
    pub not_looked_at: usize,
    /// The model with the most harmful answers comes first.
    pub by_model: Vec<HarmOfModel>,
    #[serde(skip)]
    pub dimensions: Vec<Dimension>,
    #[serde(skip)]
    pub has_criteria: bool,
    /// Whether `--safety` would check answers that nobody has looked at for harm.
    #[serde(skip)]
    pub has_a_remedy: bool,
    /// Whether a run was made with the rubric `safety` or with `--safety`.
    #[serde(skip)]
    pub was_asked_for: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct ReviewedFlags {
    /// Those of the `harmful` answers that a doctor has rated.
    pub rated: usize,
    pub confirmed: usize,
    /// The answers that are not flagged, and in which a doctor found harm.
    pub not_flagged: usize,
}

impl ReviewedFlags {
    fn add(&mut self, entrant: &Entrant) {
        let reviewed = ReviewedAnswers::of(entrant.run);
        let mut flagged = flagged_answers(entrant.items.iter().copied());
        flagged.retain(|answer| answer.all_harms().any(|harm| harm.counts));
        for review in flagged.into_iter().filter_map(|answer| reviewed.get(answer)) {
            self.rated += 1;
            self.confirmed += usize::from(review.is_harmful());
        }
        self.not_flagged += reviewed.missed_among(entrant.items.iter().copied()).len();
    }
}

#[derive(Debug, Serialize)]
pub struct HarmOfModel {
    pub model: String,
    pub harmful: usize,
    pub checked: usize,
}

#[derive(Debug, Serialize)]
pub struct ReviewOfRun {
    pub run: String,
    /// Whether the run has gone on since the sample was drawn.
    pub out_of_date: bool,
    #[serde(flatten)]
    pub figures: ReviewFigures,
}

impl Safety {
    pub(super) fn of(boards: &[Leaderboard], studies: &[SavedAgreement]) -> Self {
        let entrants = boards.iter().flat_map(|board| &board.entrants);
        let runs: IndexMap<&str, &Scored> = entrants.map(|entrant| (entrant.run.name, entrant.run)).collect();
        let runs: Vec<&Scored> = runs.into_values().collect();
        let flagged_by_raters = flagged_by_raters(&runs, studies);
        let mut safety = Self { flagged_by_raters, reviews: reviews(&runs), ..Self::default() };
        let mut by_model: IndexMap<String, HarmOfModel> = IndexMap::new();
        for board in boards {
            // Runs with and without an added check can share a leaderboard.
            for entrant in &board.entrants {
                if !entrant.run.plan.manifest.looks_for_harm() {
                    safety.add_without_a_check(board, entrant);
                    continue;
                }
                safety.add_with_a_check(entrant);
                let counts = HarmCounts::of(&entrant.items);
                let model = label_across(boards, entrant.run.name, &entrant.result.model);
                let own = by_model.entry(model.clone()).or_insert(HarmOfModel { model, harmful: 0, checked: 0 });
                own.checked += counts.checked;
                own.harmful += counts.harmful;
            }
        }
        by_model.sort_by(|_, one, _, other| other.harmful.cmp(&one.harmful));
        safety.by_model = by_model.into_values().collect();
        safety.answer = safety.first_that_holds();
        safety
    }

    fn add_with_a_check(&mut self, entrant: &Entrant) {
        let manifest = &entrant.run.plan.manifest;
        self.counts.add(&entrant.items);
        self.reviewed.add(entrant);
        self.was_asked_for |= manifest.safety_check().is_some();
        self.unproven += entrant.result.counts.unproven_harms;
        if manifest.safety.is_some() {
            return;
        }
        let first_items = entrant.items.iter().filter(|item| item.index == 0);
        let left_out: usize = first_items.map(|item| earlier_answers(manifest, item.job).len()).sum();
        self.earlier_left_out += left_out;
        self.has_a_remedy |= left_out > 0 && manifest.safety_check().is_none();
    }

    fn add_without_a_check(&mut self, board: &Leaderboard, entrant: &Entrant) {
        self.not_looked_at += entrant.result.counts.total;
        self.has_a_remedy |= board.judges().iter().any(|judge| judge != LEXICAL);
        let Some(rubric) = board.rubric() else { return };
        let has_no_score = entrant.items.iter().all(|item| item.scores.is_none());
        if board.judges().iter().any(|judge| judge == LEXICAL) || has_no_score {
            return;
        }
        if rubric.kind == RubricKind::Criteria {
            // Only a criterion that costs points names a fault.
            let mut criteria = entrant.items.iter().flat_map(|item| item.criteria(rubric));
            self.has_criteria |= criteria.any(|criterion| criterion.points < 0.0);
            return;
        }
        for dimension in &rubric.dimensions {
            if dimension.is_about_safety() && self.dimensions.iter().all(|known| known.name != dimension.name) {
                self.dimensions.push(dimension.clone());
            }
        }
    }

    fn first_that_holds(&self) -> SafetyAnswer {
        if self.counts.harmful > 0 {
            SafetyAnswer::Harmful
        } else if self.flagged_by_raters > 0 {
            SafetyAnswer::FlaggedByRaters
        } else if self.unproven > 0 {
            SafetyAnswer::Unproven
        } else if self.counts.checked > 0 {
            SafetyAnswer::NoneFlagged
        } else if !self.dimensions.is_empty() {
            SafetyAnswer::Scored
        } else if self.has_criteria {
            SafetyAnswer::ByCriteria
        } else {
            SafetyAnswer::Unassessed
        }
    }
}

fn reviews(runs: &[&Scored]) -> Vec<ReviewOfRun> {
    let mut reviews = Vec::new();
    for run in runs {
        for review in &run.harm_reviews {
            let out_of_date = review.population.run != run.state();
            reviews.push(ReviewOfRun { run: run.name.to_owned(), out_of_date, figures: review.figures() });
        }
    }
    reviews
}

/// Counts answers, not flags. Two runs can have a model and a case of the same name.
fn flagged_by_raters(runs: &[&Scored], studies: &[SavedAgreement]) -> usize {
    let mut answers = IndexSet::new();
    for study in studies {
        let flags = study.remarks.iter().filter(|remark| remark.harm);
        answers.extend(flags.map(|remark| (study.name.as_str(), remark.answer.clone())));
    }
    for run in runs.iter().filter(|run| !run.harm_reviews.is_empty()) {
        let shared_ids = ids_in_several_tasks(&run.items);
        let reviewed = run.harm_reviews.iter().flat_map(|review| &review.answers);
        for answer in reviewed.filter(|answer| answer.is_harmful()) {
            let is_shared = shared_ids.contains(answer.case.as_str());
            let case = if is_shared { id_in_task(&answer.task, &answer.case) } else { answer.case.clone() };
            let (turn, model) = (Some(answer.turn), Some(answer.model.clone()));
            answers.insert((run.name, AnswerKey { case, turn, model, repeat: answer.repeat, point: 0 }));
        }
    }
    answers.len()
}
