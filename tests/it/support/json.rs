//! Reading JSON strictly. Indexing gives null for a missing field, and null must never pass for a value.

use std::fmt::Debug;

use serde_json::{Map, Value};

#[track_caller]
pub fn text(value: &Value) -> &str {
    let Some(text) = value.as_str() else { panic!("{value} is not a text") };
    text
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    let Some(number) = value.as_f64() else { panic!("{value} is not a number") };
    number
}

#[track_caller]
pub fn whole_number(value: &Value) -> usize {
    let Some(number) = value.as_u64() else { panic!("{value} is not a whole number") };
    number as usize
}

/// An empty object is refused, because a loop over it would check nothing.
#[track_caller]
pub fn object(value: &Value) -> &Map<String, Value> {
    match value {
        Value::Object(fields) if !fields.is_empty() => fields,
        _ => panic!("{value} is not an object with fields"),
    }
}

#[track_caller]
pub fn keys(value: &Value) -> Vec<&str> {
    object(value).keys().map(String::as_str).collect()
}

/// The field may be null, but it must be there.
#[track_caller]
pub fn field<'a>(value: &'a Value, name: &str) -> &'a Value {
    let Some(field) = value.get(name) else { panic!("{value} has no `{name}`") };
    field
}

#[track_caller]
pub fn assert_null(value: &Value, name: &str) {
    assert_eq!(*field(value, name), Value::Null, "`{name}` of {value}");
}

#[track_caller]
pub fn assert_lacks(value: &Value, name: &str) {
    assert!(!object(value).contains_key(name), "{value} has `{name}`");
}

/// The value of a metric in one of a summary's results, or in its `official` part.
#[track_caller]
pub fn metric(result: &Value, name: &str) -> f64 {
    number(&field(&result["metrics"], name)["value"])
}

/// The value of the metric by which a result is ranked.
#[track_caller]
pub fn main_metric(result: &Value) -> f64 {
    metric(result, text(&result["main"]))
}

/// An empty list is refused, because a loop over it would check nothing.
#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(entries) if !entries.is_empty() => entries,
        _ => panic!("{value} is not a list with entries"),
    }
}

/// The first entry of a list whose field `name` has the wanted value.
#[track_caller]
pub fn find<'a, T: Debug>(entries: &'a Value, name: &str, wanted: T) -> &'a Value
where
    Value: PartialEq<T>,
{
    let Some(entry) = list(entries).iter().find(|entry| entry[name] == wanted) else {
        panic!("no entry has the {name} {wanted:?}: {entries}")
    };
    entry
}
