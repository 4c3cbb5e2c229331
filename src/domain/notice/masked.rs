//! A notice of a masked run, which may quote a row, a file's name or a case's id.

use std::fmt;

use super::kind::{Kind, Notice};
use super::setting::Setting;
use super::wording::{Language, Quoting, Wording, Words};
use crate::text::identifiers::{Passage, Search, SharedMasker, replaced};

pub struct MaskedNotice {
    notice: Notice,
    masker: SharedMasker,
}

impl MaskedNotice {
    /// A notice that holds no identifier stays what it is.
    pub fn of(notice: Notice, masker: &SharedMasker) -> Notice {
        let masked = Self { notice: notice.clone(), masker: masker.clone() };
        let is_changed = |language| {
            let wording = Wording { language, ..Wording::default() };
            masked.words(wording) != notice.words(wording)
        };
        if is_changed(Language::English) || is_changed(Language::Chinese) { masked.into() } else { notice }
    }
}

impl Words for MaskedNotice {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        let sentence = self.notice.words(wording);
        let our_own = self.notice.words(Wording { quoting: Quoting::WithoutCaseText, ..wording });
        let is_a_count_of_ours = |text: &str| {
            self.notice.is_shareable("") && text.bytes().all(|byte| byte.is_ascii_digit()) && our_own.contains(text)
        };
        let mut replacements = self.masker.lock().find(&[Passage::new(&sentence)], Search::EverythingAndLongNumbers);
        replacements.retain(|replacement| !is_a_count_of_ours(&sentence[replacement.range.clone()]));
        out.write_str(&replaced(&sentence, &replacements))
    }

    fn is_shareable(&self, fact: &str) -> bool {
        self.notice.is_shareable(fact)
    }
}

impl Kind for MaskedNotice {
    fn name(&self) -> &str {
        self.notice.name()
    }

    fn setting(&self) -> Option<Setting> {
        self.notice.setting()
    }
}

impl fmt::Debug for MaskedNotice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write(Wording::default(), out)
    }
}
