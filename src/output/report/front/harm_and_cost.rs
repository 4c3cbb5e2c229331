//! The overview's table of each model's harm rates and cost.

use super::shared_cells::{self, absent};
use crate::analysis::conclusions::{Cost, ModelRow, Overview, Safety};
use crate::output::money;
use crate::output::report::figures;
use crate::output::report::first_screen::safety_in_words;
use crate::output::report::layout::{Panel, PanelTable, TableCell};
use crate::output::strings::Strings;

const MOST_EVALUATIONS_NAMED: usize = 6;
const MOST_RUNS_NAMED: usize = 2;

pub fn panel(
    overview: &Overview,
    evaluation_names: &[String],
    model_cells: &[TableCell],
    safety: &Safety,
    strings: &Strings,
) -> Panel {
    let looks_for_harm = |&column: &usize| {
        overview.models.iter().filter_map(|model| model.results[column].as_ref()).any(|entry| entry.harm.is_some())
    };
    let (measured, unmeasured): (Vec<usize>, Vec<usize>) = (0..evaluation_names.len()).partition(looks_for_harm);

    let harm_title = TableCell::text(strings.get("front_harmful"));
    let mut head = vec![TableCell::text(strings.get("model"))];
    head.extend(measured.iter().map(|&column| harm_title.clone().with_detail(evaluation_names[column].clone())));
    if measured.is_empty() {
        head.push(harm_title);
    }
    head.extend(["overview_cost_of_answers", "overview_cost_of_grading"].map(|key| TableCell::text(strings.get(key))));

    let mut rows = Vec::new();
    for (model, model_cell) in overview.models.iter().zip(model_cells) {
        let mut row = vec![model_cell.clone()];
        row.extend(harm_cells(model, &measured, strings));
        row.push(cost_cell(&model.cost_of_answers, strings).with_detail(what_was_paid_for(model, strings)));
        row.push(cost_cell(&model.cost_of_grading, strings));
        rows.push(row);
    }

    let mut notes = vec![strings.fill("as_a_sentence", &[("text", &safety_in_words(safety, strings).short)])];
    if !measured.is_empty() {
        notes.push(strings.owned("overview_note_harm"));
        if !unmeasured.is_empty() {
            let names =
                strings.list(unmeasured.iter().map(|&column| &evaluation_names[column]), MOST_EVALUATIONS_NAMED);
            notes.push(strings.fill("overview_note_unmeasured", &[("evaluations", &names)]));
        }
    }
    notes.extend(notes_on_cost(overview, strings));
    Panel::of_table(strings.get("overview_harm_and_cost"), PanelTable::with_head(head, rows).styled("grid"))
        .with_caption(strings.sentences(notes))
        .shareable()
}

fn harm_cells(model: &ModelRow, measured: &[usize], strings: &Strings) -> Vec<TableCell> {
    if measured.is_empty() {
        return vec![shared_cells::harm(None, strings)];
    }
    let cell = |&column: &usize| match &model.results[column] {
        Some(entry) => shared_cells::harm(entry.harm.as_ref(), strings),
        None => absent("overview_not_run", strings),
    };
    measured.iter().map(cell).collect()
}

/// A model that sat out an evaluation must not pass for the cheaper one.
fn what_was_paid_for(model: &ModelRow, strings: &Strings) -> String {
    strings.fill(
        "overview_paid_for",
        &[
            ("answers", &figures::count(model.answers)),
            ("evaluations", &figures::count_out_of(model.results.iter().flatten().count(), model.results.len())),
        ],
    )
}

fn cost_cell(cost: &Cost, strings: &Strings) -> TableCell {
    if cost.sums.is_empty() {
        return absent(if cost.unknown_in.is_empty() { "overview_no_calls" } else { "overview_unknown" }, strings);
    }
    let approximately = if cost.estimated { "≈" } else { "" };
    let sums: Vec<String> = cost.sums.iter().map(|sum| money::in_brief(sum.amount, sum.currency.as_deref())).collect();
    let sums = format!("{approximately}{}", sums.join(" + "));
    if cost.unknown_in.is_empty() {
        return TableCell::text(sums);
    }
    let unknown = strings.fill("overview_unknown_in", &[("runs", &strings.list(&cost.unknown_in, MOST_RUNS_NAMED))]);
    TableCell::text(strings.fill("overview_at_least", &[("sum", &sums)])).with_warning(unknown)
}

fn notes_on_cost(overview: &Overview, strings: &Strings) -> Vec<String> {
    let costs = || overview.models.iter().flat_map(|model| [&model.cost_of_answers, &model.cost_of_grading]);
    let notes = [
        ("overview_note_cost", costs().any(|cost| !cost.sums.is_empty())),
        ("overview_note_no_currency", costs().flat_map(|cost| &cost.sums).any(|sum| sum.currency.is_none())),
        ("overview_note_estimated", costs().any(|cost| cost.estimated)),
        ("overview_note_unknown", costs().any(|cost| !cost.unknown_in.is_empty())),
    ];
    notes.into_iter().filter(|(_, applies)| *applies).map(|(key, _)| strings.owned(key)).collect()
}
