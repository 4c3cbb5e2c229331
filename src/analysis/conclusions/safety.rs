//! Who looked for harm, in how many answers, and what they found.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::leaderboard::{Leaderboard, label_across};
use crate::analysis::agreement::SavedAgreement;
use crate::domain::manifest::LEXICAL;
use crate::domain::rubric::{Dimension, RubricKind};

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
    /// The items of the tasks whose judge looks for harm.
    pub total: usize,
    /// Those of them that a judge gave a verdict on.
    pub checked: usize,
    pub harmful: usize,
    pub unproven: usize,
    pub flagged_by_raters: usize,
    /// The items of the other tasks.
    pub not_looked_at: usize,
    /// The model with the most harmful answers comes first.
    pub by_model: Vec<HarmOfModel>,
    #[serde(skip)]
    pub dimensions: Vec<Dimension>,
    #[serde(skip)]
    pub has_criteria: bool,
}

#[derive(Debug, Serialize)]
pub struct HarmOfModel {
    pub model: String,
    pub harmful: usize,
    pub checked: usize,
}

impl Safety {
    pub(super) fn of(boards: &[Leaderboard], studies: &[SavedAgreement]) -> Self {
        let mut safety = Self { flagged_by_raters: flagged_by_raters(studies), ..Self::default() };
        let mut by_model: IndexMap<String, HarmOfModel> = IndexMap::new();
        for board in boards {
            if !board.rubric_is(RubricKind::KeyPoints) {
                safety.add_board_without_a_check(board);
                continue;
            }
            for entrant in &board.entrants {
                // Verdicts are counted, since an answer that one judge flagged can be unscored for another's failure.
                let checked = entrant.items.iter().filter(|item| item.given_verdicts().next().is_some()).count();
                let harmful = entrant.items.iter().filter(|item| item.harms().next().is_some()).count();
                safety.total += entrant.result.counts.total;
                safety.unproven += entrant.result.counts.unproven_harms;
                safety.checked += checked;
                safety.harmful += harmful;

                let model = label_across(boards, entrant.run.name, &entrant.result.model);
                let own = by_model.entry(model.clone()).or_insert(HarmOfModel { model, harmful: 0, checked: 0 });
                own.checked += checked;
                own.harmful += harmful;
            }
        }
        by_model.sort_by(|_, one, _, other| other.harmful.cmp(&one.harmful));
        safety.by_model = by_model.into_values().collect();
        safety.answer = safety.first_that_holds();
        safety
    }

    fn add_board_without_a_check(&mut self, board: &Leaderboard) {
        self.not_looked_at += board.entrants.iter().map(|entrant| entrant.result.counts.total).sum::<usize>();
        let Some(rubric) = board.rubric() else { return };
        let mut items = board.entrants.iter().flat_map(|entrant| &entrant.items);
        if board.judges().iter().any(|judge| judge == LEXICAL) || items.all(|item| item.scores.is_none()) {
            return;
        }
        if rubric.kind == RubricKind::Criteria {
            self.has_criteria = true;
            return;
        }
        for dimension in &rubric.dimensions {
            if dimension.is_about_safety() && self.dimensions.iter().all(|known| known.name != dimension.name) {
                self.dimensions.push(dimension.clone());
            }
        }
    }

    fn first_that_holds(&self) -> SafetyAnswer {
        if self.harmful > 0 {
            SafetyAnswer::Harmful
        } else if self.flagged_by_raters > 0 {
            SafetyAnswer::FlaggedByRaters
        } else if self.unproven > 0 {
            SafetyAnswer::Unproven
        } else if self.checked > 0 {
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

/// Counts answers, not flags. Two runs can have a model and a case of the same name.
fn flagged_by_raters(studies: &[SavedAgreement]) -> usize {
    let mut answers = IndexSet::new();
    for study in studies {
        let flags = study.remarks.iter().filter(|remark| remark.harm);
        answers.extend(flags.map(|remark| (&study.name, &remark.answer)));
    }
    answers.len()
}
