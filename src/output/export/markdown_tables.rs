//! Leaderboards, suites and audits as blocks of Markdown. In English, names are those of `summary.json`.

use super::markdown_syntax::{escaped, paragraph, table};
use crate::analysis::audit::Audit;
use crate::analysis::conclusions::{BestModel, Leaderboard, Review, SuiteBoard};
use crate::analysis::score::Ranking;
use crate::domain::notice::{FrontEnd, Language, Wording, Words};
use crate::output::strings::Strings;
use crate::stats::{Estimate, rounded, telling_digits};

const DIGITS: usize = 3;
pub const NO_FIGURE: &str = "–";

/// Gives each suite's means, and then each task's table with the best model first.
pub fn leaderboards(review: &Review, strings: &Strings) -> Vec<String> {
    let mut blocks = Vec::new();
    let boards: Vec<&Leaderboard> = review.boards.iter().filter(|board| !board.is_an_audit()).collect();
    let has_a_namesake = |board: &&Leaderboard| {
        boards.iter().any(|other| other.task.name == board.task.name && other.number != board.number)
    };
    if boards.iter().any(has_a_namesake) {
        blocks.push(paragraph(strings.get("boards_apart")));
    }
    for suite in &review.suites {
        blocks.extend(of_suite(suite, strings));
    }
    for board in boards {
        blocks.push(caption(board, strings));
        blocks.push(of_task(board, strings));
        if let Some(best) = review.best_on(board) {
            blocks.extend(notes(best, strings).iter().map(|note| paragraph(note)));
        }
    }
    blocks
}

fn of_suite(suite: &SuiteBoard, strings: &Strings) -> Vec<String> {
    let first_result = suite.members[0].result;
    let mean_key = if first_result.partial { "suite_mean_partial" } else { "suite_mean" };
    let titles = ["export_model", mean_key, "suite_official"].map(|key| strings.owned(key));
    let mut rows = Vec::new();
    for member in &suite.members {
        let result = member.result;
        rows.push(vec![member.label.clone(), figure(&result.mean, strings), figure(&result.official, strings)]);
    }
    let runs = strings.list(suite.run_names(), usize::MAX);
    let about = strings.fill("export_suite", &[("runs", &runs), ("tasks", &suite.boards.len())]);
    let mut blocks = vec![titled(suite.name, &about), table(&titles, &rows)];

    if first_result.partial {
        let tasks = strings.list(&first_result.missing_tasks, usize::MAX);
        blocks.push(paragraph(&strings.fill("note_suite_partial", &[("tasks", &tasks)])));
    }
    let mut all_results = suite.members.iter().flat_map(|member| &member.run.summary.results);
    if all_results.any(|result| result.counts.failed() > 0) {
        blocks.push(paragraph(strings.get("note_suite_gaps")));
    }
    blocks
}

pub fn titled(name: &str, about: &str) -> String {
    format!("**{}** {}\n", escaped(name), escaped(about))
}

fn caption(board: &Leaderboard, strings: &Strings) -> String {
    let mut origin = strings.list(board.run_names(), usize::MAX);
    if !board.judges().is_empty() {
        let judges = board.judges().join(strings.get("export_judge_joiner"));
        origin = strings.fill("export_judged_by", &[("runs", &origin), ("judges", &judges)]);
    }
    let protocol = &board.entrants[0].result.protocol;
    titled(board.task_title(), &strings.fill("export_task", &[("origin", &origin), ("protocol", protocol)]))
}

fn of_task(board: &Leaderboard, strings: &Strings) -> String {
    let metrics: Vec<&String> = board.entrants[0].result.metrics.keys().collect();
    let mut titles = vec!["#".to_owned(), strings.owned("export_model")];
    for &name in &metrics {
        titles.push(match strings.language {
            Language::English => name.clone(),
            Language::Chinese => strings.metric(name, board.rubric()),
        });
    }
    titles.push(strings.owned("export_scored"));

    let mut rows = Vec::new();
    for (entrant, ranking) in board.entrants.iter().zip(&board.rankings) {
        let result = entrant.result;
        let mut cells = vec![ranking.as_ref().map_or(NO_FIGURE.to_owned(), Ranking::label), entrant.label.clone()];
        for &name in &metrics {
            let metric = result.metrics.get(name);
            cells.push(metric.map_or(NO_FIGURE.to_owned(), |metric| figure(&metric.estimate, strings)));
        }
        cells.push(format!("{}/{}", result.counts.scored, result.counts.total));
        rows.push(cells);
    }
    table(&titles, &rows)
}

/// Says what the report's letters and rings show.
fn notes(best: &BestModel, strings: &Strings) -> Vec<String> {
    let mut notes = Vec::new();
    let key = if best.has_gaps() { "export_tie_with_gaps" } else { "export_tie" };
    for group in best.ties.iter().filter(|group| group.len() > 1) {
        notes.push(strings.fill(key, &[("models", &strings.list(group, usize::MAX))]));
    }
    for figure in &best.scores {
        if let Some(ends) = figure.could_be {
            let [least, most] = ends.map(|end| rounded(end, DIGITS));
            let model = &figure.model;
            notes.push(strings.fill("export_could_be", &[("model", model), ("least", &least), ("most", &most)]));
        }
    }
    notes
}

pub fn audit(audit: &Audit, strings: &Strings) -> [String; 2] {
    let wording = Wording::new(strings.language, FrontEnd::CommandLine);
    let titles = ["export_judge", "export_probe", "export_answers", "export_passed", "export_verdict"];
    let mut rows = Vec::new();
    for probe in &audit.probes {
        rows.push(vec![
            probe.judge.clone(),
            wording.choose(probe.name.to_owned(), strings.term("probe", probe.name)),
            probe.n.to_string(),
            figure(&probe.passed, strings),
            probe.outcome.words(wording),
        ]);
    }
    [table(&titles.map(|key| strings.owned(key)), &rows), paragraph(&audit.limitation.words(wording))]
}

pub fn figure(estimate: &Estimate, strings: &Strings) -> String {
    let Some(value) = estimate.value else {
        return NO_FIGURE.to_owned();
    };
    let digits = telling_digits(value, DIGITS);
    let value = rounded(value, digits);
    match estimate.interval_text(digits) {
        Some([low, high]) => strings.fill("export_figure", &[("value", &value), ("low", &low), ("high", &high)]),
        None => value,
    }
}
