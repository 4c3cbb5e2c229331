//! Reads scores that are written as text: `Fluency: 4`, `流畅性：4分`, `| fluency | 4/5 |`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::names::{half_width, loose};
use crate::rubric::Dimension;

/// A name, perhaps a remark in brackets, perhaps the word "score", and then a colon or its like.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"([^\n:=|,;。、.()\[\]【】]+?)[\]】]?[* ]*";
    let remark = r"(?:\([^()\n]{0,40}\))?[* ]*";
    Regex::new(&format!(r"{name}{remark}(?:[Ss]core|[Rr]ating|得分|评分|分数)?[* ]*[:=|]"))
        .expect("the pattern is valid")
});

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(-?[0-9]+(?:\.[0-9]+)?)[* 分]*(?:(?:/|out of|[(,]? ?满分) *([0-9]+)[分)]*)?(?: ?points?)?[* \]】]*")
        .expect("the pattern is valid")
});

pub struct Stated {
    pub dimension: usize,
    pub score: f64,
}

pub struct Lines {
    pub stated: Vec<Stated>,
    /// What is left once the scores are taken out; empty if they were all there was.
    pub remarks: String,
}

pub fn read(text: &str, dimensions: &[Dimension], position_of: impl Fn(&str) -> Option<usize>) -> Lines {
    let mut stated = Vec::new();
    let mut remarks = Vec::new();
    for original in text.lines() {
        let line: String = original.chars().map(half_width).collect();
        let mut taken: Vec<Range<usize>> = Vec::new();
        // A Markdown quotation is by its own account someone else's words.
        let is_quotation = line.trim_start().starts_with('>');
        for found in NAMED.captures_iter(&line).filter(|_| !is_quotation) {
            let whole = found.get_match().range();
            let previous_end = taken.last().map_or(0, |range| range.end);
            let Some(name) = line.get(whole.start.max(previous_end)..found.get(1).map_or(0, |name| name.end())) else {
                continue;
            };
            let Some(dimension) = position_of(name).or_else(|| position_of(&found[0])) else { continue };
            if let Some((score, length)) = leading_score(&line[whole.end..], &dimensions[dimension], &position_of) {
                stated.push(Stated { dimension, score });
                taken.push(whole.start.max(previous_end)..whole.end + length);
            }
        }
        let mut rest = line.clone();
        taken.into_iter().rev().for_each(|range| rest.replace_range(range, ""));
        if rest.chars().any(char::is_alphabetic) {
            remarks.push(original.trim());
        }
    }
    Lines { stated, remarks: remarks.join("\n") }
}

/// A score that is the whole of `text`, such as `4`, `４分` or `4/5`.
pub fn whole_score(text: &str, dimension: &Dimension) -> Option<f64> {
    let text: String = text.trim().chars().map(half_width).collect();
    leading_score(&text, dimension, |_| None).filter(|(_, length)| *length == text.len()).map(|(score, _)| score)
}

/// The score at the start of `text` and the bytes it takes, unless what follows makes it something else: a range,
/// a count of things, the first item of a list, or a share of another total.
fn leading_score(
    text: &str,
    dimension: &Dimension,
    position_of: impl Fn(&str) -> Option<usize>,
) -> Option<(f64, usize)> {
    let value = text.trim_start_matches([' ', '\t', '*', '[', '【']);
    let skipped = text.len() - value.len();
    let word = value.split([',', ';', '。', '.', '(', '|', '*', ']', '】']).next().unwrap_or_default();
    if let Some((_, score)) = dimension.labels.iter().find(|(label, _)| loose(label) == loose(word)) {
        return Some((f64::from(*score), skipped + word.len()));
    }
    let found = NUMBER.captures(value)?;
    if found.get(2).is_some_and(|total| total.as_str().parse() != Ok(dimension.max)) {
        return None;
    }
    let rest = value[found.get_match().end()..].trim();
    let mut chars = rest.chars();
    let (next, after) = (chars.next(), chars.as_str().trim_start());
    let digit_follows = after.starts_with(|c: char| c.is_ascii_digit());
    let stands_alone = match next {
        None | Some('|' | ';' | '。') => true,
        Some('.' | '、') if &found[1] == "1" && !after.is_empty() => names_a_dimension(after, &position_of),
        Some(',' | '-' | '–' | '—' | '、') => !digit_follows,
        Some('.' | '(' | ':') => true,
        Some(_) => names_a_dimension(rest, &position_of) || rest.starts_with("理由"),
    };
    stands_alone.then_some((found[1].parse().ok()?, skipped + found.get_match().end()))
}

fn names_a_dimension(text: &str, position_of: impl Fn(&str) -> Option<usize>) -> bool {
    text.split_once([':', '=']).is_some_and(|(name, _)| position_of(name).is_some())
}
