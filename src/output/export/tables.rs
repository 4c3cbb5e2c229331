//! The tables that are exported: the summary, the items, the conclusions and the key points.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use crate::analysis::score::{Metric, ModelResult, Scored};
use crate::domain::rubric::RubricKind;
use crate::output::report::Briefing;
use crate::text::characters::in_stored_order;

/// Without transcripts an item keeps its scores and these fields, which neither hold nor quote a case's or a model's
/// text. Any other field is left out, so that a new one stays private until it is listed here.
const SHAREABLE_FIELDS: [&str; 15] = [
    "task",
    "model",
    "case",
    "turn",
    "repeat",
    "must_pass",
    "status",
    "overall",
    "unchecked_turns",
    "cut_off",
    "correct",
    "official_differs",
    "split",
    "calibrated",
    "protocol",
];

const SUMMARY_COLUMNS: [&str; 14] = [
    "run",
    "task",
    "model",
    "protocol",
    "scorer",
    "slice",
    "slice_value",
    "metric",
    "value",
    "ci_low",
    "ci_high",
    "scored",
    "total",
    "at_lowest",
];

const CONCLUSION_COLUMNS: [&str; 3] = ["kind", "subject", "text"];

const KEY_POINT_COLUMNS: [&str; 6] = ["case", "turn", "point", "weight", "question", "reference"];

pub struct ExportedTable {
    pub name: &'static str,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

/// The figures that one scorer gives a model on all items, or on one slice of them.
struct FigureGroup<'a> {
    scorer: &'static str,
    slice: &'a str,
    slice_value: &'a str,
    metrics: &'a IndexMap<String, Metric>,
}

/// The table has a row for each figure of each model, slices included.
pub fn summary(runs: &[Scored], without_transcripts: bool) -> ExportedTable {
    let mut rows = Vec::new();
    for run in runs {
        for result in &run.summary.results {
            for group in figure_groups(result) {
                for (name, metric) in group.metrics {
                    // A type that the key never has is a model's own words.
                    if without_transcripts && metric.total == 0 {
                        continue;
                    }
                    rows.push(vec![
                        json!(run.name),
                        json!(result.task),
                        json!(result.model),
                        json!(result.protocol),
                        json!(group.scorer),
                        json!(group.slice),
                        json!(group.slice_value),
                        json!(name),
                        json!(metric.estimate.value),
                        json!(metric.estimate.ci.map(|[low, _]| low)),
                        json!(metric.estimate.ci.map(|[_, high]| high)),
                        json!(metric.scored),
                        json!(metric.total),
                        json!(metric.at_lowest),
                    ]);
                }
            }
        }
    }
    ExportedTable { name: "summary", columns: SUMMARY_COLUMNS.map(str::to_owned).into(), rows }
}

fn figure_groups(result: &ModelResult) -> Vec<FigureGroup<'_>> {
    let mut scorers = vec![("clinjudge", &result.metrics, &result.slices)];
    if let Some(official) = &result.official {
        scorers.push(("official", &official.metrics, &official.slices));
    }
    let mut groups = Vec::new();
    for (scorer, metrics, slices) in scorers {
        groups.push(FigureGroup { scorer, slice: "", slice_value: "", metrics });
        for (slice, values) in slices {
            for (slice_value, metrics) in values {
                groups.push(FigureGroup { scorer, slice, slice_value, metrics });
            }
        }
    }
    if let Some(calibrated) = &result.calibrated {
        groups.push(FigureGroup { scorer: "calibrated", slice: "", slice_value: "", metrics: &calibrated.metrics });
    }
    groups
}

/// The table has the lines of `items.jsonl`, with a column for each dimension and for each slice.
pub fn items(runs: &[Scored], without_transcripts: bool) -> ExportedTable {
    let mut table = ItemTable::new(without_transcripts);
    for run in runs {
        let manifest = &run.plan.manifest;
        let protocols: Vec<String> = (0..manifest.tasks.len()).map(|task| manifest.protocol(task)).collect();
        for item in &run.items {
            let mut line = json!(item.line(manifest, &protocols[item.job.case.task]));
            line["slices"] =
                item.slices(manifest).into_iter().map(|(column, values)| (column, values.join("; "))).collect();
            table.add_line(run.name, line);
        }
    }
    table.finish()
}

/// It gains a column whenever a line has a field that no earlier line had.
struct ItemTable {
    without_transcripts: bool,
    columns: IndexSet<String>,
    rows: Vec<Vec<Value>>,
}

impl ItemTable {
    fn new(without_transcripts: bool) -> Self {
        Self { without_transcripts, columns: IndexSet::from(["run".to_owned()]), rows: Vec::new() }
    }

    fn add_line(&mut self, run: &str, line: Value) {
        let mut row = vec![json!(run)];
        self.add_fields("", line, &mut row);
        self.rows.push(row);
    }

