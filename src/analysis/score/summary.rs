//! The summary of a run: every model's results on every task.

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use super::completion::{self, Shortfall};
use super::failures::{FailedCalls, failed_calls};
use super::item::Item;
use super::measure::Measure;
use super::model_result::ModelResult;
use super::ranking::{self, Ranking};
use super::usage::{self, CallCounts};
use super::{applications, flat_scores, safety_warnings, submission_gaps, warnings};
use crate::domain::manifest::Manifest;
use crate::domain::notice::Notice;
use crate::domain::plan::Plan;
use crate::domain::record::Records;
use crate::stats::{Estimate, mean_of_estimates};

const FORMAT: u32 = 1;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub format: u32,
    pub results: Vec<ModelResult>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suites: Vec<SuiteResult>,
    pub calls: CallCounts,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<FailedCalls>,
    /// Why the run ended early, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Notice>,
    pub warnings: Vec<Notice>,
    /// What people know each task by.
    #[serde(skip)]
    titles: IndexMap<String, String>,
}

/// The mean of a model's main metrics over the tasks of a suite that the run has.
#[derive(Debug, Serialize)]
pub struct SuiteResult {
    pub suite: String,
    pub model: String,
    pub tasks: usize,
    /// Whether the data lacks tasks of the suite, so that the means are not the suite's score.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_tasks: Vec<String>,
    pub mean: Estimate,
    pub official: Estimate,
}

impl Summary {
    pub(super) fn new(plan: &Plan, records: &Records, items: &[Item]) -> Self {
        let manifest = &plan.manifest;
        let mut items_by_task_and_model = vec![vec![Vec::new(); manifest.candidates.len()]; manifest.tasks.len()];
        for item in items {
            items_by_task_and_model[item.job.case.task][item.job.candidate].push(item);
        }
        let results: Vec<ModelResult> = items_by_task_and_model
            .par_iter()
            .enumerate()
            .flat_map_iter(|(task, items_by_model)| results_of_task(manifest, records, task, items_by_model))
            .collect();
        let mut warnings = warnings::about(plan, records, &results);
        warnings.extend(safety_warnings::about(plan, &results));
        warnings.extend(submission_gaps::warnings(manifest, &items_by_task_and_model));
        warnings.extend(applications::warnings(manifest, records));
        let failures = failed_calls(manifest, records);
        warnings.extend(failures.iter().flat_map(FailedCalls::warnings));
        Self {
            format: FORMAT,
            suites: suites(manifest, &results),
            calls: usage::call_counts(manifest, records),
            failures,
            stopped: None,
            titles: results
                .iter()
                .map(|result| (result.task.clone(), manifest.title_of(&result.task).to_owned()))
                .collect(),
            warnings,
            results,
        }
    }

    pub(crate) fn title_of<'a>(&'a self, task: &'a str) -> &'a str {
        self.titles.get(task).map_or(task, String::as_str)
    }

    /// Each task's results, best first.
    pub fn in_rank_order(&self) -> IndexMap<&str, Vec<&ModelResult>> {
        let mut by_task: IndexMap<&str, Vec<&ModelResult>> = IndexMap::new();
        for result in &self.results {
            by_task.entry(&result.task).or_default().push(result);
        }
        for results in by_task.values_mut() {
            results.sort_by(|one, other| Ranking::order(one.ranking.as_ref(), other.ranking.as_ref()));
        }
        by_task
    }

    /// What keeps the run from being complete, if anything does.
    pub fn shortfall(&self, max_unscored: f64) -> Option<Shortfall> {
        let counts_by_model = self.results.iter().map(|result| (result.model.as_str(), &result.counts));
        completion::shortfall(self.stopped.as_ref(), counts_by_model, max_unscored)
    }
}

/// A model that has no item of the task has no result.
fn results_of_task(
    manifest: &Manifest,
    records: &Records,
    task: usize,
    items_by_model: &[Vec<&Item>],
) -> Vec<ModelResult> {
    let measures = Measure::all_of(manifest, task);
    let Some(main) = measures.iter().find(|measure| measure.is_main) else { return Vec::new() };
    let rankings = ranking::rank(items_by_model, main, manifest.seed);
    let flat = flat_scores::find(manifest, &measures, items_by_model);
    items_by_model
        .par_iter()
        .zip(rankings)
        .filter(|(items, _)| !items.is_empty())
        .map(|(items, ranking)| ModelResult::new(manifest, records, &measures, items, ranking, flat.clone()))
        .collect()
}

fn suites(manifest: &Manifest, results: &[ModelResult]) -> Vec<SuiteResult> {
    let [first_task, _, ..] = &manifest.tasks[..] else { return Vec::new() };
    let Some(suite) = first_task.task.suite() else { return Vec::new() };
    let mut suites = Vec::new();
    for model in &manifest.candidates {
        let own: Vec<&ModelResult> = results.iter().filter(|result| result.model == *model).collect();
        let official_mains = own.iter().filter_map(|result| result.official.as_ref()?.metrics.values().next());
        suites.push(SuiteResult {
            suite: suite.to_owned(),
            model: model.clone(),
            tasks: own.len(),
            partial: !manifest.missing_tasks.is_empty(),
            missing_tasks: manifest.missing_tasks.clone(),
            mean: mean_of_estimates(own.iter().map(|result| &result.main().estimate)),
            official: mean_of_estimates(official_mains.map(|metric| &metric.estimate)),
        });
    }
    suites
}
