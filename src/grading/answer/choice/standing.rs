//! Follows a reply's statements in turn, to find which of them stands in the end.

use super::cues::{Cue, cues_in};
use super::markup::{CONJUNCTIONS, is_closing};
use super::statement::{Force, Statement};
use super::{cued, uncued, wording};
use crate::domain::key::{Key, Letters};

/// Two boxes are side by side only if fewer bytes than this part them.
const SIDE_BY_SIDE: usize = 24;

/// The last of these stands for "Final" and "final".
const SUMMARY_WORDS: [&str; 3] = ["综上", "最终", "inal"];

/// `opening` is what the reply says before any cue.
pub fn last_standing(reply: &str, key: &Key, opening: Option<Statement>) -> Option<Statement> {
    let mut standing = opening;
    for cue in cues_in(reply) {
        let Some(new) = cued::statement(reply, cue, key) else { continue };
        standing = match standing {
            Some(old) => Some(weigh(old, new, reply, cue, key)),
            None => Some(new),
        };
    }
    let mut standing = standing?;
    if let Some(letters) = corrected_without_cue(&reply[standing.end..], key) {
        standing.letters = Some(letters);
    }
    Some(standing)
}

/// What stands once the `new` statement, at `cue`, has followed the `old` one.
fn weigh(old: Statement, new: Statement, reply: &str, cue: Cue, key: &Key) -> Statement {
    let old_end = old.end.min(cue.start);
    // The cue can itself be the word of correction, as 改为 is, and then the colon after it belongs to it.
    let through_colon = &reply[old_end..reply.ceil_char_boundary(cue.end + 1)];
    if !new.is_supposed && wording::corrects(wording::tail(through_colon)) {
        return Statement { force: old.force.max(new.force), ..new };
    }
    if adds_to(old, new, &reply[old_end..cue.start], key) {
        let letters = old.letters.zip(new.letters).map(|(old, new)| old.union(new));
        return Statement { letters, ..new };
    }
    let is_outweighed = new.force < old.force && !new.is_heading;
    if is_outweighed || repeats_a_part(old, new, key) { old } else { new }
}

/// Boxes side by side are one list. On a multiple-answer question so are those in separate paragraphs.
fn adds_to(old: Statement, new: Statement, between: &str, key: &Key) -> bool {
    if !old.may_repeat || !new.may_repeat || old.force != new.force {
        return false;
    }
    if new.force == Force::Sealed && only_joins(between) {
        return true;
    }
    let starts_a_summary = SUMMARY_WORDS.iter().any(|word| wording::tail(between).contains(word));
    key.multiple == Some(true) && !starts_a_summary
}

fn only_joins(between: &str) -> bool {
    let joins = |character| character != '\n' && (is_closing(character) || CONJUNCTIONS.contains(character));
    between.len() < SIDE_BY_SIDE && between.replace("and", "").chars().all(joins)
}

/// An explanation of ABD may go on to say 故选A.
fn repeats_a_part(old: Statement, new: Statement, key: &Key) -> bool {
    let (Some(whole), Some(part)) = (old.letters, new.letters) else { return false };
    key.multiple == Some(true)
        && new.may_repeat
        && !old.may_repeat
        && new.force < Force::Sealed
        && whole.union(part) == whole
}

/// Reads a correction such as 不对，……所以是B or "No, B is correct" in what follows the last statement.
fn corrected_without_cue(rest: &str, key: &Key) -> Option<Letters> {
    let rest = rest.trim_end_matches(is_closing);
    if rest.is_empty() || !wording::corrects(rest) {
        return None;
    }
    let sentence = wording::last_sentence(rest);
    let clause = wording::last_clause(sentence);
    if wording::is_negative(clause) {
        return None;
    }
    uncued::closing(sentence, key).or_else(|| uncued::approved(clause, key))
}
