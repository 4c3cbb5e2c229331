//! The mean over CMB's categories, in which a small category counts as much as a large one.

use super::item::Item;
use super::measure::Measure;
use super::metric::{Metric, Metrics, Slices};
use super::slices::items_by_value;
use crate::domain::task::{Scorer, Task};
use crate::stats::{Stratum, mean_of_strata};

/// Only the values of the subcategories are used, and no seed changes those.
const ANY_SEED: u64 = 0;

/// A category, or a subcategory, with its weight in the mean.
struct WeightedPart {
    weight: f64,
    metric: Metric,
}

/// Adds the mean to `metrics`, if the task is CMB's. In the publisher's scorer a category is itself the mean of its
/// subcategories, so for an official measure the categories' figures in `slices` are replaced too.
pub fn add(task: &Task, main: &Measure, items: &[&Item], metrics: &mut Metrics, slices: &mut Slices) {
    let [category_field, subcategory_field, ..] = &task.slices[..] else { return };
    if task.scorer() != Some(Scorer::Cmb) {
        return;
    }
    let categories = items_by_value(items, category_field);
    if categories.is_empty() {
        return;
    }

    let mut all_parts = Vec::new();
    for (category, category_items) in &categories {
        let Some(of_category) = sliced_metric(slices, category_field, category, main.name) else { continue };
        let mut part_metrics = Vec::new();
        if main.is_official() {
            for subcategory_items in items_by_value(category_items, subcategory_field).values() {
                part_metrics.push(main.metric(subcategory_items, ANY_SEED));
            }
        }
        if part_metrics.is_empty() {
            part_metrics.push(of_category.clone());
        }
        let parts = equally_weighted(part_metrics);
        if main.is_official() {
            of_category.estimate = weighted_mean(&parts, category_items).estimate;
        }
        all_parts.extend(parts);
    }
    metrics.insert("category_mean".to_owned(), weighted_mean(&all_parts, items));
}

fn sliced_metric<'a>(slices: &'a mut Slices, field: &str, value: &str, metric: &str) -> Option<&'a mut Metric> {
    slices.get_mut(field)?.get_mut(value)?.get_mut(metric)
}

/// The parts with a scored item share a weight of 1.
fn equally_weighted(mut metrics: Vec<Metric>) -> Vec<WeightedPart> {
    metrics.retain(|metric| metric.scored > 0);
    let weight = 1.0 / metrics.len() as f64;
    metrics.into_iter().map(|metric| WeightedPart { weight, metric }).collect()
}

fn weighted_mean(parts: &[WeightedPart], items: &[&Item]) -> Metric {
    // Repeats of a question are not further questions.
    let repeats = items.iter().map(|item| item.job.repeat + 1).max().unwrap_or(1);
    let mut strata = Vec::new();
    for WeightedPart { weight, metric } in parts {
        if let Some(share) = metric.estimate.value {
            strata.push(Stratum { weight: *weight, share, size: metric.scored as f64 / f64::from(repeats) });
        }
    }
    let scored = parts.iter().map(|part| part.metric.scored).sum();
    Metric { estimate: mean_of_strata(&strata), scored, total: items.len(), at_lowest: None }
}
