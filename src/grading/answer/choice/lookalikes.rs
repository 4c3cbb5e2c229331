//! Tells option letters from the words and medical terms that are spelt with them.

use std::sync::LazyLock;

use regex::Regex;

use super::prefix::strip_option_text;
use super::wording;
use crate::domain::key::Key;
use crate::grading::answer::pattern::pattern;
use crate::text::characters::is_han;

/// What makes any letters before it the start of a name.
const TERM_ENDINGS: &str = concat!(
    // B12, B超, C肽
    r"[0-9]|超|细胞|淋巴|肽|组|链|波|峰|受体|抗原|蛋白|类|级|期|纤维|",
    // AB 型, D-二聚体, C-reactive
    r"[ -]?(?:型|族|群|反应蛋白|二聚体)|-反应|-[A-Za-z][a-z]{2}|",
    // B cells
    r" (?:cells?|lymphocytes?|waves?|peptides?|fib(?:er|re)s?|vitamins|antigens?|dimers?|reactive)(?-u:\b)|",
    // E. coli
    r"\. ?(?:coli|diff|albicans|faec|fragilis|pertussis|cereus|anthracis|tetani|botulinum|perfringens|jejuni|",
    r"trachomatis|histolytica|fumigatus|baumannii|neoformans|burgdorferi)",
);

/// After a space only the certain names count, since B 蛋白尿 is an option and its text.
const SPACED_TERMS: &str = concat!(
    // B 超, C-肽
    r"B[ -](?:超(?:$|[^声])|细胞|淋巴细胞)|C[ -]肽|",
    // "a 2 week course", "A 45-year-old"
    r"a [0-9]|A [0-9]+-[a-z]",
);

static TERM: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^[A-Za-z]+(?:{TERM_ENDINGS})|^(?:{SPACED_TERMS})")));

/// These words never follow the article "a".
const FUNCTION_WORDS: &str = "and or is are was because since as based given due which for in with by if but not only \
    here so then though although considering according from on at to the this that it seems appears fits would should";

/// Whether a run of letters is English, as in "A patient", "Bad" and "be". `rest` is what follows it.
pub fn is_a_word(run: &str, rest: &str) -> bool {
    let next_word = match rest.strip_prefix(' ') {
        Some(next) => next.split(|character: char| !character.is_ascii_alphabetic()).next().unwrap_or_default(),
        None => "",
    };
    if run.bytes().all(|byte| byte.is_ascii_uppercase()) {
        return run == "A" && next_word.starts_with(char::is_lowercase) && may_follow_an_article(next_word);
    }
    let may_be_letters = run.bytes().all(|byte| byte.is_ascii_lowercase()) && run.bytes().is_sorted() && run != "be";
    !may_be_letters || may_follow_an_article(next_word)
}

fn may_follow_an_article(word: &str) -> bool {
    word.len() > 1 && !FUNCTION_WORDS.split(' ').any(|known| known == word)
}

/// Whether the run of letters that `text` starts with begins a name or an option's text.
pub fn is_a_term(text: &str, run: &str, key: &Key) -> bool {
    let rest = &text[run.len()..];
    is_an_abbreviation(run, rest) || (!rest.is_empty() && TERM.is_match(text)) || starts_an_option(text, run, key)
}

/// CEA and DBA are spelt with option letters, but choices in a sentence are listed in order.
fn is_an_abbreviation(run: &str, rest: &str) -> bool {
    !run.bytes().is_sorted()
        && rest.starts_with(is_han)
        && !wording::is_approved(rest)
        && !wording::starts_a_reason(rest)
}

fn starts_an_option(text: &str, run: &str, key: &Key) -> bool {
    let rest = &text[run.len()..];
    let goes_on = rest.strip_prefix([' ', '-']).unwrap_or(rest).starts_with(char::is_alphanumeric);
    key.options.iter().any(|(_, option)| {
        if option.len() > run.len() {
            goes_on && strip_option_text(text, option).is_some()
        } else {
            run.len() > 1 && option == run && key.multiple != Some(true)
        }
    })
}
