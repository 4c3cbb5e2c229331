//! The Penn Treebank's tokens, as NLTK cuts the Latin stretches of a CMRC answer: in lower case, as one sentence.

const ALONE: &str = ";@#$%&?!()[]{}<>«»‘„‒–—―";
const CLITICS: [&[&str]; 2] = [&["'s", "'m", "'d", "'"], &["'ll", "'re", "'ve", "n't"]];
/// Each is cut after its third letter.
const FUSED: [&str; 6] = ["cannot", "gimme", "gonna", "gotta", "lemme", "wanna"];

pub fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut from, mut at) = (Vec::new(), 0, 0);
    let stop = final_stop(text);
    // Of two commas in a row, the second stays with what follows it.
    let mut spent_comma = None;
    while let Some(c) = text[at..].chars().next() {
        let (before, rest) = text.split_at(at);
        let after = &rest[c.len_utf8()..];
        let opens = before.ends_with(|c| " ([{<«‘„".contains(c)) || before == "\"" || (at == 0 && c == '"');
        let quote = if opens { "``" } else { "''" };
        let (length, token) = match c {
            '"' => (1, Some(quote)),
            '\'' if after.starts_with('\'') => (2, Some(quote)),
            '\'' if !before.ends_with(is_word) && after.starts_with(is_word) && !starts_with_clitic(after) => (1, None),
            '.' if after.starts_with('.') => (rest.len() - rest.trim_start_matches('.').len(), None),
            '.' if stop == Some(at) => (1, None),
            ',' if after.is_empty() || (spent_comma != Some(at) && !after.starts_with(is_digit)) => {
                spent_comma = Some(at + 1);
                (1, None)
            }
            c if c.is_whitespace() || ALONE.contains(c) => (c.len_utf8(), None),
            c => {
                at += c.len_utf8();
                continue;
            }
        };
        // An opening apostrophe is cut off from what follows it only.
        let is_attached = c == '\'' && length == 1;
        add_word(&text[from..if is_attached { at + 1 } else { at }], &mut tokens);
        tokens.extend((!c.is_whitespace() && !is_attached).then(|| token.unwrap_or(&rest[..length])));
        at += length;
        from = at;
    }
    add_word(&text[from..], &mut tokens);
    tokens
}

fn is_word(c: char) -> bool {
    c.is_alphabetic() || is_digit(c) || c == '_'
}

/// Not ² or ①.
fn is_digit(c: char) -> bool {
    crate::text::characters::half_width(c).is_ascii_digit()
}

fn starts_with_clitic(text: &str) -> bool {
    ["re", "ve", "ll", "m", "t", "s", "d", "n"]
        .iter()
        .any(|clitic| text.strip_prefix(clitic).is_some_and(|rest| !rest.starts_with(is_word)))
}

/// Only the full stop that ends the sentence is a token. Closing brackets and quotes may follow it.
fn final_stop(text: &str) -> Option<usize> {
    let body = text.trim_end().trim_end_matches(|c| "])}>\"'» ".contains(c));
    let reopens = [" \"", " ''"].iter().any(|quote| text[body.len()..].contains(quote));
    body.strip_suffix('.').filter(|_| !reopens).map(str::len)
}

fn add_word<'a>(word: &'a str, tokens: &mut Vec<&'a str>) {
    let mut cuts = [word.len(); 2];
    let mut stem = word;
    for (cut, clitics) in cuts.iter_mut().zip(CLITICS) {
        let shorter = clitics.iter().find_map(|clitic| stem.strip_suffix(clitic));
        stem = shorter.filter(|it| !it.is_empty() && !it.ends_with('\'')).unwrap_or(stem);
        *cut = stem.len();
    }
    let mut from = 0;
    for piece in stem.split(|c: char| !c.is_alphanumeric()).filter(|piece| FUSED.contains(piece)) {
        let at = piece.as_ptr() as usize - stem.as_ptr() as usize;
        tokens.extend([&stem[from..at], &piece[..3], &piece[3..]].into_iter().filter(|it| !it.is_empty()));
        from = at + piece.len();
    }
    tokens.extend([&stem[from..], &word[cuts[1]..cuts[0]], &word[cuts[0]..]].into_iter().filter(|it| !it.is_empty()));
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
