//! The way to one model: its endpoint, and what calls have shown about how the model wants to be asked.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Map, Value, json};

use super::call::Call;
use super::endpoint_state::EndpointState;
use super::limit::{Demand, ReplyCharge, TokenGauge};
use super::outage::{Availability, WatchedModel};
use crate::domain::chat::Usage;
use crate::domain::model::{Model, ReplyFormat};

/// Refusals come at once, so a first call that takes this long was not refused.
const LONGEST_PROBE: Duration = Duration::from_secs(15);
const LOGPROB_FIELDS: [&str; 2] = ["logprobs", "top_logprobs"];

/// Each route goes by its model's name in the config.
pub type Routes = IndexMap<String, Arc<Route>>;

/// Whoever holds this is the one call that finds out whether the model takes a schema.
pub type ProbeTurn<'a> = tokio::sync::MutexGuard<'a, ()>;

pub struct Route {
    pub name: String,
    pub model: Model,
    pub endpoint: Arc<EndpointState>,
    pub availability: Availability,
    streams: bool,
    reply_charge: ReplyCharge,
    learned: Mutex<Learned>,
    probe: tokio::sync::Mutex<()>,
    /// The calls that give way have a probe of their own, since the others must not wait for them.
    probe_of_calls_that_give_way: tokio::sync::Mutex<()>,
}

pub struct Learned {
    /// The strictest format that is still worth asking for.
    pub format: ReplyFormat,
    /// Whether a call that asked for some format has had a reply.
    pub format_is_confirmed: bool,
    pub is_probed: bool,
    /// Once a model has replied in this run, a refused parameter or a 403 is one item's fault.
    pub has_replied: bool,
    pub takes_stream_options: bool,
    pub gives_logprobs: bool,
    pub gauge: TokenGauge,
}

/// Lists each endpoint once.
pub fn endpoints_of(routes: &Routes) -> Vec<Arc<EndpointState>> {
    let mut by_name = IndexMap::new();
    for route in routes.values() {
        by_name.insert(&route.endpoint.name, route.endpoint.clone());
    }
    by_name.into_values().collect()
}

impl Route {
    pub fn new(name: &str, model: &Model, endpoint: Arc<EndpointState>, streams: bool) -> Self {
        let learned = Learned {
            format: model.sampling.response_format.unwrap_or(ReplyFormat::JsonSchema),
            format_is_confirmed: false,
            is_probed: model.sampling.response_format.is_some(),
            has_replied: false,
            takes_stream_options: true,
            gives_logprobs: true,
            gauge: TokenGauge::default(),
        };
        let reply_charge =
            if endpoint.settings.charges_max_tokens() { ReplyCharge::MaxTokens } else { ReplyCharge::AsWritten };
        let longest_wait = endpoint.settings.outage_wait();
        let watched = WatchedModel { name: name.to_owned(), endpoint: endpoint.name.clone(), longest_wait };
        Self {
            name: name.to_owned(),
            model: model.clone(),
            endpoint,
            availability: Availability::new(watched),
            streams,
            reply_charge,
            learned: Mutex::new(learned),
            probe: tokio::sync::Mutex::default(),
            probe_of_calls_that_give_way: tokio::sync::Mutex::default(),
        }
    }

    pub fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock()
    }

    /// Whether the config names a format, which is then never changed.
    pub fn has_fixed_format(&self) -> bool {
        self.model.sampling.response_format.is_some()
    }

    /// Whether the config itself asks for probabilities, which are then never left out.
    pub fn has_fixed_logprobs(&self) -> bool {
        LOGPROB_FIELDS.iter().any(|field| self.model.sampling.extra.contains_key(*field))
    }

    /// The first call with a schema goes alone, so that an endpoint that takes none refuses one request, not all.
    pub async fn probe_turn(&self, call: &Call, gives_way: bool) -> Option<ProbeTurn<'_>> {
        if call.schema.is_none() || self.learned().is_probed {
            return None;
        }
        let probe = if gives_way { &self.probe_of_calls_that_give_way } else { &self.probe };
        let turn = tokio::time::timeout(LONGEST_PROBE, probe.lock()).await.ok()?;
        // The call that had the turn before may have found out.
        if self.learned().is_probed { None } else { Some(turn) }
    }

    pub fn body(&self, call: &Call, format: Option<ReplyFormat>) -> Map<String, Value> {
        let mut body = call.body_in(format);
        if !self.learned().gives_logprobs {
            body.retain(|field, _| !LOGPROB_FIELDS.contains(&field.as_str()));
        }
        if self.streams {
            body.insert("stream".to_owned(), json!(true));
            if self.learned().takes_stream_options {
                body.insert("stream_options".to_owned(), json!({"include_usage": true}));
            }
        }
        body
    }

    pub fn demand(&self, call: &Call) -> Demand {
        let estimated_prompt = Demand { likely: call.prompt_estimate, most: call.most_prompt_tokens };
        let max_tokens = self.model.sampling.most_completion_tokens();
        self.learned().gauge.demand(estimated_prompt, max_tokens, self.reply_charge)
    }

    /// The tokens that a finished call counts for in the endpoint's limit.
    pub fn charged_tokens(&self, usage: Usage) -> u64 {
        let least_for_a_reply = match self.reply_charge {
            ReplyCharge::MaxTokens => self.model.sampling.most_completion_tokens().unwrap_or_default(),
            ReplyCharge::AsWritten => 0,
        };
        usage.prompt_tokens + usage.completion_tokens.max(least_for_a_reply)
    }

    pub fn most_usage(&self, call: &Call) -> Usage {
        call.most_usage(&self.model, &self.learned().gauge)
    }
}
