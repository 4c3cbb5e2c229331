//! What the benchmarks share: the tests' project folder and model server, and a way to run a Python peer.

#![allow(dead_code, reason = "each benchmark needs only a part")]

#[path = "../../tests/it/project.rs"]
pub mod project;
#[path = "../../tests/it/server.rs"]
pub mod server;

use std::time::Instant;

pub use project::Project;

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
