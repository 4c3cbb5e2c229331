//! Measures: the kinds of metric that are taken from items.

mod many_items;
mod of_a_task;
mod one_item;
mod reward;
mod single_answers;

use super::consultation_metrics::ConsultationMetric;
use super::item::Item;
use super::metric::Metrics;
use crate::domain::claims::SUPPORTED;
use crate::domain::criteria::COVERAGE;
use crate::domain::rubric::{Rubric, RubricKind};
use crate::domain::task::MetricName;
use crate::stats::Scale;

pub const NO_ANSWER_RATE: &str = "no_answer_rate";

#[derive(Clone, Copy)]
pub struct Measure<'a> {
    pub name: &'a str,
    pub scale: Scale,
    /// Whether this is the measure that ranks.
    pub is_main: bool,
    kind: MeasureKind<'a>,
}

/// The score that an item without one is assumed to have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extreme {
    Worst,
    Best,
}

#[derive(Clone, Copy)]
enum MeasureKind<'a> {
    /// The score on the rubric's dimension at this position, or without one the weighted mean of all.
    Judged {
        rubric: &'a Rubric,
        dimension: Option<usize>,
    },
    /// Whether the overall score reaches the rubric's `usable_from`.
    Usable(&'a Rubric),
    /// A keyed task's metric, on our reading of the replies.
    Own(MetricName),
    /// The same on the publisher's reading.
    Official(MetricName),
    NoAnswer,
    ShuffledAccuracy,
    OrderEffect,
    OrderConsistency,
    Consultation(ConsultationMetric),
}

impl Measure<'_> {
    /// Whether it says how good a model is. The others describe how it answered.
    pub fn is_a_merit(&self) -> bool {
        if let MeasureKind::Consultation(metric) = self.kind {
            return metric.is_a_merit();
        }
        !matches!(self.kind, MeasureKind::NoAnswer | MeasureKind::OrderEffect | MeasureKind::OrderConsistency)
    }

    /// Whether it is the plain mean of one score per item.
    pub fn is_a_mean(&self) -> bool {
        matches!(
            self.kind,
            MeasureKind::Judged { .. }
                | MeasureKind::Usable(_)
                | MeasureKind::Own(MetricName::Accuracy | MetricName::ExactMatch | MetricName::F1)
                | MeasureKind::ShuffledAccuracy
                | MeasureKind::Consultation(_)
        )
    }

    /// Whether it is written as a percentage.
    pub fn is_a_share(&self) -> bool {
        !self.is_a_count() && self.rubric_of_kind(RubricKind::Dimensions).is_none_or(Rubric::is_of_the_diagnosis)
    }

    /// Whether it counts something, and so is on no scale that a reader needs to know.
    pub fn is_a_count(&self) -> bool {
        matches!(self.kind, MeasureKind::Consultation(metric) if metric.is_a_count())
    }

    pub fn is_judged(&self) -> bool {
        matches!(self.kind, MeasureKind::Judged { .. } | MeasureKind::Usable(_))
    }

    pub fn is_official(&self) -> bool {
        matches!(self.kind, MeasureKind::Official(_))
    }

    /// Whether a higher figure is a worse model.
    pub fn is_a_fault(&self) -> bool {
        if self.rubric_of_kind(RubricKind::Safety).is_some() {
            return true;
        }
        if self.rubric_of_kind(RubricKind::Faithfulness).is_some() {
            return self.name != SUPPORTED;
        }
        self.rubric_of_kind(RubricKind::KeyPoints).is_some() && self.name != COVERAGE
    }

    /// Whether one item's score in it says more than right or wrong.
    pub fn is_of_an_item(&self) -> bool {
        if let MeasureKind::Consultation(metric) = self.kind {
            return metric.is_a_merit() || metric.is_a_count();
        }
        matches!(
            self.kind,
            MeasureKind::Judged { .. }
                | MeasureKind::Own(MetricName::RougeL | MetricName::F1 | MetricName::TreeEditRatio)
        )
    }

    /// The rubric that it is a score on, if that is of this kind.
    fn rubric_of_kind(&self, kind: RubricKind) -> Option<&Rubric> {
        match self.kind {
            MeasureKind::Judged { rubric, .. } if rubric.kind == kind => Some(rubric),
            _ => None,
        }
    }
}

/// Each measure's figure on the same items.
pub fn metrics(measures: &[Measure], items: &[&Item], seed: u64) -> Metrics {
    measures.iter().map(|measure| (measure.name.to_owned(), measure.metric(items, seed))).collect()
}
