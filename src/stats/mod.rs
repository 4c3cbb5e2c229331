//! Statistics. Nothing here returns NaN: an undefined figure is `None`.

pub mod bootstrap;
pub mod correlation;
mod interval;
pub mod ppi;
pub mod reliability;
mod scale;
pub mod significance;
#[cfg(test)]
mod simulation;

pub use interval::{
    Cluster, clipped_mean_interval, clustered, mean_interval, mean_of_estimates, mean_of_shares, ratio_interval,
};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
pub use scale::Scale;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// A figure with its 95% interval, or the reason that it has no value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: Option<f64>,
    pub ci: Option<[f64; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Estimate {
    pub fn new(value: f64, ci: Option<[f64; 2]>) -> Self {
        Self { value: Some(value), ci, reason: None }
    }

    /// Rounded outwards where plain rounding would leave it without width.
    pub fn interval_text(&self, digits: usize) -> Option<[String; 2]> {
        let ([low, high], unit) = (self.ci?, 10f64.powi(digits as i32));
        let outwards =
            || [settle(low * unit).floor(), settle(high * unit).ceil()].map(|end| rounded(end / unit, digits));
        Some(
            Some([low, high].map(|end| rounded(end, digits)))
                .filter(|[low, high]| low != high)
                .unwrap_or_else(outwards),
        )
    }

    pub fn is_clipped(&self) -> bool {
        self.value.is_some() && self.reason.as_ref().is_some_and(|reason| reason.contains("clipped"))
    }

    pub fn undefined(reason: impl Into<String>) -> Self {
        Self { value: None, ci: None, reason: Some(reason.into()) }
    }
}

pub fn rounded(value: f64, digits: usize) -> String {
    let unit = 10f64.powi(digits as i32);
    // Adding zero turns a rounded -0 into 0.
    format!("{:.digits$}", settle(value * unit).round() / unit + 0.0)
}

/// A generator whose stream is the same on every machine and in every release of `rand`.
pub fn seeded(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// A stream of its own for each name, so that what one case draws does not depend on the others.
pub fn seeded_by(seed: u64, name: &str) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::from_seed(*blake3::hash(format!("{seed}/{name}").as_bytes()).as_bytes())
}

/// A draw from `0..count` by Lemire's multiplication; its bias is below `count` in 2^64.
pub fn draw(random: &mut impl rand::Rng, count: usize) -> usize {
    ((u128::from(random.next_u64()) * count as u128) >> 64) as usize
}

/// The first `count` places of a Fisher-Yates shuffle of `0..total`.
pub fn sample(random: &mut impl rand::Rng, total: usize, count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..total).collect();
    for place in 0..count.min(total) {
        order.swap(place, place + draw(random, total - place));
    }
    order.truncate(count);
    order
}

/// Rounds away the last bits, so that equal means tie whatever the order in which they were summed.
pub fn settle(mean: f64) -> f64 {
    (mean * 1e10).round() / 1e10
}

/// The multiplier of a 95% interval from `count` independent units.
pub fn t_975(count: usize) -> f64 {
    // statrs drifts above 100,000 degrees of freedom, where the normal quantile is as good.
    match StudentsT::new(0.0, 1.0, count.saturating_sub(1) as f64) {
        Ok(t) if count <= 100_000 => t.inverse_cdf(0.975),
        _ => Normal::standard().inverse_cdf(0.975),
    }
}

/// The quantile by linear interpolation, as NumPy computes it. `values` must not be empty, and is reordered.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    let place = share * (values.len() - 1) as f64;
    let (_, &mut below, rest) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    let above = rest.iter().copied().min_by(f64::total_cmp).unwrap_or(below);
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

    #[test]
    fn sums_in_another_order_tie() {
        assert_eq!(settle(0.1 + 0.2), settle(0.3));
    }
}
