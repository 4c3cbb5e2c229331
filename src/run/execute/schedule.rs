//! Keeps enough jobs under way to fill every endpoint, and no more, however large the run.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;

use super::executor::{Executor, Supplier};
use crate::client::stop::{Stop, StopReason};
use crate::domain::notice::Result;

/// A power cut loses at most this much of the journal.
const SYNC_EVERY: Duration = Duration::from_secs(1);

pub async fn run_jobs(executor: &Arc<Executor>, capacity: impl Fn() -> usize, stop: &Stop) -> Result<()> {
    let mut waiting = 0..executor.plan.job_count();
    let mut running = JoinSet::new();
    let mut syncing = JoinSet::new();
    let mut ticks = tokio::time::interval(SYNC_EVERY);
    loop {
        // Twice the slots, so that a slot has a taker while some jobs back off or wait for another endpoint.
        while running.len() < 2 * capacity().max(1) && !stop.is_raised() {
            let Some(index) = waiting.next() else { break };
            let executor = executor.clone();
            running.spawn(async move { executor.execute(executor.plan.job(index)).await });
        }
        tokio::select! {
            finished = running.join_next() => match finished {
                None => break,
                Some(Ok(Ok(()))) => {}
                Some(Ok(Err(error))) => stop.raise(StopReason::Misconfigured(format!("a prompt cannot be filled in: {error:#}").into())),
                Some(Err(defect)) => stop.raise(StopReason::Blocked(format!("a job ended unexpectedly: {defect}").into())),
            },
            _ = ticks.tick() => {
                if syncing.is_empty() || syncing.try_join_next().is_some() {
                    syncing.spawn_blocking(sync(executor.clone()));
                }
            }
        }
    }
    syncing.spawn_blocking(sync(executor.clone()));
    while let Some(synced) = syncing.join_next().await {
        synced?;
    }
    Ok(())
}

fn sync(executor: Arc<Executor>) -> impl FnOnce() + Send {
    move || {
        if let Supplier::Live(caller) = &executor.supplier {
            caller.sync();
        }
    }
}
