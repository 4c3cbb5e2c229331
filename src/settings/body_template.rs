//! The body of an application's requests, with placeholders for what changes from call to call.
//!
//! Placeholders are filled in the parsed JSON, in one pass. So a case's text stays a string, whatever it holds.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

use crate::domain::chat::Message;
use crate::domain::notice::{Result, Suggestion, bail, kinds};

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{(?<name>[^{}]*)\}\}").expect("the pattern is valid"));

const PLACEHOLDERS: [(&str, Placeholder); 4] = [
    ("message", Placeholder::Message),
    ("messages", Placeholder::Messages),
    ("session", Placeholder::Session),
    ("model", Placeholder::Model),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placeholder {
    Message,
    Messages,
    Session,
    Model,
}

#[derive(Debug, Clone)]
pub struct BodyTemplate {
    fields: Map<String, Value>,
}

/// What the placeholders stand for in one request.
pub struct Filling<'a> {
    pub model: &'a str,
    pub messages: &'a [Message],
    pub session: &'a Value,
}

impl BodyTemplate {
    pub fn new(fields: Map<String, Value>) -> Result<Self> {
        for name in fields.values().flat_map(names_in) {
            if Placeholder::named(name).is_none() {
                let suggestion = Suggestion::new(name, PLACEHOLDERS.map(|(known, _)| known));
                bail!(TemplateRefusal::UnknownPlaceholder { name: name.to_owned(), suggestion });
            }
        }
        Ok(Self { fields })
    }

    pub fn uses(&self, placeholder: Placeholder) -> bool {
        self.fields.values().flat_map(names_in).any(|name| Placeholder::named(name) == Some(placeholder))
    }

    pub fn has_a_placeholder_in(&self, field: &str) -> bool {
        self.fields.get(field).is_some_and(|value| !names_in(value).is_empty())
    }

    /// The template in a form that does not depend on the order of keys in the config.
    pub fn sorted(&self) -> Value {
        let mut fields = Value::Object(self.fields.clone());
        fields.sort_all_objects();
        fields
    }

    pub fn fill(&self, filling: &Filling) -> Map<String, Value> {
        filling.fill_fields(&self.fields)
    }
}

impl Placeholder {
    fn named(name: &str) -> Option<Self> {
        let (_, placeholder) = PLACEHOLDERS.into_iter().find(|(known, _)| *known == name)?;
        Some(placeholder)
    }
}

fn name_in<'a>(placeholder: &Captures<'a>) -> &'a str {
    placeholder.name("name").map_or("", |name| name.as_str().trim())
}

/// The names of all the placeholders in a value, at any depth.
fn names_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => PLACEHOLDER.captures_iter(text).map(|placeholder| name_in(&placeholder)).collect(),
        Value::Array(entries) => entries.iter().flat_map(names_in).collect(),
        Value::Object(fields) => fields.values().flat_map(names_in).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

impl Filling<'_> {
    fn fill_fields(&self, fields: &Map<String, Value>) -> Map<String, Value> {
        fields.iter().map(|(name, value)| (name.clone(), self.fill_value(value))).collect()
    }

    fn fill_value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.fill_text(text),
            Value::Array(entries) => entries.iter().map(|entry| self.fill_value(entry)).collect(),
            Value::Object(fields) => Value::Object(self.fill_fields(fields)),
            Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
        }
    }

    /// A placeholder that stands alone keeps its type. Inside a longer text it is written out.
    fn fill_text(&self, text: &str) -> Value {
        if let Some(placeholder) = PLACEHOLDER.captures(text)
            && placeholder[0].len() == text.len()
        {
            match Placeholder::named(name_in(&placeholder)) {
                Some(Placeholder::Messages) => return json!(self.messages),
                Some(Placeholder::Session) => return self.session.clone(),
                _ => {}
            }
        }
        PLACEHOLDER.replace_all(text, |placeholder: &Captures| self.written_out(name_in(placeholder))).into()
    }

    fn written_out(&self, name: &str) -> String {
        match Placeholder::named(name) {
            Some(Placeholder::Message) => self.messages.last().map(|last| last.content.clone()).unwrap_or_default(),
            Some(Placeholder::Messages) => {
                let paragraph = |message: &Message| format!("{}: {}", message.role.in_a_prompt(), message.content);
                self.messages.iter().map(paragraph).collect::<Vec<_>>().join("\n\n")
            }
            Some(Placeholder::Session) => match self.session {
                Value::String(id) => id.clone(),
                number => number.to_string(),
            },
            Some(Placeholder::Model) => self.model.to_owned(),
            None => String::new(),
        }
    }
}

kinds! {
    enum TemplateRefusal {
        UnknownPlaceholder { name: String, suggestion: Suggestion } => {
            en: "`body` has the unknown placeholder {{{{ {name} }}}}; {suggestion}",
            zh: "`body` 中的占位符 {{{{ {name} }}}} 无法识别；{suggestion}",
        }
    }
}
