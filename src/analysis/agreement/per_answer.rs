//! How close a judge comes to the humans on single answers.
//!
//! Figures that count levels (kappa, exact agreement and the confusion table) pool the raters' own scores. The others
//! use the raters' mean.

use serde::{Deserialize, Serialize};

use super::correlations::{CorrelationEstimates, FEWEST_PAIRS, ScorePair};
use super::joined::{DimensionScores, MatchedAnswer, NO_LEVELS};
use crate::stats::bootstrap::{Bootstrap, Cases, SIGNED_UNIT};
use crate::stats::correlation::{Correlations, Levels, Paired};
use crate::stats::reliability::KappaSums;
use crate::stats::{Estimate, Scale, clustered, mean_interval, settle};

/// Scores between the levels add rows to the confusion table. It is left out beyond this many rows for each level.
const MOST_ROWS_PER_LEVEL: usize = 4;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PerAnswer {
    #[serde(flatten)]
    pub correlations: CorrelationEstimates,
    pub kappa_quadratic: Estimate,
    pub exact: Estimate,
    pub within_one: Estimate,
    pub mean_error: Estimate,
}

/// How often each human score met each score of the judge, as `counts[human][judge]`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LevelConfusion {
    pub levels: Vec<f64>,
    pub counts: Vec<Vec<usize>>,
}

pub fn of(matches: &[MatchedAnswer], cases: &Cases, dimension: &DimensionScores, bootstrap: Bootstrap) -> PerAnswer {
    let pairs: Vec<(f64, f64)> = matches.iter().map(|matched| (matched.judge, matched.human)).collect();
    let paired = Paired::new(&pairs, &cases.of_row);
    let mut sums_by_case = vec![KappaSums::default(); cases.count];
    for (matched, &case) in matches.iter().zip(&cases.of_row) {
        for given in matched.humans {
            sums_by_case[case].add(matched.judge, given.score);
        }
    }
    let [spearman, pearson, kendall, kappa_quadratic] = bootstrap.estimates(cases.count, SIGNED_UNIT, |weights| {
        let mut all = KappaSums::default();
        for (&sums, &weight) in sums_by_case.iter().zip(weights) {
            all.merge(sums, weight);
        }
        let Correlations { spearman, pearson, kendall } = paired.weighted(weights).correlations(FEWEST_PAIRS);
        [spearman, pearson, kendall, all.kappa()]
    });

    let errors = clustered(matches.iter().map(|matched| (matched.answer.case, matched.error())));
    PerAnswer {
        correlations: CorrelationEstimates { spearman, pearson, kendall },
        kappa_quadratic,
        exact: share_within(0.0, matches, dimension, bootstrap.seed),
        within_one: share_within(1.0, matches, dimension, bootstrap.seed),
        mean_error: mean_interval(errors, dimension.scale.of_differences(), bootstrap.seed),
    }
}

/// The share of the raters' scores that the judge is no further from than `distance`.
fn share_within(distance: f64, matches: &[MatchedAnswer], dimension: &DimensionScores, seed: u64) -> Estimate {
    if dimension.step.is_none() {
        return Estimate::undefined(NO_LEVELS);
    }
    let hits = pooled(matches).map(|pair| {
        let is_within = settle((pair.checked - pair.against).abs()) <= distance;
        (pair.case, if is_within { 1.0 } else { 0.0 })
    });
    mean_interval(clustered(hits), Scale::SHARE, seed)
}

pub fn confusion(matches: &[MatchedAnswer], dimension: &DimensionScores) -> Option<LevelConfusion> {
    let scale_levels = dimension.levels()?;
    let most_rows = MOST_ROWS_PER_LEVEL * scale_levels.len();
    let scores = pooled(matches).flat_map(|pair| [pair.against, pair.checked]);
    // The scale's own levels follow the scores, so that a level which nobody used has its row too.
    let levels = Levels::new(scores.chain(scale_levels));
    let rows = levels.values.len();
    if rows > most_rows {
        return None;
    }
    let mut counts = vec![vec![0; rows]; rows];
    let (pairs, _) = levels.of_row.as_chunks();
    for &[human, judge] in pairs.iter().take(pooled(matches).count()) {
        counts[human][judge] += 1;
    }
    Some(LevelConfusion { levels: levels.values, counts })
}

/// The judge's score against each single rater's.
fn pooled<'a>(matches: &'a [MatchedAnswer]) -> impl Iterator<Item = ScorePair> + 'a {
    matches.iter().flat_map(|matched| {
        let case = matched.answer.case;
        matched.humans.iter().map(move |given| ScorePair { case, checked: matched.judge, against: given.score })
    })
}
