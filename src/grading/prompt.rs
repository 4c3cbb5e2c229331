//! Prompt templates: tera, or the `{ name }` placeholders of published prompts.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use tera::{Context, Tera};

use crate::domain::notice::{Result, anyhow, bail};
use crate::text::names::suggest;

/// Tera escapes only names that end in `.html`, and prompts must stay as they are.
const NAME: &str = "prompt";

static BRACES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{|\}\}|\{[ \t]*([A-Za-z_]+)[ \t]*\}").expect("the pattern is valid"));

pub enum Prompt {
    Tera(Box<Tera>),
    Placeholders(String),
}

impl Prompt {
    pub fn parse(source: &str) -> Result<Self> {
        if !source.contains("{%") && placeholders(source).next().is_some() {
            return Ok(Self::Placeholders(source.to_owned()));
        }
        let mut tera = Tera::new();
        tera.add_raw_template(NAME, source).map_err(|error| anyhow!("{error}"))?;
        Ok(Self::Tera(Box::new(tera)))
    }

    /// A list or an object that every rendering has, and that would be slow to hand over each time.
    pub fn with_constant(mut self, name: &'static str, value: &Value) -> Self {
        if let Self::Tera(tera) = &mut self {
            tera.global_context().insert(name, value);
        }
        self
    }

    /// Fills the template from a JSON object. What is filled in is never itself read as a template.
    pub fn render(&self, values: &Value) -> Result<String> {
        let tera = match self {
            Self::Tera(tera) => tera,
            Self::Placeholders(source) => return Ok(fill(source, values)?.trim().to_owned()),
        };
        let mut text = Vec::new();
        Context::from_serialize(values)
            .and_then(|context| tera.render_to(NAME, &context, &mut text))
            .map_err(|error| anyhow!("{error}"))?;
        Ok(simdutf8::basic::from_utf8(&text)?.trim().to_owned())
    }
}

fn placeholders(source: &str) -> impl Iterator<Item = &str> {
    BRACES.captures_iter(source).filter_map(|found| Some(found.get(1)?.as_str()))
}

fn fill(source: &str, values: &Value) -> Result<String> {
    let text_of = |name: &str| match values.get(name)? {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    if let Some(unknown) = placeholders(source).find(|name| text_of(name).is_none()) {
        let known = values.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        bail!(
            "the placeholder {{{unknown}}} is unknown; {}",
            suggest(unknown, known.filter(|it| text_of(it).is_some()))
        );
    }
    // Prompts written for Python's `format` double their literal braces. Elsewhere `}}` closes two JSON objects.
    let doubled = source.contains("{{");
    let filled = BRACES.replace_all(source, |found: &Captures| match found.get(1) {
        Some(name) => text_of(name.as_str()).unwrap_or_default(),
        None if doubled => found[0][..1].to_owned(),
        None => found[0].to_owned(),
    });
    Ok(filled.into_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn both_styles_fill_in_text_once_and_unescaped() {
        let values = json!({"question": "<b>{ answer }", "answer": "{{ question }}"});
        for (source, filled) in [
            ("{ question }|{answer}|{ ‘ a ’: {'b': 3}}", "<b>{ answer }|{{ question }}|{ ‘ a ’: {'b': 3}}"),
            ("{answer} {{\"a\": 3}}", "{{ question }} {\"a\": 3}"),
            ("{{ question }}|{{answer}}", "<b>{ answer }|{{ question }}"),
        ] {
            assert_eq!(Prompt::parse(source).unwrap().render(&values).unwrap(), filled);
        }
    }

    #[test]
    fn a_mistyped_placeholder_is_an_error_in_both_styles() {
        let values = json!({"answer": "x"});
        let error = Prompt::parse("{ anwser }").unwrap().render(&values).unwrap_err();
        assert!(error.to_string().contains("did you mean `answer`"), "{error}");
        assert!(Prompt::parse("{{ anwser }}").unwrap().render(&values).is_err());
    }
}
