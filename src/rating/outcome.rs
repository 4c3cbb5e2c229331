//! What an organiser is told of a change to a study.

use crate::domain::notice::Notice;

#[derive(Default)]
pub struct Outcome {
    pub messages: Vec<Notice>,
    pub warnings: Vec<Notice>,
}

impl Outcome {
    pub fn saying(message: impl Into<Notice>) -> Self {
        Self { messages: vec![message.into()], warnings: Vec::new() }
    }
}
