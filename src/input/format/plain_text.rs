//! Takes out of a text what came from saving or copying it, and counts its lines.

use std::borrow::Cow;

const FENCE: &str = "```";
const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// The text without the Markdown fence that comes along when a file is copied from a chat. Lines keep their numbers.
pub fn unfenced(text: &str) -> &str {
    let Some(opened) = text.strip_prefix(FENCE) else { return text };
    let Some(inside) = opened.trim_end().strip_suffix(FENCE) else { return text };
    let after_language = inside.trim_start_matches(|character: char| character.is_ascii_alphanumeric());
    if after_language.starts_with(LINE_ENDS) && after_language.ends_with(LINE_ENDS) { after_language } else { text }
}

/// A text must hash and cache the same whichever system saved it.
pub fn plain_line_ends(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        Cow::Owned(text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n"))
    } else {
        Cow::Borrowed(text)
    }
}

pub fn count_line_ends(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

/// The number of the line that holds the byte at `offset`.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    count_line_ends(&text[..offset]) + 1
}
