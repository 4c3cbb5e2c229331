//! Grades language models' clinical answers: multi-turn cases, a judge model, honest intervals and an HTML report.
//!
//! [`Evaluation`] is the job of `clinjudge run` and `clinjudge grade`, with the same config, cache and run folder.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let out = tempfile::tempdir()?;
//! let results = clinjudge::Evaluation::grade("cmb-clin", "examples/demo/cases.json", ["examples/demo/answers.jsonl"])
//!     .judge("lexical")
//!     .out(out.path())
//!     .execute()
//!     .await?;
//!
//! assert!(results.is_complete());
//! assert!(results.value("thorough", "completeness") > results.value("careless", "completeness"));
//! # Ok(())
//! # }
//! ```

// Each folder uses only those above it. The first six have no files, network, clock or async.
mod text;

mod stats;

mod domain;

mod grading;

mod analysis;

mod output;

mod input;

mod settings;

mod store;

mod client;

mod run;

mod rating;

mod commands;

// The front ends.
mod api;
mod cli;
mod server;

pub use api::{Error, Evaluation, Results};
#[doc(hidden)]
pub use cli::main as command_line;

#[cfg(test)]
mod fuzz;

/// Property tests draw the same inputs on every run, so that CI cannot fail by chance.
#[cfg(test)]
fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
