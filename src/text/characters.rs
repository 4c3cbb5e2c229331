//! Tells and converts kinds of characters.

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
