//! Matches names the way people type them, and suggests the nearest right one.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::characters::is_han;

/// Names that are less alike than this, by Jaro-Winkler similarity, are not taken for a typo.
const LEAST_LIKENESS: f64 = 0.75;

/// The form in which two spellings of one name are equal: `Ｃase ID`, `case-id` and `case_id` all give `case_id`.
pub fn loose(name: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_';
    if name.bytes().all(is_plain) && !name.starts_with('_') && !name.ends_with('_') {
        return Cow::Borrowed(name);
    }
    if name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Cow::Owned(name.to_ascii_lowercase());
    }
    let mut key = String::with_capacity(name.len());
    let mut follows_a_gap = false;
    for character in name.nfkc().flat_map(char::to_lowercase) {
        if !character.is_alphanumeric() {
            follows_a_gap = true;
            continue;
        }
        // A space beside a Chinese character is layout, not a word boundary.
        if follows_a_gap && !is_han(character) && key.ends_with(|last| !is_han(last)) {
            key.push('_');
        }
        follows_a_gap = false;
        key.push(character);
    }
    Cow::Owned(key)
}

/// The known name that `wrong` is most likely a typo for.
pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = loose(wrong);
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&wrong, &loose(name)), name))
        .filter(|(likeness, _)| *likeness > LEAST_LIKENESS)
        .max_by(|(likeness, _), (other_likeness, _)| likeness.total_cmp(other_likeness))
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_name_meet() {
        for (typed, key) in [
            (" Case ID ", "case_id"),
            ("ＱＡ_pairs", "qa_pairs"),
            ("\u{feff}id", "id"),
            ("评 分 者", "评分者"),
            ("病例 ID", "病例id"),
            ("**Linguistic-Quality**", "linguistic_quality"),
        ] {
            assert_eq!(loose(typed), key);
        }
    }

    #[test]
    fn a_typo_has_a_nearest_name_and_nonsense_has_none() {
        assert_eq!(nearest("cmb-clim", ["dialogue", "cmb-clin"]), Some("cmb-clin"));
        assert_eq!(nearest("zzz", ["a", "b"]), None);
    }
}
