//! Options that a reply gives by their text, without a letter.

use super::letter_list::LetterList;
use super::markup::{CONJUNCTIONS, is_closing, unbulleted};
use super::prefix::strip_option_text;
use super::wording;
use crate::domain::key::{Key, Letters};

/// A denial reaches to the end of its clause, or to one of these turns, as in 不是…而是.
const TURNS: [&str; 4] = ["而是", "而应", " but ", "后"];

/// The longest option that `text` starts with, and what follows it.
fn longest_option<'a, 'b>(text: &'a str, options: impl Iterator<Item = (char, &'b str)>) -> Option<(char, &'a str)> {
    let matching = options.filter_map(|(letter, option)| Some((letter, strip_option_text(text, option)?)));
    matching.min_by_key(|(_, rest)| rest.len())
}

/// Reads the options whose texts stand one after another at the start of `text`.
pub fn listed<'a>(text: &'a str, key: &Key) -> Option<LetterList<'a>> {
    let (letter, rest) = longest_option(text, key.options.iter())?;
    let mut list = LetterList { letters: Letters::default().with(letter), rest };
    while let Some((letter, rest)) = longest_option(after_separator(list.rest, key), key.options.iter()) {
        let ends_there = rest.is_empty() || rest.starts_with(|next| is_closing(next) || CONJUNCTIONS.contains(next));
        // In 甲、乙和丙属于某类 the list is the subject, but a comma may start another clause.
        let is_a_subject = list.rest.starts_with(['、', '和', '与', '及'])
            && rest.starts_with(['属', '均', '都', '是', '为', '可', '能', '不']);
        if !(ends_there || is_a_subject) || list.letters.contains(letter) {
            break;
        }
        list = LetterList { letters: list.letters.with(letter), rest };
    }
    Some(list)
}

/// Only the answer to a multiple-answer question goes on in the next line.
fn after_separator<'a>(text: &'a str, key: &Key) -> &'a str {
    let next = text.trim_start_matches(|character| " ,;\"".contains(character) || CONJUNCTIONS.contains(character));
    match next.strip_prefix('\n') {
        Some(next_line) if key.multiple == Some(true) => unbulleted(next_line),
        _ => next,
    }
}

/// Reads the one option whose text the reply gives and does not deny; or several, if it gives nothing else.
pub fn named(reply: &str, key: &Key) -> Option<Letters> {
    let whole = reply.trim_matches(is_closing);
    // A single character turns up in any sentence.
    let options: Vec<_> = key.options.iter().filter(|(_, text)| text.chars().count() > 1 || *text == whole).collect();
    let mut named = Letters::default();
    let mut has_other_words = false;
    let mut position = 0;
    while let Some(character) = reply[position..].chars().next() {
        let (before, text) = reply.split_at(position);
        if may_start_an_option(before, character)
            && let Some((letter, rest)) = longest_option(text, options.iter().copied())
        {
            if !is_denied(before, rest) {
                named = named.with(letter);
            }
            position = reply.len() - rest.len();
            continue;
        }
        if character.is_alphanumeric() && !CONJUNCTIONS.contains(character) {
            has_other_words = true;
        }
        position += character.len_utf8();
    }
    // "A. 肺炎：…" is the start of a walk through the options, and chooses nothing by naming one.
    let is_a_walk = whole.starts_with("A.") || whole.starts_with("A、");
    let is_an_answer = !has_other_words || (named.len() == 1 && !is_a_walk && !wording::gives_up(reply));
    if is_an_answer && !named.is_empty() { Some(named) } else { None }
}

/// No option starts in the middle of a Latin word or a number.
pub fn may_start_an_option(before: &str, character: char) -> bool {
    let runs_on =
        character.is_ascii_alphanumeric() && before.ends_with(|last: char| last.is_ascii_alphanumeric() || last == '.');
    character != ' ' && !runs_on
}

fn is_denied(before: &str, after: &str) -> bool {
    let clause = wording::last_clause(before);
    wording::denies(wording::after_last(clause, &TURNS))
        || wording::supposes(clause)
        || wording::is_rejected(after)
        || wording::is_questioned(after)
}
