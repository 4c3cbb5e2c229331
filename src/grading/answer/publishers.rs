//! What each publisher's scorer makes of an answer, quirks included.

use std::sync::LazyLock;

use regex::Regex;

use super::parsed::Parsed;
use super::pattern::pattern;
use super::reading::Reading;
use super::{prediction, promptcblue};
use crate::domain::key::Key;
use crate::domain::task::{Parser, Scorer};

/// These are the only cues that CMB's script knows, as in 答案是B and 正确选项：B.
static CMB_CUE: LazyLock<Regex> = LazyLock::new(|| pattern("(?:答案|正确选项)(?:是|：|为|应该是|应该为)"));

/// `raw` still has its thinking, which no publisher's script removes. `own` is our reading of it. The result is `None`
/// if the task has no publisher's scorer.
pub fn official_reply(reading: Reading, raw: &str, own: &Parsed) -> Option<Parsed> {
    let parsed = match reading.task.official.as_ref()?.scorer {
        Scorer::Plain => own.clone(),
        Scorer::Cmb => Parsed::Label(cmb_letters(raw, reading.key)),
        Scorer::Cmexam => Parsed::Label(cmexam_letters(raw, reading.key)),
        Scorer::Promptcblue => promptcblue::read(reading, raw),
    };
    Some(or_default_label(reading, parsed))
}

/// Like [`official_reply`], for a prediction that is already in the benchmark's own form.
pub fn official_prediction(reading: Reading, text: &str, own: &Parsed) -> Option<Parsed> {
    let parsed = match reading.task.official.as_ref()?.scorer {
        Scorer::Plain => own.clone(),
        Scorer::Cmb | Scorer::Cmexam => Parsed::Label(text.to_owned()),
        Scorer::Promptcblue => prediction::as_it_stands(reading, text),
    };
    Some(or_default_label(reading, parsed))
}

fn or_default_label(reading: Reading, parsed: Parsed) -> Parsed {
    if parsed == Parsed::Nothing
        && reading.parser == Parser::Label
        && let Some(label) = reading.default_label()
    {
        return Parsed::Label(label.to_owned());
    }
    parsed
}

/// A corrupt key stays as it is, so that nothing matches it.
pub fn official_gold(reading: Reading, own: Option<&Parsed>) -> Option<Parsed> {
    match reading.task.scorer()? {
        Scorer::Plain => own.cloned(),
        Scorer::Cmb | Scorer::Cmexam => reading.key.gold.clone().map(Parsed::Label),
        Scorer::Promptcblue if own.is_none() => None,
        Scorer::Promptcblue => Some(promptcblue::read(reading, reading.key.gold.as_deref()?)),
    }
}

/// Takes every capital from A to G between the first cue and the next full stop, or in the whole reply if it has no
/// cue. Of a single answer it keeps the first.
fn cmb_letters(reply: &str, key: &Key) -> String {
    let searched = match CMB_CUE.find(reply) {
        Some(cue) => reply[cue.end()..].split(['。', '.']).next().unwrap_or_default(),
        None => reply,
    };
    let letters = searched.bytes().filter(|byte| (b'A'..=b'G').contains(byte)).map(char::from);
    if key.multiple == Some(true) { letters.collect() } else { letters.take(1).collect() }
}

/// Takes every option whose letter or first word is anywhere in the reply, or in its first line if it has an
/// explanation.
fn cmexam_letters(reply: &str, key: &Key) -> String {
    let searched = if reply.contains("解释") { reply.lines().next().unwrap_or_default() } else { reply };
    let mut letters = String::new();
    for (letter, text) in key.options.iter() {
        if searched.contains(letter) || text.split_whitespace().next().is_some_and(|word| searched.contains(word)) {
            letters.push(letter);
        }
    }
    letters
}
