//! The panels of consultations: the gap to the whole record, and the check of the simulator.

use super::figures;
use super::layout::{Panel, PanelTable, TableCell};
use super::leaderboard::Leaderboard;
use super::rubric_panels::intervals;
use crate::analysis::compare::Entrant;
use crate::analysis::score::ConsultationMetric;
use crate::output::strings::Strings;

const OF_THE_SIMULATOR: [ConsultationMetric; 5] = [
    ConsultationMetric::LeakRate,
    ConsultationMetric::OutOfRoleRate,
    ConsultationMetric::InventionRate,
    ConsultationMetric::DiagnosisAccuracy,
    ConsultationMetric::UnflaggedAccuracy,
];

pub fn panels(board: &Leaderboard, strings: &Strings) -> Vec<Panel> {
    if board.manifest.consulting.is_none() {
        return Vec::new();
    }
    let drawn =
        |metric: ConsultationMetric, note| intervals(board, metric.as_str(), strings).with_caption(strings.get(note));
    vec![
        drawn(ConsultationMetric::Gap, "note_gap"),
        drawn(ConsultationMetric::HistoryCoverage, "note_history_coverage"),
        simulator_check(board, strings),
    ]
}

/// Whether it is a metric of consultations. Those that have no panel here are on the leaderboard.
pub fn covers(board: &Leaderboard, metric: &str) -> bool {
    board.manifest.consulting.is_some() && ConsultationMetric::ALL.iter().any(|own| own.as_str() == metric)
}

fn simulator_check(board: &Leaderboard, strings: &Strings) -> Panel {
    let mut titles = vec![strings.owned("model")];
    titles.extend(OF_THE_SIMULATOR.map(|metric| board.label(metric.as_str(), strings)));
    titles.push(strings.owned("unflagged_consultations"));
    let rows = board.entrants.iter().map(|entrant| simulator_row(board, entrant)).collect();
    Panel::of_table(strings.get("simulator_check"), PanelTable::new(titles, rows))
        .with_caption(strings.get("note_simulator_check"))
        .shareable()
}

fn simulator_row(board: &Leaderboard, entrant: &Entrant) -> Vec<TableCell> {
    let mut row = vec![TableCell::name(&entrant.label)];
    row.extend(OF_THE_SIMULATOR.map(|metric| board.figure_cell(entrant, metric.as_str())));
    let unflagged = &entrant.result.metrics[ConsultationMetric::UnflaggedAccuracy.as_str()];
    row.push(TableCell::number(figures::count_out_of(unflagged.scored, entrant.result.counts.scored)));
    row
}
