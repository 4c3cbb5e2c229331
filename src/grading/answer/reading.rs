//! What has to be known, beside its text, to read an answer.

use crate::domain::case::Case;
use crate::domain::key::Key;
use crate::domain::task::{Layout, Parser, Task};

/// A case with the task that says how to read answers to it.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub task: &'a Task,
    pub parser: Parser,
    pub case: &'a Case,
    pub key: &'a Key,
}

impl<'a> Reading<'a> {
    pub fn new(task: &'a Task, case: &'a Case, key: &'a Key) -> Self {
        Self { task, parser: task.parser().unwrap_or(Parser::Text), case, key }
    }

    pub(super) fn is_promptcblue(self) -> bool {
        self.task.layout == Layout::Promptcblue
    }

    /// The label that the publisher's scorer puts in place of one that it cannot read.
    pub(super) fn default_label(self) -> Option<&'a str> {
        self.task.official.as_ref()?.default_label.as_deref()
    }

    /// The text that offsets refer to, with the white space that the question has lost.
    pub fn source_text(self) -> &'a str {
        if let Some(first_field) = self.task.fields.keys().next()
            && let Some(row) = &self.key.row
            && let Some(text) = row[first_field].as_str()
        {
            return text;
        }
        self.case.question()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReplyEnd {
    Complete,
    /// The model was stopped before it had finished.
    CutOff,
}
