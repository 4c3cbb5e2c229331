//! The choices that turn a value into a sentence.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    #[default]
    #[serde(rename = "en")]
    English,
    #[serde(rename = "zh")]
    Chinese,
}

impl Language {
    pub fn code(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Chinese => "zh",
        }
    }
}

/// Where a sentence is read, which decides what a setting is called in it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FrontEnd {
    /// Settings are flags. The library and the report speak the same way.
    #[default]
    CommandLine,
    /// Settings are the fields of a request.
    Api,
    /// Settings are the labels of a form.
    Page,
}

/// Whether a sentence may quote a case or an answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Quoting {
    #[default]
    WithCaseText,
    WithoutCaseText,
}

/// The default is English with flags, which is also what JSON documents hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Wording {
    pub language: Language,
    pub front_end: FrontEnd,
    pub quoting: Quoting,
}

impl Wording {
    pub fn new(language: Language, front_end: FrontEnd) -> Self {
        Self { language, front_end, quoting: Quoting::WithCaseText }
    }

    /// Picks one of two ways to say the same thing.
    pub fn choose<T>(self, english: T, chinese: T) -> T {
        match self.language {
            Language::English => english,
            Language::Chinese => chinese,
        }
    }
}

/// A value that can be put into words: a whole notice, or one of its facts.
pub trait Words {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result;

    fn words(&self, wording: Wording) -> String {
        Worded(self, wording).to_string()
    }

    fn english(&self) -> String {
        self.words(Wording::default())
    }
}

/// A value with its wording, which `format!` can take.
pub struct Worded<'a, T: ?Sized>(pub &'a T, pub Wording);

impl<T: Words + ?Sized> fmt::Display for Worded<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self(value, wording) = self;
        value.write(*wording, out)
    }
}
