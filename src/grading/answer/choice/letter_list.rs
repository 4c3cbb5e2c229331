//! Reads a list of option letters from the start of a text.

use super::lookalikes::{is_a_term, is_a_word};
use super::markup::is_wrapping;
use super::prefix::{strip_option_text, strip_word};
use super::wording;
use crate::domain::key::{Key, Letters};

/// No exam has more options, and a looping reply has no end of letters.
const MOST_LETTERS: usize = 26;

const JOINERS: [&str; 19] = [
    "以及",
    "或者",
    "还有",
    "和",
    "与",
    "及",
    "或",
    "、",
    "/",
    "&",
    "+",
    "|",
    "·",
    "・",
    "and ",
    "or ",
    "AND ",
    "OR ",
    "as well as ",
];
const DASHES: [char; 5] = ['-', '–', '~', '至', '到'];

/// These may stand before a letter, in this order.
const INTRODUCTIONS: [&str; 5] = ["both ", "choice ", "option ", "options ", "选项"];

#[derive(Clone, Copy)]
pub struct LetterList<'a> {
    pub letters: Letters,
    /// The text that follows the list.
    pub rest: &'a str,
}

/// What stands between two entries of a list.
struct Separator<'a> {
    /// Its commas, stops and spaces.
    punctuation: &'a str,
    has_joiner: bool,
    has_dash: bool,
    /// The text that follows it.
    next: &'a str,
}

/// A comma, a stop or a space between letters. What follows may be the next sentence's subject: 答案是B，A项错误.
struct ListPause<'a> {
    before: LetterList<'a>,
    /// The list's order or manner changes here.
    is_a_break: bool,
    ends_a_sentence: bool,
}

/// A key alone gives no options, and CMB's go up to F.
pub fn last_letter(key: &Key) -> char {
    key.options.iter().last().map_or('F', |(letter, _)| letter)
}

/// `text` must be in plain form.
pub fn read<'a>(text: &'a str, key: &Key) -> Option<LetterList<'a>> {
    let mut list = read_entry(text, key)?;
    let mut pauses = Vec::new();
    let mut was_joined = list.letters.len() > 1;
    for _ in 0..MOST_LETTERS {
        let separator = Separator::read(list.rest, key);
        let is_separated = separator.next.len() < list.rest.len();
        if !is_separated && !list.rest.starts_with(|next: char| next.is_ascii_uppercase()) {
            break;
        }
        let Some(entry) = read_entry(separator.next, key) else { break };
        if separator.is_a_pause(list.rest) {
            let goes_back = entry.letters.iter().next() <= list.letters.iter().last();
            pauses.push(ListPause {
                before: list,
                is_a_break: was_joined || goes_back || separator.punctuation.contains([';', '.']),
                ends_a_sentence: separator.punctuation.contains(". "),
            });
        }
        was_joined = entry.letters.len() > 1 || (separator.has_joiner && separator.punctuation.is_empty());
        list = LetterList { letters: joined(list.letters, &separator, entry), rest: entry.rest };
    }
    match pause_before_next_sentence(&pauses, list.rest, key) {
        Some(pause) => Some(pause.before),
        None => Some(list),
    }
}

impl<'a> Separator<'a> {
    fn read(after_entry: &'a str, key: &Key) -> Self {
        let text = after_aside(after_entry, key).trim_start_matches(is_wrapping);
        let after_punctuation = text.trim_start_matches([',', ';', '.', ' ']);
        let after_joiner = JOINERS.iter().find_map(|joiner| after_punctuation.strip_prefix(joiner));
        let after_dash = text.strip_prefix(DASHES);
        Self {
            punctuation: &text[..text.len() - after_punctuation.len()],
            has_joiner: after_joiner.is_some(),
            has_dash: after_dash.is_some(),
            next: after_dash.or(after_joiner).unwrap_or(after_punctuation),
        }
    }

    fn is_a_pause(&self, after_entry: &str) -> bool {
        let is_only_a_space = after_entry.starts_with(' ') && !self.has_joiner && !self.has_dash;
        !self.punctuation.is_empty() || is_only_a_space || after_entry.starts_with(" - ")
    }
}

/// B-D is a range, and A-B-D a list.
fn joined(letters: Letters, separator: &Separator, entry: LetterList) -> Letters {
    let is_a_range = separator.has_dash && letters.len() == 1 && !entry.rest.starts_with(['-', '–']);
    match (letters.iter().next(), entry.letters.iter().next()) {
        (Some(first), Some(last)) if is_a_range && first < last => (first..=last).collect(),
        _ => letters.union(entry.letters),
    }
}

