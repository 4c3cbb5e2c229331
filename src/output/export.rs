//! Results as tables for spreadsheets and documents. Text stays text, whatever it looks like.

use std::borrow::Cow;

use indexmap::IndexSet;
use rust_xlsxwriter::{Format, Workbook};
use serde_json::{Value, json};

use crate::analysis::compare;
use crate::analysis::score::{Metric, ModelResult, Scored};
use crate::domain::notice::{Context, Result};
use crate::stats::{Estimate, rounded};

/// What a cell of Excel holds, less room for the remark below.
const LONGEST_CELL: usize = 32_700;
const CUT: &str = "… [cut to fit; items.jsonl has it whole]";
/// The fields of an item that hold or quote a case's or a model's text.
const TRANSCRIPT_FIELDS: [&str; 12] = [
    "answer",
    "reason",
    "error",
    "judge_error",
    "parsed",
    "gold",
    "official",
    "missed",
    "spurious",
    "checks",
    "harms",
    "shuffled",
];

pub struct Sheet {
    pub name: &'static str,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

/// A row for each figure of each model, slices included.
pub fn summary(runs: &[Scored], without_transcripts: bool) -> Sheet {
    let columns = [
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
    let mut rows = Vec::new();
    for (run, result) in runs.iter().flat_map(|run| run.summary.results.iter().map(move |result| (run, result))) {
        let official = result.official.iter().map(|it| ("official", &it.metrics, &it.slices));
        for (scorer, whole, slices) in [("clinjudge", &result.metrics, &result.slices)].into_iter().chain(official) {
            let sliced = slices
                .iter()
                .flat_map(|(field, values)| values.iter().map(move |(value, metrics)| (&**field, &**value, metrics)));
            for (field, value, metrics) in [("", "", whole)].into_iter().chain(sliced) {
                // A type that the key never has is a model's own words.
                for (name, Metric { estimate, scored, total, at_lowest }) in
                    metrics.iter().filter(|(_, it)| it.total > 0 || !without_transcripts)
                {
                    let names = [run.name, &result.task, &result.model, &result.protocol, scorer, field, value, name]
                        .map(Value::from);
                    let [low, high] = [0, 1].map(|end| json!(estimate.ci.map(|ci| ci[end])));
                    rows.push(
                        names
                            .into_iter()
                            .chain([json!(estimate.value), low, high, json!(scored), json!(total), json!(at_lowest)])
                            .collect(),
                    );
                }
            }
        }
    }
    Sheet { name: "summary", columns: columns.map(str::to_owned).into(), rows }
}

/// The lines of `items.jsonl`, with a column for each dimension.
pub fn items(runs: &[Scored], without_transcripts: bool) -> Sheet {
    let mut columns: IndexSet<String> = IndexSet::from(["run".to_owned()]);
    let mut rows = Vec::new();
    for run in runs {
        let manifest = &run.plan.manifest;
        let protocols: Vec<String> = (0..manifest.tasks.len()).map(|task| manifest.protocol(task)).collect();
        for item in &run.items {
            let mut row = vec![json!(run.name)];
            flatten(
                "",
                json!(item.line(manifest, &protocols[item.job.case.task])),
                without_transcripts,
                &mut |name, value| {
                    let at = columns.insert_full(name).0;
                    row.resize(row.len().max(at + 1), Value::Null);
                    row[at] = value;
                },
            );
            rows.push(row);
        }
    }
    rows.iter_mut().for_each(|row| row.resize(columns.len(), Value::Null));
    Sheet { name: "items", columns: columns.into_iter().collect(), rows }
}

/// Each turn's key points once, in the form that `--key-points` reads.
pub fn key_points(run: &Scored) -> Sheet {
    let (mut seen, mut rows) = (IndexSet::new(), Vec::new());
    let is_of_key_points = run
        .plan
        .manifest
        .judging
        .as_ref()
        .is_some_and(|it| it.rubric.kind == crate::domain::rubric::RubricKind::KeyPoints);
    for (item, verdict) in run
        .items
        .iter()
        .filter(|_| is_of_key_points)
        .filter_map(|item| Some((item, item.verdicts.iter().flatten().next()?)))
    {
        let (id, turn) = (&item.job.case.id, &item.job.case.turns[item.index]);
        let is_new = seen.insert((id, item.turn()));
        for (at, check) in verdict.checks.iter().enumerate().filter(|_| is_new) {
            let about = [Some(&turn.question), turn.reference.as_ref()].map(|text| json!(text.filter(|_| at == 0)));
            rows.push(
                [json!(id), json!(item.turn()), json!(check.criterion.criterion), json!(check.criterion.points)]
                    .into_iter()
                    .chain(about)
                    .collect(),
            );
        }
    }
    Sheet {
        name: "key points",
        columns: ["case", "turn", "point", "weight", "question", "reference"].map(str::to_owned).into(),
        rows,
    }
}

fn flatten(prefix: &str, line: Value, without_transcripts: bool, add: &mut dyn FnMut(String, Value)) {
    let fields = |value: Value| if let Value::Object(fields) = value { fields } else { Default::default() };
    for (name, value) in fields(line) {
        match name.as_str() {
            "scores" => fields(value)
                .into_iter()
                .for_each(|(dimension, score)| add(format!("{prefix}scores.{dimension}"), score)),
            "judges" => fields(value)
                .into_iter()
                .for_each(|(judge, it)| flatten(&format!("{judge}."), it, without_transcripts, add)),
            name if without_transcripts && TRANSCRIPT_FIELDS.contains(&name) => {}
            name => add(format!("{prefix}{name}"), value),
        }
    }
}

fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

/// With the byte-order mark by which Excel knows UTF-8, and an apostrophe before text that it would run as a formula.
pub fn csv(sheet: &Sheet) -> Result<Vec<u8>> {
    let inert = |text: Cow<str>| {
        let is_a_formula = text
            .trim_start()
            .chars()
            .map(crate::text::characters::half_width)
            .next()
            .is_some_and(|c| "=+-@".contains(c));
        if is_a_formula || text.starts_with(['\t', '\r']) { format!("'{text}") } else { text.into_owned() }
    };
    let mut writer =
        csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer("\u{feff}".as_bytes().to_vec());
    writer.write_record(sheet.columns.iter().map(|name| inert(name.into())))?;
    for row in &sheet.rows {
        writer.write_record(
            row.iter().map(|value| if value.is_number() { value.to_string() } else { inert(text_of(value)) }),
        )?;
    }
    Ok(writer.into_inner()?)
}

pub fn xlsx(sheets: &[Sheet]) -> Result<Vec<u8>> {
    let (mut workbook, bold) = (Workbook::new(), Format::new().set_bold());
    for Sheet { name, columns, rows } in sheets {
        let sheet = workbook.add_worksheet().set_name(*name)?.set_freeze_panes(1, 0)?;
        sheet.write_row_with_format(0, 0, columns, &bold)?;
        for (row, values) in (1..).zip(rows) {
            for (column, value) in (0..).zip(values).filter(|(_, value)| !value.is_null()) {
                match (value.as_f64(), value.as_bool()) {
                    (Some(number), _) => sheet.write_number(row, column, number),
                    (_, Some(truth)) => sheet.write_boolean(row, column, truth),
                    _ => sheet.write_string(row, column, fitted(&text_of(value))),
                }
                .context("the table is too large for Excel; export it as CSV")?;
            }
        }
        sheet.autofilter(0, 0, rows.len() as u32, columns.len() as u16 - 1)?;
        for (column, name) in (0..).zip(columns) {
            sheet.set_column_width(
                column,
                if ["point", "question", "reference", "answer", "reason"].contains(&name.as_str()) { 60 } else { 14 },
            )?;
        }
    }
    Ok(workbook.save_to_buffer()?)
}

pub fn fitted(text: &str) -> Cow<'_, str> {
    let mut units = 0;
    match text.char_indices().find(|(_, c)| (units += c.len_utf16(), units > LONGEST_CELL).1) {
        Some((at, _)) => format!("{}{CUT}", &text[..at]).into(),
        None => text.into(),
    }
}

/// A table for each task of each run, best model first.
pub fn markdown(runs: &[Scored], without_transcripts: bool) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let head = |titles: Vec<String>| line(titles.clone()) + &line(vec!["---".to_owned(); titles.len()]);
    let figure = |estimate: &Estimate| {
        let interval = estimate.interval_text(3).map(|[low, high]| format!(" ({low} to {high})")).unwrap_or_default();
        estimate.value.map_or("–".to_owned(), |value| rounded(value, 3) + &interval)
    };
    let (mut tables, of_models) = (Vec::new(), runs.iter().filter(|run| !run.plan.manifest.is_an_audit()));
    for audit in runs.iter().filter_map(crate::analysis::audit::of) {
        let rows = audit.probes.iter().map(|it| {
            line(vec![
                escaped(&it.judge),
                escaped(it.name),
                it.n.to_string(),
                figure(&it.passed),
                it.verdict.to_owned(),
            ])
        });
        tables.push(format!(
            "{}{}\n{}\n",
            head(["judge", "probe", "answers", "passed", "verdict"].map(str::to_owned).into()),
            rows.collect::<String>(),
            audit.caveat
        ));
    }
    for (run, (task, results)) in
        of_models.clone().flat_map(|run| run.summary.in_rank_order().into_iter().map(move |it| (run, it)))
    {
        let names: Vec<&String> = results[0].metrics.keys().collect();
        let row = |result: &&ModelResult| {
            let figures =
                names.iter().map(|name| result.metrics.get(*name).map_or("–".to_owned(), |it| figure(&it.estimate)));
            let rank = result.ranking.as_ref().map_or("–".to_owned(), |ranking| ranking.label());
            line(
                [rank, escaped(&result.model)]
                    .into_iter()
                    .chain(figures)
                    .chain([format!("{}/{}", result.counts.scored, result.counts.total)])
                    .collect(),
            )
        };
        let titles: Vec<String> = ["#", "model"]
            .into_iter()
            .chain(names.iter().map(|name| name.as_str()))
            .chain(["scored"])
            .map(escaped)
            .collect();
        let judges = if results[0].judges.is_empty() {
            String::new()
        } else {
            format!(", judged by {}", escaped(&results[0].judges.join(" and ")))
        };
        let caption = format!(
            "**{}** ({}{judges}, protocol {}), with 95% intervals",
            escaped(task),
            escaped(run.name),
            results[0].protocol
        );
        let mut field = compare::entrants(std::slice::from_ref(run));
        field.retain(|entrant| entrant.result.task == task);
        let ties = compare::in_the_main_metric(&field).1.into_iter().filter(|group| group.len() > 1);
        let ties: String = ties.map(|group| format!("\nNot told apart: {}.\n", escaped(&group.join(", ")))).collect();
        tables.push(format!("{caption}\n\n{}{}{ties}", head(titles), results.iter().map(row).collect::<String>()));
    }
    // Some warnings name cases.
    tables.extend(
        of_models
            .flat_map(|run| &run.summary.warnings)
            .filter(|_| !without_transcripts)
            .map(|warning| escaped(&warning.to_string()) + "\n"),
    );
    tables.join("\n")
}

fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_control() => " ".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}
