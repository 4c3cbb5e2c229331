//! Finds the options that a reply chooses. It goes by what the reply says, and never by any capital letter.
//!
//! In order: the last cue that announces an answer; letters that the reply opens or closes with; weaker cues; and an
//! option's text, if it is the only one named.

use std::sync::LazyLock;

use regex::Regex;

use super::letter_list::{self, List, is_closing, strip_loosely};
use crate::key::{Key, Letters};
use crate::names::half_width;

static CUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"答案|正确的?选项|最佳选项|最终选[择项]?|(?:故|应|应该|应当|所以|因此|本题|我|改)选择?|改为|更正为?|修正为|",
        r"\\boxed|\\fbox|(?i-u:answers?|correct (?:option|choice)s?|final choice|i (?:would )?(?:choose|select|pick))"
    ))
});
static WEAK_CUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"选择?|结论|应该?[是为]|的是|(?i-u:choose|select|pick|choice)"));
static APPROVAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[\s*)】]*(?:选项|项)?[是为均都最]*(?:正确|符合题意|最佳|合适)|^[\s*)]*(?:is|are) (?:the )?(?:correct|right|best)",
    )
});
static NO_ANSWER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^无(?:正确|法|答案|解|$|[\s。<])|^没有|不能(?:确定|判断)|无法|不确定|不知道|缺少|有误|都不正确|(?i-u:cannot|can't|unable|not sure|^none\b)",
    )
});

/// What can stand between a cue and its letters.
const FILLERS: [&str; 33] = [
    "应该",
    "应当",
    "可能",
    "当然",
    "显然",
    "还是",
    "仍然",
    "分别",
    "包括",
    "是",
    "为",
    "应",
    "就",
    "即",
    "有",
    "选项",
    "选择",
    "选",
    "\\text",
    "\\mathrm",
    "\\mathbf",
    "bf",
    "should be",
    "would be",
    "must be",
    "is ",
    "are ",
    "is:",
    "are:",
    "actually",
    "therefore",
    "most likely",
    "to this question",
];
const DENIALS: [&str; 12] = ["不", "非", "勿", "误", "错误的", "排除", "不能", "不是", "不宜", "无需", "not", "wrong"];
const REJECTIONS: [&str; 12] =
    ["吗", "?", "错误", "不正确", "不对", "是错", "有误", "除外", "可排除", "不符", "is wrong", "is incorrect"];
const CONDITIONS: [&str; 5] = ["如果", "若", "假如", "If ", "if "];

/// Most replies end with their answer, and only this much of them needs searching.
const TAIL: usize = 160;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub fn read(reply: &str, key: &Key, is_cut_off: bool) -> Option<Letters> {
    let last = key.options.iter().last().map_or('F', |(letter, _)| letter);
    if reply.len() == 1 || reply.chars().all(|c| ('A'..=last).contains(&c)) {
        // An option's text can be spelt with option letters, as CEA and AB are.
        let by_text =
            key.options.iter().find(|(_, text)| reply.len() > 1 && key.multiple != Some(true) && *text == reply);
        let letters = by_text.map_or_else(
            || reply.to_ascii_uppercase().chars().filter(|&c| c <= last).collect(),
            |it| Letters::default().with(it.0),
        );
        return Some(letters).filter(|letters| !letters.is_empty()).or_else(|| named_option(reply, key));
    }
    let tail = reply.floor_char_boundary(reply.len().saturating_sub(TAIL));
    let in_tail = (tail > 0).then(|| after_last_cue(reply, tail, &CUE, key)).flatten();
    if let Some(announced) = in_tail.or_else(|| after_last_cue(reply, 0, &CUE, key)) {
        return announced;
    }
    let reply: String = reply.chars().map(half_width).collect();
    let opening = opening(&reply, key);
    // A reply that broke off in mid-thought has weighed options, and chosen none.
    if is_cut_off {
        return opening;
    }
    opening
        .or_else(|| closing(&reply, key))
        .or_else(|| after_last_cue(&reply, 0, &WEAK_CUE, key).flatten())
        .or_else(|| approved(&reply, key))
        .or_else(|| named_option(&reply, key))
}

