//! The 95% interval of a mean on a bounded scale, when scores come in cases.
//!
//! It is the wider, at each end, of a percentile bootstrap over cases (Efron 1979) and Wilson's (1927) score interval
//! at the effective sample size (Kish 1965). The bootstrap alone is too short near the top of a scale, where
//! judges' scores often sit, and has no width at all when every score is the same.

use super::{Estimate, Scale, draw, quantile, seeded, settle, t_975};

const RESAMPLES: usize = 2000;

/// Beyond this the two intervals agree to the digits shown, and resampling only costs time.
const MOST_CASES_RESAMPLED: usize = 5000;

const Z_975: f64 = 1.959_963_984_540_054;

/// The scores of one case.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cluster {
    pub sum: f64,
    pub count: f64,
}

impl Cluster {
    pub fn merge(&mut self, other: Self) {
        self.sum += other.sum;
        self.count += other.count;
    }

    pub fn add(&mut self, score: f64) {
        self.sum += score;
        self.count += 1.0;
    }
}

/// For shares, and wherever resampling would cost more than it adds: Wilson's interval alone.
pub fn ratio_interval(clusters: &[Cluster], scale: Scale) -> Estimate {
    let cases = clusters.iter().filter(|cluster| cluster.count > 0.0).count();
    let mean = mean_of(clusters.iter());
    if cases == 0 {
        return Estimate::undefined("there is nothing to count");
    }
    let is_yes_or_no =
        scale == Scale::SHARE && clusters.iter().all(|it| it.count <= 1.0 && (it.sum == 0.0 || it.sum == it.count));
    let ci = match if is_yes_or_no { 0.0 } else { variance_of_mean(clusters, mean) } {
        _ if !scale.contains(mean) => None,
        _ if is_yes_or_no => Some(wilson(mean, cases as f64, Z_975)),
        ..1e-20 => Some(without_spread(mean, scale, cases)),
        variance => Some(score_interval(mean, variance, scale, cases)),
    };
    Estimate::new(mean, ci.map(|[low, high]| [low.min(mean), high.max(mean)]))
}

/// The weighted mean of independent shares, each given as weight, share and sample size.
pub fn mean_of_shares(strata: &[(f64, f64, f64)]) -> Estimate {
    let weights: f64 = strata.iter().map(|stratum| stratum.0).sum();
    if strata.is_empty() {
        return Estimate::undefined("nothing was scored");
    }
    let mean = strata.iter().map(|(weight, share, _)| weight * share).sum::<f64>() / weights;
    // Kish's effective size, which allows for a small stratum weighing as much as a large one.
    let size = 1.0 / strata.iter().map(|(weight, _, size)| (weight / weights).powi(2) / size).sum::<f64>();
    let [low, high] = wilson(mean.clamp(0.0, 1.0), size, Z_975);
    Estimate::new(mean, Some([low.min(mean), high.max(mean)]))
}

/// The mean of independent estimates, with their intervals' reaches added in quadrature (Zou and Donner 2008).
pub fn mean_of_estimates<'a>(estimates: impl Iterator<Item = &'a Estimate>) -> Estimate {
    let all: Vec<&Estimate> = estimates.collect();
    let count = all.len() as f64;
    let Some(mean) = all.iter().map(|it| it.value).sum::<Option<f64>>().filter(|_| count > 0.0).map(|sum| sum / count)
    else {
        return Estimate::undefined("a task has no score");
    };
    let reach = |end: usize| {
        Some(all.iter().map(|it| Some((it.ci?[end] - it.value?).powi(2))).sum::<Option<f64>>()?.sqrt() / count)
    };
    Estimate::new(mean, reach(0).zip(reach(1)).map(|(below, above)| [mean - below, mean + above]))
}

impl FromIterator<f64> for Cluster {
    fn from_iter<I: IntoIterator<Item = f64>>(scores: I) -> Self {
        let mut cluster = Self::default();
        scores.into_iter().for_each(|score| cluster.add(score));
        cluster
    }
}

/// Gathers scores that are sorted by their case.
pub fn clustered<C: PartialEq>(scores: impl Iterator<Item = (C, f64)>) -> Vec<Cluster> {
    let mut clusters: Vec<(C, Cluster)> = Vec::new();
    for (case, score) in scores {
        match clusters.last_mut() {
            Some((last, cluster)) if *last == case => cluster.add(score),
            _ => clusters.push((case, Cluster { sum: score, count: 1.0 })),
        }
    }
    clusters.into_iter().map(|(_, cluster)| cluster).collect()
}

