//! Reads a list of option letters from the start of a line, and knows a letter that is part of a term from one.

use std::sync::LazyLock;

use regex::Regex;

use super::markup::is_wrapping;
use super::option_text::strip_loosely;
use super::wording::{self, pattern};
use crate::domain::key::{Key, Letters};
use crate::text::characters::is_han;

/// Names that start with a letter. After a space only the certain ones count: B 蛋白尿 is an option and its text.
static TERM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^[A-Za-z]+(?:[0-9]|超|细胞|淋巴|肽|组|链|波|峰|受体|抗原|蛋白|类|级|期|纤维|[ -]?(?:型|族|群|反应蛋白|二聚体)|-反应|-[A-Za-z][a-z]{2}|",
        r" (?:cells?|lymphocytes?|waves?|peptides?|fib(?:er|re)s?|vitamins|antigens?|dimers?|reactive)(?-u:\b)|",
        r"\. ?(?:coli|diff|albicans|faec|fragilis|pertussis|cereus|anthracis|tetani|botulinum|perfringens|jejuni|",
        r"trachomatis|histolytica|fumigatus|baumannii|neoformans|burgdorferi))|",
        r"^(?:B[ -](?:超(?:$|[^声])|细胞|淋巴细胞)|C[ -]肽|a [0-9]|A [0-9]+-[a-z])"
    ))
});
const JOINERS: [&str; 19] = [
    "以及",
    "或者",
    "还有",
    "和",
    "与",
    "及",
    "或",
    "、",
    "/",
    "&",
    "+",
    "|",
    "·",
    "・",
    "and ",
    "or ",
    "AND ",
    "OR ",
    "as well as ",
];
const INTRODUCTIONS: [&str; 5] = ["选项", "options ", "option ", "choice ", "both "];
/// Words that never follow the article "a".
const FUNCTION_WORDS: &str = "and or is are was because since as based given due which for in with by if but not only \
    here so then though although considering according from on at to the this that it seems appears fits would should";

pub struct List<'a> {
    pub letters: Letters,
    /// What follows it.
    pub rest: &'a str,
}

/// A comma, a stop or a space between letters. What follows may be the next sentence's subject: 答案是B，A项错误.
struct Pause<'a> {
    before: List<'a>,
    /// The list's order or manner changes here.
    is_a_break: bool,
    ends_a_sentence: bool,
}

/// `text` must be in plain form.
pub fn read<'a>(text: &'a str, key: &Key) -> Option<List<'a>> {
    let (mut letters, mut rest) = entry(text, key)?;
    let (mut pauses, mut was_joined) = (Vec::new(), letters.len() > 1);
    // No exam has more options, and a looping reply has no end of letters.
    for _ in 0..26 {
        let gap = after_aside(rest, key).trim_start_matches(is_wrapping);
        let after_pause = gap.trim_start_matches([',', ';', '.', ' ']);
        let joiner = JOINERS.iter().find_map(|joiner| after_pause.strip_prefix(joiner));
        let dash = gap.strip_prefix(['-', '–', '~', '至', '到']);
        let next = dash.or(joiner).unwrap_or(after_pause);
        let follows = next.len() < rest.len() || rest.starts_with(|c: char| c.is_ascii_uppercase());
        let Some((more, after)) = entry(next, key).filter(|_| follows) else { break };
        let pause = &gap[..gap.len() - after_pause.len()];
        let is_spaced = rest.starts_with(' ') && (joiner.is_none() && dash.is_none() || rest.starts_with(" - "));
        if !pause.is_empty() || is_spaced {
            let is_a_break = was_joined || pause.contains([';', '.']) || more.iter().next() <= letters.iter().last();
            pauses.push(Pause { before: List { letters, rest }, is_a_break, ends_a_sentence: pause.contains(". ") });
        }
        was_joined = more.len() > 1 || (joiner.is_some() && pause.is_empty());
        // B-D is a range, and A-B-D a list.
        let is_a_range = dash.is_some() && letters.len() == 1 && !after.starts_with(['-', '–']);
        letters = match letters.iter().next().zip(more.iter().next()) {
            Some((first, last)) if is_a_range && first < last => (first..=last).collect(),
            _ => letters.union(more),
        };
        rest = after;
    }
    Some(before_subject(pauses, rest, key).unwrap_or(List { letters, rest }))
}

