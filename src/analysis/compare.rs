//! Paired comparison of models on the items that both have, with the case as the unit.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::score::{Item, Measure, ModelResult, Scored};
use crate::domain::case::Case;
use crate::domain::notice::{Notice, Result, bail, ensure};
use crate::domain::task::Layout;
use crate::stats::bootstrap::Bootstrap;
use crate::stats::significance::{ALPHA, holm, paired_test};
use crate::stats::{Cluster, Estimate, Scale, clustered, mean_interval};
use crate::text::names::suggest;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default)]
pub struct CompareOptions {
    pub baseline: Option<String>,
    pub mix_protocols: bool,
    pub seed: u64,
    pub main_only: bool,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub format: u32,
    pub pairs: Vec<Pair>,
    pub groups: Vec<Groups>,
    pub warnings: Vec<Notice>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Pair {
    pub task: String,
    pub metric: String,
    pub a: String,
    pub b: String,
    /// Items scored for both, and their cases.
    pub n: usize,
    pub cases: usize,
    pub difference: Estimate,
    pub p: Option<f64>,
    /// Holm's correction for the pairs of this task and metric.
    pub p_adjusted: Option<f64>,
    /// Whether this is the metric that ranks.
    #[serde(skip)]
    pub is_main: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lower_is_better: bool,
}

/// Stretches of the order, best first, in which no two models can be told apart. They may overlap.
#[derive(Debug, Clone, Serialize)]
pub struct Groups {
    pub task: String,
    pub metric: String,
    pub groups: Vec<Vec<String>>,
}

/// One model of one run on one task.
pub struct Entrant<'a> {
    pub label: String,
    pub run: &'a Scored<'a>,
    pub result: &'a ModelResult,
    pub items: Vec<&'a Item<'a>>,
}

impl Pair {
    pub fn reversed(&self) -> Self {
        let Estimate { value, ci, reason } = self.difference.clone();
        let difference = Estimate { value: value.map(|it| -it), ci: ci.map(|[low, high]| [-high, -low]), reason };
        Self { a: self.b.clone(), b: self.a.clone(), difference, ..self.clone() }
    }

    /// Above 0 where `a` is the better.
    pub fn lead(&self) -> Option<f64> {
        self.difference.value.map(|it| if self.lower_is_better { -it } else { it })
    }

    pub fn is_significant(&self) -> bool {
        self.p_adjusted.is_some_and(|p| p < ALPHA)
    }
}

