//! The scores of an answer that follow from a person's findings on its claims.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::answer_key::AnswerKey;
use super::claims::FINDING;
use super::ratings::{Ratings, RawRating};
use super::scales::Scales;
use crate::domain::claims;
use crate::domain::criteria::Finding;
use crate::domain::rubric::RubricKind;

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
