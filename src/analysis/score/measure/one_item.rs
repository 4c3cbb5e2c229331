//! One item's part in a measure.

use super::{Extreme, Measure, MeasureKind};
use crate::analysis::score::item::Item;
use crate::analysis::score::marking::{Marking, MarkingDetail};
use crate::analysis::score::terms::quotient;
use crate::domain::criteria::lowest_score;
use crate::domain::record::Reason;
use crate::domain::rubric::RubricKind;
use crate::domain::task::MetricName;
use crate::grading::answer::Parsed;
use crate::grading::metric::TreeDistance;
use crate::stats::Cluster;

impl Measure<'_> {
    /// Its value from one judge's scores on the dimensions. Returns `None` for a measure that is not judged.
    pub fn of_scores(&self, scores: &[f64]) -> Option<f64> {
        match self.kind {
            MeasureKind::Judged { dimension: Some(position), .. } => Some(scores[position]),
            MeasureKind::Judged { rubric, dimension: None } => Some(rubric.overall(scores)),
            MeasureKind::Usable(rubric) => Some(one_if(rubric.is_usable(scores))),
            _ => None,
        }
    }

    /// Whether the item could have a score: it has a key, or needs none.
    pub fn applies_to(&self, item: &Item) -> bool {
        if self.is_judged() && item.is_outside_the_rubric() {
            return false;
        }
        let needs_no_key =
            self.is_judged() || matches!(self.kind, MeasureKind::NoAnswer | MeasureKind::Consultation(_));
        needs_no_key || self.marking(item).is_some_and(|marking| marking.gold.is_some())
    }

    pub fn is_scored(&self, item: &Item) -> bool {
        match self.kind {
            MeasureKind::Judged { .. } | MeasureKind::Usable(_) => item.scores.is_some(),
            MeasureKind::Consultation(metric) => metric.of_item(item).is_some(),
            MeasureKind::NoAnswer => item.answer.is_some() && item.unscored_because() != Some(Reason::ExtractionFailed),
            // A publisher's scorer counts an answer that is left out, and a corrupt key, as wrong. It has no extractor.
            MeasureKind::Official(_) => {
                let counts = matches!(
                    item.unscored_because(),
                    None | Some(Reason::Missing | Reason::BadItem | Reason::ExtractionFailed)
                );
                counts && self.applies_to(item)
            }
            _ => item.failure.is_none(),
        }
    }

    /// The item's score, for a measure that is a mean.
    pub fn of(&self, item: &Item) -> Option<f64> {
        if self.is_scored(item) { quotient(self.ratio(item)) } else { None }
    }

    pub(super) fn marking<'b>(&self, item: &'b Item) -> Option<&'b Marking> {
        let mark = item.mark.as_ref()?;
        if self.is_official() { mark.official() } else { Some(&mark.own) }
    }

    /// On criteria, an item's score can be negative. Only the mean is clipped.
    pub(super) fn worst_score(&self, item: &Item) -> f64 {
        match self.rubric_of_kind(RubricKind::Criteria) {
            Some(rubric) => lowest_score(item.criteria(rubric)),
            None => self.end_of_scale(Extreme::Worst),
        }
    }

    pub fn end_of_scale(&self, extreme: Extreme) -> f64 {
        if (extreme == Extreme::Worst) == self.is_a_fault() { self.scale.max } else { self.scale.min }
    }

    /// The item's part if it had the worst or the best score, whatever it has. At its worst a keyed item is unanswered.
    pub(super) fn ratio_at(&self, extreme: Extreme, item: &Item) -> Cluster {
        let MeasureKind::Own(metric) = self.kind else {
            return single(if extreme == Extreme::Worst { self.worst_score(item) } else { self.end_of_scale(extreme) });
        };
        let in_gold = self.marking(item).map_or(0.0, |marking| marking.hits().recall().count);
        let count = match (metric, extreme) {
            (MetricName::MicroF1, Extreme::Best) => 2.0 * in_gold,
            // Giving no answer costs no precision, so there the worst is a wrong one.
            (MetricName::Precision, Extreme::Worst) => in_gold.max(1.0),
            (MetricName::MicroF1 | MetricName::Precision | MetricName::Recall, _) => in_gold,
            _ => self.ratio(item).count,
        };
        Cluster { sum: if extreme == Extreme::Best { count } else { 0.0 }, count }
    }

    /// An unscored item counts at the worst score, or as unanswered.
    pub(super) fn ratio(&self, item: &Item) -> Cluster {
        if self.is_judged() {
            let score = item.scores.as_ref().and_then(|scores| self.of_scores(scores));
            return single(score.unwrap_or_else(|| self.worst_score(item)));
        }
        if let MeasureKind::Consultation(metric) = self.kind {
            return single(metric.of_item(item).unwrap_or_else(|| self.worst_score(item)));
        }
        let (Some(marking), Some(mark)) = (self.marking(item), &item.mark) else { return Cluster::default() };
        let shuffled = &mark.shuffled;
        match self.kind {
            MeasureKind::Own(metric) | MeasureKind::Official(metric) => self.keyed_ratio(metric, marking),
            MeasureKind::NoAnswer => single(one_if(marking.parsed == Parsed::Nothing)),
            MeasureKind::ShuffledAccuracy => single(share_right(shuffled, marking)),
            MeasureKind::OrderEffect => single(share_right(shuffled, marking) - one_if(marking.is_right())),
            MeasureKind::OrderConsistency => single(one_if(shuffled.iter().all(|choice| *choice == marking.parsed))),
            MeasureKind::Judged { .. } | MeasureKind::Usable(_) | MeasureKind::Consultation(_) => {
                unreachable!("a judged measure has no marking to count")
            }
        }
    }

    fn keyed_ratio(&self, metric: MetricName, marking: &Marking) -> Cluster {
        match (metric, marking.detail.as_deref()) {
            (MetricName::Accuracy, _) => single(one_if(marking.is_right())),
            (MetricName::MicroF1, _) => marking.hits().f1(),
            (MetricName::Precision, _) => marking.hits().precision(),
            (MetricName::Recall, _) => marking.hits().recall(),
            (_, Some(MarkingDetail::Overlap(overlap))) => {
                let sum = match metric {
                    MetricName::Rouge1 => overlap.rouge_1,
                    MetricName::Rouge2 => overlap.rouge_2,
                    _ => overlap.rouge_l,
                };
                Cluster { sum, count: overlap.pairs }
            }
            (MetricName::F1, Some(MarkingDetail::Excerpt(excerpt))) => single(excerpt.f1),
            (_, Some(MarkingDetail::Excerpt(excerpt))) => single(excerpt.exact),
            (_, Some(&MarkingDetail::Tree(TreeDistance { edits, size }))) => {
                // The publisher's ratio can fall below 0; ours does not.
                let unedited = size - edits;
                Cluster { sum: if self.is_official() { unedited } else { unedited.max(0.0) }, count: size }
            }
            (_, None) => Cluster::default(),
        }
    }
}

pub(super) fn single(score: f64) -> Cluster {
    Cluster { sum: score, count: 1.0 }
}

pub(super) fn one_if(condition: bool) -> f64 {
    if condition { 1.0 } else { 0.0 }
}

fn share_right(choices: &[Parsed], marking: &Marking) -> f64 {
    let right = choices.iter().filter(|&choice| Some(choice) == marking.gold.as_ref()).count();
    right as f64 / choices.len().max(1) as f64
}
