//! Charts of a rubric's scores: by dimension, by level and by turn.

use std::collections::BTreeSet;

use super::board::{Board, drawn, source};
use super::chart::{self, Axis, COLOURS, Part, Plot};
use super::unit::{self, Unit};
use super::view::{Cell, Panel, Table};
use crate::analysis::compare::Entrant;
use crate::analysis::score::Metric;
use crate::domain::rubric::{Dimension, RubricKind};
use crate::output::strings::Strings;
use crate::stats::Scale;

const MOST_LEVELS: usize = 11;
const MOST_TURNS: usize = 12;

pub fn panels(board: &Board, t: &Strings) -> Vec<Panel> {
    let dimensions = board.rubric().map_or(&[][..], |rubric| &rubric.dimensions);
    let mut panels: Vec<Panel> = Vec::new();
    panels.extend(dimensions.iter().filter(|it| it.name != board.main()).map(|it| intervals(board, &it.name, t)));
    let is_stated = |it: &(usize, &Dimension)| {
        board.rubric().is_some_and(|rubric| rubric.kind == RubricKind::Dimensions) || it.1.name == board.main()
    };
    panels.extend(dimensions.iter().enumerate().filter(is_stated).map(|(at, it)| distribution(board, at, it, t)));
    panels.extend(jury(board, t));
    panels.extend(by_turn(board, t).into_iter().flatten());
    panels
}

pub fn intervals(board: &Board, metric: &str, t: &Strings) -> Panel {
    let row = |it: &Entrant| {
        vec![Cell::name(&it.label), drawn(board.axis(metric), it.result.metrics.get(metric)), board.figure(it, metric)]
    };
    let table = Table::new([""; 0], board.entrants.iter().map(row)).with_axis(board.axis(metric)).styled("compact");
    Panel::of_table(board.label_with_scale(metric, t), "", table).half()
}

fn distribution(board: &Board, position: usize, dimension: &Dimension, t: &Strings) -> Panel {
    let scale = dimension.scale();
    let steps = (((scale.max - scale.min) / dimension.step).round() as usize).min(MOST_LEVELS - 1);
    let level = |at: usize| {
        let depth = at as f64 / steps as f64;
        Part {
            label: board.axis(&dimension.name).unit.tick((scale.at_share(depth) * 100.0).round() / 100.0),
            depth: Some(depth),
        }
    };
    let mut parts: Vec<Part> = (0..=steps).map(level).collect();
    let mut is_rounded = false;
    let mut count = |entrant: &Entrant| {
        let mut counts = vec![0; steps + 2];
        for item in &entrant.items {
            let place =
                item.scores.as_ref().map(|scores| scale.to_share(scores[position]).clamp(0.0, 1.0) * steps as f64);
            is_rounded |= place.is_some_and(|place| (place - place.round()).abs() > 1e-9);
            counts[place.map_or(steps + 1, |place| place.round() as usize)] += 1;
        }
        counts
    };
    let counts: Vec<Vec<usize>> = board.entrants.iter().map(&mut count).collect();
    parts.extend(
        counts.iter().any(|it| it[steps + 1] > 0).then(|| Part { label: t.get("unscored").to_owned(), depth: None }),
    );
    let row = |(entrant, counts): (&Entrant, &Vec<usize>)| {
        vec![Cell::name(&entrant.label), Cell::drawn(chart::stack(&parts, counts))]
    };
    let table = Table::new([""; 0], board.entrants.iter().zip(&counts).map(row))
        .with_axis(Axis::new(Scale::SHARE, Unit::Percent));
    let title = t.fill("distribution", &[("metric", &t.dimension(dimension))]);
    let panel = Panel::of_table(
        title,
        t.sentences(t.those([
            ("note_rounded", is_rounded),
            ("note_below_zero", board.rubric().is_some_and(|it| it.kind == RubricKind::Criteria)),
        ])),
        table.styled("compact stacks"),
    );
    Panel { legend: parts.iter().map(Part::swatch).collect(), ..panel }.half()
}

