//! Finds the names by which a model gives itself away, and leaves the medicine alone.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::cues::{self, Mention};
use super::plain_text::PlainText;
use super::words::{ASSISTANTS, OTHER_NAMES, UNMISTAKABLE, is_an_edge, pattern};
use super::{introductions, unlisted, versions};

/// At most this many of the names that a conversation's assistant gives itself are looked for in the rest of it.
const MOST_OWN_NAMES: usize = 8;

static UNMISTAKABLE_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i){UNMISTAKABLE}")));
static ASSISTANT_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i){ASSISTANTS}")));
static OTHER_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i){OTHER_NAMES}")));

#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    /// A patient who says 我叫… is no model, so introductions are not looked for in their words.
    Person,
    /// A reference or a key point counts as an assistant's, since a model may have written it.
    Assistant,
}

/// The names to look for, beside the well-known ones.
#[derive(Clone)]
pub struct Mask {
    everywhere: Option<Regex>,
    /// These are hidden only where they stand for a model.
    with_other_meanings: Option<Regex>,
    /// So are these, which the assistant of one conversation has given itself.
    own_names: Vec<String>,
}

/// The ranges are in the text as it was written, in order and apart.
pub struct FoundNames {
    pub to_hide: Vec<Range<usize>>,
    /// Assistants go by these names, but here they seem to mean something else.
    pub to_leave: Vec<Range<usize>>,
}

/// Whether a list has it as a name with other meanings.
pub fn has_other_meanings(name: &str) -> bool {
    [&ASSISTANT_NAME, &OTHER_NAME].iter().any(|list| list.find(name).is_some_and(|found| found.len() == name.len()))
}

pub fn is_a_word_in_any<'a>(name: &str, mut texts: impl Iterator<Item = &'a str>) -> bool {
    any_of(&[name]).is_some_and(|word| texts.any(|text| !words_in(text, &word).is_empty()))
}

impl Mask {
    pub fn new(everywhere: &[&str], with_other_meanings: &[&str]) -> Self {
        Self { everywhere: any_of(everywhere), with_other_meanings: any_of(with_other_meanings), own_names: Vec::new() }
    }

    /// The mask for a conversation in which the assistant said these things.
    pub fn knowing<'a>(&self, answers: impl IntoIterator<Item = &'a str>) -> Self {
        let mut own_names = Vec::new();
        for answer in answers {
            let plain = PlainText::of(answer);
            for introduction in introductions::find(&plain) {
                let words = &plain.text[introduction];
                own_names.extend(unlisted::own_names(words).into_iter().map(|name| words[name].to_owned()));
            }
        }
        own_names.truncate(MOST_OWN_NAMES);
        Self { own_names, ..self.clone() }
    }

    pub fn find(&self, written: &str, author: Author) -> FoundNames {
        let plain = PlainText::of(written);
        let text = plain.text.as_str();
        let introductions = if author == Author::Assistant { introductions::find(&plain) } else { Vec::new() };

        let mut to_hide = Vec::new();
        for name in self.everywhere.iter().chain([&*UNMISTAKABLE_NAME]).flat_map(|list| words_in(text, list)) {
            to_hide.push(name.start..versions::end_of_joined_parts(text, name.end));
        }
        for introduction in &introductions {
            let words = &text[introduction.clone()];
            for name in unlisted::own_names(words).into_iter().chain(unlisted::makers(words)) {
                to_hide.push(introduction.start + name.start..introduction.start + name.end);
            }
        }

        let (of_an_assistant, of_another_name) = match author {
            Author::Person => (Mention::AssistantInACase, Mention::OtherNameInACase),
            Author::Assistant => (Mention::AssistantInAnAnswer, Mention::OtherNameInAnAnswer),
        };
        let mut doubtful = self.names_of_assistants(text);
        let lists = self.with_other_meanings.iter().chain([&*OTHER_NAME]);
        let other_names: Vec<Range<usize>> = lists.flat_map(|list| words_in(text, list)).collect();
        for (names, mention) in [(&doubtful, of_an_assistant), (&other_names, of_another_name)] {
            to_hide
                .extend(names.iter().filter(|name| stands_for_a_model(text, name, mention, &introductions)).cloned());
        }

        let to_hide = with_versions(text, to_hide);
        let to_hide = with_neighbours(text, to_hide, doubtful.iter().chain(&other_names));
        doubtful.retain(|name| !lies_in(&to_hide, name.start));
        let as_written = |names: &[Range<usize>]| names.iter().map(|name| plain.in_the_original(name)).collect();
        FoundNames { to_hide: as_written(&to_hide), to_leave: as_written(&joined(doubtful)) }
    }

    fn names_of_assistants(&self, text: &str) -> Vec<Range<usize>> {
        let mut names = words_in(text, &ASSISTANT_NAME);
        // 华佗 stays the physician in 华佗认为, whatever the assistant is called.
        for name in self.own_names.iter().filter(|name| !has_other_meanings(name)) {
            let places = text.match_indices(name).map(|(start, _)| start..start + name.len());
            names.extend(places.filter(|place| is_a_word(text, place)));
        }
        names
    }
}

