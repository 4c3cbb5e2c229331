//! The 95% interval of a mean on a bounded scale, when scores come in cases.
//!
//! It is the wider, at each end, of a percentile bootstrap over cases (Efron 1979) and Wilson's (1927) score interval
//! at the effective sample size (Kish 1965). The bootstrap alone is too short near the top of a scale, where
//! judges' scores often sit, and has no width at all when every score is the same.

use super::cluster::{Cluster, pooled_mean, variance_of_mean};
use super::estimate::Estimate;
use super::quantiles::{Z_975, quantile, t_975};
use super::random::{draw, seeded};
use super::rounding::settle;
use super::scale::Scale;

const RESAMPLES: usize = 2000;

/// Beyond this the two intervals agree to the digits shown, and resampling only costs time.
const MOST_CASES_RESAMPLED: usize = 5000;

/// A smaller variance is only the rounding error of equal scores.
pub const LEAST_VARIANCE: f64 = 1e-20;

/// The mean of all the scores, with the interval that this module describes.
pub fn mean_interval(mut clusters: Vec<Cluster>, scale: Scale, seed: u64) -> Estimate {
    clusters.retain(|cluster| cluster.count > 0.0);
    if clusters.is_empty() {
        return Estimate::undefined("nothing was scored");
    }
    // The clusters are sorted so that the order of rows changes neither the sum nor the draws.
    clusters.sort_unstable_by(|left, right| {
        settle(left.sum).total_cmp(&settle(right.sum)).then(left.count.total_cmp(&right.count))
    });
    let mean = pooled_mean(&clusters).clamp(scale.min, scale.max);
    let cases = clusters.len();
    let variance = variance_of_mean(&clusters, mean);
    if variance < LEAST_VARIANCE {
        return Estimate::new(mean, Some(interval_without_spread(mean, scale, cases)));
    }
    let [mut low, mut high] = score_interval(mean, variance, scale, cases);
    if cases <= MOST_CASES_RESAMPLED {
        let [resampled_low, resampled_high] = percentile_interval(&clusters, seed);
        low = low.min(resampled_low);
        high = high.max(resampled_high);
    }
    Estimate::new(mean, Some([low.max(scale.min), high.min(scale.max)]))
}

/// Like [`mean_interval`], for scores from `lowest` to 1 whose mean is reported from 0 to 1.
pub fn clipped_mean_interval(clusters: Vec<Cluster>, lowest: f64, seed: u64) -> Estimate {
    let [_, least_width] = interval_without_spread(0.0, Scale::SHARE, clusters.len());
    let unclipped = mean_interval(clusters, Scale { min: lowest, max: 1.0 }, seed);
    let (Some(mean), Some([low, high])) = (unclipped.value, unclipped.ci) else {
        return unclipped;
    };
    let high = if high > 0.0 { high } else { least_width };
    let interval = [low.max(0.0), high];
    if mean < 0.0 { Estimate::clipped(mean, interval) } else { Estimate::new(mean.max(0.0), Some(interval)) }
}

/// The mean with Wilson's interval alone. It suits shares, and wherever resampling would cost more than it adds.
pub fn ratio_interval(clusters: &[Cluster], scale: Scale) -> Estimate {
    let cases = clusters.iter().filter(|cluster| cluster.count > 0.0).count();
    if cases == 0 {
        return Estimate::undefined("there is nothing to count");
    }
    let mean = pooled_mean(clusters);
    if !scale.contains(mean) {
        return Estimate::new(mean, None);
    }
    let [low, high] = if scale == Scale::SHARE && clusters.iter().all(is_yes_or_no) {
        wilson(mean, cases as f64, Z_975)
    } else {
        let variance = variance_of_mean(clusters, mean);
        if variance < LEAST_VARIANCE {
            interval_without_spread(mean, scale, cases)
        } else {
            score_interval(mean, variance, scale, cases)
        }
    };
    Estimate::new(mean, Some([low.min(mean), high.max(mean)]))
}

fn is_yes_or_no(cluster: &Cluster) -> bool {
    cluster.count <= 1.0 && (cluster.sum == 0.0 || cluster.sum == cluster.count)
}

/// One of several independent samples, of which a share was measured.
pub struct Stratum {
    pub weight: f64,
    pub share: f64,
    pub size: f64,
}

/// The weighted mean of the strata's shares.
pub fn mean_of_strata(strata: &[Stratum]) -> Estimate {
    if strata.is_empty() {
        return Estimate::undefined("nothing was scored");
    }
    let total_weight: f64 = strata.iter().map(|stratum| stratum.weight).sum();
    let mean = strata.iter().map(|stratum| stratum.weight * stratum.share).sum::<f64>() / total_weight;
    // Kish's effective size allows for a small stratum weighing as much as a large one.
    let inverse_size: f64 = strata.iter().map(|stratum| (stratum.weight / total_weight).powi(2) / stratum.size).sum();
    let [low, high] = wilson(mean.clamp(0.0, 1.0), 1.0 / inverse_size, Z_975);
    Estimate::new(mean, Some([low.min(mean), high.max(mean)]))
}

