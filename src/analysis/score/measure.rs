//! Measures: how one metric is taken from items, with its interval.

use indexmap::IndexSet;
use serde::Serialize;

use super::Item;
use super::marks::{Detail, Marking};
use crate::domain::criteria::{COVERAGE, lowest_score};
use crate::domain::manifest::Manifest;
use crate::domain::record::Reason;
use crate::domain::rubric::{RubricKind, OVERALL, Rubric};
use crate::domain::task::MetricName as Name;
use crate::grading::answer::Parsed;
use crate::grading::metric::BleuCounts;
use crate::stats::bootstrap::{Bootstrap, Cases};
use crate::stats::{Cluster, Estimate, Scale, clipped_mean_interval, mean_interval, ratio_interval};

#[derive(Debug, Clone, Serialize)]
pub struct Metric {
    #[serde(flatten)]
    pub estimate: Estimate,
    pub scored: usize,
    pub total: usize,
    /// The figure with every unscored item at the worst score, or unanswered; present when there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_lowest: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Measure<'a> {
    pub name: &'a str,
    pub scale: Scale,
    /// The one that ranks.
    pub is_main: bool,
    kind: Kind<'a>,
}

#[derive(Clone, Copy)]
enum Kind<'a> {
    /// `None` for the weighted mean of all.
    Dimension(&'a Rubric, Option<usize>),
    Own(Name),
    Official(Name),
    NoAnswer,
    ShuffledAccuracy,
    OrderEffect,
    OrderConsistency,
}

/// What each item adds to a metric, so that the metric can be computed again under any weights.
pub enum Terms {
    /// The metric is the sum of sums over the sum of counts.
    Ratio(Vec<Cluster>),
    /// The gold and the predicted class, numbered.
    Classes {
        rows: Vec<(usize, Option<usize>)>,
        classes: usize,
        by_support: bool,
    },
    Bleu {
        rows: Vec<BleuCounts>,
        order: usize,
    },
}

impl<'a> Measure<'a> {
    pub fn all_of(manifest: &'a Manifest, task: usize) -> Vec<Self> {
        let (task, asking) = (&manifest.tasks[task].task, manifest.asking);
        let share = |name, kind| Self { name, scale: Scale::SHARE, is_main: false, kind };
        let explained =
            [Name::Bleu1, Name::Bleu4, Name::Rouge1, Name::Rouge2, Name::RougeL].into_iter().filter(|_| asking.explain);
        let mut measures: Vec<Self> =
            task.metrics.iter().copied().chain(explained).map(|name| share(name.as_str(), Kind::Own(name))).collect();
        measures.extend(task.parser().map(|_| share("no_answer_rate", Kind::NoAnswer)));
        if asking.shuffles > 0 {
            let effect = Self { scale: Scale::SHARE.of_differences(), ..share("order_effect", Kind::OrderEffect) };
            measures.extend([
                share("shuffled_accuracy", Kind::ShuffledAccuracy),
                effect,
                share("order_consistency", Kind::OrderConsistency),
            ]);
        }
        if let Some(rubric) = manifest.judging.as_ref().map(|judging| &judging.rubric) {
            let is_computed = rubric.kind != RubricKind::Dimensions;
            let dimensions =
                rubric.dimensions.iter().enumerate().filter(|(_, dimension)| is_computed || dimension.name != OVERALL);
            measures.extend(
                dimensions
                    .map(|(at, it)| Self { scale: it.scale(), ..share(&it.name, Kind::Dimension(rubric, Some(at))) }),
            );
            measures.extend(
                (!is_computed)
                    .then(|| Self { scale: rubric.overall_scale(), ..share(OVERALL, Kind::Dimension(rubric, None)) }),
            );
        }
        let main = measures.iter().position(|it| task.is_judged() && it.name == OVERALL).unwrap_or(0);
        let main = measures.get_mut(main);
        main.into_iter().for_each(|main| main.is_main = true);
        measures
    }

