//! A measure's figure on many items, with its interval.

use indexmap::IndexSet;

use super::one_item::single;
use super::{Extreme, Measure, MeasureKind};
use crate::analysis::score::item::Item;
use crate::analysis::score::marking::{Marking, MarkingDetail};
use crate::analysis::score::metric::Metric;
use crate::analysis::score::terms::{ClassRow, ClassWeighting, NOTHING_TO_COUNT, Terms};
use crate::domain::rubric::RubricKind;
use crate::domain::task::MetricName;
use crate::grading::answer::Parsed;
use crate::grading::metric::BleuCounts;
use crate::stats::bootstrap::{Bootstrap, Cases};
use crate::stats::{Cluster, Estimate, Scale, clipped_mean_interval, mean_interval, ratio_interval};

impl Measure<'_> {
    /// `None` stands for an item that the model was never given.
    pub fn terms<'b, 'c: 'b>(&self, items: impl Iterator<Item = Option<&'b Item<'c>>>) -> Terms {
        let marking_of = |item: Option<&'b Item<'c>>| self.marking(item?);
        match self.kind {
            MeasureKind::Own(MetricName::MacroF1) | MeasureKind::Official(MetricName::MacroF1) => {
                class_terms(items.map(marking_of), ClassWeighting::Equal)
            }
            MeasureKind::Own(MetricName::WeightedF1) | MeasureKind::Official(MetricName::WeightedF1) => {
                class_terms(items.map(marking_of), ClassWeighting::BySupport)
            }
            MeasureKind::Own(MetricName::Bleu1) => bleu_terms(items.map(marking_of), 1),
            MeasureKind::Own(MetricName::Bleu4) => bleu_terms(items.map(marking_of), 4),
            _ => {
                let never_given = single(self.scale.min);
                Terms::Ratio(items.map(|item| item.map_or(never_given, |item| self.ratio(item))).collect())
            }
        }
    }

    /// The terms of `items`, with those at the positions in `gaps` taken at one extreme.
    pub fn terms_with_gaps_at(&self, extreme: Extreme, items: &[&Item], gaps: &[usize]) -> Terms {
        let mut terms = self.terms(items.iter().copied().map(Some));
        for &gap in gaps {
            match (&mut terms, extreme) {
                (Terms::Ratio(rows), _) => rows[gap] = self.ratio_at(extreme, items[gap]),
                (Terms::Classes { rows, .. }, Extreme::Worst) => rows[gap].predicted = None,
                (Terms::Classes { rows, .. }, Extreme::Best) => rows[gap].predicted = rows[gap].gold,
                (Terms::Bleu { rows, .. }, Extreme::Worst) => rows[gap] = rows[gap].of_no_answer(),
                (Terms::Bleu { rows, .. }, Extreme::Best) => rows[gap] = rows[gap].of_the_reference(),
            }
        }
        terms
    }

    /// `items` must hold the items of one case next to each other.
    pub fn metric(&self, items: &[&Item], seed: u64) -> Metric {
        let scored: Vec<&Item> = items.iter().copied().filter(|item| self.is_scored(item)).collect();
        Metric {
            estimate: self.estimate(&scored, seed),
            scored: scored.len(),
            total: items.len(),
            at_lowest: self.at_lowest(items, scored.len()),
        }
    }

    /// Returns `None` unless an item that could have a score lacks one.
    fn at_lowest(&self, items: &[&Item], scored: usize) -> Option<f64> {
        if scored == items.len() || !self.is_a_merit() || self.is_official() {
            return None;
        }
        let applicable = items.iter().copied().filter(|item| self.applies_to(item));
        if applicable.clone().count() <= scored {
            return None;
        }
        let value = self.terms(applicable.map(Some)).unweighted_value()?;
        Some(value.max(self.scale.min))
    }

    fn estimate(&self, scored: &[&Item], seed: u64) -> Estimate {
        if scored.is_empty() {
            return Estimate::undefined("nothing was scored");
        }
        let cases = Cases::new(scored.iter().map(|item| item.case));
        let terms = self.terms(scored.iter().copied().map(Some));
        if let Terms::Ratio(rows) = &terms {
            let mut clusters = vec![Cluster::default(); cases.count];
            for (&row, &case) in rows.iter().zip(&cases.of_row) {
                clusters[case].merge(row);
            }
            return self.ratio_estimate(clusters, scored, seed);
        }
        let [estimate] = Bootstrap::for_rows(scored.len(), seed).estimates(cases.count, self.scale, |weights| {
            [terms.value(|row| weights[cases.of_row[row]]).ok_or(NOTHING_TO_COUNT)]
        });
        estimate
    }

    /// Takes a cluster for each case of the scored items.
    fn ratio_estimate(&self, clusters: Vec<Cluster>, scored: &[&Item], seed: u64) -> Estimate {
        if clusters.iter().all(|cluster| cluster.count == 0.0) {
            return if self.is_official() { Estimate::new(0.0, None) } else { Estimate::undefined(NOTHING_TO_COUNT) };
        }
        if self.rubric_of_kind(RubricKind::Criteria).is_some() {
            let lowest = scored.iter().map(|item| self.worst_score(item)).fold(0.0, f64::min);
            return clipped_mean_interval(clusters, lowest, seed);
        }
        match self.kind {
            MeasureKind::Own(MetricName::Accuracy)
            | MeasureKind::Official(_)
            | MeasureKind::Usable(_)
            | MeasureKind::NoAnswer
            | MeasureKind::ShuffledAccuracy
            | MeasureKind::OrderConsistency => ratio_interval(&clusters, self.scale),
            MeasureKind::Consultation(metric) if metric.is_a_rate() => ratio_interval(&clusters, self.scale),
            MeasureKind::Consultation(metric) if metric.is_a_count() => {
                // The most that the rules allow is far from what any doctor does, and would stretch the interval.
                let most_seen = scored.iter().filter_map(|item| metric.of_item(item)).fold(0.0, f64::max);
                mean_interval(clusters, Scale { min: 0.0, max: self.scale.max.min(most_seen + 1.0) }, seed)
            }
            MeasureKind::Judged { rubric, .. } if rubric.is_of_the_diagnosis() => ratio_interval(&clusters, self.scale),
            MeasureKind::Judged { rubric, .. } if rubric.kind == RubricKind::Safety => {
                ratio_interval(&clusters, self.scale)
            }
            MeasureKind::Own(_)
            | MeasureKind::Judged { .. }
            | MeasureKind::OrderEffect
            | MeasureKind::Consultation(_) => mean_interval(clusters, self.scale, seed),
        }
    }
}

fn class_terms<'a>(markings: impl Iterator<Item = Option<&'a Marking>>, weighting: ClassWeighting) -> Terms {
    let mut classes = IndexSet::new();
    let mut number_of = |parsed: Option<&'a Parsed>| {
        let (number, _) = classes.insert_full(parsed?.class()?);
        Some(number)
    };
    let mut rows = Vec::new();
    for marking in markings {
        let gold = number_of(marking.and_then(|marking| marking.gold.as_ref()));
        let predicted = number_of(marking.map(|marking| &marking.parsed));
        rows.push(ClassRow { gold, predicted });
    }
    Terms::Classes { rows, classes: classes.len(), weighting }
}

fn bleu_terms<'a>(markings: impl Iterator<Item = Option<&'a Marking>>, order: usize) -> Terms {
    let counts_of = |marking: Option<&Marking>| match marking.and_then(|marking| marking.detail.as_deref()) {
        Some(MarkingDetail::Overlap(overlap)) => overlap.bleu,
        _ => BleuCounts::default(),
    };
    Terms::Bleu { rows: markings.map(counts_of).collect(), order }
}
