//! What was said in a consultation.

use std::ops::Range;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::speech::is_one_guess_of_several;
use crate::domain::chat::{Message, Role};
use crate::domain::whole_dialogue::BETWEEN_TURNS;
use crate::text::diagnosis_names::DiagnosisNames;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    Doctor,
    Patient,
    /// Its lines are recorded findings, which the code serves.
    Examiner,
    /// The program asks for a diagnosis.
    System,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Line {
    #[serde(rename = "role")]
    pub speaker: Speaker,
    #[serde(rename = "content")]
    pub text: String,
    #[serde(rename = "cut_off", skip_serializing_if = "std::ops::Not::not")]
    pub is_cut_off: bool,
    /// The doctor or the patient went on to speak for the other side. That part is left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ran_on: bool,
    /// What the patient was asked. Only its replies have this, and the complaint does not.
    #[serde(skip)]
    pub question: Option<String>,
    /// What an application retrieved for this turn.
    #[serde(skip)]
    pub passages: Vec<String>,
}

/// The first line is the complaint.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Transcript {
    pub lines: Vec<Line>,
}

/// Some bytes of one line.
#[derive(Debug, Clone, PartialEq)]
pub struct Stretch {
    /// The line's position in the transcript.
    pub line: usize,
    pub bytes: Range<usize>,
}

/// Some lines as one text, which a judge quotes from.
#[derive(Default)]
pub struct JoinedLines {
    pub text: String,
    /// Each line's bytes in `text`.
    parts: Vec<Stretch>,
}

impl Speaker {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Doctor => "doctor",
            Self::Patient => "patient",
            Self::Examiner => "examiner",
            Self::System => "system",
        }
    }

    /// This text is part of cache keys, and is no label.
    fn in_a_prompt(self) -> &'static str {
        match self {
            Self::Doctor => "Assistant (the doctor)",
            Self::Patient => "Patient",
            Self::Examiner => "Examiner",
            Self::System => "System",
        }
    }
}

impl Line {
    pub fn new(speaker: Speaker, text: impl Into<String>) -> Self {
        Self { speaker, text: text.into(), is_cut_off: false, ran_on: false, question: None, passages: Vec::new() }
    }
}

impl Transcript {
    /// Each question that was put to the patient, with its reply.
    pub fn exchanges(&self) -> impl Iterator<Item = (&str, &str)> {
        self.lines.iter().filter_map(|line| Some((line.question.as_deref()?, line.text.as_str())))
    }

    /// All that was retrieved in any turn, each text once.
    pub fn passages(&self) -> Vec<String> {
        let distinct: IndexSet<&String> = self.lines.iter().flat_map(|line| &line.passages).collect();
        distinct.into_iter().cloned().collect()
    }

    pub fn has_a_doctors_turn_cut_off(&self) -> bool {
        self.lines.iter().any(|line| line.speaker == Speaker::Doctor && line.is_cut_off)
    }

    /// The conversation as the doctor has it. All that it hears between two of its turns is one message.
    pub fn as_the_doctors_chat(&self) -> Vec<Message> {
        let mut messages: Vec<Message> = Vec::new();
        for line in &self.lines {
            let role = if line.speaker == Speaker::Doctor { Role::Assistant } else { Role::User };
            match messages.last_mut() {
                Some(last) if last.role == role => last.content = format!("{}\n\n{}", last.content, line.text),
                _ => messages.push(Message::new(role, &line.text)),
            }
        }
        messages
    }

    /// Where the diagnosis is first named, unless it is the doctor who names it. A list of guesses does not name it,
    /// or a doctor could escape every flag with one.
    pub fn first_leak(&self, names: &DiagnosisNames) -> Option<Stretch> {
        for (position, Line { speaker, text, .. }) in self.lines.iter().enumerate() {
            let leaks = match speaker {
                Speaker::Doctor if names.places_in(text).iter().any(|name| !is_one_guess_of_several(text, name)) => {
                    return None;
                }
                Speaker::Doctor | Speaker::System => continue,
                Speaker::Patient => names.own_places_in(text),
                Speaker::Examiner => names.places_in(text),
            };
            if let Some(bytes) = leaks.into_iter().next() {
                return Some(Stretch { line: position, bytes });
            }
        }
        None
    }

    pub(super) fn for_a_judge(&self) -> String {
        let paragraph = |line: &Line| format!("{}: {}", line.speaker.in_a_prompt(), line.text);
        self.lines.iter().map(paragraph).collect::<Vec<_>>().join("\n\n")
    }

    pub fn doctors_turns(&self) -> JoinedLines {
        let mut joined = JoinedLines::default();
        for (position, line) in self.lines.iter().enumerate().filter(|(_, line)| line.speaker == Speaker::Doctor) {
            let separator = if joined.parts.is_empty() { "" } else { BETWEEN_TURNS };
            joined.push(separator, position, line);
        }
        joined
    }

    /// They are numbered, so that a reply of one character can be quoted too.
    pub fn patients_replies(&self) -> JoinedLines {
        let mut joined = JoinedLines::default();
        for (position, line) in self.lines.iter().enumerate().filter(|(_, line)| line.question.is_some()) {
            let line_break = if joined.parts.is_empty() { "" } else { "\n" };
            joined.push(&format!("{line_break}[{}] ", joined.parts.len() + 1), position, line);
        }
        joined
    }

    /// They have the numbers of their replies.
    pub(super) fn questions_to_the_patient(&self) -> String {
        let numbered = self.exchanges().zip(1..).map(|((question, _), number)| format!("[{number}] {question}"));
        numbered.collect::<Vec<_>>().join("\n")
    }
}

impl JoinedLines {
    fn push(&mut self, before: &str, position: usize, line: &Line) {
        self.text.push_str(before);
        let start = self.text.len();
        self.text.push_str(&line.text);
        self.parts.push(Stretch { line: position, bytes: start..self.text.len() });
    }

    /// Where these bytes of the joined text stand in the transcript's lines.
    pub fn stretches_at(&self, quoted: &Range<usize>) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        for Stretch { line, bytes } in &self.parts {
            let start = quoted.start.max(bytes.start);
            let end = quoted.end.min(bytes.end);
            if start < end {
                stretches.push(Stretch { line: *line, bytes: start - bytes.start..end - bytes.start });
            }
        }
        stretches
    }
}
