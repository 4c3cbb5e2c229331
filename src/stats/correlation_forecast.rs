//! How wide the interval of a correlation will be, before there is any rating.

use super::quantiles::t_975;

/// The share of the scores' variance that is assumed to lie between cases.
const BETWEEN_CASES: f64 = 0.5;
/// Fisher's transformation has a variance only beyond this many pairs.
const PAIRS_LOST: f64 = 3.0;

/// The 95% interval around a Spearman correlation, from answers that come in cases of these sizes.
///
/// The variance is Bonett and Wright's (2000), on Fisher's scale. A correlation is a mean of products, and the
/// products of one case are alike by the square of what its scores are.
pub fn spearman_interval(correlation: f64, case_sizes: &[usize]) -> Option<[f64; 2]> {
    let answers: f64 = case_sizes.iter().map(|&size| size as f64).sum();
    let size_of_an_answers_case = case_sizes.iter().map(|&size| (size as f64).powi(2)).sum::<f64>() / answers;
    let independent_answers = answers / (1.0 + (size_of_an_answers_case - 1.0) * BETWEEN_CASES.powi(2));
    if case_sizes.len() < 2 || independent_answers <= PAIRS_LOST {
        return None;
    }
    let variance = (1.0 + correlation.powi(2) / 2.0) / (independent_answers - PAIRS_LOST);
    let reach = t_975(case_sizes.len()) * variance.sqrt();
    Some([(correlation.atanh() - reach).tanh(), (correlation.atanh() + reach).tanh()])
}
