//! Calls, tokens, cost and latency, counted from the records.

use indexmap::IndexMap;
use serde::Serialize;

use super::failures::is_to_a_former_model;
use crate::domain::call_id::CallKind;
use crate::domain::chat::Usage;
use crate::domain::consultation::Simulator;
use crate::domain::manifest::Manifest;
use crate::domain::record::{Outcome, Reason, Record, Records};
use crate::domain::serde_defaults::is_zero;
use crate::stats::quantile;

/// Only a prompt that is estimated at more tokens than this is suspected of being cut.
const LONG_PROMPT_TOKENS: u64 = 1000;

/// What the latest start of a run did.
#[derive(Debug, Serialize)]
pub struct CallCounts {
    pub sent: usize,
    /// The calls that were taken from the cache, or kept from an earlier start.
    pub cached: usize,
    /// The requests beyond the first of each call that was sent.
    pub retries: u32,
    pub failed: usize,
    /// The calls beside `sent` that were tried, and that the run's stop left without an outcome.
    #[serde(skip_serializing_if = "is_zero")]
    pub unfinished: usize,
    /// The money paid by all starts of the run. It is `None` if a model that was called has no prices.
    pub spent: Option<f64>,
    /// The most that may have been billed beside `spent`, for calls whose replies never came.
    #[serde(skip_serializing_if = "is_zero")]
    pub at_risk: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<String>,
}

/// What one model's answers and their verdicts took, whenever they were first paid for.
#[derive(Debug, Serialize)]
pub struct Spending {
    pub candidate: Option<Tally>,
    pub judge: Option<Tally>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extractor: Option<Tally>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patient: Option<Tally>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub examiner: Option<Tally>,
}

#[derive(Debug, Serialize)]
pub struct Tally {
    pub calls: usize,
    /// Those of the calls that were answered in batches.
    #[serde(skip_serializing_if = "is_zero")]
    pub batched: usize,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    /// The calls whose server reported no usage, so that their tokens are our estimate.
    pub estimated: usize,
    pub cost: Option<f64>,
    pub latency_median_s: Option<f64>,
    pub latency_p95_s: Option<f64>,
}

pub fn call_counts(manifest: &Manifest, records: &Records) -> CallCounts {
    let mut current = paid(records).filter(|record| !is_to_a_former_model(manifest, record));
    let spent = current.try_fold(0.0, |sum, record| Some(sum + cost(manifest, record, record.usage())?));
    let currency = manifest.currency.clone();
    let mut counts =
        CallCounts { sent: 0, cached: 0, retries: 0, failed: 0, unfinished: 0, spent, at_risk: 0.0, currency };
    for record in records.all() {
        let was_sent_now = is_of_the_latest_start(manifest, record) && !record.is_cached();
        if was_sent_now && is_unfinished(record) {
            counts.unfinished += 1;
        } else if was_sent_now {
            counts.sent += 1;
            counts.retries += record.attempts - 1;
            if record.reply().is_none() {
                counts.failed += 1;
            }
        } else if record.is_final() {
            counts.cached += 1;
        }
    }
    counts
}

/// All that the run folder is known to have paid for.
pub(super) fn spent(manifest: &Manifest, records: &Records) -> f64 {
    paid(records).filter_map(|record| cost(manifest, record, record.usage())).sum()
}

/// Whether the latest start got any reply that it may have to pay for.
pub fn has_spent(manifest: &Manifest, records: &Records) -> bool {
    paid(records).any(|record| is_of_the_latest_start(manifest, record) && record.is_final())
}

pub fn spending(manifest: &Manifest, records: &Records, task: &str, model: &str) -> Spending {
    let own = records.all().iter().filter(|record| record.call.candidate() == Some(model) && record.call.task == *task);
    let mut answers = Vec::new();
    let mut verdicts = Vec::new();
    let mut extractions = Vec::new();
    let mut patients_replies = Vec::new();
    let mut orders = Vec::new();
    for record in own {
        match record.call.kind {
            CallKind::Answer { .. } => answers.push(record),
            CallKind::Verdict { .. } | CallKind::Split { .. } => verdicts.push(record),
            CallKind::Extraction { .. } if is_to_a_former_model(manifest, record) => {}
            CallKind::Extraction { .. } => extractions.push(record),
            CallKind::Simulation { role: Simulator::Patient, .. } => patients_replies.push(record),
            CallKind::Simulation { role: Simulator::Examiner, .. } => orders.push(record),
        }
    }
    Spending {
        candidate: tally(manifest, &answers),
        judge: tally(manifest, &verdicts),
        extractor: tally(manifest, &extractions),
        patient: tally(manifest, &patients_replies),
        examiner: tally(manifest, &orders),
    }
}

/// For each model, the number of calls whose prompt the server seems to have cut, as Ollama does without a word.
pub fn shortened_prompts(records: &Records) -> IndexMap<&str, usize> {
    let mut counts = IndexMap::new();
    for record in records.all() {
        let Some(reported) = record.reply().and_then(|reply| reply.usage) else { continue };
        // No tokeniser is twice as thrifty as our estimate.
        if record.prompt_estimate > LONG_PROMPT_TOKENS && reported.prompt_tokens < record.prompt_estimate / 2 {
            *counts.entry(record.call.callee()).or_default() += 1;
        }
    }
    counts
}

fn is_of_the_latest_start(manifest: &Manifest, record: &Record) -> bool {
    record.start as usize == manifest.starts.len()
}

/// Such a record only keeps what the attempts before a stop may have cost.
fn is_unfinished(record: &Record) -> bool {
    record.batch.is_none() && matches!(&record.outcome, Outcome::Failure(failure) if failure.reason == Reason::NotRun)
}

fn paid(records: &Records) -> impl Iterator<Item = &Record> {
    records.all().iter().filter(|record| !record.is_cached())
}

/// The price of `usage` with the model that the record's call went to. Returns `None` if that has no prices.
pub(super) fn cost(manifest: &Manifest, record: &Record, usage: Usage) -> Option<f64> {
    let price = manifest.models.get(record.call.callee())?.price?;
    let rate = record.batch.as_ref().map_or(1.0, |batch| batch.rate);
    Some(rate * price.of(usage))
}

fn tally(manifest: &Manifest, records: &[&Record]) -> Option<Tally> {
    if records.is_empty() {
        return None;
    }
    let mut estimated = 0;
    let mut latencies_s = Vec::new();
    for record in records {
        let Some(reply) = record.reply() else { continue };
        latencies_s.push(record.latency_ms as f64 / 1000.0);
        if reply.usage.is_none() {
            estimated += 1;
        }
    }
    let batched = records.iter().filter(|record| record.batch.is_some()).count();
    if batched > 0 {
        // A line of a batch has no latency, and the few live calls beside it cannot speak for all.
        latencies_s.clear();
    }
    let mut latency_at = |share| if latencies_s.is_empty() { None } else { Some(quantile(&mut latencies_s, share)) };
    Some(Tally {
        calls: records.iter().filter(|record| !is_unfinished(record)).count(),
        batched,
        prompt_tokens: records.iter().map(|record| record.usage().prompt_tokens).sum(),
        completion_tokens: records.iter().map(|record| record.usage().completion_tokens).sum(),
        estimated,
        cost: records.iter().map(|record| cost(manifest, record, record.usage())).sum(),
        latency_median_s: latency_at(0.5),
        latency_p95_s: latency_at(0.95),
    })
}
