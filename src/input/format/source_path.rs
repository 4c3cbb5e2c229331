//! Finds what a header or a dotted path names in a row, and lists the paths that a row has.
//!
//! A step is a member's name, a position in a list (from 0, or from -1 backwards), or `*` for every entry or member.

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use super::field::{Field, RawCell, hold_too_many_values};
use super::json_size::has_too_many_values;
use crate::text::excerpt::excerpt;
use crate::text::names::loose;

const EVERY_ENTRY: &str = "*";
const DEEPEST_LISTED: usize = 7;
const MOST_LISTED_IN_A_FIELD: usize = 8;
const MOST_FOLLOWED_IN_A_FIELD: usize = 40;
const LONGEST_NAME: usize = 30;

pub enum Located {
    /// The position of a field of the row itself.
    Field(usize),
    Nested(Box<RawValue>),
}

pub fn locate(fields: &[Field], path: &str) -> Option<Located> {
    if let Some(position) = fields.iter().position(|field| field.name == path) {
        return Some(Located::Field(position));
    }
    if let Some(rest) = path.strip_prefix("*.") {
        if hold_too_many_values(fields) {
            return None;
        }
        let members: Vec<Value> = fields.iter().filter_map(Field::structure).collect();
        return to_raw_value(&descend_into_each(&members, Some(rest))?).ok().map(Located::Nested);
    }
    // A name can hold dots itself, as `gpt-3.5` does, so every dot is tried as its end.
    for (dot, _) in path.rmatch_indices('.') {
        let Some(position) = position_of(fields, &path[..dot]) else { continue };
        let Some(outer) = fields[position].structure() else { continue };
        if let Some(inner) = descend(&outer, &path[dot + 1..]) {
            return to_raw_value(&inner).ok().map(Located::Nested);
        }
    }
    position_of(fields, path).map(Located::Field)
}

/// The names, in loose form, of the columns in which a path could begin.
pub fn possible_headers(path: &str) -> Vec<String> {
    let beginnings = path.match_indices('.').map(|(dot, _)| &path[..dot]).chain([path]);
    beginnings.map(|name| loose(name).into_owned()).filter(|key| !key.is_empty()).collect()
}

fn position_of(fields: &[Field], name: &str) -> Option<usize> {
    let exact = fields.iter().position(|field| field.name == name);
    exact.or_else(|| fields.iter().position(|field| is_spelt_otherwise(&field.name, name)))
}

/// The loose form drops dots and stars, but `doc.id` is not the name `doc_id`, nor is `list.*` the name `list`.
fn is_spelt_otherwise(own_name: &str, name: &str) -> bool {
    let dots = |text: &str| text.trim_end_matches('.').matches('.').count();
    dots(own_name) == dots(name) && loose(own_name) == loose(name)
}

fn descend(value: &Value, path: &str) -> Option<Value> {
    match value {
        Value::Object(members) => descend_into_object(members, path),
        Value::Array(entries) => descend_into_list(entries, path),
        // Programs often store a reply's JSON as a string.
        Value::String(text) if text.starts_with(['[', '{']) && !has_too_many_values([text.as_str()]) => {
            descend(&serde_json::from_str(text).ok()?, path)
        }
        _ => None,
    }
}

fn descend_into_object(members: &Map<String, Value>, path: &str) -> Option<Value> {
    if let Some(member) = members.get(path) {
        return Some(member.clone());
    }
    if let Some(rest) = path.strip_prefix("*.") {
        return descend_into_each(members.values(), Some(rest));
    }
    let member_called = |name: &str| {
        members
            .get(name)
            .or_else(|| members.iter().find(|(own, _)| is_spelt_otherwise(own, name)).map(|(_, member)| member))
    };
    if !path.contains('.') {
        return member_called(path).cloned();
    }
    path.match_indices('.').find_map(|(dot, _)| descend(member_called(&path[..dot])?, &path[dot + 1..]))
}

fn descend_into_list(entries: &[Value], path: &str) -> Option<Value> {
    let (step, rest) = match path.split_once('.') {
        Some((step, rest)) => (step, Some(rest)),
        None => (path, None),
    };
    if step == EVERY_ENTRY {
        return descend_into_each(entries, rest);
    }
    let position = match step.strip_prefix('-') {
        Some(from_the_end) => entries.len().checked_sub(from_the_end.parse().ok()?)?,
        None => step.parse().ok()?,
    };
    follow(entries.get(position)?, rest)
}

