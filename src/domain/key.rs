//! What a keyed case has beside its question: options, the expected answer, and tags to slice by.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use thin_vec::ThinVec;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Key {
    /// As the data gives it: letters, a label, a target text, or JSON. `None` in a test set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gold: Option<String>,
    /// Why the gold cannot be used, if it cannot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flaw: Option<Box<str>>,
    #[serde(default, skip_serializing_if = "Options::is_empty")]
    pub options: Options,
    /// `None` where the exam does not tell the candidate.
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
}

/// A set of option letters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Letters(u32);

impl Letters {
    /// Anything but a capital letter is ignored.
    pub fn with(self, letter: char) -> Self {
        if letter.is_ascii_uppercase() { Self(self.0 | 1 << (letter as u8 - b'A')) } else { self }
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, letter: char) -> bool {
        Self::default().with(letter).0 & self.0 != 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = char> {
        ('A'..='Z').take((u32::BITS - self.0.leading_zeros()) as usize).filter(move |&letter| self.contains(letter))
    }

    /// A key as people type it: `BD`, `b, d` or `Ｂ、Ｄ`.
    pub fn from_key(text: &str) -> Option<Self> {
        let mut letters = text.chars().map(crate::text::characters::half_width).filter(|c| !" ,、;/".contains(*c));
        let add = |all: Self, c: char| {
            Some(c.to_ascii_uppercase()).filter(|&c| c.is_ascii_uppercase() && !all.contains(c)).map(|c| all.with(c))
        };
        letters.try_fold(Self::default(), add).filter(|all| !all.is_empty())
    }
}

impl FromIterator<char> for Letters {
    fn from_iter<I: IntoIterator<Item = char>>(letters: I) -> Self {
        letters.into_iter().fold(Self::default(), Self::with)
    }
}

impl fmt::Display for Letters {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.iter().try_for_each(|letter| fmt::Write::write_char(f, letter))
    }
}

/// A question's options that are not blank, in one allocation, since an exam can have over a million.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options(String);

const END: char = '\u{1f}';

impl Options {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(String::with_capacity(bytes))
    }

    pub fn push(&mut self, letter: char, text: &str) {
        let text = text.trim();
        if !text.is_empty() && letter.is_ascii_uppercase() {
            self.0.push(letter);
            match memchr::memchr(END as u8, text.as_bytes()) {
                Some(_) => self.0.extend(text.split(END)),
                None => self.0.push_str(text),
            }
            self.0.push(END);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (char, &str)> + Clone {
        let mut start = 0;
        memchr::memchr_iter(END as u8, self.0.as_bytes()).map(move |end| {
            let entry = &self.0[std::mem::replace(&mut start, end + 1)..end];
            (char::from(entry.as_bytes()[0]), &entry[1..])
        })
    }

    pub fn letters(&self) -> Letters {
        self.iter().map(|(letter, _)| letter).collect()
    }

    pub fn text_of(&self, letter: char) -> Option<&str> {
        self.iter().find(|option| option.0 == letter).map(|option| option.1)
    }
}

impl<'a> FromIterator<(char, &'a str)> for Options {
    fn from_iter<I: IntoIterator<Item = (char, &'a str)>>(entries: I) -> Self {
        let mut options = Self::default();
        entries.into_iter().for_each(|(letter, text)| options.push(letter, text));
        options
    }
}

impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.iter()
            .enumerate()
            .try_for_each(|(at, (letter, text))| write!(f, "{}{letter}. {text}", if at == 0 { "" } else { "\n" }))
    }
}

impl Serialize for Options {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Options {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(IndexMap::<char, String>::deserialize(deserializer)?
            .iter()
            .map(|(&letter, text)| (letter, text.as_str()))
            .collect())
    }
}

/// Fields of the data and their values. Cases with the same tags share them.
pub type Tags = Option<Arc<IndexMap<String, String>>>;
