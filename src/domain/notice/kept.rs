//! A notice as it is stored, or sent to another process.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::kind::{Kind, Notice};
use super::wording::{FrontEnd, Language, Quoting, Wording, Words};

/// It holds its sentences and not its facts, so that a release which has renamed or dropped the kind can still show it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KeptNotice {
    kind: String,
    #[serde(flatten)]
    words: Sentences,
    /// The same without the case text that it quotes, if it quotes any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    without_case_text: Option<Sentences>,
    /// A notice for the API may be read on a page too. This has the form's labels, if it names any setting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    on_a_page: Option<Sentences>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Sentences {
    en: String,
    zh: String,
}

impl KeptNotice {
    /// Its settings are called for good what `front_end` calls them, but that a page has labels for the API's fields.
    pub fn new(notice: &Notice, front_end: FrontEnd) -> Self {
        let sentences = |front_end, quoting| Sentences {
            en: notice.words(Wording { language: Language::English, front_end, quoting }),
            zh: notice.words(Wording { language: Language::Chinese, front_end, quoting }),
        };
        let words = sentences(front_end, Quoting::WithCaseText);
        let if_different = |other: Sentences| Some(other).filter(|other| *other != words);
        let without_case_text = if_different(sentences(front_end, Quoting::WithoutCaseText));
        let on_a_page = match front_end {
            FrontEnd::Api => if_different(sentences(FrontEnd::Page, Quoting::WithCaseText)),
            FrontEnd::CommandLine | FrontEnd::Page => None,
        };
        Self { kind: notice.name().to_owned(), words, without_case_text, on_a_page }
    }
}

impl Words for KeptNotice {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        let sentences = match wording.quoting {
            Quoting::WithCaseText if wording.front_end == FrontEnd::Page => {
                self.on_a_page.as_ref().unwrap_or(&self.words)
            }
            Quoting::WithCaseText => &self.words,
            Quoting::WithoutCaseText => self.without_case_text.as_ref().unwrap_or(&self.words),
        };
        out.write_str(wording.choose(&sentences.en, &sentences.zh))
    }
}

impl Kind for KeptNotice {
    fn name(&self) -> &str {
        &self.kind
    }
}
