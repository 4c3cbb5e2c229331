//! Cuts text into the units that a metric counts.

use std::sync::LazyLock;

use jieba_rs::Jieba;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::treebank;
use crate::text::characters::is_han;

/// Loading the dictionary takes a noticeable moment, so only runs that score explanations do.
static JIEBA: LazyLock<Jieba> = LazyLock::new(Jieba::new);

static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[[\p{C}\x{fffd}\p{Mn}]&&[^\t\n\r]]"));
static PUNCTUATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\p{P}"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Every character but white space.
pub fn characters(text: &str) -> Vec<char> {
    text.chars().filter(|c| !c.is_whitespace()).collect()
}

/// Chinese words by jieba, without white space.
pub fn words(text: &str) -> Vec<&str> {
    JIEBA.cut(text, true).into_iter().map(|token| token.word).filter(|word| !word.trim().is_empty()).collect()
}

/// The lower case without accents that BERT's basic tokeniser works on.
pub fn folded(text: &str) -> String {
    let is_plain = |c: char| {
        c.is_ascii_graphic()
            || c == ' '
            || c == '\n'
            || ('\u{4e00}'..='\u{9fff}').contains(&c)
            || "，。、：；？！（）".contains(c)
    };
    match text.chars().all(is_plain) {
        true => text.to_ascii_lowercase(),
        false => INVISIBLE.replace_all(&text.to_lowercase().nfd().collect::<String>(), "").into_owned(),
    }
}

/// Each Chinese character and punctuation mark, and other words whole.
pub fn bert(folded: &str) -> Vec<&str> {
    let is_alone = |c: char| {
        is_han(c) || c.is_ascii_punctuation() || (!c.is_ascii() && PUNCTUATION.is_match(c.encode_utf8(&mut [0; 4])))
    };
    folded.split_whitespace().flat_map(|word| split_around(word, is_alone)).collect()
}

/// CMRC 2018's units, in a text whose punctuation it has removed.
pub fn cmrc(text: &str) -> Vec<&str> {
    split_around(text, |c| ('\u{4e00}'..='\u{9fa5}').contains(&c)).into_iter().flat_map(treebank::tokens).collect()
}

fn split_around(text: &str, is_alone: impl Fn(char) -> bool) -> Vec<&str> {
    let (mut pieces, mut from) = (Vec::new(), 0);
    for (at, alone) in text.match_indices(is_alone) {
        pieces.extend([&text[from..at], alone]);
        from = at + alone.len();
    }
    pieces.push(&text[from..]);
    pieces.retain(|piece| !piece.is_empty());
    pieces
}
