//! Reads the marks that textbook explanations put after each option, as in 甲(C对) and 乙(AB错).

use std::sync::LazyLock;

use regex::Regex;

use super::letter_list::last_letter;
use super::stem::Stem;
use crate::domain::key::{Key, Letters};
use crate::grading::answer::pattern::pattern;

/// A bracket that starts with a mark. It can hold several, and a remark.
static BRACKET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\((?:[A-J][、,]?){1,10}项?均?(?:对|错|正确)[^()]{0,40}\)"));

static MARK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?<letters>(?:[A-J][、,]?){1,10})项?均?(?<verdict>对|错误?|正确)(?<is_the_answer>,?为?本题的?(?:正确)?答案)?",
    )
});

#[derive(Default)]
struct Marks {
    right: Letters,
    wrong: Letters,
    /// These have the remark 为本题正确答案.
    answers: Letters,
}

pub fn are_in(reply: &str) -> bool {
    BRACKET.is_match(reply)
}

pub fn chosen(reply: &str, stem: &Stem, key: &Key) -> Option<Letters> {
    let Marks { right, wrong, answers } = marks_in(reply, key);
    let chosen = if !answers.is_empty() {
        answers
    } else if right.iter().any(|letter| wrong.contains(letter)) {
        return None;
    } else if !stem.asks_for_the_wrong_option() {
        right
    } else if key.multiple == Some(true) {
        // Writers differ on whether 对 then marks a true statement or an answer.
        return None;
    } else if wrong.len() == 1 && right.len() != 1 {
        wrong
    } else if wrong.len() > 1 {
        right
    } else {
        return None;
    };
    let suits_the_question = chosen.len() == 1 || (chosen.len() > 1 && key.multiple != Some(false));
    if suits_the_question { Some(chosen) } else { None }
}

fn marks_in(reply: &str, key: &Key) -> Marks {
    let mut marks = Marks::default();
    let last = last_letter(key);
    for bracket in BRACKET.find_iter(reply) {
        for mark in MARK.captures_iter(bracket.as_str()) {
            let letters: Letters = mark["letters"].chars().filter(|&letter| letter <= last).collect();
            if mark.name("is_the_answer").is_some() {
                marks.answers = marks.answers.union(letters);
            } else if mark["verdict"].starts_with('错') {
                marks.wrong = marks.wrong.union(letters);
            } else {
                marks.right = marks.right.union(letters);
            }
        }
    }
    marks
}
