//! A model's figures broken down by turn, and by the data's own fields.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::item::Item;
use super::measure::{Measure, metrics};
use super::metric::Slices;
use crate::domain::manifest::TaskPlan;
use crate::domain::task::Task;

type ItemsByValue<'a, 'b> = IndexMap<&'a str, Vec<&'a Item<'b>>, FxBuildHasher>;

pub fn by_turn(measures: &[Measure], items: &[&Item], seed: u64) -> Slices {
    let mut items_by_turn: BTreeMap<u32, Vec<&Item>> = BTreeMap::new();
    for &item in items {
        items_by_turn.entry(item.turn()).or_default().push(item);
    }
    let mut turns = IndexMap::new();
    for (turn, items) in items_by_turn {
        turns.insert(turn.to_string(), metrics(measures, &items, seed));
    }
    Slices::from([("turn".to_owned(), turns)])
}

/// The task's own metrics for each value of each of its fields.
pub fn by_fields(task: &Task, measures: &[Measure], items: &[&Item], seed: u64) -> Slices {
    let measures = sliced_measures(task, measures);
    let mut slices = Slices::new();
    for field in &task.slices {
        let mut values = IndexMap::new();
        for (value, items) in items_by_value(items, field) {
            values.insert(value.to_owned(), metrics(&measures, &items, seed));
        }
        if !values.is_empty() {
            slices.insert(field.clone(), values);
        }
    }
    slices
}

/// The same for the columns that the plan names. An item counts for each value that its turn has in one.
pub fn by_columns(planned: &TaskPlan, measures: &[Measure], items: &[&Item], seed: u64) -> Slices {
    let measures = sliced_measures(&planned.task, measures);
    let mut slices = Slices::new();
    for column in &planned.slices {
        let mut groups = ItemsByValue::default();
        for &item in items {
            for value in item.job.case.slice_values_of(item.index, column) {
                groups.entry(value).or_default().push(item);
            }
        }
        let with_metrics = |(value, items): (&str, Vec<&Item>)| (value.to_owned(), metrics(&measures, &items, seed));
        slices.insert(column.clone(), groups.into_iter().map(with_metrics).collect());
    }
    slices
}

/// All of a judged task's measures, and those that a keyed task names.
fn sliced_measures<'a>(task: &Task, measures: &[Measure<'a>]) -> Vec<Measure<'a>> {
    let is_the_tasks = |measure: &Measure| {
        task.is_judged() || measure.is_main || task.metrics.iter().any(|metric| metric.as_str() == measure.name)
    };
    measures.iter().copied().filter(is_the_tasks).collect()
}

/// Groups the items by their case's value in a field. Those without one are left out.
pub fn items_by_value<'a, 'b>(items: &[&'a Item<'b>], field: &str) -> ItemsByValue<'a, 'b> {
    let mut groups = ItemsByValue::default();
    // Neighbours mostly share their tags, which saves looking the field up for each.
    let address_of_tags = |item: &Item| item.job.case.tags.as_ref().map(Arc::as_ptr);
    for neighbours in items.chunk_by(|one, next| address_of_tags(one) == address_of_tags(next)) {
        if let Some(value) = neighbours[0].job.case.tag(field) {
            groups.entry(value).or_default().extend(neighbours);
        }
    }
    groups
}
