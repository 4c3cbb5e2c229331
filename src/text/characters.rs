//! Tells and converts kinds of characters.

use std::borrow::Cow;

/// How far a full-width form lies above its ASCII character in Unicode.
const FULL_WIDTH_OFFSET: u32 = 0xfee0;

pub fn is_han(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2fa1f}')
}

/// Turns full-width ASCII and the ideographic and no-break spaces into their plain forms, and leaves the rest alone.
pub fn half_width(character: char) -> char {
    match character {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(character as u32 - FULL_WIDTH_OFFSET).unwrap_or(character),
        '\u{3000}' | '\u{a0}' => ' ',
        _ => character,
    }
}

pub fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Whether it has Unicode's property Bidi_Control. These have no shape, but change the order of what is around them.
fn is_a_direction_control(character: char) -> bool {
    matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A page has millions of characters, and few of them begin with the bytes that these do.
fn has_a_direction_control(text: &str) -> bool {
    const FIRST_BYTES: [u8; 2] = [0xd8, 0xe2];
    memchr::memchr2_iter(FIRST_BYTES[0], FIRST_BYTES[1], text.as_bytes())
        .any(|start| text[start..].starts_with(is_a_direction_control))
}

/// Puts U+FFFD in place of each direction control, after which `01 mg` could read `gm 10`. Both are one UTF-16 unit
/// long, so a script's offsets into the text still hold.
pub fn in_stored_order<'a>(text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
    let text = text.into();
    if has_a_direction_control(&text) { text.replace(is_a_direction_control, "\u{fffd}").into() } else { text }
}
