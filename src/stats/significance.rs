//! Tests of differences, and corrections for making many.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::cluster::{Cluster, pooled_mean, variance_of_mean};
use super::rounding::settle;

/// The level of significance.
pub const ALPHA: f64 = 0.05;

/// A variance up to this is only the rounding error of equal values.
const NEGLIGIBLE_VARIANCE: f64 = 1e-24;
/// This keeps a whole number from being rounded down to the one below for its last bits.
const ROUNDING_ALLOWANCE: f64 = 1e-6;

/// A test that could not be made shows nothing.
pub fn is_beyond_chance(p_value: Option<f64>) -> bool {
    p_value.is_some_and(|p_value| p_value < ALPHA)
}

/// A difference between two models, with what its test needs.
#[derive(Debug, Clone, Copy)]
pub struct Contrast {
    pub(super) value: f64,
    pub(super) variance: f64,
    /// The t-test has one degree of freedom less than this.
    pub(super) cases: usize,
    pub(super) differing_cases: usize,
}

impl Contrast {
    pub fn is_a_standard_error_above_zero(self) -> bool {
        self.value > self.variance.sqrt()
    }

    /// The mean of paired differences, with the case as the unit. It needs two cases.
    pub fn of_cases(differences: &[Cluster]) -> Option<Self> {
        if differences.len() < 2 {
            return None;
        }
        let value = pooled_mean(differences);
        let differing_cases = differences.iter().filter(|case| settle(case.sum) != 0.0).count();
        Some(Self { value, variance: variance_of_mean(differences, value), cases: differences.len(), differing_cases })
    }

    /// The mean of independent differences, with Satterthwaite's (1946) degrees of freedom, rounded down.
    pub fn mean_of(parts: &[Self]) -> Self {
        let count = parts.len() as f64;
        let variances: f64 = parts.iter().map(|part| part.variance).sum();
        let mut cases = parts.iter().map(|part| part.cases).sum();
        if variances > NEGLIGIBLE_VARIANCE {
            let spread: f64 = parts.iter().map(|part| part.variance.powi(2) / (part.cases - 1) as f64).sum();
            cases = 1 + (variances.powi(2) / spread + ROUNDING_ALLOWANCE) as usize;
        }
        Self {
            value: parts.iter().map(|part| part.value).sum::<f64>() / count,
            variance: variances / count.powi(2),
            cases,
            differing_cases: parts.iter().map(|part| part.differing_cases).sum(),
        }
    }

    /// The p-value of a t-test for the difference being 0. It is never less than the chance that all the differing
    /// cases lean one way, although a t-test on few cases would claim less.
    pub fn p_value(self) -> f64 {
        if settle(self.value) == 0.0 {
            return 1.0;
        }
        let by_t_test = 2.0 * lower_tail(-self.value.abs(), self.variance, self.cases);
        by_t_test.max(least_p_value(self.differing_cases)).min(1.0)
    }
}

/// The p-value for paired differences averaging 0, by a t-test with the case as the unit. It needs two cases.
pub fn paired_test(differences: &[Cluster]) -> Option<f64> {
    Contrast::of_cases(differences).map(Contrast::p_value)
}

/// The chance that this many cases all lean one way. No paired test on them gives less.
pub fn least_p_value(cases: usize) -> f64 {
    (1.0 - cases as f64).exp2()
}

/// The one-sided p-value of a one-sample t-test that the mean is below `bound`.
pub fn below(values: &[f64], bound: f64) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    lower_tail(mean - bound, squares / (count - 1.0) / count, values.len())
}

/// The chance that an estimate from `count` units is at most `value` when the truth is 0.
fn lower_tail(value: f64, variance: f64, count: usize) -> f64 {
    let degrees_of_freedom = count.saturating_sub(1) as f64;
    let Ok(distribution) = StudentsT::new(0.0, 1.0, degrees_of_freedom) else {
        return 1.0;
    };
    if variance > NEGLIGIBLE_VARIANCE {
        return distribution.cdf(value / variance.sqrt());
    }
    // Without spread, the sign alone decides.
    if value < 0.0 { 0.0 } else { 1.0 }
}

/// Holm's (1979) adjusted p-values. Tests that could not be made do not count.
pub fn holm(p_values: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut ascending = Vec::new();
    for (test, p_value) in p_values.iter().enumerate() {
        if let Some(p_value) = *p_value {
            ascending.push((test, p_value));
        }
    }
    ascending.sort_by(|(_, a), (_, b)| a.total_cmp(b));

    let mut adjusted = vec![None; p_values.len()];
    let mut highest: f64 = 0.0;
    for (rank, &(test, p_value)) in ascending.iter().enumerate() {
        let tests_left = ascending.len() - rank;
        highest = highest.max(p_value * tests_left as f64);
        adjusted[test] = Some(highest.min(1.0));
    }
    adjusted
}

/// How many hypotheses Benjamini and Yekutieli's (2001) procedure rejects.
pub fn rejected_by_fdr(mut p_values: Vec<f64>) -> usize {
    p_values.sort_by(f64::total_cmp);
    let count = p_values.len();
    let harmonic_sum: f64 = (1..=count).map(|rank| 1.0 / rank as f64).sum();
    let threshold = |rank: usize| rank as f64 / count as f64 * ALPHA / harmonic_sum;
    (1..=count).rfind(|&rank| p_values[rank - 1] <= threshold(rank)).unwrap_or(0)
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
    fn a_mean_of_differences_has_satterthwaites_degrees_of_freedom() {
        // (1 + 3)² / (1²/4 + 3²/9) = 12.8 degrees of freedom, and the mean 2.179 has a standard error of √4 / 2 = 1.
        // Tables give 2.179 as the two-sided 5% point for 12.
        let part = |value, variance, cases| Contrast { value, variance, cases, differing_cases: cases };
        let mean = Contrast::mean_of(&[part(2.0, 1.0, 5), part(2.358, 3.0, 10)]);
        assert!((mean.p_value() - 0.05).abs() < 1e-4, "{mean:?}");
    }

    #[test]
    fn corrections_match_sums_done_by_hand() {
        assert_eq!(holm(&[Some(0.04), None, Some(0.01), Some(0.03)]), [Some(0.06), None, Some(0.03), Some(0.06)]);
        // The thresholds are 0.0091, 0.0182 and 0.0273.
        assert_eq!(rejected_by_fdr(vec![0.03, 0.01, 0.018]), 2);
    }
}
