//! Weighs the columns of a log whose names say nothing. Only their content can show that they may hold answers.

use rustc_hash::FxHashSet;

use super::rows::{AnswerColumn, LoggedRow, LoggedRows};
use crate::domain::chat::Role;
use crate::domain::key::Letters;
use crate::input::likeness;

/// More option letters than this are a word.
const MOST_LETTERS_CHOSEN: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Resemblance {
    None,
    /// Its texts are as long as the answers, but may be labels.
    Slight,
    /// It has sentences, or option letters where the answers are such.
    Strong,
}

/// `graded` gives the answer that is graded in the row at a position.
pub fn resemblance<'a>(
    column: &AnswerColumn,
    logged: &LoggedRows,
    graded: impl Fn(usize) -> Option<&'a str>,
) -> Resemblance {
    let mut texts = Vec::new();
    let mut answers = Vec::new();
    let mut repetitions = 0;
    for (position, row) in logged.rows.iter().enumerate() {
        let Some(text) = column.text_at(position) else { continue };
        let answer = graded(position).unwrap_or_default();
        if likeness::are_alike(text, answer) || repeats_the_row(text, row) {
            repetitions += 1;
        }
        texts.push(text);
        answers.push(answer);
    }
    if repetitions == texts.len() {
        return Resemblance::None;
    }
    let mostly =
        |texts: &[&str], holds: fn(&str) -> bool| 2 * texts.iter().filter(|text| holds(text)).count() >= texts.len();
    let length = |texts: &[&str]| texts.iter().map(|text| text.len()).sum::<usize>();
    let distinct: FxHashSet<&str> = texts.iter().copied().collect();
    let is_varied = 2 * distinct.len() > texts.len();
    let are_sentences = mostly(&texts, likeness::is_a_sentence);
    if (are_sentences && is_varied) || (mostly(&texts, is_letters) && mostly(&answers, is_letters)) {
        return Resemblance::Strong;
    }
    let are_words = is_varied && mostly(&texts, has_words) && 2 * length(&texts) >= length(&answers);
    if are_sentences || are_words { Resemblance::Slight } else { Resemblance::None }
}

/// Such a text is a prompt that was made from the conversation, or a copy of a message or of the reference.
fn repeats_the_row(text: &str, row: &LoggedRow) -> bool {
    let question = row.messages.iter().rfind(|message| message.role == Role::User);
    let asks_the_question = question.is_some_and(|question| text.contains(&question.content));
    let mut long_enough = row.messages.iter().filter(|message| message.content.len() >= text.len());
    let is_in_a_message = !is_letters(text) && long_enough.any(|message| message.content.contains(text));
    let is_the_reference = row.reference.as_deref().is_some_and(|reference| likeness::are_alike(text, reference));
    asks_the_question || is_in_a_message || is_the_reference
}

fn is_letters(text: &str) -> bool {
    text.len() <= MOST_LETTERS_CHOSEN && text.to_uppercase() == text && Letters::from_key(text).is_some()
}

/// Codes, dates and addresses have neither Chinese nor two words.
fn has_words(text: &str) -> bool {
    !text.is_ascii() || text.split_whitespace().filter(|word| word.starts_with(char::is_alphabetic)).count() > 1
}
