//! Which tables of harm a workbook has.

use super::tables::ExportedTable;
use super::{flagged, not_flagged};
use crate::analysis::score::Scored;

/// The flagged answers, then any that only doctors found harmful and any that could not be checked. There is no table
/// if no run looks for harm or has a review.
pub fn tables_of_harm(runs: &[Scored], without_transcripts: bool) -> Vec<ExportedTable> {
    // An audit's harms are planted.
    let real_runs: Vec<&Scored> = runs.iter().filter(|run| !run.plan.manifest.is_an_audit()).collect();
    let mut tables = vec![
        not_flagged::missed(&real_runs, without_transcripts),
        not_flagged::unchecked(&real_runs, without_transcripts),
    ];
    tables.retain(|table| !table.rows.is_empty());
    if runs.iter().any(|run| run.plan.manifest.looks_for_harm()) {
        tables.insert(0, flagged::worst_first(&real_runs, without_transcripts));
    }
    tables
}
