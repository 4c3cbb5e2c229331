//! What becomes of a reply's last statement, where the words after it correct it, withdraw it or add to it.

use std::sync::LazyLock;

use regex::Regex;

use super::markup::is_closing;
use super::mentions::{self, Mention};
use super::sentences::{judged_in, sentences};
use super::stance::Stance;
use super::statement::{Force, Statement};
use super::stem::Stem;
use super::{affirmed, uncued, wording};
use crate::domain::key::{Key, Letters};
use crate::grading::answer::pattern::{any_of, pattern};

/// Second thoughts are sought in this many bytes after the statement.
const REACH: usize = 4000;

/// `rest` is all that follows the statement, in plain form.
pub fn applied_to(statement: Statement, rest: &str, stem: &Stem, key: &Key) -> Statement {
    let rest = rest.trim_end_matches(is_closing);
    if rest.is_empty() {
        return statement;
    }
    if let Some(letters) = corrected_in_the_last_sentence(rest, key) {
        return Statement { letters: Some(letters), ..statement };
    }
    let Some(stated) = statement.letters else { return statement };
    let rest = &rest[..rest.floor_char_boundary(REACH)];
    let letters = match amended(stated, rest, stem, key) {
        Some(letters) if letters == stated => reconsidered(stated, rest, stem, key),
        amended => amended,
    };
    if letters == Some(stated) {
        return statement;
    }
    // No weaker rule may bring back what the reply has given up.
    Statement { letters, force: statement.force.max(Force::Concluded), ..statement }
}

/// Reads a correction such as 不对，……所以是B or "No, B is correct".
fn corrected_in_the_last_sentence(rest: &str, key: &Key) -> Option<Letters> {
    if !wording::corrects(rest) {
        return None;
    }
    let sentence = wording::last_sentence(rest);
    let clause = wording::last_clause(sentence);
    if wording::is_negative(clause) || wording::supposes(sentence) || wording::adds(clause) {
        return None;
    }
    uncued::closing(sentence, key).or_else(|| uncued::approved(clause, key))
}

/// Follows 去掉C and D也是. This is `None` where no clear answer is left.
fn amended(stated: Letters, rest: &str, stem: &Stem, key: &Key) -> Option<Letters> {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[也亦还加补漏删]|[去剔排]除|去掉|不应?该?选|(?i-u:\b(?:also|too|well|add|remove|drop)\b)")
    });
    if !SIGN.is_match(rest) {
        return Some(stated);
    }
    let takes_several = key.multiple == Some(true) || stated.len() > 1;
    let mut letters = stated;
    // In C是大环内酯类，D也是 the second option shares the fate of the first.
    let mut follows_another_option = false;
    for sentence in sentences(rest).into_iter().filter(|sentence| !wording::supposes(sentence)) {
        for Mention { letters: named, is_by_letter, start, end } in mentions::all_in(sentence, key) {
            let before = wording::last_clause(&sentence[..start]).trim_matches(is_closing);
            let after = wording::first_clause(&sentence[end..]).trim_matches(is_closing);
            let is_said_to_fit =
                takes_several && after.starts_with('也') && affirmed::repeats_the_question(after, stem);
            if is_taken_out(before, after) || (is_by_letter && before == "排除" && after.is_empty()) {
                letters = letters.iter().filter(|&letter| !named.contains(letter)).collect();
            } else if (is_said_to_fit && !stem.asks_for_the_wrong_option())
                || (is_put_in(before, after) && (!follows_another_option || before.contains('选')))
            {
                if takes_several {
                    letters = letters.union(named);
                } else if is_by_letter && named != letters {
                    return None;
                }
            }
            follows_another_option = letters.union(named) != letters;
        }
    }
    if letters.is_empty() { None } else { Some(letters) }
}

fn is_taken_out(before: &str, after: &str) -> bool {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:^|[:以此故该应要需])(?:去掉|删[去掉除]|[去剔]除|不应?该?选择?)$|(?i-u:\b(?:remove|drop)$)")
    });
    static AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[应该要需]*(?:去掉|删[去掉除])|不应?该?选)$"));
    (BEFORE.is_match(before) && after.is_empty()) || AFTER.is_match(after)
}

fn is_put_in(before: &str, after: &str) -> bool {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"(?:[也亦还][应该要需得当]*(?:选择?|包括|加上)|(?:^|[外充:])还有|再加上?|加上|补上|补充:?|漏[了选掉]了?)$",
            r"(?i-u:\b(?:also(?: choose| select)?|add)$)",
        ])
    });
    static AFTER: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"^[也亦](?:是|算|属于|是?(?:对|正确)的?|符合(?:题意)?|[应该要需]*(?:入?选|选上)|是(?:正确)?答案)$",
            r"(?i-u:^(?:(?:is|are) also (?:correct|right)|(?:(?:is|are) (?:correct|right) )?(?:too|as well))$)",
        ])
    });
    ((BEFORE.is_match(before) && after.is_empty()) || AFTER.is_match(after)) && !wording::is_negative(before)
}

/// Reads what the reply settles on after it has paused, disagreed or owned up to a mistake.
fn reconsidered(stated: Letters, rest: &str, stem: &Stem, key: &Key) -> Option<Letters> {
    let is_withdrawn = wording::withdraws(rest);
    let Some(turn) = wording::start_of_second_thoughts(rest) else {
        return if is_withdrawn || prefers_another(stated, rest, stem, key) { None } else { Some(stated) };
    };
    let mut preferred = Vec::new();
    let mut is_in_doubt = is_withdrawn;
    for sentence in sentences(&rest[turn..]) {
        for one in judged_in(sentence, stem, key) {
            let is_another = stated.union(one.mention.letters) != stated;
            let ends_its_clause = wording::first_clause(&sentence[one.mention.end..]).chars().all(is_closing);
            let is_only_described = one.stance == Stance::Asserted && !ends_its_clause;
            let speaks_for_it = one.stance.supports(stem) && !is_only_described && !wording::supposes(sentence);
            let is_outright = one.stance != Stance::Asserted || is_withdrawn;
            if speaks_for_it && is_outright {
                preferred.push(one.mention.letters);
            }
            let is_rejected = one.stance == Stance::Wrong && wording::is_rejected(&sentence[one.mention.end..]);
            let is_faulted = one.stance == Stance::RuledOut || (is_rejected && !stem.asks_for_the_wrong_option());
            if (is_another && speaks_for_it) || (!is_another && is_faulted) {
                is_in_doubt = true;
            }
        }
    }
    preferred.dedup();
    let takes_several = key.multiple == Some(true) || stated.len() > 1;
    match preferred[..] {
        [letters] if letters == stated || (letters.len() == 1 && !takes_several) => Some(letters),
        _ if is_in_doubt => None,
        _ => Some(stated),
    }
}

/// This holds of 不过乙更合适, which may be a change of mind or a remark.
fn prefers_another(stated: Letters, rest: &str, stem: &Stem, key: &Key) -> bool {
    static CONTRAST: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[^\p{L}]*(?:不过|但|然而|可是|(?i-u:however|but)\b)"));
    let is_a_contrast = |sentence: &&str| CONTRAST.is_match(sentence) && !wording::supposes(sentence);
    let mut judged =
        sentences(rest).into_iter().filter(is_a_contrast).flat_map(|sentence| judged_in(sentence, stem, key));
    judged.any(|one| one.stance == Stance::Chosen && stated.union(one.mention.letters) != stated)
}
