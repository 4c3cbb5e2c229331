//! What a report opens with, and all that it prints unasked: the overview of several evaluations, or the trend.

mod harm_and_cost;
mod overview;
mod shared_cells;
mod trend;
mod trend_changes;
mod trend_plot;
mod trend_tables;

use indexmap::IndexSet;

use super::figures;
use super::layout::Section;
use crate::analysis::conclusions::Review;
use crate::output::strings::Strings;

const MOST_EVALUATIONS_NAMED: usize = 4;

/// They hold no text of a case, so a report without transcripts has them too.
pub fn sections(review: &Review, strings: &Strings) -> Vec<Section> {
    let mut sections = trend::sections(review, strings);
    sections.extend(review.conclusions.overview.iter().map(|overview| overview::section(overview, review, strings)));
    sections
}

/// Returns `None` where the usual subtitle fits.
pub fn subtitle(review: &Review, strings: &Strings) -> Option<String> {
    let trends = &review.conclusions.trends;
    if !trends.is_empty() {
        let names: IndexSet<&str> = trends.iter().map(|trend| trend.name.as_str()).collect();
        let runs = trends.iter().flat_map(|trend| &trend.runs);
        let count = runs.clone().map(|run| &run.run).collect::<IndexSet<_>>().len();
        let tasks = strings.list(names, MOST_EVALUATIONS_NAMED);
        let period = figures::period(runs.map(|run| run.at));
        return Some(strings.fill("trend_subtitle", &[("tasks", &tasks), ("runs", &count), ("period", &period)]));
    }
    let overview = review.conclusions.overview.as_ref()?;
    if !review.presentation.has_names() {
        return None;
    }
    let starts = review.runs.iter().flat_map(|run| &run.plan.manifest.starts);
    Some(strings.fill(
        "overview_subtitle",
        &[
            ("evaluations", &overview.evaluations.len()),
            ("models", &overview.models.len()),
            ("period", &figures::period(starts.map(|start| start.at))),
        ],
    ))
}
