//! What the report calls a leaderboard and its metrics, and how it writes their figures.

use std::ops::Deref;

use super::chart::Axis;
use super::figures::FigureUnit;
use super::layout::TableCell;
use super::model_colours::{ModelColours, Series};
use super::phrases::in_runs;
use crate::analysis::compare::Entrant;
use crate::analysis::conclusions::{self, BestModel};
use crate::analysis::score::Metric;
use crate::output::strings::Strings;

/// A leaderboard as the report shows it.
pub struct Leaderboard<'a> {
    ranked: &'a conclusions::Leaderboard<'a>,
    /// An audit has none.
    pub best: Option<&'a BestModel>,
    colours: &'a ModelColours,
}

impl<'a> Deref for Leaderboard<'a> {
    type Target = conclusions::Leaderboard<'a>;

    fn deref(&self) -> &Self::Target {
        self.ranked
    }
}

impl<'a> Leaderboard<'a> {
    pub fn new(
        ranked: &'a conclusions::Leaderboard<'a>,
        best: Option<&'a BestModel>,
        colours: &'a ModelColours,
    ) -> Self {
        Self { ranked, best, colours }
    }

    pub fn ties(&self) -> &[Vec<String>] {
        self.best.map_or(&[], |best| &best.ties)
    }

    pub fn section_id(&self) -> String {
        format!("task-{}", self.number)
    }

    /// Names the task, and what tells this leaderboard from another of the same task.
    pub fn title(&self, all: &[Leaderboard], strings: &Strings) -> String {
        if self.is_an_audit() {
            let run = self.entrants[0].run.name;
            return strings.fill("task_in_runs", &[("task", &strings.get("audit")), ("runs", &run)]);
        }
        let title = self.task_title();
        let namesakes = all.iter().filter(|board| board.task_title() == title && !board.is_an_audit());
        if namesakes.count() == 1 {
            return title.to_owned();
        }
        in_runs(title, &self.run_names(), strings)
    }

    pub fn axis(&self, metric: &str) -> Axis {
        match self.measures.iter().find(|measure| measure.name == metric) {
            Some(measure) if measure.is_a_share() => Axis::new(measure.scale, FigureUnit::Percent),
            Some(measure) => Axis::new(measure.scale, FigureUnit::Plain),
            None => Axis::of_shares(),
        }
    }

    pub fn unit(&self, metric: &str) -> FigureUnit {
        self.axis(metric).unit
    }

    pub fn label(&self, metric: &str, strings: &Strings) -> String {
        strings.metric(metric, self.rubric())
    }

    /// Adds the scale to the label where the figures do not show it.
    pub fn label_with_scale(&self, metric: &str, strings: &Strings) -> String {
        let label = self.label(metric, strings);
        if self.measures.iter().any(|measure| measure.name == metric && measure.is_a_count()) {
            return label;
        }
        let Axis { scale, unit, .. } = self.axis(metric);
        match unit {
            FigureUnit::Percent => label,
            FigureUnit::Plain => {
                strings.fill("on_scale", &[("name", &label), ("min", &scale.min), ("max", &scale.max)])
            }
        }
    }

    pub fn series(&self, entrant: &Entrant) -> Series {
        self.colours.of(&entrant.label)
    }

    pub fn figure_cell(&self, entrant: &Entrant, metric: &str) -> TableCell {
        let figure = metric_cell(entrant.result.metrics.get(metric), self.unit(metric));
        figure.with_source(source(entrant, &["metrics", metric]))
    }
}

/// Says where a figure of this model stands in its run's summary, as a JSON pointer (RFC 6901).
pub fn source(entrant: &Entrant, steps: &[&str]) -> String {
    let results = &entrant.run.summary.results;
    let position = results.iter().position(|result| std::ptr::eq(result, entrant.result)).unwrap_or_default();
    let mut source = format!("{}/summary.json#/results/{position}", entrant.run.name);
    for step in steps {
        source.push('/');
        source.push_str(&step.replace('~', "~0").replace('/', "~1"));
    }
    source
}

pub fn metric_cell(metric: Option<&Metric>, unit: FigureUnit) -> TableCell {
    let estimate = metric.map(|metric| metric.estimate.clone()).unwrap_or_default();
    TableCell::figure(&estimate, unit)
}

pub fn interval_cell(metric: Option<&Metric>, axis: Axis, series: Series) -> TableCell {
    let estimate = metric.map(|metric| metric.estimate.clone()).unwrap_or_default();
    let mut shapes = axis.interval(&estimate, &series.colour());
    if let Some(lowest) = metric.and_then(|metric| metric.at_lowest) {
        shapes.push(axis.ring(lowest, &series.colour()));
    }
    TableCell::drawn(shapes)
}
