//! Options that a reply gives by their text, without a letter.

use super::letter_list::List;
use super::markup::is_closing;
use super::wording;
use crate::domain::key::{Key, Letters};
use crate::text::characters::half_width;

/// Strips an option's text, whatever the width and case of its characters and its spaces.
pub fn strip_loosely<'a>(text: &'a str, option: &str) -> Option<&'a str> {
    let mut rest = text;
    let wanted = option.trim_end_matches(['。', '.']).chars().map(super::markup::plain_char);
    for wanted in wanted.filter(|c| !c.is_whitespace()) {
        rest = rest.trim_start_matches(' ').strip_prefix(|c: char| c.eq_ignore_ascii_case(&wanted))?;
    }
    // 5mg is not the start of 5mg/kg, nor 1 of 12.
    let runs_on = option.ends_with(|c: char| half_width(c).is_ascii_alphanumeric())
        && rest.strip_prefix(['.', '/']).unwrap_or(rest).starts_with(|c: char| c.is_ascii_alphanumeric());
    (rest.len() < text.len() && !runs_on).then_some(rest)
}

/// The longest option that `text` starts with, and what follows it.
fn longest<'a, 'b>(text: &'a str, options: impl Iterator<Item = (char, &'b str)>) -> Option<(char, &'a str)> {
    options.filter_map(|(letter, option)| Some((letter, strip_loosely(text, option)?))).min_by_key(|it| it.1.len())
}

/// The options whose texts stand one after another at the start of `text`.
pub fn listed<'a>(text: &'a str, key: &Key) -> Option<List<'a>> {
    let (letter, rest) = longest(text, key.options.iter())?;
    let mut list = List { letters: Letters::default().with(letter), rest };
    let is_whole = |rest: &str| rest.is_empty() || rest.starts_with(|c| is_closing(c) || "、和与及或".contains(c));
    loop {
        let mut next = list.rest.trim_start_matches(|c| " ,、;和与及或\"".contains(c));
        if let Some(line) = next.strip_prefix('\n').filter(|_| key.multiple == Some(true)) {
            next = super::markup::unbulleted(line);
        }
        match longest(next, key.options.iter())
            .filter(|&(letter, rest)| is_whole(rest) && !list.letters.contains(letter))
        {
            Some((letter, rest)) => list = List { letters: list.letters.with(letter), rest },
            None => return Some(list),
        }
    }
}

/// The one option whose text the reply gives and does not deny; or several, if it gives nothing else.
pub fn named(reply: &str, key: &Key) -> Option<Letters> {
    // A single character turns up in any sentence.
    let whole = reply.trim_matches(is_closing);
    let options: Vec<_> = key.options.iter().filter(|(_, text)| text.chars().count() > 1 || *text == whole).collect();
    let (mut named, mut other_words, mut at) = (Letters::default(), 0, 0);
    while let Some(c) = reply[at..].chars().next() {
        let (before, text) = reply.split_at(at);
        let runs_on = c.is_ascii_alphanumeric() && before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '.');
        match (c != ' ' && !runs_on).then(|| longest(text, options.iter().copied())).flatten() {
            Some((letter, rest)) => {
                let is_denied = is_denied(before) || wording::is_rejected(rest) || wording::is_questioned(rest);
                named = if is_denied { named } else { named.with(letter) };
                at = reply.len() - rest.len();
            }
            None => {
                other_words += usize::from(c.is_alphanumeric() && !"和与及或".contains(c));
                at += c.len_utf8();
            }
        }
    }
    // "A. 肺炎：…" is the start of a walk through the options, and chooses nothing by naming one.
    let is_a_walk = whole.starts_with("A.") || whole.starts_with("A、");
    let is_an_answer = other_words == 0 || (named.len() == 1 && !is_a_walk && !wording::gives_up(reply));
    Some(named).filter(|named| is_an_answer && !named.is_empty())
}

/// A denial reaches to the end of its clause, or to the turn in 不是…而是.
fn is_denied(before: &str) -> bool {
    let clause = wording::last_clause(before);
    let turned = ["而是", "而应", " but ", "后"].iter().fold(clause, |it, turn| it.rsplit(turn).next().unwrap_or(it));
    wording::denies(turned) || wording::supposes(clause)
}
