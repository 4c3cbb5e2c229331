//! The measures in which a single answer has a score, by which it can be set against another or against a bound.

use super::one_item::one_if;
use super::{Measure, MeasureKind};
use crate::analysis::score::item::Item;
use crate::domain::manifest::Manifest;
use crate::domain::rubric::{OVERALL, Rubric};
use crate::domain::task::MetricName;
use crate::stats::Scale;

impl<'a> Measure<'a> {
    /// Only a rubric of dimensions or of criteria has one.
    pub fn overall_of(rubric: &'a Rubric) -> Option<Self> {
        Self::of_rubric(rubric).into_iter().find(|measure| measure.name == OVERALL)
    }

    /// The measure that ranks or, where that says little or nothing of one answer, the nearest that does.
    pub fn of_single_answers(manifest: &'a Manifest, task: usize) -> Option<Self> {
        let main = Self::all_of(manifest, task).into_iter().find(|measure| measure.is_main)?;
        let own = |metric: MetricName| Self::new(metric.as_str(), Scale::SHARE, MeasureKind::Own(metric));
        Some(match main.kind {
            MeasureKind::Usable(rubric) => Self::overall_of(rubric).unwrap_or(main),
            MeasureKind::Own(MetricName::MacroF1 | MetricName::WeightedF1) => own(MetricName::Accuracy),
            MeasureKind::Own(MetricName::Bleu1 | MetricName::Bleu4) => own(MetricName::RougeL),
            _ => main,
        })
    }

    /// Every measure that says how good a single answer is.
    pub fn all_of_single_answers(manifest: &'a Manifest, task: usize) -> Vec<Self> {
        let mut measures = Self::all_of(manifest, task);
        measures.retain(|measure| measure.is_a_merit() && !measure.needs_many_answers());
        if let Some(nearest) = Self::of_single_answers(manifest, task)
            && measures.iter().all(|measure| measure.name != nearest.name)
        {
            measures.push(nearest);
        }
        measures
    }

    /// Unlike [`Self::of`], it scores an answer that names nothing, which is right if there is nothing to name.
    pub fn of_answer(&self, item: &Item) -> Option<f64> {
        match self.of(item) {
            None if self.is_scored(item) && item.has_a_right_answer() => Some(one_if(!item.is_wrong())),
            score => score,
        }
    }

    /// By how much the first score is better than the second.
    pub fn lead(&self, score: f64, other: f64) -> f64 {
        if self.is_a_fault() { other - score } else { score - other }
    }

    fn needs_many_answers(&self) -> bool {
        use MetricName::{Bleu1, Bleu4, MacroF1, WeightedF1};
        matches!(self.kind, MeasureKind::Own(MacroF1 | WeightedF1 | Bleu1 | Bleu4))
    }
}
