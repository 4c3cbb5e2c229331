//! Charts of a rubric's scores: by dimension, by level, by judge and by turn.

use std::collections::BTreeSet;

use super::chart::{self, Axis, Plot, StackPart};
use super::figures::{self, FigureUnit, NO_FIGURE, to_hundredths};
use super::glossary;
use super::layout::{Panel, PanelTable, TableCell};
use super::leaderboard::{Leaderboard, interval_cell, source};
use super::model_colours::COLOURS;
use super::phrases::counted;
use crate::analysis::compare::Entrant;
use crate::analysis::score::Metric;
use crate::domain::manifest::Jury;
use crate::domain::rubric::{Dimension, RubricKind};
use crate::output::strings::Strings;

pub const TURN_SLICE: &str = "turn";

const MOST_LEVELS: usize = 11;
/// A score that is nearer to a level than this part of a step is on that level.
const ON_A_LEVEL: f64 = 1e-9;
const MOST_FAILED_JUDGES_NAMED: usize = 8;
const MOST_TURNS: usize = 12;
/// The models' points spread over at most this part of the distance between two turns.
const WIDEST_SPREAD: f64 = 0.7;
const WIDEST_GAP_BETWEEN_MODELS: f64 = 0.17;

pub fn panels(board: &Leaderboard, strings: &Strings) -> Vec<Panel> {
    let mut panels = Vec::new();
    if let Some(rubric) = board.rubric() {
        for dimension in &rubric.dimensions {
            if dimension.name != board.main_metric() {
                panels.push(intervals(board, &dimension.name, strings));
            }
        }
        for (position, dimension) in rubric.dimensions.iter().enumerate() {
            if rubric.kind == RubricKind::Dimensions || dimension.name == board.main_metric() {
                panels.push(distribution(board, position, dimension, strings));
            }
        }
    }
    panels.extend(by_judge(board, strings));
    let turns = turns_shown(board);
    if turns.len() > 1 {
        panels.push(turn_chart(board, &turns, strings));
        panels.push(turn_table(board, &turns, strings));
    }
    panels
}

/// Draws each model's figure in one metric.
pub fn intervals(board: &Leaderboard, metric: &str, strings: &Strings) -> Panel {
    let axis = board.axis(metric);
    let mut rows = Vec::new();
    for entrant in &board.entrants {
        rows.push(vec![
            TableCell::name(&entrant.label),
            interval_cell(entrant.result.metrics.get(metric), axis, board.series(entrant)),
            board.figure_cell(entrant, metric),
        ]);
    }
    let table = PanelTable::without_head(rows).with_axis(axis).styled("compact");
    Panel::of_table(board.label_with_scale(metric, strings), table).half_width().shareable()
}

/// How many of one model's answers have each score in one dimension.
struct LevelCounts {
    by_level: Vec<usize>,
    unscored: usize,
    has_scores_between_levels: bool,
}

impl LevelCounts {
    fn new(entrant: &Entrant, position: usize, dimension: &Dimension, steps: usize) -> Self {
        let scale = dimension.scale();
        let mut counts = Self { by_level: vec![0; steps + 1], unscored: 0, has_scores_between_levels: false };
        for item in &entrant.items {
            let Some(scores) = &item.scores else {
                counts.unscored += 1;
                continue;
            };
            let level = scale.to_share(scores[position]).clamp(0.0, 1.0) * steps as f64;
            if (level - level.round()).abs() > ON_A_LEVEL {
                counts.has_scores_between_levels = true;
            }
            counts.by_level[level.round() as usize] += 1;
        }
        counts
    }
}

