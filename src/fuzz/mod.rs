//! Seeded property tests that feed mutated and arbitrary input to everything that reads what we did not write.
//!
//! `CLINJUDGE_FUZZ=100 cargo test --lib fuzz::` runs a hundred times the cases, from a seed of 100.

mod effort;
mod files;
mod mutation;
mod packed_files;
mod replies;
mod rows;
mod support;
