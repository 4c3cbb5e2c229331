//! Charts of sliced figures: the data's categories, precision and recall per type, and confusion between labels.

use indexmap::{IndexMap, IndexSet};

use super::board::{Board, source};
use super::chart::Axis;
use super::judged;
use super::unit::{self, NONE, Unit};
use super::view::{Cell, Panel, Table};
use crate::analysis::compare::Entrant;
use crate::analysis::score::Metric;
use crate::output::strings::Strings;
use crate::stats::Scale;

/// A longer table starts folded.
const MOST_ROWS_OPEN: usize = 30;
const MOST_VALUES: usize = 200;
const MOST_KINDS: usize = 20;
const MOST_CONFUSED_LABELS: usize = 12;
const MOST_CONFUSION_MAPS: usize = 4;
const KIND_FIELDS: [&str; 2] = ["label", "type"];

pub fn panels(board: &Board, t: &Strings) -> Vec<Panel> {
    let first = board.entrants[0].result;
    let is_of_the_rubric = |name: &str| board.rubric().is_some_and(|rubric| rubric.position_of(name).is_some());
    let metrics = first.metrics.keys().filter(|name| *name != board.main() && !is_of_the_rubric(name));
    let mut panels: Vec<Panel> = metrics.map(|name| judged::intervals(board, name, t)).collect();
    let fields: IndexSet<&str> =
        board.entrants.iter().flat_map(|it| it.result.slices.keys()).map(String::as_str).collect();
    for field in fields.into_iter().filter(|field| *field != "turn") {
        let is_kind = KIND_FIELDS.contains(&field) && !board.task.slices.iter().any(|own| own == field);
        panels.push(if is_kind { by_kind(board, field, t) } else { by_category(board, field, t) });
    }
    panels.extend(board.entrants.iter().take(MOST_CONFUSION_MAPS).filter_map(|entrant| confusion(board, entrant, t)));
    panels
}

fn sliced<'a>(entrant: &Entrant<'a>, field: &str, value: &str, metric: &str) -> Option<&'a Metric> {
    entrant.result.slices.get(field)?.get(value)?.get(metric)
}

/// A field's values with their number of items. Those that only a model made up have none, and are left out.
fn values<'a>(board: &Board<'a>, field: &str) -> IndexMap<&'a str, usize> {
    let mut values: IndexMap<&str, usize> = IndexMap::new();
    for (value, metrics) in board.entrants.iter().filter_map(|it| it.result.slices.get(field)).flatten() {
        let count = values.entry(value).or_default();
        *count = metrics.values().map(|metric| metric.total).fold(*count, usize::max);
    }
    values.retain(|_, count| *count > 0);
    values
}

/// Keeps the `most` commonest, and says so.
fn keep_commonest(values: &mut IndexMap<&str, usize>, most: usize, t: &Strings) -> Option<String> {
    let total = values.len();
    (total > most).then(|| {
        values.sort_by(|_, a, _, b| b.cmp(a));
        values.truncate(most);
        t.fill("note_commonest", &[("count", &most), ("total", &total)])
    })
}

fn label_name(board: &Board, code: &str) -> String {
    board.task.labels.get(code).map_or(code, String::as_str).to_owned()
}

fn by_category(board: &Board, field: &str, t: &Strings) -> Panel {
    let (main, mut values) = (board.main(), values(board, field));
    let (axis, cut) = (board.axis(main), keep_commonest(&mut values, MOST_VALUES, t));
    let figures = values
        .keys()
        .flat_map(|value| board.entrants.iter().filter_map(|it| sliced(it, field, value, main)?.estimate.value));
    let (min, max) = figures.fold((f64::MAX, f64::MIN), |(min, max), figure| (min.min(figure), max.max(figure)));
    let shown = if min < max { Scale { min, max } } else { axis.scale };
    let row = |(value, count): (&&str, &usize)| {
        let cells = board.entrants.iter().map(|entrant| {
            let figure = sliced(entrant, field, value, main).and_then(|it| it.estimate.value);
            let source = figure.map(|_| source(entrant, &["slices", field, value, main])).unwrap_or_default();
            Cell::heat(figure.map_or(0.0, |figure| shown.to_share(figure)), axis.unit.value(figure), source)
        });
        [Cell::name(*value), Cell::number(unit::count(*count))].into_iter().chain(cells).collect()
    };
    let titles = ["", t.get("items")].into_iter().chain(board.entrants.iter().map(|it| &*it.label));
    let title = t.fill("by_field", &[("metric", &board.label(main, t)), ("field", &t.term("field", field))]);
    let caption = t.sentences([t.get("note_categories").to_owned()].into_iter().chain(cut));
    Panel::of_table(title, caption, Table::new(titles, values.iter().map(row)).styled("map"))
        .folded(values.len() > MOST_ROWS_OPEN)
}

