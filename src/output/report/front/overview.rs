//! The table of models by evaluations.

use super::harm_and_cost;
use super::shared_cells::{self, absent, lines};
use crate::analysis::conclusions::{BestAnswer, BestModel, Entry, Evaluation, ModelRow, Overview, Review};
use crate::output::report::first_screen::{metric_in_words, unit_of_the_metric};
use crate::output::report::layout::{Panel, PanelTable, Section, TableCell};
use crate::output::report::phrases::in_runs;
use crate::output::strings::Strings;

pub fn section(overview: &Overview, review: &Review, strings: &Strings) -> Section {
    let evaluation_names: Vec<String> =
        overview.evaluations.iter().map(|evaluation| name_among(evaluation, overview, strings)).collect();
    let model_cells: Vec<TableCell> = overview.models.iter().map(|row| model_cell(row, review, strings)).collect();
    let panels = vec![
        scores(overview, &evaluation_names, &model_cells, review, strings),
        harm_and_cost::panel(overview, &evaluation_names, &model_cells, &review.conclusions.safety, strings),
    ];
    Section { id: "overview".to_owned(), title: strings.owned("overview"), panels, ..Section::default() }
}

fn name_among(evaluation: &Evaluation, overview: &Overview, strings: &Strings) -> String {
    let has_a_namesake = overview.evaluations.iter().filter(|other| other.name == evaluation.name).count() > 1;
    if has_a_namesake { in_runs(&evaluation.name, &evaluation.runs, strings) } else { evaluation.name.clone() }
}

/// The model's own name stands under the user's, since the rest of the report goes by it.
fn model_cell(row: &ModelRow, review: &Review, strings: &Strings) -> TableCell {
    let mut details = Vec::new();
    if row.name != row.model {
        details.push(row.model.as_str());
    }
    details.extend(row.revision.as_deref());
    let cell = TableCell::name(&row.name).with_detail(details.join(" · "));
    let is_the_baseline = |entry: &Entry| {
        review.gating.baselines.iter().any(|own| own.result.model == row.model && own.run.name == entry.run)
    };
    if row.results.iter().flatten().all(is_the_baseline) {
        cell.with_tag(strings.owned("changes_baseline"))
    } else {
        cell
    }
}

fn scores(
    overview: &Overview,
    evaluation_names: &[String],
    model_cells: &[TableCell],
    review: &Review,
    strings: &Strings,
) -> Panel {
    let mut head = vec![TableCell::text(strings.get("model"))];
    let mut rows: Vec<Vec<TableCell>> = model_cells.iter().map(|cell| vec![cell.clone()]).collect();
    let mut best_row = vec![TableCell::name(strings.get("ask_best")).classed("asked")];
    let mut judge_row = vec![TableCell::name(strings.get("ask_judge")).classed("asked")];
    for (column, (evaluation, name)) in overview.evaluations.iter().zip(evaluation_names).enumerate() {
        let best = &review.conclusions.best[evaluation.conclusion];
        head.push(heading(evaluation, name, best, strings));
        for (row, model) in rows.iter_mut().zip(&overview.models) {
            let Some(entry) = &model.results[column] else {
                row.push(absent("overview_not_run", strings));
                continue;
            };
            let mut cell = entry_cell(entry, best, strings);
            if has_a_twin(model, overview) {
                cell.detail = lines([cell.detail, entry.run.clone()]);
            }
            row.push(cell);
        }
        best_row.push(answer_cell(best, strings).classed("asked"));
        judge_row.push(shared_cells::judge(&evaluation.boards, review, strings).classed("asked"));
    }
    rows.extend([best_row, judge_row]);

    let mut notes = vec![strings.owned("overview_note")];
    let mut entries = overview.models.iter().flat_map(|model| model.results.iter().flatten());
    if entries.any(|entry| entry.standing == Some(BestAnswer::Undecided)) {
        notes.push(strings.owned("overview_note_open"));
    }
    if overview.evaluations.len() > 1 {
        notes.push(strings.owned("overview_note_no_total"));
    }
    Panel::of_table("", PanelTable::with_head(head, rows).styled("grid"))
        .with_caption(strings.sentences(notes))
        .shareable()
}

/// Two rows of one model and revision differ only in their runs.
fn has_a_twin(row: &ModelRow, overview: &Overview) -> bool {
    overview.models.iter().filter(|other| other.model == row.model && other.revision == row.revision).count() > 1
}

fn heading(evaluation: &Evaluation, name: &str, best: &BestModel, strings: &Strings) -> TableCell {
    let mut details = Vec::new();
    if evaluation.name != best.title {
        details.push(best.title.clone());
    }
    details.push(metric_in_words(best, strings));
    if best.lower_is_better {
        details.push(strings.owned("front_lower_is_better"));
    }
    let warning = if evaluation.partial { strings.owned("overview_partial_suite") } else { String::new() };
    TableCell::text(name).with_detail(lines(details)).with_warning(warning)
}

fn entry_cell(entry: &Entry, best: &BestModel, strings: &Strings) -> TableCell {
    let unit = unit_of_the_metric(best);
    let mut cell = shared_cells::score(&entry.estimate, unit, entry.scored, entry.total, strings);
    if entry.estimate.value.is_none() {
        return cell;
    }
    if let Some(ends) = entry.could_be {
        let [least, most] = ends.map(|end| unit.value(Some(end)));
        cell.warning = strings.fill("overview_could_be", &[("least", &least), ("most", &most)]);
    }
    match entry.standing {
        Some(BestAnswer::Lead) => cell.with_tag(strings.owned("overview_leads")).classed("leads"),
        Some(BestAnswer::Tie) => cell.with_tag(strings.owned("overview_tied")),
        Some(BestAnswer::Undecided) => cell.with_tag(strings.owned("overview_open")),
        Some(BestAnswer::Single) | None => cell,
    }
}

fn answer_cell(best: &BestModel, strings: &Strings) -> TableCell {
    let mut cell = TableCell::text(strings.get(match best.answer {
        _ if best.scores.iter().all(|figure| figure.scored == 0) => "best_unknown",
        BestAnswer::Lead => "overview_lead",
        BestAnswer::Tie => "best_none",
        BestAnswer::Undecided => "best_undecided",
        BestAnswer::Single => "overview_single",
    }));
    if let Some(few) = &best.few_cases {
        let key = if few.model.is_some() { "overview_fewest_cases" } else { "overview_few_cases" };
        cell.warning = strings.fill(key, &[("cases", &few.cases)]);
    }
    cell
}
