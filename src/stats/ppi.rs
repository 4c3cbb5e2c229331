//! Prediction-powered inference for a mean: PPI++ (Angelopoulos, Duchi and Zrnic 2023), with the case as the unit.

use super::interval::score_interval;
use super::{Cluster, Estimate, Scale, mean_interval, t_975};

/// With fewer, the correction is tuned on noise and its interval is too short.
const FEWEST_RATED_CASES: usize = 10;

pub struct Judged {
    pub case: usize,
    pub judge: f64,
    pub human: Option<f64>,
}

/// The mean that humans would give to all the answers, and the weight that the judge was given. `answers` must be
/// sorted by case, and the rated ones be a random subset.
pub fn corrected_mean(answers: &[Judged], scale: Scale, seed: u64) -> (Estimate, f64) {
    let cases = || answers.chunk_by(|a, b| a.case == b.case);
    let rated: Vec<(f64, f64)> = answers.iter().filter_map(|it| Some((it.judge, it.human?))).collect();
    let unrated: Vec<f64> = answers.iter().filter(|it| it.human.is_none()).map(|it| it.judge).collect();
    let rated_cases = cases().filter(|case| case.iter().any(|it| it.human.is_some())).count();
    let humans_alone = || {
        let of_case = |case: &[Judged]| case.iter().filter_map(|it| it.human).collect::<Cluster>();
        (mean_interval(cases().map(of_case).collect(), scale, seed), 0.0)
    };
    if unrated.is_empty() || rated_cases < FEWEST_RATED_CASES {
        return humans_alone();
    }

    let (n, big_n) = (rated.len() as f64, unrated.len() as f64);
    let (judge_mean, human_mean) = rated.iter().fold((0.0, 0.0), |sum, it| (sum.0 + it.0 / n, sum.1 + it.1 / n));
    let unrated_mean = unrated.iter().sum::<f64>() / big_n;
    let all_mean = (judge_mean * n + unrated_mean * big_n) / (n + big_n);
    let covariance = rated.iter().map(|(judge, human)| (judge - judge_mean) * (human - human_mean)).sum::<f64>() / n;
    let judge_variance = answers.iter().map(|it| (it.judge - all_mean).powi(2)).sum::<f64>() / (n + big_n - 1.0);
    let weight =
        if judge_variance < 1e-12 { 0.0 } else { (covariance / ((1.0 + n / big_n) * judge_variance)).clamp(0.0, 1.0) };

    // Summing each case's influence first keeps the dependence between its turns, rated or not.
    let influence = |it: &Judged| match it.human {
        Some(human) => (human - human_mean - weight * (it.judge - judge_mean)) / n,
        None => weight * (it.judge - unrated_mean) / big_n,
    };
    let squares: f64 = cases().map(|case| case.iter().map(influence).sum::<f64>().powi(2)).sum();
    if squares < 1e-20 {
        return humans_alone();
    }
    let variance = squares * rated_cases as f64 / (rated_cases - 1) as f64;
    let half = t_975(rated_cases) * variance.sqrt();
    let mean = (human_mean + weight * (unrated_mean - judge_mean)).clamp(scale.min, scale.max);
    let [mut low, mut high] = [mean - half, mean + half];
    // A symmetric interval needs enough cases away from the end of the scale, as it does for a share.
    let away_from =
        |end: f64| cases().filter(|case| case.iter().any(|it| it.human.is_some_and(|human| human != end))).count();
    if away_from(scale.min).min(away_from(scale.max)) < FEWEST_RATED_CASES {
        let skewed = score_interval(mean, variance, scale, rated_cases);
        (low, high) = (low.min(skewed[0]), high.max(skewed[1]));
    }
    (Estimate::new(mean, Some([low.max(scale.min), high.min(scale.max)])), weight)
}
