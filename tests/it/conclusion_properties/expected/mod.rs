//! The conclusions that the manual promises, worked out from the runs' items with none of the product's code.

pub mod best_model;
pub mod counts;
pub mod judge;
pub mod leaderboard;
pub mod paired_test;

use best_model::Contest;
use counts::Counts;
use judge::Trust;
use leaderboard::Leaderboard;

pub struct Expected<'a> {
    pub boards: &'a [Leaderboard<'a>],
    pub contests: Vec<Contest<'a>>,
    pub judges: Vec<Trust<'a>>,
    pub counts: Counts<'a>,
}

impl<'a> Expected<'a> {
    pub fn of(boards: &'a [Leaderboard<'a>]) -> Self {
        let judges = boards.iter().filter(|board| board.setup.kind.is_judged()).map(Trust::of).collect();
        Self { boards, contests: best_model::contests(boards), judges, counts: Counts::of(boards) }
    }
}

/// Figures are compared at 10 decimals.
pub fn rounded(figure: f64) -> f64 {
    (figure * 1e10).round() / 1e10
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.into_iter().collect();
    if values.is_empty() { None } else { Some(values.iter().sum::<f64>() / values.len() as f64) }
}