/// The pause at which the list really ends, if its last letters begin a sentence about other options.
fn pause_before_next_sentence<'p, 'a>(pauses: &'p [ListPause<'a>], rest: &str, key: &Key) -> Option<&'p ListPause<'a>> {
    if pauses.is_empty() {
        return None;
    }
    let next = wording::first_clause(rest.trim_start_matches(is_wrapping));
    let words_follow = next.starts_with(char::is_alphabetic);
    if words_follow && let Some(full_stop) = pauses.iter().find(|pause| pause.ends_a_sentence) {
        return Some(full_stop);
    }

    let first_break = pauses.iter().find(|pause| pause.is_a_break);
    let is_commented = next.starts_with(':') && first_break.is_some();
    if !(words_follow || is_commented) || rest.trim_start().starts_with('(') {
        return None;
    }
    // Words such as 三项, 均正确 and 因为 are about the whole list.
    let is_negative = wording::is_negative(next);
    let is_counted = next.starts_with(['两', '三', '四', '五']) && !is_negative;
    if is_counted || wording::is_approved(next) || wording::starts_a_reason(next) {
        return None;
    }

    if key.multiple == Some(false) {
        return pauses.first();
    }
    if first_break.is_some() {
        return first_break;
    }
    // In 答案：A，B，D是常见病因 nothing sets the last letter apart.
    if !is_negative && (key.multiple == Some(true) || pauses.len() > 1) {
        return None;
    }
    let has_plural_subject = next.starts_with(['均', '都']) || next.starts_with("are ");
    if has_plural_subject { pauses.first() } else { pauses.last() }
}

/// Skips a remark in brackets, as in A(常见)、B and ABD(CE错误), but not a further letter, as in (A)(B).
fn after_aside<'a>(rest: &'a str, key: &Key) -> &'a str {
    let Some(inside) = rest.trim_start_matches([' ', '*']).strip_prefix('(') else { return rest };
    let Some(close) = wording::head(inside).find(')') else { return rest };
    let is_a_letter = read_entry(&inside[..close], key).is_some_and(|entry| entry.rest.chars().all(is_wrapping));
    if is_a_letter { rest } else { &inside[close + 1..] }
}

/// Reads one run of letters, with the word "option" and the option's own text where they are given.
fn read_entry<'a>(text: &'a str, key: &Key) -> Option<LetterList<'a>> {
    let text = after_introductions(text);
    let run_length = text.bytes().take(MOST_LETTERS + 1).take_while(u8::is_ascii_alphabetic).count();
    let (run, after_run) = text.split_at(run_length);
    let letters: Letters = run.chars().map(|letter| letter.to_ascii_uppercase()).collect();
    let highest = letters.iter().last()?;
    let repeats_a_letter = letters.len() < run.len();
    if repeats_a_letter || highest > last_letter(key) {
        return None;
    }
    let rest = match after_own_text(letters, after_run, key) {
        Some(after_text) => after_text,
        None if is_a_word(run, after_run) || is_a_term(text, run, key) => return None,
        None => after_run,
    };
    let next = rest.trim_start_matches(' ');
    let rest = next.strip_prefix("选项").or(next.strip_prefix('项')).unwrap_or(rest);
    Some(LetterList { letters, rest })
}

fn after_introductions(text: &str) -> &str {
    let mut rest = text.trim_start_matches(is_wrapping);
    for word in INTRODUCTIONS {
        if let Some(after_word) = strip_word(rest, word) {
            rest = after_word.trim_start_matches(is_wrapping);
        }
    }
    rest
}

/// What follows a single letter's own option text, if that comes next.
fn after_own_text<'a>(letters: Letters, after_letter: &'a str, key: &Key) -> Option<&'a str> {
    if letters.len() != 1 {
        return None;
    }
    let option = key.options.text_of(letters.iter().next()?)?;
    let text = after_letter.trim_start_matches(|character| is_wrapping(character) || ".、:-项".contains(character));
    let after_text = strip_option_text(text, option)?;
    let is_bracketed = after_letter[..after_letter.len() - text.len()].contains('(');
    if is_bracketed { Some(after_text.strip_prefix(')').unwrap_or(after_text)) } else { Some(after_text) }
}
