//! Letters that no cue announces: those that a reply opens or closes with, or calls correct.

use super::cues::{Force, Statement};
use super::letter_list::{self, strip_word};
use super::lines::{self, Listed};
use super::markup::{is_closing, is_wrapping, unbulleted};
use super::wording;
use crate::domain::key::{Key, Letters};
use crate::text::characters::is_han;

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

/// Letters at the very start, unless they only begin a walk through the options.
pub fn opening(reply: &str, key: &Key, is_cut_off: bool) -> Option<Statement> {
    let list = match lines::read(reply, key, true)? {
        Listed::Inline(list) => list,
        // A list that broke off may have been about to go through the other options too.
        Listed::Several(letters) if !is_cut_off => return Some(Statement::new(Some(letters), Force::Weak, 0)),
        _ => return None,
    };
    let said = |force| Some(Statement::new(Some(list.letters), force, reply.len() - list.rest.len()));
    let rest_of_line = list.rest.lines().next().unwrap_or_default();
    let is_bare = reply.lines().next()?.chars().all(|c| c.is_ascii_alphabetic() || is_closing(c) || c == '、');
    if list.rest.chars().all(is_closing) || (is_bare && rest_of_line.chars().all(is_closing)) {
        return said(Force::Concluded);
    }
    let next = rest_of_line.trim_start_matches(is_wrapping);
    let has_a_reason = wording::starts_a_reason(list.rest.trim_start_matches(is_closing));
    let is_unfinished = is_cut_off || (rest_of_line.contains(':') && !reply.ends_with(is_closing));
    let may_be_a_walk = is_unfinished && list.letters == Letters::default().with('A');
    let is_spaced = rest_of_line.starts_with(' ') && list.letters.len() == 1 && next.starts_with(is_han);
    let stands_apart = rest_of_line.is_empty()
        || rest_of_line.trim_start().starts_with(|c| is_closing(c) || c == '、' || c == ':')
        || (is_spaced && !next.starts_with(['是', '的', '和', '与', '不']));
    let is_of_others = rest_of_line.trim_start().starts_with('(') && letter_list::read(next, key).is_some();
    let is_judged = (wording::holds_rejection(wording::first_clause(rest_of_line)) && !is_of_others)
        || wording::is_questioned(next);
    let names_others = || {
        let starts = list.rest.split(['\n', ';', '。']).skip(1).map(unbulleted);
        starts.filter_map(|part| letter_list::read(part, key)).any(|other| other.letters != list.letters)
    };
    let is_an_answer = has_a_reason || (stands_apart && !may_be_a_walk && !is_judged && !names_others());
    said(Force::Stated).filter(|_| is_an_answer)
}

/// Letters that are the whole last line, or end the last sentence after "is".
pub fn closing(reply: &str, key: &Key) -> Option<Letters> {
    let mut lines = reply.lines().rev();
    let line = lines.next()?;
    let is_a_list_of_options = lines.next().is_some_and(|above| letter_list::read(unbulleted(above), key).is_some());
    let is_meant = |before: &str| {
        let clause = wording::last_clause(before);
        let is_ruled_out = ["排除", "Wrong", "wrong", "Incorrect", "incorrect"].iter().any(|it| clause.contains(it));
        !(is_ruled_out || before.ends_with(['不', '还']) || wording::doubts(clause) || wording::supposes(clause))
    };
    let after_is = ["是", "为", "即", " is ", ":"].iter().filter_map(|word| line.rsplit_once(word));
    let endings = after_is.filter(|(before, _)| is_meant(before)).map(|(_, after)| after);
    let after_lead = line.rsplit_once(',').filter(|(before, _)| wording::is_led_up_to(wording::last_sentence(before)));
    endings
        .chain(after_lead.map(|(_, after)| after))
        .chain((!is_a_list_of_options).then_some(unbulleted(line)))
        .filter_map(|ending| letter_list::read(ending, key))
        .find(|list| list.rest.chars().all(is_closing))
        .map(|list| list.letters)
}

/// Letters that are called correct. On a single-answer question only one such statement counts, since the question may
/// have asked for the wrong one.
pub fn approved(reply: &str, key: &Key) -> Option<Letters> {
    let lists = reply.split(['\n', '。', ';', ',', ':']).filter_map(|clause| letter_list::read(subject(clause), key));
    let mut found: Vec<Letters> = lists.filter(|list| wording::is_approved(list.rest)).map(|it| it.letters).collect();
    // 这也是正确的 approves an option without naming it.
    let approvals = reply.matches("是正确的").count();
    let are_all_named = approvals <= found.len();
    found.dedup();
    (are_all_named && (found.len() == 1 || (found.len() > 1 && key.multiple == Some(true))))
        .then(|| found.into_iter().fold(Letters::default(), Letters::union))
}

/// The letters of B为正确答案 or "B is the answer", given the clause up to the noun.
pub fn called_the_answer(clause: &str, key: &Key) -> Option<Letters> {
    let list = letter_list::read(subject(clause), key)?;
    let verb = list.rest.trim_matches(is_wrapping).trim_start_matches(['才', '就', '即', '均', '都', '应']);
    ["是", "为", "是本题", "为本题", "is the", "are the"].contains(&verb).then_some(list.letters)
}

fn subject(clause: &str) -> &str {
    LEAD_INS.iter().fold(unbulleted(clause), |it, word| strip_word(it, word).unwrap_or(it))
}
