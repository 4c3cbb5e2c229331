//! A candidate's replies to a keyed case, and the vote among them.

use super::answer::{self, Parsed, Reading, ReplyEnd};
use crate::domain::chat::Reply;
use crate::domain::plan::Job;
use crate::domain::task::Parser;
use crate::text::thinking::{Cut, Thinking};

/// A reply, or a prediction that is already in the benchmark's own form.
#[derive(Clone, Copy, Default)]
pub struct CandidateReply<'a> {
    pub raw: &'a str,
    /// The reply without its thinking.
    pub answer: &'a str,
    /// What was taken out of `raw`.
    pub cut: Cut,
    pub thinking: Thinking<'a>,
    pub is_cut_off: bool,
    pub is_prediction: bool,
    pub passages: &'a [String],
}

impl<'a> CandidateReply<'a> {
    pub fn called(job: Job<'a>, reply: &'a Reply) -> Self {
        Self { is_cut_off: reply.is_cut_off(), passages: &reply.passages, ..Self::new(job.thinking, reply.raw()) }
    }

    /// `None` unless the job has an answer for the turn at `index`.
    pub fn supplied(job: Job<'a>, index: usize) -> Option<Self> {
        let transcript = job.supplied?;
        let raw = transcript.answers[index].as_deref()?;
        let passages = transcript.passages_of(index);
        Some(Self { is_prediction: transcript.is_prediction, passages, ..Self::new(job.thinking, raw) })
    }

    fn new(thinking: Thinking<'a>, raw: &'a str) -> Self {
        let separated = thinking.separate(raw);
        Self { raw, answer: separated.answer, cut: separated.cut, thinking, ..Self::default() }
    }

    /// Reads it by the rules alone.
    pub fn read(self, reading: Reading) -> Parsed {
        if reading.parser != Parser::Choice {
            return self.read_part(reading, self.answer);
        }
        let mut choices =
            self.thinking.last_words_first(self.raw).into_iter().map(|part| self.read_part(reading, part));
        choices.find(|choice| *choice != Parsed::Nothing).unwrap_or(Parsed::Nothing)
    }

    fn read_part(self, reading: Reading, part: &str) -> Parsed {
        if !self.is_prediction {
            let end = if self.is_cut_off { ReplyEnd::CutOff } else { ReplyEnd::Complete };
            return answer::read_reply(reading, part, end);
        }
        // Inside a list or an object, a marker is part of a text.
        let has_thinking = part != self.raw.trim() && answer::structure_in(self.raw).is_none();
        answer::from_prediction(reading, if has_thinking { part } else { self.raw })
    }
}

/// Where the commonest answer first stands, and that answer. The earliest wins a tie, and no answer is no vote.
pub fn majority(mut votes: impl ExactSizeIterator<Item = Parsed>) -> (usize, Parsed) {
    if votes.len() <= 1 {
        return (0, votes.next().unwrap_or_default());
    }
    let mut votes: Vec<Parsed> = votes.collect();
    let mut winner = 0;
    let mut most_support = 0;
    for (position, vote) in votes.iter().enumerate() {
        let support = votes.iter().filter(|&other| other == vote).count();
        if support > most_support && !is_blank(vote) {
            winner = position;
            most_support = support;
        }
    }
    (winner, votes.swap_remove(winner))
}

fn is_blank(vote: &Parsed) -> bool {
    match vote {
        Parsed::Nothing => true,
        Parsed::Label(label) => label.is_empty(),
        _ => false,
    }
}
