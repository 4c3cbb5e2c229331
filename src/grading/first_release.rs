//! Calls that the first release made. It knew fewer markers, so some of them showed a model's thinking to a judge or
//! carried it into a later turn. They are paid for and they stand, and the run says what they rest on.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::conversation::Conversation;
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::manifest::Manifest;
use crate::domain::plan::Job;
use crate::domain::record::Records;
use crate::text::thinking::as_first_released;

/// Few runs have a reply that is read otherwise now, so the calls are indexed only once one turns up.
#[derive(Default)]
pub struct CallIndex(OnceLock<FxHashSet<CallId>>);

/// The finished calls of one run's starts under the first release.
#[derive(Clone, Copy)]
pub struct FirstReleaseCalls<'a> {
    pub manifest: &'a Manifest,
    pub records: &'a Records,
    pub index: &'a CallIndex,
}

impl FirstReleaseCalls<'_> {
    /// The answer with its thinking, if that is what the current turn's verdict rests on. Where the reply is nothing
    /// but thinking, or was taken for that, a later turn can rest on it too.
    pub fn answer_as_shown<'r>(self, conversation: &Conversation, raw: &'r str) -> Option<&'r str> {
        if !self.manifest.began_under_the_first_release() || !conversation.was_read_otherwise(raw) {
            return None;
        }
        let (job, turn) = (conversation.job(), conversation.turn_number());
        // An answer that was lost and asked again is not the one that was judged.
        if job.supplied.is_none() && !self.has_answer(job, turn) {
            return None;
        }
        let went_on_from_it = job.thinking.answer_in(raw).is_empty()
            && conversation.needs_every_answer()
            && self.has_answer(job, turn + 1);
        let shown = as_first_released(raw);
        let mut later_turns = turn + 1..job.case.turn_number(0) + job.case.turns.len() as u32;
        let went_on_without_it = shown.is_empty() && later_turns.any(|later| self.has_verdict(job, later));
        if went_on_from_it || went_on_without_it || self.has_verdict(job, turn) { Some(shown) } else { None }
    }

    /// Whether the candidate or a judge of the current turn was shown thinking in the earlier turns.
    pub fn showed_thinking_in_the_history(self, conversation: &Conversation) -> bool {
        let (job, turn) = (conversation.job(), conversation.turn_number());
        self.manifest.began_under_the_first_release()
            && conversation.history_was_read_otherwise()
            && (self.has_answer(job, turn) || self.has_verdict(job, turn))
    }

    fn has_answer(self, job: Job, turn: u32) -> bool {
        self.has(CallKind::Answer { candidate: job.model.into() }, job, turn)
    }

    fn has_verdict(self, job: Job, turn: u32) -> bool {
        let mut judges = self.manifest.judging.iter().flat_map(|judging| &judging.judges);
        judges.any(|judge| {
            self.has(CallKind::Verdict { candidate: job.model.into(), judge: judge.as_str().into() }, job, turn)
        })
    }

    fn has(self, kind: CallKind, job: Job, turn: u32) -> bool {
        let places = self.index.0.get_or_init(|| self.places());
        places.contains(&CallId { repeat: job.repeat, ..CallId::new(kind, job.task, &job.case.id, turn) })
    }

    /// Each call that got a reply, without what tells it from others of its kind on its turn.
    fn places(self) -> FxHashSet<CallId> {
        let mut places = FxHashSet::default();
        for record in self.records.all() {
            if record.reply().is_some() && self.manifest.is_of_the_first_release(record.start) {
                let CallId { kind, task, case, turn, repeat, .. } = &record.call;
                places.insert(CallId { repeat: *repeat, ..CallId::new(kind.clone(), task, case, *turn) });
            }
        }
        places
    }
}
