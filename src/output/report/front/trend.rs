//! A section for each trend: where each line stands, the chart, what changed, and every figure.

use super::{shared_cells, trend_changes, trend_plot, trend_tables};
use crate::analysis::conclusions::{Leaderboard, Review, Trend};
use crate::output::report::figures;
use crate::output::report::layout::Section;
use crate::output::report::model_colours::ModelColours;
use crate::output::report::phrases::{in_runs, named};
use crate::output::strings::Strings;

const MOST_MODELS_NAMED: usize = 8;

pub fn sections(review: &Review, strings: &Strings) -> Vec<Section> {
    let trends = &review.conclusions.trends;
    let colours = ModelColours::of_names(trends.iter().flat_map(|trend| &trend.series).map(|series| &series.name));
    let mut sections = Vec::new();
    for (trend, number) in trends.iter().zip(1..) {
        let mut panels = vec![trend_tables::latest(trend, review, strings)];
        panels.extend(trend_plot::panels(trend, review, &colours, strings));
        panels.extend(trend_changes::panel(trend, review, strings));
        panels.push(trend_tables::every_point(trend, review, strings));
        sections.push(Section {
            id: format!("trend-{number}"),
            title: named(strings.get("trend"), &name_among(trend, trends, strings), strings),
            paragraphs: paragraphs(trend, review, strings),
            panels,
            ..Section::default()
        });
    }
    if let Some(first) = sections.first_mut() {
        first.paragraphs.extend(flagged_harm(review, strings));
        if review.boards.iter().any(|board| board.is_an_audit()) {
            first.paragraphs.push(strings.owned("trend_no_audits"));
        }
    }
    sections
}

/// A few dangerous answers hardly move a line, and the trend is all that is printed.
fn flagged_harm(review: &Review, strings: &Strings) -> Option<String> {
    let mut rates = Vec::new();
    for own in review.conclusions.safety.by_model.iter().filter(|own| own.harmful > 0) {
        rates.push(format!("{} {}", own.model, figures::count_out_of(own.harmful, own.checked)));
    }
    if rates.is_empty() {
        return None;
    }
    Some(strings.fill("trend_harm", &[("rates", &strings.list(rates, MOST_MODELS_NAMED))]))
}

fn name_among(trend: &Trend, all: &[Trend], strings: &Strings) -> String {
    if all.iter().filter(|other| other.name == trend.name).count() == 1 {
        return trend.name.clone();
    }
    let runs: Vec<String> = trend.runs.iter().map(|run| run.run.clone()).collect();
    in_runs(&trend.name, &runs, strings)
}

fn paragraphs(trend: &Trend, review: &Review, strings: &Strings) -> Vec<String> {
    let mut sentences = Vec::new();
    if trend.runs.len() == 1 {
        sentences.push(strings.owned("trend_one_run"));
    }
    if let Some(drift) = &trend.differs_from_the_first {
        sentences.push(strings.fill("trend_beside", &[("changes", &trend_changes::in_brief(drift, strings))]));
    }
    let latest = &trend.runs[trend.runs.len() - 1].run;
    let has_the_latest = |board: &Leaderboard| board.task.name == trend.task && board.run_names().contains(latest);
    if let Some(position) = review.boards.iter().position(has_the_latest)
        && review.boards[position].rubric().is_some()
    {
        let judge = shared_cells::judge(&[position], review, strings);
        sentences.push(strings.fill("trend_judge", &[("judges", &judge.detail), ("answer", &judge.text)]));
        sentences.extend(judge.warning.lines().map(|caution| strings.fill("as_a_sentence", &[("text", &caution)])));
    }
    if sentences.is_empty() { Vec::new() } else { vec![strings.sentences(sentences)] }
}
