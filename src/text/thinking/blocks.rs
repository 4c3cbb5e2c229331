//! Walks once through the tags of a reply, and decides which stretches are thinking.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::markers::{ALSO_A_SECTION, Markers, is_blank};
use super::occurrences::{self, Occurrence, Side};

/// Up to this many bytes before thinking are a greeting or an aside: about 30 Chinese characters, or 18 English words.
pub const LONGEST_LEAD_IN: usize = 100;

/// What was taken out of a reply. The later kinds may have cost words of the answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cut {
    #[default]
    Nothing,
    /// All that went was marked as thinking.
    Thinking,
    /// After the answer, thinking began and never closed.
    UnclosedEnd,
    /// A few words went with the thinking that followed them.
    LeadIn,
    /// All before a closing marker went, although nothing had opened.
    LoneClosing,
}

/// A reply without its thinking.
pub struct Separated<'t> {
    pub answer: &'t str,
    pub cut: Cut,
    /// Where thinking stood in the middle, these are the stretches before each such block, and the one after the last.
    pub stretches: Vec<&'t str>,
}

struct Walk<'t, 'm> {
    text: &'t str,
    tags: &'m [Occurrence<'m>],
    /// For each tag, the position in `tags` of the next that closes its kind of block.
    closings: Vec<Option<usize>>,
    /// What is left of the text, from its first visible character.
    kept: Range<usize>,
    /// Where the text goes on after the last thinking that was cut from its start.
    kept_from: usize,
    cut: Cut,
    /// The tag that ended the last thinking that was cut from the start.
    last_closing: Option<&'m Occurrence<'m>>,
    stretches: Vec<&'t str>,
    stretch_start: usize,
}

/// `already_cut` says what was taken from before `text`.
pub fn separate<'t>(text: &'t str, own: Option<Markers>, already_cut: Cut) -> Separated<'t> {
    let tags = occurrences::find(text, own);
    let mut walk = Walk {
        text,
        tags: &tags,
        closings: next_closings(&tags),
        kept: 0..text.trim_end_matches(is_blank).len(),
        kept_from: 0,
        cut: already_cut,
        last_closing: None,
        stretches: Vec::new(),
        stretch_start: 0,
    };
    walk.keep_from(0);
    let visible_end = walk.kept.end;
    let mut position = 0;
    while let Some(tag) = tags.get(position) {
        position = match tag.side {
            Side::Opening => walk.take_opening(position),
            Side::Closing => {
                walk.take_unpaired_closing(tag);
                position + 1
            }
        };
    }

    let Walk { kept, kept_from, cut, mut stretches, stretch_start, .. } = walk;
    let end = if kept.end == visible_end { text.len() } else { kept.end };
    if !stretches.is_empty() {
        stretches.push(text[stretch_start..end].trim());
    }
    Separated { answer: text[kept_from..end].trim(), cut, stretches }
}

fn next_closings(tags: &[Occurrence]) -> Vec<Option<usize>> {
    let mut next_by_marker = FxHashMap::default();
    let mut closings = vec![None; tags.len()];
    for (position, tag) in tags.iter().enumerate().rev() {
        closings[position] = next_by_marker.get(tag.markers.closing).copied();
        if tag.side == Side::Closing {
            next_by_marker.insert(tag.markers.closing, position);
        }
    }
    closings
}

impl<'m> Walk<'_, 'm> {
    /// Returns the position of the next tag to take.
    fn take_opening(&mut self, position: usize) -> usize {
        let opening = &self.tags[position];
        let is_first = opening.place.start <= self.kept.start;
        if !is_first && opening.is_quoted() {
            return self.closings[position].unwrap_or(position) + 1;
        }
        let can_interrupt = opening.markers.opening != ALSO_A_SECTION;
        let Some(last) = self.closings[position] else {
            let begins_thinking = is_first || (can_interrupt && opening.stands_apart());
            if !begins_thinking {
                return position + 1;
            }
            self.kept.end = if is_first { self.kept_from } else { opening.place.start };
            self.cut = self.cut.max(if is_first { Cut::Thinking } else { Cut::UnclosedEnd });
            return self.tags.len();
        };
        if is_first {
            self.cut_through(&self.tags[last], Cut::Thinking);
            return last + 1;
        }

        let last = self.end_of_adjoining_blocks(last);
        let closing = &self.tags[last];
        if closing.place.end >= self.kept.end {
            self.kept.end = opening.place.start;
            self.cut = self.cut.max(Cut::Thinking);
        } else if can_interrupt && (opening.stands_apart() || closing.stands_apart()) {
            self.stretches.push(self.text[self.stretch_start..opening.place.start].trim());
            self.stretch_start = closing.place.end;
            // After more than a few words, either side could be the answer, so both stay.
            if opening.place.start - self.kept.start <= LONGEST_LEAD_IN {
                self.cut_through(closing, Cut::LeadIn);
            }
        }
        last + 1
    }

    fn end_of_adjoining_blocks(&self, mut last: usize) -> usize {
        while let Some(next) = self.tags.get(last + 1)
            && next.side == Side::Opening
            && self.text[self.tags[last].place.end..next.place.start].chars().all(is_blank)
            && let Some(closing) = self.closings[last + 1]
        {
            last = closing;
        }
        last
    }

    fn take_unpaired_closing(&mut self, closing: &'m Occurrence<'m>) {
        if closing.place.start <= self.kept.start {
            self.cut_through(closing, Cut::Thinking);
        } else if self.ends_thinking(closing) {
            self.stretches.clear();
            self.cut_through(closing, Cut::LoneClosing);
        }
    }

    fn ends_thinking(&self, closing: &Occurrence) -> bool {
        // Chat templates often put the opening marker in the prompt.
        if self.cut == Cut::Nothing {
            return !closing.is_quoted();
        }
        // Once thinking has closed, a marker is a word of the answer, unless it was the earlier one that was a word.
        let Some(earlier) = self.last_closing else { return false };
        let closes_better = closing.is_a_line() || (closing.stands_apart() && !earlier.stands_apart());
        earlier.markers.closing == closing.markers.closing && closes_better && closing.place.end < self.kept.end
    }

    fn cut_through(&mut self, closing: &'m Occurrence<'m>, cut: Cut) {
        self.keep_from(closing.place.end);
        self.last_closing = Some(closing);
        self.cut = self.cut.max(cut);
    }

    fn keep_from(&mut self, start: usize) {
        self.kept_from = start;
        self.stretch_start = start;
        self.kept.start = self.text.len() - self.text[start..].trim_start_matches(is_blank).len();
    }
}