/// A model that is in several runs goes by `model@run`.
pub fn entrants<'a>(runs: &'a [Scored<'a>]) -> Vec<Entrant<'a>> {
    let all = || runs.iter().flat_map(|run| run.summary.results.iter().map(move |result| (run, result)));
    let entrant = |(run, result): (&'a Scored<'a>, &'a ModelResult)| {
        let namesakes = all().filter(|(_, other)| (&other.task, &other.model) == (&result.task, &result.model)).count();
        let label = if namesakes > 1 { format!("{}@{}", result.model, run.name) } else { result.model.clone() };
        let items = run.items.iter().filter(|item| item.job.model == result.model && item.job.task == result.task);
        Entrant { label, run, result, items: items.collect() }
    };
    all().map(entrant).collect()
}

pub fn compare(entrants: &[Entrant], options: &CompareOptions) -> Result<Comparison> {
    let mut by_task: IndexMap<&str, Vec<&Entrant>> = IndexMap::new();
    entrants.iter().for_each(|entrant| by_task.entry(&entrant.result.task).or_default().push(entrant));
    if let Some(name) = options.baseline.as_deref().filter(|name| !entrants.iter().any(|it| it.goes_by(name))) {
        bail!(
            "--baseline {name} is in none of the runs; {}",
            suggest(name, entrants.iter().map(|it| it.label.as_str()))
        );
    }
    let mut comparison = Comparison { format: FORMAT, pairs: Vec::new(), groups: Vec::new(), warnings: Vec::new() };
    for (task, field) in by_task {
        if let Some(other) = field.iter().find(|it| it.result.protocol != field[0].result.protocol) {
            let problem = format!(
                "{} and {} were scored under different protocols ({})",
                field[0].label,
                other.label,
                field[0].differences_to(other)
            );
            ensure!(
                options.mix_protocols,
                "{problem}, so their scores cannot be compared; grade both the same way, or add --mix-protocols"
            );
            comparison.warnings.push(format!("{problem}: a difference may be due to that, not to the models.").into());
        }
        if let Some((a, b, id)) = differing_case(&field) {
            bail!(
                "case {id} is not the same case for {a} and {b}, so the runs used different data or keys; compare runs of one data set"
            );
        }
        comparison.add_task(task, &field, options);
    }
    for entrant in entrants.iter().filter(|it| it.result.counts.failed() > 0) {
        let counts = &entrant.result.counts;
        let unscored = counts.failed();
        comparison.warnings.push(format!(
            "{}: {unscored} of {} items are unscored and so not compared; they may be its hardest.",
            entrant.label, counts.total
        ).into());
    }
    if let Some(cases) =
        comparison.pairs.iter().map(|pair| pair.cases).min().filter(|&cases| cases < crate::analysis::score::FEW_CASES)
    {
        comparison
            .warnings
            .push(format!("Some pairs share only {cases} cases; below 30 cases the intervals are rough.").into());
    }
    Ok(comparison)
}

/// The pairs and the groups that `compare` gives in the metric that ranks, for entrants that can all meet.
pub fn in_the_main_metric(field: &[Entrant]) -> (Vec<Pair>, Vec<Vec<String>>) {
    let mut comparison = Comparison { format: FORMAT, pairs: Vec::new(), groups: Vec::new(), warnings: Vec::new() };
    comparison.add_task(
        &field[0].result.task,
        &field.iter().collect::<Vec<_>>(),
        &CompareOptions { main_only: true, ..CompareOptions::default() },
    );
    (comparison.pairs, comparison.groups.pop().map(|it| it.groups).unwrap_or_default())
}

impl Comparison {
    fn add_task(&mut self, task: &str, field: &[&Entrant], options: &CompareOptions) {
        let everyone = 0..field.len();
        let baseline = options.baseline.as_deref().map(|name| field.iter().position(|it| it.goes_by(name)));
        let duels: Vec<(usize, usize)> = match baseline {
            Some(baseline) => {
                baseline.iter().flat_map(|&b| everyone.clone().filter(move |&a| a != b).map(move |a| (a, b))).collect()
            }
            None => everyone.clone().flat_map(|a| (a + 1..field.len()).map(move |b| (a, b))).collect(),
        };
        let measures: Vec<Vec<Measure>> = field
            .iter()
            .map(|it| {
                Measure::all_of(&it.run.plan.manifest, it.task())
                    .into_iter()
                    .filter(|it| it.is_a_merit() && (it.is_main || !options.main_only))
                    .collect()
            })
            .collect();
        let names: IndexSet<&str> = measures.iter().flatten().map(|measure| measure.name).collect();
        for name in names {
            let measure = |at: usize| measures[at].iter().find(|measure| measure.name == name);
            let pair = |&(a, b): &(usize, usize)| {
                let (own, other) = measure(a).zip(measure(b)).filter(|(own, other)| own.scale == other.scale)?;
                let sides = [(field[a], own), (field[b], other)];
                let (n, cases, difference, p) =
                    if own.is_a_mean() { of_means(sides, options.seed) } else { by_resampling(sides, options.seed) };
                let (task, metric, a, b) =
                    (task.to_owned(), name.to_owned(), field[a].label.clone(), field[b].label.clone());
                let difference = if n == 0 { Estimate::undefined("no item is scored for both") } else { difference };
                Some(Pair {
                    task,
                    metric,
                    a,
                    b,
                    n,
                    cases,
                    difference,
                    p,
                    p_adjusted: None,
                    is_main: own.is_main,
                    lower_is_better: own.is_a_fault(),
                })
            };
            let mut pairs: Vec<Pair> = duels.par_iter().filter_map(pair).collect();
            let adjusted = holm(&pairs.iter().map(|pair| pair.p).collect::<Vec<_>>());
            pairs.iter_mut().zip(adjusted).for_each(|(pair, p)| pair.p_adjusted = p);
            if baseline.is_none() && !pairs.is_empty() {
                self.groups.push(Groups { task: task.to_owned(), metric: name.to_owned(), groups: groups(&pairs) });
            }
            self.pairs.append(&mut pairs);
        }
    }
}

/// The items and cases in common, the difference, and its p-value.
type Outcome = (usize, usize, Estimate, Option<f64>);

fn of_means(sides: [(&Entrant, &Measure); 2], seed: u64) -> Outcome {
    let [own, other] = sides.map(|(entrant, measure)| entrant.scores(measure));
    let differences = clustered(own.iter().filter_map(|(key, score)| Some((key.0, score - other.get(key)?))));
    let (n, cases, p) =
        (differences.iter().map(|case| case.count as usize).sum(), differences.len(), paired_test(&differences));
    // Scores on criteria can lie below their scale, and their differences beyond that of differences.
    let widest = differences
        .iter()
        .map(|case| (case.sum / case.count).abs())
        .fold(sides[0].1.scale.of_differences().max, f64::max);
    (n, cases, mean_interval(differences, Scale { min: -widest, max: widest }, seed), p)
}

/// For a metric that is no mean of items, such as F1: both models' are computed anew in each resample.
fn by_resampling(sides: [(&Entrant, &Measure); 2], seed: u64) -> Outcome {
    let scored = sides.map(|(entrant, measure)| {
        entrant.items.iter().copied().filter(|item| measure.is_scored(item)).collect::<Vec<_>>()
    });
    let ids = scored.each_ref().map(|items| items.iter().map(|item| &*item.job.case.id).collect::<IndexSet<&str>>());
    let common: IndexSet<&str> = ids[0].intersection(&ids[1]).copied().collect();
    let tables = [0, 1].map(|side| {
        let (cases, items): (Vec<usize>, Vec<&Item>) =
            scored[side].iter().filter_map(|&it| Some((common.get_index_of(&*it.job.case.id)?, it))).unzip();
        (cases, sides[side].1.terms(items.into_iter().map(Some)))
    });
    let mut draws = Bootstrap::for_rows(common.len(), seed).run(common.len(), |weights| {
        let [own, other] = tables.each_ref().map(|(cases, terms)| terms.value(|row| weights[cases[row]]));
        [own.zip(other).map(|(own, other)| own - other).ok_or("there is nothing to count")]
    });
    (common.len(), common.len(), draws[0].estimate(sides[0].1.scale.of_differences()), draws[0].p_value())
}

/// Orders the models by their mean lead over the others, which the items that a model lacks cannot raise much.
fn groups(pairs: &[Pair]) -> Vec<Vec<String>> {
    let mut leads: IndexMap<&str, Cluster> = IndexMap::new();
    for (pair, difference) in pairs.iter().filter_map(|pair| Some((pair, pair.lead()?))) {
        leads.entry(&pair.a).or_default().add(difference);
        leads.entry(&pair.b).or_default().add(-difference);
    }
    leads.sort_by(|_, a, _, b| (b.sum / b.count).total_cmp(&(a.sum / a.count)));
    let order: Vec<&str> = leads.into_keys().collect();
    let differ =
        |a: &str, b: &str| pairs.iter().any(|it| it.is_significant() && [(a, b), (b, a)].contains(&(&it.a, &it.b)));
    let mut groups = Vec::new();
    let mut covered = 0;
    for start in 0..order.len() {
        let end = (start + 1..order.len())
            .find(|&next| order[start..next].iter().any(|it| differ(it, order[next])))
            .unwrap_or(order.len());
        if end > covered {
            groups.push(order[start..end].iter().map(|&label| label.to_owned()).collect());
            covered = end;
        }
    }
    groups
}

/// Logged dialogues differ from model to model by nature; any other case must be the same under the same id.
fn differing_case<'a>(field: &[&'a Entrant]) -> Option<(&'a str, &'a str, &'a str)> {
    let mut seen: FxHashMap<&str, (&Case, &str)> = FxHashMap::default();
    for entrant in field {
        let tasks = &entrant.run.plan.manifest.tasks;
        for case in entrant
            .items
            .iter()
            .map(|item| item.job.case)
            .filter(|case| tasks[case.task].task.layout != Layout::Dialogue)
        {
            let (first, label) = *seen.entry(&case.id).or_insert((case, &entrant.label));
            if !first.asks_the_same_as(case) {
                return Some((label, &entrant.label, &case.id));
            }
        }
    }
    None
}

