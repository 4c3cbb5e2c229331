//! Cuts text into the units that a metric counts.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::treebank;
use crate::text::characters::is_han;
use crate::text::dictionary::JIEBA;

/// Control characters, the replacement character and accents, but not tabs and line breaks.
static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[[\p{C}\x{fffd}\p{Mn}]&&[^\t\n\r]]"));
static PUNCTUATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\p{P}"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Every character but white space.
pub fn characters(text: &str) -> Vec<char> {
    text.chars().filter(|character| !character.is_whitespace()).collect()
}

/// Chinese words by jieba, without white space.
pub fn words(text: &str) -> Vec<&str> {
    let guesses_unknown_words = true;
    let tokens = JIEBA.cut(text, guesses_unknown_words);
    tokens.into_iter().map(|token| token.word).filter(|word| !word.trim().is_empty()).collect()
}

/// The lower case without accents that BERT's basic tokeniser works on.
pub fn folded(text: &str) -> String {
    if text.chars().all(needs_no_normalising) {
        return text.to_ascii_lowercase();
    }
    let decomposed: String = text.to_lowercase().nfd().collect();
    INVISIBLE.replace_all(&decomposed, "").into_owned()
}

fn needs_no_normalising(character: char) -> bool {
    character.is_ascii_graphic()
        || matches!(character, ' ' | '\n' | '\u{4e00}'..='\u{9fff}')
        || "，。、：；？！（）".contains(character)
}

/// Each Chinese character and punctuation mark, and other words whole.
pub fn bert(folded: &str) -> Vec<&str> {
    let stands_alone = |character| is_han(character) || is_punctuation(character);
    folded.split_whitespace().flat_map(|word| split_around(word, stands_alone)).collect()
}

fn is_punctuation(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_punctuation();
    }
    PUNCTUATION.is_match(character.encode_utf8(&mut [0; 4]))
}

/// CMRC 2018's units, in a text whose punctuation it has removed.
pub fn cmrc(text: &str) -> Vec<&str> {
    let is_chinese_to_cmrc = |character| ('\u{4e00}'..='\u{9fa5}').contains(&character);
    split_around(text, is_chinese_to_cmrc).into_iter().flat_map(treebank::tokens).collect()
}

fn split_around(text: &str, stands_alone: impl Fn(char) -> bool) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for (position, alone) in text.match_indices(stands_alone) {
        pieces.extend([&text[start..position], alone]);
        start = position + alone.len();
    }
    pieces.push(&text[start..]);
    pieces.retain(|piece| !piece.is_empty());
    pieces
}
