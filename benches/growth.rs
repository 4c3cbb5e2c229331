//! Runs every command at a usual size and at ten times that, and then tries each limit under a cap of 2 GiB.
//!
//! Arguments choose the parts whose names they begin, as in `cargo bench --bench growth -- turns limits`.

mod harness;

mod growth {
    pub mod axes;
    pub mod inputs;
    pub mod limits;
    pub mod measuring;
    pub mod models;
}

use std::process::ExitCode;

use growth::axes::{AXES, Axis};
use growth::limits;
use growth::measuring::{Bench, Step};

const TIMES: usize = 10;
const HIGHEST_RATIO: f64 = 12.0;

fn main() -> ExitCode {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|start| name.starts_with(start));
    let mut misses = Vec::new();
    for axis in AXES.iter().filter(|axis| is_chosen(axis.name)) {
        misses.extend(compare_sizes(axis));
    }
    if is_chosen("limits") {
        misses.extend(limits::try_all());
    }
    println!("\n{} missed", misses.len());
    for miss in &misses {
        println!("  {miss}");
    }
    if misses.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn steps_at(axis: &Axis, size: usize) -> Vec<Step> {
    let mut bench = Bench::new();
    (axis.commands)(&mut bench, size);
    bench.steps
}

/// Prints the figures, and gives the commands that grow too fast.
fn compare_sizes(axis: &Axis) -> Vec<String> {
    println!("\n{}: {} and {}", axis.name, axis.usual, axis.usual * TIMES);
    let mut misses = Vec::new();
    for (usual, large) in steps_at(axis, axis.usual).iter().zip(steps_at(axis, axis.usual * TIMES)) {
        let (name, seconds) = (&large.name, large.cost.cpu_seconds);
        let ratio = seconds / usual.cost.cpu_seconds;
        print!("  {name:<34} {:>6.2} s {seconds:>7.2} s {ratio:>6.1} times", usual.cost.cpu_seconds);
        print!(" {:>5.0} MiB", large.cost.peak_mib);

        let growth_of_work = large.work.amount as f64 / usual.work.amount.max(1) as f64;
        let allowed = HIGHEST_RATIO * (growth_of_work / TIMES as f64).max(1.0);
        if growth_of_work > HIGHEST_RATIO {
            print!(", for {growth_of_work:.0} times the {}", large.work.of_what);
        }
        println!();
        if ratio > allowed {
            misses.push(format!("{}, {name}: {ratio:.1} times", axis.name));
        }
    }
    misses
}