fn descend_into_each<'a>(values: impl IntoIterator<Item = &'a Value>, rest: Option<&str>) -> Option<Value> {
    let found: Vec<Option<Value>> = values.into_iter().map(|value| follow(value, rest)).collect();
    let has_any = found.iter().any(Option::is_some);
    has_any.then(|| found.into_iter().map(Option::unwrap_or_default).collect())
}

fn follow(value: &Value, rest: Option<&str>) -> Option<Value> {
    match rest {
        Some(rest) => descend(value, rest),
        None => Some(value.clone()),
    }
}

/// Each plain field's name, and then some paths into each nested one.
pub fn paths_in(fields: &[Field]) -> Vec<String> {
    let mut names = Vec::new();
    let mut nested_paths = Vec::new();
    for field in fields {
        let name = excerpt(&field.name, LONGEST_NAME);
        let Some(structure) = field.structure() else {
            names.push(name);
            continue;
        };
        let mut paths = Vec::new();
        add_paths(&structure, name, DEEPEST_LISTED, &mut paths);
        nested_paths.extend(paths.into_iter().take(MOST_LISTED_IN_A_FIELD));
    }
    names.append(&mut nested_paths);
    names
}

/// The paths to the values inside a nested field.
pub fn paths_into(field: &Field) -> Vec<String> {
    let mut paths = Vec::new();
    if let Some(structure) = field.structure() {
        add_paths(&structure, field.name.to_string(), DEEPEST_LISTED, &mut paths);
    }
    paths
}

/// The text at a path, or the JSON of a list or an object. This does not count as using the column.
pub fn glance_at(fields: &[Field], path: &str) -> Option<String> {
    let text_of =
        |field: &Field| if field.is_nested() { Some(field.raw().to_owned()) } else { field.glance().map(String::from) };
    match locate(fields, path)? {
        Located::Field(position) => text_of(&fields[position]),
        Located::Nested(json) => text_of(&Field::new(path.into(), RawCell::Json(&json))),
    }
}

/// A list is shown by its first entry.
fn add_paths(value: &Value, path: String, steps_left: usize, paths: &mut Vec<String>) {
    if paths.len() == MOST_FOLLOWED_IN_A_FIELD {
        return;
    }
    match value {
        Value::Object(members) if steps_left > 0 && !members.is_empty() => {
            for (name, member) in members {
                add_paths(member, format!("{path}.{}", excerpt(name, LONGEST_NAME)), steps_left - 1, paths);
            }
        }
        Value::Array(entries) if steps_left > 0 && !entries.is_empty() => {
            add_paths(&entries[0], format!("{path}.0"), steps_left - 1, paths);
        }
        _ => paths.push(path),
    }
}

#[cfg(test)]
mod tests {
    use super::super::field::ObjectFields;
    use super::*;

    const ROW: &str = r#"{"No.": 7, "gpt-3.5": {"Out": [{"text": "甲"}, {}, {"text": "丙"}]}, "raw": "{\"a.b\": 1}"}"#;

    fn found(path: &str) -> Option<String> {
        let fields = ObjectFields::parse(ROW).unwrap();
        Some(match locate(&fields, path)? {
            Located::Field(position) => fields[position].raw().to_owned(),
            Located::Nested(json) => json.get().to_owned(),
        })
    }

    #[test]
    fn a_path_steps_through_objects_lists_and_json_in_a_string() {
        for (path, json) in [
            ("No.", "7"),
            ("no", "7"),
            ("gpt-3.5.out.0.text", r#""甲""#),
            ("gpt-3.5.Out.-1.text", r#""丙""#),
            ("gpt-3.5.Out.*.text", r#"["甲",null,"丙"]"#),
            ("raw.a.b", "1"),
        ] {
            assert_eq!(found(path).as_deref(), Some(json), "{path}");
        }
        for path in ["gpt-3.5.Out.3", "gpt-3.5.Out.-4", "gpt-3.5.Out.-0", "gpt-3.5.Out.*.none", "raw.*", "."] {
            assert_eq!(found(path), None, "{path}");
        }
    }

    #[test]
    fn a_path_is_not_a_name_with_an_underscore() {
        let fields = ObjectFields::parse(r#"{"doc_id": 0, "doc": {}, "list": [[1], [2]]}"#).unwrap();
        assert!(locate(&fields, "doc.id").is_none());
        assert!(matches!(locate(&fields, "list.*.0"), Some(Located::Nested(json)) if json.get() == "[1,2]"));
    }

    #[test]
    fn the_listed_paths_lead_to_values() {
        assert_eq!(paths_in(&ObjectFields::parse(ROW).unwrap()), ["No.", "gpt-3.5.Out.0.text", "raw.a.b"]);
    }
}
