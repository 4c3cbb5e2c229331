//! Finds the options that a reply chooses. It goes by what the reply says, and never by any capital letter.
//!
//! In order: the statement that stands once the reply has said and corrected all it does; marks such as (C对); its
//! conclusion; letters that it closes with; a weak cue; options that it calls right, or wrong where the question asks
//! for that; and an option's text, if it is the only one named. What follows a question of its own making is ignored.

mod affirmed;
mod afterthought;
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
#[cfg(test)]
mod side_remark_tests;
mod stance;
mod standing;
mod statement;
mod stem;
#[cfg(test)]
mod tests;
mod ticks;
mod uncued;
mod wording;

use conclusion::Conclusion;
use stance::Stance;
use statement::{Force, Statement};
use stem::Stem;
use ticks::Ticks;

use super::reading::ReplyEnd;
use crate::domain::key::{Key, Letters};

pub fn read(reply: &str, question: &str, key: &Key, end: ReplyEnd) -> Option<Letters> {
    if shortcuts::is_bare(reply, key) {
        return shortcuts::bare_letters(reply, key).or_else(|| option_text::named(reply, key));
    }
    let stem = &Stem::new(question);
    for part in run_on::parts_before_another_question(reply, question, key) {
        if part.is_surely_the_end || has_answered(part.text, stem, key) {
            return read_own_part(part.text, stem, key, ReplyEnd::Complete);
        }
    }
    read_own_part(reply, stem, key, end)
}

/// A reply that has not answered yet may only be saying the question again in its own words.
fn has_answered(part: &str, stem: &Stem, key: &Key) -> bool {
    let plain = &markup::plain(part);
    let is_an_answer =
        |statement: Statement| statement.force > Force::Weak || plain[statement.end..].chars().all(markup::is_closing);
    standing::last_standing(plain, stem, key, uncued::opening(plain, key, ReplyEnd::Complete)).is_some_and(is_an_answer)
        || option_text::listed(plain, key).is_some_and(|list| list.rest.chars().all(markup::is_closing))
        || uncued::closing(plain, key).is_some()
        || conclusion::read(plain, stem, key).is_some()
        || wording::doubts(wording::last_sentence(plain.trim_end_matches(markup::is_closing)))
}

fn read_own_part(reply: &str, stem: &Stem, key: &Key, end: ReplyEnd) -> Option<Letters> {
    if let Some(letters) = shortcuts::plain_ending(reply, key) {
        return Some(letters);
    }
    if let Some(statement) = shortcuts::settled_in_tail(reply, stem, key)
        && !may_be_narrowed(statement, key)
        && !statement.only_approves
    {
        return statement.letters;
    }

    let reply = &markup::plain(reply);
    let opening = uncued::opening(reply, key, end);
    let standing = standing::last_standing(reply, stem, key, opening);
    let firm = standing.filter(|statement| statement.force > Force::Weak);
    // A reply that broke off in mid-thought has weighed options, and chosen none.
    if end == ReplyEnd::CutOff {
        return firm?.letters;
    }
    let is_the_opening = |statement: &Statement| opening.is_some_and(|opening| opening.end == statement.end);
    if firm.as_ref().is_none_or(is_the_opening)
        && let Some(ticks) = Ticks::in_reply(reply, key)
        && !opens_with_a_bare_answer(reply, key)
    {
        return ticks.chosen(stem, key);
    }
    let is_settled = |statement: &Statement| {
        (statement.force > Force::Stated || is_the_opening(statement))
            && !may_be_narrowed(*statement, key)
            && !statement.only_approves
    };
    if let Some(statement) = firm.filter(is_settled) {
        return statement.letters;
    }

    // In 甲是错误的，应选乙 the second option is what to do in its place.
    let may_name_a_remedy = firm.is_some_and(|statement| statement.only_approves || statement.force == Force::Stated);
    if stem.asks_for_the_wrong_option()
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

fn opens_with_a_bare_answer(reply: &str, key: &Key) -> bool {
    reply.lines().next().is_some_and(|line| shortcuts::is_bare(line.trim_end_matches(['。', ' ']), key))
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
        // After 首选甲, an unannounced 乙才是首选 may be a change of mind or be about another patient.
        let has_a_rival = !conclusion.is_led_up_to
            && weak.is_some_and(|weak| weak.end <= conclusion.start && weak.letters != Some(conclusion.letters));
        return if has_a_rival { None } else { Some(conclusion.letters) };
    }
    if stem.asks_for_the_wrong_option()
        && let Some(letters) = conclusion::only_one_called_wrong(reply, stem, key)
    {
        return Some(letters);
    }
    if let Some(letters) = uncued::closing(reply, key)
        && !ends_with_a_right_option(reply, stem, key)
    {
        return Some(letters);
    }
    if let Some(weak) = weak
        && weak.letters.is_some()
        && !wording::gives_up(&reply[weak.end..])
        && !ends_with_a_right_option(&reply[..weak.end], stem, key)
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
    if !stem.asks_for_the_wrong_option()
        && let Some(letters) = uncued::approved(reply, key)
    {
        return Some(letters);
    }
    affirmed::read(reply, stem, key).or_else(|| only_named::read(reply, stem, key))
}

/// Under a question that asks for the wrong option, 最常见的是甲 and 首选甲 tell of one that is right.
fn ends_with_a_right_option(text: &str, stem: &Stem, key: &Key) -> bool {
    if !stem.asks_for_the_wrong_option() {
        return false;
    }
    let judged = sentences::judged_in(wording::last_sentence(text.trim_end_matches(markup::is_closing)), stem, key);
    judged
        .last()
        .is_some_and(|one| one.stance == Stance::Right || !(one.mention.is_by_letter || one.stance.supports(stem)))
}