impl<'a> Entrant<'a> {
    /// Its task's position in its run.
    pub fn task(&self) -> usize {
        self.items[0].job.case.task
    }

    /// Whether the two may share a ranking: one task, one protocol, and cases in common that are the same for both.
    pub fn can_meet(&self, other: &Self) -> bool {
        let shares_a_case = || {
            let ids: rustc_hash::FxHashSet<&str> = self.items.iter().map(|item| &*item.job.case.id).collect();
            other.items.iter().any(|item| ids.contains(&*item.job.case.id))
        };
        (&self.result.task, &self.result.protocol) == (&other.result.task, &other.result.protocol)
            && (self.run.name == other.run.name || (shares_a_case() && differing_case(&[self, other]).is_none()))
    }

    /// A plain name that is in several runs means the first of them.
    pub fn goes_by(&self, name: &str) -> bool {
        self.label == name || self.result.model == name
    }

    /// By case and turn, with repeats averaged: they are draws of the same item, and pair with nothing.
    fn scores(&self, measure: &Measure) -> BTreeMap<(&'a str, u32), f64> {
        let mut repeats: BTreeMap<(&str, u32), Cluster> = BTreeMap::new();
        for (item, score) in self.items.iter().filter_map(|item| Some((item, measure.of(item)?))) {
            repeats.entry((&item.job.case.id, item.turn())).or_default().add(score);
        }
        repeats.into_iter().map(|(key, scores)| (key, scores.sum / scores.count)).collect()
    }

    fn differences_to(&self, other: &Self) -> String {
        let parts = |it: &Self| it.run.plan.manifest.protocol_parts(it.task());
        let differing = parts(self).into_iter().zip(parts(other)).filter(|(own, other)| own != other);
        differing.map(|((name, _), _)| format!("another {name}")).collect::<Vec<_>>().join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_overlap_where_a_model_lies_between_two_that_differ() {
        let pair = |(a, b, difference, p): (&str, &str, f64, f64)| Pair {
            task: String::new(),
            metric: String::new(),
            a: a.to_owned(),
            b: b.to_owned(),
            n: 1,
            cases: 1,
            difference: Estimate::new(difference, None),
            p: Some(p),
            p_adjusted: Some(p),
            is_main: true,
            lower_is_better: false,
        };
        let pairs = [("mid", "low", 0.1, 0.3), ("mid", "top", -0.1, 0.3), ("low", "top", -0.2, 0.01)].map(pair);
        assert_eq!(groups(&pairs), [["top", "mid"], ["mid", "low"]]);
    }
}
