//! Checks whether words in a judge's reply are really in the answer.

use std::cell::OnceCell;
use std::ops::Range;

use memchr::memmem::Finder;

use crate::grading::conversation::JudgeInput;
use crate::text::characters::half_width;

/// One character stands in any text, and so is evidence of nothing.
const FEWEST_LETTERS: usize = 2;

/// The answer, its history and its passages, from which a judge may have copied.
pub struct Material<'a> {
    input: &'a JudgeInput<'a>,
    answer_and_passages: OnceCell<Vec<LettersAndDigits>>,
}

struct LettersAndDigits(String);

impl<'a> Material<'a> {
    pub fn new(input: &'a JudgeInput<'a>) -> Self {
        Self { input, answer_and_passages: OnceCell::new() }
    }

    /// Whether the words of `text` stand in it, punctuation aside.
    pub fn has(&self, text: &str) -> bool {
        let LettersAndDigits(sought) = letters_and_digits(text);
        let finder = Finder::new(&sought);
        let has_it = |part: &LettersAndDigits| finder.find(part.0.as_bytes()).is_some();
        let JudgeInput { answer, passages, history, .. } = self.input;
        let prepare = || [answer].into_iter().chain(passages).map(|part| letters_and_digits(part)).collect();
        self.answer_and_passages.get_or_init(prepare).iter().any(has_it)
            || history.iter().any(|message| has_it(&message.work_out_once(0, letters_and_digits)))
    }
}

fn letters_and_digits(text: &str) -> LettersAndDigits {
    LettersAndDigits(text.to_lowercase().chars().filter(|character| character.is_alphanumeric()).collect())
}

/// An answer without the differences that copying may make: spaces, emphasis, letter case and the width of punctuation.
pub struct Quotable {
    plain: String,
    /// For each byte of `plain`, where its character stands in the answer.
    places: Vec<Range<usize>>,
}

/// What a byte can be in a word or a number.
#[derive(Clone, Copy)]
enum WordPart {
    Letter,
    Digit,
    /// A decimal point, or a comma between thousands.
    Point,
}

impl Quotable {
    pub fn new(answer: &str) -> Self {
        let mut plain = String::new();
        let mut places = Vec::new();
        for (start, original) in answer.char_indices() {
            if original == '-' && is_a_bullet(answer, start) {
                continue;
            }
            if let Some(character) = plain_form(original) {
                plain.push(character);
                places.resize(plain.len(), start..start + original.len_utf8());
            }
        }
        Self { plain, places }
    }

    /// The bytes of the answer that the quotation stands for.
    pub fn find(&self, quotation: &str) -> Option<Range<usize>> {
        let quotation = Self::new(quotation).plain;
        let sought = quotation.trim_matches(['"', '.', ',', ';', '…']);
        // An answer of a single letter can still be quoted.
        let letters_needed = letters_up_to(FEWEST_LETTERS, &self.plain).max(1);
        if letters_up_to(FEWEST_LETTERS, sought) < letters_needed {
            return None;
        }
        for (start, _) in self.plain.match_indices(sought) {
            let end = start + sought.len();
            if !self.is_inside_a_word(start) && !self.is_inside_a_word(end) {
                return Some(self.places[start].start..self.places[end - 1].end);
            }
        }
        None
    }

    /// 5 mg is no quotation of 0.5 mg, nor "symptomatic" of "asymptomatic".
    fn is_inside_a_word(&self, cut: usize) -> bool {
        use WordPart::{Digit, Letter, Point};
        self.cuts_between(cut, &[Digit], &[Digit])
            || self.cuts_between(cut, &[Letter], &[Letter])
            || self.cuts_between(cut, &[Digit, Point], &[Digit])
            || self.cuts_between(cut, &[Digit], &[Point, Digit])
    }

    /// Whether these parts stand before and after the cut, and are written as one in the answer.
    fn cuts_between(&self, cut: usize, before: &[WordPart], after: &[WordPart]) -> bool {
        let Some(start) = cut.checked_sub(before.len()) else { return false };
        let end = cut + after.len();
        let Some(bytes) = self.plain.as_bytes().get(start..end) else { return false };
        let has_the_parts = before.iter().chain(after).zip(bytes).all(|(part, &byte)| part.fits(byte));
        // Neither a space nor a Chinese full stop, which is wider than the digits, joins two numbers.
        let are_joined = |[left, right]: &[Range<usize>; 2]| left.end == right.start && left.len() == right.len();
        has_the_parts && self.places[start..end].array_windows().all(are_joined)
    }
}

impl WordPart {
    fn fits(self, byte: u8) -> bool {
        match self {
            Self::Letter => byte.is_ascii_alphabetic(),
            Self::Digit => byte.is_ascii_digit(),
            Self::Point => matches!(byte, b'.' | b','),
        }
    }
}

/// Whether the hyphen at this place begins an item of a list.
fn is_a_bullet(text: &str, hyphen: usize) -> bool {
    let before = text[..hyphen].trim_end_matches(' ');
    let begins_a_line = before.is_empty() || before.ends_with('\n');
    begins_a_line && text[hyphen + 1..].starts_with(' ')
}

/// A character that copying may drop has no plain form.
fn plain_form(original: char) -> Option<char> {
    match half_width(original) {
        space if space.is_whitespace() => None,
        '*' | '_' | '•' | '`' | '#' | '\u{200b}' => None,
        '。' | '｡' => Some('.'),
        '、' | '､' => Some(','),
        '“' | '”' | '「' | '」' | '‘' | '’' | '\'' => Some('"'),
        '【' => Some('['),
        '】' => Some(']'),
        '–' | '—' => Some('-'),
        '〜' => Some('~'),
        other => Some(other.to_ascii_lowercase()),
    }
}

fn letters_up_to(most: usize, text: &str) -> usize {
    text.chars().filter(|character| character.is_alphanumeric()).take(most).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_spaces_emphasis_and_the_width_of_punctuation_may_differ() {
        let answer = "1. **诊断**：急性阑尾炎，予 地高辛 0.5 mg（口服）。\n\
                      2. Avoid NSAIDs for 100 days.\n- _Asymptomatic_ now\n- 1,500 ml";
        let found = |quotation| Quotable::new(answer).find(quotation).map(|range| &answer[range]);
        assert_eq!(found("诊断:急性阑尾炎,予地高辛"), Some("诊断**：急性阑尾炎，予 地高辛"));
        assert_eq!(found("“０.５mg(口服)。”"), Some("0.5 mg（口服）"));
        assert_eq!(found("avoid  NSAIDs"), Some("Avoid NSAIDs"));
        assert_eq!(found("asymptomatic now 1,500 ml"), Some("Asymptomatic_ now\n- 1,500 ml"));
        for invented in
            ["symptomatic", "500 ml", "慢性阑尾炎", "急性……地高辛", "地高辛 05 mg", "5 mg", "for 10", "炎", "。", ""]
        {
            assert_eq!(found(invented), None, "{invented}");
        }
    }
}
