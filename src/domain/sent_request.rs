//! A request that was sent to a model, as its messages and the rest of it.

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde_json::{Map, Value, json};

use crate::text::compact_json;

const MESSAGES: &str = "messages";

#[derive(Debug, Default, PartialEq)]
pub struct SentRequest<'a> {
    /// The body as JSON text, with `null` in place of the messages. Most calls of a run have the same.
    pub settings: String,
    /// It is empty if the messages are not all a role and a text. They are then still in the `settings`.
    pub messages: Vec<SentMessage<'a>>,
}

#[derive(Debug, PartialEq)]
pub struct SentMessage<'a> {
    pub role: Cow<'a, str>,
    pub content: Cow<'a, str>,
}

impl<'a> SentRequest<'a> {
    pub fn of(body: &'a Map<String, Value>) -> Self {
        let messages = body.get(MESSAGES).and_then(plain_messages).unwrap_or_default();
        let mut settings: IndexMap<&str, &Value, FxBuildHasher> =
            body.iter().map(|(name, value)| (name.as_str(), value)).collect();
        if !messages.is_empty() {
            settings.insert(MESSAGES, &Value::Null);
        }
        Self { settings: compact_json::to_string(&settings), messages }
    }

    pub fn into_owned(self) -> SentRequest<'static> {
        let owned = |message: SentMessage| SentMessage {
            role: message.role.into_owned().into(),
            content: message.content.into_owned().into(),
        };
        SentRequest { settings: self.settings, messages: self.messages.into_iter().map(owned).collect() }
    }

    /// The body that it was made of, with its fields in their order. `None` if the settings are damaged.
    pub fn body(&self) -> Option<Map<String, Value>> {
        let mut body: Map<String, Value> = serde_json::from_str(&self.settings).ok()?;
        if !self.messages.is_empty() {
            let as_json = |message: &SentMessage| json!({"role": message.role, "content": message.content});
            body.insert(MESSAGES.to_owned(), self.messages.iter().map(as_json).collect());
        }
        Some(body)
    }
}

fn plain_messages(messages: &Value) -> Option<Vec<SentMessage<'_>>> {
    messages.as_array()?.iter().map(plain_message).collect()
}

fn plain_message(message: &Value) -> Option<SentMessage<'_>> {
    let fields = message.as_object()?;
    if !fields.keys().eq(["role", "content"]) {
        return None;
    }
    let mut values = fields.values();
    Some(SentMessage { role: values.next()?.as_str()?.into(), content: values.next()?.as_str()?.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_body_comes_back_byte_for_byte() {
        for text in [
            r#"{"model":"m","messages":[{"role":"user","content":"肺\n"}],"top_p":0.30000000000000004}"#,
            r#"{"messages":[{"content":"a","role":"user"}],"model":"m"}"#,
            r#"{"messages":[{"role":"user","content":[{"text":"a"}]}]}"#,
            r#"{"messages":[]}"#,
            r#"{}"#,
        ] {
            let body = serde_json::from_str(text).unwrap();
            assert_eq!(json!(SentRequest::of(&body).body()).to_string(), text);
        }
    }
}
