//! What each item adds to a metric, so that the metric can be computed again under any weights.

use crate::grading::metric::BleuCounts;
use crate::stats::Cluster;

/// Why a metric has no value although items were scored.
pub const NOTHING_TO_COUNT: &str = "there is nothing to count";

/// Each variant has a row for each item.
pub enum Terms {
    /// The metric is the sum of sums over the sum of counts.
    Ratio(Vec<Cluster>),
    /// The metric is a mean of the classes' F1.
    Classes {
        rows: Vec<ClassRow>,
        classes: usize,
        weighting: ClassWeighting,
    },
    Bleu {
        rows: Vec<BleuCounts>,
        order: usize,
    },
}

/// The numbers of an item's classes.
pub struct ClassRow {
    pub gold: Option<usize>,
    pub predicted: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum ClassWeighting {
    Equal,
    /// A class counts by how often the gold has it.
    BySupport,
}

#[derive(Clone, Copy, Default)]
struct ClassCounts {
    in_gold: f64,
    rightly_predicted: f64,
    wrongly_predicted: f64,
}

impl Terms {
    /// The metric under the weight that `weight_of` gives each row. Returns `None` if there is nothing to count.
    pub fn value(&self, weight_of: impl Fn(usize) -> f64) -> Option<f64> {
        match self {
            Self::Ratio(rows) => ratio(rows, weight_of),
            Self::Classes { rows, classes, weighting } => mean_f1(rows, *classes, *weighting, weight_of),
            Self::Bleu { rows, order } => corpus_bleu(rows, *order, weight_of),
        }
    }

    pub fn unweighted_value(&self) -> Option<f64> {
        self.value(|_| 1.0)
    }
}

fn ratio(rows: &[Cluster], weight_of: impl Fn(usize) -> f64) -> Option<f64> {
    let mut total = Cluster::default();
    for (position, row) in rows.iter().enumerate() {
        let weight = weight_of(position);
        total.sum += weight * row.sum;
        total.count += weight * row.count;
    }
    quotient(total)
}

/// The mean is over the classes that occur in the gold or the predictions.
fn mean_f1(
    rows: &[ClassRow],
    classes: usize,
    weighting: ClassWeighting,
    weight_of: impl Fn(usize) -> f64,
) -> Option<f64> {
    let mut counts = vec![ClassCounts::default(); classes];
    for (position, row) in rows.iter().enumerate() {
        let Some(gold) = row.gold else { continue };
        let weight = weight_of(position);
        counts[gold].in_gold += weight;
        match row.predicted {
            Some(predicted) if predicted == gold => counts[predicted].rightly_predicted += weight,
            Some(predicted) => counts[predicted].wrongly_predicted += weight,
            None => {}
        }
    }

    let mut total = Cluster::default();
    for ClassCounts { in_gold, rightly_predicted, wrongly_predicted } in counts {
        if in_gold + wrongly_predicted > 0.0 {
            let class_weight = match weighting {
                ClassWeighting::Equal => 1.0,
                ClassWeighting::BySupport => in_gold,
            };
            total.sum += class_weight * 2.0 * rightly_predicted / (in_gold + rightly_predicted + wrongly_predicted);
            total.count += class_weight;
        }
    }
    quotient(total)
}

fn corpus_bleu(rows: &[BleuCounts], order: usize, weight_of: impl Fn(usize) -> f64) -> Option<f64> {
    let mut corpus = BleuCounts::default();
    for (position, row) in rows.iter().enumerate() {
        corpus.merge(row, weight_of(position));
    }
    if corpus == BleuCounts::default() { None } else { Some(corpus.bleu(order)) }
}

pub fn quotient(total: Cluster) -> Option<f64> {
    if total.count > 0.0 { Some(total.sum / total.count) } else { None }
}