    pub fn official_of(manifest: &'a Manifest, task: usize) -> Vec<Self> {
        let task = &manifest.tasks[task].task;
        let names = task
            .official
            .iter()
            .flat_map(|official| if official.metrics.is_empty() { &task.metrics } else { &official.metrics });
        names
            .zip(0..)
            .map(|(&name, at)| Self {
                name: name.as_str(),
                scale: Scale::SHARE,
                is_main: at == 0,
                kind: Kind::Official(name),
            })
            .collect()
    }

    /// Whether it says how good a model is. The others describe how it answered.
    pub fn is_a_merit(&self) -> bool {
        matches!(self.kind, Kind::Dimension(..) | Kind::Own(_) | Kind::Official(_) | Kind::ShuffledAccuracy)
    }

    /// Whether it is the plain mean of one score per item.
    pub fn is_a_mean(&self) -> bool {
        matches!(
            self.kind,
            Kind::Dimension(..) | Kind::Own(Name::Accuracy | Name::ExactMatch | Name::F1) | Kind::ShuffledAccuracy
        )
    }

    /// Whether it is written as a percentage.
    pub fn is_a_share(&self) -> bool {
        !matches!(self.kind, Kind::Dimension(rubric, _) if rubric.kind == RubricKind::Dimensions)
    }

    pub fn is_judged(&self) -> bool {
        matches!(self.kind, Kind::Dimension(..))
    }

    /// Whether a higher figure is a worse model.
    pub fn is_a_fault(&self) -> bool {
        matches!(self.kind, Kind::Dimension(rubric, _) if rubric.kind == RubricKind::KeyPoints && self.name != COVERAGE)
    }

    /// The rubric, if this is the score on its criteria: an item's can be negative, and only the mean is clipped.
    fn of_criteria(&self) -> Option<&Rubric> {
        if let Kind::Dimension(rubric @ Rubric { kind: RubricKind::Criteria, .. }, _) = self.kind {
            Some(rubric)
        } else {
            None
        }
    }

    fn worst(&self, item: &Item) -> f64 {
        match self.of_criteria() {
            Some(rubric) => lowest_score(item.criteria(rubric)),
            None if self.is_a_fault() => self.scale.max,
            None => self.scale.min,
        }
    }

    /// Whether one item's score in it says more than right or wrong.
    pub fn is_of_an_item(&self) -> bool {
        matches!(self.kind, Kind::Dimension(..) | Kind::Own(Name::RougeL | Name::F1 | Name::TreeEditRatio))
    }

    /// From one judge's scores on the dimensions.
    pub fn of_scores(&self, scores: &[f64]) -> Option<f64> {
        let Kind::Dimension(rubric, at) = self.kind else { return None };
        Some(at.map_or_else(|| rubric.overall(scores), |at| scores[at]))
    }

