//! Finds the JSON objects in a reply. Other quotes and punctuation are accepted; nothing is ever completed.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::text::characters::half_width;

const DEEPEST: usize = 16;

/// Each start can scan to the end of the reply, so their number bounds the work.
const MOST_STARTS: usize = 200;

/// JSON that keeps repeated keys, so that two scores for one dimension are seen and not overwritten.
#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    Object(Vec<(String, Node)>),
    List(Vec<Node>),
    Text(String),
    Number(f64),
    Truth(bool),
    Other,
}

pub struct Found {
    pub span: Range<usize>,
    /// `None` for something that starts like an object but cannot be read as one.
    pub object: Option<Node>,
}

/// The outermost objects, in order.
pub fn find(text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    let mut from = 0;
    for _ in 0..MOST_STARTS {
        let Some(start) = text[from..].find(['{', '｛']).map(|offset| from + offset) else { return found };
        let rest = &text[start..];
        let (length, object) = strict(rest).unwrap_or_else(|| lenient(rest));
        if object.is_none() && !starts_like_an_object(rest) {
            from = start + rest.chars().next().map_or(1, char::len_utf8);
            continue;
        }
        from = start + length;
        found.push(Found { span: start..from, object });
    }
    found.push(Found { span: from..text.len(), object: None });
    found
}

fn strict(text: &str) -> Option<(usize, Option<Node>)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Node>();
    let object = values.next()?.ok()?;
    Some((values.byte_offset(), Some(object)))
}

fn starts_like_an_object(text: &str) -> bool {
    text.chars().skip(1).take(60).map(half_width).take_while(|c| !matches!(c, '{' | '}')).any(|c| c == ':')
}

/// Rewrites quotes and punctuation, never the text inside a string, and leaves the parsing to JSON5.
fn lenient(text: &str) -> (usize, Option<Node>) {
    let mut plain = String::new();
    let (mut depth, mut deepest) = (0, 0);
    let mut chars = text.char_indices();
    while let Some((at, original)) = chars.next() {
        match half_width(original) {
            quote @ ('"' | '\'' | '“' | '”' | '‘' | '’' | '「') => copy_string(quote, &mut chars, &mut plain),
            '分' if plain.ends_with(|c: char| c.is_ascii_digit()) => {}
            c @ ('{' | '[') => {
                depth += 1;
                deepest = deepest.max(depth);
                plain.push(c);
            }
            c @ ('}' | ']') => {
                depth -= 1;
                plain.push(c);
                if depth == 0 {
                    // The JSON5 parser has no limit of its own on nesting.
                    let object = (deepest <= DEEPEST).then(|| json5::from_str(&plain).ok()).flatten();
                    return (at + original.len_utf8(), object);
                }
            }
            c => plain.push(c),
        }
    }
    (text.len(), None)
}

fn copy_string(open: char, chars: &mut std::str::CharIndices, plain: &mut String) {
    let close = match open {
        '“' => '”',
        '‘' => '’',
        '「' => '」',
        same => same,
    };
    let mut nested = 0;
    plain.push('"');
    while let Some((_, c)) = chars.next() {
        match c {
            '\\' => plain.extend(['\\'].into_iter().chain(chars.next().map(|(_, escaped)| escaped))),
            _ if half_width(c) == close && nested == 0 => break,
            '"' => plain.push_str("\\\""),
            '\n' => plain.push_str("\\n"),
            '\r' => {}
            _ => {
                nested += i32::from(c == open) - i32::from(c == close);
                plain.push(c);
            }
        }
    }
    plain.push('"');
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Object)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.to_owned()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Node, E> {
        Ok(Node::Number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Node, E> {
        Ok(Node::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Node, E> {
        Ok(Node::Number(number as f64))
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Node, E> {
        Ok(Node::Truth(truth))
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Other)
    }
}
