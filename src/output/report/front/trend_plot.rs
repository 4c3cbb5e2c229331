//! A trend's chart. Runs stand at equal distances, so that those of one day do not hide each other.

use indexmap::IndexMap;

use super::trend_changes;
use crate::analysis::conclusions::{Review, Step, StepAnswer, Trend, TrendPoint, TrendSeries};
use crate::output::report::chart::{self, Axis, Plot};
use crate::output::report::figures::{self, FigureUnit};
use crate::output::report::layout::Panel;
use crate::output::report::leaderboard::Leaderboard;
use crate::output::report::model_colours::{ModelColours, Series};
use crate::output::report::phrases::value_with_interval;
use crate::output::strings::Strings;
use crate::text::excerpt::excerpt;

/// A phone has room for this many dates under the chart, and this many numbers of changes above it.
const MOST_DATES: usize = 6;
const MOST_CHANGES_NUMBERED: usize = 12;
const LONGEST_RUN_NAME: usize = 14;
/// The points of one run are spread over this much of the distance between two runs.
const SPREAD: f64 = 0.5;

/// Gives a chart for each metric and scale, since one axis cannot serve two.
pub fn panels(trend: &Trend, review: &Review, colours: &ModelColours, strings: &Strings) -> Vec<Panel> {
    let board_at = |position: usize| Leaderboard::new(&review.trend_boards[trend.runs[position].board], None, colours);
    let mut positions_by_title: IndexMap<String, Vec<usize>> = IndexMap::new();
    for position in 0..trend.runs.len() {
        positions_by_title.entry(y_title(&board_at(position), strings)).or_default().push(position);
    }
    let mut panels = Vec::new();
    for (title, positions) in positions_by_title {
        let board = board_at(positions[0]);
        let chart = TrendChart { trend, positions, unit: board.unit(board.main_metric()), colours, strings };
        panels.push(chart.panel(title));
    }
    panels
}

fn is_beyond_chance(step: &Step) -> bool {
    matches!(step.answer, StepAnswer::Better | StepAnswer::Worse)
}

fn y_title(board: &Leaderboard, strings: &Strings) -> String {
    let metric = board.label_with_scale(board.main_metric(), strings);
    if board.main_measure().is_a_fault() {
        format!("{metric} · {}", strings.get("front_lower_is_better"))
    } else {
        metric
    }
}

struct TrendChart<'a> {
    trend: &'a Trend,
    /// The positions of the runs whose points it draws.
    positions: Vec<usize>,
    unit: FigureUnit,
    colours: &'a ModelColours,
    strings: &'a Strings,
}

