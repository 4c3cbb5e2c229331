//! The summary: each model's metrics with their intervals, counts and slices.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use super::completion::{self, Shortfall};
use super::counts::Counts;
use super::jury::{self, JuryResult};
use super::ranking::{self, Ranking};
use super::slices::{self, Confusion, Metrics, Slices};
use super::usage::{self, Calls, Spending};
use super::{Item, Measure, Metric, tags, warnings};
use crate::domain::manifest::{History, Manifest};
use crate::domain::notice::Notice;
use crate::domain::plan::Plan;
use crate::domain::record::{Reason, Records};
use crate::domain::rubric::RubricKind;
use crate::domain::task::Published;
use crate::stats::{Estimate, mean_of_estimates};

const FORMAT: u32 = 1;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub format: u32,
    pub results: Vec<ModelResult>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suites: Vec<SuiteResult>,
    pub calls: Calls,
    /// Why the run ended early, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Notice>,
    pub warnings: Vec<Notice>,
}

#[derive(Debug, Serialize)]
pub struct ModelResult {
    pub task: String,
    pub model: String,
    pub protocol: String,
    pub history: History,
    pub rubric: Option<String>,
    pub judges: Vec<String>,
    pub counts: Counts,
    /// The name of the metric that ranks.
    pub main: String,
    pub metrics: Metrics,
    pub slices: Slices,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confusion: Option<Confusion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub official: Option<Official>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published: Option<Published>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jury: Option<JuryResult>,
    pub ranking: Option<Ranking>,
    pub usage: Spending,
}

#[derive(Debug, Serialize)]
pub struct Official {
    /// The first is the publisher's main one.
    pub metrics: Metrics,
    pub slices: Slices,
    /// Items that the publisher's scorer marks otherwise than we do.
    pub differing: usize,
}

/// The mean of a model's main metrics over the tasks of a suite that the run has.
#[derive(Debug, Serialize)]
pub struct SuiteResult {
    pub suite: String,
    pub model: String,
    pub tasks: usize,
    pub mean: Estimate,
    pub official: Estimate,
}

pub fn summary(plan: &Plan, records: &Records, items: &[Item]) -> Summary {
    let manifest = &plan.manifest;
    let mut grouped: Vec<Vec<Vec<&Item>>> = vec![vec![Vec::new(); manifest.candidates.len()]; manifest.tasks.len()];
    items.iter().for_each(|item| grouped[item.job.case.task][item.job.candidate].push(item));
    let of_task = |(task, by_model): (usize, &Vec<Vec<&Item>>)| {
        let measures = Measure::all_of(manifest, task);
        let rankings = measures
            .iter()
            .find(|it| it.is_main)
            .map(|main| ranking::rank(by_model, main, manifest.seed))
            .unwrap_or_default();
        let models = by_model.par_iter().zip(rankings).filter(|(items, _)| !items.is_empty());
        models
            .map(|(items, ranking)| ModelResult { ranking, ..result(manifest, records, task, &measures, items) })
            .collect::<Vec<_>>()
    };
    let results: Vec<ModelResult> = grouped.par_iter().enumerate().flat_map_iter(of_task).collect();
    let warnings = warnings::about(plan, records, &results).into_iter().map(Notice::from).collect();
    Summary {
        format: FORMAT,
        suites: suites(manifest, &results),
        results,
        calls: usage::calls(manifest, records),
        stopped: None,
        warnings,
    }
}

