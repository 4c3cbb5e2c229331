//! Seeded trials of the selection, and the calibration against scikit-learn.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rand::Rng;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::held_out::Comparison;
use super::split::{Rating, split};
use super::*;
use crate::stats::bootstrap::Bootstrap;
use crate::stats::correlation::Correlations;
use crate::stats::{draw, isotonic, seeded};

const CASES: usize = 30;
const ANSWERS_TO_A_CASE: usize = 3;

/// Scores from 1 to 5, of which half is the case's own, as some cases are hard for every model.
fn scores_by_chance(random: &mut impl Rng) -> Vec<f64> {
    let mut scores = Vec::new();
    for _ in 0..CASES {
        let of_the_case = draw(random, 3);
        for _ in 0..ANSWERS_TO_A_CASE {
            scores.push((1 + of_the_case + draw(random, 3)) as f64);
        }
    }
    scores
}

fn ratings_of(humans: &[f64], seed: u64) -> Vec<Rating> {
    let names: Vec<String> = (0..CASES).map(|case| case.to_string()).collect();
    let parts = split(&Vec::from_iter(names.iter().map(String::as_str)), &FxHashSet::default(), seed);
    let rating_of = |(answer, &human): (usize, &f64)| {
        let case = answer / ANSWERS_TO_A_CASE;
        Rating { case, part: parts[case], human }
    };
    humans.iter().enumerate().map(rating_of).collect()
}

fn entry(scores: Vec<f64>) -> Entry {
    Entry { bench: Some(0), scores: scores.into_iter().map(Some).collect() }
}