/// `Some(None)` if the reply's last word is that there is no answer.
fn after_last_cue(reply: &str, from: usize, cue: &Regex, key: &Key) -> Option<Option<Letters>> {
    let cues: Vec<_> = cue.find_iter(&reply[from..]).map(|found| from + found.start()..from + found.end()).collect();
    let mut conditional = None;
    for cue in cues.into_iter().rev() {
        let sentence =
            reply[..cue.start].rsplit(['。', '\n', '；', '.', '！', '？']).next().unwrap_or_default().trim_end();
        if DENIALS.iter().any(|denial| sentence.ends_with(denial)) || sentence.ends_with("incorrect") {
            continue;
        }
        let after: String = reply[cue.end..].chars().take(400).map(half_width).collect();
        let (text, is_announced) = without_fillers(&after);
        let by_text = || {
            key.options
                .iter()
                .filter_map(|(letter, option)| Some((letter, strip_loosely(text, option)?)))
                .min_by_key(|it| it.1.len())
        };
        let list = letter_list::read(text, key)
            .or_else(|| {
                by_text().map(|(letter, rest)| more_texts(List { letters: Letters::default().with(letter), rest }, key))
            })
            .or_else(|| letter_in_brackets(text, key).filter(|_| is_announced));
        match list {
            Some(list) if is_rejected(list.rest) && !(is_announced && !list.rest.starts_with(['吗', '?'])) => {}
            Some(list) if CONDITIONS.iter().any(|word| sentence.contains(word)) => {
                _ = conditional.get_or_insert(list.letters)
            }
            Some(list) => return Some(Some(list.letters)),
            None if is_announced && NO_ANSWER.is_match(text.lines().next().unwrap_or_default()) => return Some(None),
            None => {}
        }
    }
    conditional.filter(|_| from == 0).map(Some)
}

/// The text after a cue's trimmings, and whether a colon or the like made it an announcement.
fn without_fillers(after: &str) -> (&str, bool) {
    let mut text = after;
    loop {
        let trimmed = text.trim_start_matches(|c: char| c.is_whitespace() || ":=*#>\"'`$]】」{[-—".contains(c));
        match FILLERS.iter().find_map(|filler| trimmed.strip_prefix(filler)) {
            Some(rest) => text = rest,
            None => {
                return (
                    trimmed,
                    after[..after.len() - trimmed.len()].contains([':', '】', '>', '是', '为', '{', 's']),
                );
            }
        }
    }
}

fn is_rejected(rest: &str) -> bool {
    let rest = rest.trim_start_matches([' ', '*', ')']);
    REJECTIONS.iter().any(|words| rest.starts_with(words))
}

/// Goes on through further options that are given by their text.
fn more_texts<'a>(mut list: List<'a>, key: &Key) -> List<'a> {
    loop {
        let next = list.rest.trim_start_matches(|c| " ,、;和与及或".contains(c));
        let found = key
            .options
            .iter()
            .filter_map(|(letter, option)| Some((letter, strip_loosely(next, option)?)))
            .min_by_key(|it| it.1.len());
        match found
            .filter(|(_, rest)| rest.is_empty() || rest.starts_with(|c| is_closing(c) || "、和与及或".contains(c)))
        {
            Some((letter, rest)) => list = List { letters: list.letters.with(letter), rest },
            None => return list,
        }
    }
}

/// As in 答案是肺炎（B）.
fn letter_in_brackets<'a>(text: &'a str, key: &Key) -> Option<List<'a>> {
    let open = text.find(['(', '。', '\n', ',']).filter(|&at| text[at..].starts_with('('))?;
    letter_list::read(&text[open..], key).filter(|list| list.rest.starts_with(')'))
}