    fn marking<'b>(&self, item: &'b Item) -> Option<&'b Marking> {
        let mark = item.mark.as_ref()?;
        if matches!(self.kind, Kind::Official(_)) { mark.official.as_ref() } else { Some(&mark.own) }
    }

    /// Whether the item could have a score: it has a key, or needs none.
    pub fn applies_to(&self, item: &Item) -> bool {
        matches!(self.kind, Kind::Dimension(..) | Kind::NoAnswer)
            || self.marking(item).is_some_and(|marking| marking.gold.is_some())
    }

    /// A publisher's scorer counts an answer that is left out, and a corrupt key, as wrong.
    pub fn is_scored(&self, item: &Item) -> bool {
        let reason = item.failure.as_ref().map(|failure| failure.reason);
        match self.kind {
            Kind::Dimension(..) => item.scores.is_some(),
            Kind::NoAnswer => item.answer.is_some(),
            Kind::Official(_) => {
                self.applies_to(item) && matches!(reason, None | Some(Reason::Missing | Reason::BadItem))
            }
            _ => reason.is_none(),
        }
    }

    /// The item's score, for a measure that is a mean.
    pub fn of(&self, item: &Item) -> Option<f64> {
        self.is_scored(item).then(|| self.ratio(item)).filter(|it| it.count > 0.0).map(|it| it.sum / it.count)
    }

    /// An unscored item counts at the lowest score, or as unanswered.
    fn ratio(&self, item: &Item) -> Cluster {
        let one = |sum: f64| Cluster { sum, count: 1.0 };
        if let Kind::Dimension(..) = self.kind {
            return one(item
                .scores
                .as_ref()
                .and_then(|scores| self.of_scores(scores))
                .unwrap_or_else(|| self.worst(item)));
        }
        let (Some(marking), Some(mark)) = (self.marking(item), &item.mark) else { return Cluster::default() };
        let shuffled = || {
            mark.shuffled.iter().filter(|it| Some(*it) == marking.gold.as_ref()).count() as f64
                / mark.shuffled.len().max(1) as f64
        };
        let name = match self.kind {
            Kind::Own(name) | Kind::Official(name) => name,
            Kind::ShuffledAccuracy => return one(shuffled()),
            Kind::OrderEffect => return one(shuffled() - f64::from(marking.is_right())),
            Kind::OrderConsistency => return one(mark.shuffled.iter().all(|it| *it == marking.parsed).into()),
            Kind::NoAnswer | Kind::Dimension(..) => return one((marking.parsed == Parsed::Nothing).into()),
        };
        match (name, marking.detail.as_deref()) {
            (Name::Accuracy, _) => one(marking.is_right().into()),
            (Name::MicroF1 | Name::Precision | Name::Recall, _) => hits_ratio(name, marking.hits()),
            (_, Some(Detail::Overlap(it))) => {
                let sum = it.rouge[[Name::Rouge1, Name::Rouge2].iter().position(|it| *it == name).unwrap_or(2)];
                Cluster { sum, count: it.pairs }
            }
            (_, Some(Detail::Excerpt(scores))) => one(scores[usize::from(name == Name::F1)]),
            // The publisher's ratio can fall below 0; ours does not.
            (_, Some(Detail::Tree { edits, size })) if matches!(self.kind, Kind::Own(_)) => {
                Cluster { sum: (size - edits).max(0.0), count: *size }
            }
            (_, Some(Detail::Tree { edits, size })) => Cluster { sum: size - edits, count: *size },
            (_, None) => Cluster::default(),
        }
    }

    /// `None` stands for an item that the model was never given.
    pub fn terms<'b, 'c: 'b>(&self, items: impl Iterator<Item = Option<&'b Item<'c>>>) -> Terms {
        let (Kind::Own(name @ (Name::MacroF1 | Name::WeightedF1 | Name::Bleu1 | Name::Bleu4))
        | Kind::Official(name @ (Name::MacroF1 | Name::WeightedF1))) = self.kind
        else {
            return Terms::Ratio(
                items
                    .map(|item| item.map_or(Cluster { sum: self.scale.min, count: 1.0 }, |item| self.ratio(item)))
                    .collect(),
            );
        };
        let markings = items.map(|item| self.marking(item?));
        if matches!(name, Name::Bleu1 | Name::Bleu4) {
            let counts = |marking: Option<&Marking>| match marking.and_then(|marking| marking.detail.as_deref()) {
                Some(Detail::Overlap(overlap)) => overlap.bleu,
                _ => BleuCounts::default(),
            };
            return Terms::Bleu {
                rows: markings.map(counts).collect(),
                order: if name == Name::Bleu1 { 1 } else { 4 },
            };
        }
        let mut classes = IndexSet::new();
        let mut number = |parsed: Option<&'b Parsed>| Some(classes.insert_full(parsed?.class()?).0);
        let row = |it: Option<&'b Marking>| {
            (number(it.and_then(|it| it.gold.as_ref())).unwrap_or(usize::MAX), number(it.map(|it| &it.parsed)))
        };
        let rows = markings.map(row).collect();
        Terms::Classes { rows, classes: classes.len(), by_support: name == Name::WeightedF1 }
    }

    /// `items` must hold the items of one case next to each other.
    pub fn metric(&self, items: &[&Item], seed: u64) -> Metric {
        let scored: Vec<&Item> = items.iter().copied().filter(|item| self.is_scored(item)).collect();
        let is_open =
            |item: &&&Item| self.is_a_merit() && self.applies_to(item) && !matches!(self.kind, Kind::Official(_));
        let has_gaps = scored.len() < items.len() && items.iter().filter(is_open).count() > scored.len();
        let at_lowest = has_gaps
            .then(|| self.terms(items.iter().filter(is_open).map(|&item| Some(item))).value(|_| 1.0))
            .flatten()
            .map(|value| value.max(self.scale.min));
        Metric { estimate: self.estimate(&scored, seed), scored: scored.len(), total: items.len(), at_lowest }
    }

    fn estimate(&self, scored: &[&Item], seed: u64) -> Estimate {
        let cases = Cases::new(scored.iter().map(|item| item.case));
        match self.terms(scored.iter().map(|&item| Some(item))) {
            _ if scored.is_empty() => Estimate::undefined("nothing was scored"),
            Terms::Ratio(rows) => {
                let mut clusters = vec![Cluster::default(); cases.count];
                rows.iter().zip(&cases.of_row).for_each(|(row, &case)| clusters[case].merge(*row));
                match self.kind {
                    Kind::Official(_) if clusters.iter().all(|it| it.count == 0.0) => Estimate::new(0.0, None),
                    _ if clusters.iter().all(|it| it.count == 0.0) => Estimate::undefined("there is nothing to count"),
                    Kind::Own(name) if name != Name::Accuracy => mean_interval(clusters, self.scale, seed),
                    Kind::Dimension(..) if self.of_criteria().is_some() => clipped_mean_interval(
                        clusters,
                        scored.iter().map(|item| self.worst(item)).fold(0.0, f64::min),
                        seed,
                    ),
                    Kind::Dimension(..) | Kind::OrderEffect => mean_interval(clusters, self.scale, seed),
                    _ => ratio_interval(&clusters, self.scale),
                }
            }
            terms => {
                let [estimate] =
                    Bootstrap::for_rows(scored.len(), seed).estimates(cases.count, self.scale, |weights| {
                        [terms.value(|row| weights[cases.of_row[row]]).ok_or("there is nothing to count")]
                    });
                estimate
            }
        }
    }
}