fn by_kind(board: &Board, field: &str, t: &Strings) -> Panel {
    let (axis, mut values) = (Axis::new(Scale::SHARE, Unit::Percent), values(board, field));
    let cut = keep_commonest(&mut values, MOST_KINDS, t);
    let has_models = board.entrants.len() > 1;
    let mut rows = Vec::new();
    for (value, count) in &values {
        for (at, entrant) in board.entrants.iter().enumerate() {
            let kind = Cell { detail: format!("n = {}", unit::count(*count)), ..Cell::name(label_name(board, value)) };
            let mut row = vec![if at == 0 { kind } else { Cell::name("") }];
            row.extend(has_models.then(|| Cell::text(&entrant.label)));
            for (metric, colour) in [("precision", Some("c0")), ("recall", Some("c1")), ("f1", None)] {
                let found = sliced(entrant, field, value, metric);
                let estimate = found.map(|it| it.estimate.clone()).unwrap_or_default();
                let source = found.map(|_| source(entrant, &["slices", field, value, metric])).unwrap_or_default();
                row.push(Cell { detail: String::new(), ..Cell::figure(&estimate, Unit::Percent, source) });
                row.extend(colour.map(|colour| Cell::drawn(axis.interval(&estimate, colour)).optional()));
            }
            rows.push(row);
        }
    }
    let mut titles = vec![String::new()];
    titles.extend(has_models.then(|| t.get("model").to_owned()));
    titles.extend([
        t.metric("precision", None),
        String::new(),
        t.metric("recall", None),
        String::new(),
        t.metric("f1", None),
    ]);
    let caption = t.sentences([t.get("note_kinds").to_owned()].into_iter().chain(cut));
    let is_long = rows.len() > MOST_ROWS_OPEN;
    let table = Table::new(titles, rows).with_axis(axis).styled("compact kinds");
    Panel::of_table(t.fill("by_kind", &[("field", &t.term("field", field))]), caption, table).folded(is_long)
}

fn confusion(board: &Board, entrant: &Entrant, t: &Strings) -> Option<Panel> {
    let counts = entrant.result.confusion.as_ref().filter(|it| (2..=MOST_CONFUSED_LABELS).contains(&it.len()))?;
    let has_others = counts.values().flat_map(|row| row.keys()).any(|predicted| !counts.contains_key(predicted));
    let row = |(gold, row): (&String, &std::collections::BTreeMap<String, usize>)| {
        let total = row.values().sum::<usize>() as f64;
        let cell = |count: usize, source| {
            Cell::heat(count as f64 / total, if count == 0 { NONE.to_owned() } else { unit::count(count) }, source)
        };
        let cells = counts.keys().map(|predicted| match row.get(predicted) {
            Some(&count) => cell(count, source(entrant, &["confusion", gold, predicted])),
            None => cell(0, String::new()),
        });
        let others = row.iter().filter(|(predicted, _)| !counts.contains_key(*predicted)).map(|(_, count)| count).sum();
        std::iter::once(Cell::name(label_name(board, gold)))
            .chain(cells)
            .chain(has_others.then(|| cell(others, String::new())))
            .collect()
    };
    let labels =
        counts.keys().map(|code| label_name(board, code)).chain(has_others.then(|| t.get("other_label").to_owned()));
    let table = Table::new([t.get("gold_by_answer").to_owned()].into_iter().chain(labels), counts.iter().map(row));
    let panel = Panel::of_table(t.fill("confusion", &[("model", &entrant.label)]), "", table.styled("map"));
    Some(Panel { is_half: counts.len() <= 4, ..panel })
}
