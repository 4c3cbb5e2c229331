//! Several texts as one, in the plain spelling that the rules read, with the way back to the originals.

use std::ops::Range;

use crate::text::characters::{half_width, is_han};

/// It stands between two texts. Patterns take it for white space, so a question can be the cue for its answer.
pub const BETWEEN_TEXTS: char = '\u{b}';
const BLANK: &str = "\u{1}";

pub struct Folded {
    pub text: String,
    /// One for the start of each text, and one after each character whose length in bytes has changed.
    anchors: Vec<Anchor>,
}

#[derive(Clone, Copy)]
struct Anchor {
    folded: usize,
    /// The position of the original text.
    source: usize,
    original: usize,
}

/// A stretch of one of the original texts.
pub struct Place {
    pub source: usize,
    pub range: Range<usize>,
}

impl Folded {
    pub fn new<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> Self {
        let bytes = texts.clone().map(|text| text.len() + 1).sum();
        let mut folded = Self { text: String::with_capacity(bytes), anchors: Vec::new() };
        for (source, text) in texts.enumerate() {
            if source > 0 {
                folded.text.push(BETWEEN_TEXTS);
            }
            folded.add(source, text);
        }
        folded
    }

    pub fn of(text: &str) -> String {
        Self::new([text].into_iter()).text
    }

    fn add(&mut self, source: usize, text: &str) {
        self.anchors.push(Anchor { folded: self.text.len(), source, original: 0 });
        let mut copied = 0;
        for (offset, character) in text.char_indices() {
            let is_plain = matches!(character, ' '..='[' | ']'..='~' | '\u{4e00}'..='\u{9fff}');
            if is_plain || offset < copied {
                continue;
            }
            let (meant, length) = escaped(&text[offset..]).unwrap_or((character, character.len_utf8()));
            self.text.push_str(&text[copied..offset]);
            self.text.extend(plain(meant));
            copied = offset + length;
            self.anchors.push(Anchor { folded: self.text.len(), source, original: copied });
        }
        self.text.push_str(&text[copied..]);
    }

    /// Hides a stretch from the rules.
    pub fn blank(&mut self, range: Range<usize>) {
        self.text.replace_range(range.clone(), &BLANK.repeat(range.len()));
    }

    /// The range must lie within one text.
    pub fn place_of(&self, range: &Range<usize>) -> Place {
        let anchor_for = |offset: usize| self.anchors[self.anchors.partition_point(|next| next.folded <= offset) - 1];
        let first = anchor_for(range.start);
        let last = anchor_for(range.end);
        let start = first.original + (range.start - first.folded);
        let end = last.original + (range.end - last.folded);
        Place { source: first.source, range: start..end }
    }
}

/// A tool's result is often JSON inside a message. This reads an escape of it, and gives its length.
fn escaped(text: &str) -> Option<(char, usize)> {
    let rest = text.strip_prefix('\\')?;
    match rest.bytes().next()? {
        b'n' | b'r' => Some(('\n', 2)),
        b't' => Some((' ', 2)),
        b'"' => Some(('"', 2)),
        b'u' => {
            let code = u32::from_str_radix(rest.get(1..5)?, 16).ok()?;
            Some((char::from_u32(code)?, 6))
        }
        _ => None,
    }
}

/// `None` for a character that has no shape.
fn plain(character: char) -> Option<char> {
    match character {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' => None,
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        '\t' | '\u{2002}'..='\u{200a}' | '\u{202f}' => Some(' '),
        '\r' | BETWEEN_TEXTS => Some('\n'),
        '’' => Some('\''),
        '•' | '・' | '‧' => Some('·'),
        _ => Some(half_width(character)),
    }
}

pub fn is_a_spacer(character: char) -> bool {
    matches!(character, ' ' | '-' | '·')
}

pub fn lower_case(character: char) -> char {
    if is_han(character) { character } else { character.to_lowercase().next().unwrap_or(character) }
}

/// The form in which two spellings of a folded identifier are equal.
pub fn key_of(text: &str) -> String {
    text.chars().filter(|&character| !is_a_spacer(character)).map(lower_case).collect()
}
