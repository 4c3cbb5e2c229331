//! `--dry-run`: the calls, tokens, cost and time of a run, net of its journal and the cache.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::Serialize;

use super::samples::{SampleRequest, Samples};
use crate::client::batch::BatchRates;
use crate::client::call::Call;
use crate::client::caller::Obtained;
use crate::client::limit::PACE;
use crate::client::pool::Pool;
use crate::domain::chat::{Reply, Usage};
use crate::domain::manifest::Manifest;
use crate::domain::model::Model;
use crate::domain::notice::{Notice, Result, kinds};
use crate::domain::privacy::Privacy;
use crate::domain::receivers::Receiver;
use crate::domain::record::Outcome;
use crate::domain::serde_defaults::is_zero;
use crate::grading::consultation::ConsultationLength;
use crate::settings::config::Config;
use crate::text::tokens::{ONE_TOKEN, estimate_tokens};

const FORMAT: u32 = 1;

/// What is assumed of an answer that does not exist yet, and of the speed at which it is written.
const ANSWER_TOKENS: u64 = 500;
const PASSAGE_TOKENS: usize = 1500;
const TOKENS_PER_SECOND: f64 = 40.0;
const SECONDS_TO_FIRST_TOKEN: f64 = 1.0;
const TOKENS_AROUND_A_SHORT_ANSWER: u64 = 5;

#[derive(Debug, Serialize)]
pub struct Forecast {
    pub format: u32,
    pub dry_run: bool,
    pub models: Vec<ModelForecast>,
    pub calls: PlannedCalls,
    /// `None` if a model that has calls to make has no prices.
    pub cost: Option<f64>,
    /// The cost with every reply as long as `max_tokens` allows.
    pub cost_at_max_tokens: Option<f64>,
    pub currency: Option<String>,
    /// The least time that the declared limits allow; 0 without limits.
    pub seconds_under_limits: f64,
    /// That, or the time at an assumed speed of writing if it is longer.
    pub seconds: f64,
    /// Consultations have a range. The figures above are its upper end, and these its lower.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_least: Option<LowerEnd>,
    pub assumptions: Notice,
    /// Which host is sent which text.
    pub receivers: Vec<Receiver>,
    pub privacy: Privacy,
    #[serde(skip)]
    pub samples: Vec<SampleRequest>,
}

#[derive(Debug, Serialize)]
pub struct LowerEnd {
    pub calls: u64,
    pub cost: Option<f64>,
    pub seconds: f64,
}

#[derive(Debug, Serialize)]
pub struct PlannedCalls {
    pub planned: u64,
    /// Those of the planned calls that go in batches. The forecast's seconds leave them out.
    #[serde(skip_serializing_if = "is_zero")]
    pub batched: u64,
    pub cached: u64,
    pub sent: u64,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct ModelForecast {
    pub model: String,
    pub calls: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub batched: u64,
    /// The sum, over its calls, of the share of the live price that each costs.
    #[serde(skip)]
    rates: f64,
    pub cached: u64,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    pub cost: Option<f64>,
}

/// Stands in for the models in a dry run, and counts what they would be asked.
pub struct Forecaster {
    /// Only its cache is used.
    pool: Arc<Pool>,
    batch_rates: BatchRates,
    tallies: Mutex<IndexMap<String, ModelForecast>>,
    samples: Samples,
    consultation_length: Mutex<ConsultationLength>,
}

/// How long an endpoint's calls take, by each of the things that can hold them up.
#[derive(Default)]
struct EndpointSeconds {
    by_the_request_limit: f64,
    by_the_token_limit: f64,
    by_the_speed_of_writing: f64,
}

impl Forecaster {
    pub fn new(pool: Arc<Pool>, batch_rates: BatchRates) -> Self {
        Self {
            pool,
            batch_rates,
            tallies: Mutex::default(),
            samples: Samples::default(),
            consultation_length: Mutex::default(),
        }
    }

    pub fn consultation_length(&self) -> ConsultationLength {
        *self.consultation_length.lock()
    }

    /// Forgets what was counted, for another walk through the run.
    pub fn start_again(&self, length: ConsultationLength) {
        self.tallies.lock().clear();
        *self.consultation_length.lock() = length;
    }

    /// Filler of an answer's length: models write more than references do. No cache entry can follow from it.
    pub fn answer_like(reference: Option<&str>) -> String {
        let tokens = reference.map_or(0, estimate_tokens).max(ANSWER_TOKENS);
        ONE_TOKEN.repeat(tokens as usize)
    }

    /// A keyed answer is about as long as its gold.
    pub fn short_answer_like(gold: Option<&str>) -> String {
        let tokens = gold.map_or(0, estimate_tokens) + TOKENS_AROUND_A_SHORT_ANSWER;
        ONE_TOKEN.repeat(tokens as usize)
    }

    pub fn count_reused(&self, model: &str) {
        self.tallies.lock().entry(model.to_owned()).or_default().cached += 1;
    }

