//! Shows where a reply holds what, without its values, so that a user can choose a pointer.

use serde_json::Value;

use crate::text::excerpt::excerpt;

const MOST_PLACES: usize = 40;
const LONGEST_KEY: usize = 40;

/// The pointer to each value and its JSON type, with the texts first. The first entry of a list stands for all.
pub fn shape_of(reply: &Value) -> String {
    let mut places = Vec::new();
    add_places(reply, "", &mut places);
    places.sort_by_key(|place| !place.value.is_string());
    let mut shown: Vec<String> = places
        .iter()
        .take(MOST_PLACES)
        .map(|place| format!("\"{}\" {}", place.pointer, type_of(place.value)))
        .collect();
    if places.len() > MOST_PLACES {
        shown.push("…".to_owned());
    }
    shown.join(", ")
}

struct Place<'a> {
    pointer: String,
    value: &'a Value,
}

fn add_places<'a>(value: &'a Value, pointer: &str, places: &mut Vec<Place<'a>>) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (key, field) in fields {
                let escaped = excerpt(key, LONGEST_KEY).replace('~', "~0").replace('/', "~1");
                add_places(field, &format!("{pointer}/{escaped}"), places);
            }
        }
        Value::Array(entries) if !entries.is_empty() => add_places(&entries[0], &format!("{pointer}/0"), places),
        _ => places.push(Place { pointer: pointer.to_owned(), value }),
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "[]",
        Value::Object(_) => "{}",
    }
}
