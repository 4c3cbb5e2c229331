//! The choices that turn a value into a sentence.

use std::fmt;

use serde::{Deserialize, Serialize};

/// This stands for whatever is not shareable.
pub(super) const WITHHELD: &str = "…";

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

/// Whether a sentence may quote or name a case. If not, it keeps only the facts that are declared shareable.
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

    /// Whether a report without transcripts may show it as the fact of this name. A type stays private until it says
    /// otherwise. One that has facts of its own may say yes if it writes them as [`Fact`]s.
    fn is_shareable(&self, _fact: &str) -> bool {
        false
    }

    fn words(&self, wording: Wording) -> String {
        let sentence = Worded(self, wording).to_string();
        if wording.front_end == FrontEnd::Page { with_quotation_marks(sentence) } else { sentence }
    }

    fn english(&self) -> String {
        self.words(Wording::default())
    }
}

/// Backticks mean nothing to a page's reader. An odd one comes from a user's text, so it is unknown which are pairs.
fn with_quotation_marks(sentence: String) -> String {
    if !sentence.matches('`').count().is_multiple_of(2) {
        return sentence;
    }
    let mut marks = ['“', '”'].into_iter().cycle();
    sentence.chars().map(|character| if character == '`' { marks.next().unwrap_or('`') } else { character }).collect()
}

/// A value with its wording, which `format!` can take.
pub struct Worded<'a, T: ?Sized>(pub &'a T, pub Wording);

impl<T: Words + ?Sized> fmt::Display for Worded<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self(value, wording) = self;
        value.write(*wording, out)
    }
}

/// One fact of a sentence, which `format!` can take. It is withheld where the wording asks for that.
pub struct Fact<'a, T: ?Sized> {
    pub name: &'static str,
    pub value: &'a T,
    pub wording: Wording,
}

impl<'a, T: ?Sized> Fact<'a, T> {
    /// A notice that is passed on whole has no name.
    pub(super) fn unnamed(value: &'a T, wording: Wording) -> Self {
        Self { name: "", value, wording }
    }
}

impl<T: Words + ?Sized> fmt::Display for Fact<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.wording.quoting == Quoting::WithoutCaseText && !self.value.is_shareable(self.name) {
            return out.write_str(WITHHELD);
        }
        self.value.write(self.wording, out)
    }
}
