//! Finds where a sentence names options, by their letters or their texts.

use super::letter_list::{self, LetterList};
use super::markup::is_wrapping;
use super::option_text;
use crate::domain::key::{Key, Letters};

/// A letter after any other word is part of a name, as in 维生素A and "hepatitis B".
const CHINESE_BEFORE_A_LETTER: &str = "项是为选择以此故而但即有除过及和与或比";
const CHINESE_WORDS_BEFORE_A_LETTER: [&str; 12] =
    ["去掉", "删去", "删掉", "加上", "补上", "漏了", "漏掉", "包括", "觉得", "其实", "支持", "另外"];
const ENGLISH_BEFORE_A_LETTER: &str =
    "option options choice is be but so thus therefore hence than and also add remove drop choose select think";

/// One option, or several in a row.
#[derive(Clone, Copy)]
pub struct Mention {
    pub letters: Letters,
    pub is_by_letter: bool,
    pub start: usize,
    pub end: usize,
}

/// `text` must be in plain form.
pub fn all_in(text: &str, key: &Key) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let mut start = 0;
    while let Some(character) = text[start..].chars().next() {
        let (before, rest) = text.split_at(start);
        let by_text = by_text(before, rest, key);
        let Some(list) = by_text.or_else(|| by_letter(before, rest, key)) else {
            start += character.len_utf8();
            continue;
        };
        let end = text.len() - list.rest.len();
        mentions.push(Mention { letters: list.letters, is_by_letter: by_text.is_none(), start, end });
        start = end;
    }
    mentions
}

fn by_text<'a>(before: &str, text: &'a str, key: &Key) -> Option<LetterList<'a>> {
    if !option_text::may_start_an_option(before, text.chars().next()?) {
        return None;
    }
    let list = option_text::listed(text, key)?;
    // A single character turns up in any word, so it counts only where it ends a clause after "is".
    let is_one_character = text[..text.len() - list.rest.len()].chars().count() == 1;
    let stands_alone = before.trim_end_matches(is_wrapping).ends_with(['是', '为', '选', '在', '于'])
        && !list.rest.starts_with(char::is_alphanumeric);
    if is_one_character && !stands_alone { None } else { Some(list) }
}

fn by_letter<'a>(before: &str, text: &'a str, key: &Key) -> Option<LetterList<'a>> {
    let is_a_capital = text.starts_with(|first: char| first.is_ascii_uppercase());
    let may_be_a_letter = text.starts_with("选项") || (is_a_capital && may_precede_a_letter(before, text));
    if may_be_a_letter { letter_list::read(text, key) } else { None }
}

fn may_precede_a_letter(before: &str, text: &str) -> bool {
    if before.ends_with(|last: char| last.is_ascii_alphanumeric() || last == '-') {
        return false;
    }
    let is_labelled = text[1..].starts_with("选项") || text[1..].starts_with('项');
    let words = before.trim_end_matches(' ');
    let last_word = words.rsplit(|character: char| !character.is_ascii_alphabetic()).next().unwrap_or_default();
    is_labelled
        || !words.ends_with(char::is_alphanumeric)
        || CHINESE_WORDS_BEFORE_A_LETTER.iter().any(|word| words.ends_with(word))
        || words.ends_with(|last| CHINESE_BEFORE_A_LETTER.contains(last))
        || ENGLISH_BEFORE_A_LETTER.split(' ').any(|word| word.eq_ignore_ascii_case(last_word))
}
