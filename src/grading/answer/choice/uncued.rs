//! Letters that no cue announces: those that a reply opens or closes with, or calls correct.

use std::sync::LazyLock;

use regex::Regex;

use super::letter_list::{self, LetterList};
use super::lines::{self, ListStart, Listing};
use super::markup::{is_closing, is_wrapping, unbulleted};
use super::prefix::strip_word;
use super::statement::{Force, Statement};
use super::{option_text, wording};
use crate::domain::key::{Key, Letters};
use crate::grading::answer::pattern::any_of;
use crate::grading::answer::reading::ReplyEnd;
use crate::text::characters::is_han;

/// These may stand before the subject of a clause, in this order.
const LEAD_INS: [&str; 16] = [
    "综上所述",
    "综上",
    "所以",
    "因此",
    "故",
    "但",
    "我认为",
    "只有",
    "其中",
    "so ",
    "thus ",
    "therefore ",
    "but ",
    "i think ",
    "actually ",
    "only ",
];

const WORDS_FOR_IS: [&str; 5] = ["是", "为", "即", " is ", ":"];
const RULING_OUT: [&str; 5] = ["排除", "Wrong", "wrong", "Incorrect", "incorrect"];

/// Reads letters at the very start, unless they only begin a walk through the options.
pub fn opening(reply: &str, key: &Key, end: ReplyEnd) -> Option<Statement> {
    let list = match lines::read(reply, key, ListStart::OwnLine)? {
        Listing::Inline(list) => list,
        // A list that broke off may have been about to go through the other options too.
        Listing::Several(_) if end == ReplyEnd::CutOff => return None,
        Listing::Several(letters) => return Some(Statement::uncued(letters, Force::Weak, 0)),
        Listing::Walk => return None,
    };
    let force = if fills_the_first_line(reply, list) {
        Force::Concluded
    } else if is_an_answer_with_remarks(reply, list, key, end) {
        Force::Stated
    } else {
        return None;
    };
    Some(Statement::uncued(list.letters, force, reply.len() - list.rest.len()))
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn fills_the_first_line(reply: &str, list: LetterList) -> bool {
    let is_of_a_bare_list =
        |character: char| character.is_ascii_alphabetic() || is_closing(character) || character == '、';
    list.rest.chars().all(is_closing)
        || (first_line(reply).chars().all(is_of_a_bare_list) && first_line(list.rest).chars().all(is_closing))
}

/// This holds of `B，因为有盗汗` and `B 低热是其特点`, but not of `A. 肺炎：不符合`.
fn is_an_answer_with_remarks(reply: &str, list: LetterList, key: &Key, end: ReplyEnd) -> bool {
    if wording::starts_a_reason(list.rest.trim_start_matches(is_closing)) {
        return true;
    }
    let rest_of_line = first_line(list.rest);
    let is_unfinished = end == ReplyEnd::CutOff || (rest_of_line.contains(':') && !reply.ends_with(is_closing));
    let may_be_a_walk = is_unfinished && list.letters == Letters::default().with('A');
    stands_apart(list.letters, rest_of_line)
        && !may_be_a_walk
        && !begins_a_longer_subject(rest_of_line, key)
        && !is_judged_against(rest_of_line, key)
        && !goes_on_to_other_options(list, key)
}

/// Whether the letters are no part of the sentence that follows them.
fn stands_apart(letters: Letters, rest_of_line: &str) -> bool {
    let is_a_mark = |character| is_closing(character) || matches!(character, '、' | ':');
    if rest_of_line.is_empty() || rest_of_line.trim_start().starts_with(is_a_mark) {
        return true;
    }
    let next = rest_of_line.trim_start_matches(is_wrapping);
    let is_spaced = letters.len() == 1 && rest_of_line.starts_with(' ') && next.starts_with(is_han);
    is_spaced && !next.starts_with(['是', '的', '和', '与', '不'])
}

/// This holds after the A of A,B,C都是常见表现, but not of A,B项错误.
fn begins_a_longer_subject(rest_of_line: &str, key: &Key) -> bool {
    let others = rest_of_line.strip_prefix(',').and_then(|next| letter_list::read(next, key));
    others.is_some_and(|others| !wording::is_negative(wording::first_clause(others.rest)))
}

fn is_judged_against(rest_of_line: &str, key: &Key) -> bool {
    let next = rest_of_line.trim_start_matches(is_wrapping);
    // In ABD(C、E错误) the verdict is on other options.
    let is_about_others = rest_of_line.trim_start().starts_with('(') && letter_list::read(next, key).is_some();
    let is_rejected = !is_about_others && wording::holds_rejection(wording::first_clause(rest_of_line));
    is_rejected || wording::is_questioned(next)
}

fn goes_on_to_other_options(list: LetterList, key: &Key) -> bool {
    let later_sentences = list.rest.split(['\n', ';', '。']).skip(1).map(unbulleted);
    later_sentences.filter_map(|sentence| letter_list::read(sentence, key)).any(|other| other.letters != list.letters)
}

/// Reads letters that are the whole last line, or that end the last sentence after "is" or after 综上 and a comma.
pub fn closing(reply: &str, key: &Key) -> Option<Letters> {
    let mut lines_from_the_end = reply.lines().rev();
    let last_line = lines_from_the_end.next()?;
    for word in WORDS_FOR_IS {
        if let Some((before, after)) = last_line.rsplit_once(word)
            && is_asserted(before)
            && let Some(letters) = only_letters(after, key)
        {
            return Some(letters);
        }
    }
    if let Some((before, after)) = last_line.rsplit_once(',')
        && wording::is_led_up_to(wording::last_sentence(before))
        && let Some(letters) = only_letters(after, key)
    {
        return Some(letters);
    }
    if let Some(letters) = settled_for(last_line, key) {
        return Some(letters);
    }
    let line_above = lines_from_the_end.next();
    let ends_a_list_of_options = line_above.is_some_and(|line| letter_list::read(unbulleted(line), key).is_some());
    if ends_a_list_of_options { None } else { only_letters(unbulleted(last_line), key) }
}

/// Reads a last clause such as 还是B吧 or 只剩下B.
fn settled_for(line: &str, key: &Key) -> Option<Letters> {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"^(?:那么?|所以|因此|故|我|最[后终]|想了?想)*(?:还是|就)选?(?<choice>.+)吧$",
            r"^(?:那么?|所以|因此|故|最[后终]|.*排除.*后)?就?[只仅]?(?:剩|余下)[下余]?的?(?:只有|就?是)?(?<left>.+?)了?$",
            r"^ ?(?i-u:(?:which |that |this )?leav(?:es|ing) (?:only )?)(?<english>.+)$",
        ])
    });
    let sentence = wording::last_sentence(line.trim_end_matches(is_closing));
    if wording::supposes(sentence) || wording::doubts(sentence) {
        return None;
    }
    let named = RULE.captures(wording::last_clause(sentence))?.iter().skip(1).flatten().next()?.as_str();
    let list = letter_list::read(named, key).or_else(|| option_text::listed(named, key))?;
    let suits_the_question = list.letters.len() == 1 || key.multiple == Some(true);
    if suits_the_question && list.rest.chars().all(is_closing) { Some(list.letters) } else { None }
}

