//! Charts of sliced figures: the data's categories, precision and recall per type, and confusion between labels.

use indexmap::{IndexMap, IndexSet};

use super::chart::{self, Axis, FIRST_COLOUR, SECOND_COLOUR};
use super::consultation_panels;
use super::figures::{self, FigureUnit, NO_FIGURE};
use super::layout::{Panel, PanelTable, TableCell};
use super::leaderboard::{Leaderboard, source};
use super::rubric_panels::{self, TURN_SLICE};
use crate::analysis::compare::Entrant;
use crate::analysis::score::Metric;
use crate::output::strings::Strings;
use crate::stats::Scale;

/// A longer table starts folded.
const MOST_ROWS_OPEN: usize = 30;
const MOST_CATEGORIES: usize = 200;
const MOST_KINDS: usize = 20;
const MOST_CONFUSED_LABELS: usize = 12;
const MOST_LABELS_AT_HALF_WIDTH: usize = 4;
const MOST_CONFUSION_MAPS_OPEN: usize = 4;
const KIND_FIELDS: [&str; 2] = ["label", "type"];
/// A metric with a colour is drawn beside its figure.
const KIND_METRICS: [(&str, Option<&str>); 3] =
    [("precision", Some(FIRST_COLOUR)), ("recall", Some(SECOND_COLOUR)), ("f1", None)];

pub fn panels(board: &Leaderboard, strings: &Strings) -> Vec<Panel> {
    let mut panels = Vec::new();
    for metric in board.entrants[0].result.metrics.keys() {
        let is_of_the_rubric = board.rubric().is_some_and(|rubric| rubric.position_of(metric).is_some());
        if metric != board.main_metric() && !is_of_the_rubric && !consultation_panels::covers(board, metric) {
            panels.push(rubric_panels::intervals(board, metric, strings));
        }
    }
    let fields: IndexSet<&String> = board.entrants.iter().flat_map(|entrant| entrant.result.slices.keys()).collect();
    for field in fields {
        let is_a_chosen_column = board.entrants.iter().any(|entrant| entrant.result.sliced_by.contains(field));
        if is_a_chosen_column {
            panels.push(by_category(board, field, strings));
        } else if KIND_FIELDS.contains(&field.as_str()) && !board.task.slices.contains(field) {
            panels.push(by_kind(board, field, strings));
        } else if field != TURN_SLICE {
            panels.push(by_category(board, field, strings));
        }
    }
    for (position, entrant) in board.entrants.iter().enumerate() {
        let Some(map) = confusion(board, entrant, strings) else { continue };
        panels.push(if position < MOST_CONFUSION_MAPS_OPEN { map } else { map.folded() });
    }
    panels
}

fn sliced<'a>(entrant: &Entrant<'a>, field: &str, value: &str, metric: &str) -> Option<&'a Metric> {
    entrant.result.slices.get(field)?.get(value)?.get(metric)
}

/// Counts the items with each value of a field. A value that only a model made up has none, and is left out.
fn items_by_value<'a>(board: &Leaderboard<'a>, field: &str) -> IndexMap<&'a str, usize> {
    let mut counts: IndexMap<&str, usize> = IndexMap::new();
    for slice in board.entrants.iter().filter_map(|entrant| entrant.result.slices.get(field)) {
        for (value, metrics) in slice {
            let count = counts.entry(value).or_default();
            for metric in metrics.values() {
                *count = metric.total.max(*count);
            }
        }
    }
    counts.retain(|_, count| *count > 0);
    counts
}

/// Keeps the `most` commonest values. If there were more, it gives a note that says so.
fn keep_commonest(counts: &mut IndexMap<&str, usize>, most: usize, strings: &Strings) -> Option<String> {
    let total = counts.len();
    if total <= most {
        return None;
    }
    counts.sort_by(|_, one, _, other| other.cmp(one));
    counts.truncate(most);
    Some(strings.fill("note_commonest", &[("count", &most), ("total", &total)]))
}

fn label_name(board: &Leaderboard, code: &str) -> String {
    board.task.labels.get(code).map_or(code, String::as_str).to_owned()
}

fn by_category(board: &Leaderboard, field: &str, strings: &Strings) -> Panel {
    let mut categories = items_by_value(board, field);
    let mut notes = vec![strings.owned("note_categories")];
    notes.extend(keep_commonest(&mut categories, MOST_CATEGORIES, strings));

    let main = board.main_metric();
    let axis = board.axis(main);
    let figure_of = |entrant: &Entrant, category: &str| sliced(entrant, field, category, main)?.estimate.value;
    let mut all_figures = Vec::new();
    for category in categories.keys() {
        all_figures.extend(board.entrants.iter().filter_map(|entrant| figure_of(entrant, category)));
    }
    let extent = chart::extent(all_figures);
    let colour_scale = if extent.min < extent.max { extent } else { axis.scale };

    let mut rows = Vec::new();
    for (category, count) in categories {
        let mut row = vec![TableCell::name(category), TableCell::number(figures::count(count))];
        for entrant in &board.entrants {
            row.push(match sliced(entrant, field, category, main) {
                Some(metric) => category_cell(metric, colour_scale, axis.unit, strings)
                    .with_source(source(entrant, &["slices", field, category, main])),
                None => TableCell::heat(0.0, NO_FIGURE.to_owned()),
            });
        }
        rows.push(row);
    }

    let mut titles = vec!["", strings.get("items")];
    titles.extend(board.entrants.iter().map(|entrant| entrant.label.as_str()));
    let field_name = strings.term("field", field);
    let title = strings.fill("by_field", &[("metric", &board.label_with_scale(main, strings)), ("field", &field_name)]);
    Panel::of_table(title, PanelTable::new(titles, rows).styled("map"))
        .with_caption(strings.sentences(notes))
        .folded_beyond(MOST_ROWS_OPEN)
        .shareable()
}

