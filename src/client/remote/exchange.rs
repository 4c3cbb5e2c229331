//! Puts one call on the queue and waits for its result, or takes it back if the run stops.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::oneshot;

use super::compatibility::{fingerprint, hashed_settings};
use super::payloads::QueuedCall;
use super::queued_run::{QueuedRun, WaitingCall};
use crate::client::call::Call;
use crate::client::call_notes::CallNote;
use crate::client::queue::{Priority, QueuedResult, STREAM_START, Ticket, call_stream, persistently};
use crate::client::stop::Stop;
use crate::domain::model::Model;
use crate::text::digest;

const CALL_NAME_LENGTH: usize = 32;
const WITHDRAW_EVERY: Duration = Duration::from_millis(500);

pub struct ArrivedResult {
    pub result: QueuedResult,
    /// Whether an earlier start of the run had asked for it.
    pub is_early: bool,
}

/// Returns `None` if the run stops before a worker has begun the call, or while no worker is there to end it.
pub async fn exchange(
    run: &QueuedRun,
    queued: &QueuedCall,
    model: &Model,
    note: Option<&CallNote<'_>>,
    stop: &Stop,
) -> Option<ArrivedResult> {
    let model_name = queued.call.id.callee();
    let ticket = ticket_for(run, &queued.call, model);
    let payload: Arc<str> = json!(queued).to_string().into();
    let (sender, mut receiver) = oneshot::channel();
    {
        let mut calls = run.calls.lock();
        if let Some(result) = calls.early_results.remove(&ticket.call_name) {
            return Some(ArrivedResult { result, is_early: true });
        }
        if stop.is_raised() {
            return None;
        }
        calls.models.entry(model_name.to_owned()).or_insert_with(|| hashed_settings(model));
        let waiting = WaitingCall {
            ticket: ticket.clone(),
            model: model_name.to_owned(),
            payload: payload_for_a_second_time(queued, &payload),
            is_published: false,
            stop: stop.clone(),
            result: sender,
        };
        calls.waiting.insert(ticket.call_name.clone(), waiting);
    }

    let publish_and_wait = async {
        publish(run, &ticket, &payload).await;
        (&mut receiver).await.ok()
    };
    let result = match stop.unless(publish_and_wait).await {
        Some(received) => received?,
        None => withdraw(run, &ticket, receiver, note).await?,
    };
    Some(ArrivedResult { result, is_early: false })
}

/// Hands each result to the call that waits for it, for as long as the run lives.
pub async fn receive_results(run: Arc<QueuedRun>) {
    let queue = run.queue.for_waiting().await;
    let mut last_entry = STREAM_START.to_owned();
    loop {
        let results = persistently(|| queue.results(&run.name, &last_entry)).await;
        for result in results {
            last_entry.clone_from(&result.entry);
            let mut calls = run.calls.lock();
            if let Some(waiting) = calls.waiting.remove(&result.call_name) {
                _ = waiting.result.send(result);
            } else {
                calls.early_results.insert(result.call_name.clone(), result);
            }
        }
    }
}

fn payload_for_a_second_time(queued: &QueuedCall, first: &Arc<str>) -> Arc<str> {
    if queued.may_be_sent_twice() {
        return first.clone();
    }
    json!(QueuedCall { is_queued_again: true, ..queued.clone() }).to_string().into()
}

fn ticket_for(run: &QueuedRun, call: &Call, model: &Model) -> Ticket {
    // Single requests share a run, and two equal ones must not share a name.
    // Nor may a conversation that is started again find the result of an earlier session.
    let is_unique = run.priority == Priority::Urgent || call.turn.is_some();
    let nonce = is_unique.then(rand::random::<u64>);
    let mut call_name = digest::of_json(&(&call.id, &call.cache_key, nonce));
    call_name.truncate(CALL_NAME_LENGTH);
    let stream = call_stream(&fingerprint(call.id.callee(), model), run.priority);
    Ticket { stream, run: run.name.clone(), call_name }
}

async fn publish(run: &QueuedRun, ticket: &Ticket, payload: &str) {
    let try_once = || async {
        let published = run.queue.publish(ticket, payload).await;
        if let Err(problem) = &published {
            run.calls.lock().publishing_problem = Some(problem.clone());
        }
        published
    };
    persistently(try_once).await;
    if let Some(waiting) = run.calls.lock().waiting.get_mut(&ticket.call_name) {
        waiting.is_published = true;
    }
}

/// Returns the result if a worker had begun the call. A draining worker may yet hand the call back, so withdrawing is
/// tried until one or the other happens.
async fn withdraw(
    run: &QueuedRun,
    ticket: &Ticket,
    mut receiver: oneshot::Receiver<QueuedResult>,
    note: Option<&CallNote<'_>>,
) -> Option<QueuedResult> {
    let is_withdrawn = loop {
        match run.queue.withdraw(ticket).await {
            Ok(true) => break true,
            Ok(false) => {}
            Err(_) => break false,
        }
        match tokio::time::timeout(WITHDRAW_EVERY, &mut receiver).await {
            Ok(Ok(result)) => return Some(result),
            Ok(Err(_)) => break false,
            Err(_) => {}
        }
    };
    run.calls.lock().waiting.remove(&ticket.call_name);
    let result = receiver.try_recv().ok();
    let may_yet_be_billed = result.is_none() && !is_withdrawn;
    if may_yet_be_billed && let Some(note) = note {
        note.leave_open();
    }
    result
}