/// `position` is that of the dimension in the rubric.
fn distribution(board: &Leaderboard, position: usize, dimension: &Dimension, strings: &Strings) -> Panel {
    let scale = dimension.scale();
    let steps_of_the_rubric = ((scale.max - scale.min) / dimension.step).round() as usize;
    let steps = steps_of_the_rubric.min(MOST_LEVELS - 1);
    let counts_by_model: Vec<LevelCounts> =
        board.entrants.iter().map(|entrant| LevelCounts::new(entrant, position, dimension, steps)).collect();

    let mut parts = Vec::new();
    for level in 0..=steps {
        let depth = level as f64 / steps as f64;
        let label = board.unit(&dimension.name).tick(to_hundredths(scale.at_share(depth)));
        parts.push(StackPart { label, depth: Some(depth) });
    }
    if counts_by_model.iter().any(|counts| counts.unscored > 0) {
        parts.push(StackPart { label: strings.owned("unscored"), depth: None });
    }

    let mut notes = Vec::new();
    if counts_by_model.iter().any(|counts| counts.has_scores_between_levels) {
        notes.push(strings.owned("note_rounded"));
    }
    if board.rubric_is(RubricKind::Criteria) {
        notes.push(strings.owned("note_below_zero"));
    }

    let mut rows = Vec::new();
    for (entrant, counts) in board.entrants.iter().zip(counts_by_model) {
        let mut by_part = counts.by_level;
        by_part.push(counts.unscored);
        rows.push(vec![TableCell::name(&entrant.label), TableCell::drawn(chart::stack(&parts, &by_part))]);
    }
    let table = PanelTable::without_head(rows).with_axis(Axis::of_shares()).styled("compact stacks");
    Panel::of_table(strings.fill("distribution", &[("metric", &strings.dimension(dimension))]), table)
        .with_caption(strings.sentences(notes))
        .with_legend(parts.iter().map(StackPart::swatch).collect())
        .half_width()
        .shareable()
}

fn by_judge(board: &Leaderboard, strings: &Strings) -> Option<Panel> {
    let jury = board.entrants[0].result.jury.as_ref()?;
    let metric = if jury.agreement.contains_key(board.main_metric()) {
        board.main_metric()
    } else {
        jury.agreement.keys().next_back()?
    };
    let judges: Vec<&str> = jury.judges.keys().map(String::as_str).collect();

    let mut titles = vec![strings.get("model")];
    titles.extend(judges.iter().map(|judge| strings.judge(judge)));
    titles.extend(["Krippendorff α", strings.get("jury_split"), strings.get("jury_failed")]);
    let rows = board.entrants.iter().filter_map(|entrant| jury_row(board, entrant, &judges, metric, strings)).collect();

    let how_combined = match jury.combined_by {
        Jury::Mean => "note_jury_mean",
        Jury::Median => "note_jury_median",
    };
    let caption = strings.sentences([strings.owned(how_combined), strings.owned("note_jury")]);
    let title = strings.fill("jury", &[("metric", &board.label_with_scale(metric, strings))]);
    let panel = Panel::of_table(title, PanelTable::new(titles, rows)).with_caption(caption);
    Some(panel.with_terms(glossary::lines(&["alpha"], strings)).shareable())
}

fn jury_row(
    board: &Leaderboard,
    entrant: &Entrant,
    judges: &[&str],
    metric: &str,
    strings: &Strings,
) -> Option<Vec<TableCell>> {
    let jury = entrant.result.jury.as_ref()?;
    let mut row = vec![TableCell::name(&entrant.label)];
    for &judge in judges {
        let estimate = &jury.judges.get(judge)?.metrics.get(metric)?.estimate;
        let source = source(entrant, &["jury", "judges", judge, "metrics", metric]);
        row.push(TableCell::figure(estimate, board.unit(metric)).with_source(source));
    }
    let agreement = TableCell::figure(jury.agreement.get(metric)?, FigureUnit::Plain);
    row.push(agreement.with_source(source(entrant, &["jury", "agreement", metric])));
    row.push(TableCell::number(figures::count(jury.split)).with_source(source(entrant, &["jury", "split"])));

    let failing = jury.judges.iter().filter(|(_, member)| member.failed > 0);
    let failures = failing.map(|(judge, member)| counted(judge, member.failed, strings));
    row.push(TableCell::default().with_warning(strings.list(failures, MOST_FAILED_JUDGES_NAMED)));
    Some(row)
}

