//! The section on must-pass cases, with the answers that failed.

use super::answer_cells::{AnswerCells, unit_of};
use super::figures::{self, FigureUnit};
use super::layout::{Panel, PanelTable, Section, TableCell};
use super::warnings::sentence;
use crate::analysis::compare::Gating;
use crate::analysis::gate::{AnswerBound, AnswerMetric, Miss, MustPassResult};
use crate::analysis::score::Scored;

const MOST_ROWS: usize = 100;

/// Returns `None` unless `--must-pass` was given.
pub fn section(gating: &Gating, cells: &AnswerCells) -> Option<Section> {
    let strings = cells.strings;
    let findings = gating.must_pass_findings();
    if gating.must_pass.is_empty() && findings.untested.is_empty() {
        return None;
    }
    let mut paragraphs = Vec::new();
    for (key, notices) in [("gate_untested", &findings.untested), ("gate_passed_weakly", &findings.weak_passes)] {
        for notice in notices {
            paragraphs.push(strings.fill(key, &[("what", &sentence(notice, cells.wording, strings))]));
        }
    }
    let mut panels = vec![counts(&gating.must_pass, cells)];
    panels.extend(misses(&gating.must_pass, cells));
    let title = strings.owned("must_pass");
    Some(Section {
        id: "must-pass".to_owned(),
        menu_entry: Some(title.clone()),
        title,
        paragraphs,
        panels,
        is_folded: false,
    })
}

fn counts(results: &[MustPassResult], cells: &AnswerCells) -> Panel {
    let strings = cells.strings;
    let mut rows = Vec::new();
    for result in results {
        let required = result.bounds.iter().map(|&bound| requirement(bound, result.run, cells));
        rows.push(vec![
            TableCell::name(&result.label),
            TableCell::text(task_of(result)),
            TableCell::text(strings.list(required, usize::MAX)),
            TableCell::number(figures::count(result.tested_cases())),
            TableCell::number(figures::count(result.failed_cases().len())),
        ]);
    }
    let titles = ["model", "task", "must_pass_bound", "must_pass_tested", "must_pass_failed"];
    let table = PanelTable::new(titles.map(|key| strings.get(key)), rows);
    Panel::of_table("", table).with_caption(strings.get("note_must_pass")).shareable()
}

fn misses(results: &[MustPassResult], cells: &AnswerCells) -> Option<Panel> {
    let mut all: Vec<(&MustPassResult, &Miss)> = Vec::new();
    for result in results {
        all.extend(result.misses_by_case.values().flatten().map(|miss| (result, miss)));
    }
    if all.is_empty() {
        return None;
    }
    // In the order of the cases, no model's answers crowd out another's.
    all.sort_by_key(|(_, miss)| miss.item.case);

    let mut rows = Vec::new();
    for &(MustPassResult { label, run, .. }, miss) in all.iter().take(MOST_ROWS) {
        rows.push(vec![
            TableCell::name(label),
            cells.place(run, miss.item),
            cells.score(miss.score, unit_of_the_bound(miss.bound)).with_detail(requirement(miss.bound, run, cells)),
            cells.answer(run, miss.item),
        ]);
    }
    let caption = cells.note_of_the_rest(rows.len(), all.len()).unwrap_or_default();
    let titles = ["model", "case", "score", "must_pass_answer"].map(|key| cells.strings.get(key));
    let table = PanelTable::new(titles, rows).styled("prose");
    Some(Panel::of_table(cells.strings.get("must_pass_misses"), table).with_caption(caption))
}

fn requirement(bound: AnswerBound, run: &Scored, cells: &AnswerCells) -> String {
    let key = if bound.metric.lower_is_better() { "must_pass_at_most" } else { "must_pass_at_least" };
    let metric = cells.metric(run, bound.metric.name());
    cells.strings.fill(key, &[("metric", &metric), ("bound", &unit_of_the_bound(bound).tick(bound.value))])
}

fn unit_of_the_bound(bound: AnswerBound) -> FigureUnit {
    match &bound.metric {
        AnswerMetric::Measured(measure) => unit_of(measure),
        AnswerMetric::Harm { .. } => FigureUnit::Percent,
    }
}

fn task_of<'a>(result: &MustPassResult<'a>) -> &'a str {
    result.run.plan.manifest.title_of(&result.result.task)
}
