//! Gives each person and each number of a case one placeholder, such as `[姓名1]` or `[PHONE_2]`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::chinese_words::leading_surname;
use super::folded::key_of;
use super::found::{Found, IdentifierKind};
use super::known::short_forms;
use super::patterns::pattern;
use crate::text::characters::is_han;

const DIGITS_OF_A_MOBILE: usize = 11;

/// What a placeholder begins with. Models are sent these, so they are part of cache keys.
struct Stems {
    chinese: &'static str,
    english: &'static str,
}

fn stems_of(kind: IdentifierKind) -> Stems {
    let (chinese, english) = match kind {
        IdentifierKind::Name => ("姓名", "NAME_"),
        IdentifierKind::Id => ("证件号", "ID_"),
        IdentifierKind::Phone => ("电话", "PHONE_"),
        IdentifierKind::Email => ("邮箱", "EMAIL_"),
        IdentifierKind::Address => ("地址", "ADDRESS_"),
        IdentifierKind::Record => ("编号", "NUMBER_"),
        IdentifierKind::Bed => ("床号", "BED_"),
        IdentifierKind::Insurance => ("医保号", "INSURANCE_"),
        IdentifierKind::BirthDate => ("出生日期", "BIRTH_DATE_"),
    };
    Stems { chinese, english }
}

/// Group `n + 1` has the number of a placeholder of the `n`th kind.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let forms =
        IdentifierKind::ALL.map(stems_of).map(|stems| format!(r"(?:{}|{})(\d{{1,6}})", stems.chinese, stems.english));
    pattern(&format!(r"\[(?:{})\]", forms.join("|")))
});

#[derive(Debug, Clone, Default)]
pub struct Placeholders {
    /// The first text with an identifier decides the language.
    is_chinese: Option<bool>,
    /// The highest number so far, for each kind.
    numbers: [u32; IdentifierKind::ALL.len()],
    by_identity: FxHashMap<String, String>,
    /// The placeholder that a part of a name leads to. It is `None` where several people share the part.
    by_part: FxHashMap<NamePart, Option<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct NamePart {
    key: String,
    is_staff: bool,
}

/// Whether it may be short for a name that stands in full elsewhere.
pub fn is_part_of_a_name(found: &Found, spelling: &str) -> bool {
    if found.kind != IdentifierKind::Name {
        return false;
    }
    match leading_surname(spelling) {
        Some((surname, _)) => surname == spelling,
        None => !spelling.contains([' ', '·']),
    }
}

/// A placeholder that a text has already.
pub struct Existing {
    pub range: Range<usize>,
    kind: IdentifierKind,
    number: u32,
    is_chinese: bool,
}

pub fn existing_in(text: &str) -> Vec<Existing> {
    let mut all = Vec::new();
    if !text.contains('[') {
        return all;
    }
    for groups in PLACEHOLDER.captures_iter(text) {
        let whole = groups.get_match();
        for (kind, number) in IdentifierKind::ALL.into_iter().zip(groups.iter().skip(1)) {
            if let Some(number) = number.and_then(|number| number.as_str().parse().ok()) {
                all.push(Existing { range: whole.range(), kind, number, is_chinese: !whole.as_str().is_ascii() });
            }
        }
    }
    all
}

impl Placeholders {
    /// Keeps its number from being given to anybody else.
    pub fn reserve(&mut self, existing: &Existing) {
        self.is_chinese.get_or_insert(existing.is_chinese);
        let highest = &mut self.numbers[existing.kind as usize];
        *highest = existing.number.max(*highest);
    }

    pub fn fix(&mut self, spelling: &str, placeholder: &str) {
        self.by_identity.insert(key_of(spelling), placeholder.to_owned());
    }

    pub fn of(&mut self, found: &Found, text: &str) -> String {
        let spelling = &text[found.range.clone()];
        let is_a_part = is_part_of_a_name(found, spelling);
        let mut identity = identity_of(found.kind, spelling);
        if is_a_part && found.is_staff {
            identity.push_str(" of the staff");
        }
        if let Some(placeholder) = self.by_identity.get(&identity) {
            return placeholder.clone();
        }
        if found.kind == IdentifierKind::Name
            && let Some(placeholder) = self.of_the_full_name(spelling, found)
        {
            return placeholder;
        }

        let is_chinese = *self.is_chinese.get_or_insert_with(|| text.chars().any(is_han));
        let Stems { chinese, english } = stems_of(found.kind);
        let number = &mut self.numbers[found.kind as usize];
        *number += 1;
        let placeholder = format!("[{}{number}]", if is_chinese { chinese } else { english });
        self.by_identity.insert(identity, placeholder.clone());
        if found.kind == IdentifierKind::Name && !is_a_part {
            let surname = leading_surname(spelling).map(|(surname, _)| surname);
            for part in short_forms(spelling).into_iter().chain(surname) {
                let part = NamePart { key: key_of(part), is_staff: found.is_staff };
                self.by_part.entry(part).and_modify(|shared| *shared = None).or_insert(Some(placeholder.clone()));
            }
        }
        placeholder
    }

    fn of_the_full_name(&self, part: &str, found: &Found) -> Option<String> {
        let among = |is_staff| self.by_part.get(&NamePart { key: key_of(part), is_staff });
        // A doctor's first name comes without the title. A bare Chinese surname could be anybody's.
        let may_be_staff = part.chars().count() > 1;
        match among(found.is_staff) {
            None if may_be_staff => among(true)?.clone(),
            placeholder => placeholder?.clone(),
        }
    }
}

/// What is equal for all spellings of one identifier.
fn identity_of(kind: IdentifierKind, spelling: &str) -> String {
    match kind {
        IdentifierKind::Name if !spelling.starts_with(is_han) => {
            // `SMITH, JOHN` is `John A. Smith`.
            let mut words: Vec<String> =
                spelling.split([' ', ',', '.']).filter(|word| word.len() > 1).map(key_of).collect();
            words.sort();
            words.join(" ")
        }
        IdentifierKind::Phone => {
            let digits: String = spelling.chars().filter(char::is_ascii_digit).collect();
            digits[digits.len().saturating_sub(DIGITS_OF_A_MOBILE)..].to_owned()
        }
        IdentifierKind::BirthDate => {
            let parts =
                spelling.split(|character: char| !character.is_alphanumeric() || "年月日号".contains(character));
            let parts: Vec<&str> =
                parts.map(|part| part.trim_start_matches('0')).filter(|part| !part.is_empty()).collect();
            parts.join("/")
        }
        IdentifierKind::Bed => format!("bed {}", key_of(spelling)),
        _ => key_of(spelling),
    }
}
