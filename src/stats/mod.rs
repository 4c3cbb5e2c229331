//! Statistics. Nothing here returns NaN: an undefined figure is `None`.

pub mod bootstrap;
mod cluster;
pub mod correlation;
pub mod correlation_forecast;
mod estimate;
pub mod finite_population;
mod interval;
pub mod isotonic;
pub mod ppi;
mod quantiles;
mod random;
pub mod reliability;
mod rounding;
mod scale;
pub mod significance;
#[cfg(test)]
mod simulation;

pub use cluster::{Cluster, clustered};
pub use estimate::Estimate;
pub use interval::{Stratum, clipped_mean_interval, mean_interval, mean_of_estimates, mean_of_strata, ratio_interval};
pub use quantiles::quantile;
pub use random::{draw, sample, seeded, seeded_by};
pub use rounding::{rounded, settle, telling_digits};
pub use scale::Scale;
