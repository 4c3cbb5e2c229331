//! Makes one item of a whole logged conversation.

use indexmap::IndexSet;
use thin_vec::{ThinVec, thin_vec};

use super::rows::LoggedRow;
use crate::domain::case::{Case, Turn};
use crate::domain::chat::{Message, Role};
use crate::domain::whole_dialogue;
use crate::text::thinking::Thinking;

/// The case has every message as its context. It is `None` if the user never spoke.
pub fn case_and_answer(messages: Vec<Message>) -> Option<(Case, Vec<Option<String>>)> {
    let opening = messages.iter().find(|message| message.role == Role::User)?;
    let turns = vec![Turn::new(whole_dialogue::question(&opening.content), None)];
    let answer = whole_dialogue::answer(&messages, Thinking::default());
    Some((Case { context: messages.into(), turns, is_whole: true, ..Case::default() }, vec![answer]))
}

/// What was retrieved for any of the row's answers, as the passages of the one turn.
pub fn passages(row: &LoggedRow) -> ThinVec<Vec<String>> {
    let from_the_first_question = row.messages.iter().skip_while(|message| message.role != Role::User);
    let mut speakers: Vec<Role> = from_the_first_question.map(|message| message.role).collect();
    speakers.retain(|role| matches!(role, Role::User | Role::Assistant));
    speakers.dedup();
    let answers = speakers.len() / 2;
    let mut distinct: IndexSet<String> =
        row.passages.of_last_answers(&row.messages, answers).into_iter().flatten().collect();
    distinct.extend(row.passages.of_the_row.all());
    if distinct.is_empty() { ThinVec::new() } else { thin_vec![distinct.into_iter().collect()] }
}