pub fn hits_ratio(name: Name, [found, spurious, missed]: [f64; 3]) -> Cluster {
    match name {
        Name::Precision => Cluster { sum: found, count: found + spurious },
        Name::Recall => Cluster { sum: found, count: found + missed },
        _ => Cluster { sum: 2.0 * found, count: 2.0 * found + spurious + missed },
    }
}

impl Terms {
    pub fn value(&self, weight: impl Fn(usize) -> f64) -> Option<f64> {
        let (sum, count) = match self {
            Self::Ratio(rows) => rows
                .iter()
                .enumerate()
                .fold((0.0, 0.0), |all, (at, row)| (all.0 + weight(at) * row.sum, all.1 + weight(at) * row.count)),
            Self::Bleu { rows, order } => {
                let mut all = BleuCounts::default();
                rows.iter().enumerate().for_each(|(at, row)| all.merge(row, weight(at)));
                (all.bleu(*order), f64::from(all != BleuCounts::default()))
            }
            // Over the classes that occur in the gold or the predictions.
            Self::Classes { rows, classes, by_support } => {
                let mut counts = vec![[0.0; 3]; *classes];
                for (at, &(gold, predicted)) in rows.iter().enumerate().filter(|(_, row)| row.0 < *classes) {
                    let weight = weight(at);
                    counts[gold][0] += weight;
                    predicted
                        .into_iter()
                        .for_each(|predicted| counts[predicted][if predicted == gold { 1 } else { 2 }] += weight);
                }
                counts.into_iter().filter(|it| it[0] + it[2] > 0.0).fold((0.0, 0.0), |all, [support, right, wrong]| {
                    let share = if *by_support { support } else { 1.0 };
                    (all.0 + share * 2.0 * right / (support + right + wrong), all.1 + share)
                })
            }
        };
        (count > 0.0).then(|| sum / count)
    }
}
