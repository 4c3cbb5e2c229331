//! Text2DT's decision trees: their nodes in pre-order, read without evaluating anything.

use serde::{Deserialize, Serialize};

use crate::text::characters::half_width;

/// Real trees have a dozen nodes; scoring takes time in the square of their number.
pub const MOST_NODES: usize = 500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// `C` for a condition, `D` for a decision.
    pub role: String,
    pub logical_rel: String,
    pub triples: Vec<[String; 3]>,
}

impl Node {
    pub fn empty() -> Self {
        Self { role: "D".to_owned(), logical_rel: "null".to_owned(), triples: Vec::new() }
    }
}

/// Lines of `节点0：role=C；logical_rel=and；triples=[[…]]`.
pub fn read(reply: &str) -> Option<Vec<Node>> {
    let node = |line: &str| {
        let (head, list) = line.split_once("triples=").unwrap_or((line, ""));
        let head: String = head.chars().map(half_width).collect();
        let value = |name: &str| Some(head.split_once(name)?.1.split([';', ',']).next()?.trim().to_owned());
        let triples = triples(list)
            .or_else(|| triples(&list.chars().map(half_width).collect::<String>().replace(['“', '”'], "\"")));
        Some(Node {
            role: value("role=")?,
            logical_rel: value("logical_rel=").unwrap_or("null".to_owned()),
            triples: triples.unwrap_or_default(),
        })
    };
    Some(reply.lines().filter_map(node).take(MOST_NODES).collect::<Vec<_>>()).filter(|nodes| !nodes.is_empty())
}

/// A Python list of lists or tuples of strings. Those that do not have three strings are dropped.
pub fn triples(list: &str) -> Option<Vec<[String; 3]>> {
    let (mut plain, mut quote, mut depth, mut escaped) = (String::new(), None, 0, false);
    for c in list.trim().chars() {
        let is_outside = quote.is_none();
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if c == open && !escaped => quote = None,
            (None, '[' | '(') => depth += 1,
            (None, ']' | ')') => depth -= 1,
            // The JSON5 parser has no limit of its own on nesting.
            (None, '{' | '/') => return None,
            _ => {}
        }
        escaped = c == '\\' && !escaped;
        plain.push(match c {
            '(' if is_outside => '[',
            ')' if is_outside => ']',
            c => c,
        });
        if depth > 2 {
            return None;
        }
    }
    let lists: Vec<Vec<String>> = json5::from_str(&plain).ok()?;
    Some(lists.into_iter().filter_map(|triple| triple.try_into().ok()).collect())
}
