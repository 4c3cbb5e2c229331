//! Writes an answer for the explorer's script, as elements around stretches of a text that the page holds already.

use serde::ser::{Serialize, SerializeSeq, Serializer};

use super::blocks;
use super::node::Node;

#[derive(Debug, PartialEq)]
pub enum MarkdownNode {
    Element {
        tag: &'static str,
        children: Vec<MarkdownNode>,
    },
    /// Its ends are in UTF-16 units, as a script counts and as highlights are given.
    Stretch {
        start: usize,
        end: usize,
    },
    LineBreak,
}

impl Serialize for MarkdownNode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::LineBreak => "\n".serialize(serializer),
            Self::Stretch { start, end } => [start, end].serialize(serializer),
            Self::Element { tag, children } => {
                let mut list = serializer.serialize_seq(None)?;
                list.serialize_element(tag)?;
                for child in children {
                    list.serialize_element(child)?;
                }
                list.end()
            }
        }
    }
}

pub fn tree(text: &str) -> Vec<MarkdownNode> {
    Cursor { source: text, bytes_passed: 0, units_passed: 0 }.convert(&blocks::parse(text))
}

/// It moves through the source once, so that no part is counted twice.
struct Cursor<'a> {
    source: &'a str,
    bytes_passed: usize,
    units_passed: usize,
}

impl Cursor<'_> {
    fn convert(&mut self, nodes: &[Node]) -> Vec<MarkdownNode> {
        let mut converted = Vec::new();
        for node in nodes {
            match node {
                Node::Element { tag, children } => {
                    converted.push(MarkdownNode::Element { tag, children: self.convert(children) });
                }
                Node::Text("") => {}
                Node::Text(slice) => converted.push(self.stretch(slice)),
                Node::LineBreak => converted.push(MarkdownNode::LineBreak),
            }
        }
        converted
    }

    fn stretch(&mut self, slice: &str) -> MarkdownNode {
        let offset = slice.as_ptr().addr() - self.source.as_ptr().addr();
        let start = self.units_passed + self.source[self.bytes_passed..offset].encode_utf16().count();
        let end = start + slice.encode_utf16().count();
        self.bytes_passed = offset + slice.len();
        self.units_passed = end;
        MarkdownNode::Stretch { start, end }
    }
}
