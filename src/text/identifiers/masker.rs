//! Masks the texts of one case, and remembers what it has met in them.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::folded::{BETWEEN_TEXTS, Folded};
use super::found::{Found, IdentifierKind, joined};
use super::known::KnownIdentifiers;
use super::placeholders::{Placeholders, existing_in, is_part_of_a_name};
use super::rules;

/// A word of a message with this many digits may be a case's id, or what is left of a number that was cut short.
const DIGITS_OF_A_LONG_NUMBER: usize = 6;

/// All calls on a case share its masker, so that one person keeps one placeholder.
pub type SharedMasker = Arc<Mutex<Masker>>;

#[derive(Debug, Default)]
pub struct Masker {
    /// What the user has listed.
    listed: Arc<KnownIdentifiers>,
    /// The id that its case has in the data.
    case: Option<String>,
    /// What was found once is found everywhere in the case, also where nothing speaks for it.
    met: KnownIdentifiers,
    placeholders: Placeholders,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Search {
    /// Only what is listed, or has been met.
    Known,
    /// That, and whatever the rules find.
    Everything,
    /// That, and any long number. It suits messages, which quote scraps without the words around them.
    EverythingAndLongNumbers,
}

#[derive(Debug, Clone, Copy)]
pub struct Passage<'a> {
    pub text: &'a str,
    /// This is for answers, so that a case reads the same beside any model's.
    pub is_numbered_last: bool,
}

#[derive(Debug, Clone)]
pub struct Replacement {
    /// The position of its passage.
    pub passage: usize,
    pub range: Range<usize>,
    pub kind: IdentifierKind,
    pub placeholder: String,
}

impl<'a> Passage<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, is_numbered_last: false }
    }
}

impl Masker {
    pub fn new(listed: Arc<KnownIdentifiers>) -> Self {
        Self { listed, ..Self::default() }
    }

    /// It leaves an ordinary word alone that is listed only as the name of somebody in another case.
    pub fn of_case(listed: Arc<KnownIdentifiers>, id: &str) -> Self {
        Self { listed, case: Some(id.to_owned()), ..Self::default() }
    }

    pub fn met(&self) -> &KnownIdentifiers {
        &self.met
    }

    /// Makes it find these too.
    pub fn learn(&mut self, identifiers: &KnownIdentifiers) {
        self.met.extend(identifiers);
    }

    /// Makes it find a case's id, and write another in its place.
    pub fn rename(&mut self, id: &str, new_id: &str) {
        let id = Folded::of(id);
        self.met.add(&id, IdentifierKind::Record);
        self.placeholders.fix(&id, new_id);
    }

    /// Keeps the placeholders in a text that was masked earlier from being given to anybody else.
    pub fn respect_placeholders_in(&mut self, text: &str) {
        for existing in existing_in(text) {
            self.placeholders.reserve(&existing);
        }
    }

    pub fn mask(&mut self, text: &str, search: Search) -> String {
        replaced(text, &self.find(&[Passage::new(text)], search))
    }

    /// What has to be replaced, in order. The passages are read as one text, each following the one before.
    pub fn find(&mut self, passages: &[Passage], search: Search) -> Vec<Replacement> {
        if search == Search::Known && self.listed.is_empty() && self.met.is_empty() {
            return Vec::new();
        }
        let mut folded = Folded::new(passages.iter().map(|passage| passage.text));
        let existing = existing_in(&folded.text);
        for placeholder in &existing {
            // The rules would take `[床号1]` for a bed.
            folded.blank(placeholder.range.clone());
        }
        let text = &folded.text;

        let mut all = if search == Search::Known { Vec::new() } else { within_one_text(rules::find(text), text) };
        for found in &all {
            self.met.add(&text[found.range.clone()], found.kind);
        }
        if search == Search::EverythingAndLongNumbers {
            all.extend(long_numbers(text));
        }
        self.listed.find(text, self.case.as_deref(), &mut all);
        self.met.find(text, None, &mut all);
        let all = joined(all);

        let mut replacements = Vec::with_capacity(all.len());
        for found in &all {
            let place = folded.place_of(&found.range);
            let placeholder = String::new();
            replacements.push(Replacement { passage: place.source, range: place.range, kind: found.kind, placeholder });
        }
        let comes_last = |range: &Range<usize>| passages[folded.place_of(range).source].is_numbered_last;
        for is_the_last_round in [false, true] {
            for placeholder in existing.iter().filter(|existing| comes_last(&existing.range) == is_the_last_round) {
                self.placeholders.reserve(placeholder);
            }
            let mut round: Vec<(&Found, &mut Replacement)> = all.iter().zip(&mut replacements).collect();
            round.retain(|(found, _)| comes_last(&found.range) == is_the_last_round);
            // Full names go first, so that their parts can find them.
            round.sort_by_key(|(found, _)| is_part_of_a_name(found, &text[found.range.clone()]));
            for (found, replacement) in round {
                replacement.placeholder = self.placeholders.of(found, text);
            }
        }
        replacements
    }
}

/// The replacements must be those of this text, in order.
pub fn replaced(text: &str, replacements: &[Replacement]) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for Replacement { range, placeholder, .. } in replacements {
        masked.push_str(&text[copied..range.start.max(copied)]);
        masked.push_str(placeholder);
        copied = range.end;
    }
    masked.push_str(&text[copied..]);
    masked
}

/// A cue may stand in the text before, but an identifier ends with its own.
fn within_one_text(mut all: Vec<Found>, text: &str) -> Vec<Found> {
    for found in &mut all {
        if let Some(length) = text[found.range.clone()].find(BETWEEN_TEXTS) {
            found.range.end = found.range.start + length;
        }
    }
    all.retain(|found| !found.range.is_empty());
    all
}

fn long_numbers(text: &str) -> Vec<Found> {
    let mut numbers = Vec::new();
    let mut start = 0;
    for piece in text.split_inclusive(|character: char| !character.is_ascii_alphanumeric()) {
        let word = piece.trim_end_matches(|character: char| !character.is_ascii_alphanumeric());
        let mut runs_of_digits = word.split(|character: char| !character.is_ascii_digit());
        if runs_of_digits.any(|digits| digits.len() >= DIGITS_OF_A_LONG_NUMBER && !is_a_day(digits)) {
            numbers.push(Found::new(start..start + word.len(), IdentifierKind::Record));
        }
        start += piece.len();
    }
    numbers
}

/// Files are often named after their day, as in `20240312`.
fn is_a_day(digits: &str) -> bool {
    digits.len() == "20240312".len() && digits.starts_with("20") && &digits[4..6] <= "12" && &digits[6..] <= "31"
}

/// The texts must be those that the replacements were found in.
pub fn replace_in_each(texts: &mut [&mut String], replacements: &[Replacement]) {
    for of_one_text in replacements.chunk_by(|one, next| one.passage == next.passage) {
        let text = &mut *texts[of_one_text[0].passage];
        *text = replaced(text, of_one_text);
    }
}
