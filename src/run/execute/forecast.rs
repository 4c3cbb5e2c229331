//! `--dry-run`: the calls, tokens, cost and time of a run, net of its journal and the cache.

use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use serde::Serialize;

use crate::client::call::Call;
use crate::client::caller::Obtained;
use crate::client::limit::PACE;
use crate::domain::chat::{Reply, estimate_tokens};
use crate::domain::manifest::Manifest;
use crate::domain::model::Model;
use crate::domain::notice::Result;
use crate::domain::record::Outcome;
use crate::settings::config::Config;
use crate::store::cache::Cache;

/// What is assumed of an answer that does not exist yet, and of the speed at which it is written.
const ANSWER_TOKENS: u64 = 500;
const TOKENS_PER_SECOND: f64 = 40.0;
const SECONDS_TO_FIRST_TOKEN: f64 = 1.0;

#[derive(Debug, Serialize)]
pub struct Forecast {
    pub format: u32,
    pub dry_run: bool,
    pub models: Vec<ModelForecast>,
    pub calls: PlannedCalls,
    /// `None` if a model that has calls to make has no prices.
    pub cost: Option<f64>,
    /// With every reply as long as `max_tokens` allows.
    pub cost_at_max_tokens: Option<f64>,
    pub currency: Option<String>,
    /// The least time that the declared limits allow; 0 without limits.
    pub seconds_under_limits: f64,
    /// That, or the time at an assumed speed of writing if it is longer.
    pub seconds: f64,
    pub assumptions: String,
}

#[derive(Debug, Serialize)]
pub struct PlannedCalls {
    pub planned: u64,
    pub cached: u64,
    pub sent: u64,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct ModelForecast {
    pub model: String,
    pub calls: u64,
    pub cached: u64,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    pub cost: Option<f64>,
}

pub struct Forecaster {
    cache: Option<Cache>,
    tallies: Mutex<IndexMap<String, ModelForecast>>,
}

impl Forecaster {
    pub fn new(cache: Option<Cache>) -> Self {
        Self { cache, tallies: Mutex::default() }
    }

    /// Filler of an answer's length: models write more than references do. No cache entry can follow from it.
    pub fn answer_like(reference: Option<&str>) -> String {
        "fill".repeat(reference.map_or(0, estimate_tokens).max(ANSWER_TOKENS) as usize)
    }

    /// A keyed answer is about as long as its gold.
    pub fn short_answer_like(gold: Option<&str>) -> String {
        "fill".repeat(5 + gold.map_or(0, estimate_tokens) as usize)
    }

    pub fn count_reused(&self, model: &str) {
        self.tallies().entry(model.to_owned()).or_default().cached += 1;
    }

    pub fn obtain(&self, call: &Call, model: &Model, stand_in: impl FnOnce() -> String) -> Obtained {
        if let Some(entry) = self.cache.as_ref().and_then(|cache| cache.get(&call.cache_key)) {
            self.count_reused(call.id.callee());
            return Obtained { outcome: Outcome::Reply(entry.reply), is_fresh: false };
        }
        let mut content = stand_in();
        let tokens = estimate_tokens(&content).min(model.sampling.most_completion_tokens().unwrap_or(u64::MAX));
        if !call.id.goes_to_a_judge() {
            content.truncate(tokens as usize * "fill".len());
        }
        let mut tallies = self.tallies();
        let tally = tallies.entry(call.id.callee().to_owned()).or_default();
        tally.calls += 1;
        tally.prompt_tokens += call.prompt_estimate;
        tally.completion_tokens += tokens;
        Obtained { outcome: Outcome::Reply(Reply { content: Some(content), ..Reply::default() }), is_fresh: true }
    }

    pub fn forecast(&self, manifest: &Manifest, config: &Config) -> Result<Forecast> {
        let mut models = Vec::new();
        let mut most_costs = Vec::new();
        // Per endpoint: seconds by the request limit, by the token limit, and by the speed of writing.
        let mut seconds: IndexMap<&str, [f64; 3]> = IndexMap::new();
        for (name, model) in &manifest.models {
            let tally = self.tallies().get(name).cloned().unwrap_or_default();
            let (calls, prompt_tokens, written) = (tally.calls, tally.prompt_tokens, tally.completion_tokens);
            let cost = |completion_tokens: Option<u64>| match calls {
                0 => Some(0.0),
                _ => Some(
                    model
                        .price?
                        .of(crate::domain::chat::Usage { prompt_tokens, completion_tokens: completion_tokens? }),
                ),
            };
            let most_written = model.sampling.most_completion_tokens().map(|most| most * calls);
            most_costs.push(cost(most_written));
            models.push(ModelForecast { model: name.clone(), cost: cost(Some(written)), ..tally });

            let (endpoint, limits) = config.endpoint_of(name)?;
            let charged = prompt_tokens + most_written.filter(|_| limits.charges_max_tokens()).unwrap_or(written);
            let under =
                |amount: u64, limit: Option<u32>| limit.map_or(0.0, |it| amount as f64 * 60.0 / f64::from(it) / PACE);
            let writing = calls as f64 * SECONDS_TO_FIRST_TOKEN + written as f64 / TOKENS_PER_SECOND;
            let needs = [under(calls, limits.rpm), under(charged, limits.tpm), writing / f64::from(limits.concurrency)];
            seconds.entry(endpoint).or_default().iter_mut().zip(needs).for_each(|(sum, need)| *sum += need);
        }
        let longest = |kinds: usize| seconds.values().flat_map(|needs| &needs[..kinds]).copied().fold(0.0, f64::max);
        let sum = |count: fn(&ModelForecast) -> u64| models.iter().map(count).sum();
        Ok(Forecast {
            format: 1,
            dry_run: true,
            calls: PlannedCalls { planned: sum(|it| it.calls), cached: sum(|it| it.cached), sent: 0 },
            cost: models.iter().map(|model| model.cost).sum(),
            cost_at_max_tokens: most_costs.into_iter().sum(),
            currency: manifest.currency.clone(),
            seconds_under_limits: longest(2),
            seconds: longest(3),
            assumptions: format!(
                "Tokens are estimated without the models' tokenisers. Assumed: free answers of {ANSWER_TOKENS} tokens or the \
                 reference's length, no thinking, no retries, {TOKENS_PER_SECOND} tokens written a second."
            ),
            models,
        })
    }

    fn tallies(&self) -> MutexGuard<'_, IndexMap<String, ModelForecast>> {
        self.tallies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
