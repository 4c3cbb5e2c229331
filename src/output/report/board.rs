//! Boards: the models that may share a ranking, because task, protocol and cases are the same.

use super::chart::Axis;
use super::unit::Unit;
use super::view::{Cell, pointer};
use crate::analysis::agreement::SavedAgreement;
use crate::analysis::compare::{self, Entrant, Pair};
use crate::analysis::score::{self, Measure, Metric, Ranking, Scored};
use crate::domain::manifest::Manifest;
use crate::domain::rubric::Rubric;
use crate::domain::task::Task;
use crate::output::strings::Strings;
use crate::stats::Scale;

pub struct Board<'a> {
    /// From 1.
    pub number: usize,
    pub manifest: &'a Manifest,
    pub task: &'a Task,
    pub measures: Vec<Measure<'a>>,
    /// Best first.
    pub entrants: Vec<Entrant<'a>>,
    pub rankings: Vec<Option<Ranking>>,
    /// In the main metric.
    pub pairs: Vec<Pair>,
    pub ties: Vec<Vec<String>>,
    /// The agreement studies of this protocol's verdicts.
    pub studies: Vec<&'a SavedAgreement>,
}

/// Those of audits come last.
pub fn boards<'a>(runs: &'a [Scored<'a>], studies: &'a [SavedAgreement]) -> Vec<Board<'a>> {
    let mut fields: Vec<Vec<Entrant>> = Vec::new();
    let is_probe = |it: &Entrant| it.run.plan.manifest.is_an_audit();
    let may_join =
        |a: &Entrant, b: &Entrant| a.can_meet(b) && (a.run.name == b.run.name || !(is_probe(a) || is_probe(b)));
    for entrant in compare::entrants(runs) {
        match fields.iter_mut().find(|field| field.iter().all(|other| may_join(other, &entrant))) {
            Some(field) => field.push(entrant),
            None => fields.push(vec![entrant]),
        }
    }
    fields.sort_by_key(|field| is_probe(&field[0]));
    fields.into_iter().zip(1..).map(|(field, number)| Board::new(number, field, studies)).collect()
}

impl<'a> Board<'a> {
    fn new(number: usize, field: Vec<Entrant<'a>>, studies: &'a [SavedAgreement]) -> Self {
        let (manifest, position, protocol) = (&field[0].run.plan.manifest, field[0].task(), &field[0].result.protocol);
        let measures = Measure::all_of(manifest, position);
        let rankings = match measures.iter().find(|it| it.is_main) {
            Some(main) if field.iter().any(|it| it.run.name != field[0].run.name) => {
                score::rank(&field.iter().map(|it| it.items.clone()).collect::<Vec<_>>(), main, manifest.seed)
            }
            _ => field.iter().map(|it| it.result.ranking.clone()).collect(),
        };
        let (pairs, ties) =
            if manifest.is_an_audit() { Default::default() } else { compare::in_the_main_metric(&field) };
        let mut ranked: Vec<_> = field.into_iter().zip(rankings).collect();
        if !manifest.is_an_audit() {
            ranked.sort_by(|a, b| Ranking::order(a.1.as_ref(), b.1.as_ref()));
        }
        let (entrants, rankings) = ranked.into_iter().unzip();
        let studies = studies.iter().filter(|study| study.agreement.protocol.as_ref() == Some(protocol)).collect();
        Self {
            number,
            manifest,
            task: &manifest.tasks[position].task,
            measures,
            entrants,
            rankings,
            pairs,
            ties,
            studies,
        }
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

    pub fn judges(&self) -> &'a [String] {
        self.manifest.judging.as_ref().map_or(&[], |judging| &judging.judges)
    }

    pub fn main(&self) -> &'a str {
        &self.entrants[0].result.main
    }

    /// The task, and what tells this board from another of the same task.
    pub fn title(&self, all: &[Board], t: &Strings) -> String {
        if self.is_an_audit() {
            return t.fill("task_in_runs", &[("task", &t.get("audit")), ("runs", &self.entrants[0].run.name)]);
        }
        if all.iter().filter(|other| other.task.name == self.task.name && !other.is_an_audit()).count() == 1 {
            return self.task.name.clone();
        }
        let runs: indexmap::IndexSet<&str> = self.entrants.iter().map(|it| it.run.name).collect();
        t.fill("task_in_runs", &[("task", &self.task.name), ("runs", &t.list(runs, 3))])
    }

    pub fn axis(&self, metric: &str) -> Axis {
        match self.measures.iter().find(|measure| measure.name == metric) {
            Some(measure) => Axis::new(measure.scale, if measure.is_a_share() { Unit::Percent } else { Unit::Plain }),
            None => Axis::new(Scale::SHARE, Unit::Percent),
        }
    }

    pub fn label(&self, metric: &str, t: &Strings) -> String {
        t.metric(metric, self.rubric())
    }

    /// The label, with the scale where the figures do not show it.
    pub fn label_with_scale(&self, metric: &str, t: &Strings) -> String {
        let (axis, label) = (self.axis(metric), self.label(metric, t));
        match axis.unit {
            Unit::Percent => label,
            Unit::Plain => t.fill("on_scale", &[("name", &label), ("min", &axis.scale.min), ("max", &axis.scale.max)]),
        }
    }

    pub fn figure(&self, entrant: &Entrant, metric: &str) -> Cell {
        let estimate = entrant.result.metrics.get(metric).map(|it| it.estimate.clone()).unwrap_or_default();
        Cell::figure(&estimate, self.axis(metric).unit, source(entrant, &["metrics", metric]))
    }

    /// With the difference as `a` minus `b`.
    pub fn pair(&self, a: &Entrant, b: &Entrant) -> Option<Pair> {
        let find = |a: &Entrant, b: &Entrant| self.pairs.iter().find(|it| (&it.a, &it.b) == (&a.label, &b.label));
        find(a, b).cloned().or_else(|| find(b, a).map(Pair::reversed))
    }

    /// The models that the first is not ahead of beyond chance.
    pub fn level_with_the_best(&self) -> Vec<&Entrant<'a>> {
        let is_behind = |other: &Entrant| {
            self.pair(&self.entrants[0], other).is_some_and(|it| it.is_significant() && it.difference.value > Some(0.0))
        };
        let ranked = self.entrants.iter().zip(&self.rankings).skip(1).filter(|(_, ranking)| ranking.is_some());
        ranked.map(|(entrant, _)| entrant).filter(|other| !is_behind(other)).collect()
    }
}

/// Where a figure of this model stands in its run's summary.
pub fn source(entrant: &Entrant, steps: &[&str]) -> String {
    let position = entrant.run.summary.results.iter().position(|result| std::ptr::eq(result, entrant.result));
    format!("{}/summary.json#/results/{}{}", entrant.run.name, position.unwrap_or_default(), pointer(steps))
}

pub fn drawn(axis: Axis, figure: Option<&Metric>) -> Cell {
    let mut shapes = axis.interval(&figure.map(|it| it.estimate.clone()).unwrap_or_default(), "c0");
    shapes.extend(figure.and_then(|it| it.at_lowest).map(|value| axis.ring(value)));
    Cell::drawn(shapes)
}
