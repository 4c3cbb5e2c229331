//! The table of the answers on which judges and raters are furthest apart.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::spreadsheets::fitted;
use super::tables::ExportedTable;
use crate::analysis::agreement::{AnswerKey, ExplainedDisagreement, Reasons};
use crate::stats::settle;

const COLUMNS: [&str; 17] = [
    "judge",
    "case",
    "turn",
    "model",
    "repeat",
    "point",
    "dimension",
    "judge_score",
    "human_score",
    "difference",
    "by_rater",
    "judge_vs_humans",
    "judge_reason",
    "human_reason",
    "question",
    "answer",
    "reference",
];

/// `questions` are known for the answers of a run.
pub fn disagreements(all: &[ExplainedDisagreement], questions: &FxHashMap<AnswerKey, &str>) -> ExportedTable {
    let rows = all.iter().map(|disagreement| row(disagreement, questions)).collect();
    ExportedTable { name: "disagreements", columns: COLUMNS.map(str::to_owned).into(), rows }
}

fn row(disagreement: &ExplainedDisagreement, questions: &FxHashMap<AnswerKey, &str>) -> Vec<Value> {
    let ExplainedDisagreement { answer: key, judge_score, human_score, text, .. } = disagreement;
    let by_rater: Vec<String> =
        disagreement.by_rater.iter().map(|(rater, &score)| format!("{rater}: {}", to_hundredths(score))).collect();
    let mut beside = Vec::new();
    for scores in &disagreement.beside {
        beside.push(format!("{}: {} / {}", scores.dimension, to_hundredths(scores.judge), to_hundredths(scores.human)));
    }
    let mut row = vec![
        json!(disagreement.judge),
        json!(key.case),
        json!(key.turn),
        json!(key.model),
        json!(key.repeat),
        if key.point > 0 { json!(key.point) } else { Value::Null },
        json!(disagreement.dimension),
        json!(settle(*judge_score)),
        json!(settle(*human_score)),
        json!(settle(judge_score - human_score)),
    ];
    let texts: [&str; 7] = [
        &by_rater.join("\n"),
        &beside.join("\n"),
        &in_lines(&disagreement.judges_reasons),
        &in_lines(&disagreement.raters_reasons),
        questions.get(&AnswerKey { point: 0, ..key.clone() }).copied().unwrap_or_default(),
        text.as_ref().map_or("", |text| &text.answer),
        text.as_ref().and_then(|text| text.reference.as_deref()).unwrap_or_default(),
    ];
    row.extend(texts.map(|text| Value::from(fitted(text))));
    row
}

fn to_hundredths(score: f64) -> f64 {
    (score * 100.0).round() / 100.0
}

fn in_lines(reasons: &Reasons) -> String {
    let line_of =
        |(author, text): &(String, String)| if author.is_empty() { text.clone() } else { format!("{author}: {text}") };
    let lines: Vec<String> = reasons.iter().map(line_of).collect();
    lines.join("\n")
}
