//! Seeded simulations: do the intervals cover the truth, and do equal models come out equal?

use rand::Rng;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

use super::bootstrap::{Bootstrap, Cases, SIGNED_UNIT};
use super::correlation::{Paired, correlations};
use super::ppi::{Judged, corrected_mean};
use super::significance::{ALPHA, paired_test};
use super::{Cluster, Estimate, Scale, draw, mean_interval, seeded};

const STUDIES: u64 = 2000;
const SCALE: Scale = Scale { min: 1.0, max: 5.0 };

/// Latent centres: a mean score near 3.5, and one near 4.9 with nine in ten scores at the top.
const MID_SCALE: f64 = 3.5;
const CEILING: f64 = 6.0;

struct Answer {
    case: usize,
    judge: f64,
    human: f64,
    /// The judge's score of an equally good model.
    twin: f64,
}

fn normal(random: &mut impl Rng) -> f64 {
    Normal::standard().inverse_cdf((draw(random, 1 << 40) as f64 + 0.5) / (1u64 << 40) as f64)
}

/// Cases of 1 to 4 turns in CMB-Clin's proportions. About half of the variance lies between cases.
fn study(seed: u64, cases: usize, centre: f64) -> Vec<Answer> {
    let random = &mut seeded(seed);
    let mut answers = Vec::new();
    for case in 0..cases {
        let (difficulty, own, twins) = (0.6 * normal(random), 0.5 * normal(random), 0.5 * normal(random));
        let drawn = draw(random, 74);
        for _ in 0..1 + [2, 16, 70].iter().filter(|&&bound| drawn >= bound).count() {
            let (quality, twin) = (own + 0.6 * normal(random), twins + 0.6 * normal(random));
            let mut score =
                |quality: f64| (centre + difficulty + quality + 0.5 * normal(random)).round().clamp(1.0, 5.0);
            answers.push(Answer { case, judge: score(quality + 0.2), human: score(quality), twin: score(twin + 0.2) });
        }
    }
    answers
}

fn clusters(answers: &[Answer], score: impl Fn(&Answer) -> f64) -> Vec<Cluster> {
    answers.chunk_by(|a, b| a.case == b.case).map(|case| case.iter().map(&score).collect()).collect()
}

fn pairs(answers: &[Answer]) -> Vec<(f64, f64)> {
    answers.iter().map(|answer| (answer.judge, answer.human)).collect()
}

/// The share of studies for which `holds`.
fn rate(cases: usize, centre: f64, holds: impl Fn(&[Answer], u64) -> bool + Sync) -> f64 {
    (0..STUDIES).into_par_iter().filter(|&seed| holds(&study(seed, cases, centre), seed)).count() as f64
        / STUDIES as f64
}

fn covers(estimate: &Estimate, truth: f64) -> bool {
    estimate.ci.is_some_and(|[low, high]| (low..=high).contains(&truth))
}

#[test]
#[ignore = "takes a minute"]
fn intervals_cover_the_truth_and_equal_models_are_seldom_called_different() {
    for (cases, centre, allowed) in
        [(74, MID_SCALE, 0.93..=0.97), (20, MID_SCALE, 0.90..=1.0), (74, CEILING, 0.90..=1.0)]
    {
        let population = study(u64::MAX, 400_000, centre);
        let mean = |score: fn(&Answer) -> f64| population.iter().map(score).sum::<f64>() / population.len() as f64;
        let (judge_mean, human_mean) = (mean(|it| it.judge), mean(|it| it.human));
        let spearman = correlations(&pairs(&population), 3)[0].unwrap();
        let differences = |answers: &[Answer]| clusters(answers, |it| it.judge - it.twin);

        let coverage = [
            rate(cases, centre, |answers, seed| {
                covers(&mean_interval(clusters(answers, |it| it.judge), SCALE, seed), judge_mean)
            }),
            rate(cases, centre, |answers, seed| {
                covers(&mean_interval(differences(answers), SCALE.of_differences(), seed), 0.0)
            }),
            rate(cases, centre, |answers, seed| {
                let paired = Paired::new(&pairs(answers), &Cases::new(answers.iter().map(|it| it.case)).of_row);
                let [estimate] = Bootstrap { resamples: 500, seed }
                    .estimates(cases, SIGNED_UNIT, |it| [paired.weighted(it).spearman()]);
                covers(&estimate, spearman)
            }),
            rate(cases, centre, |answers, seed| {
                let random = &mut seeded(!seed);
                let judged = |it: &Answer| Judged {
                    case: it.case,
                    judge: it.judge,
                    human: (draw(random, 3) == 0).then_some(it.human),
                };
                covers(&corrected_mean(&answers.iter().map(judged).collect::<Vec<_>>(), SCALE, seed).0, human_mean)
            }),
        ];
        let false_alarms = rate(cases, centre, |answers, _| paired_test(&differences(answers)) < Some(ALPHA));
        println!(
            "{cases} cases, mean {judge_mean:.2}: mean, difference, Spearman, corrected {coverage:?}; false alarms {false_alarms}"
        );
        assert!(coverage.iter().all(|rate| allowed.contains(rate)) && false_alarms <= 0.06);
    }
}
