//! How many calls this process can have in flight.

use indexmap::IndexMap;

use super::pool::Routes;
use crate::domain::notice::{Result, bail};

/// Files that a run has open beside its connections.
const SPARE_FILES: u64 = 64;

/// How many calls can be in flight, over all endpoints. Each needs a file descriptor.
pub fn capacity(routes: &Routes, jobs: usize) -> Result<usize> {
    let links: IndexMap<&str, u32> = routes.values().map(|it| (&*it.link.name, it.link.settings.concurrency)).collect();
    let calls = links.values().map(|&calls| u64::from(calls)).sum::<u64>();
    let allowed = rlimit::increase_nofile_limit(2 * calls + SPARE_FILES).unwrap_or(u64::MAX);
    let needed = calls.min(4 * jobs as u64) + SPARE_FILES;
    if allowed < needed {
        bail!(
            "{calls} calls in flight need {needed} open files, and the limit is {allowed}; raise `ulimit -n` or lower concurrency"
        );
    }
    Ok(calls as usize)
}
