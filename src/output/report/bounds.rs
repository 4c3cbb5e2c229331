//! The section on `--fail-under` and `--fail-over`: what each model was held to, and how it did.

use super::gate_words::{BoundInWords, GateWords};
use super::layout::{Panel, PanelTable, Section, TableCell};
use super::warnings::sentence;
use crate::analysis::gate::{GateFindings, GateTest, TestGroup};
use crate::domain::notice::Wording;
use crate::output::strings::Strings;

/// Returns `None` unless one of the two was given.
pub fn section(words: GateWords, wording: Wording) -> Option<Section> {
    let GateWords { review, strings } = words;
    let mut rows = Vec::new();
    for test in &review.gating.tests {
        let Some(BoundInWords { requirement, figure, is_missed }) = words.bound(test) else { continue };
        let (TestGroup::Model { label: name, .. } | TestGroup::Run { name }) = &test.group;
        let task = words.entrant_of(test).map(|entrant| entrant.run.plan.manifest.title_of(&entrant.result.task));
        let mut outcome = outcome(&test.findings, strings);
        if !is_missed {
            outcome.detail = reasons(test, wording, strings);
        }
        rows.push(vec![
            TableCell::name(name),
            TableCell::text(task.unwrap_or_default()),
            TableCell::text(requirement),
            TableCell::number(figure),
            outcome,
        ]);
    }
    if rows.is_empty() {
        return None;
    }
    let titles = ["model", "task", "must_pass_bound", "score", "gate_outcome"].map(|key| strings.get(key));
    let title = strings.owned("gate_bounds");
    Some(Section {
        id: "bounds".to_owned(),
        menu_entry: Some(title.clone()),
        title,
        panels: vec![Panel::of_table("", PanelTable::new(titles, rows).styled("prose")).shareable()],
        ..Section::default()
    })
}

fn outcome(findings: &GateFindings, strings: &Strings) -> TableCell {
    let key = if findings.are_passed() {
        "gate_outcome_passed"
    } else if findings.failures.is_empty() {
        "gate_outcome_untested"
    } else {
        "gate_outcome_failed"
    };
    TableCell::text(strings.get(key))
}

fn reasons(test: &GateTest, wording: Wording, strings: &Strings) -> String {
    let GateFindings { failures, untested, weak_passes, .. } = &test.findings;
    let notices = failures.iter().chain(untested).chain(weak_passes);
    notices.map(|notice| sentence(notice, wording, strings)).collect::<Vec<_>>().join("\n")
}