/// A figure that rests on fewer items than its row has says so.
fn category_cell(metric: &Metric, colour_scale: Scale, unit: FigureUnit, strings: &Strings) -> TableCell {
    let estimate = &metric.estimate;
    let depth = estimate.value.map_or(0.0, |figure| colour_scale.to_share(figure));
    let cell = TableCell::heat(depth, unit.value(estimate.value)).with_detail(unit.interval(estimate));
    if metric.scored == metric.total {
        return cell;
    }
    cell.with_warning(format!("{} {}", strings.get("scored"), figures::count_out_of(metric.scored, metric.total)))
}

fn by_kind(board: &Leaderboard, field: &str, strings: &Strings) -> Panel {
    let mut kinds = items_by_value(board, field);
    let mut notes = vec![strings.owned("note_kinds")];
    notes.extend(keep_commonest(&mut kinds, MOST_KINDS, strings));
    let has_several_models = board.entrants.len() > 1;

    let mut rows = Vec::new();
    for (kind, count) in kinds {
        for (position, entrant) in board.entrants.iter().enumerate() {
            let heading = if position == 0 {
                TableCell::name(label_name(board, kind)).with_detail(figures::sample_size(count))
            } else {
                TableCell::name("")
            };
            let mut row = vec![heading];
            if has_several_models {
                row.push(TableCell::text(&entrant.label));
            }
            row.extend(kind_cells(entrant, field, kind));
            rows.push(row);
        }
    }

    let mut titles = vec![String::new()];
    if has_several_models {
        titles.push(strings.owned("model"));
    }
    for (metric, colour) in KIND_METRICS {
        titles.push(strings.metric(metric, None));
        if colour.is_some() {
            titles.push(String::new());
        }
    }
    let table = PanelTable::new(titles, rows).with_axis(Axis::of_shares()).styled("compact kinds");
    Panel::of_table(strings.fill("by_kind", &[("field", &strings.term("field", field))]), table)
        .with_caption(strings.sentences(notes))
        .folded_beyond(MOST_ROWS_OPEN)
        .shareable()
}

fn kind_cells(entrant: &Entrant, field: &str, kind: &str) -> Vec<TableCell> {
    let mut cells = Vec::new();
    for (name, colour) in KIND_METRICS {
        let metric = sliced(entrant, field, kind, name);
        let estimate = metric.map(|metric| metric.estimate.clone()).unwrap_or_default();
        let mut figure = TableCell::number(FigureUnit::Percent.value(estimate.value));
        if metric.is_some() {
            figure.source = source(entrant, &["slices", field, kind, name]);
        }
        cells.push(figure);
        if let Some(colour) = colour {
            cells.push(TableCell::drawn(Axis::of_shares().interval(&estimate, colour)).optional());
        }
    }
    cells
}

fn confusion(board: &Leaderboard, entrant: &Entrant, strings: &Strings) -> Option<Panel> {
    let by_gold = entrant.result.confusion.as_ref()?;
    if !(2..=MOST_CONFUSED_LABELS).contains(&by_gold.len()) {
        return None;
    }
    let is_other = |label: &String| !by_gold.contains_key(label);
    let has_others = by_gold.values().any(|by_prediction| by_prediction.keys().any(is_other));

    let mut rows = Vec::new();
    for (gold, by_prediction) in by_gold {
        let total: usize = by_prediction.values().sum();
        let mut row = vec![TableCell::name(label_name(board, gold))];
        for predicted in by_gold.keys() {
            row.push(match by_prediction.get(predicted) {
                Some(&count) => count_cell(count, total).with_source(source(entrant, &["confusion", gold, predicted])),
                None => count_cell(0, total),
            });
        }
        if has_others {
            let others = by_prediction.iter().filter(|(predicted, _)| is_other(predicted));
            row.push(count_cell(others.map(|(_, count)| count).sum(), total));
        }
        rows.push(row);
    }

    let mut titles = vec![strings.owned("gold_by_answer")];
    titles.extend(by_gold.keys().map(|code| label_name(board, code)));
    if has_others {
        titles.push(strings.owned("other_label"));
    }
    let title = strings.fill("confusion", &[("model", &entrant.label)]);
    let panel = Panel::of_table(title, PanelTable::new(titles, rows).styled("map")).shareable();
    Some(if by_gold.len() <= MOST_LABELS_AT_HALF_WIDTH { panel.half_width() } else { panel })
}

fn count_cell(count: usize, total: usize) -> TableCell {
    let text = if count == 0 { NO_FIGURE.to_owned() } else { figures::count(count) };
    TableCell::heat(count as f64 / total as f64, text)
}
