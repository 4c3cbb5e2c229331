//! The Penn Treebank's tokens, as NLTK cuts the Latin stretches of a CMRC answer: in lower case, as one sentence.

use crate::text::characters::half_width;

/// Each of these is a token wherever it stands.
const LONE_MARKS: &str = ";@#$%&?!()[]{}<>«»‘„‒–—―";

/// A word can end with one of each kind, as in `shouldn't's`. The outer one is cut off first.
const OUTER_CLITICS: [&str; 4] = ["'s", "'m", "'d", "'"];
const INNER_CLITICS: [&str; 4] = ["'ll", "'re", "'ve", "n't"];

/// Each of these is two words, of which the first has three letters.
const FUSED_WORDS: [&str; 6] = ["cannot", "gimme", "gonna", "gotta", "lemme", "wanna"];

/// What ends a word.
enum Boundary<'a> {
    Space,
    /// It is cut off from what follows it only, and so stays on the word before.
    OpeningApostrophe,
    /// A double quote or two apostrophes, of `length` bytes.
    Quote {
        length: usize,
    },
    Mark(&'a str),
}

pub fn tokens(text: &str) -> Vec<&str> {
    let final_stop = final_stop(text);
    let mut tokens = Vec::new();
    let mut word_start = 0;
    let mut position = 0;
    let mut after_cut_comma = None;
    while let Some(character) = text[position..].chars().next() {
        let (before, rest) = text.split_at(position);
        let (this, after) = rest.split_at(character.len_utf8());
        let boundary = match character {
            '"' => Boundary::Quote { length: 1 },
            '\'' if after.starts_with('\'') => Boundary::Quote { length: 2 },
            '\'' if is_opening_apostrophe(before, after) => Boundary::OpeningApostrophe,
            '.' if after.starts_with('.') => Boundary::Mark(&rest[..rest.len() - rest.trim_start_matches('.').len()]),
            '.' if final_stop == Some(position) => Boundary::Mark(this),
            // Of two commas in a row, the second stays with what follows it.
            ',' if after.is_empty() || (after_cut_comma != Some(position) && !after.starts_with(is_digit)) => {
                after_cut_comma = Some(position + 1);
                Boundary::Mark(this)
            }
            _ if character.is_whitespace() => Boundary::Space,
            _ if LONE_MARKS.contains(character) => Boundary::Mark(this),
            _ => {
                position += this.len();
                continue;
            }
        };
        let word = &text[word_start..position];
        match boundary {
            Boundary::Space => {
                add_word(word, &mut tokens);
                position += this.len();
            }
            Boundary::OpeningApostrophe => {
                position += this.len();
                add_word(&text[word_start..position], &mut tokens);
            }
            Boundary::Quote { length } => {
                add_word(word, &mut tokens);
                tokens.push(quote_token(before, character));
                position += length;
            }
            Boundary::Mark(mark) => {
                add_word(word, &mut tokens);
                tokens.push(mark);
                position += mark.len();
            }
        }
        word_start = position;
    }
    add_word(&text[word_start..], &mut tokens);
    tokens
}

/// The Treebank writes an opening quote as two backticks, and a closing one as two apostrophes.
fn quote_token(before: &str, quote: char) -> &'static str {
    let opens = before.ends_with([' ', '(', '[', '{', '<', '«', '‘', '„'])
        || before == "\""
        || (before.is_empty() && quote == '"');
    if opens { "``" } else { "''" }
}

fn is_opening_apostrophe(before: &str, after: &str) -> bool {
    !before.ends_with(is_word_character) && after.starts_with(is_word_character) && !starts_with_clitic(after)
}

fn is_word_character(character: char) -> bool {
    character.is_alphabetic() || is_digit(character) || character == '_'
}

/// Characters such as ² and ① do not count.
fn is_digit(character: char) -> bool {
    half_width(character).is_ascii_digit()
}

fn starts_with_clitic(text: &str) -> bool {
    ["re", "ve", "ll", "m", "t", "s", "d", "n"]
        .iter()
        .any(|clitic| text.strip_prefix(clitic).is_some_and(|rest| !rest.starts_with(is_word_character)))
}

/// Only the full stop that ends the sentence is a token. Closing brackets and quotes may follow it.
fn final_stop(text: &str) -> Option<usize> {
    let body = text.trim_end().trim_end_matches([']', ')', '}', '>', '"', '\'', '»', ' ']);
    let ending = &text[body.len()..];
    let opens_another_quote = ending.contains(" \"") || ending.contains(" ''");
    if opens_another_quote {
        return None;
    }
    body.strip_suffix('.').map(str::len)
}

fn add_word<'a>(word: &'a str, tokens: &mut Vec<&'a str>) {
    let mut add = |token: &'a str| {
        if !token.is_empty() {
            tokens.push(token);
        }
    };
    let (rest, outer_clitic) = split_clitic(word, &OUTER_CLITICS);
    let (stem, inner_clitic) = split_clitic(rest, &INNER_CLITICS);
    let mut start = 0;
    for piece in stem.split(|character: char| !character.is_alphanumeric()) {
        if FUSED_WORDS.contains(&piece) {
            let position = piece.as_ptr().addr() - stem.as_ptr().addr();
            let (first, second) = piece.split_at(3);
            add(&stem[start..position]);
            add(first);
            add(second);
            start = position + piece.len();
        }
    }
    add(&stem[start..]);
    add(inner_clitic);
    add(outer_clitic);
}

/// Cuts a word into its stem and its clitic, which is empty if it has none.
fn split_clitic<'a>(word: &'a str, clitics: &[&str]) -> (&'a str, &'a str) {
    match clitics.iter().find_map(|clitic| word.strip_suffix(clitic)) {
        Some(stem) if !stem.is_empty() && !stem.ends_with('\'') => word.split_at(stem.len()),
        _ => (word, ""),
    }
}

#[cfg(test)]
mod tests {
    /// The cuts are those of NLTK 3.10's `word_tokenize` with `preserve_line`.
    #[test]
    fn numbers_quotes_dashes_and_clitics_are_cut_as_nltk_cuts_them() {
        for (text, expected) in [
            ("1,000 km,(3.5%)", "1,000 km , ( 3.5 % )"),
            ("dr. li's \"atlas\"", "dr. li 's `` atlas ''"),
            ("(u.s.)", "( u.s . )"),
            ("1990—1995", "1990 — 1995"),
            ("don't, cannot...", "do n't , can not ..."),
            ("'abc' x", "' abc ' x"),
        ] {
            assert_eq!(super::tokens(text).join(" "), expected);
        }
    }
}
