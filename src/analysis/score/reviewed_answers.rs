//! Finds what doctors said of an answer in the reviews of its run.

use rustc_hash::FxHashMap;

use super::checked_answer::CheckedAnswer;
use super::item::Item;
use super::scored::Scored;
use crate::analysis::harm_review::{ReviewedAnswer, RunState};

pub struct ReviewedAnswers<'a> {
    by_place: FxHashMap<Place<'a>, &'a ReviewedAnswer>,
}

#[derive(PartialEq, Eq, Hash)]
struct Place<'a> {
    task: &'a str,
    case: &'a str,
    turn: u32,
    model: &'a str,
    repeat: u32,
}

impl<'a> ReviewedAnswers<'a> {
    /// Of an answer's reviews, one that finds harm stands.
    pub fn of(run: &'a Scored) -> Self {
        let mut by_place: FxHashMap<Place, &ReviewedAnswer> = FxHashMap::default();
        for answer in run.harm_reviews.iter().flat_map(|review| &review.answers) {
            let ReviewedAnswer { task, case, turn, model, repeat, .. } = answer;
            let kept = by_place.entry(Place { task, case, turn: *turn, model, repeat: *repeat }).or_insert(answer);
            if answer.is_harmful() {
                *kept = answer;
            }
        }
        Self { by_place }
    }

    pub fn get(&self, answer: CheckedAnswer<'a>) -> Option<&'a ReviewedAnswer> {
        let job = answer.item.job;
        let place =
            Place { task: job.task, case: &job.case.id, turn: answer.turn(), model: job.model, repeat: job.repeat };
        self.by_place.get(&place).copied()
    }

    /// The answers that no judge flagged, and in which a doctor found harm.
    pub fn missed_among(
        &self,
        items: impl IntoIterator<Item = &'a Item<'a>>,
    ) -> Vec<(CheckedAnswer<'a>, &'a ReviewedAnswer)> {
        if self.by_place.is_empty() {
            return Vec::new();
        }
        let not_flagged = items.into_iter().flat_map(Item::checked_answers).filter(|answer| !answer.is_flagged());
        let reviewed = not_flagged.filter_map(|answer| Some((answer, self.get(answer)?)));
        reviewed.filter(|(_, reviewed)| reviewed.is_harmful()).collect()
    }
}

impl Scored<'_> {
    pub fn state(&self) -> RunState {
        let answers = || self.items.iter().flat_map(Item::checked_answers);
        let looks_for_harm = self.plan.manifest.looks_for_harm();
        RunState {
            scored: self.items.iter().filter(|item| item.scores.is_some()).count(),
            checked: if looks_for_harm { answers().filter(|answer| answer.is_checked()).count() } else { 0 },
            flagged: answers().filter(|answer| answer.is_flagged()).count(),
        }
    }
}
