//! Correlations with intervals from resampling cases, alone and one beside another.

use serde::{Deserialize, Serialize};

use super::joined::{DimensionScores, JoinedRatings};
use crate::stats::Estimate;
use crate::stats::bootstrap::{Bootstrap, Cases, SIGNED_UNIT};
use crate::stats::correlation::Paired;

/// A correlation of fewer pairs than this is undefined, except within one question.
pub const FEWEST_PAIRS: usize = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CorrelationEstimates {
    pub spearman: Estimate,
    pub pearson: Estimate,
    pub kendall: Estimate,
}

/// One answer's score, and the score that it is checked against.
pub struct ScorePair {
    pub case: usize,
    pub checked: f64,
    pub against: f64,
}

/// The rows must be sorted by case.
pub fn spearman(rows: &[ScorePair], bootstrap: Bootstrap) -> Estimate {
    let cases = Cases::new(rows.iter().map(|row| row.case));
    let pairs: Vec<(f64, f64)> = rows.iter().map(|row| (row.checked, row.against)).collect();
    let paired = Paired::new(&pairs, &cases.of_row);
    let [estimate] = bootstrap.estimates(cases.count, SIGNED_UNIT, |weights| [paired.weighted(weights).spearman()]);
    estimate
}

/// One answer's values of two variables, and of a third that both are correlated with.
pub struct ContrastRow {
    pub case: usize,
    pub first: f64,
    pub second: f64,
    pub common: f64,
}

/// Two Spearman correlations with one common variable, resampled together.
pub struct Contrast {
    pub first: Estimate,
    pub second: Estimate,
    pub difference: Estimate,
    pub p: Option<f64>,
}

/// The rows must be sorted by case.
pub fn contrast(rows: &[ContrastRow], bootstrap: Bootstrap) -> Contrast {
    let cases = Cases::new(rows.iter().map(|row| row.case));
    let paired_with_common = |variable: fn(&ContrastRow) -> f64| {
        let pairs: Vec<(f64, f64)> = rows.iter().map(|row| (variable(row), row.common)).collect();
        Paired::new(&pairs, &cases.of_row)
    };
    let first_pairs = paired_with_common(|row| row.first);
    let second_pairs = paired_with_common(|row| row.second);
    let mut draws = bootstrap.run(cases.count, |weights| {
        let first = first_pairs.weighted(weights).spearman();
        let second = second_pairs.weighted(weights).spearman();
        let difference = first.and_then(|first| Ok(first - second?));
        [first, second, difference]
    });
    let [first, second, difference] = &mut draws[..] else { unreachable!("three figures were drawn") };
    Contrast {
        first: first.estimate(SIGNED_UNIT),
        second: second.estimate(SIGNED_UNIT),
        difference: difference.estimate(SIGNED_UNIT.of_differences()),
        p: difference.p_value(),
    }
}

/// The answers that have a score from the humans and from both ways of scoring, which take an answer's position.
pub fn rows_against_humans(
    joined: &JoinedRatings,
    dimension: &DimensionScores,
    first: impl Fn(usize) -> Option<f64>,
    second: impl Fn(usize) -> Option<f64>,
) -> Vec<ContrastRow> {
    let row_of = |answer: usize| {
        Some(ContrastRow {
            case: joined.answers[answer].case,
            first: first(answer)?,
            second: second(answer)?,
            common: dimension.human_mean(answer)?,
        })
    };
    (0..joined.answers.len()).filter_map(row_of).collect()
}
