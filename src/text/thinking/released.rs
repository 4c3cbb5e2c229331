//! The first release's rule. What it made of a reply is part of hashes and cache keys, so this must not change.

use std::ops::Range;

use memchr::memmem;

use super::markers::{self, FIRST_RELEASED, KNOWN, Markers};

/// What the first release took for the answer.
pub fn as_first_released(content: &str) -> &str {
    let content = content.trim();
    if !markers::may_be_in(content) {
        return content;
    }
    without_blocks(content, KNOWN[..FIRST_RELEASED].iter().copied())
}

/// Removes blocks for as long as one begins or ends the text, which must be trimmed.
fn without_blocks<'t, 'm>(text: &'t str, tags: impl Iterator<Item = Markers<'m>>) -> &'t str {
    let mut searches: Vec<BlockSearch> = tags.map(|tags| BlockSearch::new(text, tags)).collect();
    let mut rest = 0..text.len();
    while let Some(kept) = searches.iter_mut().find_map(|search| search.without_first_block(&rest)) {
        let untrimmed = &text[kept.clone()];
        let start = kept.end - untrimmed.trim_start().len();
        rest = start..start + untrimmed.trim().len();
    }
    &text[rest]
}

struct BlockSearch<'a> {
    opening: MarkerSearch<'a>,
    closing: MarkerSearch<'a>,
}

impl<'a> BlockSearch<'a> {
    fn new(text: &'a str, tags: Markers<'a>) -> Self {
        Self { opening: MarkerSearch::new(text, tags.opening), closing: MarkerSearch::new(text, tags.closing) }
    }

    /// What is left of `rest` without the first block in these tags, if that block begins or ends it.
    fn without_first_block(&mut self, rest: &Range<usize>) -> Option<Range<usize>> {
        let opened = self.opening.first_in(rest).map(|opening| opening.start);
        let Some(closing) = self.closing.first_in(rest) else {
            return if opened == Some(rest.start) { Some(rest.end..rest.end) } else { None };
        };
        match opened {
            Some(opened) if rest.start < opened && opened < closing.start => {
                // Text on both sides means that the tags are quoted inside the answer, and cutting would lose some.
                if closing.end == rest.end { Some(rest.start..opened) } else { None }
            }
            _ => Some(closing.end..rest.end),
        }
    }
}

/// Remembers where a marker stands next, so that no part of the text is searched for it twice.
struct MarkerSearch<'a> {
    text: &'a [u8],
    marker: &'a [u8],
    next: Option<usize>,
}

impl<'a> MarkerSearch<'a> {
    fn new(text: &'a str, marker: &'a str) -> Self {
        let (text, marker) = (text.as_bytes(), marker.as_bytes());
        Self { text, marker, next: memmem::find(text, marker) }
    }

    /// Each `part` must lie inside the one before.
    fn first_in(&mut self, part: &Range<usize>) -> Option<Range<usize>> {
        if self.next? < part.start {
            self.next = memmem::find(&self.text[part.start..], self.marker).map(|offset| part.start + offset);
        }
        let start = self.next?;
        let end = start + self.marker.len();
        if end <= part.end { Some(start..end) } else { None }
    }
}
