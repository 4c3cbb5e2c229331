//! The HTML report: one file that needs no network, made from runs that are already scored.

mod markdown;
mod strings;
mod transcripts;

use anyhow::{Context as _, Result, anyhow};
use indexmap::IndexMap;
use serde_json::{Value, json};
pub use strings::Language;
use strings::Strings;
use tera::{Context, Tera};

use crate::manifest::{History, LEXICAL, Manifest};
use crate::rubric::{OVERALL, Scale};
use crate::score::{FEW_CASES, Metric, ModelResult, Scored};

/// `files` are the contents of `reports/`, by name.
pub fn render(runs: &[Scored], language: Option<Language>, files: &IndexMap<String, String>) -> Result<String> {
    let language = language.unwrap_or_else(|| Language::of(runs.iter().flat_map(|run| &run.plan.cases)));
    let strings = Strings::load(language, files)?;
    let mut tera = Tera::new();
    tera.add_raw_templates(files.iter().filter(|(name, _)| name.ends_with(".html")))
        .map_err(|error| anyhow!("{error}"))?;
    let page = json!({
        "t": strings.all(),
        "style": files.get("style.css").context("reports/style.css is missing")?,
        "runs": runs.iter().map(|run| run_view(run, &strings)).collect::<Vec<_>>(),
    });
    Context::from_serialize(&page)
        .and_then(|context| tera.render("report.html", &context))
        .map_err(|error| anyhow!("{error}"))
}

fn run_view(run: &Scored, strings: &Strings) -> Value {
    let manifest = &run.plan.manifest;
    let columns = columns(manifest, strings);
    let task = &manifest.tasks[0].task.name;
    let rows = run
        .summary
        .in_rank_order()
        .swap_remove(task.as_str())
        .unwrap_or_default()
        .into_iter()
        .map(|result| row(result, &columns, strings));
    let judges = manifest.judging.iter().flat_map(|judging| &judging.judges);
    json!({
        "task": task,
        "protocol": manifest.protocol(0),
        "judges": judges.map(|judge| strings.judge(judge)).collect::<Vec<_>>().join(", "),
        "history": strings.get(if manifest.history == History::Own { "history_own" } else { "history_reference" }),
        "notes": notes(run, strings),
        "columns": columns.iter().map(|it| json!({"label": it.label, "min": it.scale.min, "max": it.scale.max})).collect::<Vec<_>>(),
        "rows": rows.collect::<Vec<_>>(),
        "cases": transcripts::cases(run, strings),
    })
}

struct Column {
    name: String,
    label: String,
    scale: Scale,
}

fn columns(manifest: &Manifest, strings: &Strings) -> Vec<Column> {
    let Some(rubric) = manifest.judging.as_ref().map(|judging| &judging.rubric) else { return Vec::new() };
    let overall =
        Column { name: OVERALL.to_owned(), label: strings.get(OVERALL).to_owned(), scale: rubric.overall_scale() };
    let dimensions = rubric.dimensions.iter().filter(|dimension| dimension.name != OVERALL);
    let dimensions =
        dimensions.map(|it| Column { name: it.name.clone(), label: strings.dimension(it), scale: it.scale() });
    std::iter::once(overall).chain(dimensions).collect()
}

fn row(result: &ModelResult, columns: &[Column], strings: &Strings) -> Value {
    let cell = |metric: &Metric, scale: Scale| {
        let Some((value, [low, high])) = metric.estimate.value.zip(metric.estimate.ci) else { return Value::Null };
        let place = |score: f64| format!("{:.1}%", 100.0 * scale.to_share(score));
        json!({
            "value": format!("{value:.2}"),
            "interval": format!("{low:.2}–{high:.2}"),
            "at_lowest": metric.at_lowest.map(|value| format!("{value:.2}")),
            "places": [place(low), place(value), place(high)],
        })
    };
    let unscored =
        result.counts.unscored.iter().map(|(reason, count)| format!("{} {count}", strings.get(reason.as_str())));
    json!({
        "rank": result.ranking.as_ref().map_or_else(|| "–".to_owned(), |ranking| ranking.label()),
        "model": result.model,
        "cells": columns.iter().map(|column| cell(&result.metrics[&column.name], column.scale)).collect::<Vec<_>>(),
        "scored": format!("{}/{}", result.counts.scored, result.counts.total),
        "unscored": unscored.collect::<Vec<_>>(),
    })
}

fn notes<'a>(run: &Scored, strings: &'a Strings) -> Vec<&'a str> {
    let (manifest, results) = (&run.plan.manifest, &run.summary.results);
    let notes = [
        ("note_example", manifest.example),
        ("note_lexical", manifest.judging.iter().flat_map(|judging| &judging.judges).any(|judge| judge == LEXICAL)),
        ("note_few_cases", results.iter().any(|result| result.counts.cases < FEW_CASES)),
        ("note_unscored", results.iter().any(|result| result.counts.scored < result.counts.total)),
    ];
    notes.into_iter().filter(|(_, applies)| *applies).map(|(key, _)| strings.get(key)).collect()
}
