//! Mends JSON that was cut in the middle of an emoji. It ends in half a surrogate pair, which serde_json refuses.

use std::ops::Range;

const HIGH_SURROGATES: Range<u16> = 0xd800..0xdc00;
const LOW_SURROGATES: Range<u16> = 0xdc00..0xe000;
const REPLACEMENT: &str = "\\ufffd";
const ESCAPE_LENGTH: usize = REPLACEMENT.len();

pub fn without_lone_surrogates(mut json: String) -> String {
    let mut position = 0;
    while let Some(backslash) = next_backslash(&json, position) {
        let after_escape = backslash + ESCAPE_LENGTH;
        let is_high = escapes_one_of(&json, backslash, HIGH_SURROGATES);
        if is_high && escapes_one_of(&json, after_escape, LOW_SURROGATES) {
            position = after_escape + ESCAPE_LENGTH;
        } else if is_high || escapes_one_of(&json, backslash, LOW_SURROGATES) {
            json.replace_range(backslash..after_escape, REPLACEMENT);
            position = after_escape;
        } else {
            // The escaped character is skipped too, since it may be another backslash.
            position = backslash + 2;
        }
    }
    json
}

fn next_backslash(json: &str, from: usize) -> Option<usize> {
    let rest = json.as_bytes().get(from..)?;
    Some(from + memchr::memchr(b'\\', rest)?)
}

/// Whether a `\uXXXX` that stands for one of `units` begins at `position`.
fn escapes_one_of(json: &str, position: usize, units: Range<u16>) -> bool {
    let escape = json.get(position..position + ESCAPE_LENGTH);
    let Some(hex_digits) = escape.and_then(|escape| escape.strip_prefix("\\u")) else { return false };
    u16::from_str_radix(hex_digits, 16).is_ok_and(|unit| units.contains(&unit))
}
