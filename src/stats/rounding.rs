//! Rounding that does not depend on the last bits of a sum.

/// Rounds away the last bits, so that equal means tie whatever the order in which they were summed.
pub fn settle(mean: f64) -> f64 {
    (mean * 1e10).round() / 1e10
}

/// The value as text with `digits` decimals. A half is rounded away from zero.
pub fn rounded(value: f64, digits: usize) -> String {
    let factor = 10f64.powi(digits as i32);
    // Adding zero turns a rounded -0 into 0.
    format!("{:.digits$}", settle(value * factor).round() / factor + 0.0)
}

/// `digits`, or more where those would round the value to 0 or up to a whole number, which can be the top of its scale.
/// One harm among thousands of answers must not read as none.
pub fn telling_digits(value: f64, digits: usize) -> usize {
    let value = settle(value);
    let whole = value.round();
    let gap = settle((whole - value).abs());
    let is_hidden = gap > 0.0 && settle(gap * 10f64.powi(digits as i32)) <= 0.5;
    if value > 0.0 && is_hidden && (whole == 0.0 || value < whole) {
        // This shows two figures of the gap.
        return (-gap.log10()).ceil() as usize + 1;
    }
    digits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_event_is_not_rounded_away() {
        let shown = |value: f64| rounded(value, telling_digits(value, 2));
        assert_eq!([0.003, 0.997, 4.9996, 0.00005].map(shown), ["0.0030", "0.9970", "4.99960", "0.000050"]);
        assert_eq!([0.0, 1.0, 0.994, 4.003, 0.1 + 0.2 + 0.7].map(shown), ["0.00", "1.00", "0.99", "4.00", "1.00"]);
    }

    #[test]
    fn sums_in_another_order_tie() {
        assert_eq!(settle(0.1 + 0.2), 0.3);
        assert_eq!(settle(0.3), 0.3);
        assert_ne!(settle(0.300_000_001), 0.3);
    }
}
