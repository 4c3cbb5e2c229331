//! A model as a run remembers it: everything that shapes its replies, and its prices. Never a key.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::application::Application;
use super::chat::{Message, Usage};

const TOKENS_PER_PRICE: f64 = 1e6;

/// How a judge is held to the verdict's shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplyFormat {
    JsonSchema,
    JsonObject,
    Text,
}

/// The settings that shape a model's replies. Their serialised form is part of the protocol's hash.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sampling {
    /// The name that the server knows the model by.
    pub model: String,
    /// The user's name for the weights that stand behind `model`. It is never sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_completion_tokens: Option<u32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub send_seed: bool,
    /// Unset means the strictest format that the endpoint takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub response_format: Option<ReplyFormat>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub extra: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub application: Option<Application>,
}

impl Sampling {
    pub fn most_completion_tokens(&self) -> Option<u64> {
        self.max_tokens.or(self.max_completion_tokens).map(u64::from)
    }

    /// The chat request's body. A setting that the user left out is not sent, since some models refuse it.
    ///
    /// The body is part of cache keys, with the order of its fields.
    pub fn body(&self, messages: &[Message], seed: u64) -> Map<String, Value> {
        let seed = if self.send_seed { Some(seed) } else { None };
        let optional = [
            ("temperature", self.temperature.map(Value::from)),
            ("top_p", self.top_p.map(Value::from)),
            ("max_tokens", self.max_tokens.map(Value::from)),
            ("max_completion_tokens", self.max_completion_tokens.map(Value::from)),
            ("seed", seed.map(Value::from)),
        ];
        let mut body = Map::new();
        body.insert("model".to_owned(), json!(self.model));
        body.insert("messages".to_owned(), json!(messages));
        for (name, value) in optional {
            // An application is sent only what its description holds.
            if let Some(value) = value
                && self.application.is_none()
            {
                body.insert(name.to_owned(), value);
            }
        }
        body.extend(self.extra.clone());
        body
    }
}

/// Money per million tokens, in the config's currency.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

impl Price {
    pub fn of(self, usage: Usage) -> f64 {
        let for_input = usage.prompt_tokens as f64 * self.input;
        let for_output = usage.completion_tokens as f64 * self.output;
        (for_input + for_output) / TOKENS_PER_PRICE
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The base URL, with a hash in place of its query, which can hold a key.
    pub endpoint: String,
    pub sampling: Sampling,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
}

impl Model {
    pub fn is_an_application(&self) -> bool {
        self.sampling.application.is_some()
    }

    pub fn keeps_sessions(&self) -> bool {
        self.sampling.application.as_ref().is_some_and(|application| application.keeps_sessions)
    }
}
