//! Reads several options of which a reply says what the question asks, as in 甲、乙和丁属于某类.

use std::sync::LazyLock;

use regex::Regex;

use super::markup::is_closing;
use super::sentences::{judged_in, sentences};
use super::stance::Stance;
use super::stem::Stem;
use super::wording;
use crate::domain::key::{Key, Letters};
use crate::grading::answer::pattern::pattern;

/// A reply of more bytes is an explanation, which may add to the list in words that no rule knows.
const LONGEST_REPLY: usize = 1000;

/// Fewer of the question's characters can be met by chance.
const SHORTEST_ECHO: usize = 3;

/// `reply` must be in plain form. Any option outside the list has to be rejected.
pub fn read(reply: &str, stem: &Stem, key: &Key) -> Option<Letters> {
    if key.multiple == Some(false) || stem.asks_for_the_wrong_option() || reply.len() > LONGEST_REPLY {
        return None;
    }
    let mut affirmed = Letters::default();
    for sentence in sentences(reply) {
        for one in judged_in(sentence, stem, key) {
            let lead = wording::last_clause(&sentence[..one.mention.start]);
            let is_a_statement = wording::concludes(lead) && !wording::supposes(sentence) && !sentence.ends_with('?');
            if is_a_statement && repeats_the_question(wording::first_clause(&sentence[one.mention.end..]), stem) {
                affirmed = affirmed.union(one.mention.letters);
            } else if !matches!(one.stance, Stance::Wrong | Stance::RuledOut) {
                return None;
            }
        }
    }
    if affirmed.len() > 1 { Some(affirmed) } else { None }
}

pub fn repeats_the_question(predicate: &str, stem: &Stem) -> bool {
    static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[均都也]?(?:属于?|是|为|可以?|能)"));
    let Some(link) = LINK.find(predicate) else { return false };
    let said = predicate[link.end()..].trim_matches(is_closing);
    let said = said.strip_suffix("药物").unwrap_or(said);
    said.chars().count() >= SHORTEST_ECHO && stem.has(said)
}
