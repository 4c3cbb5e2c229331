//! Numbers, estimates and the other cells that several tables have.

use crate::cli::console::Console;
use crate::domain::manifest::LEXICAL;
use crate::stats::{Estimate, rounded, telling_digits};

/// This stands for a figure that does not exist.
pub const NONE: &str = "–";

const SMALLEST_P_SHOWN: f64 = 0.001;

pub fn number(value: Option<f64>, digits: usize) -> String {
    match value {
        Some(value) => rounded(value, digits),
        None => NONE.to_owned(),
    }
}

/// The value over its interval.
pub fn stacked(estimate: &Estimate, digits: usize, console: Console) -> String {
    let digits = digits_for(estimate, digits);
    let value = number(estimate.value, digits);
    match interval(estimate, digits, console) {
        Some(interval) => format!("{value}\n{interval}"),
        None => value,
    }
}

/// The value with its interval beside it.
pub fn inline(estimate: &Estimate, digits: usize, console: Console) -> String {
    let digits = digits_for(estimate, digits);
    let value = number(estimate.value, digits);
    match interval(estimate, digits, console) {
        Some(interval) => format!("{value} ({interval})"),
        None => value,
    }
}

fn digits_for(estimate: &Estimate, usual: usize) -> usize {
    estimate.value.map_or(usual, |value| telling_digits(value, usual))
}

fn interval(estimate: &Estimate, digits: usize, console: Console) -> Option<String> {
    let [low, high] = estimate.interval_text(digits)?;
    // A dash could be misread among minus signs.
    if low.starts_with('-') {
        Some(format!("{low} {} {high}", console.choose("to", "至")))
    } else {
        Some(format!("{low}–{high}"))
    }
}

pub fn p_value(p_value: Option<f64>) -> String {
    match p_value {
        Some(p_value) if p_value < SMALLEST_P_SHOWN => format!("<{SMALLEST_P_SHOWN}"),
        _ => number(p_value, 3),
    }
}

pub fn money(sum: Option<f64>, currency: Option<&str>) -> String {
    match sum {
        Some(sum) => crate::output::money::in_words(sum, currency),
        None => NONE.to_owned(),
    }
}

/// The built-in judge is never named without its caution.
pub fn judge_name(judge: &str, console: Console) -> String {
    if judge == LEXICAL {
        format!("{judge}{}", console.choose(" (a weak baseline)", "（弱基线）"))
    } else {
        judge.to_owned()
    }
}
