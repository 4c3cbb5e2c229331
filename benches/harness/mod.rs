//! What the benchmarks share: the tests' project folder and model server, and a way to run a Python peer.

#![allow(dead_code, reason = "each benchmark needs only a part")]

#[path = "../../tests/it/support/mod.rs"]
mod support;

use std::process::Command;
use std::time::Instant;

pub use project::Project;
#[allow(unused_imports, reason = "each benchmark needs only a part")]
pub use support::{project, server, service, valkey};

/// Runs a script of `benches/peers/` in the project, with the Python that `CLINJUDGE_PYTHON` names.
pub fn python(project: &Project, script: &str, arguments: &str) -> String {
    project.python(&format!("benches/peers/{script}"), arguments)
}

/// The median of three runs, in seconds.
pub fn seconds(mut work: impl FnMut(usize)) -> f64 {
    let mut times = [0, 1, 2].map(|round| {
        let start = Instant::now();
        work(round);
        start.elapsed().as_secs_f64()
    });
    times.sort_by(f64::total_cmp);
    times[1]
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

/// Runs the command in the project, under `benches/peers/measure.py`.
pub fn cost(project: &Project, command: Command) -> Cost {
    let mut measured = Command::new(Project::python_path());
    measured
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/measure.py"))
        .arg(command.get_program())
        .args(command.get_args());
    let output = measured
        .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .current_dir(project.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let [seconds, cpu_seconds, peak_mib] = serde_json::from_slice(&output.stdout).unwrap();
    Cost { seconds, cpu_seconds, peak_mib }
}

/// The median of three in each figure.
pub fn median_cost(project: &Project, command: impl Fn(usize) -> Command) -> Cost {
    let costs = [0, 1, 2].map(|round| cost(project, command(round)));
    let median = |figure: fn(Cost) -> f64| {
        let mut all = costs.map(figure);
        all.sort_by(f64::total_cmp);
        all[1]
    };
    Cost {
        seconds: median(|it| it.seconds),
        cpu_seconds: median(|it| it.cpu_seconds),
        peak_mib: median(|it| it.peak_mib),
    }
}

pub const WHOLE_EXAM: usize = 280_839;

/// `questions.json`, with as many different questions as CMB-Exam has.
pub fn write_whole_exam(project: &Project) {
    let questions = project::shared_json("data/cmb-exam/questions.json");
    let numbered = questions.as_array().unwrap().iter().cycle().zip(1..=WHOLE_EXAM).map(|(question, id)| {
        let mut question = question.clone();
        (question["id"], question["question"]) =
            (id.into(), format!("{id}. {}", question["question"].as_str().unwrap()).into());
        question
    });
    project.write("questions.json", serde_json::to_vec_pretty(&numbered.collect::<Vec<_>>()).unwrap());
}
