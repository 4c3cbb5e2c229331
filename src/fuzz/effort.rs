//! How many cases a property test runs, and from which seed.

use std::env;

use proptest::test_runner::{Config, RngSeed};

use crate::seeded_cases;

pub fn scaled_cases(usual: u32) -> Config {
    let factor: u32 = match env::var("CLINJUDGE_FUZZ") {
        Ok(factor) => factor.parse().expect("CLINJUDGE_FUZZ is a whole number"),
        Err(_) => 1,
    };
    Config { rng_seed: RngSeed::Fixed(factor.into()), ..seeded_cases(usual.saturating_mul(factor)) }
}
