//! The way to one model: its endpoint, and what the run has learned about both.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::call::Call;
use crate::chat::Usage;
use crate::config::{Config, Endpoint};
use crate::limit::{Demand, Limiter, TokenGauge};
use crate::model::{Model, ReplyFormat};
use crate::provider::{Provider, Setting};

/// Refusals come at once, so a first call that takes this long was not refused.
const LONGEST_PROBE: Duration = Duration::from_secs(15);

pub struct Link {
    pub name: String,
    pub settings: Endpoint,
    pub provider: Provider,
    pub limiter: Limiter,
    /// Whether anything like a model server has been heard from.
    pub has_answered: AtomicBool,
    /// Calls that ran out of attempts since the last reply.
    pub failed_in_a_row: AtomicU32,
}

pub struct Route {
    pub name: String,
    pub model: Model,
    pub link: Arc<Link>,
    streams: bool,
    learned: Mutex<Learned>,
    probe: tokio::sync::Mutex<()>,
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

/// A route for each model. Models of one endpoint share its link, and so its limits.
pub fn routes(config: &Config, models: &IndexMap<String, Model>) -> Result<IndexMap<String, Route>> {
    let mut links: IndexMap<&str, Arc<Link>> = IndexMap::new();
    let mut routes = IndexMap::new();
    for (name, model) in models {
        let (endpoint, settings) = config.endpoint_of(name)?;
        if !links.contains_key(endpoint) {
            let link = Link {
                name: endpoint.to_owned(),
                provider: Provider::new(endpoint, settings).with_context(|| format!("[endpoints.{endpoint}]"))?,
                limiter: Limiter::new(settings.concurrency, settings.rpm, settings.tpm),
                settings: settings.clone(),
                has_answered: AtomicBool::new(false),
                failed_in_a_row: AtomicU32::new(0),
            };
            links.insert(endpoint, Arc::new(link));
        }
        let learned = Learned {
            format: model.sampling.response_format.unwrap_or(ReplyFormat::JsonSchema),
            format_is_confirmed: false,
            is_probed: model.sampling.response_format.is_some(),
            takes_stream_options: true,
            has_replied: false,
            gauge: TokenGauge::default(),
        };
        let route = Route {
            name: name.clone(),
            model: model.clone(),
            link: links[endpoint].clone(),
            streams: config.streams(name)?,
            learned: Mutex::new(learned),
            probe: tokio::sync::Mutex::default(),
        };
        routes.insert(name.clone(), route);
    }
    Ok(routes)
}

impl Route {
    pub fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first call with a schema goes alone, so that an endpoint that takes none refuses one request, not all.
    pub async fn probe_turn(&self, call: &Call) -> Option<tokio::sync::MutexGuard<'_, ()>> {
        if call.schema.is_none() || self.learned().is_probed {
            return None;
        }
        let turn = tokio::time::timeout(LONGEST_PROBE, self.probe.lock()).await.ok();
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
        self.learned().gauge.demand(
            call.prompt_estimate,
            call.most_prompt_tokens,
            max_tokens,
            self.charges_max_tokens(),
        )
    }

    /// The tokens that a finished call counts for in the endpoint's limit.
    pub fn charged(&self, usage: Usage) -> u64 {
        let at_least = self.model.sampling.most_completion_tokens().filter(|_| self.charges_max_tokens());
        usage.prompt_tokens + usage.completion_tokens.max(at_least.unwrap_or_default())
    }

    pub fn cost(&self, usage: Usage) -> f64 {
        self.model.price.map_or(0.0, |price| price.of(usage))
    }

    pub fn most_cost(&self, call: &Call) -> f64 {
        self.cost(self.most_usage(call))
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

    fn charges_max_tokens(&self) -> bool {
        self.link.settings.charges_max_tokens()
    }
}
