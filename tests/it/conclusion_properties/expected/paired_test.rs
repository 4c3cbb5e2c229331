//! The test of a difference with the case as the unit, and Holm's correction.

use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::leaderboard::{Entry, Fill};
use super::{mean, rounded};

pub const ALPHA: f64 = 0.05;

/// The first model's scores less the second's, on one task.
pub struct Difference {
    pub mean: f64,
    cases: usize,
    differing_cases: usize,
    /// The variance of the mean, which takes two cases.
    variance: Option<f64>,
}

impl Difference {
    /// There is none if no question has a score on both sides.
    pub fn between(first: &Entry, first_fill: Fill, second: &Entry, second_fill: Fill) -> Option<Self> {
        let mut by_case: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        for question in first.scores.keys() {
            if let (Some(own), Some(other)) = (first.score(question, first_fill), second.score(question, second_fill)) {
                by_case.entry(&question.case).or_default().push(own - other);
            }
        }
        let mean = mean(by_case.values().flatten().copied())?;
        let cases = by_case.len();
        let questions = by_case.values().flatten().count() as f64;
        let mut squares = 0.0;
        let mut differing_cases = 0;
        for differences in by_case.values() {
            let sum: f64 = differences.iter().sum();
            squares += (sum - mean * differences.len() as f64).powi(2);
            differing_cases += usize::from(rounded(sum) != 0.0);
        }
        let variance = (cases > 1).then(|| squares * cases as f64 / (cases - 1) as f64 / questions.powi(2));
        Some(Self { mean, cases, differing_cases, variance })
    }
}

/// The two-sided p of the mean of the tasks' differences. For one task, Satterthwaite's degrees of freedom are its
/// cases less one. A task with one case allows no test.
pub fn p_value(tasks: &[Difference]) -> Option<f64> {
    let mut variance_sum = 0.0;
    let mut satterthwaite_divisor = 0.0;
    for task in tasks {
        let variance = task.variance?;
        variance_sum += variance;
        satterthwaite_divisor += variance.powi(2) / (task.cases - 1) as f64;
    }
    let difference_sum: f64 = tasks.iter().map(|task| task.mean).sum();
    if rounded(difference_sum) == 0.0 {
        return Some(1.0);
    }
    let differing_cases: usize = tasks.iter().map(|task| task.differing_cases).sum();
    let all_lean_one_way = 2.0 * 0.5_f64.powi(differing_cases as i32);
    if rounded(variance_sum) == 0.0 {
        return Some(all_lean_one_way.min(1.0));
    }
    let freedom = rounded(variance_sum.powi(2) / satterthwaite_divisor).floor();
    let tail = StudentsT::new(0.0, 1.0, freedom).unwrap().sf(difference_sum.abs() / variance_sum.sqrt());
    Some((2.0 * tail).max(all_lean_one_way).min(1.0))
}

/// The corrected value of `p`, which is one of `family`.
pub fn holm(p: f64, family: &[f64]) -> f64 {
    let mut corrected: f64 = 0.0;
    for smaller in family.iter().filter(|other| **other <= p) {
        let not_yet_rejected = family.iter().filter(|other| *other >= smaller).count();
        corrected = corrected.max(smaller * not_yet_rejected as f64);
    }
    corrected.min(1.0)
}
