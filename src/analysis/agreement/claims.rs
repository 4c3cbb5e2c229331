//! Ratings of single claims: which claim a rating is of, and the scores of an answer that follow from its claims'.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::answer_key::AnswerKey;
use super::key_matching::are_given_and_differ;
use super::ratings::{Ratings, RawRating, fingerprint};
use super::scales::Scales;
use crate::domain::claims;
use crate::domain::criteria::Finding;
use crate::domain::rubric::RubricKind;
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

    fn number(&mut self, key: &AnswerKey, text: &str, others: &Self, lowest_new: u32) -> u32 {
        let fingerprint = fingerprint(text);
        let known = || others.of_answer(key).chain(self.of_answer(key));
        if let Some(same) = known().find(|claim| claim.fingerprint == fingerprint) {
            return same.key.point;
        }
        let keeps_its_number = key.point > 0 && known().all(|claim| claim.key.point != key.point);
        let next_free = known().map(|claim| claim.key.point.saturating_add(1)).fold(lowest_new, u32::max);
        let point = if keeps_its_number { key.point } else { next_free };
        let claim = NumberedClaim { key: AnswerKey { point, ..key.clone() }, fingerprint };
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

/// One person's findings on the claims of one answer.
struct RatedClaims {
    first_rating: RawRating,
    by_number: FxHashMap<u32, Finding>,
}

/// Whoever rated every claim of an answer has also scored that answer, as a judge's findings do.
pub fn add_shares_of_claims(humans: &mut Ratings, judges: &Ratings, scales: &Scales) {
    let Some(rubric) = scales.rubric.as_ref().filter(|rubric| rubric.kind == RubricKind::Faithfulness) else { return };
    let mut judged_numbers: FxHashMap<AnswerKey, Vec<u32>> = FxHashMap::default();
    for key in judges.answers.keys().filter(|key| key.point > 0) {
        judged_numbers.entry(AnswerKey { point: 0, ..key.clone() }).or_default().push(key.point);
    }
    let names: Vec<String> = humans.dimensions.iter().map(|spelled| scales.name_of(spelled)).collect();
    let already_scored: FxHashSet<(usize, usize, &str)> =
        humans.scores.iter().map(|rating| (rating.answer, rating.rater, names[rating.dimension].as_str())).collect();

    for ((key, rater), rated) in rated_claims(humans, &names) {
        let Some(numbers) = judged_numbers.get(&key) else { continue };
        let findings: Option<Vec<Finding>> =
            numbers.iter().map(|number| rated.by_number.get(number).copied()).collect();
        let Some(shares) = findings.as_deref().and_then(claims::scores) else { continue };
        let answer = humans.answer(key, None);
        for (dimension, score) in rubric.dimensions.iter().zip(shares) {
            if !already_scored.contains(&(answer, rater, dimension.name.as_str())) {
                let (dimension, _) = humans.dimensions.insert_full(dimension.name.clone());
                humans.scores.push(RawRating { answer, dimension, score, out_of: None, ..rated.first_rating });
            }
        }
    }
}

/// The findings by the whole answer's key and the rater. `names` are those of the ratings' dimensions.
fn rated_claims(humans: &Ratings, names: &[String]) -> IndexMap<(AnswerKey, usize), RatedClaims> {
    let mut rated = IndexMap::new();
    for rating in humans.scores.iter().filter(|rating| names[rating.dimension] == FINDING) {
        let Some(finding) = claims::finding_scored(rating.score) else { continue };
        let key = humans.key_of(rating);
        let of_the_answer = rated
            .entry((AnswerKey { point: 0, ..key.clone() }, rating.rater))
            .or_insert_with(|| RatedClaims { first_rating: *rating, by_number: FxHashMap::default() });
        of_the_answer.by_number.insert(key.point, finding);
    }
    rated
}
