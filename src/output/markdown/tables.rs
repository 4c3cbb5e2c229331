//! Reads a table, and keeps each number in its cells in one piece.

use std::sync::LazyLock;

use regex::Regex;

use super::bold;
use super::node::{Block, Node};

/// A cell of one or two dashes may be a negative result, and not the line under the head.
const SHORTEST_UNDERLINE: usize = 3;

/// It matches a number with its sign, or a whole range, ratio or product.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:[<>≤≥＜＞] ?)?[+\-−±]?\d+(?:(?:[.,:．]| ?[/^~～\-–—−+±×*x]{1,2} ?)\d+| \d{3})*[%％]?")
        .expect("the pattern is valid")
});

/// A row with more or fewer cells than the head leaves the table as text, since a figure could land in a wrong column.
pub(super) fn parse<'a>(lines: &[&'a str]) -> Option<Block<'a>> {
    let [head, underline, later @ ..] = lines else { return None };
    if !head.contains('|') || !underline.contains('|') || !cells(underline).into_iter().all(is_an_underline) {
        return None;
    }
    let body = &later[..later.iter().take_while(|line| is_framed_like(line, head)).count()];
    let line_count = body.len() + 2;

    let columns = cells(head).len();
    if lines[..line_count].iter().any(|line| cells(line).len() != columns) {
        return Some(Block { node: Node::verbatim(&lines[..line_count]), line_count });
    }
    let mut rows = vec![row(head, "th")];
    rows.extend(body.iter().map(|line| row(line, "td")));
    Some(Block { node: Node::element("table", rows), line_count })
}

fn is_an_underline(cell: &str) -> bool {
    let dashes = cell.trim_matches(':');
    cell.len() >= SHORTEST_UNDERLINE && !dashes.is_empty() && dashes.bytes().all(|byte| byte == b'-')
}

/// This keeps a line such as `|Z| > 2` from being taken for a row.
fn is_framed_like(line: &str, head: &str) -> bool {
    line.contains('|')
        && line.trim_start().starts_with('|') == head.trim_start().starts_with('|')
        && line.ends_with('|') == head.ends_with('|')
}

/// A bar after a backslash is part of its cell.
fn cells(line: &str) -> Vec<&str> {
    let line = line.trim_start();
    let line = line.strip_prefix('|').unwrap_or(line);
    let mut cells = Vec::new();
    let mut start = 0;
    for (bar, _) in line.match_indices('|') {
        if !line[..bar].ends_with('\\') {
            cells.push(line[start..bar].trim());
            start = bar + 1;
        }
    }
    if start < line.len() || cells.is_empty() {
        cells.push(line[start..].trim());
    }
    cells
}

fn row<'a>(line: &'a str, cell_tag: &'static str) -> Node<'a> {
    let cell = |text| Node::element(cell_tag, with_whole_numbers(bold::parse(text)));
    Node::element("tr", cells(line).into_iter().map(cell).collect())
}

/// Puts each number into a `span`, in which the style sheet allows no line break.
fn with_whole_numbers(nodes: Vec<Node<'_>>) -> Vec<Node<'_>> {
    let mut changed = Vec::new();
    for node in nodes {
        match node {
            Node::Element { tag, children } => changed.push(Node::element(tag, with_whole_numbers(children))),
            Node::LineBreak => changed.push(node),
            Node::Text(text) => {
                let mut done = 0;
                for number in NUMBER.find_iter(text) {
                    changed.push(Node::Text(&text[done..number.start()]));
                    changed.push(Node::element("span", vec![Node::Text(number.as_str())]));
                    done = number.end();
                }
                changed.push(Node::Text(&text[done..]));
            }
        }
    }
    changed
}
