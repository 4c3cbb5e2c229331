//! The analysis of agreement on ratings whose outcome is known.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::analyse::analyse;
use super::answer_key::AnswerKey;
use super::document::Agreement;
use super::intake::OffScale;
use super::join::{RatingSources, join};
use super::judge::JudgeResult;
use super::options::AgreementOptions;
use super::ratings::{AnswerText, Ratings};
use super::scales::Scales;
use super::verdict::TrustLevel;
use crate::domain::notice::{FrontEnd, Language, Verbatim, Wording, Words};
use crate::domain::rubric::tests::cmb;
use crate::stats::Scale;
use crate::stats::bootstrap::Bootstrap;

#[derive(Debug, Clone, Copy)]
struct TestRating {
    case: usize,
    model: usize,
    rater: usize,
    score: f64,
}

fn answer_length(case: usize) -> usize {
    1 + case * 7 % 11
}

fn ratings(rows: &[TestRating], rater_prefix: &str) -> Ratings {
    let mut ratings = Ratings::default();
    for &TestRating { case, model, rater, score } in rows {
        ratings.rows.push(Verbatim("a.csv".to_owned()));
        let key = AnswerKey { case: case.to_string(), model: Some(format!("m{model}")), ..AnswerKey::default() };
        let text = AnswerText { answer: "字".repeat(answer_length(case)), reference: None };
        let answer = ratings.answer(key, Some(text));
        ratings.add(answer, &format!("{rater_prefix}{rater}"), "quality", score);
    }
    ratings
}

/// Returns `None` if the ratings cannot be joined.
fn agree(humans: &[TestRating], judges: &[TestRating]) -> Option<Agreement> {
    let scales = Scales { rubric: None, fallback_names: cmb(), given: vec![(None, Scale { min: 1.0, max: 5.0 })] };
    let sources = RatingSources {
        humans: &ratings(humans, "h"),
        judges: &ratings(judges, "j"),
        scales: &scales,
        off_scale: OffScale::Drop,
    };
    let (joined, intake) = join(&sources).ok()?;
    let options = AgreementOptions { bootstrap: Bootstrap { resamples: 200, seed: 0 }, epsilon: 0.2 };
    Some(analyse(&joined, intake, options, &|| {}))
}

fn first_result(humans: &[TestRating], judge: &[TestRating]) -> JudgeResult {
    agree(humans, judge).unwrap().results.remove(0)
}

/// One rater's scores on every model's answer to every case.
fn grid(cases: usize, models: usize, score: impl Fn(usize, usize) -> usize) -> Vec<TestRating> {
    let mut rows = Vec::new();
    for case in 0..cases {
        for model in 0..models {
            rows.push(TestRating { case, model, rater: 0, score: score(case, model) as f64 });
        }
    }
    rows
}

/// A score of 3 or 4. Better models get the higher one more often, and each salt gives other noise.
fn noisy_score(case: usize, model: usize, salt: u8) -> usize {
    let noise = blake3::hash(&[case as u8, model as u8, salt]).as_bytes()[0];
    if usize::from(noise) % 10 < model { 4 } else { 3 }
}

/// Checks every estimate in a document, and returns their number. A NaN would be written as a null without a reason.
fn assert_sound(document: &Value) -> usize {
    let mut estimates = 0;
    if let (Some(value), Some(ci)) = (document.get("value"), document.get("ci")) {
        estimates += 1;
        assert!((value.is_number() && ci.is_array()) || document["reason"].is_string(), "{document}");
        if ci.is_array() {
            let [low, value, high] = [&ci[0], value, &ci[1]].map(|number| number.as_f64().unwrap());
            assert!(low <= value && value <= high && low < high, "{document}");
        }
    }
    estimates += match document {
        Value::Object(fields) => fields.values().map(assert_sound).sum(),
        Value::Array(entries) => entries.iter().map(assert_sound).sum(),
        _ => 0,
    };
    estimates
}

#[test]
fn each_verdict_is_reached_by_the_judge_that_deserves_it() {
    let humans = grid(200, 10, |case, model| noisy_score(case, model, 0));
    for (judge, label, name) in [
        (humans.clone(), TrustLevel::SingleAnswers, "single_answers"),
        (grid(200, 10, |case, model| noisy_score(case, model, 1)), TrustLevel::RankModels, "rank_models"),
        (grid(200, 10, |case, model| noisy_score(case, model, 0) + 1), TrustLevel::RankModels, "rank_models"),
        (grid(200, 10, |case, model| noisy_score(case, 9 - model, 1)), TrustLevel::Neither, "neither"),
        (grid(200, 10, |_, _| 5), TrustLevel::Neither, "neither"),
        (humans[..20].to_vec(), TrustLevel::TooFewRatings, "too_few_ratings"),
    ] {
        let trust = first_result(&humans, &judge).verdict;
        assert_eq!(trust.label, label, "{trust:?}");
        assert_eq!(json!(trust)["label"], name);
        assert_eq!(trust.more_needed.is_some(), label == TrustLevel::TooFewRatings);
    }
}

