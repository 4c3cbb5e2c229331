//! Reads options that are listed a line each, and tells a list of answers from a walk through all the options.

use super::letter_list::{self, LetterList};
use super::markup::{is_closing, unbulleted};
use super::wording;
use crate::domain::key::{Key, Letters};

/// A list is followed for this many lines.
const MOST_LINES: usize = 40;

/// A shorter list is never taken for all the options, even where the key gives fewer or none.
const FEWEST_OPTIONS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum ListStart {
    OwnLine,
    LineOfCue,
}

pub enum Listing<'a> {
    /// One line, or one stretch of letters.
    Inline(LetterList<'a>),
    Several(Letters),
    /// The options are gone through, and none is singled out.
    Walk,
}

/// A line, or a part of one, that is about one option.
struct OptionLine<'a> {
    letter: char,
    /// Nothing but the letter stands in it.
    is_bare: bool,
    /// What is said after the letter and the option's text.
    comment: &'a str,
}

impl<'a> OptionLine<'a> {
    fn read(line: &'a str, key: &Key) -> Option<Self> {
        let line = unbulleted(line);
        let LetterList { letters, rest } = letter_list::read(line, key)?;
        if letters.len() != 1 {
            return None;
        }
        let is_bare = line.trim_matches(is_closing).len() == 1;
        // A label such as `A.` is set off from the words after it.
        let is_labelled = is_bare || !line.trim_start_matches(is_closing).get(1..)?.starts_with(char::is_alphabetic);
        let comment = if rest.chars().all(is_closing) { "" } else { rest };
        if is_labelled || comment.is_empty() || wording::is_approved(rest) || wording::is_rejected(rest) {
            return Some(Self { letter: letters.iter().next()?, is_bare, comment });
        }
        None
    }

    /// Under an answer, the options are often gone through from the top, or in another manner. That is another list.
    fn continues(&self, previous: &Self, start: ListStart) -> bool {
        let is_alike = previous.is_bare == self.is_bare && previous.comment.is_empty() == self.comment.is_empty();
        let may_differ = start == ListStart::OwnLine && !previous.is_bare;
        previous.letter < self.letter && (is_alike || may_differ)
    }
}

pub fn read<'a>(text: &'a str, key: &Key, start: ListStart) -> Option<Listing<'a>> {
    let text = if start == ListStart::OwnLine { unbulleted(text) } else { text };
    let first = letter_list::read(text, key)?;
    let is_single_answer = key.multiple == Some(false);
    if first.letters.len() != 1 || (is_single_answer && start == ListStart::LineOfCue) {
        return Some(Listing::Inline(first));
    }
    let lines = option_lines(text, key, start);
    if lines.len() < 2 {
        return Some(Listing::Inline(first));
    }
    let has_comments = lines.iter().any(|line| !line.comment.is_empty());
    // The answer stands first, and remarks on other options follow it.
    if is_single_answer && has_comments && lines[0].comment.is_empty() {
        return Some(Listing::Inline(first));
    }
    let chosen = if has_comments { chosen_by_comments(&lines, key) } else { chosen_by_listing(&lines, key) };
    Some(if chosen.is_empty() { Listing::Walk } else { Listing::Several(chosen) })
}

fn has_every_option(lines: &[OptionLine], key: &Key) -> bool {
    lines.len() >= key.options.iter().count().max(FEWEST_OPTIONS)
}

fn chosen_by_listing(lines: &[OptionLine], key: &Key) -> Letters {
    // Under a single-answer question, every option in turn is the question said again.
    if key.multiple == Some(false) && has_every_option(lines, key) {
        return Letters::default();
    }
    lines.iter().map(|line| line.letter).collect()
}

fn chosen_by_comments(lines: &[OptionLine], key: &Key) -> Letters {
    let mut unrejected = Letters::default();
    let mut approved = Letters::default();
    for line in lines {
        if wording::holds_rejection(line.comment) {
            continue;
        }
        unrejected = unrejected.with(line.letter);
        if wording::holds_approval(line.comment) {
            approved = approved.with(line.letter);
        }
    }
    if key.multiple == Some(false) {
        return if approved.len() == 1 { approved } else { Letters::default() };
    }
    // Where every option is listed, being listed says nothing, unless rejections are the only verdicts.
    let has_only_rejections = unrejected.len() < lines.len() && approved.is_empty();
    if has_every_option(lines, key) && !has_only_rejections { approved } else { unrejected }
}

/// Reads lines for as long as they form one list, in which the letters rise.
fn option_lines<'a>(text: &'a str, key: &Key, start: ListStart) -> Vec<OptionLine<'a>> {
    let mut list: Vec<OptionLine> = Vec::new();
    for line in text.lines().take(MOST_LINES).filter(|line| !line.trim().is_empty()) {
        let length_before = list.len();
        for option in labelled_parts(line).into_iter().filter_map(|part| OptionLine::read(part, key)) {
            if list.last().is_some_and(|previous| !option.continues(previous, start)) {
                return list;
            }
            list.push(option);
        }
        // A remark under an option is indented.
        let is_a_remark = !list.is_empty() && line.starts_with([' ', '\t']);
        if list.len() == length_before && !is_a_remark {
            break;
        }
    }
    list
}

/// Cuts a line before each further label, as in `A. 热;B. 咳`.
fn labelled_parts(line: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (position, mark) in line.match_indices([';', ',']) {
        let after_mark = position + mark.len();
        if let [b'A'..=b'Z', b'.' | b':', ..] = line[after_mark..].trim_start_matches(' ').as_bytes() {
            parts.push(&line[start..position]);
            start = after_mark;
        }
    }
    parts.push(&line[start..]);
    parts
}
