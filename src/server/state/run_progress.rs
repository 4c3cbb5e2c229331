//! How far a run has come, as the server holds it and as the API gives it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::notice::{Notice, Wording, Words};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    #[default]
    Queued,
    Running,
    Done,
    /// Stopped early, or with items that resuming may mend.
    Incomplete,
    Cancelled,
    Failed,
}

impl RunState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

/// Its message is not yet worded, since each client may want another language.
#[derive(Debug, Clone, Default)]
pub struct RunProgress {
    pub state: RunState,
    pub done: u64,
    pub total: u64,
    pub message: Option<Notice>,
}

impl RunProgress {
    pub fn new(state: RunState, message: Option<Notice>) -> Self {
        Self { state, message, ..Self::default() }
    }

    pub fn worded(&self, wording: Wording) -> Progress {
        let message = self.message.as_ref().map(|message| message.words(wording));
        Progress { status: self.state, done: self.done, total: self.total, message }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Progress {
    pub status: RunState,
    /// A step is one answer, or one judge's verdict on it.
    pub done: u64,
    pub total: u64,
    /// Why it is incomplete or has failed, or what it waits for.
    pub message: Option<String>,
}
