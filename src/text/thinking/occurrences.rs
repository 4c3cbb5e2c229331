//! Finds the tags of thinking in a text, and tells by what surrounds one whether it is used or only spoken of.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::markers::{Form, KNOWN, Markers, is_blank, pattern_of};

const SENTENCE_ENDS: [char; 7] = ['。', '！', '？', '.', '!', '?', '…'];
const QUOTES: [(char, char); 6] = [('`', '`'), ('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('「', '」')];

static KNOWN_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let mut alternatives = Vec::new();
    for markers in KNOWN {
        match markers.form {
            Form::Tags => alternatives.extend([markers.opening, markers.closing].map(pattern_of)),
            Form::RunTogether => alternatives.push(pattern_of(markers.closing)),
            Form::Headings | Form::Phrases => {}
        }
    }
    Regex::new(&alternatives.join("|")).expect("the pattern is valid")
});

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Opening,
    Closing,
}

/// One tag in a text.
pub struct Occurrence<'a> {
    text: &'a str,
    pub place: Range<usize>,
    pub markers: Markers<'a>,
    pub side: Side,
}

/// They are in the order of the text, and none overlaps another. The model's own markers win over equal known ones.
pub fn find<'a>(text: &'a str, own: Option<Markers<'a>>) -> Vec<Occurrence<'a>> {
    let mut all = Vec::new();
    if let Some(markers) = own {
        for (marker, side) in [(markers.opening, Side::Opening), (markers.closing, Side::Closing)] {
            for (start, _) in text.match_indices(marker) {
                all.push(Occurrence { text, place: start..start + marker.len(), markers, side });
            }
        }
    }
    for found in KNOWN_TAG.find_iter(text) {
        for markers in KNOWN {
            for (marker, side) in [(markers.opening, Side::Opening), (markers.closing, Side::Closing)] {
                if found.as_str().eq_ignore_ascii_case(marker) {
                    all.push(Occurrence { text, place: found.range(), markers, side });
                }
            }
        }
    }
    all.sort_by_key(|tag| (tag.place.start, Reverse(tag.place.end)));
    all.dedup_by(|later, earlier| later.place.start < earlier.place.end);
    all
}

impl Occurrence<'_> {
    /// Whether it stands between quotation marks, or first in a block of code.
    pub fn is_quoted(&self) -> bool {
        let (before, after) = (&self.text[..self.place.start], &self.text[self.place.end..]);
        let is_in_quotes = QUOTES.iter().any(|&(left, right)| before.ends_with(left) && after.starts_with(right));
        let line_above = before.strip_suffix('\n').and_then(|above| above.rsplit('\n').next());
        let is_in_code = line_above.is_some_and(|line| line.starts_with("```")) && self.side == Side::Opening;
        is_in_quotes || is_in_code
    }

    /// Whether it stands between sentences or at an end of its line, and so is no word of a sentence.
    pub fn stands_apart(&self) -> bool {
        let is_at_a_break = self.begins_a_line() || self.ends_a_line() || self.words_before().ends_with(SENTENCE_ENDS);
        is_at_a_break && !self.is_quoted()
    }

    pub fn is_a_line(&self) -> bool {
        self.begins_a_line() && self.ends_a_line()
    }

    fn begins_a_line(&self) -> bool {
        self.words_before().ends_with('\n')
    }

    fn ends_a_line(&self) -> bool {
        self.text[self.place.end..].trim_start_matches(is_a_gap).starts_with('\n')
    }

    fn words_before(&self) -> &str {
        self.text[..self.place.start].trim_end_matches(is_a_gap)
    }
}

fn is_a_gap(character: char) -> bool {
    character != '\n' && is_blank(character)
}
