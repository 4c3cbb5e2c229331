//! A model's Markdown as a tree of harmless elements: no HTML, no link and no image, whatever it wrote.

use comrak::nodes::{AstNode, ListType, NodeValue};
use comrak::{Arena, Options, parse_document};
use serde::ser::{Serialize, SerializeSeq, Serializer};

/// Deeper nesting is shown as its text alone.
const DEEPEST: usize = 16;
/// How far ahead a piece of text is looked for in the source. It bounds the work on a hostile text.
const REACH: usize = 400;

#[derive(Debug, PartialEq)]
pub enum Node {
    /// A list's first number follows its tag: `ol 3`.
    Element(String, Vec<Node>),
    Text(String),
    /// A stretch of the source in UTF-16 units, as a script counts. It keeps the page from holding an answer twice.
    Stretch(usize, usize),
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => text.serialize(serializer),
            Self::Stretch(start, end) => [start, end].serialize(serializer),
            Self::Element(tag, children) => {
                let mut list = serializer.serialize_seq(None)?;
                list.serialize_element(tag)?;
                children.iter().try_for_each(|child| list.serialize_element(child))?;
                list.end()
            }
        }
    }
}

struct Reader<'a> {
    rest: &'a str,
    /// UTF-16 units before `rest`.
    passed: usize,
}

pub fn tree(text: &str) -> Vec<Node> {
    let mut options = Options::default();
    options.extension.table = true;
    options.extension.cjk_friendly_emphasis = true;
    let arena = Arena::new();
    Reader { rest: text, passed: 0 }.children(parse_document(&arena, text, &options), 0)
}

/// The tree as HTML or, for a text that is not Markdown, the text as it stands.
pub fn html(text: &str, is_markdown: bool) -> String {
    fn write(node: &Node, source: &[u16], html: &mut String) {
        // Writing to a string cannot fail.
        match node {
            Node::Text(text) => _ = comrak::html::escape(html, text),
            Node::Stretch(start, end) => {
                _ = comrak::html::escape(html, &String::from_utf16_lossy(&source[*start..*end]))
            }
            Node::Element(tag, children) => {
                html.extend(["<", &tag.replace(' ', " start="), ">"]);
                children.iter().for_each(|child| write(child, source, html));
                html.extend(["</", tag.split(' ').next().unwrap_or_default(), ">"]);
            }
        }
    }
    let (source, mut html): (Vec<u16>, _) = (text.encode_utf16().collect(), String::new());
    let nodes = if is_markdown { tree(text) } else { vec![Node::Text(text.to_owned())] };
    nodes.iter().for_each(|node| write(node, &source, &mut html));
    html
}

impl Reader<'_> {
    fn children<'n>(&mut self, node: &'n AstNode<'n>, depth: usize) -> Vec<Node> {
        if depth > DEEPEST {
            return node.descendants().filter_map(|it| it.data().value.text().map(|text| self.text(text))).collect();
        }
        node.children().flat_map(|child| self.nodes(child, depth + 1)).collect()
    }

    fn nodes<'n>(&mut self, node: &'n AstNode<'n>, depth: usize) -> Vec<Node> {
        let element = |tag: &str, children| vec![Node::Element(tag.to_owned(), children)];
        let tag = match &node.data().value {
            NodeValue::Text(text) => return vec![self.text(text)],
            // Shown, not dropped: `<3.5 mmol/L` and an attempt at a script are both part of the answer.
            NodeValue::HtmlInline(text) => return vec![self.text(text)],
            NodeValue::HtmlBlock(block) => return element("p", vec![self.text(block.literal.trim_end())]),
            NodeValue::Code(code) => return element("code", vec![self.text(&code.literal)]),
            NodeValue::CodeBlock(block) => return element("pre", vec![self.text(block.literal.trim_end())]),
            NodeValue::SoftBreak | NodeValue::LineBreak => return vec![Node::Text("\n".to_owned())],
            NodeValue::Link(target) | NodeValue::Image(target) => {
                let mut words = self.children(node, depth);
                words.push(Node::Text(format!(" ({})", target.url)));
                return words;
            }
            NodeValue::List(list) if list.list_type == ListType::Ordered => format!("ol {}", list.start),
            value => match value {
                NodeValue::Paragraph => "p",
                NodeValue::Heading(_) => "h6",
                NodeValue::Strong(_) => "b",
                NodeValue::Emph(_) => "i",
                NodeValue::List(_) => "ul",
                NodeValue::Item(_) => "li",
                NodeValue::BlockQuote => "blockquote",
                NodeValue::ThematicBreak(_) => "hr",
                NodeValue::Table(_) => "table",
                NodeValue::TableRow(_) => "tr",
                NodeValue::TableCell => "td",
                _ => "span",
            }
            .to_owned(),
        };
        element(&tag, self.children(node, depth))
    }

    fn text(&mut self, text: &str) -> Node {
        let near = &self.rest[..self.rest.floor_char_boundary(text.len() + REACH)];
        // It is nearly always within a few bytes, where preparing a search costs more than trying each place.
        let Some(at) = (0..=REACH).find(|&at| near.get(at..).is_some_and(|rest| rest.starts_with(text))) else {
            return Node::Text(text.to_owned());
        };
        let start = self.passed + near[..at].encode_utf16().count();
        (self.rest, self.passed) = (&self.rest[at + text.len()..], start + text.encode_utf16().count());
        Node::Stretch(start, self.passed)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn formatting_stays_and_everything_active_becomes_text() {
        assert_eq!(json!(tree("😀**诊断：**肺炎")), json!([["p", [0, 2], ["b", [4, 7]], [9, 11]]]));
        assert_eq!(json!(tree("![x](http://h/a.png)")), json!([["p", [2, 3], " (http://h/a.png)"]]));
        assert_eq!(json!(tree("a <b onclick=go()>")), json!([["p", [0, 2], [2, 18]]]));
        assert_eq!(json!(tree("3. a &amp; b")), json!([["ol 3", ["li", ["p", "a & b"]]]]));
    }

    #[test]
    fn as_html_nothing_from_the_text_is_markup() {
        assert_eq!(
            html("2. **a** <i onclick=x>", true),
            "<ol start=2><li><p><b>a</b> &lt;i onclick=x&gt;</p></li></ol>"
        );
    }

    #[test]
    fn endless_nesting_keeps_its_text() {
        assert!(json!(tree(&format!("{}x", "> ".repeat(50_000)))).to_string().contains("\"x\""));
    }
}
