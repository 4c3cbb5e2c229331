//! Checks that a judge's quotation is really in the answer.

use std::ops::Range;

use crate::text::characters::half_width;

/// An answer without the differences that copying may make: spaces, emphasis, letter case and the width of punctuation.
pub struct Quotable {
    plain: String,
    /// For each byte of `plain`, where its character stands in the answer.
    places: Vec<Range<usize>>,
}

fn plain(c: char) -> Option<char> {
    match half_width(c) {
        c if c.is_whitespace() => None,
        '*' | '_' | '•' | '`' | '#' | '\u{200b}' => None,
        '。' | '｡' => Some('.'),
        '、' | '､' => Some(','),
        '“' | '”' | '「' | '」' | '‘' | '’' | '\'' => Some('"'),
        '【' => Some('['),
        '】' => Some(']'),
        '–' | '—' => Some('-'),
        '〜' => Some('~'),
        c => Some(c.to_ascii_lowercase()),
    }
}

impl Quotable {
    pub fn new(answer: &str) -> Self {
        let (mut text, mut places) = (String::new(), Vec::new());
        for (at, original) in answer.char_indices() {
            let is_a_bullet = original == '-'
                && answer[at + 1..].starts_with(' ')
                && answer[..at].trim_end_matches(' ').chars().next_back().is_none_or(|c| c == '\n');
            text.extend(plain(original).filter(|_| !is_a_bullet));
            places.resize(text.len(), at..at + original.len_utf8());
        }
        Self { plain: text, places }
    }

    /// The bytes of the answer that the quotation stands for.
    pub fn find(&self, quotation: &str) -> Option<Range<usize>> {
        let quotation = Self::new(quotation).plain;
        let sought = quotation.trim_matches(['"', '.', ',', ';', '…']);
        // One character stands in any text, and so is evidence of nothing.
        let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).take(2).count();
        if letters(sought) < letters(&self.plain).max(1) {
            return None;
        }
        let ranges = self.plain.match_indices(sought).map(|(at, _)| at..at + sought.len());
        let found = ranges
            .into_iter()
            .find(|range| !self.is_inside_a_word(range.start) && !self.is_inside_a_word(range.end))?;
        Some(self.places[found.start].start..self.places[found.end - 1].end)
    }

    /// 5 mg is no quotation of 0.5 mg, nor "symptomatic" of "asymptomatic".
    fn is_inside_a_word(&self, at: usize) -> bool {
        let bytes = self.plain.as_bytes();
        let is_one = |places: &[usize], shape: &[u8]| {
            let fits = |(&at, &wanted): (&usize, &u8)| {
                bytes.get(at).is_some_and(|&it| match wanted {
                    b'0' => it.is_ascii_digit(),
                    b'a' => it.is_ascii_alphabetic(),
                    _ => b".,".contains(&it),
                })
            };
            // Neither a space nor a Chinese full stop joins two numbers.
            let touch = |pair: &[usize]| {
                self.places[pair[0]].end == self.places[pair[1]].start
                    && self.places[pair[0]].len() == self.places[pair[1]].len()
            };
            places.iter().zip(shape).all(fits) && places.windows(2).all(touch)
        };
        let before = |by: usize| at.wrapping_sub(by);
        is_one(&[before(1), at], b"00")
            || is_one(&[before(1), at], b"aa")
            || is_one(&[before(2), before(1), at], b"0.0")
            || is_one(&[before(1), at, at + 1], b"0.0")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_spaces_emphasis_and_the_width_of_punctuation_may_differ() {
        let answer = "1. **诊断**：急性阑尾炎，予 地高辛 0.5 mg（口服）。\n2. Avoid NSAIDs for 100 days.\n- _Asymptomatic_ now\n- 1,500 ml";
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
