//! Scores weighted by the probabilities of the score's token, as in G-Eval (Liu et al. 2023, arXiv:2303.16634).

use crate::domain::chat::{Digit, Reply};
use crate::domain::rubric::Dimension;
use crate::text::names::loose;

/// Whether each of its scores is one digit, and so one token in any tokeniser.
pub fn suits(dimension: &Dimension) -> bool {
    dimension.min >= 0 && dimension.max <= 9 && dimension.step == 1.0
}

/// The mean score by the model's probabilities. There is none if the reply has none for the score that it `stated`.
pub fn expected(dimension: &Dimension, stated: f64, reply: &Reply) -> Option<f64> {
    let digit =
        reply.digits.iter().rfind(|digit| f64::from(digit.chosen) == stated && follows_name(digit, dimension))?;
    let scale = dimension.scale();
    let mut weighted_sum = 0.0;
    let mut total_probability = 0.0;
    for &(score, probability) in &digit.probabilities {
        let score = f64::from(score);
        if scale.contains(score) {
            weighted_sum += score * probability;
            total_probability += probability;
        }
    }
    if total_probability > 0.0 { Some((weighted_sum / total_probability).clamp(scale.min, scale.max)) } else { None }
}

/// Whether the digit comes right after a name of the dimension, or after that and the word "score".
fn follows_name(digit: &Digit, dimension: &Dimension) -> bool {
    let before = loose(&digit.before);
    let before = before.strip_suffix("score").unwrap_or(&before).trim_end_matches('_');
    dimension.names().any(|name| before.ends_with(&*loose(name)))
}
