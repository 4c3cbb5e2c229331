//! The JSON that an application is sent.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::dify;
use crate::domain::application::Api;
use crate::domain::chat::Message;
use crate::settings::application::Description;
use crate::settings::body_template::Filling;

/// A call's body has these fields for any endpoint. Its others are the model's `extra`.
const FIELDS_OF_A_CHAT_REQUEST: [&str; 4] = ["model", "messages", "stream", "stream_options"];

pub fn messages_of(chat: &Map<String, Value>) -> Vec<Message> {
    chat.get("messages").and_then(|list| Vec::<Message>::deserialize(list).ok()).unwrap_or_default()
}

/// `chat` is the request as a model would get it.
pub fn application_body(description: &Description, chat: &Map<String, Value>, session: &Value) -> Map<String, Value> {
    let model = chat.get("model").and_then(Value::as_str).unwrap_or_default();
    let mut body = description.body.fill(&Filling { model, messages: &messages_of(chat), session });
    for (name, value) in chat {
        if !FIELDS_OF_A_CHAT_REQUEST.contains(&name.as_str()) {
            body.insert(name.clone(), value.clone());
        }
    }
    if description.api == Api::Dify {
        body.entry("response_mode").or_insert(json!(dify::response_mode(chat.contains_key("stream"))));
    }
    body
}
