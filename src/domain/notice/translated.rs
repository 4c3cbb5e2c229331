//! A sentence in both languages, without its kind and facts.

use std::fmt;

use super::kind::Kind;
use super::wording::{FrontEnd, Language, Wording, Words};
use crate::text::excerpt::excerpt;

/// It may quote a case, so a report without transcripts withholds it whole.
#[derive(Debug, Clone)]
pub struct Translated {
    pub english: String,
    pub chinese: String,
}

impl Translated {
    pub fn of(sentence: &impl Words) -> Self {
        let chinese = sentence.words(Wording::new(Language::Chinese, FrontEnd::CommandLine));
        Self { english: sentence.english(), chinese }
    }

    /// Keeps at most `most` characters in each language.
    pub fn cut_to(&self, most: usize) -> Self {
        Self { english: excerpt(&self.english, most), chinese: excerpt(&self.chinese, most) }
    }
}

impl Words for Translated {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(wording.choose(&self.english, &self.chinese))
    }
}

impl Kind for Translated {
    fn name(&self) -> &str {
        "Translated"
    }
}
