//! Tells a list of diagnoses, right or wrong, from a reply that names none.
//!
//! A case keeps only the standard terms that were offered to it, so any other term is known by its look.

use std::sync::LazyLock;

use regex::Regex;

use crate::grading::answer::instance::Instance;
use crate::grading::answer::pattern::{any_of, pattern};
use crate::grading::answer::reading::Reading;
use crate::text::characters::is_han;

/// The longest terms of ICD-10 have about 200 bytes.
const LONGEST_TERM: usize = 300;

/// These belong to talk, and not to the name of a disease.
static TALK: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"[…?？!！]|\.\.\.|[你您唔嗯啊哦呀]|[呃吧吗呢嘛]$|(?:^|[^自])我",
        r"抱歉|对不起|谢谢|(?:^|[，,])请|^好的|不知道|不清楚|无法(?:回答|判断|确定|给出|提供|识别)",
    ])
});

/// Most names of diseases, findings and states have one of these.
static CLINICAL_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "[病炎癌瘤症征伤痛疾毒肿疡疹疝癣疮瘘瘫痫血孕娠胎产术]|障碍|异常|不全|不良|不足|感染|骨折|畸形|狭窄|梗|结[石核节]|衰竭|息肉",
    )
});

pub fn has_a_term(reading: Reading, lines: &[Instance]) -> bool {
    lines.iter().any(|line| is_a_term(reading, &line.parts[0]))
}

fn is_a_term(reading: Reading, text: &str) -> bool {
    let offered = &reading.key.choices;
    // The data's own answers include terms that the list lacks.
    let is_in_the_key = reading.key.gold.as_deref().is_some_and(|gold| gold.split("##").any(|term| term == text));
    if is_in_the_key || offered.iter().any(|term| term == text) {
        return true;
    }
    if text.len() > LONGEST_TERM || !text.contains(is_han) || TALK.is_match(text) {
        return false;
    }
    offered.is_empty()
        || CLINICAL_WORD.is_match(text)
        || shares_a_word(text, reading.case.question())
        || offered.iter().any(|term| shares_a_word(text, term))
}

/// A word is taken to be two Chinese characters in a row.
fn shares_a_word(text: &str, other: &str) -> bool {
    let mut pairs = text.chars().zip(text.chars().skip(1));
    pairs.any(|(first, second)| is_han(first) && is_han(second) && other.contains(&String::from_iter([first, second])))
}
