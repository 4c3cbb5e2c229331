//! Estimates as text for the terminal.

use crate::stats::Estimate;

pub const NONE: &str = "–";

pub fn number(value: Option<f64>, digits: usize) -> String {
    value.map_or_else(|| NONE.to_owned(), |value| crate::stats::rounded(value, digits))
}

/// The value over its interval.
pub fn stacked(estimate: &Estimate, digits: usize) -> String {
    with_interval(estimate, digits, |value, interval| format!("{value}\n{interval}"))
}

pub fn inline(estimate: &Estimate, digits: usize) -> String {
    with_interval(estimate, digits, |value, interval| format!("{value} ({interval})"))
}

fn with_interval(estimate: &Estimate, digits: usize, join: fn(String, String) -> String) -> String {
    let value = number(estimate.value, digits);
    match estimate.interval_text(digits) {
        Some([low, high]) if low.starts_with('-') => join(value, format!("{low} to {high}")),
        Some([low, high]) => join(value, format!("{low}–{high}")),
        None => value,
    }
}

pub fn p_value(p: Option<f64>) -> String {
    if p.is_some_and(|p| p < 0.001) { "<0.001".to_owned() } else { number(p, 3) }
}