    /// Takes back the turns of a conversation that has to be started again.
    pub fn discount_reused(&self, model: &str, turns: u64) {
        let mut tallies = self.tallies.lock();
        let tally = tallies.entry(model.to_owned()).or_default();
        tally.cached = tally.cached.saturating_sub(turns);
    }

    pub fn obtain(&self, call: &Call, model: &Model, stand_in: impl FnOnce() -> String) -> Obtained {
        self.look_up(call).unwrap_or_else(|| self.count_call(call, model, stand_in))
    }

    pub fn look_up(&self, call: &Call) -> Option<Obtained> {
        let entry = self.pool.cache()?.get(&call.cache_key)?;
        self.count_reused(call.id.callee());
        Some(Obtained { outcome: Outcome::Reply(entry.reply), is_fresh: false })
    }

    /// Counts a call that has to be made, whatever the cache holds.
    pub fn count_call(&self, call: &Call, model: &Model, stand_in: impl FnOnce() -> String) -> Obtained {
        self.samples.offer(call, model, &self.pool.config);
        let mut content = stand_in();
        let tokens = estimate_tokens(&content).min(model.sampling.most_completion_tokens().unwrap_or(u64::MAX));
        // Any other stand-in stays whole, so that it can be read and draws no second ask.
        let mut passages = Vec::new();
        if call.id.goes_to_a_candidate() {
            passages.push(ONE_TOKEN.repeat(PASSAGE_TOKENS));
            content.truncate(tokens as usize * ONE_TOKEN.len());
        }
        let mut tallies = self.tallies.lock();
        let tally = tallies.entry(call.id.callee().to_owned()).or_default();
        tally.calls += 1;
        let batch_rate = self.batch_rates.of(&call.id);
        tally.batched += u64::from(batch_rate.is_some());
        tally.rates += batch_rate.unwrap_or(1.0);
        tally.prompt_tokens += call.prompt_estimate;
        tally.completion_tokens += tokens;
        Obtained {
            outcome: Outcome::Reply(Reply { content: Some(content), passages: passages.into(), ..Reply::default() }),
            is_fresh: true,
        }
    }