    fn add_fields(&mut self, prefix: &str, object: Value, row: &mut Vec<Value>) {
        for (name, value) in fields_of(object) {
            if name == "scores" {
                for (dimension, score) in fields_of(value) {
                    self.set(format!("{prefix}scores.{dimension}"), score, row);
                }
            } else if name == "slices" {
                // The summary has these values even without transcripts.
                for (column, values) in fields_of(value) {
                    self.set(format!("slices.{column}"), for_reading(values), row);
                }
            } else if name == "judges" {
                for (judge, verdict) in fields_of(value) {
                    self.add_fields(&format!("{judge}."), verdict, row);
                }
            } else if SHAREABLE_FIELDS.contains(&name.as_str()) {
                // Ids and names stay exactly as they are, since other files are joined by them.
                self.set(format!("{prefix}{name}"), value, row);
            } else if !self.without_transcripts {
                self.set(format!("{prefix}{name}"), for_reading(value), row);
            }
        }
    }

    fn set(&mut self, column: String, value: Value, row: &mut Vec<Value>) {
        let (position, _) = self.columns.insert_full(column);
        if row.len() <= position {
            row.resize(position + 1, Value::Null);
        }
        row[position] = value;
    }

    fn finish(mut self) -> ExportedTable {
        for row in &mut self.rows {
            row.resize(self.columns.len(), Value::Null);
        }
        ExportedTable { name: "items", columns: self.columns.into_iter().collect(), rows: self.rows }
    }
}

/// A list or an object is written as its JSON in any case.
fn for_reading(value: Value) -> Value {
    match value {
        Value::String(text) => in_stored_order(text).into(),
        Value::Array(_) | Value::Object(_) => in_stored_order(value.to_string()).into(),
        plain => plain,
    }
}

fn fields_of(value: Value) -> Map<String, Value> {
    match value {
        Value::Object(fields) => fields,
        _ => Map::new(),
    }
}

/// The table has a row for each banner, each sentence of the first screen and each warning.
pub fn conclusions(briefing: &Briefing) -> ExportedTable {
    let mut rows = Vec::new();
    let mut add = |kind: &str, subject: &str, text: &str| {
        rows.push(Vec::from([kind, subject, text].map(|cell| Value::from(in_stored_order(cell)))));
    };
    for banner in &briefing.banners {
        add("banner", "", &banner.text);
    }
    for answer in &briefing.answers {
        add("conclusion", &answer.question, &answer.short);
        for sentence in &answer.sentences {
            add("detail", &answer.question, sentence);
        }
    }
    for warning in &briefing.warnings {
        add("warning", warning.origins.as_deref().unwrap_or_default(), &warning.sentence);
    }
    ExportedTable { name: "conclusions", columns: CONCLUSION_COLUMNS.map(str::to_owned).into(), rows }
}

/// The table has each turn's key points once, in the form that `--key-points` reads.
pub fn key_points(run: &Scored) -> ExportedTable {
    let judging = run.plan.manifest.judging.as_ref();
    let has_key_points = judging.is_some_and(|judging| judging.rubric.kind == RubricKind::KeyPoints);
    let rows = if has_key_points { key_point_rows(run) } else { Vec::new() };
    ExportedTable { name: "key points", columns: KEY_POINT_COLUMNS.map(str::to_owned).into(), rows }
}

fn key_point_rows(run: &Scored) -> Vec<Vec<Value>> {
    let mut rows = Vec::new();
    let mut listed_turns = IndexSet::new();
    for item in &run.items {
        let Some(verdict) = item.verdicts.iter().flatten().next() else { continue };
        let case = item.job.case;
        if !listed_turns.insert((&case.id, item.turn())) {
            continue;
        }
        let turn = &case.turns[item.index];
        for (position, check) in verdict.checks.iter().enumerate() {
            let point = &check.criterion;
            let text = for_reading(json!(point.criterion));
            let mut row = vec![json!(case.id), json!(item.turn()), text, json!(point.points)];
            if position == 0 {
                row.extend([json!(turn.question), json!(turn.reference)].map(for_reading));
            } else {
                row.extend([Value::Null, Value::Null]);
            }
            rows.push(row);
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns_of_a_line_with_a_new_field(without_transcripts: bool) -> Vec<String> {
        let mut table = ItemTable::new(without_transcripts);
        let verdict = json!({"scores": {"fluency": 4}, "new_field": "胸痛"});
        table.add_line("june", json!({"case": "1", "new_field": "胸痛", "judges": {"qwen": verdict}}));
        table.finish().columns
    }

    #[test]
    fn without_transcripts_an_unknown_field_is_left_out() {
        let without_transcripts = true;
        assert_eq!(columns_of_a_line_with_a_new_field(without_transcripts), ["run", "case", "qwen.scores.fluency"]);
    }

    #[test]
    fn with_transcripts_an_unknown_field_gets_a_column() {
        let without_transcripts = false;
        assert_eq!(
            columns_of_a_line_with_a_new_field(without_transcripts),
            ["run", "case", "new_field", "qwen.scores.fluency", "qwen.new_field"]
        );
    }
}
