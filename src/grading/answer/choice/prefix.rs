//! Takes a known word, or an option's text, off the start of a text.

use super::markup::plain_char;
use crate::text::characters::half_width;

/// Strips a word in either case.
pub fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    if start.eq_ignore_ascii_case(word) { Some(rest) } else { None }
}

/// Strips an option's text, whatever the width and case of its characters and its spaces.
pub fn strip_option_text<'a>(text: &'a str, option: &str) -> Option<&'a str> {
    let mut rest = text;
    for wanted in option.trim_end_matches(['。', '.', '，', '；']).chars().map(plain_char) {
        if !wanted.is_whitespace() {
            rest = rest.trim_start_matches(' ').strip_prefix(|found: char| found.eq_ignore_ascii_case(&wanted))?;
        }
    }
    // 5mg is not the start of 5mg/kg, nor 1 of 12.
    let runs_on = option.ends_with(|last| half_width(last).is_ascii_alphanumeric())
        && rest.strip_prefix(['.', '/']).unwrap_or(rest).starts_with(|next: char| next.is_ascii_alphanumeric());
    if rest.len() == text.len() || runs_on { None } else { Some(rest) }
}
