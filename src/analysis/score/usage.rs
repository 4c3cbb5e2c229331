//! Calls, tokens, cost and latency, counted from the records.

use indexmap::IndexMap;
use serde::Serialize;

use crate::domain::manifest::Manifest;
use crate::domain::record::{Record, Records};
use crate::stats::quantile;

/// What the latest start of a run did.
#[derive(Debug, Serialize)]
pub struct Calls {
    pub sent: usize,
    /// Taken from the cache, or kept from an earlier start.
    pub cached: usize,
    /// Requests beyond the first of each call that was sent.
    pub retries: u32,
    pub failed: usize,
    /// Money paid by all starts of the run; `None` if a model that was called has no prices.
    pub spent: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<String>,
}

/// What one model's answers and their verdicts took, whenever they were first paid for.
#[derive(Debug, Serialize)]
pub struct Spending {
    pub candidate: Option<Tally>,
    pub judge: Option<Tally>,
}

#[derive(Debug, Serialize)]
pub struct Tally {
    pub calls: usize,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    /// Calls whose server reported no usage, so that their tokens are our estimate.
    pub estimated: usize,
    pub cost: Option<f64>,
    pub latency_median_s: Option<f64>,
    pub latency_p95_s: Option<f64>,
}

pub fn calls(manifest: &Manifest, records: &Records) -> Calls {
    let is_new = |record: &Record| record.start as usize == manifest.starts.len() && !record.is_cached();
    let sent = || records.all().iter().filter(|record| is_new(record));
    Calls {
        sent: sent().count(),
        cached: records.all().iter().filter(|record| !is_new(record) && record.is_final()).count(),
        retries: sent().map(|record| record.attempts - 1).sum(),
        failed: sent().filter(|record| record.reply().is_none()).count(),
        spent: paid(records).try_fold(0.0, |sum, record| Some(sum + cost(manifest, record)?)),
        currency: manifest.currency.clone(),
    }
}

/// What counts against `--budget`: all that the run folder has paid for, or may have.
pub fn spent(manifest: &Manifest, records: &Records) -> f64 {
    let most =
        |record: &Record| Some(manifest.models.get(record.call.callee())?.price?.of(record.usage() + record.at_risk));
    paid(records).filter_map(most).sum()
}

/// Whether the latest start got any reply that it may have to pay for.
pub fn has_spent(manifest: &Manifest, records: &Records) -> bool {
    paid(records).any(|record| record.start as usize == manifest.starts.len() && record.is_final())
}

pub fn spending(manifest: &Manifest, records: &Records, task: &str, model: &str) -> Spending {
    let own = records.all().iter().filter(|record| record.call.candidate() == Some(model) && record.call.task == task);
    let (judge, candidate): (Vec<&Record>, Vec<&Record>) = own.partition(|record| record.call.goes_to_a_judge());
    Spending { candidate: tally(manifest, &candidate), judge: tally(manifest, &judge) }
}

/// Per model, the calls whose prompt the server seems to have cut, as Ollama does without a word.
pub fn shortened_prompts(records: &Records) -> IndexMap<&str, usize> {
    let mut counts = IndexMap::new();
    for record in records.all().iter().filter(|record| record.prompt_estimate > 1000) {
        // No tokeniser is this much thriftier than our estimate.
        if record
            .reply()
            .and_then(|reply| reply.usage)
            .is_some_and(|usage| usage.prompt_tokens < record.prompt_estimate / 2)
        {
            *counts.entry(record.call.callee()).or_default() += 1;
        }
    }
    counts
}

fn paid(records: &Records) -> impl Iterator<Item = &Record> {
    records.all().iter().filter(|record| !record.is_cached())
}

fn cost(manifest: &Manifest, record: &Record) -> Option<f64> {
    Some(manifest.models.get(record.call.callee())?.price?.of(record.usage()))
}

fn tally(manifest: &Manifest, records: &[&Record]) -> Option<Tally> {
    let replies = || records.iter().filter_map(|record| Some((record, record.reply()?)));
    let mut latencies: Vec<f64> = replies().map(|(record, _)| record.latency_ms as f64 / 1000.0).collect();
    let mut latency = |share| (!latencies.is_empty()).then(|| quantile(&mut latencies, share));
    (!records.is_empty()).then(|| Tally {
        calls: records.len(),
        prompt_tokens: records.iter().map(|record| record.usage().prompt_tokens).sum(),
        completion_tokens: records.iter().map(|record| record.usage().completion_tokens).sum(),
        estimated: replies().filter(|(_, reply)| reply.usage.is_none()).count(),
        cost: records.iter().map(|record| cost(manifest, record)).sum(),
        latency_median_s: latency(0.5),
        latency_p95_s: latency(0.95),
    })
}
