//! The last resort: the one option whose text a reply gives.

use super::markup::{is_closing, unbulleted};
use super::sentences::{Judged, judged_in, sentences};
use super::stem::Stem;
use super::{mentions, option_text, wording};
use crate::domain::key::{Key, Letters};

const MOST_SENTENCES_OF_A_SHORT_REPLY: usize = 2;

/// What a long reply says of the option is sought in this many bytes at its start.
const REACH: usize = 8000;

/// `reply` must be in plain form.
pub fn read(reply: &str, stem: &Stem, key: &Key) -> Option<Letters> {
    let letters = option_text::named(reply, key)?;
    if stem.asks_for_the_wrong_option && may_be_a_right_one(letters, reply, key) {
        return None;
    }
    if is_put_forward(letters, reply, stem, key) { Some(letters) } else { None }
}

/// A reply may call the option right, or name it beside the one that it finds fault with.
fn may_be_a_right_one(letters: Letters, reply: &str, key: &Key) -> bool {
    wording::holds_approval(reply) || mentions_others(letters, reply, key)
}

fn mentions_others(letters: Letters, reply: &str, key: &Key) -> bool {
    mentions::all_in(reply, key).iter().any(|mention| letters.union(mention.letters) != letters)
}

/// A long explanation often has one option's text in passing, and its answer in other words.
fn is_put_forward(letters: Letters, reply: &str, stem: &Stem, key: &Key) -> bool {
    let mut sentences = sentences(&reply[..reply.floor_char_boundary(REACH)]);
    sentences.retain(|sentence| sentence.contains(char::is_alphanumeric));
    let beginning = unbulleted(wording::head(reply)).trim_start_matches(is_closing);
    let starts_with_it = option_text::listed(beginning, key).is_some_and(|list| list.rest.starts_with(is_closing));
    let is_offered = |one: Judged| one.mention.letters == letters && one.stance.supports(stem);
    (sentences.len() <= MOST_SENTENCES_OF_A_SHORT_REPLY && !mentions_others(letters, reply, key))
        || starts_with_it
        || sentences.iter().any(|sentence| judged_in(sentence, stem, key).into_iter().any(is_offered))
}
