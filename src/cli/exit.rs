//! The exit codes that scripts rely on.

use std::process::ExitCode;

use crate::domain::notice::Refusal;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Unexpected = 1,
    Refused = 2,
    Incomplete = 3,
    GateFailed = 4,
}

impl Exit {
    pub fn after_refusal(refusal: &Refusal) -> Self {
        if refusal.is_unexpected() { Self::Unexpected } else { Self::Refused }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
