//! How many calls this process can have in flight, over all endpoints. Each needs a file descriptor.

use super::route::{Routes, endpoints_of};
use crate::domain::notice::{Result, ensure, kinds};

/// A run has up to this many files open beside its connections.
const SPARE_FILES: u64 = 64;
/// A small run cannot fill its endpoints. Each of its jobs is taken to have this many calls in flight.
const CALLS_PER_JOB: u64 = 4;

/// The capacity of a run that has this many `jobs`.
pub fn capacity(routes: &Routes, jobs: usize) -> Result<usize> {
    let calls = total_concurrency(routes);
    let connections = calls.min(CALLS_PER_JOB * jobs as u64);
    allow_open_files(calls, connections)?;
    Ok(calls as usize)
}

pub fn worker_capacity(routes: &Routes) -> Result<usize> {
    let calls = total_concurrency(routes);
    allow_open_files(calls, calls)?;
    Ok(calls as usize)
}

fn total_concurrency(routes: &Routes) -> u64 {
    endpoints_of(routes).iter().map(|endpoint| u64::from(endpoint.settings.concurrency)).sum()
}

/// Asks the system for ample room for `calls`, and refuses if even `connections` do not fit.
fn allow_open_files(calls: u64, connections: u64) -> Result<()> {
    let allowed = rlimit::increase_nofile_limit(2 * calls + SPARE_FILES).unwrap_or(u64::MAX);
    let needed = connections + SPARE_FILES;
    ensure!(allowed >= needed, CapacityRefusal::TooFewOpenFiles { calls, needed, allowed });
    Ok(())
}

kinds! {
    enum CapacityRefusal {
        TooFewOpenFiles { calls: u64, needed: u64, allowed: u64 } => {
            en: "{calls} calls in flight need {needed} open files, and the limit is {allowed}; \
                 raise `ulimit -n` or lower concurrency",
            zh: "同时进行 {calls} 个调用需要打开 {needed} 个文件，而上限是 {allowed}；\
                 请提高 `ulimit -n` 或降低 concurrency",
        }
    }
}
