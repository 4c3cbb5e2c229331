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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_in_another_order_tie() {
        assert_eq!(settle(0.1 + 0.2), 0.3);
        assert_eq!(settle(0.3), 0.3);
        assert_ne!(settle(0.300_000_001), 0.3);
    }
}
