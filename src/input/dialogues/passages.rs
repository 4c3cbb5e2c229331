//! Gives each answer of a logged conversation the passages that were retrieved for it.

use std::collections::BTreeMap;

use thin_vec::ThinVec;

use crate::domain::chat::{Message, Role};
use crate::input::retrieved::{RowPassages, texts_in_a_cell};

#[derive(Default)]
pub struct LoggedPassages {
    pub of_the_row: RowPassages,
    /// Those that a message has itself, by its position in the conversation.
    by_message: BTreeMap<usize, Vec<String>>,
}

/// What came with one question and its answer.
#[derive(Default)]
struct Exchange<'a> {
    passages: Vec<String>,
    tool_results: Vec<&'a str>,
    is_answered: bool,
}

impl LoggedPassages {
    /// Adds the passages of the last of the `messages` so far.
    pub fn add(&mut self, messages: &[Message], passages: Vec<String>) {
        if !passages.is_empty() {
            self.by_message.entry(messages.len().saturating_sub(1)).or_default().extend(passages);
        }
    }

    /// The passages of each of the conversation's last `turns` answers. The list is empty if the log has none.
    pub fn of_last_answers(&self, messages: &[Message], turns: usize) -> ThinVec<Vec<String>> {
        let has_tools = messages.iter().any(|message| message.role == Role::Tool);
        if self.of_the_row.is_empty() && self.by_message.is_empty() && !has_tools {
            return ThinVec::new();
        }
        let exchanges = self.answered_exchanges(messages);
        let Some(first_graded) = exchanges.len().checked_sub(turns) else { return ThinVec::new() };
        let passages_of = |index: usize| exchanges[index].passages(self.of_the_row.of_turn(index, exchanges.len()));
        (first_graded..exchanges.len()).map(passages_of).collect()
    }

    fn answered_exchanges<'a>(&self, messages: &'a [Message]) -> Vec<Exchange<'a>> {
        let mut exchanges = Vec::new();
        let mut current = Exchange::default();
        // A greeting before the first question answers nothing.
        for (position, message) in messages.iter().enumerate().skip_while(|(_, message)| message.role != Role::User) {
            match message.role {
                Role::User if current.is_answered => exchanges.push(std::mem::take(&mut current)),
                Role::Assistant => current.is_answered = true,
                Role::Tool => current.tool_results.push(&message.content),
                Role::User | Role::System => {}
            }
            current.passages.extend(self.by_message.get(&position).into_iter().flatten().cloned());
        }
        if current.is_answered {
            exchanges.push(current);
        }
        exchanges
    }
}

impl Exchange<'_> {
    /// A message's own passages count before the row's. Without either, they are what the tools returned.
    fn passages(&self, of_the_row: Vec<String>) -> Vec<String> {
        if !self.passages.is_empty() {
            return self.passages.clone();
        }
        if !of_the_row.is_empty() {
            return of_the_row;
        }
        let texts_of = |result: &&str| texts_in_a_cell(result).unwrap_or_else(|| vec![(*result).to_owned()]);
        self.tool_results.iter().flat_map(texts_of).collect()
    }
}
