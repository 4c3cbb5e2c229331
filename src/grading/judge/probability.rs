//! Scores weighted by the probabilities of the score's token, as in G-Eval (Liu et al. 2023, arXiv:2303.16634).

use crate::domain::chat::{Digit, Reply};
use crate::domain::rubric::Dimension;
use crate::text::names::loose;

/// Whether each of its scores is one digit, and so one token in any tokeniser.
pub fn suits(dimension: &Dimension) -> bool {
    dimension.min >= 0 && dimension.max <= 9 && dimension.step == 1.0
}

/// `None` where the reply has no probabilities for the score that it `stated`.
pub fn expected(dimension: &Dimension, stated: f64, reply: &Reply) -> Option<f64> {
    let is_its_score = |digit: &&Digit| {
        let before = loose(&digit.before);
        let before = before.strip_suffix("score").unwrap_or(&before).trim_end_matches('_');
        f64::from(digit.chosen) == stated && dimension.names().any(|name| before.ends_with(&*loose(name)))
    };
    let digit = reply.digits.iter().rfind(is_its_score)?;
    let on_scale = digit.probabilities.iter().filter(|(score, _)| dimension.scale().contains((*score).into()));
    let (sum, mass) = on_scale.fold((0.0, 0.0), |(sum, mass), &(score, probability)| {
        (sum + f64::from(score) * probability, mass + probability)
    });
    (mass > 0.0).then(|| (sum / mass).clamp(dimension.min.into(), dimension.max.into()))
}
