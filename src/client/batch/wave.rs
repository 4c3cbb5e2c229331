//! One wave: its formats are settled, its files are submitted, and all of them are followed to their end.

use futures_util::future::join_all;

use super::collector::Collector;
use super::following::Intent;
use super::messages::{BatchNews, BatchStop, blocked};
use super::stored::StoredBatch;
use super::taking_in::RunSoFar;
use crate::client::call::Call;
use crate::client::retry::{self, Conduct};
use crate::client::sent::SentCall;
use crate::client::stop::{Stop, StopReason};
use crate::domain::record::Outcome;

impl Collector {
    /// A batch would take a whole wave to show that a judge refuses a format. So each model's first call with a schema
    /// is made live. Returns the calls that are still without an outcome.
    pub async fn settle_formats(&self, mut calls: Vec<Call>) -> Vec<Call> {
        for call in &calls {
            let route = self.way_to(call.id.callee()).route;
            let is_settled = route.has_fixed_format() || route.learned().format_is_confirmed;
            if call.schema.is_none() || is_settled || self.caller.stop.is_raised() {
                continue;
            }
            let is_the_first = self.memory.lock().probed.insert(route.name.clone());
            if is_the_first {
                self.try_live(call).await;
            }
        }
        calls.retain(|call| self.recall(&call.id).is_none());
        calls
    }

    /// A failure neither counts nor stops the run, since a deployment for batches takes no live call.
    async fn try_live(&self, call: &Call) {
        let route = self.way_to(call.id.callee()).route;
        let own_stop = Stop::default();
        let note = self.caller.begin_note(call);
        let conduct = Conduct { note: note.as_ref(), ..Conduct::default() };
        let sending = retry::send(route, call, self.caller.budget.as_ref(), &own_stop, conduct);
        let is_accounted_for = match own_stop.following(&self.caller.stop, sending).await {
            Some(sent) if matches!(sent.outcome, Outcome::Reply(_)) => self.keep(call, sent, None),
            Some(sent) if sent.has_billed_failures() => {
                let SentCall { body, format, attempts, wasted, at_risk, .. } = sent;
                self.keep(call, SentCall { format, attempts, wasted, at_risk, ..SentCall::unfinished(body) }, None)
            }
            Some(_) | None => true,
        };
        if is_accounted_for && let Some(note) = &note {
            note.settle();
        }
    }

    /// It can be dropped at any moment. What was submitted before an error is still waited for.
    pub async fn send_a_wave(&self, calls: Vec<Call>, run: RunSoFar<'_>) -> Result<(), StopReason> {
        let mut batches = Vec::new();
        let mut submitted = Ok(());
        for file in self.pack(calls)? {
            match self.submit(file).await {
                Ok(batch) => batches.extend(batch),
                Err(reason) => {
                    if !batches.is_empty() {
                        self.tell(BatchNews::StopsAfterTheOthers { reason: reason.notice() });
                    }
                    submitted = Err(reason);
                    break;
                }
            }
        }
        let followed = self.follow_all(batches, Intent::Wait, run).await;
        submitted.and(followed)
    }

    /// Ends the batches that an earlier start, or a wave that was dropped, has left.
    pub async fn follow_the_stored(&self, intent: Intent, run: RunSoFar<'_>) -> Result<(), StopReason> {
        let mut batches = self.folder.batches().map_err(blocked)?;
        batches.retain(|batch| self.has_a_way_for(batch));
        self.follow_all(batches, intent, run).await
    }

    async fn follow_all(&self, batches: Vec<StoredBatch>, intent: Intent, run: RunSoFar<'_>) -> Result<(), StopReason> {
        let has_company = batches.len() > 1;
        let mut following = Vec::new();
        for batch in batches {
            following.push(async move {
                let followed = self.follow_in_time(batch, intent, run).await;
                if has_company && let Err(reason) = &followed {
                    self.tell(BatchNews::StopsAfterTheOthers { reason: reason.notice() });
                }
                followed
            });
        }
        join_all(following).await.into_iter().collect()
    }

    /// A run that is cancelled waits no longer for a batch than for any other call.
    async fn follow_in_time(&self, batch: StoredBatch, intent: Intent, run: RunSoFar<'_>) -> Result<(), StopReason> {
        if intent == Intent::Wait {
            return self.follow(batch, intent, run).await;
        }
        let deadline = self.way_to(&batch.model).route.endpoint.settings.deadline();
        let too_slow = blocked(BatchStop::StillCancelling { model: batch.model.clone() });
        tokio::time::timeout(deadline, self.follow(batch, intent, run)).await.unwrap_or(Err(too_slow))
    }
}
