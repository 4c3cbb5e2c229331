//! Recognises a text again, although one copy of it may have been masked.

use super::placeholders::existing_in;
use crate::text::characters::{half_width, without_spaces};

/// Spaces do not count, and a placeholder may stand for anything.
pub fn may_be_the_same_text(one: &str, other: &str) -> bool {
    may_be_masked_from(one, other) || may_be_masked_from(other, one)
}

/// Only letters and digits count, and a placeholder in `part` may stand for anything.
pub fn may_occur_in(part: &str, whole: &str) -> bool {
    let whole = letters_and_digits(whole);
    let mut rest = whole.as_str();
    let mut start = 0;
    for placeholder in existing_in(part) {
        let piece = letters_and_digits(&part[start..placeholder.range.start]);
        let Some((_, after)) = rest.split_once(piece.as_str()) else { return false };
        rest = after;
        start = placeholder.range.end;
    }
    rest.contains(&letters_and_digits(&part[start..]))
}

fn letters_and_digits(text: &str) -> String {
    text.chars().map(half_width).filter(|character| character.is_alphanumeric()).collect()
}

fn may_be_masked_from(masked: &str, original: &str) -> bool {
    let mut pieces = Vec::new();
    let mut start = 0;
    for placeholder in existing_in(masked) {
        pieces.push(without_spaces(&masked[start..placeholder.range.start]));
        start = placeholder.range.end;
    }
    let ending = without_spaces(&masked[start..]);
    let original = without_spaces(original);

    let Some((beginning, inner_pieces)) = pieces.split_first() else { return ending == original };
    let Some(mut rest) = original.strip_prefix(beginning.as_str()) else { return false };
    for piece in inner_pieces {
        let Some((_, after)) = rest.split_once(piece.as_str()) else { return false };
        rest = after;
    }
    rest.ends_with(&ending)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_masked_text_is_told_from_another_text() {
        let masked = "患者[姓名1]，电话[电话1]，咳嗽三天。";
        assert!(may_be_the_same_text(masked, "患者张伟， 电话13812345678，咳嗽三天。"));
        assert!(may_be_the_same_text("患者[姓名1]，电话13812345678，咳嗽三天。", masked));
        assert!(!may_be_the_same_text(masked, "患者张伟，电话13812345678，咳嗽五天。"));
        assert!(!may_be_the_same_text("咳嗽三天。", "咳嗽三天。发热。"));
    }
}
