//! Takes the texts out of whatever holds passages: a list of texts, a list of documents, or one text.

use serde_json::{Map, Value};

use super::places::PASSAGES;
use crate::input::format::column::Column;
use crate::input::format::plain_text::plain_line_ends;
use crate::text::names::loose;
use crate::text::python_literal;

/// The member of a document that has its text.
const TEXT: Column = Column(&[
    "content",
    "page_content",
    "pagecontent",
    "text",
    "content_with_weight",
    "chunk",
    "passage",
    "snippet",
    "内容",
    "正文",
    "文本",
    "片段",
]);
/// A member that holds the document itself, beside its score.
const DOCUMENT: Column = Column(&["node", "segment", "document", "kwargs"]);
/// What a table has where nothing was retrieved.
const NOTHING: [&str; 9] = ["nan", "none", "null", "na", "n/a", "-", "/", "无", "空"];

/// Gives `None` if some entry has no text, as an id or a score has none: without it a claim could be found wanting.
pub fn texts_in(value: &Value) -> Option<Vec<String>> {
    let mut texts = Vec::new();
    add_texts(value, &mut texts)?;
    Some(texts)
}

/// The same for a text that may spell out a list. Any other text is one passage.
pub fn texts_in_a_cell(text: &str) -> Option<Vec<String>> {
    texts_in(&value_of_a_cell(text))
}

pub fn value_of_a_cell(text: &str) -> Value {
    let text = text.trim();
    if NOTHING.iter().any(|nothing| text.eq_ignore_ascii_case(nothing)) {
        return Value::Null;
    }
    match serde_json::from_str(text) {
        Ok(value) => value,
        Err(_) if text.starts_with(['[', '{']) => python_literal::parse(text).unwrap_or_else(|| Value::from(text)),
        Err(_) => Value::from(text),
    }
}

fn add_texts(value: &Value, texts: &mut Vec<String>) -> Option<()> {
    match value {
        Value::Null => {}
        Value::String(text) => add_text(text, texts),
        Value::Array(entries) => {
            for entry in entries {
                add_texts(entry, texts)?;
            }
        }
        Value::Object(members) if members.is_empty() => {}
        Value::Object(members) => add_document(members, texts)?,
        Value::Bool(_) | Value::Number(_) => return None,
    }
    Some(())
}

fn add_document(members: &Map<String, Value>, texts: &mut Vec<String>) -> Option<()> {
    // FastGPT keeps a text as `q`, or a question as `q` and its answer as `a`.
    if let Some(Value::String(first_part)) = members.get("q") {
        let second_part = members.get("a").and_then(Value::as_str).unwrap_or_default();
        add_text(&format!("{first_part}\n{second_part}"), texts);
        return Some(());
    }
    let keys: Vec<_> = members.keys().map(|name| loose(name)).collect();
    let member_called = |name: &&str| {
        let mut named = keys.iter().zip(members.values());
        named.find(|(key, member)| key == name && !member.is_null()).map(|(_, member)| member)
    };
    let mut names = [&TEXT, &DOCUMENT, &PASSAGES].into_iter().flat_map(Column::names);
    add_texts(names.find_map(member_called)?, texts)
}

fn add_text(text: &str, texts: &mut Vec<String>) {
    let text = text.trim();
    if !text.is_empty() {
        texts.push(plain_line_ends(text).into_owned());
    }
}
