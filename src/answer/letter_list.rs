//! Reads a list of option letters from the start of a text, and knows a letter that is part of a term from one.

use crate::key::{Key, Letters};
use crate::names::{half_width, is_han};

/// What makes the letter before it a name: B超, A型, C反应蛋白, D-二聚体.
const TERM_ENDINGS: [&str; 22] = [
    "超",
    "型",
    "族",
    "细胞",
    "淋巴",
    "反应蛋白",
    "-反应",
    "肽",
    "群",
    "组",
    "链",
    "波",
    "峰",
    "受体",
    "二聚体",
    "-二聚体",
    "抗原",
    "蛋白",
    "类",
    "级",
    "期",
    "纤维",
];
const JOINERS: [&str; 13] = ["以及", "或者", "还有", "和", "与", "及", "或", "、", "/", "&", "+", "and ", "or "];
const WRAPPING: [char; 20] =
    [' ', '\t', '*', '_', '`', '$', '"', '\'', '“', '”', '(', ')', '[', ']', '{', '}', '【', '】', '「', '」'];
const APPROVALS: [&str; 9] = ["均正确", "都正确", "都对", "均对", "都是正确", "均为正确", "为正确", "是正确", "均符合"];

pub struct List<'a> {
    pub letters: Letters,
    /// What follows it.
    pub rest: &'a str,
}

/// `text` must be in half-width form.
pub fn read<'a>(text: &'a str, key: &Key) -> Option<List<'a>> {
    let (mut letters, mut rest) = entry(text, key)?;
    // After a comma or a line break, letters may be the subject of the next sentence: 答案是B，A项错误.
    let mut before_pause = None;
    loop {
        let gap = rest.trim_start_matches(WRAPPING);
        let after_pause = gap.trim_start_matches([',', ';', '\n', ' ']);
        let joiner = JOINERS.iter().find_map(|joiner| after_pause.strip_prefix(joiner));
        let range = gap.strip_prefix(['-', '~', '至', '到']).filter(|_| letters.len() == 1);
        let next = range.or(joiner).unwrap_or(after_pause);
        let Some((more, after)) =
            entry(next, key).filter(|_| next.len() < rest.len() || rest.starts_with(|c: char| c.is_ascii_uppercase()))
        else {
            break;
        };
        let pause = &gap[..gap.len() - after_pause.len()];
        // Under an answer, the options are often gone through from the top.
        let line_goes_on = !after.lines().next().unwrap_or_default().trim_matches(is_closing).is_empty();
        if pause.contains('\n')
            && (line_goes_on || key.multiple == Some(false) || more.iter().next() <= letters.iter().last())
        {
            break;
        }
        if !pause.is_empty() || (range.is_none() && joiner.is_none() && rest.starts_with(' ')) {
            before_pause.get_or_insert((letters, rest));
        }
        letters = match range.and(letters.iter().next().zip(more.iter().next())) {
            Some((first, last)) if first < last => (first..=last).collect(),
            _ => letters.union(more),
        };
        rest = after;
    }
    let next = rest.trim_start_matches(WRAPPING);
    let is_a_subject = next.starts_with(char::is_alphabetic) && !APPROVALS.iter().any(|words| next.starts_with(words));
    let is_counted = next.starts_with(['两', '三', '四', '五']) || next.starts_with("are correct");
    let (letters, rest) = before_pause.filter(|_| is_a_subject && !is_counted).unwrap_or((letters, rest));
    Some(List { letters, rest })
}

pub fn is_closing(c: char) -> bool {
    WRAPPING.contains(&c) || matches!(c, '.' | '。' | ',' | ';' | '!' | '\n')
}

/// One run of letters, with the word "option" and the option's own text where they are given.
fn entry<'a>(text: &'a str, key: &Key) -> Option<(Letters, &'a str)> {
    let text = text.trim_start_matches(WRAPPING);
    let text = ["选项", "option ", "Option ", "options ", "Options "]
        .iter()
        .find_map(|word| text.strip_prefix(word))
        .unwrap_or(text);
    let text = text.trim_start_matches(WRAPPING);
    let (run, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    let letters: Letters = run.chars().map(|c| c.to_ascii_uppercase()).collect();
    // A key alone gives no options, and CMB's go up to F.
    let last = key.options.iter().last().map_or('F', |(letter, _)| letter);
    if run.is_empty() || letters.len() < run.len() || letters.iter().any(|letter| letter > last) {
        return None;
    }
    let after_text = own_text(letters, rest, key);
    let word =
        rest.strip_prefix(' ').map(|next| next.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default());
    let joins = |word: &str| word.len() < 2 || ["and", "or", "is", "are", "because", "since", "as"].contains(&word);
    let is_a_word = match run.bytes().all(|byte| byte.is_ascii_uppercase()) {
        true => run == "A" && word.is_some_and(|word| !joins(word) && word.starts_with(char::is_lowercase)),
        false => {
            !run.bytes().all(|byte| byte.is_ascii_lowercase())
                || !run.bytes().is_sorted()
                || run == "be"
                || word.is_some_and(|word| !joins(word))
        }
    };
    let starts_an_option =
        || key.options.iter().any(|(_, option)| option.len() > run.len() && strip_loosely(text, option).is_some());
    let is_a_term = rest.starts_with(|c: char| c.is_ascii_digit() || c == '\'') && !rest.starts_with("'")
        || TERM_ENDINGS.iter().any(|it| rest.starts_with(it));
    // CEA, ACE and DBA are spelt with option letters, but choices are listed in order.
    let is_an_abbreviation = !run.bytes().is_sorted() && (key.multiple == Some(false) || rest.starts_with(is_han));
    if after_text.is_none()
        && (is_a_word || is_a_term || is_an_abbreviation || (rest.starts_with(is_han) && starts_an_option()))
    {
        return None;
    }
    let rest = after_text.unwrap_or(rest);
    Some((letters, rest.strip_prefix("选项").or(rest.strip_prefix('项')).unwrap_or(rest)))
}

/// What follows the letter's own option text, if that comes next.
fn own_text<'a>(letters: Letters, rest: &'a str, key: &Key) -> Option<&'a str> {
    let letter = letters.iter().next().filter(|_| letters.len() == 1)?;
    let rest = rest.trim_start_matches(|c| WRAPPING.contains(&c) || ".、:-项".contains(c));
    strip_loosely(rest, key.options.text_of(letter)?)
}

/// Strips an option's text, whatever the width and case of its characters and its spaces.
pub fn strip_loosely<'a>(text: &'a str, option: &str) -> Option<&'a str> {
    let mut rest = text;
    for wanted in option.trim_end_matches(['。', '.']).chars().map(half_width).filter(|c| !c.is_whitespace()) {
        rest = rest.trim_start_matches(' ').strip_prefix(|c: char| c.eq_ignore_ascii_case(&wanted))?;
    }
    // 5mg is not the start of 5mg/kg, nor 1 of 12.
    let runs_on = option.ends_with(|c: char| c.is_ascii_alphanumeric())
        && rest.strip_prefix(['.', '/']).unwrap_or(rest).starts_with(|c: char| c.is_ascii_alphanumeric());
    (rest.len() < text.len() && !runs_on).then_some(rest)
}
