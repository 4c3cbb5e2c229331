//! A model's score on the raters' scale, by the calibration of the run's judge profile.
//!
//! It stands beside the judge's own scores, and no rank, test or gate uses it.

use serde::Serialize;

use super::item::Item;
use super::metric::{Metric, Metrics};
use crate::domain::manifest::Judging;
use crate::stats::{Cluster, Estimate};

/// An interval over the cases would leave out how uncertain the map is, which can be the larger part.
const WHY_NO_INTERVAL: &str = "the uncertainty of the calibration is not known";

#[derive(Debug, Serialize)]
pub struct CalibratedResult {
    /// The calibration is of the weighted mean of these.
    pub dimensions: Vec<String>,
    /// The judge's own mean of them.
    pub raw: f64,
    /// The only one is the mean of the calibrated scores.
    pub metrics: Metrics,
}

impl CalibratedResult {
    /// Returns `None` without a calibration, or without a scored item.
    pub fn of(judging: &Judging, items: &[&Item]) -> Option<Self> {
        let dimensions = judging.calibration()?.dimensions.clone();
        let mut raw = Cluster::default();
        let mut calibrated = Cluster::default();
        for item in items {
            let Some(scores) = &item.scores else { continue };
            raw.add(judging.rubric.mean_over(&dimensions, scores)?);
            calibrated.add(item.calibrated(judging)?);
        }
        if raw.count == 0.0 {
            return None;
        }
        let mean = calibrated.sum / calibrated.count;
        let estimate = Estimate { value: Some(mean), ci: None, reason: Some(WHY_NO_INTERVAL.to_owned()) };
        let metric = Metric { estimate, scored: raw.count as usize, total: items.len(), at_lowest: None };
        let metrics = Metrics::from([(judging.rubric.name_of_the_mean_over(&dimensions), metric)]);
        Some(Self { dimensions, raw: raw.sum / raw.count, metrics })
    }

    /// The name of what was calibrated, and its figure.
    pub fn only_metric(&self) -> (&String, &Metric) {
        self.metrics.first().expect("it is made with one metric")
    }
}

impl Item<'_> {
    pub fn calibrated(&self, judging: &Judging) -> Option<f64> {
        judging.calibration()?.of(&judging.rubric, self.scores.as_ref()?)
    }
}
