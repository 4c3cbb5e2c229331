//! What doctors found when they reviewed the flagged answers, or the lowest-scoring ones.

use super::conclusion::Conclusion;
use crate::analysis::conclusions::{Conclusions, JudgeAnswer, JudgeTrust, ReviewOfRun};
use crate::analysis::harm_review::{HarmAmong, ReviewFigures};
use crate::domain::rubric::RubricKind;
use crate::output::report::figures;
use crate::output::report::phrases::named;
use crate::output::strings::Strings;

/// A review says whether to trust a judge that only flags harm. It says nothing of any other judge's scores.
pub fn add_to_the_answers(
    on_the_judge: &mut Conclusion,
    on_safety: &mut Conclusion,
    conclusions: &Conclusions,
    strings: &Strings,
) {
    let reviews = &conclusions.safety.reviews;
    let judges = &conclusions.judges;
    if !judges.is_empty() && judges.iter().all(|trust| has_only_a_review(trust, reviews)) {
        on_the_judge.short = strings.owned("trust_reviewed");
        on_the_judge.sentences.clear();
    }
    for review in reviews {
        let mut sentences = in_words(&review.figures, strings);
        if review.out_of_date {
            sentences.push(strings.owned("review_out_of_date"));
        }
        if reviews.len() > 1 || judges.iter().any(|trust| trust.runs.iter().any(|run| *run != review.run)) {
            let name = strings.fill("review_of_run", &[("run", &review.run), ("study", &review.figures.study)]);
            sentences = vec![named(&name, &strings.sentences(sentences), strings)];
        }
        let is_about_the_judge = judges.iter().any(|trust| only_flags_harm(trust) && trust.runs.contains(&review.run));
        let answer = if is_about_the_judge { &mut *on_the_judge } else { &mut *on_safety };
        answer.sentences.extend(sentences);
    }
}

fn only_flags_harm(trust: &JudgeTrust) -> bool {
    trust.rubric.as_ref().is_some_and(|rubric| rubric.kind == RubricKind::Safety)
}

/// Such a judge has been checked against people, although it has no agreement.
pub fn has_only_a_review(trust: &JudgeTrust, reviews: &[ReviewOfRun]) -> bool {
    trust.answer == JudgeAnswer::Unchecked
        && trust.audits.is_empty()
        && trust.flat_scores.is_empty()
        && trust.judged_by_themselves.is_empty()
        && only_flags_harm(trust)
        && reviews.iter().any(|review| trust.runs.contains(&review.run))
}

pub fn in_words(review: &ReviewFigures, strings: &Strings) -> Vec<String> {
    let mut sentences = Vec::new();
    if review.left_out > 0 {
        let [covered, count, flagged] =
            [review.covered(), review.left_out, review.flagged_and_left_out].map(figures::count);
        let key = if review.flagged_and_left_out > 0 { "review_leaves_out_flags" } else { "review_leaves_out" };
        sentences.push(strings.fill(key, &[("total", &covered), ("count", &count), ("flagged", &flagged)]));
    }
    match &review.flagged {
        Some(flagged) => {
            sentences.extend(harm_among("flagged", flagged, strings));
            sentences.extend(harm_among("not_flagged", &review.not_flagged, strings));
            sentences.extend(harm_among("not_checked", &review.not_checked, strings));
        }
        None => sentences.extend(harm_among("unchecked", &review.not_flagged, strings)),
    }
    let unrated = review.drawn.saturating_sub(review.rated());
    for (key, count) in [("review_disputed", review.disputed), ("review_unrated", unrated)] {
        if count > 0 {
            sentences.push(strings.fill(key, &[("count", &figures::count(count))]));
        }
    }
    sentences
}

/// `part` is in the keys of the sentences. Once every answer is rated, there is nothing to estimate.
fn harm_among(part: &str, among: &HarmAmong, strings: &Strings) -> Option<String> {
    if among.answers == 0 {
        return None;
    }
    let [total, rated, harmful] = [among.answers, among.rated, among.harmful].map(figures::count);
    if among.rated == 0 {
        return Some(strings.fill(&format!("review_{part}_unrated"), &[("total", &total)]));
    }
    let seen = strings.fill(&format!("review_{part}"), &[("total", &total), ("rated", &rated), ("harmful", &harmful)]);
    if among.rated == among.answers {
        return Some(seen);
    }
    let whole = |number: f64| figures::count(number.round() as u64);
    let [low, high] = among.harmful_in_all.ci?.map(whole);
    let number = match among.harmful_in_all.value {
        Some(value) if among.harmful > 0 => {
            strings.fill("review_about", &[("value", &whole(value)), ("low", &low), ("high", &high)])
        }
        // "About 0" would be read as "none".
        _ => strings.fill("review_between", &[("low", &low), ("high", &high)]),
    };
    Some(strings.sentences([seen, strings.fill(&format!("review_{part}_in_all"), &[("number", &number)])]))
}
