//! Reading JSON strictly. Indexing gives null for a missing field, and null must never pass for a value.

use std::fmt::Debug;

use serde_json::Value;

#[track_caller]
pub fn text(value: &Value) -> &str {
    let Some(text) = value.as_str() else { panic!("{value} is not a text") };
    text
}

/// An empty list is refused, because a loop over it would check nothing.
#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(entries) if !entries.is_empty() => entries,
        _ => panic!("{value} is not a list with entries"),
    }
}

/// The first entry of a list whose `field` has the wanted value.
#[track_caller]
pub fn find<'a, T: Debug>(entries: &'a Value, field: &str, wanted: T) -> &'a Value
where
    Value: PartialEq<T>,
{
    let Some(entry) = list(entries).iter().find(|entry| entry[field] == wanted) else {
        panic!("no entry has the {field} {wanted:?}: {entries}")
    };
    entry
}
