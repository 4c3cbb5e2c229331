//! Leaderboards and audits as Markdown tables.

use crate::analysis::audit::{self, Audit};
use crate::analysis::compare;
use crate::analysis::score::{ModelResult, Scored};
use crate::domain::notice::Words;
use crate::stats::{Estimate, rounded};

const DIGITS: usize = 3;
const NO_FIGURE: &str = "–";
const MARKUP: [char; 12] = ['\\', '`', '*', '_', '[', ']', '<', '>', '|', '&', '~', '$'];

/// Writes a table for each audit, then one for each task of each run, best model first.
pub fn markdown(runs: &[Scored], without_transcripts: bool) -> String {
    let mut blocks: Vec<String> = runs.iter().filter_map(audit::of).map(|audit| audit_table(&audit)).collect();
    let runs_of_models: Vec<&Scored> = runs.iter().filter(|run| !run.plan.manifest.is_an_audit()).collect();
    for run in &runs_of_models {
        for (task, results) in run.summary.in_rank_order() {
            let caption = caption(run, results[0]);
            blocks.push(format!("{caption}\n\n{}{}", leaderboard_table(&results), ties(run, task)));
        }
    }
    // Some warnings name cases.
    if !without_transcripts {
        for warning in runs_of_models.iter().flat_map(|run| &run.summary.warnings) {
            blocks.push(escaped(&warning.english()) + "\n");
        }
    }
    blocks.join("\n")
}

fn audit_table(audit: &Audit) -> String {
    let mut table = head(&["judge", "probe", "answers", "passed", "verdict"].map(str::to_owned));
    for probe in &audit.probes {
        table += &line(&[
            escaped(&probe.judge),
            escaped(probe.name),
            probe.n.to_string(),
            figure(&probe.passed),
            probe.outcome.english(),
        ]);
    }
    format!("{table}\n{}\n", audit.limitation.english())
}

fn caption(run: &Scored, result: &ModelResult) -> String {
    let mut origin = escaped(run.name);
    if !result.judges.is_empty() {
        origin += &format!(", judged by {}", escaped(&result.judges.join(" and ")));
    }
    format!("**{}** ({origin}, protocol {}), with 95% intervals", escaped(&result.task), result.protocol)
}

fn leaderboard_table(results: &[&ModelResult]) -> String {
    let metrics: Vec<&String> = results[0].metrics.keys().collect();
    let mut titles = vec!["#".to_owned(), "model".to_owned()];
    titles.extend(metrics.iter().map(|name| escaped(name)));
    titles.push("scored".to_owned());

    let mut table = head(&titles);
    for result in results {
        let rank = result.ranking.as_ref().map_or(NO_FIGURE.to_owned(), |ranking| ranking.label());
        let mut cells = vec![rank, escaped(&result.model)];
        for &name in &metrics {
            cells.push(result.metrics.get(name).map_or(NO_FIGURE.to_owned(), |metric| figure(&metric.estimate)));
        }
        cells.push(format!("{}/{}", result.counts.scored, result.counts.total));
        table += &line(&cells);
    }
    table
}

fn ties(run: &Scored, task: &str) -> String {
    let mut entrants = compare::entrants(std::slice::from_ref(run));
    entrants.retain(|entrant| entrant.result.task == task);
    let (_, groups) = compare::in_the_main_metric(&entrants);
    let mut text = String::new();
    for group in groups {
        if group.len() > 1 {
            text += &format!("\nNot told apart: {}.\n", escaped(&group.join(", ")));
        }
    }
    text
}

fn head(titles: &[String]) -> String {
    line(titles) + &line(&vec!["---".to_owned(); titles.len()])
}

fn line(cells: &[String]) -> String {
    format!("| {} |\n", cells.join(" | "))
}

fn figure(estimate: &Estimate) -> String {
    let Some(value) = estimate.value else {
        return NO_FIGURE.to_owned();
    };
    let value = rounded(value, DIGITS);
    match estimate.interval_text(DIGITS) {
        Some([low, high]) => format!("{value} ({low} to {high})"),
        None => value,
    }
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if MARKUP.contains(&character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}
