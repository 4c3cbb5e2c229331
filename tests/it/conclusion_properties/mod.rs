//! Seeded runs, whose conclusions and first screens are held to a second calculation.
//!
//! That calculation follows the manual (results, conclusions, comparing, agreement), and sees only what a user sees.
//! Keep it so: where it and the product differ, the manual decides. `CLINJUDGE_SEEDS=17..18` plays other seeds.

mod corruptions;
mod coverage;
mod dice;
mod documents;
mod expected;
mod first_screen;
mod generator;
mod mock_models;
mod outputs;
mod scenario;

use std::ops::Range;
use std::thread;

use coverage::Coverage;
use expected::Expected;
use expected::leaderboard::{Leaderboard, PlayedRun, leaderboards};
use first_screen::words::Words;
use outputs::{Outputs, Session};
use parking_lot::Mutex;
use scenario::Scenario;

const SEEDS: Range<usize> = 0..315;
const SEEDS_AT_ONCE: usize = 4;

#[test]
fn every_conclusion_and_count_follows_from_the_items() {
    let coverage = &Mutex::new(Coverage::default());
    let seeds: Vec<usize> = chosen_seeds().unwrap_or(SEEDS).collect();
    let mut failed_seeds = Vec::new();
    for batch in seeds.chunks(SEEDS_AT_ONCE) {
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for &seed in batch {
                // A panic's message begins with its thread's name.
                let builder = thread::Builder::new().name(format!("seed {seed}"));
                threads.push(builder.spawn_scoped(scope, move || play_and_check(seed, coverage)).unwrap());
            }
            for (seed, thread) in batch.iter().zip(threads) {
                if thread.join().is_err() {
                    failed_seeds.push(seed);
                }
            }
        });
    }
    println!("{:#?}", coverage.lock());
    assert!(failed_seeds.is_empty(), "these seeds failed: {failed_seeds:?}");
    if chosen_seeds().is_none() {
        coverage.lock().assert_is_enough();
    }
}

fn chosen_seeds() -> Option<Range<usize>> {
    let range = std::env::var("CLINJUDGE_SEEDS").ok()?;
    let (first, end) = range.split_once("..").expect("CLINJUDGE_SEEDS is a range such as 17..18");
    Some(first.parse().unwrap()..end.parse().unwrap())
}

fn play_and_check(seed: usize, coverage: &Mutex<Coverage>) {
    let scenario = generator::draw(seed);
    let session = Session::start(&scenario);
    let outputs = session.play(&scenario);
    let boards = boards_of(&scenario, &outputs);
    let expected = Expected::of(&boards);
    coverage.lock().add(&scenario, &expected);

    // Every conclusion is held to our own paired test. A third of the reports is enough to hold that to `compare`.
    if seed.is_multiple_of(3)
        && let Some(contest) = expected.contests.iter().find(|contest| contest.can_be_compared())
    {
        documents::check_comparison(&session.compare(&contest.folders), contest);
        coverage.lock().count("comparison");
    }
    check(&scenario, &outputs);
}

fn boards_of<'a>(scenario: &'a Scenario, outputs: &'a Outputs) -> Vec<Leaderboard<'a>> {
    leaderboards(&played_runs(scenario, outputs))
}

fn played_runs<'a>(scenario: &'a Scenario, outputs: &'a Outputs) -> Vec<PlayedRun<'a>> {
    scenario.runs.iter().zip(&outputs.runs).map(|(plan, outputs)| PlayedRun { plan, outputs }).collect()
}

fn check(scenario: &Scenario, outputs: &Outputs) {
    for run in played_runs(scenario, outputs) {
        documents::check_summary(run);
    }
    let boards = boards_of(scenario, outputs);
    let expected = Expected::of(&boards);
    documents::check_report(&outputs.report, &expected);
    first_screen::check(outputs, &expected, Words::of(scenario.language));
}
