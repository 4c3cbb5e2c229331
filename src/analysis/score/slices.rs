//! A model's figures broken down: by turn, by the data's own fields, and by label or type.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::measure::hits_ratio;
use super::{Item, Measure, Metric};
use crate::domain::task::{MetricName, Parser, Scorer, Task};
use crate::grading::answer::{self, Parsed, Reading};
use crate::stats::{Cluster, Scale, mean_of_shares, ratio_interval};

pub type Metrics = IndexMap<String, Metric>;

/// Field, then value, then metric.
pub type Slices = IndexMap<String, IndexMap<String, Metrics>>;

/// Gold, then prediction. No answer is the empty text.
pub type Confusion = BTreeMap<String, BTreeMap<String, usize>>;

type Groups<'a, 'b> = IndexMap<&'a str, Vec<&'a Item<'b>>, FxBuildHasher>;

pub fn metrics<'a>(measures: impl IntoIterator<Item = &'a Measure<'a>>, items: &[&Item], seed: u64) -> Metrics {
    measures.into_iter().map(|measure| (measure.name.to_owned(), measure.metric(items, seed))).collect()
}

fn groups<'a, 'b>(items: &[&'a Item<'b>], field: &str) -> Groups<'a, 'b> {
    let mut groups = Groups::default();
    // Neighbours mostly share their tags, which saves looking the field up for each.
    let same_tags = |a: &&Item, b: &&Item| {
        a.job.case.tags.as_ref().map(std::sync::Arc::as_ptr) == b.job.case.tags.as_ref().map(std::sync::Arc::as_ptr)
    };
    for run in items.chunk_by(same_tags) {
        if let Some(value) = run[0].job.case.tag(field) {
            groups.entry(value).or_default().extend(run);
        }
    }
    groups
}

pub fn by_turn(measures: &[Measure], items: &[&Item], seed: u64) -> Slices {
    let mut turns: BTreeMap<u32, Vec<&Item>> = BTreeMap::new();
    items.iter().for_each(|item| turns.entry(item.turn()).or_default().push(item));
    Slices::from([(
        "turn".to_owned(),
        turns.iter().map(|(turn, items)| (turn.to_string(), metrics(measures, items, seed))).collect(),
    )])
}

/// The task's own metrics for each value of each of its fields.
pub fn by_fields(task: &Task, measures: &[Measure], items: &[&Item], seed: u64) -> Slices {
    let measures =
        || measures.iter().filter(|it| it.is_main || task.metrics.iter().any(|name| name.as_str() == it.name));
    let slice = |field: &String| {
        let values: IndexMap<String, Metrics> = groups(items, field)
            .iter()
            .map(|(value, items)| ((*value).to_owned(), metrics(measures(), items, seed)))
            .collect();
        (!values.is_empty()).then(|| (field.clone(), values))
    };
    task.slices.iter().filter_map(slice).collect()
}

/// Adds the mean over CMB's categories. In the publisher's scorer a category is itself the mean of its subcategories.
pub fn add_category_mean(
    task: &Task,
    main: &Measure,
    items: &[&Item],
    is_official: bool,
    all: &mut Metrics,
    slices: &mut Slices,
) {
    let ([category, subcategory, ..], Some(Scorer::Cmb)) = (&task.slices[..], task.scorer()) else { return };
    let mut strata: Vec<(f64, Metric)> = Vec::new();
    let categories = groups(items, category);
    for (name, items) in &categories {
        let Some(metric) = slices.get_mut(category).and_then(|it| it.get_mut(*name)?.get_mut(main.name)) else {
            continue;
        };
        let parts: Vec<Metric> = if is_official {
            groups(items, subcategory).values().map(|it| main.metric(it, 0)).collect()
        } else {
            Vec::new()
        };
        let parts: Vec<Metric> = if parts.is_empty() { vec![metric.clone()] } else { parts }
            .into_iter()
            .filter(|it| it.scored > 0)
            .collect();
        let weight = 1.0 / parts.len() as f64;
        let parts: Vec<(f64, Metric)> = parts.into_iter().map(|part| (weight, part)).collect();
        if is_official {
            metric.estimate = weighted(&parts, items).estimate;
        }
        strata.extend(parts);
    }
    if !categories.is_empty() {
        all.insert("category_mean".to_owned(), weighted(&strata, items));
    }
}

fn weighted(strata: &[(f64, Metric)], items: &[&Item]) -> Metric {
    // Repeats of a question are not further questions.
    let repeats = items.iter().map(|item| item.job.repeat + 1).max().unwrap_or(1);
    let shares = strata
        .iter()
        .filter_map(|(weight, it)| Some((*weight, it.estimate.value?, it.scored as f64 / f64::from(repeats))));
    let scored = strata.iter().map(|(_, metric)| metric.scored).sum();
    Metric { estimate: mean_of_shares(&shares.collect::<Vec<_>>()), scored, total: items.len(), at_lowest: None }
}

