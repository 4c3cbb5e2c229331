//! Tests of differences, and corrections for making many.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::interval::{Cluster, mean_of, variance_of_mean};
use super::settle;

pub const ALPHA: f64 = 0.05;

/// Whether paired differences average 0: a t-test with the case as the unit. `None` for fewer than two cases.
pub fn paired_test(differences: &[Cluster]) -> Option<f64> {
    (differences.len() >= 2).then(|| {
        let mean = mean_of(differences.iter());
        let differing = differences.iter().filter(|case| settle(case.sum) != 0.0).count();
        two_sided(mean, variance_of_mean(differences, mean), differences.len(), differing)
    })
}

/// Never less than the chance that all `differing` cases lean one way, which a t-test on few cases would claim.
pub(super) fn two_sided(value: f64, variance: f64, cases: usize, differing: usize) -> f64 {
    if settle(value) == 0.0 {
        return 1.0;
    }
    let by_signs = (1.0 - differing as f64).exp2();
    (2.0 * lower_tail(-value.abs(), variance, cases)).max(by_signs).min(1.0)
}

/// The one-sided p-value of a one-sample t-test that the mean is below `bound`.
pub fn below(values: &[f64], bound: f64) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0) / count;
    lower_tail(mean - bound, variance, values.len())
}

fn lower_tail(value: f64, variance: f64, count: usize) -> f64 {
    match StudentsT::new(0.0, 1.0, count.saturating_sub(1) as f64) {
        Ok(t) if variance > 1e-24 => t.cdf(value / variance.sqrt()),
        Ok(_) if value < 0.0 => 0.0,
        _ => 1.0,
    }
}

/// Holm's (1979) adjusted p-values. Tests that could not be made do not count.
pub fn holm(p_values: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut order: Vec<(f64, usize)> = p_values.iter().zip(0..).filter_map(|(p, at)| Some(((*p)?, at))).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut adjusted = vec![None; p_values.len()];
    let mut highest: f64 = 0.0;
    for (rank, &(p, at)) in order.iter().enumerate() {
        highest = highest.max(p * (order.len() - rank) as f64);
        adjusted[at] = Some(highest.min(1.0));
    }
    adjusted
}

/// How many hypotheses Benjamini and Yekutieli's (2001) procedure rejects.
pub fn rejected_by_fdr(mut p_values: Vec<f64>) -> usize {
    p_values.sort_by(f64::total_cmp);
    let count = p_values.len() as f64;
    let harmonic: f64 = (1..=p_values.len()).map(|rank| 1.0 / rank as f64).sum();
    (1..=p_values.len()).rfind(|&rank| p_values[rank - 1] <= rank as f64 / count * ALPHA / harmonic).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn singles(differences: &[f64]) -> Vec<Cluster> {
        differences.iter().map(|&sum| Cluster { sum, count: 1.0 }).collect()
    }

    #[test]
    fn the_paired_test_matches_students_sleep_data() {
        // Student 1908: t = 4.06 on 9 degrees of freedom gives 0.0028, and nine differences of one sign 2/512.
        let sleep = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4];
        assert_eq!(paired_test(&singles(&sleep)), Some(2.0 / 512.0));
        assert!((below(&sleep.map(|hours| -hours), 0.0) - 0.002_833 / 2.0).abs() < 1e-6);
    }

    #[test]
    fn differences_without_spread_have_a_p_value() {
        assert_eq!(paired_test(&singles(&[0.0; 5])), Some(1.0));
        assert_eq!(paired_test(&singles(&[1.0; 5])), Some(2.0 / 32.0));
        assert_eq!(paired_test(&singles(&[1.0])), None);
    }

    #[test]
    fn corrections_match_sums_done_by_hand() {
        assert_eq!(holm(&[Some(0.04), None, Some(0.01), Some(0.03)]), [Some(0.06), None, Some(0.03), Some(0.06)]);
        // The thresholds are 0.0091, 0.0182 and 0.0273.
        assert_eq!(rejected_by_fdr(vec![0.03, 0.01, 0.018]), 2);
    }
}