fn turns_shown(board: &Leaderboard) -> Vec<u32> {
    let slices = board.entrants.iter().filter_map(|entrant| entrant.result.slices.get(TURN_SLICE));
    let turns: BTreeSet<u32> = slices.flat_map(|slice| slice.keys()).filter_map(|turn| turn.parse().ok()).collect();
    turns.into_iter().take(MOST_TURNS).collect()
}

fn metric_on_turn<'a>(entrant: &Entrant<'a>, turn: u32, metric: &str) -> Option<&'a Metric> {
    entrant.result.slices.get(TURN_SLICE)?.get(&turn.to_string())?.get(metric)
}

fn turn_chart(board: &Leaderboard, turns: &[u32], strings: &Strings) -> Panel {
    let main = board.main_metric();
    let shown = &board.entrants[..board.entrants.len().min(COLOURS)];
    let x_axis = Axis::counting(turns[0], turns[turns.len() - 1]);
    let mut plot = Plot::new(x_axis, strings.owned("turn"), board.axis(main), board.label_with_scale(main, strings));

    // The models stand side by side, so that one's interval does not hide another's.
    let gap = (WIDEST_SPREAD / shown.len() as f64).min(WIDEST_GAP_BETWEEN_MODELS);
    let middle_series = (shown.len() - 1) as f64 / 2.0;
    let mut points = Vec::new();
    for (position, entrant) in shown.iter().enumerate() {
        let series = board.series(entrant);
        let shift = (position as f64 - middle_series) * gap;
        let mut previous_point = None;
        for &turn in turns {
            let Some(metric) = metric_on_turn(entrant, turn, main) else { continue };
            let Some(value) = metric.estimate.value else { continue };
            let shifted_turn = f64::from(turn) + shift;
            let point = [shifted_turn, value];
            plot.whisker(series, shifted_turn, &metric.estimate);
            if let Some(previous_point) = previous_point {
                plot.path(series, previous_point, point);
            }
            previous_point = Some(point);
            points.push((entrant, point));
        }
    }
    // The points lie on top of all lines, and the best model's on top of the others.
    for (entrant, point) in points.into_iter().rev() {
        plot.point(board.series(entrant), point, entrant.label.clone());
    }

    let mut notes = Vec::new();
    let has_fewer_later = |entrant: &Entrant| {
        let total_on = |turn| metric_on_turn(entrant, turn, main).map(|metric| metric.total);
        total_on(turns[turns.len() - 1]) < total_on(turns[0])
    };
    if shown.iter().any(has_fewer_later) {
        notes.push(strings.owned("note_turns"));
    }
    if shown.len() < board.entrants.len() {
        notes.push(strings.owned("note_best_only"));
    }
    Panel::of_plot(strings.get("by_turn"), plot)
        .with_caption(strings.sentences(notes))
        .with_legend(chart::legend(shown.iter().map(|entrant| (&entrant.label, board.series(entrant)))))
        .half_width()
        .shareable()
}

fn turn_table(board: &Leaderboard, turns: &[u32], strings: &Strings) -> Panel {
    let mut titles = vec![board.label_with_scale(board.main_metric(), strings)];
    titles.extend(turns.iter().map(|turn| strings.fill("turn_number", &[("turn", turn)])));
    let mut rows = Vec::new();
    for entrant in &board.entrants {
        let mut row = vec![TableCell::name(&entrant.label)];
        row.extend(turns.iter().map(|&turn| turn_cell(board, entrant, turn)));
        rows.push(row);
    }
    Panel::of_table(strings.get("by_turn_figures"), PanelTable::new(titles, rows)).folded().shareable()
}

fn turn_cell(board: &Leaderboard, entrant: &Entrant, turn: u32) -> TableCell {
    let main = board.main_metric();
    let Some(metric) = metric_on_turn(entrant, turn, main) else {
        return TableCell::number(NO_FIGURE);
    };
    let unit = board.unit(main);
    TableCell::number(unit.value(metric.estimate.value))
        .with_detail(format!("{}\n{}", unit.interval(&metric.estimate), figures::sample_size(metric.scored)))
        .with_source(source(entrant, &["slices", TURN_SLICE, &turn.to_string(), main]))
}
