//! Writes an answer for the rating page.

use super::blocks;
use super::node::Node;

pub fn as_html(markdown: &str) -> String {
    let mut html = String::new();
    write_nodes(&blocks::parse(markdown), &mut html);
    html
}

/// Shows a text that is not Markdown as it stands.
pub fn plain_text_as_html(text: &str) -> String {
    let mut html = String::new();
    write_escaped(text, &mut html);
    html
}

fn write_nodes(nodes: &[Node], html: &mut String) {
    for node in nodes {
        match node {
            Node::Text(text) => write_escaped(text, html),
            Node::LineBreak => html.push('\n'),
            Node::Element { tag: "hr", .. } => html.push_str("<hr>"),
            Node::Element { tag, children } => {
                html.extend(["<", tag, ">"]);
                write_nodes(children, html);
                html.extend(["</", tag, ">"]);
            }
        }
    }
}

fn write_escaped(text: &str, html: &mut String) {
    for character in text.chars() {
        match character {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '"' => html.push_str("&quot;"),
            // A browser would drop it, and join the digits on its two sides.
            '\0' => html.push(char::REPLACEMENT_CHARACTER),
            _ => html.push(character),
        }
    }
}
