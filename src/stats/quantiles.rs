//! Quantiles of data, and those of the distributions that 95% intervals use.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The 97.5% quantile of the standard normal distribution.
pub const Z_975: f64 = 1.959_963_984_540_054;

/// With more, statrs drifts, and the normal quantile is as good.
const MOST_UNITS_FOR_T: usize = 100_000;

/// The 97.5% quantile of Student's t, which is the multiplier of a 95% interval from `count` independent units.
pub fn t_975(count: usize) -> f64 {
    let degrees_of_freedom = count.saturating_sub(1) as f64;
    match StudentsT::new(0.0, 1.0, degrees_of_freedom) {
        Ok(distribution) if count <= MOST_UNITS_FOR_T => distribution.inverse_cdf(0.975),
        _ => Normal::standard().inverse_cdf(0.975),
    }
}

/// The quantile by linear interpolation, as NumPy computes it. `values` must not be empty, and is reordered.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    let place = share * (values.len() - 1) as f64;
    let (_, &mut below, larger) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    let above = larger.iter().copied().min_by(f64::total_cmp).unwrap_or(below);
    below + place.fract() * (above - below)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_interpolate_between_neighbours() {
        assert_eq!(quantile(&mut [4.0, 1.0, 3.0, 2.0], 0.5), 2.5);
        assert_eq!(quantile(&mut [4.0, 1.0, 3.0, 2.0], 1.0), 4.0);
        assert_eq!(quantile(&mut [7.0], 0.3), 7.0);
    }

    #[test]
    fn t_matches_the_printed_table() {
        assert!((t_975(11) - 2.228).abs() < 1e-3);
        assert!((t_975(1_000_000) - 1.960).abs() < 1e-3);
    }
}