/// Whether the words before an "is" leave it a plain assertion. 不是 and 还是 are none.
fn is_asserted(before: &str) -> bool {
    let clause = wording::last_clause(before);
    let is_ruled_out = RULING_OUT.iter().any(|word| clause.contains(word));
    let sentence = wording::after_last(wording::last_sentence(before), &["所以", "因此", "故"]);
    let is_open = wording::doubts(clause) || wording::supposes(sentence);
    let is_beside_the_answer = wording::distances(clause) || wording::adds(clause);
    !is_ruled_out && !before.ends_with(['不', '还']) && !is_open && !is_beside_the_answer
}

fn only_letters(text: &str, key: &Key) -> Option<Letters> {
    let list = letter_list::read(text, key)?;
    if list.rest.chars().all(is_closing) { Some(list.letters) } else { None }
}

/// Reads letters that are called correct. On a single-answer question only one such statement counts, since the
/// question may have asked for the wrong one.
pub fn approved(reply: &str, key: &Key) -> Option<Letters> {
    let mut approved = Vec::new();
    let sentences = reply.split(['\n', '。', ';']).filter(|sentence| !wording::supposes(sentence));
    for clause in sentences.flat_map(|sentence| sentence.split([',', ':'])) {
        if let Some(list) = letter_list::read(without_lead_ins(clause), key)
            && wording::is_approved(list.rest)
        {
            approved.push(list.letters);
        }
    }
    // 这也是正确的 approves an option without naming it.
    if reply.matches("是正确的").count() > approved.len() {
        return None;
    }
    approved.dedup();
    if approved.len() > 1 && key.multiple != Some(true) {
        return None;
    }
    approved.into_iter().reduce(Letters::union)
}

/// Reads the letters of B为正确答案 or "B is the answer", given the clause up to the noun.
pub fn called_the_answer(clause: &str, key: &Key) -> Option<Letters> {
    let list = letter_list::read(without_lead_ins(clause), key)?;
    let verb = list.rest.trim_matches(is_wrapping).trim_start_matches(['才', '就', '即', '均', '都', '应']);
    match verb {
        "是" | "为" | "是本题" | "为本题" | "is the" | "are the" => Some(list.letters),
        _ => None,
    }
}

fn without_lead_ins(clause: &str) -> &str {
    let mut rest = unbulleted(clause);
    for word in LEAD_INS {
        rest = strip_word(rest, word).unwrap_or(rest);
    }
    rest
}
