use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::domain::rubric::tests::cmb;
use crate::stats::Scale;

/// Case, model, rater and score.
type Row = (usize, usize, usize, f64);

fn ratings(rows: &[Row], prefix: &str) -> Ratings {
    let mut ratings = Ratings::default();
    for &(case, model, rater, score) in rows {
        ratings.rows.push(String::new());
        let key = AnswerKey { case: case.to_string(), model: Some(format!("m{model}")), ..AnswerKey::default() };
        let answer = ratings.answer(key, Some(AnswerText { answer: "字".repeat(1 + case * 7 % 11), reference: None }));
        ratings.add(answer, &format!("{prefix}{rater}"), "quality", score);
    }
    ratings
}

fn agree(humans: &[Row], judges: &[Row]) -> Option<Agreement> {
    let scales = Scales { rubric: None, fallback_names: cmb(), given: vec![(None, Scale { min: 1.0, max: 5.0 })] };
    let (humans, judges) = (ratings(humans, "h"), ratings(judges, "j"));
    let (study, intake) =
        join(&Sources { humans: &humans, judges: &judges, scales: &scales, off_scale: OffScale::Drop }).ok()?;
    Some(analyse(&study, intake, Settings { bootstrap: Bootstrap { resamples: 200, seed: 0 }, epsilon: 0.2 }, &|| {}))
}

fn grid(cases: usize, models: usize, score: impl Fn(usize, usize) -> usize) -> Vec<Row> {
    (0..cases * models).map(|at| (at / models, at % models, 0, score(at / models, at % models) as f64)).collect()
}

/// A NaN would be written as a null without a reason.
fn assert_sound(figure: &Value) {
    if let (Some(value), Some(ci)) = (figure.get("value"), figure.get("ci")) {
        assert!((value.is_number() && ci.is_array()) || figure["reason"].is_string(), "{figure}");
        if ci.is_array() {
            let [low, value, high] = [&ci[0], value, &ci[1]].map(|number| number.as_f64().unwrap());
            assert!(low <= value && value <= high && low < high, "{figure}");
        }
    }
    figure
        .as_object()
        .into_iter()
        .flat_map(|it| it.values())
        .chain(figure.as_array().into_iter().flatten())
        .for_each(assert_sound);
}

#[test]
fn each_verdict_is_reached_by_the_judge_that_deserves_it() {
    let noise =
        |case: usize, model: usize, salt: u8| usize::from(blake3::hash(&[case as u8, model as u8, salt]).as_bytes()[0]);
    // Better models get the higher of two scores more often.
    let leaning = |salt| move |case, model| 3 + usize::from(noise(case, model, salt) % 10 < model);
    let humans = grid(200, 10, leaning(0));
    for (judge, label) in [
        (humans.clone(), "single_answers"),
        (grid(200, 10, leaning(1)), "rank_models"),
        (grid(200, 10, |case, model| leaning(0)(case, model) + 1), "rank_models"),
        (grid(200, 10, |case, model| leaning(1)(case, 9 - model)), "neither"),
        (grid(200, 10, |_, _| 5), "neither"),
        (humans[..20].to_vec(), "too_few_ratings"),
    ] {
        let trust = agree(&humans, &judge).unwrap().results.remove(0).verdict;
        assert_eq!(trust.label, label, "{trust:?}");
        assert_eq!(trust.more_needed.is_some(), label == "too_few_ratings");
    }
}

#[test]
fn a_liking_for_length_or_for_one_model_is_found() {
    let humans = grid(60, 3, |case, model| 2 + (case + model) % 2);
    let bias = |judge: Vec<Row>| agree(&humans, &judge).unwrap().results.remove(0).bias;
    let fair = bias(humans.clone());
    assert_eq!((fair.length.unwrap().p, fair.disagreements.len()), (Some(1.0), 0));
    assert!(bias(grid(60, 3, |case, _| 1 + case * 7 % 11 / 3)).length.unwrap().difference.ci.unwrap()[0] > 0.5);
    let partial = bias(grid(60, 3, |case, model| 2 + (case + model) % 2 + usize::from(model == 1)));
    assert_eq!(partial.models.iter().map(|it| it.favour.value.unwrap()).collect::<Vec<_>>(), [-0.5, 1.0, -0.5]);
    assert_eq!(partial.disagreements[0].answer.model.as_deref(), Some("m1"));
}

#[test]
fn categories_pool_the_raters_and_the_rest_uses_their_mean() {
    let humans = [(0, 0, 0, 1.0), (0, 0, 1, 3.0), (1, 0, 0, 5.0)];
    let result = agree(&humans, &[(0, 0, 0, 3.0), (1, 0, 0, 4.0)]).unwrap().results.remove(0);
    assert_eq!([result.item.exact.value, result.item.within_one.value], [Some(1.0 / 3.0), Some(2.0 / 3.0)]);
    assert_eq!(result.item.mean_error.value, Some(0.0));
    assert_eq!(
        json!(result.confusion.unwrap().counts),
        json!([[0, 0, 1, 0, 0], [0, 0, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 1, 0]])
    );
}

#[test]
fn within_a_case_only_the_order_of_its_own_answers_counts() {
    // The judge follows the cases' difficulty and reverses the models in every case.
    let result = agree(&grid(3, 3, |case, model| 1 + case + model), &grid(3, 3, |case, model| 3 + case - model))
        .unwrap()
        .results
        .remove(0);
    assert_eq!(result.within_case.correlations.spearman.value, Some(-1.0));
    assert_eq!((result.system.pairs.agreeing, result.system.pairs.total), (0, 3));
}

fn rows(raters: usize) -> impl Strategy<Value = Vec<Row>> {
    // A top score of 1 makes a constant column, and few cases make a single item.
    (1..6usize, 1..6u8).prop_flat_map(move |(cases, top)| {
        let scores = prop::collection::btree_map((0..cases, 0..4usize, 0..raters), 1..=top, 1..40);
        scores.prop_map(|scores| {
            scores.into_iter().map(|((case, model, rater), score)| (case, model, rater, score.into())).collect()
        })
    })
}

proptest! {
    #![proptest_config(crate::seeded_cases(150))]

    #[test]
    fn any_ratings_give_sound_figures_whatever_the_order_of_rows(humans in rows(3), judges in rows(2)) {
        let Some(agreement) = agree(&humans, &judges) else { return Ok(()) };
        assert_sound(&json!(agreement));
        let reversed = |rows: &[Row]| rows.iter().rev().copied().collect::<Vec<_>>();
        let figures = |it: &Agreement| json!([it.results, it.humans, it.baselines, it.judge_pairs, it.corrected]);
        prop_assert_eq!(figures(&agreement), figures(&agree(&reversed(&humans), &reversed(&judges)).unwrap()));
        prop_assert!(serde_json::from_value::<Agreement>(json!(agreement)).is_ok());
    }
}
