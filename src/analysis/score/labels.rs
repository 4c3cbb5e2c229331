//! A model's figures for each label, or for each type of instance, and the labels that it confuses.

use std::collections::BTreeMap;

use super::item::Item;
use super::marking::Hits;
use super::metric::{Metric, Metrics, Slices};
use crate::domain::task::{MetricName, Parser, Task};
use crate::grading::answer::Parsed;
use crate::stats::{Cluster, Scale, ratio_interval};

/// Counts by the gold label, and then by the predicted one. No answer is the empty text.
pub type LabelConfusion = BTreeMap<String, BTreeMap<String, usize>>;

struct CaseHits {
    case: usize,
    hits: Hits,
}

/// For each label or type, the hits in each case that has it.
#[derive(Default)]
struct HitsByLabel<'a>(BTreeMap<&'a str, Vec<CaseHits>>);

impl<'a> HitsByLabel<'a> {
    /// The items of one case must come next to each other.
    fn of(&mut self, label: &'a str, case: usize) -> &mut Hits {
        let cases = self.0.entry(label).or_default();
        if cases.last().is_none_or(|latest| latest.case != case) {
            cases.push(CaseHits { case, hits: Hits::default() });
        }
        &mut cases.last_mut().expect("the case has an entry").hits
    }
}

/// Precision, recall and F1 for each label or type. Their `scored` is how many the gold has.
pub fn slices(task: &Task, items: &[&Item]) -> Slices {
    let HitsByLabel(by_label) = count_hits(items);
    if by_label.is_empty() {
        return Slices::new();
    }
    let field = if task.parser() == Some(Parser::Label) { "label" } else { "type" };
    let labels = by_label.into_iter().map(|(label, cases)| (label.to_owned(), metrics_of_label(&cases))).collect();
    Slices::from([(field.to_owned(), labels)])
}

fn count_hits<'a>(items: &[&'a Item]) -> HitsByLabel<'a> {
    let mut hits = HitsByLabel::default();
    for item in items {
        let Some(marking) = item.scored_marking() else { continue };
        for instance in marking.gold_instances() {
            if marking.misses(instance) {
                hits.of(&instance.kind, item.case).missed += 1;
            } else {
                hits.of(&instance.kind, item.case).found += 1;
            }
        }
        for instance in marking.spurious() {
            hits.of(&instance.kind, item.case).spurious += 1;
        }

        if let Some(Parsed::Label(gold)) = &marking.gold {
            if marking.is_right() {
                hits.of(gold, item.case).found += 1;
            } else {
                hits.of(gold, item.case).missed += 1;
            }
        }
        if let Parsed::Label(predicted) = &marking.parsed
            && !marking.is_right()
        {
            hits.of(predicted, item.case).spurious += 1;
        }
    }
    hits
}

fn metrics_of_label(cases: &[CaseHits]) -> Metrics {
    let in_gold = cases.iter().map(|case| (case.hits.found + case.hits.missed) as usize).sum();
    let named_metric = |name: MetricName, ratio: fn(Hits) -> Cluster| {
        let clusters: Vec<Cluster> = cases.iter().map(|case| ratio(case.hits)).collect();
        let estimate = ratio_interval(&clusters, Scale::SHARE);
        (name.as_str().to_owned(), Metric { estimate, scored: in_gold, total: in_gold, at_lowest: None })
    };
    Metrics::from([
        named_metric(MetricName::Precision, Hits::precision),
        named_metric(MetricName::Recall, Hits::recall),
        named_metric(MetricName::F1, Hits::f1),
    ])
}

/// Returns `None` for a task whose answers are not labels.
pub fn confusion(task: &Task, items: &[&Item]) -> Option<LabelConfusion> {
    if task.parser() != Some(Parser::Label) {
        return None;
    }
    let mut confusion = LabelConfusion::new();
    for marking in items.iter().filter_map(|item| item.scored_marking()) {
        let gold = marking.gold.as_ref().and_then(Parsed::class).unwrap_or_default().into_owned();
        let predicted = marking.parsed.class().unwrap_or_default().into_owned();
        *confusion.entry(gold).or_default().entry(predicted).or_default() += 1;
    }
    Some(confusion)
}