#[test]
fn a_liking_for_length_or_for_one_model_is_found() {
    let human_score = |case: usize, model: usize| 2 + (case + model) % 2;
    let humans = grid(60, 3, human_score);

    let fair = first_result(&humans, &humans).bias;
    assert_eq!(fair.length.unwrap().p, Some(1.0));
    assert!(fair.disagreements.is_empty());

    let by_length = grid(60, 3, |case, _| 1 + (answer_length(case) - 1) / 3);
    let [low, _] = first_result(&humans, &by_length).bias.length.unwrap().difference.ci.unwrap();
    assert!(low > 0.5);

    let one_point_more = grid(60, 3, |case, model| human_score(case, model) + if model == 1 { 1 } else { 0 });
    let partial = first_result(&humans, &one_point_more).bias;
    let favours: Vec<f64> = partial.models.iter().map(|model| model.favour.value.unwrap()).collect();
    assert_eq!(favours, [-0.5, 1.0, -0.5]);
    assert_eq!(partial.disagreements[0].answer.model.as_deref(), Some("m1"));
}

#[test]
fn categories_pool_the_raters_and_the_rest_uses_their_mean() {
    let rating = |case, rater, score| TestRating { case, model: 0, rater, score };
    let humans = [rating(0, 0, 1.0), rating(0, 1, 3.0), rating(1, 0, 5.0)];
    let result = first_result(&humans, &[rating(0, 0, 3.0), rating(1, 0, 4.0)]);
    assert_eq!(result.item.exact.value, Some(1.0 / 3.0));
    assert_eq!(result.item.within_one.value, Some(2.0 / 3.0));
    assert_eq!(result.item.mean_error.value, Some(0.0));
    assert_eq!(
        result.confusion.unwrap().counts,
        [[0, 0, 1, 0, 0], [0, 0, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 1, 0]]
    );
}

#[test]
fn within_a_case_only_the_order_of_its_own_answers_counts() {
    // The judge follows the cases' difficulty and reverses the models in every case.
    let humans = grid(3, 3, |case, model| 1 + case + model);
    let judge = grid(3, 3, |case, model| 3 + case - model);
    let result = first_result(&humans, &judge);
    assert_eq!(result.within_case.correlations.spearman.value, Some(-1.0));
    assert_eq!(result.system.pairs.agreeing, 0);
    assert_eq!(result.system.pairs.total, 3);
}

#[test]
fn the_first_unmatched_ratings_are_listed_in_either_language() {
    let agreement = agree(&grid(8, 1, |_, _| 3), &grid(1, 1, |_, _| 3)).unwrap();
    let warning = &agreement.warnings[0];

    let english = warning.english();
    let first_line = "\n  a.csv (case 1, model m0): the judges have no such answer\n";
    assert!(english.starts_with(&format!("7 human ratings match no judge's score:{first_line}")), "{english}");
    assert!(english.ends_with("(case 5, model m0): the judges have no such answer and 2 more"), "{english}");

    let chinese = warning.words(Wording::new(Language::Chinese, FrontEnd::CommandLine));
    assert!(chinese.ends_with("a.csv（病例 5，模型 m0）：评审的结果中没有这个回答；另有 2 条"), "{chinese}");
}

fn any_ratings(raters: usize) -> impl Strategy<Value = Vec<TestRating>> {
    // A top score of 1 makes a constant column, and few cases make a single item.
    (1..6usize, 1..6u8).prop_flat_map(move |(cases, top_score)| {
        let scores = prop::collection::btree_map((0..cases, 0..4usize, 0..raters), 1..=top_score, 1..40);
        scores.prop_map(|scores| {
            let rating = |((case, model, rater), score)| TestRating { case, model, rater, score: f64::from(score) };
            scores.into_iter().map(rating).collect()
        })
    })
}

fn figures(agreement: &Agreement) -> Value {
    json!([agreement.results, agreement.humans, agreement.baselines, agreement.judge_pairs, agreement.corrected])
}

fn reversed(rows: &[TestRating]) -> Vec<TestRating> {
    rows.iter().rev().copied().collect()
}

proptest! {
    #![proptest_config(crate::seeded_cases(150))]

    #[test]
    fn any_ratings_give_sound_figures_whatever_the_order_of_rows(humans in any_ratings(3), judges in any_ratings(2)) {
        let Some(agreement) = agree(&humans, &judges) else { return Ok(()) };
        prop_assert!(assert_sound(&json!(agreement)) > 0);
        let in_reverse = agree(&reversed(&humans), &reversed(&judges)).unwrap();
        prop_assert_eq!(figures(&agreement), figures(&in_reverse));
        prop_assert!(serde_json::from_value::<Agreement>(json!(agreement)).is_ok());
    }
}
