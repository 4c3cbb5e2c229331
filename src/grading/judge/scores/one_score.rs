//! Reads one score that is written as text, such as `4`, `４分`, `四分` or `4/5`, and tells it from other numbers.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::domain::rubric::Dimension;
use crate::text::characters::{half_width, is_han};
use crate::text::names::loose;

/// A number at the start of a text.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"^(?:(?<score>-?[0-9]+(?:\.[0-9]+)?)\**(?<unit> ?分| ?points?)?",
        // Without its unit, a Chinese numeral is the start of a word.
        r"|(?<numeral>[零一二两三四五六七八九十])分)",
        r"(?: *(?:/|out of) *(?<top>[0-9]+)分?)?",
        // Emphasis and brackets can close after it.
        r"[* \]】]*",
    ])
});

/// The top of a scale, in the ways that a judge states one. Each way captures the top and nothing else.
static TOP_OF_A_SCALE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        // "out of 5"
        r"(?:out of|满分为?|max(?:imum)?:?) *([0-9]+|[一二三四五六七八九十百]+)",
        // "5-point"
        r"|([0-9]+|[一二三四五六七八九十百]+) *(?:分制|-point)",
        // "(1-5)"
        r"|^\([01] *(?:-|–|~|to) *([0-9]+)分?\)",
    ])
});

/// A second score in the remark after a first.
static SECOND_THOUGHT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"(?:^\(? *(?:or|或者?)|->|→|改为|调整为|最终|给|(?:revised|lowered|raised|changed) to)",
        r" *(?:(?<score>[0-9]+(?:\.[0-9]+)?)(?:分|\b)|(?<numeral>[零一二两三四五六七八九十])分)",
    ])
});

pub fn pattern(parts: &[&str]) -> Regex {
    Regex::new(&parts.concat()).expect("the pattern is valid")
}

/// A score that some text gives to a dimension.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StatedScore {
    /// The dimension's position in the rubric.
    pub dimension: usize,
    pub score: f64,
}

impl StatedScore {
    pub fn order(&self, other: &Self) -> Ordering {
        self.dimension.cmp(&other.dimension).then(self.score.total_cmp(&other.score))
    }
}

/// A score, and the bytes of a text that state it.
pub struct PlacedScore {
    pub stated: StatedScore,
    pub place: Range<usize>,
}

/// A score at the start of a text.
pub struct LeadingScore {
    pub score: f64,
    /// How many bytes of the text it takes.
    pub length: usize,
}

/// A number at the start of a text, which may or may not be a score.
struct LeadingNumber<'a> {
    value: f64,
    /// The number with its unit and what closes it.
    written: &'a str,
    /// The top of the scale, as in `4/5`.
    top: Option<&'a str>,
    /// Whether `分` or a top marks the number as a score.
    is_marked: bool,
}

pub fn starts_with_a_number(text: &str) -> bool {
    NUMBER.is_match(text)
}

/// A score that is the whole of `text`.
pub fn whole_score(text: &str, dimension: &Dimension) -> Option<f64> {
    let text: String = text.trim().chars().map(half_width).collect();
    let Some(leading) = leading_score(&text, dimension, str::len) else {
        // A Chinese numeral needs no unit where it stands alone.
        return if text.starts_with(is_han) { value_of(&text) } else { None };
    };
    if leading.length == text.len() { Some(leading.score) } else { None }
}

/// This is false if the text speaks of a scale with another top.
pub fn fits_scale(text: &str, dimension: &Dimension) -> bool {
    TOP_OF_A_SCALE.captures_iter(text).all(|found| {
        let mut tops = found.iter().skip(1).flatten();
        tops.all(|top| is_the_top(top.as_str(), dimension))
    })
}

fn is_the_top(digits: &str, dimension: &Dimension) -> bool {
    value_of(digits) == Some(dimension.max.into())
}

/// Reads digits, or a Chinese numeral up to ten.
pub fn value_of(number: &str) -> Option<f64> {
    const NUMERALS: [&str; 11] = ["零", "一", "二", "三", "四", "五", "六", "七", "八", "九", "十"];
    let number = if number == "两" { "二" } else { number };
    match NUMERALS.iter().position(|&numeral| numeral == number) {
        Some(value) => Some(value as f64),
        None => number.parse().ok(),
    }
}

/// The number that a match of one of the patterns above has.
fn value_in(found: &Captures) -> Option<f64> {
    value_of(found.name("score").or(found.name("numeral"))?.as_str())
}

/// The score at the start of `text`, unless the remark after it makes it something else: a range, a count of things,
/// the first item of a list, a share of another total, or a score that is then revised.
///
/// `remark_length` is given what follows the number, and says how much of that is about this score.
pub fn leading_score(text: &str, dimension: &Dimension, remark_length: impl Fn(&str) -> usize) -> Option<LeadingScore> {
    let value = text.trim_start_matches([' ', '\t', '*', '[', '【']);
    let skipped = text.len() - value.len();

    let first_words = value.split([',', ';', '。', '.', '(', '*', ']', '】']).next().unwrap_or_default();
    if let Some((_, &score)) = dimension.labels.iter().find(|(label, _)| loose(label) == loose(first_words)) {
        return Some(LeadingScore { score: score.into(), length: skipped + first_words.len() });
    }

    let number = LeadingNumber::of(value)?;
    let rest = &value[number.written.len()..];
    let remark = rest[..remark_length(rest)].trim();
    let is_revised = SECOND_THOUGHT.captures_iter(remark).any(|second| value_in(&second) != Some(number.value));
    let is_on_this_scale = fits_scale(remark, dimension) && number.top.is_none_or(|top| is_the_top(top, dimension));
    if is_revised || !is_on_this_scale || !number.stands_apart_from(remark) {
        return None;
    }
    Some(LeadingScore { score: number.value, length: skipped + number.written.len() })
}

impl<'a> LeadingNumber<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let found = NUMBER.captures(text)?;
        let top = found.name("top").map(|top| top.as_str());
        let has_a_chinese_unit = found.name("unit").is_some_and(|unit| unit.as_str().ends_with('分'));
        Some(Self {
            value: value_in(&found)?,
            written: found.get_match().as_str(),
            top,
            is_marked: has_a_chinese_unit || found.name("numeral").is_some() || top.is_some(),
        })
    }

    /// Whether the number is complete in itself, and not the first word of the remark.
    fn stands_apart_from(&self, remark: &str) -> bool {
        let mut characters = remark.chars();
        let Some(first) = characters.next() else { return true };
        let after_the_first = characters.as_str().trim_start();
        let could_number_a_list = self.value == 1.0 && !self.is_marked && !after_the_first.is_empty();
        let could_be_a_range = after_the_first.starts_with(|character: char| character.is_ascii_digit());
        match first {
            ';' | '。' | '|' | '(' | ':' => true,
            '.' => !could_number_a_list,
            ',' | '、' => !could_number_a_list && !could_be_a_range,
            '-' | '–' | '—' => !could_be_a_range,
            _ => remark.starts_with("理由") || (self.is_marked && self.written.ends_with(' ')),
        }
    }
}
