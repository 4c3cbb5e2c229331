//! A criteria rubric's score by tag, as HealthBench gives it.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use super::slices::{self, Metrics, Slices};
use super::{Item, Measure, Metric};
use crate::domain::criteria::{Criterion, lowest_score, share_of_points};
use crate::domain::manifest::Judging;
use crate::domain::rubric::OVERALL;
use crate::stats::{clipped_mean_interval, clustered};

/// A case's tag takes its whole score. A criterion's tag takes the score on the criteria that have it.
pub fn slices(judging: &Judging, measures: &[Measure], items: &[&Item], seed: u64) -> Slices {
    let rubric = &judging.rubric;
    let mut by_example: BTreeMap<&str, Vec<&Item>> = BTreeMap::new();
    let mut by_criterion: BTreeMap<&str, Vec<&Item>> = BTreeMap::new();
    for &item in items {
        let rewarded = item.criteria(rubric).filter(|it| it.points > 0.0).flat_map(|it| &it.tags);
        rewarded.collect::<IndexSet<_>>().into_iter().for_each(|tag| by_criterion.entry(tag).or_default().push(item));
        item.job.case.example_tags.iter().for_each(|tag| by_example.entry(tag).or_default().push(item));
    }
    let examples = by_example.iter().map(|(tag, items)| ((*tag).to_owned(), slices::metrics(measures, items, seed)));
    let criteria = by_criterion.iter().map(|(tag, items)| {
        ((*tag).to_owned(), Metrics::from([(OVERALL.to_owned(), on_tag(judging, tag, items, seed))]))
    });
    let fields: [(&str, IndexMap<String, Metrics>); 2] =
        [("example_tags", examples.collect()), ("tags", criteria.collect())];
    fields
        .into_iter()
        .filter(|(_, values)| !values.is_empty())
        .map(|(field, values)| (field.to_owned(), values))
        .collect()
}

fn on_tag(Judging { rubric, options, .. }: &Judging, tag: &str, items: &[&Item], seed: u64) -> Metric {
    let has_it = |criterion: &Criterion| criterion.tags.iter().any(|own| own == tag);
    let scored: Vec<&Item> = items.iter().copied().filter(|item| item.scores.is_some()).collect();
    let score = |item: &&Item| {
        let of_judge = |verdict: &crate::grading::judge::Verdict| {
            share_of_points(
                verdict.checks.iter().filter(|it| has_it(&it.criterion)).map(|it| (&it.criterion, it.finding.holds())),
            )
        };
        (item.case, options.jury.combine(item.verdicts.iter().flatten().filter_map(of_judge).collect()))
    };
    let lowest =
        scored.iter().map(|item| lowest_score(item.criteria(rubric).filter(|it| has_it(it)))).fold(0.0, f64::min);
    let estimate = clipped_mean_interval(clustered(scored.iter().map(score)), lowest, seed);
    Metric { estimate, scored: scored.len(), total: items.len(), at_lowest: None }
}
