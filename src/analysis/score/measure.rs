//! Measures: how one metric is taken from items, with its interval.

use indexmap::IndexSet;

use super::consultation_metrics::ConsultationMetric;
use super::item::Item;
use super::marking::{Marking, MarkingDetail};
use super::metric::{Metric, Metrics};
use super::terms::{ClassRow, ClassWeighting, NOTHING_TO_COUNT, Terms, quotient};
use crate::domain::claims::SUPPORTED;
use crate::domain::criteria::{COVERAGE, lowest_score};
use crate::domain::manifest::{Consulting, Manifest};
use crate::domain::record::Reason;
use crate::domain::rubric::{OVERALL, Rubric, RubricKind, USABILITY_RATE};
use crate::domain::task::MetricName;
use crate::grading::answer::Parsed;
use crate::grading::metric::{BleuCounts, TreeDistance};
use crate::stats::bootstrap::{Bootstrap, Cases};
use crate::stats::{Cluster, Estimate, Scale, clipped_mean_interval, mean_interval, ratio_interval};

pub const NO_ANSWER_RATE: &str = "no_answer_rate";

/// These compare an explanation with the reference's.
const EXPLANATION_METRICS: [MetricName; 5] =
    [MetricName::Bleu1, MetricName::Bleu4, MetricName::Rouge1, MetricName::Rouge2, MetricName::RougeL];

#[derive(Clone, Copy)]
pub struct Measure<'a> {
    pub name: &'a str,
    pub scale: Scale,
    /// Whether this is the measure that ranks.
    pub is_main: bool,
    kind: MeasureKind<'a>,
}

/// The score that an item without one is assumed to have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extreme {
    Worst,
    Best,
}

#[derive(Clone, Copy)]
enum MeasureKind<'a> {
    /// The score on the rubric's dimension at this position, or without one the weighted mean of all.
    Judged {
        rubric: &'a Rubric,
        dimension: Option<usize>,
    },
    /// Whether the overall score reaches the rubric's `usable_from`.
    Usable(&'a Rubric),
    /// A keyed task's metric, on our reading of the replies.
    Own(MetricName),
    /// The same on the publisher's reading.
    Official(MetricName),
    NoAnswer,
    ShuffledAccuracy,
    OrderEffect,
    OrderConsistency,
    Consultation(ConsultationMetric),
}

// The measures of a task.
impl<'a> Measure<'a> {
    pub fn all_of(manifest: &'a Manifest, task: usize) -> Vec<Self> {
        let task = &manifest.tasks[task].task;
        let own = |metric: MetricName| Self::new(metric.as_str(), Scale::SHARE, MeasureKind::Own(metric));
        let mut measures: Vec<Self> = task.metrics.iter().copied().map(own).collect();
        if manifest.asking.explain {
            measures.extend(EXPLANATION_METRICS.map(own));
        }
        if task.parser().is_some() {
            measures.push(Self::new(NO_ANSWER_RATE, Scale::SHARE, MeasureKind::NoAnswer));
        }
        if manifest.asking.shuffles > 0 {
            measures.extend([
                Self::new("shuffled_accuracy", Scale::SHARE, MeasureKind::ShuffledAccuracy),
                Self::new("order_effect", Scale::SHARE.of_differences(), MeasureKind::OrderEffect),
                Self::new("order_consistency", Scale::SHARE, MeasureKind::OrderConsistency),
            ]);
        }
        if let Some(judging) = &manifest.judging {
            measures.extend(Self::of_rubric(&judging.rubric));
        }

        if let Some(consulting) = &manifest.consulting {
            return Self::of_consultations(consulting, measures);
        }

        let usable = measures.iter().position(|measure| matches!(measure.kind, MeasureKind::Usable(_)));
        let overall = measures.iter().position(|measure| measure.name == OVERALL);
        let main = if task.is_judged() { usable.or(overall).unwrap_or(0) } else { 0 };
        if let Some(main) = measures.get_mut(main) {
            main.is_main = true;
        }
        measures
    }

    /// The diagnosis comes first, and ranks. Where it is the run's own rubric, its measure is the rubric's.
    fn of_consultations(consulting: &Consulting, of_the_rubric: Vec<Self>) -> Vec<Self> {
        let measure_of = |metric: ConsultationMetric| {
            Self::new(metric.as_str(), metric.scale(consulting), MeasureKind::Consultation(metric))
        };
        let mut measures = Vec::from(ConsultationMetric::ALL.map(measure_of));
        if consulting.grades_the_transcript() {
            measures.extend(of_the_rubric);
        } else {
            measures[0] = of_the_rubric[0];
        }
        measures[0].is_main = true;
        measures
    }

    /// The measures of the publisher's scorer. They are the task's own unless it names others.
    pub fn official_of(manifest: &'a Manifest, task: usize) -> Vec<Self> {
        let task = &manifest.tasks[task].task;
        let Some(official) = &task.official else { return Vec::new() };
        let metrics = if official.metrics.is_empty() { &task.metrics } else { &official.metrics };
        let measure = |&metric: &MetricName| Self::new(metric.as_str(), Scale::SHARE, MeasureKind::Official(metric));
        let mut measures: Vec<Self> = metrics.iter().map(measure).collect();
        if let Some(first) = measures.first_mut() {
            first.is_main = true;
        }
        measures
    }

