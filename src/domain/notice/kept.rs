//! A notice as it is stored, or sent to another process.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::kind::{Kind, Notice};
use super::wording::{FrontEnd, Language, Quoting, WITHHELD, Wording, Words};

/// It holds its sentences and not its facts, so that a release which has renamed or dropped the kind can still show it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KeptNotice {
    kind: String,
    #[serde(flatten)]
    words: Sentences,
    /// The same with only its shareable facts. A notice that was stored without these is withheld whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shareable: Option<Sentences>,
    /// Any notice may be read on a page too. This has the form's labels, if it names any setting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    on_a_page: Option<Sentences>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Sentences {
    en: String,
    zh: String,
}

impl KeptNotice {
    /// Its settings are called for good what `front_end` calls them, except on a page, which has its labels.
    pub fn new(notice: &Notice, front_end: FrontEnd) -> Self {
        let sentences = |front_end, quoting| Sentences {
            en: notice.words(Wording { language: Language::English, front_end, quoting }),
            zh: notice.words(Wording { language: Language::Chinese, front_end, quoting }),
        };
        let words = sentences(front_end, Quoting::WithCaseText);
        let mut shareable = None;
        if notice.is_shareable("") {
            shareable = Some(sentences(front_end, Quoting::WithoutCaseText));
        }
        let on_a_page = Some(sentences(FrontEnd::Page, Quoting::WithCaseText)).filter(|other| *other != words);
        Self { kind: notice.name().to_owned(), words, shareable, on_a_page }
    }
}

impl PartialEq for KeptNotice {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.words == other.words
    }
}

impl Words for KeptNotice {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        let sentences = match wording.quoting {
            Quoting::WithCaseText if wording.front_end == FrontEnd::Page => {
                self.on_a_page.as_ref().unwrap_or(&self.words)
            }
            Quoting::WithCaseText => &self.words,
            Quoting::WithoutCaseText => match &self.shareable {
                Some(shareable) => shareable,
                None => return out.write_str(WITHHELD),
            },
        };
        out.write_str(wording.choose(&sentences.en, &sentences.zh))
    }

    fn is_shareable(&self, _: &str) -> bool {
        self.shareable.is_some()
    }
}

impl Kind for KeptNotice {
    fn name(&self) -> &str {
        &self.kind
    }
}
