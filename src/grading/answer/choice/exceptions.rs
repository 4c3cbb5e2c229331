//! Reads a choice that is made by naming what is left out, as in 除E外均正确 and "all except E".

use std::sync::LazyLock;

use regex::Regex;

use super::markup::is_closing;
use super::stem::Stem;
use super::{letter_list, option_text, wording};
use crate::domain::key::{Key, Letters};
use crate::grading::answer::pattern::{any_of, pattern};

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"除[了去]?",
        concat!(
            r"(?i-u:\ball (?:of them |of the above |(?:the )?options )?",
            r"(?:are (?:correct|true|right),? )?(?:except(?: for)?|but|apart from) )",
        ),
    ])
});

/// What a Chinese sentence says of the other options, once it has named the exceptions.
static OF_THE_OTHERS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^[ *)]*[以之]?外?,?(?:其[余他它]的?)?(?:各|[两三四五]个?)?(?:选?项|说法)?[均都全皆]部?[是为]?",
        r"(?:(?<wrong>错误?|不正确|不对)|正确|对|符合(?:题意)?|[可应]?选)?的?(?:$|[。.,;!\n])",
    ))
});

/// A reply that loops has no end of openings.
const MOST_OPENINGS: usize = 20;

pub fn read(reply: &str, stem: &Stem, key: &Key) -> Option<Letters> {
    let mut chosen = None;
    for opening in OPENING.find_iter(reply).take(MOST_OPENINGS) {
        let before = wording::last_sentence(&reply[..opening.start()]);
        if before.ends_with('排') || wording::supposes(before) || wording::doubts(before) {
            continue;
        }
        let text = wording::head(&reply[opening.end()..]);
        let Some(list) = letter_list::read(text, key).or_else(|| option_text::listed(text, key)) else { continue };
        let others_are_right = if opening.as_str().is_ascii() {
            let ends_there = wording::first_clause(list.rest).chars().all(is_closing);
            if !ends_there && !wording::is_approved(list.rest) {
                continue;
            }
            true
        } else {
            let Some(said) = OF_THE_OTHERS.captures(list.rest) else { continue };
            said.name("wrong").is_none()
        };
        let others: Letters = key.options.letters().iter().filter(|&letter| !list.letters.contains(letter)).collect();
        chosen = Some(if others_are_right == stem.asks_for_the_wrong_option() { list.letters } else { others });
    }
    chosen.filter(|letters| letters.len() == 1 || (letters.len() > 1 && key.multiple != Some(false)))
}
