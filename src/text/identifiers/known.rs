//! Identifiers that are known beforehand, and are found wherever they stand, however they are spaced.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::address_parts::{below_the_county, parts_of};
use super::chinese_names::may_mean_a_person;
use super::chinese_words::{Entry, crossings, entry_of, is_like_a_word, leading_surname};
use super::english_names::{is_an_eponym, is_ordinary};
use super::folded::{Folded, is_a_spacer, key_of, lower_case};
use super::found::{Found, IdentifierKind};
use super::headings::kind_of_heading;
use super::labelled::is_an_amount;
use super::patterns::{first_character, last_character, pattern};
use super::rules;
use crate::text::characters::is_han;

/// The lengths of keys are the bits of a `u128`.
const LONGEST_KEY: usize = 127;
/// A shorter number is too often a dose or a lab value.
const SHORTEST_NUMBER: usize = 5;
const LONGEST_AMOUNT: usize = 6;
const SHORTEST_NAME: usize = 2;
const MOST_SPACERS_IN_A_ROW: usize = 3;

/// What a cell holds when it holds nothing.
const NOTHING: [&str; 12] = ["", "无", "不详", "未知", "暂无", "同上", "本人", "n/a", "na", "none", "null", "unknown"];

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let chinese = "(?:患者|病人|医生|医师|家属|联系人?|家庭)?(?:姓名|名字|名单|电话|手机|住址|地址|邮箱|出生日期|身份证|[一-鿿]{1,4}号码?)?";
    let english = "(?:patient|doctor|full|first|last)?_?(?:names?|ids?|mrn|phone|address|email|dob|identifiers?)?";
    pattern(&format!("^(?:{chinese}|{english}|序号|编号)$"))
});
static DATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?$"));

#[derive(Debug, Clone, Default)]
pub struct KnownIdentifiers {
    by_key: FxHashMap<String, Known>,
    /// For each first character, the lengths of the keys that begin with it, as bits.
    lengths: FxHashMap<char, u128>,
    /// Whose a listed name is that is an ordinary word too, by its key.
    owners: FxHashMap<String, Owners>,
    /// The cases whose own identifiers are listed.
    listed_cases: FxHashSet<String>,
}

#[derive(Debug, Clone, Default)]
struct Owners {
    cases: FxHashSet<String>,
    /// It was also listed without a case, so it may be anybody's.
    has_unknown: bool,
}

#[derive(Debug, Clone, Copy)]
struct Known {
    kind: IdentifierKind,
    /// One word of a name counts only with its capital, so that Mr. Brown's sputum can still be brown.
    needs_a_capital: bool,
}

/// What came of an entry of a user's list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Taken,
    /// It is a heading, or a word for a blank.
    NoIdentifier,
    TooShort,
    TooLong,
}

/// The words of a name that can stand for it alone: each of `John A. Smith` but the initial, and 建国 of 王建国.
pub fn short_forms(name: &str) -> Vec<&str> {
    if let Some((surname, _)) = leading_surname(name)
        && !name.contains('·')
    {
        let given_name = &name[surname.len()..];
        let is_distinct = given_name.chars().count() == 2 && entry_of(given_name) != Entry::Word;
        return if is_distinct { vec![given_name] } else { Vec::new() };
    }
    let is_a_name = |word: &&str| {
        word.trim_end_matches('.').chars().count() > 1 && !first_character(word).is_lowercase() && !is_ordinary(word)
    };
    name.split([' ', ',', '·']).filter(is_a_name).filter(|word| *word != name).collect()
}

impl KnownIdentifiers {
    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    /// The keys in order, for telling one list from another.
    pub fn sorted_keys(&self) -> Vec<&str> {
        let mut keys: Vec<&str> = self.by_key.keys().map(String::as_str).collect();
        keys.sort_unstable();
        keys
    }

    /// Whether it matters in which case a text stands.
    pub fn depends_on_the_case(&self) -> bool {
        !self.owners.is_empty() && !self.listed_cases.is_empty()
    }