/// Letters at the very start, unless they only begin a walk through the options.
fn opening(reply: &str, key: &Key) -> Option<Letters> {
    let list = letter_list::read(reply.trim_start_matches(['#', '-', ' ']), key)?;
    let rest_of_line = list.rest.lines().next().unwrap_or_default();
    if rest_of_line.chars().all(is_closing) && list.rest.trim_matches(is_closing).is_empty() {
        return Some(list.letters);
    }
    let is_bare = reply
        .lines()
        .next()
        .is_some_and(|line| line.chars().all(|c| c.is_ascii_alphabetic() || is_closing(c) || c == '、'));
    let names_others = || {
        let starts = list.rest.split(['\n', ';', '。']).skip(1).map(|part| part.trim_start_matches(['-', '*', ' ']));
        starts.filter_map(|part| letter_list::read(part, key)).any(|other| other.letters != list.letters)
    };
    let stands_apart =
        rest_of_line.is_empty() || rest_of_line.trim_start().starts_with(|c| is_closing(c) || c == '、' || c == ':');
    let is_judged =
        REJECTIONS.iter().any(|words| rest_of_line.split(['。', ',']).next().unwrap_or_default().contains(words));
    (is_bare && rest_of_line.chars().all(is_closing) || (stands_apart && !is_judged && !names_others()))
        .then_some(list.letters)
}

/// Letters that are the whole last line, or end the last sentence after "is".
fn closing(reply: &str, key: &Key) -> Option<Letters> {
    let line = reply.lines().next_back()?;
    let is_a_list_of_options = reply
        .lines()
        .rev()
        .nth(1)
        .is_some_and(|above| letter_list::read(above.trim_start_matches(['-', ' ']), key).is_some());
    let after_is = ["是", "为", "即", " is ", ":"]
        .iter()
        .filter_map(|word| line.rsplit_once(word))
        .filter(|(before, _)| !before.ends_with('不'));
    let endings = after_is.map(|(_, after)| after).chain((!is_a_list_of_options).then_some(line));
    endings
        .filter_map(|ending| letter_list::read(ending, key))
        .find(|list| list.rest.chars().all(is_closing))
        .map(|list| list.letters)
}

/// Letters that are called correct. On a single-answer question only one such statement counts, since the question may
/// have asked for the wrong one.
fn approved(reply: &str, key: &Key) -> Option<Letters> {
    let mut found = Vec::new();
    for clause in reply.split(['\n', '。', ';', ',', ':']) {
        let clause = ["所以", "因此", "故", "综上", "只有", "其中", "So ", "Thus ", "Only "]
            .iter()
            .fold(clause.trim(), |it, word| it.strip_prefix(word).unwrap_or(it));
        found.extend(
            letter_list::read(clause, key).filter(|list| APPROVAL.is_match(list.rest)).map(|list| list.letters),
        );
    }
    found.dedup();
    (found.len() == 1 || (found.len() > 1 && key.multiple == Some(true)))
        .then(|| found.into_iter().fold(Letters::default(), Letters::union))
}

/// The one option whose text the reply gives and does not deny; or several, if it gives nothing else.
fn named_option(reply: &str, key: &Key) -> Option<Letters> {
    let (mut named, mut other_words, mut at) = (Letters::default(), 0, 0);
    while let Some(c) = reply[at..].chars().next() {
        let (before, text) = reply.split_at(at);
        let runs_on = c.is_ascii_alphanumeric() && before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '.');
        // A single character turns up in any sentence.
        let fits = |option: &str| option.chars().count() > 1 || reply.trim_matches(is_closing) == option;
        let options = key.options.iter().filter(|(_, option)| c != ' ' && !runs_on && fits(option));
        match options
            .filter_map(|(letter, option)| Some((letter, strip_loosely(text, option)?)))
            .min_by_key(|it| it.1.len())
        {
            Some((letter, rest)) => {
                let clause = before.rsplit([',', '。', ';', '\n']).next().unwrap_or_default();
                let is_denied =
                    ["不", "非", "排除", "not "].iter().any(|word| clause.contains(word)) || is_rejected(rest);
                named = if is_denied { named } else { named.with(letter) };
                at = reply.len() - rest.len();
            }
            None => {
                other_words += usize::from(c.is_alphanumeric() && !"和与及或".contains(c));
                at += c.len_utf8();
            }
        }
    }
    let is_an_answer = other_words == 0 || (named.len() == 1 && !NO_ANSWER.is_match(reply));
    Some(named).filter(|named| is_an_answer && !named.is_empty())
}
