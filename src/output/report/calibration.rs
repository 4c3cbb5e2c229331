//! The table of a leaderboard's scores on the raters' scale, beside the judge's own.

use super::figures::{self, FigureUnit};
use super::layout::{Panel, PanelTable, TableCell};
use super::leaderboard::{Leaderboard, source};
use crate::output::strings::Strings;

/// There is none unless the judge's profile has a calibration.
pub fn panel(board: &Leaderboard, strings: &Strings) -> Option<Panel> {
    let mut rows = Vec::new();
    let mut calibrated_metric = None;
    for entrant in &board.entrants {
        let Some(calibrated) = &entrant.result.calibrated else { continue };
        let (name, metric) = calibrated.only_metric();
        calibrated_metric = Some(name);
        let cell = |value, steps: &[&str]| {
            TableCell::number(FigureUnit::Plain.value(value)).with_source(source(entrant, steps))
        };
        rows.push(vec![
            TableCell::name(&entrant.label),
            cell(Some(calibrated.raw), &["calibrated", "raw"]),
            cell(metric.estimate.value, &["calibrated", "metrics", name, "value"]),
            TableCell::number(figures::count_out_of(metric.scored, metric.total)),
        ]);
    }
    let title = strings.fill("calibrated_title", &[("metric", &board.label(calibrated_metric?, strings))]);
    let titles = ["model", "calibrated_raw", "calibrated_score", "scored"].map(|key| strings.get(key));
    let panel = Panel::of_table(title, PanelTable::new(titles, rows));
    Some(panel.with_caption(strings.get("calibrated_note")).shareable())
}
