//! A candidate's replies to a keyed case, and the vote among them.

use super::answer::{self, Parsed, Reading, ReplyEnd};
use crate::domain::chat::Reply;
use crate::domain::plan::Job;

/// A reply, or a prediction that is already in the benchmark's own form.
#[derive(Clone, Copy, Default)]
pub struct CandidateReply<'a> {
    pub raw: &'a str,
    /// The reply without its thinking.
    pub answer: &'a str,
    pub is_cut_off: bool,
    pub is_prediction: bool,
}

impl<'a> CandidateReply<'a> {
    pub fn called(job: Job, reply: &'a Reply) -> Self {
        let raw = reply.raw();
        Self { raw, answer: job.thinking.answer_in(raw), is_cut_off: reply.is_cut_off(), is_prediction: false }
    }

    /// `None` unless the job has an answer for the turn at `index`.
    pub fn supplied(job: Job<'a>, index: usize) -> Option<Self> {
        let transcript = job.supplied?;
        let raw = transcript.answers[index].as_deref()?;
        let answer = job.thinking.answer_in(raw);
        Some(Self { raw, answer, is_cut_off: false, is_prediction: transcript.is_prediction })
    }

    /// Reads it by the rules alone.
    pub fn read(self, reading: Reading) -> Parsed {
        if !self.is_prediction {
            let end = if self.is_cut_off { ReplyEnd::CutOff } else { ReplyEnd::Complete };
            return answer::read_reply(reading, self.answer, end);
        }
        // Inside a list or an object, a marker is part of a text.
        let has_thinking = self.answer != self.raw.trim() && answer::structure_in(self.raw).is_none();
        answer::from_prediction(reading, if has_thinking { self.answer } else { self.raw })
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
