//! The way to one model: its endpoint, and what the run has learned about both.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::call::Call;
use super::endpoint_state::EndpointState;
use super::limit::{Demand, TokenGauge};
use super::provider::Setting;
use crate::domain::chat::Usage;
use crate::domain::model::{Model, ReplyFormat};

/// Refusals come at once, so a first call that takes this long was not refused.
const LONGEST_PROBE: Duration = Duration::from_secs(15);

pub struct Route {
    pub name: String,
    pub model: Model,
    pub link: Arc<EndpointState>,
    streams: bool,
    charges_max_tokens: bool,
    learned: Mutex<Learned>,
    /// One for the calls that give way and one for the others, which must not wait for them.
    probes: [tokio::sync::Mutex<()>; 2],
}

pub struct Learned {
    pub format: ReplyFormat,
    pub format_is_confirmed: bool,
    pub is_probed: bool,
    /// Once a model has replied in this run, a refused parameter or a 403 is one item's fault.
    pub has_replied: bool,
    pub takes_stream_options: bool,
    pub gauge: TokenGauge,
}

impl Route {
    pub fn new(name: &str, model: &Model, link: Arc<EndpointState>, streams: bool) -> Self {
        let learned = Learned {
            format: model.sampling.response_format.unwrap_or(ReplyFormat::JsonSchema),
            format_is_confirmed: false,
            is_probed: model.sampling.response_format.is_some(),
            takes_stream_options: true,
            has_replied: false,
            gauge: TokenGauge::default(),
        };
        Self {
            name: name.to_owned(),
            model: model.clone(),
            charges_max_tokens: link.settings.charges_max_tokens(),
            link,
            streams,
            learned: Mutex::new(learned),
            probes: Default::default(),
        }
    }

    pub fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first call with a schema goes alone, so that an endpoint that takes none refuses one request, not all.
    pub async fn probe_turn(&self, call: &Call, gives_way: bool) -> Option<tokio::sync::MutexGuard<'_, ()>> {
        if call.schema.is_none() || self.learned().is_probed {
            return None;
        }
        let turn = tokio::time::timeout(LONGEST_PROBE, self.probes[usize::from(gives_way)].lock()).await.ok();
        turn.filter(|_| !self.learned().is_probed)
    }

    pub fn body(&self, call: &Call, format: Option<ReplyFormat>) -> Map<String, Value> {
        let mut body = call.body_in(format);
        if self.streams {
            body.insert("stream".to_owned(), json!(true));
            if self.learned().takes_stream_options {
                body.insert("stream_options".to_owned(), json!({"include_usage": true}));
            }
        }
        body
    }

    pub fn demand(&self, call: &Call) -> Demand {
        let max_tokens = self.model.sampling.most_completion_tokens();
        self.learned().gauge.demand(call.prompt_estimate, call.most_prompt_tokens, max_tokens, self.charges_max_tokens)
    }

    /// The tokens that a finished call counts for in the endpoint's limit.
    pub fn charged(&self, usage: Usage) -> u64 {
        let at_least = self.model.sampling.most_completion_tokens().filter(|_| self.charges_max_tokens);
        usage.prompt_tokens + usage.completion_tokens.max(at_least.unwrap_or_default())
    }

    pub fn most_usage(&self, call: &Call) -> Usage {
        let completion_tokens = self.learned().gauge.most_reply(self.model.sampling.most_completion_tokens());
        Usage { prompt_tokens: call.most_prompt_tokens, completion_tokens }
    }

    pub fn heard_from(&self) {
        self.link.has_answered.store(true, Relaxed);
    }

    /// What went wrong, and where to mend it.
    pub fn advice(&self, setting: Setting, problem: &str) -> String {
        let (model, endpoint) = (&self.name, &self.link.name);
        let fix = match (setting, &self.link.settings.api_key_env) {
            (Setting::Address, _) => format!(
                "Check base_url in [endpoints.{endpoint}] (it usually ends in /v1), that the server is running, and \
                 whether this network needs a `proxy`"
            ),
            (Setting::Key, Some(variable)) => {
                format!("Check the API key in {variable}, and that it may use this model")
            }
            (Setting::Key, None) => {
                format!("No API key was sent; name its variable with api_key_env in [endpoints.{endpoint}]")
            }
            (Setting::ModelName, _) => format!(
                "Check `model = {:?}` in [models.{model}] against the names that the server lists",
                self.model.sampling.model
            ),
            (Setting::Parameter, _) => format!(
                "Change that setting in [models.{model}]; reasoning models want max_completion_tokens and no \
                 temperature, and some need `stream = true`"
            ),
            (Setting::Certificate, _) => format!("For a private CA, set ca_file in [endpoints.{endpoint}]"),
            (Setting::Proxy, _) => format!("Check the login in `proxy` of [endpoints.{endpoint}]"),
        };
        format!("{model} at {}: {}. {fix}", self.model.endpoint, problem.trim_end_matches('.'))
    }
}
