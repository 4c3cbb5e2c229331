//! The gate against a baseline.

use super::comparison::Comparison;
use super::pair::Pair;
use crate::domain::notice::{Notice, kinds};
use crate::stats::significance::ALPHA;

/// Where a model is worse than the baseline beyond chance.
pub fn regressions(comparison: &Comparison) -> Vec<Notice> {
    let mut regressions = Vec::new();
    for pair in &comparison.pairs {
        let (Some(lead), Some(p_value)) = (pair.lead(), pair.p_adjusted) else { continue };
        if lead < 0.0 && p_value < significance_level(pair, comparison) {
            let regression = BaselineFailure::WorseThanBaseline {
                model: pair.a.clone(),
                gap: -lead,
                baseline: pair.b.clone(),
                metric: pair.metric.clone(),
                task: pair.task.clone(),
                p_value: format!("{p_value:.2e}"),
            };
            regressions.push(regression.into());
        }
    }
    regressions
}

/// Metrics other than the main one share one more 5%, so that a rubric with many dimensions does not fail builds by
/// chance.
fn significance_level(pair: &Pair, comparison: &Comparison) -> f64 {
    if pair.is_main {
        return ALPHA;
    }
    let shares_the_level = |other: &&Pair| !other.is_main && other.task == pair.task && other.a == pair.a;
    ALPHA / comparison.pairs.iter().filter(shares_the_level).count() as f64
}

kinds! {
    enum BaselineFailure {
        WorseThanBaseline {
            model: String,
            gap: f64,
            baseline: String,
            metric: String,
            task: String,
            p_value: String,
        } => {
            en: "{model} is {gap:.3} worse than {baseline} in {metric} on {task} (adjusted p = {p_value})",
            zh: "{model} 在 {task} 上的 {metric} 比 {baseline} 差 {gap:.3}（校正后 p = {p_value}）",
        }
    }
}
