//! A trend's tables: where each line stands now, and every point.

use super::shared_cells::{self, absent, lines};
use super::trend_changes;
use crate::analysis::conclusions::{Review, Step, StepAnswer, Trend, TrendPoint, TrendSeries};
use crate::output::report::answer_cells::unit_of;
use crate::output::report::figures::{self, FigureUnit};
use crate::output::report::layout::{Panel, PanelTable, TableCell};
use crate::output::strings::Strings;

const MOST_ROWS_OPEN: usize = 12;

pub fn latest(trend: &Trend, review: &Review, strings: &Strings) -> Panel {
    let cells = TrendCells { trend, review, strings };
    let mut rows = Vec::new();
    for series in trend.series.iter().filter(|series| series.joined) {
        let last = series.points.len() - 1;
        let point = &series.points[last];
        let overall = match &series.overall {
            Some(step) => cells.step(step, point),
            None => TableCell::text(figures::NO_FIGURE).classed("absent"),
        };
        let name = TableCell::name(&series.name).with_detail(cells.latest_run(series, point));
        rows.push(vec![name, cells.score(point), cells.step_to(series, last), overall]);
    }
    let titles = ["model", "trend_latest", "trend_against_previous", "trend_against_first"];
    let head = titles.map(|key| TableCell::text(strings.get(key))).to_vec();
    let mut notes = vec![strings.owned("trend_note_steps")];
    if trend.series.iter().flat_map(|series| &series.points).any(|point| !point.complete) {
        notes.push(strings.owned("trend_note_passed_over"));
    }
    Panel::of_table("", PanelTable::with_head(head, rows).styled("grid"))
        .with_caption(strings.sentences(notes))
        .shareable()
}

pub fn every_point(trend: &Trend, review: &Review, strings: &Strings) -> Panel {
    let cells = TrendCells { trend, review, strings };
    let mut points: Vec<(&TrendSeries, usize)> = Vec::new();
    for series in &trend.series {
        points.extend((0..series.points.len()).map(|index| (series, index)));
    }
    points.sort_by_key(|&(series, index)| series.points[index].position);
    let shows_harm = trend.series.iter().flat_map(|series| &series.points).any(|point| point.harm.is_some());

    let mut rows = Vec::new();
    for (series, index) in points {
        let point = &series.points[index];
        let mut row = vec![
            TableCell::name(&point.run).with_detail(figures::date(trend.runs[point.position].at)),
            TableCell::text(&point.name).with_detail(point.revision.clone().unwrap_or_default()),
            cells.score(point),
            cells.step_to(series, index),
        ];
        if shows_harm {
            row.push(shared_cells::harm(point.harm.as_ref(), strings));
        }
        rows.push(row);
    }
    let mut titles = vec!["trend_run", "model", "score", "trend_against_previous"];
    if shows_harm {
        titles.push("front_harmful");
    }
    let head = titles.into_iter().map(|key| TableCell::text(strings.get(key))).collect();
    Panel::of_table(strings.get("trend_every_run"), PanelTable::with_head(head, rows).styled("grid points"))
        .folded_beyond(MOST_ROWS_OPEN)
        .shareable()
}

struct TrendCells<'a> {
    trend: &'a Trend,
    review: &'a Review<'a>,
    strings: &'a Strings,
}

impl TrendCells<'_> {
    fn unit(&self, point: &TrendPoint) -> FigureUnit {
        unit_of(&self.review.trend_boards[self.trend.runs[point.position].board].main_measure())
    }

    fn latest_run(&self, series: &TrendSeries, point: &TrendPoint) -> String {
        let mut parts = vec![point.run.clone(), figures::date(self.trend.runs[point.position].at)];
        if point.model != series.name && point.model != point.run {
            parts.push(point.model.clone());
        }
        parts.extend(point.revision.clone());
        parts.join(" · ")
    }

    fn score(&self, point: &TrendPoint) -> TableCell {
        let mut cell = shared_cells::score(&point.estimate, self.unit(point), point.scored, point.total, self.strings);
        if !point.complete {
            cell.warning = self.strings.owned("trend_incomplete");
        }
        cell
    }

    /// Gives the step to the series' point at `index`, or the reason why it has none.
    fn step_to(&self, series: &TrendSeries, index: usize) -> TableCell {
        let point = &series.points[index];
        if let Some(step) = &point.step {
            return self.step(step, point);
        }
        if !series.joined || point.estimate.value.is_none() {
            return absent("trend_not_compared", self.strings);
        }
        let Some(earlier) = series.points[..index].iter().rfind(|earlier| earlier.estimate.value.is_some()) else {
            return absent("trend_nothing_earlier", self.strings);
        };
        let number = trend_changes::number_at(self.trend, point.position);
        if number == trend_changes::number_at(self.trend, earlier.position) {
            return absent("trend_too_little_earlier", self.strings);
        }
        TableCell::text(self.strings.fill("trend_not_comparable", &[("number", &number)])).classed("absent")
    }

    fn step(&self, step: &Step, point: &TrendPoint) -> TableCell {
        let strings = self.strings;
        let unit = self.unit(point);
        let mut cell = match step.answer {
            StepAnswer::Better => TableCell::text(strings.get("trend_better")).classed("better"),
            StepAnswer::Worse => TableCell::text(strings.get("trend_worse")).classed("worse"),
            StepAnswer::Unclear => TableCell::text(strings.get("trend_unclear")),
            StepAnswer::Undecided => TableCell::text(strings.get("trend_undecided")),
        };
        let mut difference = strings.owned("trend_too_few_shared");
        if step.difference.value.is_some() {
            let key = if unit == FigureUnit::Percent { "trend_in_percentage_points" } else { "trend_in_points" };
            difference = strings.fill(key, &[("value", &unit.difference(step.difference.value))]);
        }
        if step.difference.ci.is_some() {
            let interval = unit.interval(&step.difference);
            difference = strings.fill("counted", &[("name", &difference), ("count", &interval)]);
        }
        let mut against = strings.fill("trend_against", &[("run", &step.from)]);
        if step.has_gaps {
            against = format!("{against} · {}", figures::sample_size(step.items));
        }
        if step.p_adjusted.is_some() {
            against = format!("{against} · {}", figures::p_value(step.p_adjusted));
        }
        cell.detail = lines([difference, against]);
        if !step.changed_settings.0.is_empty() {
            let settings = trend_changes::listed(&step.changed_settings.0, strings);
            cell.warning = strings.fill("trend_also_changed", &[("settings", &settings)]);
        }
        cell
    }
}
