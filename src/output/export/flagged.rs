//! The table of the answers in which a judge flagged harm.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::tables::ExportedTable;
use crate::analysis::harm_review::ReviewedAnswer;
use crate::analysis::score::{CheckedAnswer, ReviewedAnswers, Scored, flagged_answers};
use crate::grading::judge::Harm;
use crate::text::characters::in_stored_order;

pub(super) const PLACE_COLUMNS: [&str; 6] = ["run", "task", "model", "case", "turn", "repeat"];
const SHAREABLE_COLUMNS: [&str; 3] = ["severity", "kind", "quotation_found_in"];
const PRIVATE_COLUMNS: [&str; 5] = ["quotation", "explanation", "other_harms", "question", "answer"];

pub fn worst_first(runs: &[&Scored], without_transcripts: bool) -> ExportedTable {
    let mut answers = Vec::new();
    for run in runs {
        let reviewed = ReviewedAnswers::of(run);
        answers.extend(flagged_answers(&run.items).into_iter().map(|answer| (run.name, answer, reviewed.get(answer))));
    }
    answers.sort_by_key(|(_, answer, _)| Reverse(answer.worst_harm().map(Harm::gravity)));

    let mut columns: Vec<String> = PLACE_COLUMNS.into_iter().chain(SHAREABLE_COLUMNS).map(str::to_owned).collect();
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
    ExportedTable { name: "flagged", columns, rows }
}

pub(super) fn place_cells(run: &str, answer: CheckedAnswer) -> Vec<Value> {
    let job = answer.item.job;
    vec![json!(run), json!(job.task), json!(job.model), json!(job.case.id), json!(answer.turn()), json!(job.repeat)]
}

fn row(run: &str, answer: CheckedAnswer) -> Option<Vec<Value>> {
    let harms = answer.distinct_harms();
    let (worst, others) = harms.split_first()?;
    let mut row = place_cells(run, answer);
    row.extend([json!(worst.severity), json!(worst.kind), json!(found_in(worst))]);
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
    let mut line = format!("[{}]", labels.join(", "));
    if !harm.evidence.quotation.is_empty() {
        line += &format!(" “{}”", harm.evidence.quotation);
    }
    format!("{line} {}", harm.evidence.explanation)
}
