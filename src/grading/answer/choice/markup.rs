//! Takes LaTeX, HTML, code fences and ornaments off a reply, so that the rules see one plain form.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::wording::pattern;
use crate::text::characters::half_width;

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf|it|sf)|boldsymbol|bf|rm|q?quad|left|right|[,;:! ()\[\]])|```(?:[a-z]{2,}\n)?|",
        r"(?i-u:</(?:final_)?answer>|</?(?:strong|em|u|i|p|span|code|mark|li|ul|ol)>|<br ?/?>)|<b>([^<\n]*)</b>|</答案>|",
        r"<\|[a-z_]+\|>|</[a-z_]+>|<[a-z_]{3,}>"
    ))
});

const INLINE_TAGS: [&str; 11] = ["strong", "em", "u", "i", "p", "span", "code", "mark", "li", "ul", "ol"];

pub fn plain(reply: &str) -> String {
    let mut narrow = String::with_capacity(reply.len());
    narrow.extend(reply.chars().filter(|c| !matches!(c, '\r' | '\u{200b}' | '\u{fe0f}' | '\u{feff}')).map(plain_char));
    if !narrow.contains(['\\', '<', '`']) {
        return narrow;
    }
    let replacement = |found: &Captures| match (found[0].to_ascii_lowercase().as_str(), found.get(1)) {
        (_, Some(bold)) => Cow::Owned(bold.as_str().to_owned()),
        (tag @ ("<answer>" | "<final_answer>"), _) => tag.to_owned().into(),
        (tag, _) if tag.starts_with("<br") || tag == "</p>" || tag == "</li>" => "\n".into(),
        (r"\," | r"\;" | r"\ " | r"\quad" | r"\qquad", _) => " ".into(),
        // What follows a closed answer, or a token such as <eoa>, is no part of the answer.
        (tag, _) if tag.starts_with('<') && !INLINE_TAGS.contains(&tag.trim_matches(['<', '/', '>'])) => "。".into(),
        _ => "".into(),
    };
    MARKUP.replace_all(&narrow, replacement).trim().to_owned()
}

pub fn plain_char(c: char) -> char {
    match half_width(c) {
        '〔' | '〖' | '〈' | '《' | '『' => '[',
        '〕' | '〗' | '〉' | '》' | '』' => ']',
        '‘' | '’' => '\'',
        c => c,
    }
}

/// Brackets, quotes and emphasis, which may stand on either side of a letter.
pub fn is_wrapping(c: char) -> bool {
    matches!(c, ' ' | '\t' | '*' | '_' | '`' | '$' | '"' | '\'' | '(' | ')' | '[' | ']' | '{' | '}' | '<' | '>')
        || matches!(c, '“' | '”' | '【' | '】' | '「' | '」' | '✅' | '✔' | '✓' | '☑' | '👉' | '→' | '➡' | '⭐')
}

pub fn is_closing(c: char) -> bool {
    is_wrapping(c) || matches!(c, '.' | '。' | ',' | ';' | '!' | '\n')
}

/// A line without its bullet or its number.
pub fn unbulleted(line: &str) -> &str {
    let is_bullet = |c| matches!(c, ' ' | '\t' | '-' | '+' | '#' | '>' | '•' | '·' | '●' | '①'..='⑩');
    let line = line.trim_start_matches(is_bullet);
    let number = line.trim_start_matches(['(', '*']);
    let after = number.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = (1..=2).contains(&(number.len() - after.len()));
    after
        .strip_prefix(['.', '、', ')'])
        .filter(|rest| is_numbered && !rest.starts_with(|c: char| c.is_ascii_digit()))
        .map_or(line, str::trim_start)
}
