//! A seeded campaign that mixes every fault. `CLINJUDGE_ROUNDS` makes it longer, and `CLINJUDGE_ROUND` plays one again.

mod dice;
mod faults;
mod journal;
mod lab;
mod mishaps;
mod round;

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, OnceLock};

use dice::Dice;
use faults::FAULTS;
use lab::WORKLOADS;
use round::{CleanRun, Round};

/// In so many rounds each workload meets each fault once, and is run with and without a budget.
const ROUNDS_IN_A_CYCLE: usize = 2 * WORKLOADS.len();
/// Rounds mostly wait, so several share the machine.
const ROUNDS_AT_ONCE: usize = 8;

fn round_numbered(number: usize) -> Round {
    let workload = number % WORKLOADS.len();
    let cycle = number / ROUNDS_IN_A_CYCLE;
    let is_in_the_first_half = number % ROUNDS_IN_A_CYCLE < WORKLOADS.len();

    let mut faults = FAULTS;
    let shuffle = Dice::of_round(cycle * ROUNDS_IN_A_CYCLE + workload);
    faults.sort_by_key(|fault| shuffle.roll("order", *fault as usize));
    let (first_half, second_half) = faults.split_at(FAULTS.len() / 2);
    Round {
        workload: WORKLOADS[workload],
        faults: if is_in_the_first_half { first_half.to_vec() } else { second_half.to_vec() },
        has_a_budget: is_in_the_first_half,
        dice: Dice::of_round(number),
    }
}

fn rounds_to_play() -> Range<usize> {
    let variable = |name| std::env::var(name).ok().map(|text| text.parse::<usize>().unwrap());
    match variable("CLINJUDGE_ROUND") {
        Some(number) => number..number + 1,
        None => 0..variable("CLINJUDGE_ROUNDS").unwrap_or(ROUNDS_IN_A_CYCLE),
    }
}

#[test]
fn under_mixed_faults_no_call_is_lost_or_paid_twice_and_the_scores_are_those_of_a_clean_run() {
    let clean_runs = WORKLOADS.map(|_| OnceLock::new());
    let to_play = Mutex::new(rounds_to_play());
    let next_number = || to_play.lock().unwrap().next();
    let failed = Mutex::new(Vec::new());
    let play_rounds = || {
        while let Some(number) = next_number() {
            let round = round_numbered(number);
            let clean = clean_runs[round.workload as usize].get_or_init(|| CleanRun::of(round.workload));
            if let Err(failure) = panic::catch_unwind(AssertUnwindSafe(|| round.play(clean))) {
                let message = failure.downcast_ref::<String>().map_or("see above", String::as_str);
                failed.lock().unwrap().push(format!("round {number}, {round:?}: {message}"));
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..ROUNDS_AT_ONCE {
            scope.spawn(play_rounds);
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "{} rounds failed:\n\n{}", failed.len(), failed.join("\n\n"));
}
