//! Takes a candidate through the turns of a conversation whose history its server keeps.
//!
//! A session is known to hold exactly the recorded turns only while one walk has had a reply to each of them, one after
//! the other. So a turn goes into no other session: the conversation is started again instead, and all its turns are
//! asked anew. A conversation that the journal or the cache holds to its end needs no session.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::executor::{Executor, Supplier};
use super::forecast::Forecaster;
use crate::client::call::{Call, SessionTurn};
use crate::client::caller::Obtained;
use crate::client::retry::OUTAGES_BEFORE_SUSPICION;
use crate::client::sent::FailureCause;
use crate::domain::application::Session;
use crate::domain::call_id::CallId;
use crate::domain::chat::Message;
use crate::domain::notice::Result;
use crate::domain::plan::Job;
use crate::domain::record::Outcome;
use crate::grading::conversation::Conversation;

/// A walk keeps one of these for its candidate, through all the times that it starts the conversation.
#[derive(Default)]
pub struct SessionWalk {
    state: SessionState,
    /// How many turns have had a reply since the conversation was last started.
    turns: usize,
    /// How often a session was lost, by the number of turns that it held.
    losses: FxHashMap<usize, u32>,
    /// The same for the losses that were put down to an outage.
    losses_in_outages: FxHashMap<usize, u32>,
}

#[derive(Default)]
enum SessionState {
    /// The turns so far, if any, came from the journal or the cache.
    #[default]
    Replaying,
    /// The turns so far, if any, were answered just now, in this session. A dry run has none.
    Live(Option<Session>),
    /// A turn has failed or the run has stopped, so nothing more is sent.
    Ended,
}

pub enum TurnOutcome {
    /// It is `None` if the run stopped first.
    Taken(Option<Obtained>),
    /// The walk has to forget its turns, and go on from the first with the same [`SessionWalk`].
    StartAgain,
}

impl SessionWalk {
    fn start_again(&mut self) -> TurnOutcome {
        self.state = SessionState::Live(None);
        self.turns = 0;
        TurnOutcome::StartAgain
    }

    fn take(&mut self, obtained: Option<Obtained>) -> TurnOutcome {
        match &obtained {
            Some(Obtained { outcome: Outcome::Reply(reply), is_fresh }) => {
                self.turns += 1;
                if *is_fresh {
                    self.state = SessionState::Live(reply.session.as_deref().cloned());
                }
            }
            _ => self.state = SessionState::Ended,
        }
        TurnOutcome::Taken(obtained)
    }
}

impl Executor {
    /// The outcome of each turn, up to the first that has no answer. All are had before any is judged, so that no
    /// verdict is paid for on an answer that is then given up.
    pub(super) async fn answers_in_a_session(&self, job: Job<'_>) -> Result<VecDeque<Obtained>> {
        let mut walk = SessionWalk::default();
        let mut conversation = Conversation::new(job, self.plan.manifest.history);
        let mut outcomes = VecDeque::new();
        while let Some(turn) = job.case.turns.get(outcomes.len()) {
            let messages = || self.candidates_messages(&conversation);
            let stand_in = || Forecaster::answer_like(turn.reference.as_deref());
            match self.obtain_turn(&mut walk, conversation.answer_call(), messages, stand_in).await? {
                TurnOutcome::StartAgain => {
                    conversation = Conversation::new(job, self.plan.manifest.history);
                    outcomes.clear();
                }
                TurnOutcome::Taken(None) => break,
                TurnOutcome::Taken(Some(obtained)) => {
                    let answered = match &obtained.outcome {
                        Outcome::Reply(reply) => self.answered(&conversation, reply.raw()),
                        Outcome::Failure(_) => None,
                    };
                    let can_go_on = answered.is_some();
                    conversation.advance(answered);
                    outcomes.push_back(obtained);
                    if !can_go_on {
                        break;
                    }
                }
            }
        }
        Ok(outcomes)
    }

    /// The candidate's next turn. `messages` is the whole history. A model without sessions never starts again.
    pub(super) async fn obtain_turn(
        &self,
        walk: &mut SessionWalk,
        id: CallId,
        messages: impl FnOnce() -> Result<Vec<Message>>,
        stand_in: impl FnOnce() -> String,
    ) -> Result<TurnOutcome> {
        let manifest = &self.plan.manifest;
        let model = &manifest.models[id.callee()];
        if !model.keeps_sessions() {
            return Ok(TurnOutcome::Taken(self.obtain(id, messages, None, stand_in).await?));
        }
        let with_probabilities = false;
        let mut call = self.guard.mark(Call::new(id, model, &messages()?, None, manifest.seed, with_probabilities));
        let session = match &walk.state {
            SessionState::Replaying => match self.recorded_turn(&call) {
                Some(obtained) => return Ok(walk.take(Some(obtained))),
                None if walk.turns == 0 => None,
                None => {
                    if let Supplier::Dry(forecaster) = &self.supplier {
                        forecaster.discount_reused(call.id.callee(), walk.turns as u64);
                    }
                    return Ok(walk.start_again());
                }
            },
            SessionState::Live(session) => session.clone(),
            SessionState::Ended => return Ok(TurnOutcome::Taken(None)),
        };
        let losses = walk.losses.entry(walk.turns).or_default();
        call.turn = Some(SessionTurn { session, earlier_failures: *losses });

        let caller = match &self.supplier {
            Supplier::Live(caller) => caller.as_ref(),
            Supplier::Batch(collector) => &collector.caller,
            Supplier::Dry(forecaster) => return Ok(walk.take(Some(forecaster.count_call(&call, model, stand_in)))),
        };
        let Some((obtained, cause)) = caller.obtain_afresh(&call, model).await else { return Ok(walk.take(None)) };
        self.take_note(&call.id, &obtained);
        let losses_in_outages = walk.losses_in_outages.entry(walk.turns).or_default();
        if cause == FailureCause::SessionLostInAnOutage && *losses_in_outages < OUTAGES_BEFORE_SUSPICION {
            *losses_in_outages += 1;
            return Ok(walk.start_again());
        }
        // Each turn has as many attempts as any call, though all but its first take a new session.
        let (_, endpoint) = caller.pool.config.endpoint_of(call.id.callee())?;
        let is_lost = matches!(cause, FailureCause::SessionLost | FailureCause::SessionLostInAnOutage);
        if is_lost && *losses + 1 < endpoint.max_attempts {
            *losses += 1;
            return Ok(walk.start_again());
        }
        Ok(walk.take(Some(obtained)))
    }

    fn recorded_turn(&self, call: &Call) -> Option<Obtained> {
        if let Some(obtained) = self.outcome_of_an_earlier_walk(&call.id) {
            // That walk's session is over, so the next turn must not go into it.
            return Some(Obtained { is_fresh: false, ..obtained });
        }
        self.outcome_of_an_earlier_start(&call.id).or_else(|| match &self.supplier {
            Supplier::Dry(forecaster) => forecaster.look_up(call),
            supplier => supplier.caller()?.look_up(call).inspect(|cached| self.take_note(&call.id, cached)),
        })
    }
}
