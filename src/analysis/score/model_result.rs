//! One model's results on one task: its metrics with their intervals, counts and slices.

use serde::Serialize;

use super::calibrated::CalibratedResult;
use super::counts::Counts;
use super::flat_scores::FlatScores;
use super::item::Item;
use super::jury::{self, JuryResult};
use super::labels::{self, LabelConfusion};
use super::measure::{self, Measure};
use super::metric::{Metric, Metrics, Slices};
use super::ranking::Ranking;
use super::usage::{self, Spending};
use super::{caps, category_mean, harm_counts, slices, tags};
use crate::domain::manifest::{History, Manifest, TaskPlan};
use crate::domain::record::Records;
use crate::domain::rubric::RubricKind;
use crate::domain::task::{Layout, Published};

#[derive(Debug, Serialize)]
pub struct ModelResult {
    pub task: String,
    pub model: String,
    pub protocol: String,
    pub history: History,
    pub rubric: Option<String>,
    pub judges: Vec<String>,
    /// The model that played the patient in consultations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patient: Option<String>,
    pub counts: Counts,
    /// The name of the metric that ranks.
    pub main: String,
    pub metrics: Metrics,
    pub slices: Slices,
    /// The names of those `slices` that are columns which the user chose.
    #[serde(skip)]
    pub sliced_by: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confusion: Option<LabelConfusion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub official: Option<OfficialResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published: Option<Published>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jury: Option<JuryResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibrated: Option<CalibratedResult>,
    /// The judges whose scores on this task hardly vary, over all the run's models.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flat_scores: Vec<FlatScores>,
    pub ranking: Option<Ranking>,
    pub usage: Spending,
}

/// The figures that the publisher's scorer would give.
#[derive(Debug, Serialize)]
pub struct OfficialResult {
    /// The first is the publisher's main one.
    pub metrics: Metrics,
    pub slices: Slices,
    /// The items that the publisher's scorer marks otherwise than we do.
    pub differing: usize,
}

impl ModelResult {
    /// `items` are those of one model on one task, and must not be empty.
    pub(super) fn new(
        manifest: &Manifest,
        records: &Records,
        measures: &[Measure],
        items: &[&Item],
        ranking: Option<Ranking>,
        flat_scores: Vec<FlatScores>,
    ) -> Self {
        let task_position = items[0].job.case.task;
        let planned = &manifest.tasks[task_position];
        let task = &planned.task;
        let model = items[0].job.model;
        let judging = manifest.judging.as_ref();
        let seed = manifest.seed;

        let ((mut metrics, mut slices), official) = rayon::join(
            || metrics_and_slices(planned, measures, items, seed),
            || official_result(manifest, task_position, items),
        );
        metrics.extend(caps::metrics(task, items));
        if let Some(name) = manifest.added_harm_metric() {
            metrics.insert(name.to_owned(), harm_counts::harm_rate(items));
        }
        slices.extend(labels::slices(task, items));
        if let Some(judging) = judging
            && judging.rubric.kind == RubricKind::Criteria
        {
            slices.extend(tags::slices(judging, measures, items, seed));
        }

        let main = measures.iter().find(|measure| measure.is_main);
        Self {
            task: task.name.clone(),
            model: model.to_owned(),
            protocol: manifest.protocol(task_position),
            history: manifest.history,
            rubric: judging.map(|judging| judging.rubric.name.clone()),
            judges: judging.map(|judging| judging.judges.clone()).unwrap_or_default(),
            patient: manifest.consulting.as_ref().map(|consulting| consulting.patient.clone()),
            counts: Counts::of(manifest, items),
            main: main.map(|main| main.name.to_owned()).unwrap_or_default(),
            metrics,
            slices,
            sliced_by: planned.slices.clone(),
            confusion: labels::confusion(task, items),
            official,
            published: task.published.clone(),
            jury: judging.and_then(|judging| jury::of(judging, measures, items, seed)),
            calibrated: judging.and_then(|judging| CalibratedResult::of(judging, items)),
            flat_scores,
            ranking,
            usage: usage::spending(manifest, records, &task.name, model),
        }
    }

    /// How many consultations a metric rests on, if those are fewer than were scored.
    pub fn fewer_consultations_in(&self, metric: &str) -> Option<usize> {
        let scored = self.metrics.get(metric)?.scored;
        (self.patient.is_some() && scored < self.counts.scored).then_some(scored)
    }

    pub fn main(&self) -> &Metric {
        &self.metrics[&self.main]
    }
}

fn official_result(manifest: &Manifest, task_position: usize, items: &[&Item]) -> Option<OfficialResult> {
    let planned = &manifest.tasks[task_position];
    planned.task.official.as_ref()?;
    let measures = Measure::official_of(manifest, task_position);
    let (metrics, slices) = metrics_and_slices(planned, &measures, items, manifest.seed);
    let differing = items.iter().filter(|item| item.official_differs()).count();
    Some(OfficialResult { metrics, slices, differing })
}

fn metrics_and_slices(planned: &TaskPlan, measures: &[Measure], items: &[&Item], seed: u64) -> (Metrics, Slices) {
    let task = &planned.task;
    let mut metrics = measure::metrics(measures, items, seed);
    let mut slices;
    if task.layout == Layout::Consultation {
        slices = Slices::new();
    } else if task.is_judged() {
        slices = slices::by_turn(measures, items, seed);
    } else {
        slices = slices::by_fields(task, measures, items, seed);
        category_mean::add(task, &measures[0], items, &mut metrics, &mut slices);
    }
    slices.extend(slices::by_columns(planned, measures, items, seed));
    (metrics, slices)
}
