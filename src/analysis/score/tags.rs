//! A criteria rubric's score by tag, as HealthBench gives it.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use super::item::Item;
use super::measure::{Measure, metrics};
use super::metric::{Metric, Metrics, Slices};
use crate::domain::criteria::{Criterion, lowest_score, share_of_points};
use crate::domain::manifest::Judging;
use crate::domain::rubric::OVERALL;
use crate::grading::judge::Verdict;
use crate::stats::{clipped_mean_interval, clustered};

/// A case's tag takes its whole score. A criterion's tag takes the score on the criteria that have it.
pub fn slices(judging: &Judging, measures: &[Measure], items: &[&Item], seed: u64) -> Slices {
    let mut by_case_tag: BTreeMap<&str, Vec<&Item>> = BTreeMap::new();
    let mut by_criterion_tag: BTreeMap<&str, Vec<&Item>> = BTreeMap::new();
    for &item in items {
        for tag in &item.job.case.example_tags {
            by_case_tag.entry(tag).or_default().push(item);
        }
        // A tag whose criteria can only take points away has no points to take a share of.
        let rewarded = item.criteria(&judging.rubric).filter(|criterion| criterion.points > 0.0);
        let rewarded_tags: IndexSet<_> = rewarded.flat_map(|criterion| &criterion.tags).collect();
        for tag in rewarded_tags {
            by_criterion_tag.entry(tag).or_default().push(item);
        }
    }

    let mut case_tags = IndexMap::new();
    for (tag, items) in by_case_tag {
        case_tags.insert(tag.to_owned(), metrics(measures, &items, seed));
    }
    let mut criterion_tags = IndexMap::new();
    for (tag, items) in by_criterion_tag {
        let metric = metric_on_tag(judging, tag, &items, seed);
        criterion_tags.insert(tag.to_owned(), Metrics::from([(OVERALL.to_owned(), metric)]));
    }
    let mut slices = Slices::from([("example_tags".to_owned(), case_tags), ("tags".to_owned(), criterion_tags)]);
    slices.retain(|_, tags| !tags.is_empty());
    slices
}

fn metric_on_tag(judging: &Judging, tag: &str, items: &[&Item], seed: u64) -> Metric {
    let has_tag = |criterion: &Criterion| criterion.tags.iter().any(|own| own == tag);
    let score_on_tag = |verdict: &Verdict| {
        let checks = verdict.checks.iter().filter(|check| has_tag(&check.criterion));
        share_of_points(checks.map(|check| (&check.criterion, check.finding.holds())))
    };

    let mut scores_by_case = Vec::new();
    let mut lowest: f64 = 0.0;
    for item in items.iter().filter(|item| item.scores.is_some()) {
        let judges_scores = item.given_verdicts().filter_map(score_on_tag).collect();
        scores_by_case.push((item.case, judging.options.jury.combine(judges_scores)));
        let tagged = item.criteria(&judging.rubric).filter(|criterion| has_tag(criterion));
        lowest = lowest.min(lowest_score(tagged));
    }
    let scored = scores_by_case.len();
    let estimate = clipped_mean_interval(clustered(scores_by_case.into_iter()), lowest, seed);
    Metric { estimate, scored, total: items.len(), at_lowest: None }
}