fn stands_for_a_model(text: &str, name: &Range<usize>, mention: Mention, introductions: &[Range<usize>]) -> bool {
    if versions::marks_a_model(text, name.start, name.end) {
        return true;
    }
    let with_version = name.start..versions::end_of_version(text, name.end);
    let is_introduced = lies_in(introductions, name.start) && cues::stands_alone(text, &with_version);
    is_introduced || cues::means_a_model(text, &with_version, mention)
}

/// The result is in order and apart.
fn with_versions(text: &str, names: Vec<Range<usize>>) -> Vec<Range<usize>> {
    joined(names.into_iter().map(|name| name.start..versions::end_of_version(text, name.end)).collect())
}

/// A name with other meanings is a model's or a maker's where it is listed with one that is hidden.
fn with_neighbours<'a>(
    text: &str,
    hidden: Vec<Range<usize>>,
    others: impl Iterator<Item = &'a Range<usize>>,
) -> Vec<Range<usize>> {
    let mut names: Vec<Range<usize>> =
        others.filter(|name| !lies_in(&hidden, name.start) && cues::stands_alone(text, name)).cloned().collect();
    names.extend(hidden.iter().cloned());
    let names = joined(names);
    let holds_a_hidden_one = |name: &Range<usize>| lies_in(&hidden, name.start) || lies_in(&hidden, name.end - 1);
    let lists = names.chunk_by(|earlier, later| cues::joins_two_names(&text[earlier.end..later.start]));
    let neighbours = lists.filter(|list| list.iter().any(holds_a_hidden_one)).flatten();
    with_versions(text, neighbours.chain(&hidden).cloned().collect())
}

fn words_in(text: &str, list: &Regex) -> Vec<Range<usize>> {
    list.find_iter(text).map(|found| found.range()).filter(|place| is_a_word(text, place)).collect()
}

/// A version may follow a name at once, as in Qwen3, but not a number, as in 3600.
fn is_a_word(text: &str, place: &Range<usize>) -> bool {
    let is_a_digit = |character: char| character.is_ascii_digit();
    let has_a_version = !text[..place.end].ends_with(is_a_digit) && text[place.end..].starts_with(is_a_digit);
    is_an_edge(text, place.start) && (is_an_edge(text, place.end) || has_a_version)
}

/// The ranges must be in order and apart.
fn lies_in(ranges: &[Range<usize>], position: usize) -> bool {
    let first_that_ends_later = ranges.partition_point(|range| range.end <= position);
    ranges.get(first_that_ends_later).is_some_and(|range| range.contains(&position))
}

/// Puts the ranges in order, and makes one of those that touch.
fn joined(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut apart: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match apart.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => apart.push(range),
        }
    }
    apart
}

/// Matches the longest of the names, in upper or lower case.
fn any_of(names: &[&str]) -> Option<Regex> {
    let mut names: Vec<String> = names.iter().map(|name| regex::escape(PlainText::of(name).text.trim())).collect();
    names.retain(|name| !name.is_empty());
    names.sort_by_key(|name| Reverse(name.len()));
    if names.is_empty() { None } else { Some(pattern(&format!("(?i){}", names.join("|")))) }
}