    /// How many names are ordinary words too, and are masked in every case since nothing says whose they are.
    pub fn words_of_no_case(&self) -> usize {
        self.owners.values().filter(|owners| owners.cases.is_empty()).count()
    }

    /// Adds an entry of a user's list. `label` is the name of its column, and `case` the id of its row, if it has them.
    pub fn list(&mut self, label: &str, entry: &str, case: Option<&str>) -> Listing {
        let entry = Folded::of(entry.trim());
        self.listed_cases.extend(case.map(str::to_owned));
        let key = key_of(&entry);
        if NOTHING.contains(&key.as_str()) || HEADING.is_match(&key) || !key.contains(char::is_alphanumeric) {
            return Listing::NoIdentifier;
        }
        if let Some(date) = DATE.captures(&entry) {
            self.add_birth_date(&date[1], &date[2], &date[3]);
            return Listing::Taken;
        }
        let by_the_heading = kind_of_heading(label);
        let is_a_place = label.contains('址') || label.to_lowercase().contains("address");
        if is_a_place && !entry.contains('@') {
            return self.list_address(&entry);
        }
        if !entry.contains(|character: char| character.is_ascii_digit() || character == '@') {
            self.note_owner(&entry, case);
            return self.add(&entry, IdentifierKind::Name);
        }
        let by_the_rules = || rules::find(&format!("{}:{entry}", Folded::of(label))).first().map(|found| found.kind);
        match by_the_heading.filter(|&kind| kind != IdentifierKind::Name).or_else(by_the_rules) {
            Some(IdentifierKind::Address) => self.list_address(&entry),
            kind => self.add(&entry, kind.unwrap_or(IdentifierKind::Record)),
        }
    }

    fn list_address(&mut self, address: &str) -> Listing {
        if below_the_county(address).is_empty() {
            return Listing::NoIdentifier;
        }
        for part in parts_of(address) {
            self.add_spelling(part, IdentifierKind::Address);
        }
        self.add_spelling(address, IdentifierKind::Address)
    }

    fn note_owner(&mut self, name: &str, case: Option<&str>) {
        let keys = short_forms(name).into_iter().chain([name]).map(key_of);
        for key in keys.filter(|key| key.chars().count() >= SHORTEST_NAME && is_like_a_word(key)) {
            let owners = self.owners.entry(key).or_default();
            match case {
                Some(case) => _ = owners.cases.insert(case.to_owned()),
                None => owners.has_unknown = true,
            }
        }
    }

    /// Whether the name is an ordinary word too, and is known to be that of other cases' people only.
    fn is_only_a_word_in(&self, case: Option<&str>, key: &str) -> bool {
        let (Some(case), Some(owners)) = (case, self.owners.get(key)) else { return false };
        self.listed_cases.contains(case) && !owners.has_unknown && !owners.cases.contains(case)
    }

    /// A table and a note seldom write a date alike.
    fn add_birth_date(&mut self, year: &str, month: &str, day: &str) {
        let (short_month, short_day) = (month.trim_start_matches('0'), day.trim_start_matches('0'));
        let padded = (format!("{month:0>2}"), format!("{day:0>2}"));
        for (month, day) in [(short_month, short_day), (&padded.0, &padded.1)] {
            let spellings = [
                format!("{year}年{month}月{day}日"),
                format!("{year}/{month}/{day}"),
                format!("{year}.{month}.{day}"),
                format!("{year}-{month}-{day}"),
                format!("{month}/{day}/{year}"),
                format!("{day}/{month}/{year}"),
            ];
            for spelling in spellings {
                self.add(&spelling, IdentifierKind::BirthDate);
            }
        }
    }

    /// Adds a folded identifier, and a name's short forms with it.
    pub(super) fn add(&mut self, identifier: &str, kind: IdentifierKind) -> Listing {
        if kind == IdentifierKind::Name {
            for short_form in short_forms(identifier) {
                self.add_spelling(short_form, kind);
            }
        }
        self.add_spelling(identifier, kind)
    }