fn jury(board: &Board, t: &Strings) -> Option<Panel> {
    let (main, first) = (board.main(), board.entrants[0].result.jury.as_ref()?);
    let main = if first.agreement.contains_key(main) { main } else { first.agreement.keys().next_back()? };
    let row = |entrant: &Entrant| {
        let jury = entrant.result.jury.as_ref()?;
        let mut row = vec![Cell::name(&entrant.label)];
        for judge in first.judges.keys() {
            let member = jury.judges.get(judge)?;
            let figure = Cell::figure(
                &member.metrics.get(main)?.estimate,
                board.axis(main).unit,
                source(entrant, &["jury", "judges", judge, "metrics", main]),
            );
            row.push(figure);
        }
        row.push(Cell::figure(jury.agreement.get(main)?, Unit::Plain, source(entrant, &["jury", "agreement", main])));
        row.push(Cell { source: source(entrant, &["jury", "split"]), ..Cell::number(unit::count(jury.split)) });
        let failed = jury
            .judges
            .iter()
            .filter(|(_, it)| it.failed > 0)
            .map(|(judge, it)| t.fill("counted", &[("name", judge), ("count", &it.failed)]));
        row.push(Cell { warning: t.list(failed, 8), ..Cell::default() });
        Some(row)
    };
    let titles = [t.get("model")].into_iter().chain(first.judges.keys().map(|judge| t.judge(judge))).chain([
        "Krippendorff α",
        t.get("jury_split"),
        t.get("jury_failed"),
    ]);
    let caption = t.get(if first.combined_by == crate::domain::manifest::Jury::Mean {
        "note_jury_mean"
    } else {
        "note_jury_median"
    });
    Some(Panel::of_table(
        t.fill("jury", &[("metric", &board.label(main, t))]),
        t.sentences([caption, t.get("note_jury")].map(str::to_owned)),
        Table::new(titles, board.entrants.iter().filter_map(row)),
    ))
}

fn by_turn(board: &Board, t: &Strings) -> Option<[Panel; 2]> {
    let main = board.main();
    let numbers = board.entrants.iter().filter_map(|it| it.result.slices.get("turn")).flat_map(|turns| turns.keys());
    let turns: Vec<u32> =
        numbers.filter_map(|turn| turn.parse().ok()).collect::<BTreeSet<_>>().into_iter().take(MOST_TURNS).collect();
    let &[first, .., last] = &turns[..] else { return None };
    let figure = |entrant: &Entrant, turn: u32| -> Option<Metric> {
        entrant.result.slices.get("turn")?.get(&turn.to_string())?.get(main).cloned()
    };
    let shown = &board.entrants[..board.entrants.len().min(COLOURS)];
    let mut plot = Plot::new(
        (Axis::counting(first, last), t.get("turn").to_owned()),
        (board.axis(main), board.label_with_scale(main, t)),
    );
    let mut points = Vec::new();
    for (series, entrant) in shown.iter().enumerate() {
        // Side by side, so that one model's interval does not hide another's.
        let shift = (series as f64 - (shown.len() - 1) as f64 / 2.0) * (0.7 / shown.len() as f64).min(0.17);
        let mut before = None;
        for (turn, estimate) in turns.iter().filter_map(|&turn| Some((turn, figure(entrant, turn)?.estimate))) {
            let Some(place) = estimate.value.map(|value| [f64::from(turn) + shift, value]) else { continue };
            plot.whisker(series, place[0], &estimate);
            before
                .replace(place)
                .into_iter()
                .for_each(|before| plot.line(&format!("path {}", chart::colour(series)), before, place));
            points.push((series, place));
        }
    }
    points.into_iter().rev().for_each(|(series, place)| plot.point(series, place, shown[series].label.clone()));
    let notes = [("note_turns", true), ("note_best_only", shown.len() < board.entrants.len())];
    let chart = Panel {
        title: t.get("by_turn").to_owned(),
        caption: t.sentences(t.those(notes)),
        plot: Some(plot),
        legend: chart::legend(shown.iter().map(|it| &it.label)),
        ..Panel::default()
    };
    let row = |entrant: &Entrant| {
        let cells = turns.iter().map(|&turn| match figure(entrant, turn) {
            Some(it) => {
                let cell = Cell::figure(
                    &it.estimate,
                    board.axis(main).unit,
                    source(entrant, &["slices", "turn", &turn.to_string(), main]),
                );
                Cell { detail: format!("{}\nn = {}", cell.detail, unit::count(it.scored)), ..cell }
            }
            None => Cell::number(unit::NONE),
        });
        std::iter::once(Cell::name(&entrant.label)).chain(cells).collect()
    };
    let titles =
        std::iter::once(String::new()).chain(turns.iter().map(|turn| t.fill("turn_number", &[("turn", turn)])));
    Some([
        chart.half(),
        Panel::of_table(t.get("by_turn_figures"), "", Table::new(titles, board.entrants.iter().map(row))).folded(true),
    ])
}
