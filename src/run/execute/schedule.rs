//! Keeps enough jobs under way to fill every endpoint, and no more, however large the run.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::{JoinError, JoinSet};

use super::executor::Executor;
use super::waiting_jobs::WaitingJobs;
use crate::client::stop::{Stop, StopReason};
use crate::domain::notice::{Refusal, Result, kinds};

/// A power cut loses at most this much of the journal.
const SYNC_EVERY: Duration = Duration::from_secs(1);

/// A slot needs a taker also while some jobs back off, or wait for another endpoint.
const JOBS_FOR_EACH_SLOT: usize = 2;

/// `slots` is asked again and again, since workers come and go.
pub async fn run_jobs(executor: &Arc<Executor>, slots: impl Fn() -> usize, stop: &Stop) -> Result<()> {
    let mut waiting = WaitingJobs::new(&executor.plan);
    let mut running = JoinSet::new();
    let mut syncing = JoinSet::new();
    let mut ticks = tokio::time::interval(SYNC_EVERY);
    loop {
        for index in jobs_to_begin(&mut waiting, executor, running.len(), slots(), stop) {
            let executor = executor.clone();
            running.spawn(async move { executor.execute(executor.plan.job(index)).await });
        }
        tokio::select! {
            finished = running.join_next() => match finished {
                Some(outcome) => stop_if_it_failed(outcome, stop),
                None => break,
            },
            _ = ticks.tick() => {
                let is_idle = syncing.is_empty() || syncing.try_join_next().is_some();
                if is_idle {
                    start_a_sync(&mut syncing, executor);
                }
            }
        }
    }
    start_a_sync(&mut syncing, executor);
    while let Some(synced) = syncing.join_next().await {
        synced.map_err(Refusal::from_defect)?;
    }
    Ok(())
}

fn jobs_to_begin(
    waiting: &mut WaitingJobs,
    executor: &Executor,
    running: usize,
    slots: usize,
    stop: &Stop,
) -> Vec<usize> {
    if stop.is_raised() {
        return Vec::new();
    }
    if let Some(caller) = executor.supplier.caller()
        && let Some(doubted) = caller.breaker.doubted()
    {
        // Any job under way may yet bring the reply that ends the doubt.
        return if running > 0 { Vec::new() } else { waiting.try_or_give_up(doubted, &caller.breaker, stop) };
    }
    let wanted = JOBS_FOR_EACH_SLOT * slots.max(1);
    waiting.in_order(wanted.saturating_sub(running))
}

fn stop_if_it_failed(outcome: Result<Result<()>, JoinError>, stop: &Stop) {
    match outcome {
        Ok(Ok(())) => {}
        Ok(Err(cause)) => stop.raise(StopReason::Misconfigured(JobFailure::UnfilledPrompt { cause }.into())),
        Err(defect) => stop.raise(StopReason::Blocked(JobFailure::Defect { cause: defect.to_string() }.into())),
    }
}

fn start_a_sync(syncing: &mut JoinSet<()>, executor: &Arc<Executor>) {
    let executor = executor.clone();
    syncing.spawn_blocking(move || {
        if let Some(caller) = executor.supplier.caller() {
            caller.sync();
        }
    });
}

kinds! {
    enum JobFailure {
        UnfilledPrompt { cause: Refusal } => {
            en: "a prompt cannot be filled in: {cause}",
            zh: "无法填写提示词：{cause}",
        }
        Defect { cause: String } => {
            en: "a job ended unexpectedly: {cause}",
            zh: "一项作业意外结束：{cause}",
        }
    }
}
