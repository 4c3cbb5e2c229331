//! Compares texts whatever their width, case, spaces and punctuation, and tells sentences from labels.

use rustc_hash::FxHashSet;

use crate::text::characters::{half_width, is_han};

/// Texts that share this much of their pairs of characters are one text, lightly edited.
const LEAST_SHARED_PAIRS: f64 = 0.8;
const FEWEST_HAN_IN_A_SENTENCE: usize = 12;
const FEWEST_WORDS_IN_A_SENTENCE: usize = 5;

/// The letters and digits of a text. One that has none is kept as it is.
pub fn bare(text: &str) -> String {
    let characters = text.chars().map(half_width).filter(|character| character.is_alphanumeric());
    let bare: String = characters.flat_map(char::to_lowercase).collect();
    if bare.is_empty() { text.trim().to_owned() } else { bare }
}

pub fn are_alike(one: &str, other: &str) -> bool {
    one == other || bare(one) == bare(other)
}

pub fn are_nearly_alike(one: &str, other: &str) -> bool {
    let (one, other) = (bare(one), bare(other));
    let pairs = |text: &str| -> FxHashSet<(char, char)> { text.chars().zip(text.chars().skip(1)).collect() };
    let (own_pairs, other_pairs) = (pairs(&one), pairs(&other));
    let shared = 2 * own_pairs.intersection(&other_pairs).count();
    one == other || (shared > 0 && shared as f64 >= LEAST_SHARED_PAIRS * (own_pairs.len() + other_pairs.len()) as f64)
}

/// Whether a text reads like something said, and not like a label, a code or a date.
pub fn is_a_sentence(text: &str) -> bool {
    let han = text.chars().filter(|&character| is_han(character)).count();
    let words = text.split_whitespace().filter(|word| word.starts_with(char::is_alphabetic)).count();
    let ends_a_sentence = text.ends_with(['.', '!', '?']);
    han >= FEWEST_HAN_IN_A_SENTENCE
        || words >= FEWEST_WORDS_IN_A_SENTENCE
        || (han > 0 && (ends_a_sentence || text.contains(['。', '！', '？', '，'])))
        || (words > 1 && ends_a_sentence)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn width_spaces_and_punctuation_make_no_difference() {
        assert!(are_alike("查ＣＴ，再复诊。", "查 ct, 再复诊."));
        assert!(!are_alike("查CT", "查MRI") && !are_alike("+", "-"));
        assert!(are_nearly_alike("口服补液盐，三天后到门诊复查电解质", "口服补液盐，三天后到门诊复查电解质即可"));
        assert!(!are_nearly_alike("口服补液盐", "静脉补液"));
    }

    #[test]
    fn a_label_or_a_date_is_no_sentence() {
        assert!(["先休息。", "Rest at home."].into_iter().all(is_a_sentence));
        assert!(!["呼吸内科", "2024-05-01 10:00:00", "internal medicine", "a1b2-c3"].into_iter().any(is_a_sentence));
    }
}
