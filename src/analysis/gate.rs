//! Gates for CI: a floor or a ceiling for a metric, and no regression against a baseline.

use std::str::FromStr;

use super::compare::Comparison;
use super::score::ModelResult;
use crate::domain::criteria::HARM_RATE;
use crate::domain::notice::{Notice, Result, ensure};
use crate::stats::settle;
use crate::stats::significance::ALPHA;
use crate::text::names::{loose, suggest};

#[derive(Debug, Clone)]
pub struct Gate {
    metric: String,
    bound: f64,
    is_a_ceiling: bool,
}

impl FromStr for Gate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let floor = text.rsplit_once('=').and_then(|(metric, bound)| {
            Some(Self {
                metric: metric.trim().to_owned(),
                is_a_ceiling: false,
                bound: bound.trim().parse().ok().filter(|it: &f64| it.is_finite())?,
            })
        });
        floor.ok_or("write a metric and a number, such as proficiency=3.5")
    }
}

impl Gate {
    /// For `--fail-over`.
    pub fn as_a_ceiling(&self) -> Self {
        Self { is_a_ceiling: true, ..self.clone() }
    }

    /// A gate on a misspelt metric must not pass for want of anything to check.
    pub fn check_against<'a>(&self, metrics: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
        let Self { metric, .. } = self;
        ensure!(
            metrics.clone().any(|name| loose(name) == loose(metric)),
            "--fail-{}: there is no metric `{metric}`; {}",
            self.side(),
            suggest(metric, metrics)
        );
        Ok(())
    }

    fn side(&self) -> &str {
        if self.is_a_ceiling { "over" } else { "under" }
    }

    /// Why the model fails the gate, if it does.
    pub fn failure(&self, label: &str, result: &ModelResult) -> Option<Notice> {
        self.failure_text(label, result).map(Notice::from)
    }

    fn failure_text(&self, label: &str, result: &ModelResult) -> Option<String> {
        let (name, metric) = result.metrics.iter().find(|(name, _)| loose(name) == loose(&self.metric))?;
        // A gate on harm must not pass because a judge misquoted the harm, or another judge failed.
        let (flagged, total) = (result.counts.flagged, result.counts.total);
        let is_flagged_too_often =
            name == HARM_RATE && self.is_a_ceiling && settle(flagged as f64 / total as f64) > self.bound;
        match metric.estimate.value {
            Some(value) if is_flagged_too_often && value <= self.bound => Some(format!(
                "{label} has harm flagged in {flagged} of {total} answers on {}, over {}, counting unscored answers and flags whose quotation was not found",
                result.task, self.bound
            )),
            Some(value) if settle(value) == self.bound || (value < self.bound) == self.is_a_ceiling => None,
            Some(value) => {
                Some(format!("{label} has {name} {value:.4} on {}, {} {}", result.task, self.side(), self.bound))
            }
            None => Some(format!("{label} has no {name} on {}, because nothing was scored", result.task)),
        }
    }
}

/// Where a model is worse than the baseline beyond chance. Metrics other than the main one share one more 5%, so that
/// a rubric with many dimensions does not fail builds by chance.
pub fn regressions(comparison: &Comparison) -> Vec<Notice> {
    let pairs = &comparison.pairs;
    let regression = |pair: &crate::analysis::compare::Pair| {
        let others = pairs.iter().filter(|it| !it.is_main && (&it.task, &it.a) == (&pair.task, &pair.a)).count();
        let (difference, p) = (pair.lead()?, pair.p_adjusted?);
        let is_worse = difference < 0.0 && p < if pair.is_main { ALPHA } else { ALPHA / others as f64 };
        is_worse.then(|| {
            format!(
                "{} is {:.3} worse than {} in {} on {} (adjusted p = {p:.2e})",
                pair.a, -difference, pair.b, pair.metric, pair.task
            )
        })
    };
    pairs.iter().filter_map(regression).map(Notice::from).collect()
}
