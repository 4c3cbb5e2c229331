//! The usual forms of reply, which can be read without searching all of the text.

use super::letter_list::last_letter;
use super::markup;
use super::standing::last_standing;
use super::statement::{Force, Statement};
use super::stem::Stem;
use crate::domain::key::{Key, Letters};

/// Most replies end with their answer, and only this many bytes of them need searching.
const TAIL: usize = 160;

const ANSWER_HEADINGS: [&str; 4] = ["答案：", "答案:", "【答案】", "【答案】:"];

/// Whether the reply is one byte, or nothing but option letters.
pub fn is_bare(reply: &str, key: &Key) -> bool {
    let option_letters = 'A'..=last_letter(key);
    reply.len() == 1 || reply.chars().all(|character| option_letters.contains(&character))
}

/// Reads a reply of which [`is_bare`] holds.
pub fn bare_letters(reply: &str, key: &Key) -> Option<Letters> {
    // An option's text can be spelt with option letters, as CEA and AB are.
    if reply.len() > 1
        && key.multiple != Some(true)
        && let Some((letter, _)) = key.options.iter().find(|(_, text)| *text == reply)
    {
        return Some(Letters::default().with(letter));
    }
    let last = last_letter(key);
    let capitals = reply.chars().map(|character| character.to_ascii_uppercase());
    let letters: Letters = capitals.filter(|&letter| letter <= last).collect();
    if letters.is_empty() { None } else { Some(letters) }
}

/// Reads the endings that prompts ask for, such as `答案：B`.
pub fn plain_ending(reply: &str, key: &Key) -> Option<Letters> {
    // GAOKAO-Bench's prompts have the answer closed with a token.
    let reply = reply.strip_suffix("<eoa>").unwrap_or(reply).trim_end_matches(['。', ' ']);
    let option_letters = 'A'..=last_letter(key);
    let before = reply.trim_end_matches(|character| option_letters.contains(&character));
    let letters = &reply[before.len()..];
    let suits_the_question = letters.len() == 1 || (letters.len() > 1 && key.multiple == Some(true));
    if suits_the_question && announces_the_answer(before.trim_end_matches(' ')) {
        return Some(letters.chars().collect());
    }
    None
}

/// Whether the text ends with a heading that starts its sentence, or is nothing but 答案是 or the like.
fn announces_the_answer(text: &str) -> bool {
    let before_heading = ANSWER_HEADINGS.iter().find_map(|heading| text.strip_suffix(heading));
    before_heading.is_some_and(|before| before.is_empty() || before.ends_with(['\n', '。']))
        || matches!(text, "答案是" | "答案为" | "正确答案是" | "正确答案为")
}

/// The statement of the last sentences, if nothing before them could outweigh it or add to it.
pub fn settled_in_tail(reply: &str, stem: &Stem, key: &Key) -> Option<Statement> {
    let start = reply.floor_char_boundary(reply.len().checked_sub(TAIL)?);
    let (_, last_sentences) = reply[start..].split_once(['\n', '。'])?;
    let statement = last_standing(&markup::plain(last_sentences), stem, key, None)?;
    let may_be_one_of_several = statement.may_repeat && key.multiple == Some(true);
    let is_settled = statement.is_heading
        || (statement.force == Force::Concluded && !may_be_one_of_several && !may_hold_a_seal(reply));
    if is_settled { Some(statement) } else { None }
}

/// A box, a tag or a JSON field needs one of these brackets.
fn may_hold_a_seal(reply: &str) -> bool {
    memchr::memchr2(b'{', b'<', reply.as_bytes()).is_some()
}
