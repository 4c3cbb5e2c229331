//! Text2DT's decision trees: their nodes in pre-order, read without evaluating anything.

use serde::{Deserialize, Serialize};

use super::texts::narrow;

/// Real trees have a dozen nodes, and scoring takes time in the square of their number.
pub const MOST_NODES: usize = 500;

/// A list of triples nests this deep. The JSON5 parser has no limit of its own on nesting.
const DEEPEST_NESTING: i32 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// This is `C` for a condition, and `D` for a decision.
    pub role: String,
    pub logical_rel: String,
    pub triples: Vec<[String; 3]>,
}

impl Node {
    pub fn empty() -> Self {
        Self { role: "D".to_owned(), logical_rel: "null".to_owned(), triples: Vec::new() }
    }
}

/// Reads lines of `节点0：role=C；logical_rel=and；triples=[[…]]`.
pub fn read(reply: &str) -> Option<Vec<Node>> {
    let nodes: Vec<Node> = reply.lines().filter_map(node).take(MOST_NODES).collect();
    if nodes.is_empty() { None } else { Some(nodes) }
}

fn node(line: &str) -> Option<Node> {
    let (fields, list) = line.split_once("triples=").unwrap_or((line, ""));
    let fields = narrow(fields);
    let role = value_after(&fields, "role=")?;
    let logical_rel = value_after(&fields, "logical_rel=").unwrap_or("null");
    // The list is tried as it stands first, since narrowing also changes the texts in it.
    let triples = triples(list).or_else(|| triples(&narrow(list).replace(['“', '”'], "\"")));
    Some(Node { role: role.to_owned(), logical_rel: logical_rel.to_owned(), triples: triples.unwrap_or_default() })
}

fn value_after<'a>(fields: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = fields.split_once(name)?;
    rest.split([';', ',']).next().map(str::trim)
}

/// Reads a Python list of lists or tuples of strings. Those that do not have three strings are dropped.
pub fn triples(list: &str) -> Option<Vec<[String; 3]>> {
    let lists: Vec<Vec<String>> = json5::from_str(&python_as_json5(list.trim())?).ok()?;
    Some(lists.into_iter().filter_map(|triple| triple.try_into().ok()).collect())
}

/// Turns tuples into lists. It refuses deep lists, and the objects and comments in which nesting could go uncounted.
fn python_as_json5(list: &str) -> Option<String> {
    let mut json5 = String::new();
    let mut open_quote = None;
    let mut depth = 0;
    let mut is_escaped = false;
    for character in list.chars() {
        let mut written = character;
        match (open_quote, character) {
            (Some(quote), _) if character == quote && !is_escaped => open_quote = None,
            (None, '\'' | '"') => open_quote = Some(character),
            (None, '[' | '(') => {
                depth += 1;
                written = '[';
            }
            (None, ']' | ')') => {
                depth -= 1;
                written = ']';
            }
            (None, '{' | '/') => return None,
            _ => {}
        }
        if depth > DEEPEST_NESTING {
            return None;
        }
        is_escaped = character == '\\' && !is_escaped;
        json5.push(written);
    }
    Some(json5)
}
