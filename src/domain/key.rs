//! What a keyed case has beside its question: options, the expected answer, and tags to slice by.

use std::fmt::{self, Write};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use thin_vec::ThinVec;

use crate::text::characters::half_width;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Key {
    /// The expected answer as the data gives it: letters, a label, a target text, or JSON. A test set has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gold: Option<String>,
    /// Why the gold cannot be used, if it cannot. It is stored and hashed with the cases, so it is fixed English text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flaw: Option<Box<str>>,
    #[serde(default, skip_serializing_if = "Options::is_empty")]
    pub options: Options,
    /// Whether several options can be right. It is `None` where the exam does not tell the candidate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub multiple: Option<bool>,
    /// The labels, types or terms that this case offers.
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    pub choices: ThinVec<String>,
    /// The data's row, where the submission format repeats it or offsets refer to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<Box<serde_json::Value>>,
    /// Positions of its worked examples among the run's examples.
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    pub shots: ThinVec<u32>,
    /// Where its row stands in a file that mixes tasks, for a submission in the file's order. It is not stored,
    /// since it would change the hash by which a run is resumed.
    #[serde(skip)]
    pub position_in_file: u32,
}

/// A set of option letters, with one bit for each from `A` up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Letters(u32);

impl Letters {
    /// Anything but a capital letter is ignored.
    pub fn with(self, letter: char) -> Self {
        Self(self.0 | bit_of(letter))
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, letter: char) -> bool {
        self.0 & bit_of(letter) != 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = char> {
        let up_to_the_last = (u32::BITS - self.0.leading_zeros()) as usize;
        ('A'..='Z').take(up_to_the_last).filter(move |&letter| self.contains(letter))
    }

    /// Reads a key as people type it: `BD`, `b, d` or `Ｂ、Ｄ`. Text that repeats a letter is no key.
    pub fn from_key(text: &str) -> Option<Self> {
        let mut letters = Self::default();
        for character in text.chars().map(half_width) {
            if matches!(character, ' ' | ',' | '、' | ';' | '/') {
                continue;
            }
            let letter = character.to_ascii_uppercase();
            if !letter.is_ascii_uppercase() || letters.contains(letter) {
                return None;
            }
            letters = letters.with(letter);
        }
        if letters.is_empty() { None } else { Some(letters) }
    }
}

fn bit_of(letter: char) -> u32 {
    if letter.is_ascii_uppercase() { 1 << (letter as u8 - b'A') } else { 0 }
}

impl FromIterator<char> for Letters {
    fn from_iter<I: IntoIterator<Item = char>>(letters: I) -> Self {
        letters.into_iter().fold(Self::default(), Self::with)
    }
}

/// Keys are stored in this form and worked examples show it, so it is part of hashes and cache keys.
impl fmt::Display for Letters {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.iter().try_for_each(|letter| out.write_char(letter))
    }
}

/// A question's options that are not blank, in one allocation, since an exam can have over a million.
///
/// Each option is its letter, its text and then `END_OF_OPTION`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options(String);

const END_OF_OPTION: char = '\u{1f}';

impl Options {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(String::with_capacity(bytes))
    }

    pub fn push(&mut self, letter: char, text: &str) {
        let text = text.trim();
        if text.is_empty() || !letter.is_ascii_uppercase() {
            return;
        }
        self.0.push(letter);
        if memchr::memchr(END_OF_OPTION as u8, text.as_bytes()).is_some() {
            // The separator is left out of the text, where it would end the option early.
            self.0.extend(text.split(END_OF_OPTION));
        } else {
            self.0.push_str(text);
        }
        self.0.push(END_OF_OPTION);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each option's letter and text.
    pub fn iter(&self) -> impl Iterator<Item = (char, &str)> + Clone {
        let mut start = 0;
        memchr::memchr_iter(END_OF_OPTION as u8, self.0.as_bytes()).map(move |end| {
            let letter = char::from(self.0.as_bytes()[start]);
            let text = &self.0[start + 1..end];
            start = end + 1;
            (letter, text)
        })
    }

    pub fn letters(&self) -> Letters {
        self.iter().map(|(letter, _)| letter).collect()
    }

    pub fn text_of(&self, wanted: char) -> Option<&str> {
        self.iter().find(|&(letter, _)| letter == wanted).map(|(_, text)| text)
    }
}

impl<'a> FromIterator<(char, &'a str)> for Options {
    fn from_iter<I: IntoIterator<Item = (char, &'a str)>>(entries: I) -> Self {
        let mut options = Self::default();
        for (letter, text) in entries {
            options.push(letter, text);
        }
        options
    }
}

/// Models are shown the options in this form, so it is part of cache keys.
impl fmt::Display for Options {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (position, (letter, text)) in self.iter().enumerate() {
            if position > 0 {
                out.write_char('\n')?;
            }
            write!(out, "{letter}. {text}")?;
        }
        Ok(())
    }
}

impl Serialize for Options {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Options {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let by_letter = IndexMap::<char, String>::deserialize(deserializer)?;
        Ok(by_letter.iter().map(|(&letter, text)| (letter, text.as_str())).collect())
    }
}

/// Fields of the data and their values. Cases with the same tags share them.
pub type Tags = Option<Arc<IndexMap<String, String>>>;
