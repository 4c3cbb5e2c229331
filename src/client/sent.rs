//! What came of sending a call, here or on a worker, over all its attempts.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::SemaphorePermit;

use crate::domain::chat::Usage;
use crate::domain::model::ReplyFormat;
use crate::domain::notice::kinds;
use crate::domain::record::{Failure, Outcome, Reason};

pub struct SentCall<'a> {
    pub outcome: Outcome,
    /// This has a meaning only where the outcome is a failure.
    pub cause: FailureCause,
    /// The request of the last attempt.
    pub body: Map<String, Value>,
    pub format: Option<ReplyFormat>,
    pub attempts: u32,
    pub latency: Duration,
    /// What the provider says that it billed for attempts that failed.
    pub wasted: Usage,
    /// The most that attempts which broke off could have been billed.
    pub at_risk: Usage,
    /// It is kept until the record is written, so that a crash repeats no more calls than were in flight.
    pub slot: Option<SemaphorePermit<'a>>,
}

/// Workers send it to their runs as JSON, so the names of its variants are part of the queue's format.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureCause {
    /// The server turned the request down, and would do so again.
    Refused,
    /// Another attempt may succeed, but only in a new session.
    SessionLost,
    /// The same, where the server was down, which is no fault of the call.
    SessionLostInAnOutage,
    /// The attempts or the time were used up, or workers were lost.
    #[default]
    Other,
}

impl SentCall<'_> {
    /// A call that the run's stop has left without an outcome, with nothing counted yet.
    pub fn unfinished(body: Map<String, Value>) -> Self {
        Self {
            outcome: Outcome::Failure(Failure::new(Reason::NotRun, UnfinishedCall::StoppedBetweenAttempts)),
            cause: FailureCause::Other,
            body,
            format: None,
            attempts: 0,
            latency: Duration::ZERO,
            wasted: Usage::default(),
            at_risk: Usage::default(),
            slot: None,
        }
    }

    /// A call that fails without being sent.
    pub fn unsent(body: Map<String, Value>, failure: Failure) -> Self {
        Self { outcome: Outcome::Failure(failure), ..Self::unfinished(body) }
    }

    pub fn is_unfinished(&self) -> bool {
        matches!(&self.outcome, Outcome::Failure(failure) if failure.reason == Reason::NotRun)
    }

    /// An unfinished call needs a record only if this holds.
    pub fn has_billed_failures(&self) -> bool {
        self.wasted + self.at_risk != Usage::default()
    }
}

kinds! {
    enum UnfinishedCall {
        StoppedBetweenAttempts => {
            en: "the run stopped between attempts",
            zh: "评测在两次尝试之间停止了",
        }
    }
}