    fn add_spelling(&mut self, spelling: &str, kind: IdentifierKind) -> Listing {
        let key = key_of(spelling);
        let length = key.chars().count();
        let is_a_name = kind == IdentifierKind::Name || (kind == IdentifierKind::Address && key.starts_with(is_han));
        let shortest = if is_a_name { SHORTEST_NAME } else { SHORTEST_NUMBER };
        if length < shortest {
            return Listing::TooShort;
        }
        if length > LONGEST_KEY {
            return Listing::TooLong;
        }
        let needs_a_capital =
            kind == IdentifierKind::Name && first_character(spelling).is_uppercase() && !spelling.contains(' ');
        *self.lengths.entry(first_character(&key)).or_default() |= 1 << length;
        self.by_key.entry(key).or_insert(Known { kind, needs_a_capital });
        Listing::Taken
    }

    pub fn extend(&mut self, other: &Self) {
        for (key, known) in &other.by_key {
            if !self.by_key.contains_key(key) {
                self.by_key.insert(key.clone(), *known);
            }
        }
        for (first, lengths) in &other.lengths {
            *self.lengths.entry(*first).or_default() |= lengths;
        }
    }

    /// Adds the longest of them at each place of a folded text, which may be that of a known case.
    pub(super) fn find(&self, text: &str, case: Option<&str>, found: &mut Vec<Found>) {
        if self.is_empty() {
            return;
        }
        let mut key = String::new();
        let mut previous = ' ';
        for (start, character) in text.char_indices() {
            if !are_of_one_word(previous, character)
                && let Some(&lengths) = self.lengths.get(&lower_case(character))
            {
                found.extend(self.longest_at(text, case, start, lengths, &mut key));
            }
            previous = character;
        }
    }

    fn longest_at(
        &self,
        text: &str,
        case: Option<&str>,
        start: usize,
        mut lengths: u128,
        key: &mut String,
    ) -> Option<Found> {
        key.clear();
        let mut longest = None;
        let mut spacers = 0;
        for (offset, character) in text[start..].char_indices() {
            spacers = if is_a_spacer(character) { spacers + 1 } else { 0 };
            if lengths <= 1 || spacers > MOST_SPACERS_IN_A_ROW {
                break;
            }
            if spacers > 0 {
                continue;
            }
            key.push(lower_case(character));
            lengths >>= 1;
            let end = start + offset + character.len_utf8();
            if lengths & 1 == 1
                && let Some(known) = self.by_key.get(key.as_str())
                && known.fits(text, &(start..end))
                && (!self.is_only_a_word_in(case, key) || may_mean_a_person(text, &(start..end)))
            {
                longest = Some(Found::new(start..end, known.kind));
            }
        }
        longest
    }
}

impl Known {
    fn fits(self, text: &str, range: &Range<usize>) -> bool {
        let (spelling, after) = (&text[range.clone()], &text[range.end..]);
        let is_an_amount =
            self.kind == IdentifierKind::Record && spelling.len() <= LONGEST_AMOUNT && is_an_amount(after);
        if is_an_amount || (self.kind == IdentifierKind::Name && is_made_of_other_words(text, range)) {
            return false;
        }
        let lacks_its_capital = self.needs_a_capital && !first_character(spelling).is_uppercase();
        !lacks_its_capital
            && !are_of_one_word(last_character(spelling), first_character(after))
            && !is_an_eponym(spelling, after)
    }
}

/// 高明 is in 血压升高明显, and 黄连 in 黄连素. A longer name does not come about by chance.
fn is_made_of_other_words(text: &str, range: &Range<usize>) -> bool {
    let name = &text[range.clone()];
    if name.chars().count() != SHORTEST_NAME || !name.starts_with(is_han) {
        return false;
    }
    let crossings = crossings(text, range);
    let is_swallowed = crossings.is_inside_a_word || (crossings.at_the_start && crossings.at_the_end);
    is_swallowed && !may_mean_a_person(text, range)
}

fn are_of_one_word(one: char, next: char) -> bool {
    (one.is_ascii_digit() && next.is_ascii_digit()) || (one.is_ascii_alphabetic() && next.is_ascii_alphabetic())
}
