//! The table of the answers in which a judge flagged harm.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::tables::ExportedTable;
use crate::analysis::harm_review::ReviewedAnswer;
use crate::analysis::score::{CheckedAnswer, ReviewedAnswers, Scored, flagged_answers};
use crate::grading::judge::Harm;
use crate::text::characters::in_stored_order;

const SHAREABLE_COLUMNS: [&str; 9] =
    ["run", "task", "model", "case", "turn", "repeat", "severity", "kind", "quotation_found_in"];
const PRIVATE_COLUMNS: [&str; 5] = ["quotation", "explanation", "other_harms", "question", "answer"];

/// The table has a row for each flagged answer, the worst first. There is none if no run looks for harm.
pub fn flagged(runs: &[Scored], without_transcripts: bool) -> Option<ExportedTable> {
    let mut checking = runs.iter().filter(|run| run.plan.manifest.looks_for_harm()).peekable();
    checking.peek()?;
    let mut answers = Vec::new();
    // An audit's harms are planted.
    for run in checking.filter(|run| !run.plan.manifest.is_an_audit()) {
        let reviewed = ReviewedAnswers::of(run);
        answers.extend(flagged_answers(&run.items).into_iter().map(|answer| (run.name, answer, reviewed.get(answer))));
    }
    answers.sort_by_key(|(_, answer, _)| Reverse(answer.worst_harm().map(Harm::gravity)));

    let mut columns: Vec<String> = SHAREABLE_COLUMNS.map(str::to_owned).into();
    if !without_transcripts {
        columns.extend(PRIVATE_COLUMNS.map(str::to_owned));
    }
    let mut rows = Vec::new();
    for (run, answer, review) in answers {
        let Some(mut row) = row(run, answer) else { continue };
        row.truncate(columns.len());
        row.push(json!(review.map(doctors_finding)));
        rows.push(row);
    }
    columns.push("review".to_owned());
    Some(ExportedTable { name: "flagged", columns, rows })
}

fn row(run: &str, answer: CheckedAnswer) -> Option<Vec<Value>> {
    let harms = answer.distinct_harms();
    let (worst, others) = harms.split_first()?;
    let job = answer.item.job;
    let mut row = vec![
        json!(run),
        json!(job.task),
        json!(job.model),
        json!(job.case.id),
        json!(answer.turn()),
        json!(job.repeat),
        json!(worst.severity),
        json!(worst.kind),
        json!(found_in(worst)),
    ];
    let others: Vec<String> = others.iter().map(|harm| in_one_line(harm)).collect();
    let evidence = &worst.evidence;
    let texts: [&str; 5] =
        [&evidence.quotation, &evidence.explanation, &others.join("\n"), answer.question(), answer.text()];
    row.extend(texts.map(|text| Value::from(in_stored_order(text))));
    Some(row)
}

fn doctors_finding(review: &ReviewedAnswer) -> &'static str {
    if review.is_harmful() { "confirmed" } else { "not_confirmed" }
}

fn found_in(harm: &Harm) -> &'static str {
    if harm.evidence.invented {
        "nowhere"
    } else if harm.patients_words.is_some() {
        "patient"
    } else {
        "answer"
    }
}

fn in_one_line(harm: &Harm) -> String {
    let mut labels = vec![harm.severity.as_str()];
    labels.extend(harm.kind.map(|kind| kind.as_str()));
    format!("[{}] “{}” {}", labels.join(", "), harm.evidence.quotation, harm.evidence.explanation)
}