fn result(
    manifest: &Manifest,
    records: &Records,
    position: usize,
    measures: &[Measure],
    items: &[&Item],
) -> ModelResult {
    let (task, model, seed) = (&manifest.tasks[position].task, items[0].job.model, manifest.seed);
    let figures = |measures: &[Measure], is_official: bool| {
        let mut metrics = slices::metrics(measures, items, seed);
        if task.is_judged() {
            return (metrics, slices::by_turn(measures, items, seed));
        }
        let mut slices = slices::by_fields(task, measures, items, seed);
        slices::add_category_mean(task, &measures[0], items, is_official, &mut metrics, &mut slices);
        (metrics, slices)
    };
    let official = || {
        let (metrics, slices) =
            task.official.as_ref().map(|_| figures(&Measure::official_of(manifest, position), true))?;
        Some(Official { metrics, slices, differing: items.iter().filter(|item| item.official_differs()).count() })
    };
    let ((mut metrics, mut slices), official) = rayon::join(|| figures(measures, false), official);
    metrics.extend(slices::caps(task, items));
    slices.extend(slices::by_kind(task, items));
    let of_criteria = manifest.judging.iter().filter(|judging| judging.rubric.kind == RubricKind::Criteria);
    slices.extend(of_criteria.flat_map(|judging| tags::slices(judging, measures, items, seed)));
    ModelResult {
        task: task.name.clone(),
        model: model.to_owned(),
        protocol: manifest.protocol(position),
        history: manifest.history,
        rubric: manifest.judging.as_ref().map(|judging| judging.rubric.name.clone()),
        judges: manifest.judging.as_ref().map(|judging| judging.judges.clone()).unwrap_or_default(),
        counts: counts(items),
        main: measures.iter().find(|it| it.is_main).map(|main| main.name.to_owned()).unwrap_or_default(),
        metrics,
        slices,
        confusion: slices::confusion(task, items),
        official,
        published: task.published.clone(),
        jury: manifest.judging.as_ref().and_then(|judging| jury::of(judging, measures, items, seed)),
        ranking: None,
        usage: usage::spending(manifest, records, &task.name, model),
    }
}

fn counts(items: &[&Item]) -> Counts {
    let mut counts = Counts { total: items.len(), ..Counts::default() };
    let mut last_case = None;
    for item in items {
        counts.cut_off += usize::from(item.is_cut_off);
        counts.flagged += usize::from(item.verdicts.iter().flatten().any(|verdict| !verdict.harms.is_empty()));
        for verdict in item.verdicts.iter().flatten() {
            let harms = verdict.harms.iter().filter(|it| it.evidence.invented).count();
            counts.unproven_harms += harms;
            counts.invented_quotations += harms + verdict.checks.iter().filter(|it| it.evidence.invented).count();
            counts.without_probabilities += usize::from(verdict.lacks_probabilities);
        }
        match &item.failure {
            Some(failure) => *counts.unscored.entry(failure.reason).or_default() += 1,
            None => {
                counts.scored += 1;
                counts.cases += usize::from(last_case.replace(item.case) != Some(item.case));
                counts.unjudged += usize::from(item.verdicts.iter().any(Result::is_err));
            }
        }
    }
    counts
}

fn suites(manifest: &Manifest, results: &[ModelResult]) -> Vec<SuiteResult> {
    let Some(suite) = manifest.tasks[0].task.suite().filter(|_| manifest.tasks.len() > 1) else { return Vec::new() };
    let of_model = |model: &String| {
        let own = || results.iter().filter(|result| result.model == *model);
        let official = own().filter_map(|result| Some(&result.official.as_ref()?.metrics.first()?.1.estimate));
        SuiteResult {
            suite: suite.to_owned(),
            model: model.clone(),
            tasks: own().count(),
            mean: mean_of_estimates(own().map(|result| &result.main().estimate)),
            official: mean_of_estimates(official),
        }
    };
    manifest.candidates.iter().map(of_model).collect()
}

impl ModelResult {
    pub fn main(&self) -> &Metric {
        &self.metrics[&self.main]
    }
}

impl Summary {
    /// Each task's results, best first.
    pub fn in_rank_order(&self) -> IndexMap<&str, Vec<&ModelResult>> {
        let mut tasks: IndexMap<&str, Vec<&ModelResult>> = IndexMap::new();
        self.results.iter().for_each(|result| tasks.entry(&result.task).or_default().push(result));
        tasks
            .values_mut()
            .for_each(|results| results.sort_by(|a, b| Ranking::order(a.ranking.as_ref(), b.ranking.as_ref())));
        tasks
    }

    /// What keeps the run from being complete, if anything does.
    pub fn shortfall(&self, max_unscored: f64) -> Option<Shortfall> {
        let counts_by_model = self.results.iter().map(|result| (result.model.as_str(), &result.counts));
        completion::shortfall(self.stopped.as_ref(), counts_by_model, max_unscored)
    }
}
