//! Cuts thinking off a reply, in time that grows no faster than the reply.

use std::ops::Range;

use memchr::memmem;

use super::markers::{
    self, AFTER_THE_ANSWER, BEFORE_THE_ANSWER, FIRST_RELEASED, Form, KNOWN, Markers, OwnMarkers, START_OF_A_MESSAGE,
};

/// How one model's thinking is recognised: by the known markers, and by any that the config gives it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Thinking<'a> {
    own: Option<&'a OwnMarkers>,
}

/// The answer of a model that has no markers of its own.
pub fn without_thinking(content: &str) -> &str {
    Thinking::default().answer_in(content)
}

/// What the first release took for the answer.
pub fn as_first_released(content: &str) -> &str {
    let content = content.trim();
    if !markers::may_be_in(content) {
        return content;
    }
    without_blocks(content, KNOWN[..FIRST_RELEASED].iter().copied())
}

impl<'a> Thinking<'a> {
    /// A manifest that was edited by hand can hold markers that are of no use.
    pub fn new(own: Option<&'a OwnMarkers>) -> Self {
        Self { own: own.filter(|own| own.are_usable()) }
    }

    /// The part of a reply that is meant for the reader.
    ///
    /// Chat templates often put the opening marker in the prompt, so a closing marker alone ends the thinking too.
    /// Thinking that never closes used up the whole reply.
    pub fn answer_in(self, content: &str) -> &str {
        let content = content.trim();
        if self.own.is_none() && !markers::may_be_in(content) {
            return content;
        }
        let message = content.strip_prefix(START_OF_A_MESSAGE).unwrap_or(content).trim_start();
        let after_words = KNOWN.iter().find_map(|markers| after_thinking_in_words(message, markers));
        let answer = without_blocks(after_words.unwrap_or(message), self.tags());
        let as_released = as_first_released(content);
        if answer == as_released { answer } else { unframed(answer) }
    }

    /// Whether the model's own markers take out something that the known ones leave.
    pub fn own_markers_change(self, content: &str) -> bool {
        self.own.is_some() && self.answer_in(content) != without_thinking(content)
    }

    /// As [`Self::answer_in`], and also drops what came before thinking in the middle, since a draft is no verdict.
    pub fn after_all_in(self, content: &str) -> &str {
        self.after_all_but(content, "")
    }

    /// As [`Self::after_all_in`], for a form of verdict that has `kept_tag` among its own closing tags.
    pub fn after_all_but<'c>(self, content: &'c str, kept_tag: &str) -> &'c str {
        let answer = self.answer_in(content);
        if self.own.is_none() && !markers::may_be_in(answer) {
            return answer;
        }
        let mut start = 0;
        for tags in self.tags().filter(|tags| tags.closing != kept_tag) {
            if let Some(closed) = answer.rfind(tags.closing) {
                start = start.max(closed + tags.closing.len());
            }
        }
        // Thinking may begin again and never close. The first release's tags are too often quoted to be taken so.
        let mut rest = &answer[start..];
        for tags in self.tags().filter(|tags| tags.form == Form::Tags && !was_first_released(tags)) {
            if let Some((before, _)) = rest.split_once(tags.opening) {
                rest = before;
            }
        }
        rest.trim()
    }

    /// Whether the text has a marker that would end thinking, were it copied into a reply.
    pub fn could_be_closed_by(self, text: &str) -> bool {
        self.all().any(|markers| text.contains(markers.closing))
    }

    fn all(self) -> impl Iterator<Item = Markers<'a>> {
        self.own.map(OwnMarkers::as_markers).into_iter().chain(KNOWN)
    }

    /// The markers whose closing one can stand anywhere.
    fn tags(self) -> impl Iterator<Item = Markers<'a>> {
        self.all().filter(|markers| matches!(markers.form, Form::Tags | Form::RunTogether))
    }
}

fn was_first_released(tags: &Markers) -> bool {
    KNOWN[..FIRST_RELEASED].iter().any(|known| known.opening == tags.opening)
}

/// What follows thinking that is marked with ordinary words. `None` if the reply does not begin with any.
fn after_thinking_in_words<'t>(text: &'t str, markers: &Markers) -> Option<&'t str> {
    let after_opening = text.strip_prefix(markers.opening);
    let answer = match markers.form {
        Form::Tags => return None,
        Form::RunTogether => {
            let next = after_opening?.chars().next()?;
            if !next.is_alphanumeric() || next.is_lowercase() {
                return None;
            }
            text.split_once(markers.closing).map_or("", |(_, answer)| answer)
        }
        Form::Headings => after_headings(text, markers)?,
        Form::Phrases => after_opening?.split_once(markers.closing).map(|(_, answer)| answer)?,
    };
    Some(answer.trim())
}

fn after_headings<'t>(text: &'t str, markers: &Markers) -> Option<&'t str> {
    let is_opened = text.lines().next()?.trim_end() == markers.opening;
    if is_opened {
        return Some(text.split_once(markers.closing).map_or("", |(_, answer)| answer));
    }
    let (before, answer) = text.split_once(markers.closing)?;
    let is_a_line = before.ends_with('\n') && answer.lines().next()?.trim().is_empty();
    // After other headings it is the last section of an answer, and after a tag it is in or past other thinking.
    let stands_alone = !before.lines().any(|line| line.starts_with('#')) && !markers::may_be_in(before);
    if is_a_line && stands_alone { Some(answer) } else { None }
}

fn unframed(answer: &str) -> &str {
    let mut rest = answer;
    for token in BEFORE_THE_ANSWER {
        rest = rest.strip_prefix(token).unwrap_or(rest).trim_start();
    }
    for token in AFTER_THE_ANSWER {
        rest = rest.strip_suffix(token).unwrap_or(rest).trim_end();
    }
    rest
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
        let mut opening = MarkerSearch::new(text, tags.opening);
        if tags.form != Form::Tags {
            opening.next = None;
        }
        Self { opening, closing: MarkerSearch::new(text, tags.closing) }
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
