//! The alternative annotator test (Calderon, Reichart and Dror 2025): could the judge stand in for a rater?

use serde::{Deserialize, Serialize};

use super::study::Match;
use crate::stats::settle;
use crate::stats::significance::{below, rejected_by_fdr};

const FEWEST_ITEMS: usize = 30;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AltTest {
    /// The share of raters that the judge can replace. The test is passed from one half.
    pub winning_rate: Option<f64>,
    /// How often the judge is at least as close to the other raters as the one left out.
    pub advantage: Option<f64>,
    pub passed: Option<bool>,
    pub epsilon: f64,
    /// The raters with enough shared answers to be tested.
    pub raters: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

pub fn run(matches: &[Match], raters: usize, epsilon: f64) -> AltTest {
    let mut p_values = Vec::new();
    let mut advantages = 0.0;
    for left_out in 0..raters {
        // Whether the rater wins and whether the judge does; a tie is a win for both.
        let duel = |it: &Match| {
            let own = it.humans.iter().find(|(rater, _)| *rater == left_out).filter(|_| it.humans.len() >= 2)?.1;
            let rest = || it.humans.iter().filter(|(rater, _)| *rater != left_out);
            let distance = |score: f64| settle(rest().map(|(_, other)| (score - other).powi(2)).sum());
            Some((f64::from(distance(own) <= distance(it.judge)), f64::from(distance(it.judge) <= distance(own))))
        };
        let duels: Vec<(f64, f64)> = matches.iter().filter_map(duel).collect();
        if duels.len() >= FEWEST_ITEMS {
            p_values.push(below(&duels.iter().map(|(rater, judge)| rater - judge).collect::<Vec<_>>(), epsilon));
            advantages += duels.iter().map(|(_, judge)| judge).sum::<f64>() / duels.len() as f64;
        }
    }
    let tested = p_values.len();
    let share = |sum: f64| (tested > 0).then(|| sum / tested as f64);
    let winning_rate = share(rejected_by_fdr(p_values) as f64);
    AltTest {
        winning_rate,
        advantage: share(advantages),
        passed: winning_rate.map(|rate| rate >= 0.5),
        epsilon,
        raters: tested,
        reason: (tested == 0)
            .then(|| format!("no rater shares {FEWEST_ITEMS} answers with another rater and the judge")),
    }
}
