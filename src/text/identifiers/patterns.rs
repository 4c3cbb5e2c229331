//! What the rules' patterns and word lists share.

use regex::Regex;
use rustc_hash::FxHashSet;

/// What may stand between a label and its value: a colon, a table's bar, Markdown's stars, JSON's quotes, a new line.
pub const GAP: &str = r#"[\s:=|*"'“”「」【】()\[\]#]{0,8}"#;

/// What stands between a question and its answer in a dialogue, with the name of the speaker.
pub const TO_THE_ANSWER: &str = concat!(
    r"[呢啊呀吗]?[?。.]?\s{0,4}",
    r"(?:(?:患者|病人|家属|用户|答|(?i-u:patient|user|a)): ?)?",
    r"(?:(?:您好|你好|好的|嗯|哦)[,!。] ?)?(?:我的?)?(?:是|(?i-u:it's |it is ))?",
);

/// A pattern of ours, in which `\b` counts only ASCII as part of a word. Chinese text has no spaces around English
/// words, and the ASCII form is many times faster.
pub fn pattern(source: &str) -> Regex {
    Regex::new(&source.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]")).expect("the pattern is valid")
}

/// The words of a list in `words/`, where a line that begins with `#` is a comment.
pub fn words_of(list: &'static str) -> FxHashSet<&'static str> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
}

pub fn first_character(text: &str) -> char {
    text.chars().next().unwrap_or(' ')
}

pub fn last_character(text: &str) -> char {
    text.chars().next_back().unwrap_or(' ')
}

/// The end of a text, of at most this many characters.
pub fn tail(text: &str, characters: usize) -> &str {
    let start = text.char_indices().rev().take(characters).last().map_or(text.len(), |(offset, _)| offset);
    &text[start..]
}

/// The start of a text, of at most this many characters.
pub fn head(text: &str, characters: usize) -> &str {
    let end = text.char_indices().nth(characters).map_or(text.len(), |(offset, _)| offset);
    &text[..end]
}
