//! What the report says of must-pass cases: a banner on the first screen, and a section with the answers that failed.

use super::answer_cells::{AnswerCells, unit_of};
use super::figures::{self, FigureUnit};
use super::layout::{Panel, PanelTable, Section, TableCell};
use super::warnings::sentence;
use crate::analysis::compare::Gating;
use crate::analysis::gate::{AnswerMetric, Miss, MustPassResult};
use crate::output::strings::Strings;

const MOST_MODELS_NAMED: usize = 4;
const MOST_ROWS: usize = 100;

pub fn banner(gating: &Gating, strings: &Strings) -> Option<String> {
    let mut failures = Vec::new();
    for result in &gating.must_pass {
        let failed = result.failed_cases().len();
        if failed > 0 {
            let (model, task, total) = (&result.label, task_of(result), result.misses_by_case.len());
            let values: [(&str, &dyn std::fmt::Display); 4] =
                [("model", model), ("task", &task), ("failed", &failed), ("total", &total)];
            failures.push(strings.fill("must_pass_failed_by", &values));
        }
    }
    if !failures.is_empty() {
        return Some(strings.fill("banner_must_pass", &[("failures", &strings.list(failures, MOST_MODELS_NAMED))]));
    }
    if gating.must_pass_findings().untested.is_empty() { None } else { Some(strings.owned("banner_must_pass_gaps")) }
}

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
    let mut panels = vec![counts(&gating.must_pass, strings)];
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

fn counts(results: &[MustPassResult], strings: &Strings) -> Panel {
    let mut rows = Vec::new();
    for result in results {
        let thresholds = &result.run.plan.manifest.gates.must_pass;
        let given = thresholds.iter().map(|threshold| format!("{}={}", threshold.metric, threshold.value));
        rows.push(vec![
            TableCell::name(&result.label),
            TableCell::text(task_of(result)),
            TableCell::text(strings.list(given, thresholds.len())),
            TableCell::number(figures::count(result.misses_by_case.len())),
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
        let unit = match &miss.metric {
            AnswerMetric::Measured(measure) => unit_of(measure),
            AnswerMetric::Harm { .. } => FigureUnit::Percent,
        };
        let key = if miss.metric.lower_is_better() { "must_pass_at_most" } else { "must_pass_at_least" };
        let metric = cells.metric(run, miss.metric.name());
        let bound = cells.strings.fill(key, &[("metric", &metric), ("bound", &unit.tick(miss.bound))]);
        rows.push(vec![
            TableCell::name(label),
            cells.place(run, miss.item),
            cells.score(miss.score, unit).with_detail(bound),
            cells.answer(run, miss.item),
        ]);
    }
    let caption = cells.note_of_the_rest(rows.len(), all.len()).unwrap_or_default();
    let titles = ["model", "case", "score", "must_pass_answer"].map(|key| cells.strings.get(key));
    let table = PanelTable::new(titles, rows).styled("prose");
    Some(Panel::of_table(cells.strings.get("must_pass_misses"), table).with_caption(caption))
}

fn task_of<'a>(result: &MustPassResult<'a>) -> &'a str {
    result.run.plan.manifest.title_of(&result.result.task)
}
