//! The subtitle, and the banners that qualify the whole report.

use indexmap::IndexSet;

use crate::analysis::conclusions::Review;
use crate::analysis::score::Scored;
use crate::domain::record::Reason;
use crate::output::report::figures;
use crate::output::report::leaderboard::Leaderboard;
use crate::output::strings::Strings;

const MOST_TASKS_NAMED: usize = 4;

pub fn subtitle(review: &Review, boards: &[Leaderboard], strings: &Strings) -> String {
    if review.runs.is_empty() {
        return strings.owned("agreement_only");
    }
    let mut tasks = IndexSet::new();
    for board in boards {
        match board.task.suite() {
            Some(suite) if board.is_in_a_suite() => tasks.insert(suite),
            _ => tasks.insert(board.task_title()),
        };
    }
    // These are the models as the tables have them, so one that is in two runs counts twice.
    let models = &review.conclusions.unscored.by_model;
    let starts = review.runs.iter().flat_map(|run| &run.plan.manifest.starts);
    strings.fill(
        if models.is_empty() { "subtitle_of_audit" } else { "subtitle" },
        &[
            ("tasks", &strings.list(tasks, MOST_TASKS_NAMED)),
            ("models", &models.len()),
            ("period", &figures::period(starts.map(|start| start.at))),
        ],
    )
}

pub fn banners(runs: &[Scored], strings: &Strings) -> Vec<String> {
    let mut banners = Vec::new();
    if runs.iter().any(|run| run.plan.manifest.example) {
        banners.push(strings.owned("banner_example"));
    }
    let mut results = runs.iter().flat_map(|run| &run.summary.results);
    if results.any(|result| result.counts.unscored.contains_key(&Reason::NotRun)) {
        banners.push(strings.owned("banner_unfinished"));
    }
    banners
}
