//! Groups a text's lines into paragraphs, headings, lists and fenced blocks.

use super::node::{Block, Node};
use super::{bold, tables};

const FENCE: &str = "```";
const DEEPEST_HEADING: usize = 6;
const SHORTEST_DIVIDING_LINE: usize = 3;
/// Items that are indented further stand beside each other.
const DEEPEST_LIST: usize = 6;

pub(super) fn parse(text: &str) -> Vec<Node<'_>> {
    let lines: Vec<&str> = text.lines().flat_map(|line| line.split('\r')).map(str::trim_end).collect();
    let mut nodes = Vec::new();
    let mut paragraph = Vec::new();
    let mut position = 0;
    while let Some(line) = lines.get(position) {
        if let Some(block) = block_at(&lines, position) {
            end_paragraph(&mut paragraph, &mut nodes);
            nodes.push(block.node);
            position += block.line_count;
            continue;
        }
        if line.is_empty() {
            end_paragraph(&mut paragraph, &mut nodes);
        } else {
            paragraph.extend(bold::parse(line));
            paragraph.push(Node::LineBreak);
        }
        position += 1;
    }
    end_paragraph(&mut paragraph, &mut nodes);
    nodes
}

fn end_paragraph<'a>(paragraph: &mut Vec<Node<'a>>, nodes: &mut Vec<Node<'a>>) {
    let last_line_break = paragraph.pop();
    if last_line_break.is_some() {
        nodes.push(Node::element("p", std::mem::take(paragraph)));
    }
}

fn block_at<'a>(lines: &[&'a str], position: usize) -> Option<Block<'a>> {
    if is_a_dividing_line(lines, position) {
        return Some(Block { node: Node::element("hr", Vec::new()), line_count: 1 });
    }
    let rest = &lines[position..];
    fenced(rest).or_else(|| tables::parse(rest)).or_else(|| heading(rest[0])).or_else(|| list(rest))
}

/// Dashes right under a line, or at an end of the text, may be a result, as `+++` is.
fn is_a_dividing_line(lines: &[&str], position: usize) -> bool {
    let line = lines[position];
    let is_of_dashes = line.len() >= SHORTEST_DIVIDING_LINE && line.bytes().all(|byte| byte == b'-');
    is_of_dashes && position > 0 && lines[position - 1].is_empty() && position + 1 < lines.len()
}

fn after_fence(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix(FENCE)
}

/// What follows the opening fence is shown, since it need not be the name of a language.
fn fenced<'a>(lines: &[&'a str]) -> Option<Block<'a>> {
    let label = after_fence(lines[0])?;
    let closing = 1 + lines[1..].iter().position(|line| after_fence(line).is_some())?;
    if label.contains('`') || lines[closing].trim_start() != FENCE {
        return None;
    }
    let mut shown = lines[1..closing].to_vec();
    if !label.is_empty() {
        shown.insert(0, label);
    }
    Some(Block { node: Node::verbatim(&shown), line_count: closing + 1 })
}

fn heading(line: &str) -> Option<Block<'_>> {
    let line = line.trim_start();
    let after_marks = line.trim_start_matches('#');
    let level = line.len() - after_marks.len();
    let title = after_marks.strip_prefix(' ')?.trim_start();
    let is_a_number_sign = level == 1 && title.starts_with(char::is_numeric);
    if is_a_number_sign || !(1..=DEEPEST_HEADING).contains(&level) {
        return None;
    }
    Some(Block { node: Node::element("h6", bold::parse(title)), line_count: 1 })
}

/// An item keeps its marker as text: a dash may be a minus, and a browser would count the items anew.
fn list<'a>(lines: &[&'a str]) -> Option<Block<'a>> {
    let line_count = lines.iter().take_while(|line| is_an_item(line)).count();
    if line_count == 0 {
        return None;
    }
    Some(Block { node: nested_items(&lines[..line_count], 1), line_count })
}

fn is_an_item(line: &str) -> bool {
    let Some((marker, _)) = line.trim_start().split_once(' ') else { return false };
    match marker.strip_suffix(['.', ')']) {
        Some(number) => !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()),
        None => matches!(marker, "-" | "*" | "+" | "•"),
    }
}

fn nested_items<'a>(mut lines: &[&'a str], depth: usize) -> Node<'a> {
    let mut items = Vec::new();
    while let Some((line, later)) = lines.split_first() {
        let mut children = bold::parse(line.trim_start());
        lines = later;
        if depth < DEEPEST_LIST {
            let own_indent = indent(line);
            let inner_count = later.iter().take_while(|inner| indent(inner) > own_indent).count();
            if inner_count > 0 {
                children.push(nested_items(&later[..inner_count], depth + 1));
                lines = &later[inner_count..];
            }
        }
        items.push(Node::element("li", children));
    }
    Node::element("ul", items)
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