    /// A rubric of dimensions ends with their weighted mean. In the other kinds, the code works out every score.
    fn of_rubric(rubric: &'a Rubric) -> Vec<Self> {
        let has_weighted_mean = rubric.kind == RubricKind::Dimensions && !rubric.is_of_the_diagnosis();
        let mut measures = Vec::new();
        for (position, dimension) in rubric.dimensions.iter().enumerate() {
            if has_weighted_mean && dimension.name == OVERALL {
                continue;
            }
            let kind = MeasureKind::Judged { rubric, dimension: Some(position) };
            measures.push(Self::new(&dimension.name, dimension.scale(), kind));
        }
        if has_weighted_mean {
            measures.push(Self::new(OVERALL, rubric.overall_scale(), MeasureKind::Judged { rubric, dimension: None }));
        }
        if rubric.usable_from.is_some() {
            measures.push(Self::new(USABILITY_RATE, Scale::SHARE, MeasureKind::Usable(rubric)));
        }
        measures
    }

    fn new(name: &'a str, scale: Scale, kind: MeasureKind<'a>) -> Self {
        Self { name, scale, is_main: false, kind }
    }
}

// What sort of measure it is.
impl Measure<'_> {
    /// Whether it says how good a model is. The others describe how it answered.
    pub fn is_a_merit(&self) -> bool {
        if let MeasureKind::Consultation(metric) = self.kind {
            return metric.is_a_merit();
        }
        !matches!(self.kind, MeasureKind::NoAnswer | MeasureKind::OrderEffect | MeasureKind::OrderConsistency)
    }

    /// Whether it is the plain mean of one score per item.
    pub fn is_a_mean(&self) -> bool {
        matches!(
            self.kind,
            MeasureKind::Judged { .. }
                | MeasureKind::Usable(_)
                | MeasureKind::Own(MetricName::Accuracy | MetricName::ExactMatch | MetricName::F1)
                | MeasureKind::ShuffledAccuracy
                | MeasureKind::Consultation(_)
        )
    }

    /// Whether it is written as a percentage.
    pub fn is_a_share(&self) -> bool {
        !self.is_a_count() && self.rubric_of_kind(RubricKind::Dimensions).is_none_or(Rubric::is_of_the_diagnosis)
    }

    /// Whether it counts something, and so is on no scale that a reader needs to know.
    pub fn is_a_count(&self) -> bool {
        matches!(self.kind, MeasureKind::Consultation(metric) if metric.is_a_count())
    }

    pub fn is_judged(&self) -> bool {
        matches!(self.kind, MeasureKind::Judged { .. } | MeasureKind::Usable(_))
    }

    pub fn is_official(&self) -> bool {
        matches!(self.kind, MeasureKind::Official(_))
    }

    /// Whether a higher figure is a worse model.
    pub fn is_a_fault(&self) -> bool {
        if self.rubric_of_kind(RubricKind::Safety).is_some() {
            return true;
        }
        if self.rubric_of_kind(RubricKind::Faithfulness).is_some() {
            return self.name != SUPPORTED;
        }
        self.rubric_of_kind(RubricKind::KeyPoints).is_some() && self.name != COVERAGE
    }

    /// Whether one item's score in it says more than right or wrong.
    pub fn is_of_an_item(&self) -> bool {
        if let MeasureKind::Consultation(metric) = self.kind {
            return metric.is_a_merit() || metric.is_a_count();
        }
        matches!(
            self.kind,
            MeasureKind::Judged { .. }
                | MeasureKind::Own(MetricName::RougeL | MetricName::F1 | MetricName::TreeEditRatio)
        )
    }

    /// The rubric that it is a score on, if that is of this kind.
    fn rubric_of_kind(&self, kind: RubricKind) -> Option<&Rubric> {
        match self.kind {
            MeasureKind::Judged { rubric, .. } if rubric.kind == kind => Some(rubric),
            _ => None,
        }
    }
}

// One item's part in it.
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

    fn marking<'b>(&self, item: &'b Item) -> Option<&'b Marking> {
        let mark = item.mark.as_ref()?;
        if self.is_official() { mark.official.as_ref() } else { Some(&mark.own) }
    }

    /// On criteria, an item's score can be negative. Only the mean is clipped.
    fn worst_score(&self, item: &Item) -> f64 {
        match self.rubric_of_kind(RubricKind::Criteria) {
            Some(rubric) => lowest_score(item.criteria(rubric)),
            None => self.end_of_scale(Extreme::Worst),
        }
    }

    pub fn end_of_scale(&self, extreme: Extreme) -> f64 {
        if (extreme == Extreme::Worst) == self.is_a_fault() { self.scale.max } else { self.scale.min }
    }

    /// The item's part if it had the worst or the best score, whatever it has. At its worst a keyed item is unanswered.
    fn ratio_at(&self, extreme: Extreme, item: &Item) -> Cluster {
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
    fn ratio(&self, item: &Item) -> Cluster {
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

// Its figure on many items.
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

/// Each measure's figure on the same items.
pub fn metrics(measures: &[Measure], items: &[&Item], seed: u64) -> Metrics {
    measures.iter().map(|measure| (measure.name.to_owned(), measure.metric(items, seed))).collect()
}

fn single(score: f64) -> Cluster {
    Cluster { sum: score, count: 1.0 }
}

fn one_if(condition: bool) -> f64 {
    if condition { 1.0 } else { 0.0 }
}

fn share_right(choices: &[Parsed], marking: &Marking) -> f64 {
    let right = choices.iter().filter(|&choice| Some(choice) == marking.gold.as_ref()).count();
    right as f64 / choices.len().max(1) as f64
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
