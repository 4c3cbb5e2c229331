//! One call to be made, and its cache key.

use serde_json::{Map, Value, json};

use crate::domain::call_id::CallId;
use crate::domain::chat::{Message, estimate_prompt, estimate_tokens, most_prompt_tokens};
use crate::domain::model::{Model, ReplyFormat};
use crate::text::digest;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Call {
    pub id: CallId,
    /// The request, less what depends on how the endpoint wants to be spoken to.
    pub body: Map<String, Value>,
    pub schema: Option<Value>,
    pub cache_key: String,
    pub prompt_estimate: u64,
    pub most_prompt_tokens: u64,
}

impl Call {
    pub fn new(
        id: CallId,
        model: &Model,
        messages: &[Message],
        schema: Option<Value>,
        seed: u64,
        with_probabilities: bool,
    ) -> Self {
        // With one seed for all, repeats and fresh tries would only get the same reply again.
        let seed = seed
            .wrapping_add(id.repeat.into())
            .wrapping_add(u64::from(id.ask) * 1000 + u64::from(id.sample) * 1_000_000)
            % (1 << 31);
        let mut body = model.sampling.body(messages, seed);
        if with_probabilities {
            body.insert("logprobs".to_owned(), json!(true));
            // The most that DashScope allows. A model's `extra` can ask for more.
            body.entry("top_logprobs").or_insert(json!(5));
        }
        // The format that the endpoint settles on is left out, since a cached rerun never gets to learn it.
        let asked_format = schema.as_ref().and(model.sampling.response_format);
        let cache_key = digest::of_json(&(&model.endpoint, &body, &schema, asked_format, id.repeat, id.ask, id.sample));
        let schema_text = schema.as_ref().map(Value::to_string).unwrap_or_default();
        Self {
            prompt_estimate: estimate_prompt(messages) + estimate_tokens(&schema_text),
            most_prompt_tokens: most_prompt_tokens(messages) + schema_text.len() as u64,
            id,
            body,
            schema,
            cache_key,
        }
    }

    /// Equal for the calls whose prompts begin alike: those of one model on one case.
    pub fn affinity(&self) -> u64 {
        std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, (&self.id.task, &self.id.case, self.id.callee()))
    }

    pub fn body_in(&self, format: Option<ReplyFormat>) -> Map<String, Value> {
        let mut body = self.body.clone();
        let response_format = match format {
            Some(ReplyFormat::JsonSchema) => {
                json!({"type": "json_schema", "json_schema": {"name": "verdict", "strict": true, "schema": self.schema}})
            }
            Some(ReplyFormat::JsonObject) => json!({"type": "json_object"}),
            Some(ReplyFormat::Text) | None => return body,
        };
        body.insert("response_format".to_owned(), response_format);
        body
    }
}
