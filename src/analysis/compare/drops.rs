//! The metrics in which a model is worse than the baseline beyond chance.

use super::pair::Pair;
use crate::domain::notice::{Listed, Notice, kinds};
use crate::stats::significance::ALPHA;

/// `pairs` are those of one model with the baseline on one task, one for each metric. The main one is given first.
pub fn among<'a>(pairs: &[&'a Pair]) -> Vec<&'a Pair> {
    let is_a_drop = |pair: &&Pair| {
        pair.lead().is_some_and(|lead| lead < 0.0)
            && pair.p_adjusted.is_some_and(|p_value| p_value < significance_level(pair, pairs))
    };
    let mut drops: Vec<&Pair> = pairs.iter().copied().filter(is_a_drop).collect();
    drops.sort_by_key(|pair| !pair.is_main);
    drops
}

/// Metrics other than the main one share one more 5%, so that a rubric with many dimensions does not fail builds by
/// chance.
pub fn significance_level(pair: &Pair, all: &[&Pair]) -> f64 {
    if pair.is_main {
        return ALPHA;
    }
    ALPHA / all.iter().filter(|other| !other.is_main).count() as f64
}

/// The pair must be a drop.
pub fn failure(pair: &Pair) -> Notice {
    let regression = Regression::WorseThanBaseline {
        model: pair.a.clone(),
        gap: -pair.lead().unwrap_or_default(),
        baseline: pair.b.clone(),
        metric: pair.metric.clone(),
        task: pair.task.clone(),
        p_value: format!("{:.2e}", pair.p_adjusted.unwrap_or_default()),
    };
    regression.into()
}

/// Joins the drops of one model on one task, which a reader takes for one failure. The other failures stay as they are.
pub fn with_drops_joined(failures: &[Notice]) -> Vec<Notice> {
    let are_of_one_model =
        |one: &Notice, next: &Notice| model_and_task(one).is_some() && model_and_task(one) == model_and_task(next);
    let mut joined = Vec::new();
    for group in failures.chunk_by(are_of_one_model) {
        let first = group[0].clone();
        let further = Listed::all(group[1..].iter().filter_map(in_brief));
        joined.push(if group.len() == 1 { first } else { Drops::InSeveralMetrics { first, further }.into() });
    }
    joined
}

fn in_brief(failure: &Notice) -> Option<FurtherDrop> {
    let Regression::WorseThanBaseline { gap, baseline, metric, .. } = failure.as_kind::<Regression>()?;
    Some(FurtherDrop::InAMetric { gap: *gap, baseline: baseline.clone(), metric: metric.clone() })
}

fn model_and_task(failure: &Notice) -> Option<[&String; 2]> {
    let Regression::WorseThanBaseline { model, task, .. } = failure.as_kind::<Regression>()?;
    Some([model, task])
}

kinds! {
    enum Regression {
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

kinds! {
    enum FurtherDrop {
        InAMetric { gap: f64, baseline: String, metric: String } => {
            en: "{gap:.3} worse than {baseline} in {metric}",
            zh: "{metric} 比 {baseline} 差 {gap:.3}",
        }
    }
}

kinds! {
    enum Drops {
        InSeveralMetrics { first: Notice, further: Listed<FurtherDrop> } => {
            en: "{first}. It is also {further}",
            zh: "{first}；此外，{further}",
        }
    }
}
