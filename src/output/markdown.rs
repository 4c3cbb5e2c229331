//! A model's Markdown as a tree of harmless elements: no HTML, no link and no image, whatever it wrote.

use comrak::nodes::{AstNode, ListType, NodeValue};
use comrak::{Arena, Options, parse_document};
use serde::ser::{Serialize, SerializeSeq, Serializer};

/// Deeper nesting is shown as its text alone.
const DEEPEST: usize = 16;
/// A piece of text is looked for this many bytes ahead in the source. That bounds the work on a hostile text.
const REACH: usize = 400;

#[derive(Debug, PartialEq)]
pub enum MarkdownNode {
    Element {
        /// A list's first number follows its tag: `ol 3`.
        tag: String,
        children: Vec<MarkdownNode>,
    },
    Text(String),
    /// A stretch of the source in UTF-16 units, as a script counts. It keeps the page from holding an answer twice.
    Stretch {
        start: usize,
        end: usize,
    },
}

impl Serialize for MarkdownNode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => text.serialize(serializer),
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
    let mut options = Options::default();
    options.extension.table = true;
    options.extension.cjk_friendly_emphasis = true;
    let arena = Arena::new();
    let document = parse_document(&arena, text, &options);
    TreeBuilder { rest: text, units_before_rest: 0 }.children(document, 0)
}

pub fn as_html(markdown: &str) -> String {
    let source: Vec<u16> = markdown.encode_utf16().collect();
    let mut html = String::new();
    for node in tree(markdown) {
        write_node(&node, &source, &mut html);
    }
    html
}

/// Shows a text that is not Markdown as it stands.
pub fn plain_text_as_html(text: &str) -> String {
    let mut html = String::new();
    write_escaped(text, &mut html);
    html
}

fn write_node(node: &MarkdownNode, source: &[u16], html: &mut String) {
    match node {
        MarkdownNode::Text(text) => write_escaped(text, html),
        MarkdownNode::Stretch { start, end } => write_escaped(&String::from_utf16_lossy(&source[*start..*end]), html),
        MarkdownNode::Element { tag, children } => {
            let name = tag.split(' ').next().unwrap_or_default();
            html.extend(["<", &tag.replace(' ', " start="), ">"]);
            for child in children {
                write_node(child, source, html);
            }
            html.extend(["</", name, ">"]);
        }
    }
}

fn write_escaped(text: &str, html: &mut String) {
    comrak::html::escape(html, text).expect("writing to a string cannot fail");
}

/// It follows the source text while it walks the parser's tree.
struct TreeBuilder<'a> {
    rest: &'a str,
    /// These are UTF-16 units.
    units_before_rest: usize,
}

impl TreeBuilder<'_> {
    fn children<'n>(&mut self, node: &'n AstNode<'n>, depth: usize) -> Vec<MarkdownNode> {
        let mut children = Vec::new();
        if depth > DEEPEST {
            for descendant in node.descendants() {
                if let Some(text) = descendant.data().value.text() {
                    children.push(self.text(text));
                }
            }
        } else {
            for child in node.children() {
                self.add(child, depth + 1, &mut children);
            }
        }
        children
    }

    fn add<'n>(&mut self, node: &'n AstNode<'n>, depth: usize, siblings: &mut Vec<MarkdownNode>) {
        let converted = match &node.data().value {
            NodeValue::Text(text) => self.text(text),
            // HTML is shown, not dropped: `<3.5 mmol/L` and an attempt at a script are both part of the answer.
            NodeValue::HtmlInline(text) => self.text(text),
            NodeValue::HtmlBlock(block) => self.element_of_text("p", block.literal.trim_end()),
            NodeValue::Code(code) => self.element_of_text("code", &code.literal),
            NodeValue::CodeBlock(block) => self.element_of_text("pre", block.literal.trim_end()),
            NodeValue::SoftBreak | NodeValue::LineBreak => MarkdownNode::Text("\n".to_owned()),
            NodeValue::Link(target) | NodeValue::Image(target) => {
                siblings.append(&mut self.children(node, depth));
                MarkdownNode::Text(format!(" ({})", target.url))
            }
            container => MarkdownNode::Element { tag: tag_of(container), children: self.children(node, depth) },
        };
        siblings.push(converted);
    }

    fn element_of_text(&mut self, tag: &str, text: &str) -> MarkdownNode {
        MarkdownNode::Element { tag: tag.to_owned(), children: vec![self.text(text)] }
    }

    fn text(&mut self, text: &str) -> MarkdownNode {
        let near = &self.rest[..self.rest.floor_char_boundary(text.len() + REACH)];
        // It is nearly always within a few bytes, where preparing a search costs more than trying each place.
        let found = (0..=REACH).find(|&offset| near.get(offset..).is_some_and(|rest| rest.starts_with(text)));
        let Some(offset) = found else {
            return MarkdownNode::Text(text.to_owned());
        };
        let start = self.units_before_rest + near[..offset].encode_utf16().count();
        let end = start + text.encode_utf16().count();
        self.rest = &self.rest[offset + text.len()..];
        self.units_before_rest = end;
        MarkdownNode::Stretch { start, end }
    }
}

fn tag_of(container: &NodeValue) -> String {
    let tag = match container {
        NodeValue::List(list) if list.list_type == ListType::Ordered => return format!("ol {}", list.start),
        NodeValue::List(_) => "ul",
        NodeValue::Item(_) => "li",
        NodeValue::Paragraph => "p",
        NodeValue::Heading(_) => "h6",
        NodeValue::Strong(_) => "b",
        NodeValue::Emph(_) => "i",
        NodeValue::BlockQuote => "blockquote",
        NodeValue::ThematicBreak(_) => "hr",
        NodeValue::Table(_) => "table",
        NodeValue::TableRow(_) => "tr",
        NodeValue::TableCell => "td",
        _ => "span",
    };
    tag.to_owned()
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
        assert_eq!(as_html("2. **a** <i onclick=x>"), "<ol start=2><li><p><b>a</b> &lt;i onclick=x&gt;</p></li></ol>");
        assert_eq!(plain_text_as_html("**a** <i>"), "**a** &lt;i&gt;");
    }

    #[test]
    fn endless_nesting_keeps_its_text() {
        let nested = format!("{}x", "> ".repeat(50_000));
        assert!(json!(tree(&nested)).to_string().contains("\"x\""));
    }
}
