//! What the benchmarks share: the tests' project folder and model server, and a way to run a Python peer.

#![allow(dead_code, reason = "each benchmark needs only a part")]

#[path = "../../tests/it/support/mod.rs"]
mod support;

use std::process::Command;
use std::time::Instant;

use json::{list, text};
pub use project::Project;
use serde_json::json;
#[allow(unused_imports, reason = "each benchmark needs only a part")]
pub use support::{json, project, server, service, valkey};

/// Runs a script of `benches/peers/` in the project, with the Python that `CLINJUDGE_PYTHON` names.
pub fn python(project: &Project, script: &str, arguments: &str) -> String {
    project.python(&format!("benches/peers/{script}"), arguments)
}

fn median(mut figures: [f64; 3]) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[1]
}

/// The median time of three rounds. `work` is given the number of the round.
pub fn seconds<T>(mut work: impl FnMut(usize) -> T) -> f64 {
    median([0, 1, 2].map(|round| {
        let start = Instant::now();
        work(round);
        start.elapsed().as_secs_f64()
    }))
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

/// Runs the command in the project, under `benches/peers/measure.py`.
pub fn cost(project: &Project, command: Command) -> Cost {
    let mut measured = project.program(Project::python_path());
    measured.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/measure.py"));
    measured.arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        if let Some(value) = value {
            measured.env(name, value);
        }
    }
    let output = measured.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let [seconds, cpu_seconds, peak_mib] = serde_json::from_slice(&output.stdout).unwrap();
    Cost { seconds, cpu_seconds, peak_mib }
}

/// The median of three in each figure.
pub fn median_cost(project: &Project, command: impl Fn(usize) -> Command) -> Cost {
    let costs = [0, 1, 2].map(|round| cost(project, command(round)));
    Cost {
        seconds: median(costs.map(|cost| cost.seconds)),
        cpu_seconds: median(costs.map(|cost| cost.cpu_seconds)),
        peak_mib: median(costs.map(|cost| cost.peak_mib)),
    }
}

pub const WHOLE_EXAM: usize = 280_839;

/// Writes `questions.json`, with as many different questions as CMB-Exam has.
pub fn write_whole_exam(project: &Project) {
    let sample = project::shared_json("data/cmb-exam/questions.json");
    let mut questions = Vec::new();
    for (id, original) in (1..=WHOLE_EXAM).zip(list(&sample).iter().cycle()) {
        let mut question = original.clone();
        question["id"] = json!(id);
        question["question"] = json!(format!("{id}. {}", text(&original["question"])));
        questions.push(question);
    }
    project.write("questions.json", serde_json::to_vec_pretty(&questions).unwrap());
}
