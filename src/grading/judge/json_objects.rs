//! Finds the JSON objects in a reply. Other quotes and punctuation are accepted; nothing is ever completed.

use std::fmt;
use std::ops::Range;
use std::str::CharIndices;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::text::characters::half_width;

/// The JSON5 parser has no limit of its own on nesting.
const DEEPEST_NESTING: usize = 16;

/// Each start can scan to the end of the reply, so their number bounds the work.
const MOST_STARTS: usize = 200;

/// So does a bound on the bytes that are scanned in vain: this many, and a few times the length of the reply.
const SCANNED_IN_ANY_REPLY: usize = 1 << 20;
const MOST_SCANS_OF_THE_WHOLE: usize = 2;

/// A brace opens an object only if a colon follows within this many characters.
const REACH_OF_THE_FIRST_COLON: usize = 60;

/// JSON that keeps repeated keys, so that two scores for one dimension are seen and not overwritten.
#[derive(Debug, Clone, PartialEq)]
pub enum JsonNode {
    Object(Vec<(String, JsonNode)>),
    List(Vec<JsonNode>),
    Text(String),
    Number(f64),
    Truth(bool),
    Null,
}

pub struct FoundObject {
    pub span: Range<usize>,
    /// This is `None` for something that starts like an object but cannot be read as one.
    pub object: Option<JsonNode>,
}

/// The text inside a Markdown code fence that is all of `text`, or else `text` itself.
pub fn unfenced(text: &str) -> &str {
    let text = text.trim();
    match text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")) {
        Some(inner) => inner.strip_prefix("json").or(inner.strip_prefix("JSON")).unwrap_or(inner).trim(),
        None => text,
    }
}

/// The outermost objects, in order.
pub fn find(text: &str) -> Vec<FoundObject> {
    let mut objects = Vec::new();
    let mut from = 0;
    let mut scanned_in_vain = 0;
    for _ in 0..MOST_STARTS {
        let Some((offset, brace)) = text[from..].match_indices(['{', '｛']).next() else { return objects };
        if scanned_in_vain > SCANNED_IN_ANY_REPLY + MOST_SCANS_OF_THE_WHOLE * text.len() {
            break;
        }
        let start = from + offset;
        let found = read_strictly(text, start).unwrap_or_else(|| read_leniently(text, start));
        if found.object.is_some() || starts_like_an_object(&text[start..]) {
            from = found.span.end;
            objects.push(found);
        } else {
            scanned_in_vain += found.span.len();
            from = start + brace.len();
        }
    }
    // What was not searched could hold anything, so it counts as one object that cannot be read.
    objects.push(FoundObject { span: from..text.len(), object: None });
    objects
}

fn starts_like_an_object(text: &str) -> bool {
    let after_the_brace = text.chars().skip(1).take(REACH_OF_THE_FIRST_COLON).map(half_width);
    after_the_brace.take_while(|character| !matches!(character, '{' | '}')).any(|character| character == ':')
}

fn read_strictly(text: &str, start: usize) -> Option<FoundObject> {
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<JsonNode>();
    let object = values.next()?.ok()?;
    Some(FoundObject { span: start..start + values.byte_offset(), object: Some(object) })
}

/// Rewrites quotes and punctuation, never the text inside a string, and leaves the parsing to JSON5.
fn read_leniently(text: &str, start: usize) -> FoundObject {
    let mut plain = String::new();
    let mut depth = 0;
    let mut deepest = 0;
    let mut characters = text[start..].char_indices();
    while let Some((offset, original)) = characters.next() {
        let character = half_width(original);
        match character {
            '"' | '\'' | '“' | '”' | '‘' | '’' | '「' => copy_string(character, &mut characters, &mut plain),
            // The unit of a score, as in `4分`, is left out.
            '分' if plain.ends_with(|last: char| last.is_ascii_digit()) => {}
            '{' | '[' => {
                depth += 1;
                deepest = deepest.max(depth);
                plain.push(character);
            }
            '}' | ']' => {
                depth -= 1;
                plain.push(character);
                if depth == 0 {
                    let object = if deepest <= DEEPEST_NESTING { json5::from_str(&plain).ok() } else { None };
                    return FoundObject { span: start..start + offset + original.len_utf8(), object };
                }
            }
            _ => plain.push(character),
        }
    }
    FoundObject { span: start..text.len(), object: None }
}

/// Copies the string that `opening` began to `plain`, in the double quotes of JSON.
fn copy_string(opening: char, characters: &mut CharIndices, plain: &mut String) {
    let closing = match opening {
        '“' => '”',
        '‘' => '’',
        '「' => '」',
        same => same,
    };
    // Chinese quotes can stand inside one another.
    let mut open_inside = 0;
    plain.push('"');
    while let Some((_, character)) = characters.next() {
        match character {
            '\\' => {
                plain.push('\\');
                if let Some((_, escaped)) = characters.next() {
                    plain.push(escaped);
                }
            }
            _ if half_width(character) == closing && open_inside == 0 => break,
            '"' => plain.push_str("\\\""),
            '\n' => plain.push_str("\\n"),
            '\r' => {}
            _ => {
                if character == opening {
                    open_inside += 1;
                } else if character == closing {
                    open_inside -= 1;
                }
                plain.push(character);
            }
        }
    }
    plain.push('"');
}

impl<'de> Deserialize<'de> for JsonNode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonNodeVisitor)
    }
}

struct JsonNodeVisitor;

impl<'de> Visitor<'de> for JsonNodeVisitor {
    type Value = JsonNode;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<JsonNode, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = map.next_entry()? {
            entries.push(entry);
        }
        Ok(JsonNode::Object(entries))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<JsonNode, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(JsonNode::List(items))
    }

    fn visit_str<E>(self, text: &str) -> Result<JsonNode, E> {
        Ok(JsonNode::Text(text.to_owned()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<JsonNode, E> {
        Ok(JsonNode::Number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<JsonNode, E> {
        Ok(JsonNode::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<JsonNode, E> {
        Ok(JsonNode::Number(number as f64))
    }

    fn visit_bool<E>(self, truth: bool) -> Result<JsonNode, E> {
        Ok(JsonNode::Truth(truth))
    }

    fn visit_unit<E>(self) -> Result<JsonNode, E> {
        Ok(JsonNode::Null)
    }
}
