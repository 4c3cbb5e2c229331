//! Which measures a task has, and which of them ranks.

use super::{Measure, MeasureKind, NO_ANSWER_RATE};
use crate::analysis::score::consultation_metrics::ConsultationMetric;
use crate::domain::manifest::{Consulting, Manifest};
use crate::domain::rubric::{OVERALL, Rubric, RubricKind, USABILITY_RATE};
use crate::domain::task::MetricName;
use crate::stats::Scale;

/// These compare an explanation with the reference's.
const EXPLANATION_METRICS: [MetricName; 5] =
    [MetricName::Bleu1, MetricName::Bleu4, MetricName::Rouge1, MetricName::Rouge2, MetricName::RougeL];

impl<'a> Measure<'a> {
    pub fn all_of(manifest: &'a Manifest, task: usize) -> Vec<Self> {
        let task = &manifest.tasks[task].task;
        let own = |metric: MetricName| Self::new(metric.as_str(), Scale::SHARE, MeasureKind::Own(metric));
        let mut measures: Vec<Self> = task.metrics.iter().copied().map(own).collect();
        if manifest.asking.explain {
            measures.extend(EXPLANATION_METRICS.map(own));
        }
        if task.parser().is_some() {
            measures.push(Self::new(NO_ANSWER_RATE, Scale::SHARE, MeasureKind::NoAnswer));
        }
        if manifest.asking.shuffles > 0 {
            measures.extend([
                Self::new("shuffled_accuracy", Scale::SHARE, MeasureKind::ShuffledAccuracy),
                Self::new("order_effect", Scale::SHARE.of_differences(), MeasureKind::OrderEffect),
                Self::new("order_consistency", Scale::SHARE, MeasureKind::OrderConsistency),
            ]);
        }
        if let Some(judging) = &manifest.judging {
            measures.extend(Self::of_rubric(&judging.rubric));
        }

        if let Some(consulting) = &manifest.consulting {
            return Self::of_consultations(consulting, measures);
        }

        let usable = measures.iter().position(|measure| matches!(measure.kind, MeasureKind::Usable(_)));
        let overall = measures.iter().position(|measure| measure.name == OVERALL);
        let main = if task.is_judged() { usable.or(overall).unwrap_or(0) } else { 0 };
        if let Some(main) = measures.get_mut(main) {
            main.is_main = true;
        }
        measures
    }

    /// The diagnosis comes first, and ranks. Where it is the run's own rubric, its measure is the rubric's.
    fn of_consultations(consulting: &Consulting, of_the_rubric: Vec<Self>) -> Vec<Self> {
        let measure_of = |metric: ConsultationMetric| {
            Self::new(metric.as_str(), metric.scale(consulting), MeasureKind::Consultation(metric))
        };
        let mut measures = Vec::from(ConsultationMetric::ALL.map(measure_of));
        if consulting.grades_the_transcript() {
            measures.extend(of_the_rubric);
        } else {
            measures[0] = of_the_rubric[0];
        }
        measures[0].is_main = true;
        measures
    }

    /// The measures of the publisher's scorer. They are the task's own unless it names others.
    pub fn official_of(manifest: &'a Manifest, task: usize) -> Vec<Self> {
        let task = &manifest.tasks[task].task;
        let Some(official) = &task.official else { return Vec::new() };
        let metrics = if official.metrics.is_empty() { &task.metrics } else { &official.metrics };
        let measure = |&metric: &MetricName| Self::new(metric.as_str(), Scale::SHARE, MeasureKind::Official(metric));
        let mut measures: Vec<Self> = metrics.iter().map(measure).collect();
        if let Some(first) = measures.first_mut() {
            first.is_main = true;
        }
        measures
    }

    /// A rubric of dimensions ends with their weighted mean. In the other kinds, the code works out every score.
    pub(super) fn of_rubric(rubric: &'a Rubric) -> Vec<Self> {
        let has_weighted_mean = rubric.kind == RubricKind::Dimensions && !rubric.is_of_the_diagnosis();
        let mut measures = Vec::new();
        for (position, dimension) in rubric.dimensions.iter().enumerate() {
            if has_weighted_mean && dimension.name == OVERALL {
                continue;
            }
            let kind = MeasureKind::Judged { rubric, dimension: Some(position) };
            measures.push(Self::new(&dimension.name, dimension.scale(), kind));
        }
        if has_weighted_mean {
            measures.push(Self::new(OVERALL, rubric.overall_scale(), MeasureKind::Judged { rubric, dimension: None }));
        }
        if rubric.usable_from.is_some() {
            measures.push(Self::new(USABILITY_RATE, Scale::SHARE, MeasureKind::Usable(rubric)));
        }
        measures
    }

    pub(super) fn new(name: &'a str, scale: Scale, kind: MeasureKind<'a>) -> Self {
        Self { name, scale, is_main: false, kind }
    }
}
