//! What goes on beside a run on a queue: taking in results, and keeping an eye on the workers and the server.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::Instant;

use super::{Desk, wire};
use crate::client::event::Event;
use crate::client::queue::{Unavailable, persistently};
use crate::client::stop::StopReason;

const LOOK_EVERY: Duration = Duration::from_millis(400);
/// Workers that start together with the run need a moment to be seen.
const GRACE: Duration = Duration::from_secs(2);
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);

pub async fn results(desk: Arc<Desk>) {
    let (queue, mut after) = (desk.queue.for_waiting().await, "0".to_owned());
    loop {
        for finished in persistently(|| queue.results(&desk.run, &after)).await {
            after.clone_from(&finished.entry);
            let mut state = desk.state();
            match state.waiting.remove(&finished.job) {
                Some(waiter) => _ = waiter.result.send(finished),
                None => _ = state.early.insert(finished.job.clone(), finished),
            }
        }
    }
}

#[derive(Default)]
struct Watch {
    said: FxHashSet<String>,
    /// By model, since when it has been without a worker.
    unserved: FxHashMap<String, Instant>,
}

pub async fn workers(desk: Arc<Desk>) {
    let (mut watch, mut lost_since) = (Watch::default(), None::<Instant>);
    loop {
        match watch.look(&desk).await {
            Ok(()) if lost_since.take().is_some() => {
                (desk.listener)(Event::Notice(format!("The queue at {} is back.", desk.queue.name).into()))
            }
            Ok(()) => {}
            Err(problem) => {
                let problem = format!("the queue at {} cannot be used: {problem}", desk.queue.name);
                if lost_since.is_none() {
                    (desk.listener)(Event::Warning(format!("{problem}; waiting for it").into()));
                }
                // After a restart the workers need their time to come back.
                watch.unserved.clear();
                if lost_since.get_or_insert_with(Instant::now).elapsed() > LONGEST_OUTAGE {
                    give_up(&desk, None, &StopReason::Blocked(problem.into()));
                }
            }
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

/// Stops whoever waits for the model, or for any. A call whose run has stopped already is let go.
fn give_up(desk: &Desk, model: Option<&str>, reason: &StopReason) {
    let mut state = desk.state();
    let is_hit = |waiter: &super::Waiter| model.is_none_or(|model| waiter.model == model);
    let stops: Vec<_> = state.waiting.values().filter(|it| is_hit(it)).map(|it| it.stop.clone()).collect();
    state.waiting.retain(|_, waiter| !(is_hit(waiter) && waiter.stop.is_raised()));
    stops.iter().for_each(|stop| stop.raise(reason.clone()));
}

impl Watch {
    async fn look(&mut self, desk: &Desk) -> Result<(), Unavailable> {
        desk.state().refusal.take().map_or(Ok(()), Err)?;
        let workers = desk.queue.workers().await?;
        let models = desk.state().models.clone();
        let serves = |worker: &&_| {
            models.is_empty() || models.iter().any(|(name, own)| wire::admits(worker, name, own) == Some(Ok(())))
        };
        desk.capacity
            .store(workers.iter().filter(serves).map(|it| it.capacity).sum::<usize>().clamp(8, 1 << 20), Relaxed);
        for (name, own) in &models {
            let verdicts: Vec<_> =
                workers.iter().filter_map(|worker| Some((&worker.name, wire::admits(worker, name, own)?))).collect();
            let mut refusals = String::new();
            for (worker, why) in verdicts.iter().filter_map(|(worker, verdict)| Some((worker, verdict.as_ref().err()?)))
            {
                let refusal = format!("worker {worker} is refused: {why}");
                refusals = format!(" ({refusal})");
                if self.say_once(desk, refusal) {
                    desk.queue.refuse(worker, why).await?;
                }
            }
            if verdicts.iter().any(|(_, verdict)| verdict.is_ok())
                || desk.state().waiting.values().all(|it| it.model != *name)
            {
                self.unserved.remove(name);
                continue;
            }
            let missing = format!(
                "no worker serves the model {name}{refusals}; start `clinjudge worker --queue ...` with a config that has [models.{name}]"
            );
            let waited = self.unserved.entry(name.clone()).or_insert_with(Instant::now).elapsed();
            if waited > desk.patience {
                give_up(desk, Some(name), &StopReason::Misconfigured(missing.into()));
            } else if waited > GRACE {
                self.say_once(desk, missing);
            }
        }
        refill(desk).await
    }

    fn say_once(&mut self, desk: &Desk, warning: String) -> bool {
        let is_new = self.said.insert(warning.clone());
        if is_new {
            (desk.listener)(Event::Warning(warning.into()));
        }
        is_new
    }
}

/// Publishes again what the server has lost. Finished calls are in the journal, so only those in flight can be.
async fn refill(desk: &Desk) -> Result<(), Unavailable> {
    let published: Vec<String> =
        desk.state().waiting.iter().filter(|(_, it)| it.is_published).map(|(job, _)| job.clone()).collect();
    if published.is_empty() {
        return Ok(());
    }
    let known = desk.queue.jobs_in_flight(&desk.run).await?;
    for job in published.iter().filter(|job| !known.contains(*job)) {
        let lost = desk
            .state()
            .waiting
            .get(job)
            .filter(|it| !it.stop.is_raised())
            .map(|it| (it.ticket.clone(), it.payload.clone()));
        if let Some((ticket, payload)) = lost {
            desk.queue.publish(&ticket, &payload).await?;
        }
    }
    Ok(())
}
