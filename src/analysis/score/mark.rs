//! The mark of a keyed item: its replies are read, put to the vote, and marked our way and the publisher's.

use thin_vec::ThinVec;

use super::marking::{Marking, MarkingDetail};
use crate::domain::key::Key;
use crate::domain::manifest::Manifest;
use crate::grading::answer::{self, Parsed, Reading, ReplyEnd};
use crate::grading::metric::{Overlap, OverlapMetrics, RepeatedGrams, tokens};
use crate::grading::quiz::Arrangement;
use crate::text::thinking::without_thinking;

/// A reply, or a prediction that is already in the benchmark's own form.
#[derive(Clone, Copy)]
pub struct CandidateReply<'a> {
    pub raw: &'a str,
    pub is_cut_off: bool,
    pub is_prediction: bool,
}

const NO_REPLY: CandidateReply = CandidateReply { raw: "", is_cut_off: false, is_prediction: false };

pub struct Mark {
    pub own: Marking,
    pub official: Option<Marking>,
    /// The choice under each shuffled order, in the data's letters.
    pub shuffled: ThinVec<Parsed>,
}

impl<'a> CandidateReply<'a> {
    pub fn answer(self) -> &'a str {
        without_thinking(self.raw)
    }

    fn read(self, reading: Reading) -> Parsed {
        if self.is_prediction {
            answer::from_prediction(reading, self.raw)
        } else {
            let end = if self.is_cut_off { ReplyEnd::CutOff } else { ReplyEnd::Complete };
            answer::read_reply(reading, self.answer(), end)
        }
    }
}

impl Mark {
    /// Takes the votes under each order of the options, the data's own first, or none if there is no answer. Returns
    /// the reply that won, too.
    pub fn new<'a>(
        reading: Reading,
        votes_by_order: &[Vec<CandidateReply<'a>>],
        manifest: &Manifest,
    ) -> (Self, Option<CandidateReply<'a>>) {
        let votes = votes_by_order.first().map_or(&[NO_REPLY][..], Vec::as_slice);
        let (winner, parsed) = majority(votes.iter().map(|vote| vote.read(reading)));
        let gold = answer::gold(reading);
        let official = official_marking(reading, votes, &parsed, gold.as_ref());

        let mut own = Marking::new(reading, parsed, gold, None);
        if manifest.asking.explain
            && let Some(reference) = &reading.case.turns[0].reference
        {
            let overlap = explanation_overlap(reference, votes[winner]);
            own.detail = Some(Box::new(MarkingDetail::Overlap(overlap)));
        }

        let mut shuffled = ThinVec::with_capacity(votes_by_order.len().saturating_sub(1));
        for (order, votes) in (0..).zip(votes_by_order).skip(1) {
            let arrangement = Arrangement::new(reading.case, &reading.key.options, order, manifest.seed);
            shuffled.push(choice_under(&arrangement, reading, votes));
        }
        let winning_reply = votes_by_order.first().map(|votes| votes[winner]);
        (Self { own, official, shuffled }, winning_reply)
    }
}

/// Returns `None` for a task without a publisher's scorer. `own_majority` and `gold` are as we read them.
fn official_marking(
    reading: Reading,
    votes: &[CandidateReply],
    own_majority: &Parsed,
    gold: Option<&Parsed>,
) -> Option<Marking> {
    reading.task.official.as_ref()?;
    let read_officially = |vote: &CandidateReply| {
        // A single vote is the majority, and need not be read again.
        let own = if votes.len() == 1 { own_majority } else { &vote.read(reading) };
        let official = if vote.is_prediction {
            answer::official_prediction(reading, vote.raw, own)
        } else {
            answer::official_reply(reading, vote.raw, own)
        };
        official.unwrap_or_default()
    };
    let (_, parsed) = majority(votes.iter().map(read_officially));
    Some(Marking::new(reading, parsed, answer::official_gold(reading, gold), reading.task.scorer()))
}

fn explanation_overlap(reference: &str, reply: CandidateReply) -> Overlap {
    let explanation = answer::explanation_in(reply.answer());
    let mut overlap = Overlap::default();
    overlap.add_pair(
        &tokens::words(reference),
        &tokens::words(&explanation),
        RepeatedGrams::CountEach,
        OverlapMetrics::RougeAndBleu,
    );
    overlap
}

/// The majority's answer to shuffled options, in the data's letters.
fn choice_under(arrangement: &Arrangement, reading: Reading, votes: &[CandidateReply]) -> Parsed {
    let key = Key { options: arrangement.options.clone(), ..reading.key.clone() };
    let (_, parsed) = majority(votes.iter().map(|vote| vote.read(Reading { key: &key, ..reading })));
    match parsed {
        Parsed::Choice(letters) => Parsed::Choice(arrangement.to_original(letters)),
        other => other,
    }
}

/// Where the commonest answer first stands, and that answer. The earliest wins a tie, and no answer is no vote.
fn majority(mut votes: impl ExactSizeIterator<Item = Parsed>) -> (usize, Parsed) {
    if votes.len() == 1 {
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
