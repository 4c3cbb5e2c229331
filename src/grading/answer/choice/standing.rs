//! Follows a reply's statements in turn, to find which of them stands in the end.

use super::cues::{Cue, cues_in};
use super::markup::{CONJUNCTIONS, is_closing};
use super::statement::{Force, Statement};
use super::stem::Stem;
use super::{afterthought, cued, wording};
use crate::domain::key::Key;

/// Two boxes are side by side only if fewer bytes than this part them.
const SIDE_BY_SIDE: usize = 24;

/// The last of these stands for "Final" and "final".
const SUMMARY_WORDS: [&str; 3] = ["综上", "最终", "inal"];

/// `opening` is what the reply says before any cue.
pub fn last_standing(reply: &str, stem: &Stem, key: &Key, opening: Option<Statement>) -> Option<Statement> {
    let mut standing = opening;
    for cue in cues_in(reply) {
        let Some(new) = cued::statement(reply, cue, key) else { continue };
        standing = match standing {
            Some(old) => Some(weigh(old, new, reply, cue, key)),
            None => Some(new),
        };
    }
    let standing = standing?;
    Some(afterthought::applied_to(standing, &reply[standing.end..], stem, key))
}

/// What stands once the `new` statement, at `cue`, has followed the `old` one.
fn weigh(old: Statement, new: Statement, reply: &str, cue: Cue, key: &Key) -> Statement {
    let old_end = old.end.min(cue.start);
    // The cue can itself be the word of correction, as 改为 is, and then the colon after it belongs to it.
    let through_colon = &reply[old_end..reply.ceil_char_boundary(cue.end + 1)];
    if !new.is_supposed && wording::corrects(wording::tail(through_colon)) {
        return Statement { force: old.force.max(new.force), ..new };
    }
    if new.is_additional || adds_to(old, new, &reply[old_end..cue.start], key) {
        let letters = old.letters.zip(new.letters).map(|(old, new)| old.union(new));
        return Statement { letters, force: old.force.max(new.force), ..new };
    }
    let is_outweighed = new.force < old.force && !new.is_heading;
    let is_a_digression = new.is_about_another_case && old.force >= Force::Concluded && new.force < Force::Sealed;
    if is_outweighed || is_a_digression || repeats_a_part(old, new, key) {
        return old;
    }
    // Of 首选甲 and 儿童可选乙, both said in passing, either may be the answer.
    let are_rivals = new.force < Force::Concluded && old.letters != new.letters && !new.is_heading;
    if are_rivals { Statement { letters: None, ..new } } else { new }
}

/// Boxes side by side are one list. On a multiple-answer question so are those in separate paragraphs.
fn adds_to(old: Statement, new: Statement, between: &str, key: &Key) -> bool {
    let is_alike = |force| (old.force == force) == (new.force == force);
    let are_comparable = is_alike(Force::Sealed) && (is_alike(Force::Weak) || !between.contains(['。', '\n']));
    if !old.may_repeat || !new.may_repeat || !are_comparable {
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
