//! The mark of a keyed item: its replies are read, put to the vote, and marked our way and the publisher's.

use thin_vec::ThinVec;

use super::marking::{Marking, MarkingDetail};
use super::vote_reader::VoteReader;
use crate::domain::key::Key;
use crate::domain::manifest::Manifest;
use crate::grading::answer::{self, Parsed, Reading};
use crate::grading::metric::{Overlap, OverlapMetrics, RepeatedGrams, tokens};
use crate::grading::quiz::Arrangement;
use crate::grading::votes::{CandidateReply, majority};

pub struct Mark {
    pub own: Marking,
    official: Official,
    /// The choice under each shuffled order, in the data's letters.
    pub shuffled: ThinVec<Parsed>,
    /// Whether the extractor read the choice of any vote, under any order.
    pub is_extracted: bool,
}

/// The marking by the publisher's scorer. It is mostly ours, and a large exam has no room for both.
enum Official {
    NoScorer,
    AsOurs,
    Other(Box<Marking>),
}

impl Mark {
    /// `None` for a task without a publisher's scorer.
    pub fn official(&self) -> Option<&Marking> {
        match &self.official {
            Official::NoScorer => None,
            Official::AsOurs => Some(&self.own),
            Official::Other(marking) => Some(marking),
        }
    }

    /// Takes the votes under each order of the options, the data's own first, or none if there is no answer. Returns
    /// the reply that won, too.
    pub fn new<'a>(
        reading: Reading,
        votes_by_order: &[Vec<CandidateReply<'a>>],
        reader: &mut VoteReader,
        manifest: &Manifest,
    ) -> (Self, Option<CandidateReply<'a>>) {
        let no_reply = [CandidateReply::default()];
        let votes = votes_by_order.first().map_or(&no_reply[..], Vec::as_slice);
        let (winner, parsed) = reader.majority(reading, 0, votes);
        let gold = answer::gold(reading);
        // A single vote is the majority, and need not be read again unless the extractor read it.
        let by_rules = if votes.len() == 1 && !reader.has_extracted { Some(&parsed) } else { None };
        let official = official_marking(reading, votes, by_rules, gold.as_ref());

        let mut own = Marking::new(reading, parsed, gold, None);
        if manifest.asking.explain
            && let Some(reference) = &reading.case.turns[0].reference
        {
            let overlap = explanation_overlap(reference, votes[winner]);
            own.detail = Some(Box::new(MarkingDetail::Overlap(overlap)));
        }
        let official = match official {
            None => Official::NoScorer,
            Some(marking) if marking.can_stand_for(&own) => Official::AsOurs,
            Some(marking) => Official::Other(Box::new(marking)),
        };

        let mut shuffled = ThinVec::with_capacity(votes_by_order.len().saturating_sub(1));
        for (order, votes) in (0..).zip(votes_by_order).skip(1) {
            let arrangement = Arrangement::new(reading.case, &reading.key.options, order, manifest.seed);
            shuffled.push(choice_under(&arrangement, order, reading, votes, reader));
        }
        let winning_reply = votes_by_order.first().map(|votes| votes[winner]);
        (Self { own, official, shuffled, is_extracted: reader.has_extracted }, winning_reply)
    }
}

/// Returns `None` for a task without a publisher's scorer. `only_vote` and `gold` are as our rules read them.
fn official_marking(
    reading: Reading,
    votes: &[CandidateReply],
    only_vote: Option<&Parsed>,
    gold: Option<&Parsed>,
) -> Option<Marking> {
    reading.task.official.as_ref()?;
    let read_officially = |vote: &CandidateReply| {
        let own = match only_vote {
            Some(parsed) => parsed,
            None => &vote.read(reading),
        };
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
    let explanation = answer::explanation_in(reply.answer);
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
fn choice_under(
    arrangement: &Arrangement,
    order: u32,
    reading: Reading,
    votes: &[CandidateReply],
    reader: &mut VoteReader,
) -> Parsed {
    let key = Key { options: arrangement.options.clone(), ..reading.key.clone() };
    let (_, parsed) = reader.majority(Reading { key: &key, ..reading }, order, votes);
    match parsed {
        Parsed::Choice(letters) => Parsed::Choice(arrangement.to_original(letters)),
        other => other,
    }
}
