//! Sets two judges side by side on the answers of one part that both have scored.

use serde::Serialize;

use super::split::{Part, Rating, as_pairs, matched_in};
use crate::stats::Estimate;
use crate::stats::bootstrap::{Bootstrap, Cases, Figure, SIGNED_UNIT};
use crate::stats::correlation::{FIRST_IS_CONSTANT, Paired};
use crate::stats::significance::{Contrast, is_beyond_chance};

/// How well a judge agrees with people on one part.
#[derive(Debug, Clone, Serialize)]
pub struct PartFigures {
    pub spearman: Estimate,
    /// The answers that the figure rests on, and those that the part has.
    pub scored: usize,
    pub total: usize,
}

pub struct Comparison {
    pub challenger: PartFigures,
    pub incumbent: PartFigures,
    /// The challenger's Spearman minus the incumbent's.
    pub difference: Estimate,
    pub cases: usize,
    contrast: Option<Contrast>,
}

impl Comparison {
    pub fn p_value(&self) -> Option<f64> {
        self.contrast.map(Contrast::p_value)
    }

    /// Every look at the held-out part is one more chance of a lucky result, which Bonferroni's rule allows for.
    pub fn p_value_after(&self, uses: usize) -> Option<f64> {
        Some((self.p_value()? * uses as f64).min(1.0))
    }

    pub fn shows_an_improvement(&self, uses: usize) -> bool {
        self.difference.ci.is_some_and(|[low, _]| low > 0.0) && is_beyond_chance(self.p_value_after(uses))
    }

    /// No allowance is made for earlier looks, since a false alarm only keeps the current judge.
    pub fn shows_a_loss(&self) -> bool {
        self.difference.ci.is_some_and(|[_, high]| high < 0.0) && is_beyond_chance(self.p_value())
    }

    pub(super) fn leads_by_a_standard_error(&self) -> bool {
        self.contrast.is_some_and(Contrast::is_a_standard_error_above_zero)
    }
}

/// Both correlations are taken on the same resamples of cases.
pub fn compare(
    part: Part,
    ratings: &[Rating],
    challenger: &[Option<f64>],
    incumbent: &[Option<f64>],
    bootstrap: Bootstrap,
) -> Comparison {
    let challengers = matched_in(part, ratings, &where_both_scored(challenger, incumbent));
    let incumbents = matched_in(part, ratings, &where_both_scored(incumbent, challenger));
    let cases = Cases::new(challengers.iter().map(|answer| answer.case));
    let challengers_pairs = Paired::new(&as_pairs(&challengers), &cases.of_row);
    let incumbents_pairs = Paired::new(&as_pairs(&incumbents), &cases.of_row);
    let mut draws = bootstrap.run(cases.count, |weights| {
        let first = challengers_pairs.weighted(weights).spearman();
        let second = incumbents_pairs.weighted(weights).spearman();
        [first, second, difference(first, second)]
    });
    let [first, second, difference] = &mut draws[..] else { unreachable!("three figures were drawn") };

    let total = ratings.iter().filter(|rating| rating.part == part).count();
    let figures = |spearman| PartFigures { spearman, scored: challengers.len(), total };
    Comparison {
        challenger: figures(first.estimate(SIGNED_UNIT)),
        incumbent: figures(second.estimate(SIGNED_UNIT)),
        difference: difference.estimate(SIGNED_UNIT.of_differences()),
        cases: cases.count,
        contrast: difference.contrast(),
    }
}

fn where_both_scored(own: &[Option<f64>], other: &[Option<f64>]) -> Vec<Option<f64>> {
    own.iter().zip(other).map(|(&own, other)| other.and(own)).collect()
}

fn difference(first: Figure, second: Figure) -> Figure {
    Ok(zero_if_flat(first)? - zero_if_flat(second)?)
}

/// A judge that gives every answer the same score has no correlation. It tells as little as noise does.
fn zero_if_flat(spearman: Figure) -> Figure {
    if spearman == Err(FIRST_IS_CONSTANT) { Ok(0.0) } else { spearman }
}