/// Precision, recall and F1 for each label or type. `scored` is how many the gold has.
pub fn by_kind(task: &Task, items: &[&Item]) -> Slices {
    let mut hits: BTreeMap<&str, Vec<(usize, [f64; 3])>> = BTreeMap::new();
    for (item, marking) in
        items.iter().filter(|item| item.failure.is_none()).filter_map(|item| Some((item, &item.mark.as_ref()?.own)))
    {
        let mut count = |kind, column: usize, by: f64| {
            let cases = hits.entry(kind).or_default();
            if cases.last().is_none_or(|(case, _)| *case != item.case) {
                cases.push((item.case, [0.0; 3]));
            }
            cases.last_mut().into_iter().for_each(|(_, counts)| counts[column] += by);
        };
        marking.gold_instances().iter().for_each(|it| count(&it.kind, 0, 1.0));
        marking
            .missed()
            .for_each(|it| [(0, -1.0), (2, 1.0)].into_iter().for_each(|(column, by)| count(&it.kind, column, by)));
        marking.spurious().for_each(|it| count(&it.kind, 1, 1.0));
        if let Some(Parsed::Label(gold)) = &marking.gold {
            count(gold, if marking.is_right() { 0 } else { 2 }, 1.0);
        }
        if let (Parsed::Label(predicted), false) = (&marking.parsed, marking.is_right()) {
            count(predicted, 1, 1.0);
        }
    }
    let figures = |cases: &[(usize, [f64; 3])]| {
        let support = cases.iter().map(|(_, [found, _, missed])| found + missed).sum::<f64>() as usize;
        let figure = |name: MetricName| {
            let estimate = ratio_interval(
                &cases.iter().map(|(_, hits)| hits_ratio(name, *hits)).collect::<Vec<_>>(),
                Scale::SHARE,
            );
            (name.as_str().to_owned(), Metric { estimate, scored: support, total: support, at_lowest: None })
        };
        [MetricName::Precision, MetricName::Recall, MetricName::F1].map(figure).into_iter().collect()
    };
    let field = if task.parser() == Some(Parser::Label) { "label" } else { "type" };
    let kinds: IndexMap<String, Metrics> =
        hits.iter().map(|(kind, cases)| ((*kind).to_owned(), figures(cases))).collect();
    (!kinds.is_empty()).then(|| (field.to_owned(), kinds)).into_iter().collect()
}

pub fn confusion(task: &Task, items: &[&Item]) -> Option<Confusion> {
    task.parser().filter(|parser| *parser == Parser::Label)?;
    let mut confusion = Confusion::new();
    for marking in items.iter().filter(|item| item.failure.is_none()).filter_map(|item| Some(&item.mark.as_ref()?.own))
    {
        let name = |parsed: Option<&Parsed>| parsed.and_then(Parsed::class).unwrap_or_default().into_owned();
        *confusion.entry(name(marking.gold.as_ref())).or_default().entry(name(Some(&marking.parsed))).or_default() += 1;
    }
    Some(confusion)
}

/// What our way of asking costs a perfect model: mentions lose their offsets, and retrieval misses some terms.
pub fn caps(task: &Task, items: &[&Item]) -> Metrics {
    let (mut best, mut retrieved) = (Vec::new(), Vec::new());
    let is_capped = matches!(task.parser(), Some(Parser::Spans | Parser::Diagnoses));
    for item in items
        .iter()
        .filter(|item| is_capped && item.failure.is_none() && item.job.supplied.is_none() && item.job.repeat == 0)
    {
        let (Some(key), Some(mark)) = (&item.job.case.key, &item.mark) else { continue };
        let (reading, gold) = (Reading::new(task, item.job.case, key), mark.own.gold_instances());
        let (found, given) = if task.parser() == Some(Parser::Diagnoses) {
            let found = gold.iter().filter(|term| key.choices.contains(&term.parts[0])).count();
            retrieved.push(Cluster { sum: found as f64, count: gold.len() as f64 });
            (found, found)
        } else {
            let parsed = answer::read(reading, &answer::gold_reply(reading), false);
            (parsed.as_instances().iter().filter(|it| gold.contains(it)).count(), parsed.as_instances().len())
        };
        best.push(Cluster { sum: 2.0 * found as f64, count: (given + gold.len()) as f64 });
    }
    let metric = |(name, cases): (&str, Vec<Cluster>)| {
        (
            name.to_owned(),
            Metric {
                estimate: ratio_interval(&cases, Scale::SHARE),
                scored: cases.len(),
                total: items.len(),
                at_lowest: None,
            },
        )
    };
    [("retrieval_recall", retrieved), ("micro_f1_cap", best)]
        .into_iter()
        .filter(|(_, cases)| !cases.is_empty())
        .map(metric)
        .collect()
}
