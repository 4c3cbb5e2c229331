//! Measures JSON without parsing it. Parsed, a value of two bytes takes a hundred or more.

use std::iter;

use super::limits::MOST_VALUES;

/// The depth at which serde_json stops.
pub const TOO_DEEP: usize = 128;

/// Whether these lists and objects together hold more values than are ever parsed at once.
pub fn has_too_many_values<'a>(texts: impl IntoIterator<Item = &'a str, IntoIter: Clone>) -> bool {
    let texts = texts.into_iter();
    if texts.clone().map(str::len).sum::<usize>() <= MOST_VALUES {
        return false;
    }
    let mut starts_of_values = texts.flat_map(bytes_outside_strings).filter(|byte| matches!(byte, b',' | b'[' | b'{'));
    starts_of_values.nth(MOST_VALUES).is_some()
}

/// serde_json's error has no kind for this.
pub fn nests_too_deep(json: &str) -> bool {
    let mut depth = 0_usize;
    for byte in bytes_outside_strings(json) {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth >= TOO_DEEP {
            return true;
        }
    }
    false
}

fn bytes_outside_strings(json: &str) -> impl Iterator<Item = u8> {
    let mut is_in_string = false;
    let mut bytes = json.bytes();
    iter::from_fn(move || {
        loop {
            match bytes.next()? {
                b'"' => is_in_string = !is_in_string,
                b'\\' if is_in_string => _ = bytes.next(),
                byte if !is_in_string => return Some(byte),
                _ => {}
            }
        }
    })
}
