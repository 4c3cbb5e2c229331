//! Seeded simulations: do the intervals cover the truth, and do equal models come out equal?

use std::ops::RangeInclusive;

use rand::Rng;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

use super::bootstrap::{Bootstrap, Cases, SIGNED_UNIT};
use super::cluster::Cluster;
use super::correlation::{Correlations, Paired};
use super::estimate::Estimate;
use super::interval::mean_interval;
use super::ppi::{Judged, corrected_mean};
use super::random::{draw, seeded};
use super::scale::Scale;
use super::significance::{ALPHA, paired_test};

const STUDIES: u64 = 2000;
const SCALE: Scale = Scale { min: 1.0, max: 5.0 };

/// This latent centre gives a mean score near 3.5.
const MID_SCALE: f64 = 3.5;
/// This latent centre gives a mean score near 4.9, with nine in ten scores at the top.
const CEILING: f64 = 6.0;

struct SimulatedAnswer {
    case: usize,
    judge: f64,
    human: f64,
    /// The judge's score of an equally good model.
    twin: f64,
}

fn standard_normal(random: &mut impl Rng) -> f64 {
    const STEPS: usize = 1 << 40;
    Normal::standard().inverse_cdf((draw(random, STEPS) as f64 + 0.5) / STEPS as f64)
}

/// Draws a case's number of turns in the proportions of CMB-Clin's 74 cases.
fn draw_turns(random: &mut impl Rng) -> usize {
    match draw(random, 74) {
        0..2 => 1,
        2..16 => 2,
        16..70 => 3,
        _ => 4,
    }
}

fn noisy_score(latent: f64, random: &mut impl Rng) -> f64 {
    (latent + 0.5 * standard_normal(random)).round().clamp(SCALE.min, SCALE.max)
}

/// About half of the scores' variance lies between cases, and the judge is a little more lenient than the humans.
fn simulate_study(seed: u64, cases: usize, centre: f64) -> Vec<SimulatedAnswer> {
    const LENIENCY: f64 = 0.2;
    let random = &mut seeded(seed);
    let mut answers = Vec::new();
    for case in 0..cases {
        let case_centre = centre + 0.6 * standard_normal(random);
        let skill = 0.5 * standard_normal(random);
        let twin_skill = 0.5 * standard_normal(random);
        for _ in 0..draw_turns(random) {
            let quality = skill + 0.6 * standard_normal(random);
            let twin_quality = twin_skill + 0.6 * standard_normal(random);
            let judge = noisy_score(case_centre + (quality + LENIENCY), random);
            let human = noisy_score(case_centre + quality, random);
            let twin = noisy_score(case_centre + (twin_quality + LENIENCY), random);
            answers.push(SimulatedAnswer { case, judge, human, twin });
        }
    }
    answers
}

fn clusters(answers: &[SimulatedAnswer], score: impl Fn(&SimulatedAnswer) -> f64) -> Vec<Cluster> {
    answers.chunk_by(|left, right| left.case == right.case).map(|case| case.iter().map(&score).collect()).collect()
}

fn differences_from_twin(answers: &[SimulatedAnswer]) -> Vec<Cluster> {
    clusters(answers, |answer| answer.judge - answer.twin)
}

fn judge_and_human(answers: &[SimulatedAnswer]) -> Vec<(f64, f64)> {
    answers.iter().map(|answer| (answer.judge, answer.human)).collect()
}

fn estimate_mean(answers: &[SimulatedAnswer], seed: u64) -> Estimate {
    mean_interval(clusters(answers, |answer| answer.judge), SCALE, seed)
}

fn estimate_difference(answers: &[SimulatedAnswer], seed: u64) -> Estimate {
    mean_interval(differences_from_twin(answers), SCALE.of_differences(), seed)
}

fn estimate_spearman(answers: &[SimulatedAnswer], seed: u64) -> Estimate {
    let cases = Cases::new(answers.iter().map(|answer| answer.case));
    let paired = Paired::new(&judge_and_human(answers), &cases.of_row);
    let bootstrap = Bootstrap { resamples: 500, seed };
    let [estimate] = bootstrap.estimates(cases.count, SIGNED_UNIT, |weights| [paired.weighted(weights).spearman()]);
    estimate
}

/// Humans rate a random third of the answers.
fn estimate_corrected_mean(answers: &[SimulatedAnswer], seed: u64) -> Estimate {
    let mut random = seeded(!seed);
    let mut judged = Vec::new();
    for answer in answers {
        let human = if draw(&mut random, 3) == 0 { Some(answer.human) } else { None };
        judged.push(Judged { case: answer.case, judge: answer.judge, human });
    }
    let (estimate, _) = corrected_mean(&judged, SCALE, seed);
    estimate
}

/// The size of the simulated studies, and where their scores lie.
struct Scenario {
    cases: usize,
    centre: f64,
}

impl Scenario {
    /// `holds` gets each study's answers and seed.
    fn share_of_studies(&self, holds: impl Fn(&[SimulatedAnswer], u64) -> bool + Sync) -> f64 {
        let seeds = (0..STUDIES).into_par_iter();
        let count = seeds.filter(|&seed| holds(&simulate_study(seed, self.cases, self.centre), seed)).count();
        count as f64 / STUDIES as f64
    }

    fn coverage(&self, estimate: fn(&[SimulatedAnswer], u64) -> Estimate, truth: f64) -> f64 {
        self.share_of_studies(|answers, seed| {
            estimate(answers, seed).ci.is_some_and(|[low, high]| (low..=high).contains(&truth))
        })
    }

    fn check(&self, allowed_coverage: RangeInclusive<f64>) {
        let population = simulate_study(u64::MAX, 400_000, self.centre);
        let size = population.len() as f64;
        let judge_mean = population.iter().map(|answer| answer.judge).sum::<f64>() / size;
        let human_mean = population.iter().map(|answer| answer.human).sum::<f64>() / size;
        let spearman = Correlations::of(&judge_and_human(&population), 3).spearman;

        let coverages = [
            self.coverage(estimate_mean, judge_mean),
            self.coverage(estimate_difference, 0.0),
            self.coverage(estimate_spearman, spearman.unwrap()),
            self.coverage(estimate_corrected_mean, human_mean),
        ];
        let false_alarms =
            self.share_of_studies(|answers, _| paired_test(&differences_from_twin(answers)).unwrap() < ALPHA);
        println!(
            "{} cases, mean {judge_mean:.2}: mean, difference, Spearman, corrected {coverages:?}; \
             false alarms {false_alarms}",
            self.cases
        );
        assert!(coverages.iter().all(|coverage| allowed_coverage.contains(coverage)));
        assert!(false_alarms <= 0.06);
    }
}

#[test]
#[ignore = "takes a minute"]
fn intervals_cover_the_truth_and_equal_models_are_seldom_called_different() {
    Scenario { cases: 74, centre: MID_SCALE }.check(0.93..=0.97);
    Scenario { cases: 20, centre: MID_SCALE }.check(0.90..=1.0);
    Scenario { cases: 74, centre: CEILING }.check(0.90..=1.0);
}
