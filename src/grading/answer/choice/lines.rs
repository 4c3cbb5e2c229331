//! Reads options that are listed a line each, and tells a list of answers from a walk through all the options.

use super::letter_list::{self, List};
use super::markup::{is_closing, unbulleted};
use super::wording;
use crate::domain::key::{Key, Letters};

/// How far under its first line a list is followed.
const MOST_LINES: usize = 40;

pub enum Listed<'a> {
    /// One line, or one stretch of letters.
    Inline(List<'a>),
    Several(Letters),
    /// The options are gone through, and none is singled out.
    Walk,
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    letters: Letters,
    /// Nothing but letters stands in it.
    is_bare: bool,
    /// What is said after the letter and the option's text.
    comment: &'a str,
}

impl<'a> Entry<'a> {
    fn new(line: &'a str, key: &Key) -> Option<Self> {
        let line = unbulleted(line);
        let List { letters, rest } = letter_list::read(line, key)?;
        let is_bare = line.trim_matches(is_closing).len() == 1;
        let is_labelled = is_bare || !line.trim_start_matches(is_closing).get(1..)?.starts_with(char::is_alphabetic);
        let is_judged = wording::is_approved(rest) || wording::is_rejected(rest);
        let comment = if rest.chars().all(is_closing) { "" } else { rest };
        (letters.len() == 1 && (is_labelled || is_judged || comment.is_empty())).then_some(Self {
            letters,
            is_bare,
            comment,
        })
    }
}

/// `is_block` says that the text starts its own line, and not that of a cue.
pub fn read<'a>(text: &'a str, key: &Key, is_block: bool) -> Option<Listed<'a>> {
    let text = if is_block { unbulleted(text) } else { text };
    let list = letter_list::read(text, key)?;
    let may_go_on = list.letters.len() == 1 && (is_block || key.multiple != Some(false));
    let entries = if may_go_on { entries(text, key, is_block) } else { Vec::new() };
    if entries.len() < 2 {
        return Some(Listed::Inline(list));
    }
    let union = |keep: &dyn Fn(&Entry) -> bool| {
        entries.iter().filter(|entry| keep(entry)).fold(Letters::default(), |all, entry| all.union(entry.letters))
    };
    let (all, unrejected) = (union(&|_| true), union(&|it| !wording::holds_rejection(it.comment)));
    let approved = union(&|it| !wording::holds_rejection(it.comment) && wording::holds_approval(it.comment));
    let is_whole = entries.len() >= key.options.iter().count().max(4);
    let chosen = match key.multiple {
        _ if entries.iter().all(|entry| entry.comment.is_empty()) => {
            // Under a single-answer question, every option in turn is the question said again.
            if is_whole && key.multiple == Some(false) { Letters::default() } else { all }
        }
        Some(false) if entries[0].comment.is_empty() => return Some(Listed::Inline(list)),
        Some(false) => Some(approved).filter(|approved| approved.len() == 1).unwrap_or_default(),
        _ if is_whole && (all == unrejected || !approved.is_empty()) => approved,
        _ => unrejected,
    };
    Some(if chosen.is_empty() { Listed::Walk } else { Listed::Several(chosen) })
}

fn entries<'a>(text: &'a str, key: &Key, is_block: bool) -> Vec<Entry<'a>> {
    let mut entries: Vec<Entry> = Vec::new();
    for line in text.lines().take(MOST_LINES).filter(|line| !line.trim().is_empty()) {
        let (parts, before) = (labelled_parts(line), entries.len());
        for entry in parts.into_iter().filter_map(|part| Entry::new(part, key)) {
            // Under an answer, the options are often gone through from the top, or in another manner.
            let goes_on = entries.last().is_none_or(|last| {
                let is_alike = last.is_bare == entry.is_bare && last.comment.is_empty() == entry.comment.is_empty();
                last.letters.iter().next() < entry.letters.iter().next() && (is_alike || (is_block && !last.is_bare))
            });
            if !goes_on {
                return entries;
            }
            entries.push(entry);
        }
        // A remark under an entry is indented.
        if entries.is_empty() || (entries.len() == before && !line.starts_with([' ', '\t'])) {
            break;
        }
    }
    entries
}

/// Cuts a line before each further label, as in `A. 热;B. 咳`.
fn labelled_parts(line: &str) -> Vec<&str> {
    let (mut parts, mut from) = (Vec::new(), 0);
    for (at, mark) in line.match_indices([';', ',']) {
        let mut next = line[at + mark.len()..].trim_start_matches(' ').chars();
        if next.next().is_some_and(|c| c.is_ascii_uppercase()) && next.next().is_some_and(|c| ".:".contains(c)) {
            parts.push(&line[from..at]);
            from = at + mark.len();
        }
    }
    parts.push(&line[from..]);
    parts
}
