//! The description of one call that is yet to be made: its request, its cache key and its size.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::limit::TokenGauge;
use crate::domain::application::Session;
use crate::domain::call_id::CallId;
use crate::domain::chat::{Message, Usage, estimate_prompt, most_prompt_tokens};
use crate::domain::model::{Model, ReplyFormat};
use crate::domain::serde_defaults::is_zero;
use crate::text::identifiers::{self, SharedMasker};
use crate::text::tokens::estimate_tokens;
use crate::text::{compact_json, digest};

const SEED_STEP_PER_ASK: u64 = 1000;
const SEED_STEP_PER_SAMPLE: u64 = 1_000_000;
/// Every seed fits a signed 32-bit integer.
const SEEDS: u64 = 1 << 31;
/// This is the most that DashScope allows. A model's `extra` can ask for more.
const TOP_LOGPROBS: u32 = 5;

/// It travels to workers as JSON, so the names of its fields are part of the queue's format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub id: CallId,
    /// The request, less what depends on how the endpoint wants to be spoken to.
    pub body: Map<String, Value>,
    pub schema: Option<Arc<Value>>,
    pub cache_key: String,
    pub prompt_estimate: u64,
    pub most_prompt_tokens: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<SessionTurn>,
    /// Whether it belongs to a masked run.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub is_masked: bool,
    /// It knows the case's identifiers, so it never travels.
    #[serde(skip)]
    pub masker: Option<SharedMasker>,
}

/// A call's place in a conversation whose history the server keeps.
#[derive(Clone, Serialize, Deserialize)]
pub struct SessionTurn {
    /// It is `None` for the first turn, which opens a session.
    pub session: Option<Session>,
    /// How often this turn has failed in sessions that were then given up.
    pub earlier_failures: u32,
}

impl Call {
    pub fn new(
        id: CallId,
        model: &Model,
        messages: &[Message],
        schema: Option<Arc<Value>>,
        run_seed: u64,
        with_probabilities: bool,
    ) -> Self {
        let mut body = model.sampling.body(messages, seed_of(&id, run_seed));
        // An application's description has no place for a schema or for probabilities.
        let schema = if model.is_an_application() { None } else { schema };
        if with_probabilities && !model.is_an_application() {
            body.insert("logprobs".to_owned(), json!(true));
            body.entry("top_logprobs").or_insert(json!(TOP_LOGPROBS));
        }
        // The format that the endpoint settles on is left out, since a cached rerun never gets to learn it.
        let asked_format = if schema.is_some() { model.sampling.response_format } else { None };
        let mut cache_key =
            digest::of_json(&(&model.endpoint, &body, &schema, asked_format, id.repeat, id.ask, id.sample));
        // A model without a revision keeps the keys that caches already hold.
        if let Some(revision) = &model.sampling.revision {
            cache_key = digest::of_json(&(&cache_key, revision));
        }
        if let Some(application) = &model.sampling.application {
            // The name in the config may be all that tells two applications at one address apart.
            cache_key = digest::of_json(&(&cache_key, &application.description, id.callee()));
        }
        if model.keeps_sessions() {
            // Two cases that begin alike still have a session each.
            cache_key = digest::of_json(&(&cache_key, &id.task, &id.case));
        }
        let schema_text = schema.as_ref().map(compact_json::to_string).unwrap_or_default();
        Self {
            id,
            body,
            schema,
            cache_key,
            prompt_estimate: estimate_prompt(messages) + estimate_tokens(&schema_text),
            most_prompt_tokens: most_prompt_tokens(messages) + schema_text.len() as u64,
            turn: None,
            is_masked: false,
            masker: None,
        }
    }

    /// A masked run's keys are ones that no unmasked run has, so neither gets the other's replies.
    pub fn masked_by(self, masker: SharedMasker) -> Self {
        let cache_key = digest::of_json(&(&self.cache_key, "masked", identifiers::VERSION));
        Self { cache_key, is_masked: true, masker: Some(masker), ..self }
    }

    /// The session that the call goes on with.
    pub fn session(&self) -> Option<&Session> {
        self.turn.as_ref()?.session.as_ref()
    }

    /// An application adds to the prompt, so only its earlier calls tell how long that may be.
    pub fn most_usage(&self, model: &Model, gauge: &TokenGauge) -> Usage {
        let added_tokens = if model.is_an_application() { gauge.longest_prompt() } else { 0 };
        Usage {
            prompt_tokens: self.most_prompt_tokens + added_tokens,
            completion_tokens: gauge.most_reply(model.sampling.most_completion_tokens()),
        }
    }

    /// This is equal for the calls whose prompts begin alike: those of one model on one case.
    pub fn affinity(&self) -> u64 {
        FxBuildHasher.hash_one((&self.id.task, &self.id.case, self.id.callee()))
    }

    pub fn body_in(&self, format: Option<ReplyFormat>) -> Map<String, Value> {
        let mut body = self.body.clone();
        let response_format = match format {
            Some(ReplyFormat::JsonSchema) => {
                let mut format = json!({"type": "json_schema", "json_schema": {"name": "verdict", "strict": true}});
                // `json!` would serialise the schema, which takes twice as long as copying it.
                format["json_schema"]["schema"] = self.schema.as_deref().cloned().unwrap_or_default();
                format
            }
            Some(ReplyFormat::JsonObject) => json!({"type": "json_object"}),
            Some(ReplyFormat::Text) | None => return body,
        };
        body.insert("response_format".to_owned(), response_format);
        body
    }
}

/// With one seed for all, repeats and fresh tries would only get the same reply again.
fn seed_of(id: &CallId, run_seed: u64) -> u64 {
    let offset =
        u64::from(id.repeat) + u64::from(id.ask) * SEED_STEP_PER_ASK + u64::from(id.sample) * SEED_STEP_PER_SAMPLE;
    run_seed.wrapping_add(offset) % SEEDS
}
