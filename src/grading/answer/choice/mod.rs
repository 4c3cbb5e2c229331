//! Finds the options that a reply chooses. It goes by what the reply says, and never by any capital letter.
//!
//! In order: the statement that stands once the reply has said and corrected all it does; letters that it closes with;
//! a weak cue; letters that it calls correct; and an option's text, if it is the only one named.

mod cues;
mod letter_list;
mod lines;
mod markup;
mod option_text;
mod uncued;
mod wording;

use cues::{Force, Statement};

use crate::domain::key::{Key, Letters};

/// Most replies end with their answer, and only this many bytes of them need searching.
const TAIL: usize = 160;

pub fn read(reply: &str, key: &Key, is_cut_off: bool) -> Option<Letters> {
    let last = last_letter(key);
    if reply.len() == 1 || reply.chars().all(|c| ('A'..=last).contains(&c)) {
        // An option's text can be spelt with option letters, as CEA and AB are.
        let by_text =
            key.options.iter().find(|(_, text)| reply.len() > 1 && key.multiple != Some(true) && *text == reply);
        let letters = by_text.map_or_else(
            || reply.to_ascii_uppercase().chars().filter(|&c| c <= last).collect(),
            |it| Letters::default().with(it.0),
        );
        return Some(letters).filter(|letters| !letters.is_empty()).or_else(|| option_text::named(reply, key));
    }
    if let Some(letters) = plain_ending(reply, key) {
        return Some(letters);
    }
    if let Some(statement) = settled_in_tail(reply, key) {
        return statement.letters;
    }
    let reply = &markup::plain(reply);
    match cues::standing(reply, key, uncued::opening(reply, key, is_cut_off)) {
        Some(statement) if statement.force > Force::Weak => statement.letters,
        // A reply that broke off in mid-thought has weighed options, and chosen none.
        _ if is_cut_off => None,
        weak => uncued::closing(reply, key)
            .or_else(|| weak.filter(|it| !wording::gives_up(&reply[it.end..]))?.letters)
            .or_else(|| uncued::approved(reply, key))
            .or_else(|| option_text::named(reply, key)),
    }
}

/// A key alone gives no options, and CMB's go up to F.
fn last_letter(key: &Key) -> char {
    key.options.iter().last().map_or('F', |(letter, _)| letter)
}

/// The endings that prompts ask for, such as `答案：B`, which are worth reading without any search.
fn plain_ending(reply: &str, key: &Key) -> Option<Letters> {
    // GAOKAO-Bench's prompts have the answer closed with a token.
    let (reply, last) = (reply.strip_suffix("<eoa>").unwrap_or(reply).trim_end_matches(['。', ' ']), last_letter(key));
    let before = reply.trim_end_matches(|c| ('A'..=last).contains(&c));
    let (run, before) = (&reply[before.len()..], before.trim_end_matches(' '));
    let heading = ["答案：", "答案:", "【答案】", "【答案】:"].iter().find_map(|cue| before.strip_suffix(cue));
    let is_announced = heading.is_some_and(|lead| lead.is_empty() || lead.ends_with(['\n', '。']))
        || matches!(before.strip_prefix("正确").unwrap_or(before), "答案是" | "答案为");
    let is_plain = run.len() == 1 || (run.len() > 1 && key.multiple == Some(true));
    (is_announced && is_plain).then(|| run.chars().collect())
}

/// The statement of the last sentences, if nothing before them could outweigh it or add to it.
fn settled_in_tail(reply: &str, key: &Key) -> Option<Statement> {
    let from = reply.floor_char_boundary(reply.len().checked_sub(TAIL)?);
    let (_, tail) = reply[from..].split_once(['\n', '。'])?;
    let is_unsealed = || memchr::memchr2(b'{', b'<', reply.as_bytes()).is_none();
    cues::standing(&markup::plain(tail), key, None).filter(|it| {
        it.is_heading
            || (it.force == Force::Concluded && !(it.may_repeat && key.multiple == Some(true)) && is_unsealed())
    })
}

#[cfg(test)]
mod tests;
