//! What is known of Chinese characters and words, as far as it tells a name from other text.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::patterns::{head, tail, words_of};
use crate::text::characters::is_han;
use crate::text::dictionary::JIEBA;

const FIRST_HAN: usize = 0x4e00;
const HAN_COUNT: usize = 0x5200;
/// A word that overlaps a name is looked for this far to either side.
const CHARACTERS_AROUND: usize = 3;
/// The dictionary takes many remedies for people.
const ENDINGS_OF_REMEDIES: [char; 6] = ['素', '汤', '丸', '散', '片', '膏'];
const GUESSES_UNKNOWN_WORDS: bool = false;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Surname {
    /// It hardly begins anything but a name: 刘, 赵.
    Clear,
    /// It is frequent as a surname, and in other words too: 黄, 高.
    Frequent,
    /// It is mostly something else: 常, 于.
    Rare,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Traits {
    pub surname: Option<Surname>,
    pub is_usual_in_given_names: bool,
    /// It belongs to grammar or to medicine, so a name ends before it.
    pub is_never_in_names: bool,
}

/// What the dictionary says of a stretch of text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    None,
    /// The dictionary takes many drugs and signs for names, so this is only weak evidence.
    Name,
    Word,
}

static TRAITS: LazyLock<Vec<Traits>> = LazyLock::new(|| {
    let mut table = vec![Traits::default(); HAN_COUNT];
    let mut mark = |list: &'static str, change: fn(&mut Traits)| {
        for character in words_of(list).into_iter().flat_map(str::chars) {
            if let Some(traits) = table.get_mut((character as usize).wrapping_sub(FIRST_HAN)) {
                change(traits);
            }
        }
    };
    mark(include_str!("words/surnames_rare.txt"), |traits| traits.surname = Some(Surname::Rare));
    mark(include_str!("words/surnames_frequent.txt"), |traits| traits.surname = Some(Surname::Frequent));
    mark(include_str!("words/surnames_clear.txt"), |traits| traits.surname = Some(Surname::Clear));
    mark(include_str!("words/given_name_characters.txt"), |traits| traits.is_usual_in_given_names = true);
    mark(include_str!("words/never_in_names.txt"), |traits| traits.is_never_in_names = true);
    table
});

static NOT_PEOPLE: LazyLock<FxHashSet<&str>> = LazyLock::new(|| words_of(include_str!("words/not_people.txt")));
static GIVEN_NAMES: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| words_of(include_str!("words/given_names_like_words.txt")));

const COMPOUND_SURNAMES: [&str; 20] = [
    "欧阳", "司马", "上官", "诸葛", "东方", "皇甫", "尉迟", "公孙", "慕容", "长孙", "宇文", "司徒", "夏侯", "令狐",
    "端木", "南宫", "轩辕", "独孤", "呼延", "申屠",
];

pub fn traits_of(character: char) -> Traits {
    TRAITS.get((character as usize).wrapping_sub(FIRST_HAN)).copied().unwrap_or_default()
}

pub fn can_be_in_a_name(character: char) -> bool {
    is_han(character) && !traits_of(character).is_never_in_names
}

/// The surname that a text begins with.
pub fn leading_surname(text: &str) -> Option<(&str, Surname)> {
    let first = text.chars().next()?;
    let surname = traits_of(first).surname?;
    match COMPOUND_SURNAMES.iter().find(|compound| text.starts_with(*compound)) {
        Some(&"东方") => Some((&text[.."东方".len()], Surname::Rare)),
        Some(compound) => Some((&text[..compound.len()], Surname::Clear)),
        None => Some((&text[..first.len_utf8()], surname)),
    }
}

pub fn entry_of(text: &str) -> Entry {
    if NOT_PEOPLE.contains(text) {
        return Entry::Word;
    }
    if GIVEN_NAMES.contains(text) {
        return Entry::Name;
    }
    if !JIEBA.has_word(text) {
        return Entry::None;
    }
    match JIEBA.tag(text, GUESSES_UNKNOWN_WORDS).as_slice() {
        [only] if only.tag.starts_with("nr") => Entry::Name,
        _ => Entry::Word,
    }
}

/// Whether any word of several characters in it is an ordinary one.
pub fn holds_a_word(text: &str) -> bool {
    let words = JIEBA.cut(text, GUESSES_UNKNOWN_WORDS);
    words.iter().any(|token| token.word.chars().count() > 1 && entry_of(token.word) == Entry::Word)
}

pub fn begins_with_a_word(text: &str) -> bool {
    entry_of(head(text, 2)) == Entry::Word && head(text, 2).chars().count() == 2
}

/// Whether a name is an ordinary word too, as 高峰 and 黄连 are.
pub fn is_like_a_word(name: &str) -> bool {
    if !name.chars().all(is_han) {
        return false;
    }
    match entry_of(name) {
        Entry::None => false,
        Entry::Name => name.chars().count() == 2 && !matches!(leading_surname(name), Some((_, Surname::Clear))),
        Entry::Word => true,
    }
}

/// Whether a word lies across either end of a stretch, as 主张 does in 主张伟大.
pub struct Crossings {
    pub at_the_start: bool,
    pub at_the_end: bool,
    /// One longer word holds all of it, as 黄连素 does 黄连, and that word is no name.
    pub is_inside_a_word: bool,
}

pub fn crossings(text: &str, range: &Range<usize>) -> Crossings {
    let start = range.start - tail(&text[..range.start], CHARACTERS_AROUND).len();
    let end = range.end + head(&text[range.end..], CHARACTERS_AROUND).len();
    let mut crossings = Crossings { at_the_start: false, at_the_end: false, is_inside_a_word: false };
    let mut word_start = start;
    for token in JIEBA.cut(&text[start..end], GUESSES_UNKNOWN_WORDS) {
        let word_end = word_start + token.word.len();
        crossings.at_the_start |= word_start < range.start && range.start < word_end;
        crossings.at_the_end |= word_start < range.end && range.end < word_end;
        crossings.is_inside_a_word |= word_start <= range.start
            && range.end <= word_end
            && token.word.len() > range.len()
            && (entry_of(token.word) == Entry::Word || token.word.ends_with(ENDINGS_OF_REMEDIES));
        word_start = word_end;
    }
    crossings
}