pub fn mean_interval(mut clusters: Vec<Cluster>, scale: Scale, seed: u64) -> Estimate {
    clusters.retain(|cluster| cluster.count > 0.0);
    if clusters.is_empty() {
        return Estimate::undefined("nothing was scored");
    }
    // Sorted, so that the order of rows changes neither the sum nor the draws.
    clusters.sort_unstable_by(|a, b| settle(a.sum).total_cmp(&settle(b.sum)).then(a.count.total_cmp(&b.count)));
    let mean = mean_of(clusters.iter()).clamp(scale.min, scale.max);
    let cases = clusters.len();
    let variance = variance_of_mean(&clusters, mean);
    if variance < 1e-20 {
        return Estimate::new(mean, Some(without_spread(mean, scale, cases)));
    }
    let [mut low, mut high] = score_interval(mean, variance, scale, cases);
    if cases <= MOST_CASES_RESAMPLED {
        let mut random = seeded(seed);
        let mut means: Vec<f64> =
            (0..RESAMPLES).map(|_| mean_of((0..cases).map(|_| &clusters[draw(&mut random, cases)]))).collect();
        low = low.min(quantile(&mut means, 0.025));
        high = high.max(quantile(&mut means, 0.975));
    }
    Estimate::new(mean, Some([low.max(scale.min), high.min(scale.max)]))
}

/// For scores from `lowest` to 1 whose mean is reported from 0 to 1.
pub fn clipped_mean_interval(clusters: Vec<Cluster>, lowest: f64, seed: u64) -> Estimate {
    let least_width = without_spread(0.0, Scale::SHARE, clusters.len())[1];
    let Estimate { value, ci, reason } = mean_interval(clusters, Scale { min: lowest, max: 1.0 }, seed);
    let ci = ci.map(|[low, high]| [low.max(0.0), if high > 0.0 { high } else { least_width }]);
    let clipped = value.filter(|mean| *mean < 0.0).map(|mean| format!("the mean is {mean:.4}, and is clipped to 0"));
    Estimate { value: value.map(|mean| mean.max(0.0)), ci, reason: reason.or(clipped) }
}

/// Wilson's interval at the sample size that the variance implies.
pub(super) fn score_interval(mean: f64, variance: f64, scale: Scale, cases: usize) -> [f64; 2] {
    let share = scale.to_share(mean);
    let effective = (share * (1.0 - share) * (scale.max - scale.min).powi(2) / variance).max(1.0);
    wilson(share, effective, t_975(cases)).map(|end| scale.at_share(end))
}

/// No spread was seen, but up to Wilson's share of all cases could lie anywhere on the scale.
pub(super) fn without_spread(value: f64, scale: Scale, cases: usize) -> [f64; 2] {
    let unseen = Z_975 * Z_975 / (cases as f64 + Z_975 * Z_975);
    [value - unseen * (value - scale.min).max(0.0), value + unseen * (scale.max - value).max(0.0)]
}

pub(super) fn mean_of<'a>(clusters: impl Iterator<Item = &'a Cluster>) -> f64 {
    let (sum, count) = clusters.fold((0.0, 0.0), |(sum, count), cluster| (sum + cluster.sum, count + cluster.count));
    sum / count
}

/// The cluster-robust variance of a ratio estimator (Cochran 1977, section 9A.1).
pub(super) fn variance_of_mean(clusters: &[Cluster], mean: f64) -> f64 {
    let cases = clusters.len() as f64;
    let total: f64 = clusters.iter().map(|cluster| cluster.count).sum();
    let squares: f64 = clusters.iter().map(|cluster| (cluster.sum - mean * cluster.count).powi(2)).sum();
    if clusters.len() < 2 { 0.0 } else { squares * cases / (cases - 1.0) / (total * total) }
}

fn wilson(share: f64, size: f64, z: f64) -> [f64; 2] {
    let pull = z * z / size;
    let centre = (share + pull / 2.0) / (1.0 + pull);
    let half = z * (share * (1.0 - share) / size + pull / (4.0 * size)).sqrt() / (1.0 + pull);
    [(centre - half).max(0.0), (centre + half).min(1.0)]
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
        // Newcombe 1998, Statistics in Medicine 17:857, 81 of 263.
        let [low, high] = wilson(81.0 / 263.0, 263.0, Z_975);
        assert!((low - 0.2553).abs() < 5e-5 && (high - 0.3662).abs() < 5e-5);
    }

    #[test]
    fn equal_scores_still_get_an_interval_with_width() {
        let [low, high] = mean_interval(cases([5.0; 20], 3.0), ONE_TO_FIVE, 0).ci.unwrap();
        // 5 - 4 * 3.8415 / 23.8415
        assert!((low - 4.3555).abs() < 1e-4 && high == 5.0);
    }

    #[test]
    fn more_turns_of_the_same_cases_do_not_narrow_the_interval() {
        let scores = || (0..40).map(|case| f64::from(2 + case % 3));
        let interval = |turns| mean_interval(cases(scores(), turns), ONE_TO_FIVE, 0).ci.unwrap();
        assert!((interval(1.0)[0] - interval(4.0)[0]).abs() < 1e-9);
    }

    #[test]
    fn no_scores_give_no_number() {
        assert_eq!(mean_interval(vec![Cluster::default()], ONE_TO_FIVE, 0).value, None);
    }
}