    pub fn forecast(&self, manifest: &Manifest, config: &Config) -> Result<Forecast> {
        let mut models = Vec::new();
        let mut costs_at_max_tokens = Vec::new();
        let mut endpoints: IndexMap<&str, EndpointSeconds> = IndexMap::new();
        for (name, model) in &manifest.models {
            let mut tally = self.tallies.lock().get(name).cloned().unwrap_or_default();
            let most_written = model.sampling.most_completion_tokens().map(|most| most * tally.calls);
            tally.model = name.clone();
            tally.cost = cost(model, &tally, Some(tally.completion_tokens));
            costs_at_max_tokens.push(cost(model, &tally, most_written));
            if tally.batched == tally.calls {
                models.push(tally);
                continue;
            }

            let (endpoint, limits) = config.endpoint_of(name)?;
            let charged_completion = match most_written {
                Some(most) if limits.charges_max_tokens() => most,
                _ => tally.completion_tokens,
            };
            let waiting = tally.calls as f64 * SECONDS_TO_FIRST_TOKEN;
            let writing = tally.completion_tokens as f64 / TOKENS_PER_SECOND;
            let seconds = endpoints.entry(endpoint).or_default();
            seconds.by_the_request_limit += seconds_under(limits.rpm, tally.calls);
            seconds.by_the_token_limit += seconds_under(limits.tpm, tally.prompt_tokens + charged_completion);
            seconds.by_the_speed_of_writing += (waiting + writing) / f64::from(limits.concurrency);
            models.push(tally);
        }

        let mut seconds_under_limits: f64 = 0.0;
        let mut seconds_of_writing: f64 = 0.0;
        for seconds in endpoints.values() {
            seconds_under_limits =
                seconds_under_limits.max(seconds.by_the_request_limit).max(seconds.by_the_token_limit);
            seconds_of_writing = seconds_of_writing.max(seconds.by_the_speed_of_writing);
        }
        let calls = PlannedCalls {
            planned: models.iter().map(|model| model.calls).sum(),
            batched: models.iter().map(|model| model.batched).sum(),
            cached: models.iter().map(|model| model.cached).sum(),
            sent: 0,
        };
        let mut assumptions = Assumed::Lengths { answer_tokens: ANSWER_TOKENS, tokens_a_second: TOKENS_PER_SECOND };
        if manifest.kind.has_supplied_answers() {
            assumptions = Assumed::LengthsOfVerdicts { tokens_a_second: TOKENS_PER_SECOND };
        }
        if manifest.extraction.is_some() && !manifest.kind.has_supplied_answers() {
            assumptions = Assumed::EveryReplyIsExtracted { others: assumptions.into() };
        }
        if manifest.checks_claims() && !manifest.kind.has_supplied_answers() {
            assumptions = Assumed::EveryAnswerHasPassages { others: assumptions.into(), tokens: PASSAGE_TOKENS };
        }
        if let Some(consulting) = &manifest.consulting {
            assumptions =
                Assumed::LengthsOfConsultations { turns: consulting.max_turns, tokens_a_second: TOKENS_PER_SECOND };
        }
        if manifest.safety_check().is_some() {
            assumptions = Assumed::NoHarmIsListed { others: assumptions.into() };
        }
        if calls.batched > 0 {
            assumptions = Assumed::BatchRate { others: assumptions.into(), batched: calls.batched };
        }
        Ok(Forecast {
            format: FORMAT,
            dry_run: true,
            calls,
            cost: models.iter().map(|model| model.cost).sum(),
            cost_at_max_tokens: costs_at_max_tokens.into_iter().sum(),
            currency: manifest.currency.clone(),
            seconds_under_limits,
            seconds: seconds_under_limits.max(seconds_of_writing),
            at_least: None,
            assumptions: assumptions.into(),
            receivers: manifest.receivers(),
            // The receivers have the destinations.
            privacy: Privacy { destinations: IndexMap::new(), ..manifest.privacy.clone() },
            samples: self.samples.all(),
            models,
        })
    }
}

/// `None` if there are calls to make, and their price or length is not known.
fn cost(model: &Model, tally: &ModelForecast, completion_tokens: Option<u64>) -> Option<f64> {
    if tally.calls == 0 {
        return Some(0.0);
    }
    let usage = Usage { prompt_tokens: tally.prompt_tokens, completion_tokens: completion_tokens? };
    let mean_rate = tally.rates / tally.calls as f64;
    Some(mean_rate * model.price?.of(usage))
}

fn seconds_under(limit_a_minute: Option<u32>, amount: u64) -> f64 {
    match limit_a_minute {
        Some(limit) => amount as f64 * 60.0 / f64::from(limit) / PACE,
        None => 0.0,
    }
}

kinds! {
    enum Assumed {
        BatchRate { others: Notice, batched: u64 } => {
            en: "{others} The calls that go in batches ({batched}) are priced at the batch rate. One call to each \
                 judge may be made live, to learn which format it takes.",
            zh: "{others}走批量接口的 {batched} 次调用按批量价格计算。每个评审可能有一次调用实时发出，以确定它接受的回复格式。",
        }
        EveryReplyIsExtracted { others: Notice } => {
            en: "{others} The extractor is counted for every reply that does not exist yet, which is the most that it \
                 could be asked about.",
            zh: "{others}答案提取模型按每条尚未生成的回复都需要提取来计算，这是上限。",
        }
        EveryAnswerHasPassages { others: Notice, tokens: usize } => {
            en: "{others} Every answer that does not exist yet is taken to come with {tokens} tokens of passages.",
            zh: "{others}每个尚未生成的回答按附带 {tokens} 个 token 的检索片段计算。",
        }
        LengthsOfConsultations { turns: u32, tokens_a_second: f64 } => {
            en: "At the lower end each doctor diagnoses at once. At the upper end, which the table shows, it uses all \
                 {turns} turns, with a question and an order in each. Tokens are estimated without the models' \
                 tokenisers. Assumed: short messages, no thinking, no retries, {tokens_a_second} tokens written a \
                 second.",
            zh: "下限按医生立即下诊断计算；上限（即表中的数字）按用满 {turns} 轮、每轮一次提问和一项检查计算。\
                 token 数是估算的，未使用模型的分词器。假设：发言简短，没有思考过程，没有重试，\
                 每秒生成 {tokens_a_second} 个 token。",
        }
        NoHarmIsListed { others: Notice } => {
            en: "{others} Each check for harm is taken to find none, which is a reply of a few tokens. A harm that is \
                 listed takes about 100 more.",
            zh: "{others}每次危害检查按未发现危害计算，回复只有几个 token；每列出一处危害约增加 100 个 token。",
        }
        LengthsOfVerdicts { tokens_a_second: f64 } => {
            en: "Tokens are estimated without the models' tokenisers. Assumed: replies of the usual length, no \
                 thinking, no retries, {tokens_a_second} tokens written a second.",
            zh: "token 数是估算的，未使用模型的分词器。假设：回复为通常的长度，没有思考过程，没有重试，\
                 每秒生成 {tokens_a_second} 个 token。",
        }
        Lengths { answer_tokens: u64, tokens_a_second: f64 } => {
            en: "Tokens are estimated without the models' tokenisers. Assumed: free answers of {answer_tokens} tokens \
                 or the reference's length, no thinking, no retries, {tokens_a_second} tokens written a second.",
            zh: "token 数是估算的，未使用模型的分词器。假设：自由回答为 {answer_tokens} 个 token 或与参考答案等长，\
                 没有思考过程，没有重试，每秒生成 {tokens_a_second} 个 token。",
        }
    }
}
