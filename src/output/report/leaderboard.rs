//! Leaderboards: the models that may share a ranking, because task, protocol and cases are the same.

use indexmap::IndexSet;

use super::chart::Axis;
use super::figures::FigureUnit;
use super::layout::TableCell;
use super::model_colours::{ModelColours, Series};
use crate::analysis::agreement::SavedAgreement;
use crate::analysis::compare::{self, Entrant, Pair};
use crate::analysis::score::{self, Measure, Metric, Ranking, Scored};
use crate::domain::manifest::Manifest;
use crate::domain::rubric::{Rubric, RubricKind};
use crate::domain::task::Task;
use crate::output::strings::Strings;

const MOST_RUNS_IN_A_TITLE: usize = 3;

pub struct Leaderboard<'a> {
    /// Leaderboards are numbered from 1.
    pub number: usize,
    pub manifest: &'a Manifest,
    pub task: &'a Task,
    pub measures: Vec<Measure<'a>>,
    /// The best comes first.
    pub entrants: Vec<Entrant<'a>>,
    /// These are in the order of `entrants`.
    pub rankings: Vec<Option<Ranking>>,
    /// The pairs are compared in the main metric.
    pub pairs: Vec<Pair>,
    pub ties: Vec<Vec<String>>,
    /// These are the agreement studies of this protocol's verdicts.
    pub studies: Vec<&'a SavedAgreement>,
    colours: ModelColours,
}

/// The leaderboards of audits come last.
pub fn all_of<'a>(runs: &'a [Scored<'a>], studies: &'a [SavedAgreement]) -> Vec<Leaderboard<'a>> {
    let mut groups: Vec<Vec<Entrant>> = Vec::new();
    for entrant in compare::entrants(runs) {
        match groups.iter_mut().find(|group| group.iter().all(|member| may_share_a_ranking(member, &entrant))) {
            Some(group) => group.push(entrant),
            None => groups.push(vec![entrant]),
        }
    }
    groups.sort_by_key(|group| is_of_an_audit(&group[0]));
    let colours = ModelColours::new(groups.iter().flatten(), studies);
    (1..).zip(groups).map(|(number, group)| Leaderboard::new(number, group, studies, colours.clone())).collect()
}

fn is_of_an_audit(entrant: &Entrant) -> bool {
    entrant.run.plan.manifest.is_an_audit()
}

fn may_share_a_ranking(one: &Entrant, other: &Entrant) -> bool {
    let involves_an_audit = is_of_an_audit(one) || is_of_an_audit(other);
    one.can_meet(other) && (one.run.name == other.run.name || !involves_an_audit)
}

/// A run's summary ranks only its own models, so those of several runs are ranked anew.
fn rankings_of(entrants: &[Entrant], measures: &[Measure], seed: u64) -> Vec<Option<Ranking>> {
    let spans_runs = entrants.iter().any(|entrant| entrant.run.name != entrants[0].run.name);
    if spans_runs && let Some(main) = measures.iter().find(|measure| measure.is_main) {
        let items: Vec<_> = entrants.iter().map(|entrant| entrant.items.clone()).collect();
        return score::rank(&items, main, seed);
    }
    entrants.iter().map(|entrant| entrant.result.ranking.clone()).collect()
}

impl<'a> Leaderboard<'a> {
    fn new(number: usize, entrants: Vec<Entrant<'a>>, studies: &'a [SavedAgreement], colours: ModelColours) -> Self {
        let manifest = &entrants[0].run.plan.manifest;
        let task_position = entrants[0].task();
        let protocol = &entrants[0].result.protocol;
        let measures = Measure::all_of(manifest, task_position);
        let rankings = rankings_of(&entrants, &measures, manifest.seed);
        let (pairs, ties) =
            if manifest.is_an_audit() { Default::default() } else { compare::in_the_main_metric(&entrants) };

        let mut ranked: Vec<(Entrant, Option<Ranking>)> = entrants.into_iter().zip(rankings).collect();
        if !manifest.is_an_audit() {
            ranked.sort_by(|(_, one), (_, other)| Ranking::order(one.as_ref(), other.as_ref()));
        }
        let (entrants, rankings) = ranked.into_iter().unzip();

        let task = &manifest.tasks[task_position].task;
        let studies = studies.iter().filter(|study| study.agreement.protocol.as_ref() == Some(protocol)).collect();
        Self { number, manifest, task, measures, entrants, rankings, pairs, ties, studies, colours }
    }

    pub fn is_an_audit(&self) -> bool {
        self.manifest.is_an_audit()
    }

    pub fn is_in_a_suite(&self) -> bool {
        self.manifest.tasks.len() > 1
    }

    pub fn rubric(&self) -> Option<&'a Rubric> {
        self.manifest.judging.as_ref().map(|judging| &judging.rubric)
    }

    pub fn rubric_is(&self, kind: RubricKind) -> bool {
        self.rubric().is_some_and(|rubric| rubric.kind == kind)
    }

    pub fn judges(&self) -> &'a [String] {
        self.manifest.judging.as_ref().map_or(&[], |judging| &judging.judges)
    }

    /// An agreement study calls the judges' combined verdict by this name.
    pub fn jury_name(&self) -> String {
        self.judges().join("+")
    }

    pub fn main_metric(&self) -> &'a str {
        &self.entrants[0].result.main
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
        let of_this_task = all.iter().filter(|board| board.task.name == self.task.name && !board.is_an_audit());
        if of_this_task.count() == 1 {
            return self.task.name.clone();
        }
        let runs: IndexSet<&str> = self.entrants.iter().map(|entrant| entrant.run.name).collect();
        let runs = strings.list(runs, MOST_RUNS_IN_A_TITLE);
        strings.fill("task_in_runs", &[("task", &self.task.name), ("runs", &runs)])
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

    /// The pair's difference is `one` minus `other`.
    pub fn pair(&self, one: &Entrant, other: &Entrant) -> Option<Pair> {
        let find = |first: &Entrant, second: &Entrant| {
            self.pairs.iter().find(|pair| pair.a == first.label && pair.b == second.label)
        };
        match find(one, other) {
            Some(pair) => Some(pair.clone()),
            None => find(other, one).map(Pair::reversed),
        }
    }

    /// Gives the ranked models that the first is not ahead of beyond chance.
    pub fn level_with_the_best(&self) -> Vec<&Entrant<'a>> {
        let mut level = Vec::new();
        for (entrant, ranking) in self.entrants.iter().zip(&self.rankings).skip(1) {
            let is_behind = self
                .pair(&self.entrants[0], entrant)
                .is_some_and(|pair| pair.is_significant() && pair.difference.value.is_some_and(|lead| lead > 0.0));
            if ranking.is_some() && !is_behind {
                level.push(entrant);
            }
        }
        level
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
        shapes.push(axis.ring(lowest));
    }
    TableCell::drawn(shapes)
}
