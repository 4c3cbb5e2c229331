//! Cuts thinking off a reply, in time that grows no faster than the reply.

use super::blocks::{self, Cut, LONGEST_LEAD_IN, Separated};
use super::markers::{
    self, AFTER_THE_ANSWER, BEFORE_THE_ANSWER, FIRST_RELEASED, Form, HEADINGS, KNOWN, Markers, OwnMarkers,
    START_OF_A_MESSAGE, is_blank,
};
use super::occurrences::{self, Side};
use super::released::as_first_released;

/// How one model's thinking is recognised: by the known markers, and by any that the config gives it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Thinking<'a> {
    own: Option<&'a OwnMarkers>,
}

/// What follows thinking that is marked with ordinary words.
struct AfterWords<'t> {
    rest: &'t str,
    cut: Cut,
}

/// The answer of a model that has no markers of its own.
pub fn without_thinking(content: &str) -> &str {
    Thinking::default().answer_in(content)
}

impl<'a> Thinking<'a> {
    /// A manifest that was edited by hand can hold markers that are of no use.
    pub fn new(own: Option<&'a OwnMarkers>) -> Self {
        Self { own: own.filter(|own| own.are_usable()) }
    }

    /// The part of a reply that is meant for the reader. It is empty if thinking used up the whole reply.
    pub fn answer_in(self, content: &str) -> &str {
        self.separate(content).answer
    }

    pub fn separate(self, content: &str) -> Separated<'_> {
        let content = content.trim();
        if self.own.is_none() && !markers::may_be_in(content) {
            return Separated { answer: content, cut: Cut::Nothing, stretches: Vec::new() };
        }
        let message = content.trim_start_matches(is_blank).strip_prefix(START_OF_A_MESSAGE).unwrap_or(content);
        let visible = message.trim_start_matches(is_blank);
        let after_words = KNOWN.iter().find_map(|markers| after_thinking_in_words(visible, markers));
        let AfterWords { rest, cut } = after_words.unwrap_or(AfterWords { rest: message, cut: Cut::Nothing });
        let mut separated = blocks::separate(rest, self.own_markers(), cut);
        if separated.answer != as_first_released(content) {
            separated.answer = unframed(separated.answer);
        }
        separated
    }

    /// The texts in which to look for a short answer such as a letter, with the one that has the last word first.
    pub fn last_words_first(self, content: &str) -> Vec<&str> {
        let Separated { answer, mut stretches, .. } = self.separate(content);
        if stretches.is_empty() {
            return final_section(answer).into_iter().chain([answer]).collect();
        }
        stretches.reverse();
        stretches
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
        let answer = final_section(answer).unwrap_or(answer);
        let tags = occurrences::find(answer, self.own_markers());
        let last_closing = tags.iter().rfind(|tag| tag.side == Side::Closing && tag.markers.closing != kept_tag);
        let start = last_closing.map_or(0, |closing| closing.place.end);
        // Thinking may begin again and never close. The first release's tags are too often quoted to be taken so.
        let mut openings = tags.iter().filter(|tag| tag.side == Side::Opening && tag.place.start >= start);
        let reopening = openings.find(|opening| !was_first_released(&opening.markers));
        answer[start..reopening.map_or(answer.len(), |opening| opening.place.start)].trim()
    }

    /// Whether the text has a marker that would end thinking, were it copied into a reply.
    pub fn could_be_closed_by(self, text: &str) -> bool {
        self.own_markers().into_iter().chain(KNOWN).any(|markers| text.contains(markers.closing))
    }

    fn own_markers(self) -> Option<Markers<'a>> {
        self.own.map(OwnMarkers::as_markers)
    }
}

fn was_first_released(tags: &Markers) -> bool {
    KNOWN[..FIRST_RELEASED].iter().any(|known| known.opening == tags.opening)
}

/// `None` if the reply does not begin with thinking under these markers.
fn after_thinking_in_words<'t>(text: &'t str, markers: &Markers) -> Option<AfterWords<'t>> {
    let after_opening = text.strip_prefix(markers.opening);
    let rest = match markers.form {
        Form::Tags => return None,
        Form::RunTogether => {
            let next = after_opening?.chars().next()?;
            if !next.is_alphanumeric() || next.is_lowercase() {
                return None;
            }
            text.split_once(markers.closing).map_or("", |(_, answer)| answer)
        }
        Form::Headings => return after_headings(text, markers),
        Form::Phrases => after_opening?.split_once(markers.closing).map(|(_, answer)| answer)?,
    };
    Some(AfterWords { rest, cut: Cut::Thinking })
}

/// No chat template writes the opening heading, so the closing one alone is only a heading of the answer.
fn after_headings<'t>(text: &'t str, markers: &Markers) -> Option<AfterWords<'t>> {
    let (lead_in, thinking) = around_the_line(text, markers.opening)?;
    let answer = thinking.split_once(markers.closing).map(|(_, answer)| answer);
    if lead_in.is_empty() {
        return Some(AfterWords { rest: answer.unwrap_or_default(), cut: Cut::Thinking });
    }
    if lead_in.len() > LONGEST_LEAD_IN || markers::may_be_in(lead_in) {
        return None;
    }
    Some(AfterWords { rest: answer?, cut: Cut::LeadIn })
}

/// What follows the closing heading, where it is the first heading of an answer.
fn final_section(answer: &str) -> Option<&str> {
    let (before, section) = around_the_line(answer, HEADINGS.closing)?;
    if before.lines().any(|line| line.starts_with('#')) { None } else { Some(section.trim()) }
}

/// The text before and after the first `heading`, if that is a line of its own.
fn around_the_line<'t>(text: &'t str, heading: &str) -> Option<(&'t str, &'t str)> {
    let (before, after) = text.split_once(heading)?;
    let ends_its_line = after.lines().next().is_none_or(|rest| rest.trim().is_empty());
    if ends_its_line && (before.is_empty() || before.ends_with('\n')) { Some((before, after)) } else { None }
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
