//! When a judge is asked again. Executing and scoring both follow these rounds, so they cannot disagree about them.

use super::fault::{UnusableVerdict, VerdictFault};
use super::verdict::Verdict;
use crate::domain::call_id::CallId;
use crate::domain::chat::Reply;
use crate::domain::notice::kinds;
use crate::domain::record::{Failure, Outcome, Reason};

/// A round is the first ask and two more, each of which shows the judge its unusable reply.
pub const ASKS_PER_ROUND: u32 = 3;

/// The asks for one verdict, from the first until a reply can be read.
pub struct Rounds {
    call: CallId,
    /// Why the latest round that ended gave no verdict.
    failure: Option<Failure>,
}

/// What follows from the outcome of one ask.
pub enum Step<'a> {
    Readable {
        verdict: Verdict,
        reply: &'a Reply,
    },
    /// The next ask shows the judge this reply and names its fault.
    AskAgain {
        reply: &'a Reply,
        fault: VerdictFault,
    },
    /// The round's last reply was unusable too. The next ask begins a new round.
    RoundUsedUp,
    /// There was no reply, which ends the round too.
    CallFailed,
}

impl Rounds {
    pub fn new(first_call: CallId) -> Self {
        Self { call: first_call, failure: None }
    }

    pub fn next_call(&self) -> &CallId {
        &self.call
    }

    pub fn is_at_the_start_of_a_round(&self) -> bool {
        self.call.ask.is_multiple_of(ASKS_PER_ROUND)
    }

    /// Takes the outcome of `next_call`, and moves on.
    pub fn take<'a>(
        &mut self,
        outcome: &'a Outcome,
        read: impl FnOnce(&Reply) -> Result<Verdict, VerdictFault>,
    ) -> Step<'a> {
        self.call.ask += 1;
        let reply = match outcome {
            Outcome::Reply(reply) => reply,
            Outcome::Failure(failure) => {
                self.failure = Some(failure.clone());
                self.call.ask = self.call.ask.next_multiple_of(ASKS_PER_ROUND);
                return Step::CallFailed;
            }
        };
        match read(reply) {
            Ok(verdict) => Step::Readable { verdict, reply },
            Err(fault) if self.is_at_the_start_of_a_round() => {
                let message = NoVerdict::NoneUsable { tries: self.call.ask, fault: fault.into() };
                self.failure = Some(Failure::new(Reason::JudgeFailed, message));
                Step::RoundUsedUp
            }
            Err(fault) => Step::AskAgain { reply, fault },
        }
    }

    /// Why the asks so far gave no verdict.
    pub fn into_failure(self) -> Failure {
        self.failure.unwrap_or_else(|| Failure::new(Reason::NotRun, NoVerdict::NotGivenYet))
    }
}

kinds! {
    enum NoVerdict {
        NotGivenYet => {
            en: "it has not given its verdict yet",
            zh: "尚未给出评审结果",
        }
        NoneUsable { tries: u32, fault: UnusableVerdict } => {
            en: "no usable verdict in {tries} tries; the last: {fault}",
            zh: "尝试 {tries} 次都没有得到可用的评审结果；最后一次：{fault}",
        }
    }
}
