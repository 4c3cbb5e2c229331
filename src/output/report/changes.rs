//! The section on what changed since the baseline.

use super::answer_cells::{AnswerCells, unit_of};
use super::figures;
use super::gate_words::GateWords;
use super::layout::{Panel, PanelTable, Section, TableCell};
use super::warnings::sentence;
use crate::analysis::compare::{Change, ModelChanges, Side};
use crate::analysis::conclusions::Review;
use crate::analysis::gate::{GateFindings, TestName};
use crate::domain::notice::Notice;

const MOST_DROPS: usize = 20;
const MOST_UNSCORED: usize = 50;
const MOST_GAINS: usize = 10;
/// With more models or tasks than this, their lists are folded.
const MOST_OPEN: usize = 3;

/// Returns `None` without a baseline.
pub fn section(review: &Review, cells: &AnswerCells) -> Option<Section> {
    let strings = cells.strings;
    let by_model = &review.changes.by_model;
    let paragraphs = findings(review, cells)?;
    let mut panels = vec![counts(by_model, cells)];
    for of_model in by_model {
        let drops = list("changes_drops", of_model, &of_model.worse, MOST_DROPS, cells);
        let unscored = list("changes_lost", of_model, &of_model.no_longer_scored, MOST_UNSCORED, cells);
        for panel in drops.into_iter().chain(unscored) {
            panels.push(if by_model.len() > MOST_OPEN { panel.folded() } else { panel });
        }
        panels.extend(list("changes_gains", of_model, &of_model.better, MOST_GAINS, cells).map(Panel::folded));
    }
    let title = strings.owned("changes");
    Some(Section {
        id: "changes".to_owned(),
        menu_entry: Some(title.clone()),
        title,
        paragraphs,
        panels,
        is_folded: false,
    })
}

/// What the tests against the baseline found, and what limits them.
fn findings(review: &Review, cells: &AnswerCells) -> Option<Vec<String>> {
    let strings = cells.strings;
    let tests = || review.gating.tests.iter().filter(|test| matches!(test.name, TestName::NoWorse { .. }));
    tests().next()?;
    let findings = GateFindings::of_tests(tests());
    let in_words = |notice: &Notice| sentence(notice, cells.wording, strings);
    let mut paragraphs = Vec::new();
    if findings.are_passed() {
        paragraphs.push(strings.owned("changes_within_chance"));
    }
    let words = GateWords { review, strings };
    for drop in review.gating.drops.iter().filter_map(|pair| words.drop_since_the_baseline(pair)) {
        paragraphs.push(strings.fill("changes_beyond_chance", &[("what", &drop)]));
    }
    for (key, notices) in [("gate_untested", &findings.untested), ("gate_passed_weakly", &findings.weak_passes)] {
        paragraphs.extend(notices.iter().map(|notice| strings.fill(key, &[("what", &in_words(notice))])));
    }
    paragraphs.extend(findings.warnings.iter().chain(&review.changes.warnings).map(in_words));
    Some(paragraphs)
}

fn counts(by_model: &[ModelChanges], cells: &AnswerCells) -> Panel {
    let strings = cells.strings;
    let mut rows = Vec::new();
    for of_model in by_model {
        let mut row = vec![
            TableCell::name(&of_model.model),
            TableCell::text(&of_model.baseline),
            TableCell::text(of_model.run.plan.manifest.title_of(of_model.task))
                .with_detail(cells.metric(of_model.run, of_model.measure.name)),
        ];
        let counts = [
            of_model.worse.len(),
            of_model.better.len(),
            of_model.unchanged,
            of_model.no_longer_scored.len(),
            of_model.newly_scored.len() + of_model.never_scored,
        ];
        row.extend(counts.map(|count| TableCell::number(figures::count(count))));
        rows.push(row);
    }
    let titles = [
        "model",
        "changes_baseline",
        "task",
        "changes_worse",
        "changes_better",
        "changes_same",
        "changes_unscored_now",
        "changes_unscored_before",
    ];
    let table = PanelTable::new(titles.map(|key| strings.get(key)), rows);
    Panel::of_table("", table).with_caption(strings.get("note_changes")).shareable()
}

fn list(key: &str, of_model: &ModelChanges, changes: &[Change], most: usize, cells: &AnswerCells) -> Option<Panel> {
    if changes.is_empty() {
        return None;
    }
    let strings = cells.strings;
    let score = |side: &Side| {
        let cell = cells.score(side.score, unit_of(&of_model.measure));
        match side.answers {
            1 => cell,
            count => cell.with_detail(strings.fill("changes_of_several", &[("count", &count)])),
        }
    };
    let mut rows = Vec::new();
    for Change { before, after } in changes.iter().take(most) {
        rows.push(vec![
            cells.place(after.run, after.item),
            score(before),
            score(after),
            cells.answer(before.run, before.item),
            cells.answer(after.run, after.item),
        ]);
    }
    let mut notes = Vec::from_iter(cells.note_of_the_rest(rows.len(), changes.len()));
    if changes.iter().take(most).any(|change| change.before.answers > 1 || change.after.answers > 1) {
        notes.push(strings.owned("note_changes_of_repeats"));
    }
    let titles = ["case", "changes_before", "changes_after", "changes_answer_before", "changes_answer_after"];
    let table = PanelTable::new(titles.map(|key| strings.get(key)), rows).styled("prose");
    let task = of_model.run.plan.manifest.title_of(of_model.task);
    let title = strings.fill(key, &[("model", &of_model.model), ("task", &task)]);
    Some(Panel::of_table(title, table).with_caption(strings.sentences(notes)))
}
