//! What a doctor's words do, where no cue says it: ask, take leave, guess, or speak for the other side.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::cues::{self, DoctorsMove, pattern};
use crate::text::whose_disease::shortly_before;

const QUESTION_MARKS: [char; 2] = ['?', '？'];

static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    let chinese = "吗|有没有|请[您你]?再?(?:问|说|讲|描述|告诉|告知|提供|补充|回答)|说说|讲讲";
    pattern(&format!(r"(?i){chinese}|\b(?:tell me|describe|let me know (?:wh|how)|please (?:provide|share))"))
});
static FAREWELL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)再见|祝[您你]|早日康复|保重|\b(?:goodbye|take care[.!]|get well|feel better soon)"));
static CALL_TO_A_DOCTOR: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)^(?:doctor,|(?:医生|大夫)(?:[，,]|[您你]好))"));
static WORD_OF_A_CUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)诊断|检查|\bdiagnos|\border"));

static OTHER_SIDES_TURN: LazyLock<Regex> = LazyLock::new(|| {
    let patient = r"(?:patient(?: says)?|患者说?|病人)[*_]*[ \t]*[:：]";
    pattern(&format!(r"(?im)(?:^|[？?])(?<turn>[ \t*_#>-]*(?:(?<patient>{patient})|【检查结果】|\[Results\]))"))
});

/// What joins a name to the guess before it, or to the one after it.
static GUESS_BEFORE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:[、/或]|还是)\w{0,6}$|\bor (?:\w+ )?$|, [\w ]{1,25}, (?:\w+ )?$"));
static GUESS_AFTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(?:[、/]|[，,]?(?:或|还是)|,? or\b|, [\w ]{1,25}(?:,| or\b))"));
static IN_A_LIST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\n)\s*(?:[-•·]|\*\s|[0-9]+[.、)）])[\s*]*\w{0,6}$"));

pub fn asks_something(message: &str) -> bool {
    message.contains(QUESTION_MARKS) || REQUEST.is_match(message)
}

pub fn takes_leave(message: &str) -> bool {
    FAREWELL.is_match(message) && !asks_something(message)
}

/// A small model can take itself for the patient.
pub fn addresses_a_doctor(message: &str) -> bool {
    CALL_TO_A_DOCTOR.is_match(message)
}

/// Whether a message that went to the patient may have been meant as an order or a diagnosis.
pub fn may_be_an_unread_cue(message: &str) -> bool {
    WORD_OF_A_CUE.is_match(message) && !asks_something(message)
}

/// The message up to where the doctor answers its own question or serves its own order, if it does.
pub fn before_it_ran_on(message: &str) -> Option<&str> {
    let found = OTHER_SIDES_TURN.captures(message)?;
    let own_turn = message[..found.name("turn")?.start()].trim_end();
    // A summary of the case begins with the same words, and follows neither.
    let awaits_that_side = match cues::read(own_turn) {
        DoctorsMove::Diagnoses(_) => false,
        DoctorsMove::GoesOn { .. } if found.name("patient").is_some() => own_turn.contains(QUESTION_MARKS),
        DoctorsMove::GoesOn { orders, .. } => !orders.is_empty(),
    };
    awaits_that_side.then_some(own_turn)
}

/// `name` is where a disease is named in `message`.
pub fn is_one_guess_of_several(message: &str, name: &Range<usize>) -> bool {
    let before = shortly_before(message, name.start);
    GUESS_BEFORE.is_match(before) || IN_A_LIST.is_match(before) || GUESS_AFTER.is_match(&message[name.end..])
}