fn tune(ratings: &[Rating], entries: &[Entry], seed: u64) -> (Selection, Comparison) {
    let bootstrap = Bootstrap { resamples: 100, seed };
    let selection = select(ratings, entries, SelectionOptions { max_unscored: 0.05, bootstrap });
    let chosen = &selection.variants[selection.chosen];
    let comparison = compare(Part::HeldOut, ratings, &chosen.scores, &entries[0].scores, bootstrap);
    (selection, comparison)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn twenty_judges_of_pure_noise_are_seldom_called_an_improvement_and_the_held_out_figure_is_unbiased() {
    const TRIALS: u64 = 400;
    let mut improved = 0;
    let mut fit_figures = Vec::new();
    let mut held_out_figures = Vec::new();
    let mut covering = 0;
    for seed in 0..TRIALS {
        let mut random = seeded(seed);
        let ratings = ratings_of(&scores_by_chance(&mut random), seed);
        let entries: Vec<Entry> = (0..=20).map(|_| entry(scores_by_chance(&mut random))).collect();
        let (selection, comparison) = tune(&ratings, &entries, seed);
        improved += u64::from(comparison.shows_an_improvement(1));
        fit_figures.push(selection.variants[selection.chosen].fit.spearman.value.unwrap());
        held_out_figures.push(comparison.challenger.spearman.value.unwrap());
        let [low, high] = comparison.challenger.spearman.ci.unwrap();
        covering += u64::from(low <= 0.0 && high >= 0.0);
    }
    let (on_the_fit_part, held_out) = (mean(&fit_figures), mean(&held_out_figures));
    println!("improved {improved}, covering {covering} of {TRIALS}; fit {on_the_fit_part:.3}, held out {held_out:.3}");
    assert!(improved * 20 <= TRIALS, "{improved} of {TRIALS}");
    // The truth is 0. One trial's figure varies by about 0.18, so three standard errors are 0.027.
    assert!(held_out.abs() < 0.027, "{held_out}");
    assert!(on_the_fit_part > 0.2, "choosing the best of many should flatter it: {on_the_fit_part}");
}

#[test]
fn a_good_judge_among_noise_is_found_and_beats_a_flat_one() {
    for seed in 0..10 {
        let mut random = seeded(seed);
        let humans = scores_by_chance(&mut random);
        let mut entries = vec![entry(vec![5.0; humans.len()])];
        entries.extend((0..19).map(|_| entry(scores_by_chance(&mut random))));
        entries.push(entry(humans.iter().map(|human| human + draw(&mut random, 2) as f64).collect()));
        let (selection, comparison) = tune(&ratings_of(&humans, seed), &entries, seed);
        assert_eq!(selection.chosen, 20);
        assert!(comparison.shows_an_improvement(1));
    }
}

#[test]
fn a_jury_is_chosen_where_its_members_errors_cancel() {
    let mut random = seeded(1);
    let (humans, errors) = (scores_by_chance(&mut random), scores_by_chance(&mut random));
    let erring = |sign: f64| entry(humans.iter().zip(&errors).map(|(human, error)| human + sign * error).collect());
    let (selection, _) = tune(&ratings_of(&humans, 1), &[erring(1.0), erring(-1.0)], 1);
    assert_eq!(selection.variants[selection.chosen].members, [0, 1]);
}

#[test]
fn neither_the_held_out_part_nor_failing_on_hard_answers_gets_a_judge_chosen() {
    let mut random = seeded(2);
    let humans = scores_by_chance(&mut random);
    let ratings = ratings_of(&humans, 2);
    let perfect_only_in = |part| {
        let score_of = |rating: &Rating| if rating.part == part { rating.human } else { -rating.human };
        Entry { bench: None, ..entry(ratings.iter().map(score_of).collect()) }
    };
    let mut failing = entry(humans.clone());
    failing.scores[..10].fill(None);
    let entries = [perfect_only_in(Part::HeldOut), failing, perfect_only_in(Part::Fit)];
    let (selection, comparison) = tune(&ratings, &entries, 2);
    assert_eq!(selection.chosen, 2);
    assert!(!comparison.shows_an_improvement(1));
}

fn mentalalign(file: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let shared = std::env::var_os("CLINJUDGE_SHARED").map_or_else(beside, PathBuf::from);
    shared.join("data/ratings/mentalalign").join(file)
}

/// The mean of each answer's scores, if it has `count` of them from 1 to 5.
fn means_by_case_and_model(file: &str, count: usize) -> BTreeMap<(usize, String), f64> {
    let mut scores: BTreeMap<(usize, String), Vec<f64>> = BTreeMap::new();
    for row in csv::Reader::from_path(mentalalign(file)).unwrap().records() {
        let row = row.unwrap();
        let given = row.iter().skip(3).filter_map(|cell| cell.parse::<f64>().ok());
        let of_the_answer = scores.entry((row[0].parse().unwrap(), row[1].to_owned())).or_default();
        of_the_answer.extend(given.filter(|score| (1.0..=5.0).contains(score)));
    }
    scores.retain(|_, scores| scores.len() == count);
    scores.into_iter().map(|(answer, scores)| (answer, mean(&scores))).collect()
}

/// The part of a case in one of the expected file's splits. Other cases are not used.
fn part_in(split: &str, case: usize) -> Option<Part> {
    match (split, (case - 1) / 10 % 20) {
        ("spread", 0 | 7 | 14) => Some(Part::Fit),
        ("spread", 3 | 11) => None,
        ("spread", _) => Some(Part::HeldOut),
        _ if case <= 150 => Some(Part::Fit),
        _ if case > 500 => Some(Part::HeldOut),
        _ => None,
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn calibration_gives_the_isotonic_figures_of_scikit_learn() {
    let expected: Value =
        serde_json::from_slice(&std::fs::read(mentalalign("calibration-expected.json")).unwrap()).unwrap();
    let humans = means_by_case_and_model("human.csv", 7);
    let juries = means_by_case_and_model("judge.csv", 28);
    for split in ["spread", "first_cases"] {
        let mut ratings = Vec::new();
        let mut scores = Vec::new();
        let mut tested = Vec::new();
        for (answer @ (case, model), &human) in &humans {
            let (Some(&jury), Some(part)) = (juries.get(answer), part_in(split, *case)) else { continue };
            if part == Part::HeldOut {
                tested.push((jury, human));
            } else if expected["models"][case % 10] != *model {
                continue;
            }
            ratings.push(Rating { case: *case, part, human });
            scores.push(Some(jury));
        }
        let expected = &expected[split];
        assert_eq!(expected["n"]["test"], tested.len());
        assert_eq!(expected["n"]["fit"], ratings.len() - tested.len());

        let check = calibrate(&ratings, &scores, crate::stats::Scale { min: 1.0, max: 5.0 }, 0).unwrap();
        let calibrated = |&(jury, human): &(f64, f64)| (isotonic::value_at(&check.points, jury).unwrap(), human);
        let pairs: Vec<(f64, f64)> = tested.iter().map(calibrated).collect();
        let squares: Vec<f64> = pairs.iter().map(|(ours, human)| (ours - human).powi(2)).collect();
        for (ours, theirs) in [
            (check.raw_error, &expected["raw_jury"]["mae"]),
            (check.calibrated_error, &expected["isotonic"]["mae"]),
            (mean(&squares).sqrt(), &expected["isotonic"]["rmse"]),
            (Correlations::of(&pairs, 3).spearman.unwrap(), &expected["isotonic"]["spearman"]),
        ] {
            assert!((ours - theirs.as_f64().unwrap()).abs() < 1e-8, "{split}: {ours} is not {theirs}");
        }
    }
}