/// The list without its last letters, if those begin a sentence about other options.
fn before_subject<'a>(mut pauses: Vec<Pause<'a>>, rest: &str, key: &Key) -> Option<List<'a>> {
    let last = pauses.len().checked_sub(1)?;
    let next = wording::first_clause(rest.trim_start_matches(is_wrapping));
    if let Some(at) = pauses.iter().position(|it| it.ends_a_sentence).filter(|_| next.starts_with(char::is_alphabetic))
    {
        return Some(pauses.swap_remove(at).before);
    }
    let (is_negative, first_break) = (wording::is_negative(next), pauses.iter().position(|pause| pause.is_a_break));
    let is_counted = next.starts_with(['两', '三', '四', '五']) && !is_negative;
    let is_commented = next.starts_with(':') && first_break.is_some();
    let is_a_subject = (next.starts_with(char::is_alphabetic) || is_commented)
        && !rest.trim_start().starts_with('(')
        && !(is_counted || wording::is_approved(next) || wording::starts_a_reason(next));
    let at = match first_break {
        _ if !is_a_subject => return None,
        _ if key.multiple == Some(false) => 0,
        Some(at) => at,
        None if !is_negative && (key.multiple == Some(true) || last > 0) => return None,
        None if next.starts_with(['均', '都']) || next.starts_with("are ") => 0,
        None => last,
    };
    Some(pauses.swap_remove(at).before)
}

/// Skips a remark in brackets, as in A(常见)、B and ABD(CE错误), but not a further letter, as in (A)(B).
fn after_aside<'a>(rest: &'a str, key: &Key) -> &'a str {
    let Some(inside) = rest.trim_start_matches([' ', '*']).strip_prefix('(') else { return rest };
    let Some(close) = wording::head(inside).find(')') else { return rest };
    let is_a_letter = entry(&inside[..close], key).is_some_and(|(_, after)| after.chars().all(is_wrapping));
    if is_a_letter { rest } else { &inside[close + 1..] }
}

/// One run of letters, with the word "option" and the option's own text where they are given.
fn entry<'a>(text: &'a str, key: &Key) -> Option<(Letters, &'a str)> {
    let text = INTRODUCTIONS.iter().rev().fold(text.trim_start_matches(is_wrapping), |text, word| {
        strip_word(text, word).map_or(text, |rest| rest.trim_start_matches(is_wrapping))
    });
    let (run, rest) = text.split_at(text.bytes().take(27).take_while(u8::is_ascii_alphabetic).count());
    let letters: Letters = run.chars().map(|c| c.to_ascii_uppercase()).collect();
    if run.is_empty() || letters.len() < run.len() || letters.iter().last() > Some(super::last_letter(key)) {
        return None;
    }
    let rest = match own_text(letters, rest, key) {
        Some(after) => after,
        None if is_a_word(run, rest) || is_a_term(text, run, key) => return None,
        None => rest,
    };
    let spaced = rest.trim_start_matches(' ');
    Some((letters, spaced.strip_prefix("选项").or(spaced.strip_prefix('项')).unwrap_or(rest)))
}

pub fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word)).map(|(_, rest)| rest)
}

fn is_a_word(run: &str, rest: &str) -> bool {
    let next = rest.strip_prefix(' ').and_then(|next| next.split(|c: char| !c.is_ascii_alphabetic()).next());
    let is_a_noun = |word: &str| word.len() > 1 && !FUNCTION_WORDS.split(' ').any(|known| known == word);
    if run.bytes().all(|byte| byte.is_ascii_uppercase()) {
        return run == "A" && next.is_some_and(|word| word.starts_with(char::is_lowercase) && is_a_noun(word));
    }
    !run.bytes().all(|byte| byte.is_ascii_lowercase())
        || !run.bytes().is_sorted()
        || run == "be"
        || next.is_some_and(is_a_noun)
}

/// `text` starts with `run`.
pub fn is_a_term(text: &str, run: &str, key: &Key) -> bool {
    let rest = &text[run.len()..];
    let goes_on = rest.strip_prefix([' ', '-']).unwrap_or(rest).starts_with(char::is_alphanumeric);
    let is_an_option = |(_, option): (char, &str)| match option.len() > run.len() {
        true => goes_on && strip_loosely(text, option).is_some(),
        false => run.len() > 1 && option == run && key.multiple != Some(true),
    };
    // CEA and DBA are spelt with option letters, but choices in a sentence are listed in order.
    let is_an_abbreviation = !run.bytes().is_sorted()
        && rest.starts_with(is_han)
        && !(wording::is_approved(rest) || wording::starts_a_reason(rest));
    is_an_abbreviation || (!rest.is_empty() && TERM.is_match(text)) || key.options.iter().any(is_an_option)
}

/// What follows the letter's own option text, if that comes next.
fn own_text<'a>(letters: Letters, rest: &'a str, key: &Key) -> Option<&'a str> {
    let letter = letters.iter().next().filter(|_| letters.len() == 1)?;
    let text = rest.trim_start_matches(|c| is_wrapping(c) || ".、:-项".contains(c));
    let after = strip_loosely(text, key.options.text_of(letter)?)?;
    let is_bracketed = rest[..rest.len() - text.len()].contains('(');
    Some(after.strip_prefix(')').filter(|_| is_bracketed).unwrap_or(after))
}
