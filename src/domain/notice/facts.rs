//! The facts that notices are made of, and how each is written in a sentence.

use std::fmt;
use std::path::PathBuf;

use super::wording::{Wording, Words};
use crate::text::excerpt::excerpt;
use crate::text::names::nearest;

/// A suggestion lists at most this many choices.
const MOST_CHOICES: usize = 12;

/// A report without transcripts keeps a text only as a fact of one of these names, which its tables show anyway. Any
/// other may be a case's id or words, a path, a column named after a rater, or a server's message.
const SHAREABLE_TEXTS: [&str; 14] = [
    "model",
    "models",
    "judge",
    "extractor",
    "task",
    "tasks",
    "suite",
    "edition",
    "dimension",
    "metric",
    "scales",
    "baseline",
    "figure",
    "p_value",
];

/// Names and numbers read the same in every wording.
macro_rules! written_as_displayed {
    ($($type:ty),*; shareable: $is_shareable:expr) => {$(
        impl Words for $type {
            fn write(&self, _: Wording, out: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(self, out)
            }

            fn is_shareable(&self, _: &str) -> bool {
                $is_shareable
            }
        }
    )*};
}

// These are our own words, counts, places in a file and scores.
written_as_displayed!(&'static str, u16, u32, u64, usize, i32, f64; shareable: true);
// These come from a file as they stand. An id that is a number is an `i64`.
written_as_displayed!(char, i64; shareable: false);

impl Words for String {
    fn write(&self, _: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }

    fn is_shareable(&self, fact: &str) -> bool {
        SHAREABLE_TEXTS.contains(&fact)
    }
}

impl Words for PathBuf {
    fn write(&self, _: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.display())
    }
}

/// Words of a case or an answer, which a report without transcripts never shows, whatever the fact is called.
#[derive(Debug, Clone)]
pub struct CaseText(String);

impl CaseText {
    /// Keeps at most `most` characters.
    pub fn new(text: &str, most: usize) -> Self {
        Self(excerpt(text, most))
    }
}

impl Words for CaseText {
    fn write(&self, _: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// The first few of a list, and the number of the rest.
#[derive(Debug, Clone)]
pub struct Listed<T = String> {
    shown: Vec<T>,
    rest: usize,
}

impl<T> Listed<T> {
    pub fn first(most: usize, entries: impl IntoIterator<Item = impl Into<T>>) -> Self {
        let mut entries = entries.into_iter();
        let shown = entries.by_ref().take(most).map(Into::into).collect();
        Self { shown, rest: entries.count() }
    }

    pub fn all(entries: impl IntoIterator<Item = impl Into<T>>) -> Self {
        Self::first(usize::MAX, entries)
    }
}

impl<T: Words> Words for Listed<T> {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        for (position, entry) in self.shown.iter().enumerate() {
            if position > 0 {
                out.write_str(wording.choose(", ", "、"))?;
            }
            entry.write(wording, out)?;
        }
        let rest = self.rest;
        if rest > 0 {
            out.write_str(&wording.choose(format!(" and {rest} more"), format!("，另有 {rest} 个")))?;
        }
        Ok(())
    }

    fn is_shareable(&self, fact: &str) -> bool {
        self.shown.iter().all(|entry| entry.is_shareable(fact))
    }
}

/// What to write in place of a name that is unknown.
#[derive(Debug, Clone)]
pub enum Suggestion {
    Nearest(String),
    Choices(Listed),
    NoChoices,
}

impl Suggestion {
    pub fn new<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        match nearest(wrong, known.iter().copied()) {
            Some(name) => Self::Nearest(name.to_owned()),
            None if known.is_empty() => Self::NoChoices,
            None => Self::Choices(Listed::first(MOST_CHOICES, known)),
        }
    }
}

impl Words for Suggestion {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Nearest(name) => {
                out.write_str(&wording.choose(format!("did you mean `{name}`?"), format!("是否想写 `{name}`？")))
            }
            Self::Choices(choices) => {
                out.write_str(wording.choose("choose from ", "可选："))?;
                choices.write(wording, out)
            }
            Self::NoChoices => out.write_str(wording.choose("there are none to choose from", "没有可选项")),
        }
    }
}
