//! Prompt templates: tera, or the `{ name }` placeholders of published prompts.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use tera::{Context, Tera};

use crate::domain::notice::{Refusal, Result, Suggestion, Verbatim, bail, kinds};

/// Tera escapes only templates whose names end in `.html`, and prompts must stay as they are.
const TEMPLATE_NAME: &str = "prompt";

/// A doubled brace, or a placeholder with its name.
static BRACES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{|\}\}|\{[ \t]*(?<name>[A-Za-z_]+)[ \t]*\}").expect("the pattern is valid"));

pub enum Prompt {
    Tera(Box<Tera>),
    Placeholders(String),
}

impl Prompt {
    pub fn parse(source: &str) -> Result<Self> {
        let has_tera_statements = source.contains("{%");
        if !has_tera_statements && placeholders(source).next().is_some() {
            return Ok(Self::Placeholders(source.to_owned()));
        }
        let mut tera = Tera::new();
        tera.add_raw_template(TEMPLATE_NAME, source).map_err(refused_by_tera)?;
        Ok(Self::Tera(Box::new(tera)))
    }

    /// Adds a list or an object that every rendering has, and that would be slow to hand over each time.
    pub fn with_constant(mut self, name: &'static str, value: &Value) -> Self {
        if let Self::Tera(tera) = &mut self {
            tera.global_context().insert(name, value);
        }
        self
    }

    /// Fills the template from a JSON object. What is filled in is never itself read as a template.
    pub fn render(&self, values: &Value) -> Result<String> {
        match self {
            Self::Tera(tera) => render_with_tera(tera, values),
            Self::Placeholders(source) => fill_placeholders(source, values),
        }
    }
}

fn render_with_tera(tera: &Tera, values: &Value) -> Result<String> {
    let context = Context::from_serialize(values).map_err(refused_by_tera)?;
    let mut bytes = Vec::new();
    tera.render_to(TEMPLATE_NAME, &context, &mut bytes).map_err(refused_by_tera)?;
    let text = simdutf8::basic::from_utf8(&bytes).map_err(Refusal::from_defect)?;
    Ok(text.trim().to_owned())
}

fn refused_by_tera(error: tera::Error) -> Refusal {
    Refusal::new(TemplateRefusal::RefusedByTera { report: Verbatim(error.to_string()) })
}

fn placeholders(source: &str) -> impl Iterator<Item = &str> {
    BRACES.captures_iter(source).filter_map(|found| found.name("name")).map(|name| name.as_str())
}

fn fill_placeholders(source: &str, values: &Value) -> Result<String> {
    if let Some(unknown) = placeholders(source).find(|name| text_of(name, values).is_none()) {
        let names = values.as_object().into_iter().flat_map(|object| object.keys());
        let known = names.map(String::as_str).filter(|name| text_of(name, values).is_some());
        let suggestion = Suggestion::new(unknown, known);
        bail!(TemplateRefusal::UnknownPlaceholder { name: unknown.to_owned(), suggestion });
    }
    // Prompts written for Python's `format` double their literal braces. Elsewhere `}}` closes two JSON objects.
    let doubles_its_braces = source.contains("{{");
    let filled = BRACES.replace_all(source, |found: &Captures| {
        let braces = found.get_match().as_str();
        match found.name("name") {
            Some(name) => text_of(name.as_str(), values).unwrap_or_default(),
            None if doubles_its_braces => braces[..1].to_owned(),
            None => braces.to_owned(),
        }
    });
    Ok(filled.trim().to_owned())
}

/// Only a text or a number can stand in a placeholder.
fn text_of(name: &str, values: &Value) -> Option<String> {
    match values.get(name)? {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

kinds! {
    enum TemplateRefusal {
        /// Tera's report shows the place in the template, and in English it needs no words of ours.
        RefusedByTera { report: Verbatim } => {
            en: "{report}",
            zh: "模板有误：{report}",
        }
        UnknownPlaceholder { name: String, suggestion: Suggestion } => {
            en: "the placeholder {{{name}}} is unknown; {suggestion}",
            zh: "未知的占位符 {{{name}}}；{suggestion}",
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::domain::notice::Words;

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
        let refusal = Prompt::parse("{ anwser }").unwrap().render(&values).unwrap_err();
        assert_eq!(refusal.english(), "the placeholder {anwser} is unknown; did you mean `answer`?");
        let by_tera = Prompt::parse("{{ anwser }}").unwrap().render(&values).unwrap_err().english();
        assert!(by_tera.contains("`anwser`"), "{by_tera}");
    }
}
