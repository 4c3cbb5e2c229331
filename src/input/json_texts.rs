//! The texts and numbers inside a JSON value.

use serde_json::Value;

/// Each comes with the name of the nearest member that holds it.
pub fn of(value: &Value) -> Vec<(&str, String)> {
    let mut texts = Vec::new();
    add("", value, &mut texts);
    texts
}

fn add<'a>(name: &'a str, value: &'a Value, texts: &mut Vec<(&'a str, String)>) {
    match value {
        Value::String(text) => texts.push((name, text.clone())),
        Value::Number(number) => texts.push((name, number.to_string())),
        Value::Array(entries) => entries.iter().for_each(|entry| add(name, entry, texts)),
        Value::Object(members) => members.iter().for_each(|(name, member)| add(name, member, texts)),
        Value::Null | Value::Bool(_) => {}
    }
}
