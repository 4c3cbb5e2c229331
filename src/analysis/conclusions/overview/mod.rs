//! Models by evaluations, with harm and cost. No figure here combines the scores of two evaluations.

mod cost;
mod evaluation;
mod rows;

pub use cost::Cost;
pub use evaluation::{Entry, Evaluation};
pub use rows::ModelRow;
use serde::Serialize;

use super::best::BestModel;
use super::leaderboard::Leaderboard;
use super::presentation::Presentation;
use super::suite::SuiteBoard;
use crate::analysis::score::Scored;

#[derive(Debug, Serialize)]
pub struct Overview {
    /// They are in the order in which their runs were given.
    pub evaluations: Vec<Evaluation>,
    pub models: Vec<ModelRow>,
}

impl Overview {
    /// One evaluation needs no overview, unless it is to show the user's names. `best` has the conclusion of each
    /// suite, and then of each leaderboard.
    pub(super) fn of(
        runs: &[Scored],
        suites: &[SuiteBoard],
        boards: &[Leaderboard],
        best: &[BestModel],
        presentation: &Presentation,
    ) -> Option<Self> {
        let mut columns = Vec::new();
        for (position, suite) in suites.iter().enumerate() {
            columns.push(evaluation::of_suite(suite, boards, best, position, presentation));
        }
        for (position, board) in boards.iter().enumerate() {
            if !board.is_in_a_suite() {
                columns.push(evaluation::of_task(board, best, suites.len() + position, presentation));
            }
        }
        if columns.is_empty() || (columns.len() == 1 && !presentation.has_names()) {
            return None;
        }
        columns.sort_by_key(|column| {
            runs.iter().position(|run| column.evaluation.runs.iter().any(|name| name == run.name))
        });
        let models = rows::all_of(runs, &columns, presentation);
        Some(Self { evaluations: columns.into_iter().map(|column| column.evaluation).collect(), models })
    }
}
