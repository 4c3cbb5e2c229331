//! The last resort: the one option whose text a reply gives.

use std::sync::LazyLock;

use regex::Regex;

use super::markup::{is_closing, unbulleted};
use super::sentences::{judged_in, sentences};
use super::stance::Stance;
use super::stem::Stem;
use super::{mentions, option_text, wording};
use crate::domain::key::{Key, Letters};
use crate::grading::answer::pattern::any_of;

const MOST_SENTENCES_OF_A_SHORT_REPLY: usize = 2;

/// What a long reply says of the option is sought in this many bytes at its start.
const REACH: usize = 8000;

/// `reply` must be in plain form.
pub fn read(reply: &str, stem: &Stem, key: &Key) -> Option<Letters> {
    let letters = option_text::named(reply, key)?;
    if wording::withdraws(reply) || (stem.asks_for_the_wrong_option() && may_be_a_right_one(letters, reply, key)) {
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

/// A reply often has one option's text in passing, and its answer in other words.
fn is_put_forward(letters: Letters, reply: &str, stem: &Stem, key: &Key) -> bool {
    let beginning = unbulleted(wording::head(reply)).trim_start_matches(is_closing);
    if let Some(list) = option_text::listed(beginning, key)
        && list.rest.chars().next().is_none_or(is_closing)
        && !(stem.asks_for_the_wrong_option() && list.rest.starts_with(',') && !wording::is_negative(list.rest))
    {
        return true;
    }
    let mut sentences = sentences(&reply[..reply.floor_char_boundary(REACH)]);
    sentences.retain(|sentence| sentence.contains(char::is_alphanumeric));
    // The options' texts can be all there is, a line each.
    if sentences.iter().all(|sentence| is_only_options(sentence, key)) {
        return true;
    }
    // The other right options may be there by other names.
    if key.multiple == Some(true) {
        return false;
    }
    let is_short = sentences.len() <= MOST_SENTENCES_OF_A_SHORT_REPLY && !mentions_others(letters, reply, key);

    let mut has_answered_otherwise = false;
    for (position, sentence) in sentences.iter().enumerate() {
        let judged = judged_in(sentence, stem, key);
        for one in judged.iter().filter(|one| one.mention.letters == letters) {
            let (before, after) = (&sentence[..one.mention.start], &sentence[one.mention.end..]);
            let earlier_clauses = &before[..before.len() - wording::last_clause(before).len()];
            let has_a_rival = has_answered_otherwise || names_an_answer(earlier_clauses);
            let is_the_topic = is_short
                && position == 0
                && wording::concludes(earlier_clauses)
                && one.stance == Stance::Named
                && !stem.asks_for_the_wrong_option()
                && !names_an_answer(after);
            let is_offered = (one.stance.supports(stem) || is_the_topic) && !wording::supposes(before);
            if one.stance == Stance::Chosen || (is_offered && !has_a_rival) {
                return true;
            }
        }
        has_answered_otherwise |= judged.is_empty() && names_an_answer(sentence);
    }
    false
}

fn is_only_options(sentence: &str, key: &Key) -> bool {
    let text = unbulleted(sentence).trim_start_matches(is_closing);
    option_text::listed(text, key).is_some_and(|list| list.rest.chars().all(is_closing))
}

/// Whether the text gives something as the answer, which can be an option by another name, as in 诊断为AMI.
fn names_an_answer(text: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"(?:诊断[为是]|患者是|考虑为?|首选|最可能[为是]|答案[为是:]|[应宜](?:立即|首先)?(?:[使选]用|给予))[^到,。:]",
            r"(?i-u:\b(?:diagnosis|answer|of choice|most likely) is\b)",
        ])
    });
    RULE.is_match(text)
}
