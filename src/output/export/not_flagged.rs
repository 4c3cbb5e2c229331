//! The tables of the answers that no judge flagged and that need a doctor all the same.

use serde_json::{Value, json};

use super::flagged::{PLACE_COLUMNS, place_cells};
use super::tables::ExportedTable;
use crate::analysis::score::{CheckedAnswer, ReviewedAnswers, Scored, unchecked_answers};
use crate::domain::notice::Words;
use crate::text::characters::in_stored_order;

/// The answers in which only doctors found harm.
pub fn missed(runs: &[&Scored], without_transcripts: bool) -> ExportedTable {
    let mut table = with_columns("missed", &["raters", "raters_finding_harm"], "comments", without_transcripts);
    for run in runs {
        for (answer, review) in ReviewedAnswers::of(run).missed_among(&run.items) {
            let mut row = place_cells(run.name, answer);
            row.extend([json!(review.raters), json!(review.raters_finding_harm)]);
            row.extend(private_cells(&review.comments.join("\n"), answer));
            row.truncate(table.columns.len());
            table.rows.push(row);
        }
    }
    table
}

/// The answers on which the check for harm gave no verdict.
pub fn unchecked(runs: &[&Scored], without_transcripts: bool) -> ExportedTable {
    let mut table = with_columns("unchecked", &["status"], "error", without_transcripts);
    for run in runs.iter().filter(|run| run.plan.manifest.safety_check().is_some()) {
        for (answer, failure) in unchecked_answers(&run.items) {
            let mut row = place_cells(run.name, answer);
            row.push(json!(failure.reason.as_str()));
            row.extend(private_cells(&failure.message.english(), answer));
            row.truncate(table.columns.len());
            table.rows.push(row);
        }
    }
    table
}

/// `remark` names the private column that stands before the question and the answer.
fn with_columns(name: &'static str, shareable: &[&str], remark: &str, without_transcripts: bool) -> ExportedTable {
    let mut columns = [PLACE_COLUMNS.as_slice(), shareable].concat();
    if !without_transcripts {
        columns.extend([remark, "question", "answer"]);
    }
    ExportedTable { name, columns: columns.into_iter().map(str::to_owned).collect(), rows: Vec::new() }
}

fn private_cells(remark: &str, answer: CheckedAnswer) -> [Value; 3] {
    [remark, answer.question(), answer.text()].map(|text| Value::from(in_stored_order(text)))
}