impl TrendChart<'_> {
    fn panel(&self, y_title: String) -> Panel {
        let Self { trend, strings, .. } = *self;
        let points = || trend.series.iter().flat_map(|series| self.points_of(series));
        let mut values: Vec<f64> = points().filter_map(|point| point.estimate.value).collect();
        values.extend(points().filter_map(|point| point.estimate.ci).flatten());
        let y_axis = Axis::new(trend.runs[self.positions[0]].scale, self.unit).narrowed(&values);
        let x_axis = Axis::counting(0, trend.runs.len() as u32 - 1);
        let x_title = strings.fill("trend_axis", &[("period", &figures::period(trend.runs.iter().map(|run| run.at)))]);

        let mut plot = Plot::without_x_ticks(x_axis, x_title, y_axis, y_title);
        self.mark_runs(&mut plot);
        self.mark_changes(&mut plot);
        // The points come last, so that no line crosses a letter.
        for series in &trend.series {
            self.draw_lines(series, self.colours.of(&series.name), &mut plot);
        }
        let mut legend = Vec::new();
        for series in trend.series.iter().filter(|series| self.points_of(series).next().is_some()) {
            let colour = self.colours.of(&series.name);
            // A lone line needs no letter, and the table above it has its name.
            let mut lettered = Vec::new();
            if trend.series.len() > 1 {
                lettered = self.ends_of(series);
                let beside_the_line = || strings.fill("trend_beside_the_line", &[("name", &series.name)]);
                legend.push((if series.joined { series.name.clone() } else { beside_the_line() }, colour));
            }
            self.draw_points(series, colour, &lettered, &mut plot);
        }
        Panel::of_plot(strings.get("trend_chart"), plot)
            .with_legend(chart::legend(legend.iter().map(|(name, colour)| (name, *colour))))
            .with_caption(self.caption())
            .shareable()
    }

    /// Gives those that have a figure on this chart's axis.
    fn points_of<'a>(&'a self, series: &'a TrendSeries) -> impl Iterator<Item = &'a TrendPoint> {
        series.points.iter().filter(|point| point.estimate.value.is_some() && self.positions.contains(&point.position))
    }

    /// The latest run always has its mark. The axis's title has the date of runs that are all of one day.
    fn mark_runs(&self, plot: &mut Plot) {
        let runs = &self.trend.runs;
        let is_one_day = runs.iter().all(|run| figures::date(run.at) == figures::date(runs[0].at));
        for (position, run) in runs.iter().enumerate().rev().step_by(runs.len().div_ceil(MOST_DATES)) {
            let name = excerpt(&run.run, LONGEST_RUN_NAME);
            if is_one_day {
                plot.x_tick(position as f64, name);
            } else {
                plot.x_tick(position as f64, figures::time_as("%m-%d", run.at));
                plot.under_x_tick(position as f64, name);
            }
        }
    }

    fn mark_changes(&self, plot: &mut Plot) {
        let trend = self.trend;
        let are_numbered = trend_changes::number_at(trend, trend.runs.len() - 1) <= MOST_CHANGES_NUMBERED;
        for position in (0..trend.runs.len()).filter(|&position| trend.runs[position].change.is_some()) {
            let number = trend_changes::number_at(trend, position);
            plot.divide(position as f64 - 0.5, if are_numbered { number.to_string() } else { String::new() });
        }
    }

    fn draw_lines(&self, series: &TrendSeries, colour: Series, plot: &mut Plot) {
        for point in self.points_of(series) {
            let [x, y] = self.place(point);
            plot.whisker(colour, x, &point.estimate);
            let Some(step) = point.step.as_ref().filter(|step| step.difference.value.is_some()) else { continue };
            let earlier = &series.points[step.earlier_point];
            let is_plain = earlier.complete && point.complete && step.changed_settings.0.is_empty();
            let stroke = if is_plain { "path" } else { "path dotted" };
            let weight = if is_beyond_chance(step) { "thick" } else { "thin" };
            plot.line(&format!("{stroke} {weight} {}", colour.colour()), self.place(earlier), [x, y]);
        }
    }

    /// The positions of the complete points from which no line leads to another. A letter hides a short interval, so
    /// only these have one.
    fn ends_of(&self, series: &TrendSeries) -> Vec<usize> {
        let complete = || self.points_of(series).filter(|point| point.complete);
        let steps = complete().filter_map(|point| point.step.as_ref());
        let starts: Vec<usize> = steps.map(|step| series.points[step.earlier_point].position).collect();
        complete().map(|point| point.position).filter(|position| !starts.contains(position)).collect()
    }

    fn draw_points(&self, series: &TrendSeries, colour: Series, lettered: &[usize], plot: &mut Plot) {
        for point in self.points_of(series) {
            if !point.complete {
                plot.dot(&format!("ring {}", colour.colour()), self.place(point), self.tip(point));
            } else if lettered.contains(&point.position) {
                plot.point(colour, self.place(point), self.tip(point));
            } else {
                plot.dot(&format!("small {}", colour.colour()), self.place(point), self.tip(point));
            }
        }
    }

    /// The point must have a figure.
    fn place(&self, point: &TrendPoint) -> [f64; 2] {
        let all_points = self.trend.series.iter().flat_map(|series| &series.points);
        let models: Vec<&String> =
            all_points.filter(|other| other.position == point.position).map(|other| &other.model).collect();
        let place_in_its_run = models.iter().position(|model| **model == point.model).unwrap_or_default();
        let offset = (place_in_its_run as f64 + 0.5) / models.len() as f64 - 0.5;
        [point.position as f64 + SPREAD * offset, point.estimate.value.unwrap_or_default()]
    }

    fn tip(&self, point: &TrendPoint) -> String {
        let mut parts = vec![point.run.clone(), point.name.clone()];
        parts.extend(point.revision.clone());
        parts.push(value_with_interval(&point.estimate, self.unit, self.strings));
        parts.join(" · ")
    }

    fn caption(&self) -> String {
        let trend = self.trend;
        let points = || trend.series.iter().flat_map(|series| &series.points);
        let mut steps = points().filter_map(|point| point.step.as_ref());
        let notes = [
            ("trend_note_chart", true),
            ("trend_note_divided", trend.runs.iter().any(|run| run.change.is_some())),
            ("trend_note_rings", points().any(|point| !point.complete && point.estimate.value.is_some())),
            ("trend_note_no_score", points().any(|point| point.estimate.value.is_none())),
            ("trend_note_settings", steps.any(|step| !step.changed_settings.0.is_empty())),
            ("trend_note_same_time", trend.runs.iter().any(|run| run.at_the_same_time)),
        ];
        let applying = notes.into_iter().filter(|(_, applies)| *applies);
        self.strings.sentences(applying.map(|(key, _)| self.strings.owned(key)))
    }
}
