//! Ratings of single claims: their dimension, and which claim a rating is of.

use rustc_hash::FxHashMap;

use super::answer_key::{AnswerKey, are_given_and_differ, fingerprint};
use crate::stats::Scale;

/// The dimension of a rating of one claim. Its scores are those of `CLAIM_SCORES`.
pub const FINDING: &str = "finding";
pub const FINDING_SCALE: Scale = Scale { min: -1.0, max: 1.0 };
/// A claim that no judge has is numbered from here, so that it meets none of theirs by chance.
const FIRST_UNJUDGED_NUMBER: u32 = 1001;

/// The numbers of the claims whose texts are known.
#[derive(Debug, Clone, Default)]
pub struct ClaimNumbers {
    by_case: FxHashMap<String, Vec<NumberedClaim>>,
}

#[derive(Debug, Clone)]
struct NumberedClaim {
    key: AnswerKey,
    fingerprint: u64,
    text: String,
}

impl ClaimNumbers {
    pub fn is_empty(&self) -> bool {
        self.by_case.is_empty()
    }

    /// The number of a judge's claim. `key.point` is the number that it came with, or 0.
    pub fn of_judged(&mut self, key: &AnswerKey, text: &str) -> u32 {
        self.number(key, text, &Self::default(), 1)
    }

    /// The number of a claim that a person rated. Its text counts before the number that it came with.
    pub fn of_rated(&mut self, key: &AnswerKey, text: &str, judged: &Self) -> u32 {
        self.number(key, text, judged, FIRST_UNJUDGED_NUMBER)
    }

    pub fn text_of<'a>(&'a self, key: &'a AnswerKey) -> Option<&'a str> {
        self.of_answer(key).find(|claim| claim.key.point == key.point).map(|claim| claim.text.as_str())
    }

    fn number(&mut self, key: &AnswerKey, text: &str, others: &Self, lowest_new: u32) -> u32 {
        let fingerprint = fingerprint(text);
        let known = || others.of_answer(key).chain(self.of_answer(key));
        if let Some(same) = known().find(|claim| claim.fingerprint == fingerprint) {
            return same.key.point;
        }
        let keeps_its_number = key.point > 0 && known().all(|claim| claim.key.point != key.point);
        let next_free = known().map(|claim| claim.key.point.saturating_add(1)).fold(lowest_new, u32::max);
        let point = if keeps_its_number { key.point } else { next_free };
        let claim = NumberedClaim { key: AnswerKey { point, ..key.clone() }, fingerprint, text: text.to_owned() };
        self.by_case.entry(key.case.clone()).or_default().push(claim);
        point
    }

    fn of_answer<'a>(&'a self, key: &'a AnswerKey) -> impl Iterator<Item = &'a NumberedClaim> {
        self.by_case.get(&key.case).into_iter().flatten().filter(|claim| {
            claim.key.repeat == key.repeat
                && !are_given_and_differ(&claim.key.turn, &key.turn)
                && !are_given_and_differ(&claim.key.model, &key.model)
        })
    }
}
