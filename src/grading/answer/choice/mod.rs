//! Finds the options that a reply chooses. It goes by what the reply says, and never by any capital letter.
//!
//! In order: the statement that stands once the reply has said and corrected all it does; marks such as (C对); its
//! conclusion; letters that it closes with; a weak cue; options that it calls right, or wrong where the question asks
//! for that; and an option's text, if it is the only one named. What follows a question of its own making is ignored.

mod conclusion;
mod cued;
mod cues;
mod exceptions;
#[cfg(test)]
mod free_form_tests;
mod letter_list;
mod lines;
mod lookalikes;
mod marks;
mod markup;
mod mentions;
mod only_named;
mod option_text;
mod prefix;
mod run_on;
mod sentences;
mod shortcuts;
mod stance;
mod standing;
mod statement;
mod stem;
#[cfg(test)]
mod tests;
mod uncued;
mod wording;

use conclusion::Conclusion;
use statement::{Force, Statement};
use stem::Stem;

use super::reading::ReplyEnd;
use crate::domain::key::{Key, Letters};

pub fn read(reply: &str, question: &str, key: &Key, end: ReplyEnd) -> Option<Letters> {
    if shortcuts::is_bare(reply, key) {
        return shortcuts::bare_letters(reply, key).or_else(|| option_text::named(reply, key));
    }
    for own_part in run_on::parts_before_another_question(reply, question, key) {
        if has_answered(own_part, question, key) {
            return read_own_part(own_part, question, key, ReplyEnd::Complete);
        }
    }
    read_own_part(reply, question, key, end)
}

/// A reply that has not answered yet may only be saying the question again in its own words.
fn has_answered(part: &str, question: &str, key: &Key) -> bool {
    let plain = &markup::plain(part);
    let is_an_answer =
        |statement: Statement| statement.force > Force::Weak || plain[statement.end..].chars().all(markup::is_closing);
    standing::last_standing(plain, key, uncued::opening(plain, key, ReplyEnd::Complete)).is_some_and(is_an_answer)
        || option_text::listed(plain, key).is_some_and(|list| list.rest.chars().all(markup::is_closing))
        || uncued::closing(plain, key).is_some()
        || conclusion::read(plain, &Stem::new(question), key).is_some()
        || wording::doubts(wording::last_sentence(plain.trim_end_matches(markup::is_closing)))
}

fn read_own_part(reply: &str, question: &str, key: &Key, end: ReplyEnd) -> Option<Letters> {
    if let Some(letters) = shortcuts::plain_ending(reply, key) {
        return Some(letters);
    }
    if let Some(statement) = shortcuts::settled_in_tail(reply, key)
        && !may_be_narrowed(statement, key)
        && !statement.only_approves
    {
        return statement.letters;
    }

    let reply = &markup::plain(reply);
    let opening = uncued::opening(reply, key, end);
    let standing = standing::last_standing(reply, key, opening);
    let firm = standing.filter(|statement| statement.force > Force::Weak);
    // A reply that broke off in mid-thought has weighed options, and chosen none.
    if end == ReplyEnd::CutOff {
        return firm?.letters;
    }
    let is_settled = |statement: &Statement| {
        let is_the_opening = opening.is_some_and(|opening| opening.end == statement.end);
        (statement.force > Force::Stated || is_the_opening)
            && !may_be_narrowed(*statement, key)
            && !statement.only_approves
    };
    if let Some(statement) = firm.filter(is_settled) {
        return statement.letters;
    }

    let stem = &Stem::new(question);
    // In 甲是错误的，应选乙 the second option is what to do in its place.
    let may_name_a_remedy = firm.is_some_and(|statement| statement.only_approves || statement.force == Force::Stated);
    if stem.asks_for_the_wrong_option
        && may_name_a_remedy
        && let Some(letters) = conclusion::only_one_called_wrong(reply, stem, key)
    {
        return Some(letters);
    }
    let conclusion = conclusion::read(reply, stem, key);
    if let Some(statement) = firm
        && statement.force > Force::Stated
    {
        return narrowed(statement, conclusion);
    }
    if let Some(letters) = marks::chosen(reply, stem, key) {
        return Some(letters);
    }
    if let Some(statement) = firm {
        let later = conclusion.filter(|conclusion| conclusion.is_firm && conclusion.start >= statement.end);
        return later.map(|conclusion| conclusion.letters).or(statement.letters);
    }
    read_without_a_firm_statement(reply, stem, key, standing, conclusion)
}

/// Several letters in answer to a single-answer question may be a short list, as in 答案是B和C，不过C更贴切.
fn may_be_narrowed(statement: Statement, key: &Key) -> bool {
    key.multiple == Some(false) && statement.letters.is_some_and(|letters| letters.len() > 1)
}

fn narrowed(statement: Statement, conclusion: Option<Conclusion>) -> Option<Letters> {
    let listed = statement.letters?;
    match conclusion {
        Some(Conclusion { letters, is_firm: true, .. }) if listed.union(letters) == listed => Some(letters),
        _ => Some(listed),
    }
}

fn read_without_a_firm_statement(
    reply: &str,
    stem: &Stem,
    key: &Key,
    weak: Option<Statement>,
    conclusion: Option<Conclusion>,
) -> Option<Letters> {
    if let Some(letters) = exceptions::read(reply, stem, key) {
        return Some(letters);
    }
    if let Some(conclusion) = conclusion
        && (conclusion.is_firm || weak.is_none())
    {
        return Some(conclusion.letters);
    }
    if stem.asks_for_the_wrong_option
        && let Some(letters) = conclusion::only_one_called_wrong(reply, stem, key)
    {
        return Some(letters);
    }
    if let Some(letters) = uncued::closing(reply, key) {
        return Some(letters);
    }
    if let Some(weak) = weak
        && weak.letters.is_some()
        && !wording::gives_up(&reply[weak.end..])
    {
        return weak.letters;
    }
    if let Some(letters) = stem.completed_in(reply, key) {
        return Some(letters);
    }
    if marks::are_in(reply) {
        return None;
    }
    // Where the question asks for the wrong option, those that a reply calls right are those that it does not choose.
    if !stem.asks_for_the_wrong_option
        && let Some(letters) = uncued::approved(reply, key)
    {
        return Some(letters);
    }
    only_named::read(reply, stem, key)
}