/// The mean of independent estimates. It has an interval only if each of them has one.
pub fn mean_of_estimates<'a>(estimates: impl Iterator<Item = &'a Estimate>) -> Estimate {
    let estimates: Vec<&Estimate> = estimates.collect();
    let sum: Option<f64> = estimates.iter().map(|estimate| estimate.value).sum();
    match sum {
        Some(sum) if !estimates.is_empty() => {
            let mean = sum / estimates.len() as f64;
            Estimate::new(mean, combined_interval(&estimates, mean))
        }
        _ => Estimate::undefined("a task has no score"),
    }
}

/// Adds in quadrature how far the intervals reach on each side of their values (Zou and Donner 2008).
fn combined_interval(estimates: &[&Estimate], mean: f64) -> Option<[f64; 2]> {
    let mut squares_below = 0.0;
    let mut squares_above = 0.0;
    for estimate in estimates {
        let value = estimate.value?;
        let [low, high] = estimate.ci?;
        squares_below += (low - value).powi(2);
        squares_above += (high - value).powi(2);
    }
    let count = estimates.len() as f64;
    Some([mean - squares_below.sqrt() / count, mean + squares_above.sqrt() / count])
}

/// The percentile bootstrap of the mean.
fn percentile_interval(clusters: &[Cluster], seed: u64) -> [f64; 2] {
    let cases = clusters.len();
    let mut random = seeded(seed);
    let mut means = Vec::with_capacity(RESAMPLES);
    for _ in 0..RESAMPLES {
        let resample = (0..cases).map(|_| &clusters[draw(&mut random, cases)]);
        means.push(pooled_mean(resample));
    }
    [quantile(&mut means, 0.025), quantile(&mut means, 0.975)]
}

/// Wilson's interval at the sample size that the variance implies.
pub fn score_interval(mean: f64, variance: f64, scale: Scale, cases: usize) -> [f64; 2] {
    let share = scale.to_share(mean);
    let effective_size = (share * (1.0 - share) * (scale.max - scale.min).powi(2) / variance).max(1.0);
    wilson(share, effective_size, t_975(cases)).map(|end| scale.at_share(end))
}

/// The interval when no spread was seen: up to Wilson's share of all cases could still lie anywhere on the scale.
pub fn interval_without_spread(value: f64, scale: Scale, cases: usize) -> [f64; 2] {
    let unseen_share = Z_975 * Z_975 / (cases as f64 + Z_975 * Z_975);
    let room_below = (value - scale.min).max(0.0);
    let room_above = (scale.max - value).max(0.0);
    [value - unseen_share * room_below, value + unseen_share * room_above]
}

/// Wilson's interval for a share of a sample, where `z` is the quantile that sets the confidence.
fn wilson(share: f64, size: f64, z: f64) -> [f64; 2] {
    let shrinkage = z * z / size;
    let centre = (share + shrinkage / 2.0) / (1.0 + shrinkage);
    let half_width = z * (share * (1.0 - share) / size + shrinkage / (4.0 * size)).sqrt() / (1.0 + shrinkage);
    [(centre - half_width).max(0.0), (centre + half_width).min(1.0)]
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE_TO_FIVE: Scale = Scale { min: 1.0, max: 5.0 };

    fn cases(scores: impl IntoIterator<Item = f64>, turns: f64) -> Vec<Cluster> {
        scores.into_iter().map(|score| Cluster { sum: score * turns, count: turns }).collect()
    }

    #[test]
    fn wilson_matches_newcombes_worked_example() {
        // The example is 81 of 263, in Newcombe 1998, Statistics in Medicine 17:857.
        let [low, high] = wilson(81.0 / 263.0, 263.0, Z_975);
        assert!((low - 0.2553).abs() < 5e-5 && (high - 0.3662).abs() < 5e-5);
    }

    #[test]
    fn equal_scores_still_get_an_interval_with_width() {
        let [low, high] = mean_interval(cases([5.0; 20], 3.0), ONE_TO_FIVE, 0).ci.unwrap();
        // By hand, the lower end is 5 - 4 * 3.8415 / 23.8415.
        assert!((low - 4.3555).abs() < 1e-4 && high == 5.0);
    }

    #[test]
    fn more_turns_of_the_same_cases_do_not_narrow_the_interval() {
        let scores = || (0..40).map(|case| f64::from(2 + case % 3));
        let interval = |turns| mean_interval(cases(scores(), turns), ONE_TO_FIVE, 0).ci.unwrap();
        let [low_with_one_turn, _] = interval(1.0);
        let [low_with_four_turns, _] = interval(4.0);
        assert!((low_with_one_turn - low_with_four_turns).abs() < 1e-9);
    }

    #[test]
    fn only_a_negative_mean_is_clipped_and_says_so() {
        let negative = clipped_mean_interval(cases([-0.5, 0.25], 1.0), -1.0, 0);
        assert_eq!(negative.value, Some(0.0));
        assert_eq!(negative.reason.as_deref(), Some("the mean is -0.1250, and is clipped to 0"));
        assert!(negative.is_clipped());
        assert!(!clipped_mean_interval(cases([-0.25, 0.5], 1.0), -1.0, 0).is_clipped());
    }

    #[test]
    fn no_scores_give_no_number() {
        assert_eq!(mean_interval(vec![Cluster::default()], ONE_TO_FIVE, 0).value, None);
    }
}
