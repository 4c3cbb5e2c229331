//! The subtitle, and the banner of a report on examples.

use indexmap::IndexSet;

use crate::analysis::conclusions::Review;
use crate::analysis::score::Scored;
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
    // These are the models as the first table has them, so one that was run twice in an evaluation counts twice.
    let models = match &review.conclusions.overview {
        Some(overview) => overview.models.len(),
        None => review.conclusions.unscored.by_model.len(),
    };
    let starts = review.runs.iter().flat_map(|run| &run.plan.manifest.starts);
    strings.fill(
        if models == 0 { "subtitle_of_audit" } else { "subtitle" },
        &[
            ("tasks", &strings.list(tasks, MOST_TASKS_NAMED)),
            ("models", &models),
            ("period", &figures::period(starts.map(|start| start.at))),
        ],
    )
}

pub fn banner_of_examples(runs: &[Scored], strings: &Strings) -> Option<String> {
    runs.iter().any(|run| run.plan.manifest.example).then(|| strings.owned("banner_example"))
}
