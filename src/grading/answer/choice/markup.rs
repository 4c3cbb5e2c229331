//! Takes LaTeX, HTML, code fences and ornaments off a reply, so that the rules see one plain form.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::grading::answer::pattern::any_of;
use crate::text::characters::half_width;

/// These join two options.
pub const CONJUNCTIONS: &str = "、和与及或";

/// LaTeX's fonts, spaces and delimiters, such as `\text`, `\,` and `\(`.
const LATEX: &str = r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf|it|sf)|boldsymbol|bf|rm|q?quad|left|right|[,;:! ()\[\]])";
/// Three backticks, with the language that may follow them.
const CODE_FENCE: &str = r"```(?:[a-z]{2,}\n)?";
/// The tags that we know in either case, such as `</ANSWER>`, `<strong>` and `<br/>`.
const KNOWN_TAG: &str = r"(?i-u:</(?:final_)?answer>|</?(?:strong|em|u|i|p|span|code|mark|li|ul|ol)>|<br ?/?>)";
/// `<b>B</b>` is matched whole, because `<b>` alone may be the option B.
const BOLD_TEXT: &str = r"<b>([^<\n]*)</b>";
/// Other tags and models' tokens, such as `<|im_end|>` and `<eoa>`.
const OTHER_TAG: &str = r"</答案>|<\|[a-z_]+\|>|</[a-z_]+>|<[a-z_]{3,}>";

static MARKUP: LazyLock<Regex> = LazyLock::new(|| any_of(&[LATEX, CODE_FENCE, KNOWN_TAG, BOLD_TEXT, OTHER_TAG]));

const INLINE_TAGS: [&str; 11] = ["strong", "em", "u", "i", "p", "span", "code", "mark", "li", "ul", "ol"];

/// A carriage return, a zero-width space, an emoji's selector and a byte order mark.
const INVISIBLE: [char; 4] = ['\r', '\u{200b}', '\u{fe0f}', '\u{feff}'];

pub fn plain(reply: &str) -> String {
    let mut narrow = String::with_capacity(reply.len());
    narrow.extend(reply.chars().filter(|character| !INVISIBLE.contains(character)).map(plain_char));
    if !narrow.contains(['\\', '<', '`']) {
        return narrow;
    }
    let without_markup = MARKUP.replace_all(&narrow, |found: &Captures| match found.get(1) {
        Some(bold_text) => &narrow[bold_text.range()],
        None => replacement(&found[0].to_ascii_lowercase()),
    });
    without_markup.trim().to_owned()
}

fn replacement(markup: &str) -> &'static str {
    match markup {
        // These are cues. GLM has tokens of its own for the box around an answer.
        "<answer>" | "<|begin_of_box|>" => "<answer>",
        "<final_answer>" => "<final_answer>",
        "</p>" | "</li>" => "\n",
        r"\," | r"\;" | r"\ " | r"\quad" | r"\qquad" => " ",
        tag if tag.starts_with("<br") => "\n",
        // What follows a closed answer, or a token such as <eoa>, is no part of the answer.
        tag if tag.starts_with('<') && !INLINE_TAGS.contains(&tag.trim_matches(['<', '/', '>'])) => "。",
        _ => "",
    }
}

pub fn plain_char(character: char) -> char {
    match half_width(character) {
        '〔' | '〖' | '〈' | '《' | '『' => '[',
        '〕' | '〗' | '〉' | '》' | '』' => ']',
        '‘' | '’' => '\'',
        other => simplified(other),
    }
}

/// Only the characters of the words that the rules look for are converted.
fn simplified(character: char) -> char {
    match character {
        '個' => '个',
        '傾' => '倾',
        '兩' => '两',
        '則' => '则',
        '參' => '参',
        '對' => '对',
        '屬' => '属',
        '慮' => '虑',
        '應' => '应',
        '擇' => '择',
        '據' => '据',
        '斷' => '断',
        '於' => '于',
        '標' => '标',
        '沒' => '没',
        '準' => '准',
        '為' => '为',
        '無' => '无',
        '爲' => '为',
        '當' => '当',
        '確' => '确',
        '終' => '终',
        '結' => '结',
        '綜' => '综',
        '與' => '与',
        '見' => '见',
        '該' => '该',
        '認' => '认',
        '誤' => '误',
        '論' => '论',
        '這' => '这',
        '適' => '适',
        '選' => '选',
        '錯' => '错',
        '項' => '项',
        '題' => '题',
        other => other,
    }
}

/// Brackets, quotes and emphasis may stand on either side of a letter.
pub fn is_wrapping(character: char) -> bool {
    matches!(character, ' ' | '\t' | '*' | '_' | '`' | '$' | '"' | '\'' | '“' | '”')
        || matches!(character, '(' | ')' | '[' | ']' | '{' | '}' | '<' | '>' | '【' | '】' | '「' | '」')
        || matches!(character, '✅' | '✔' | '✓' | '☑' | '👉' | '→' | '➡' | '⭐')
}

/// These may follow an answer without adding to it.
pub fn is_closing(character: char) -> bool {
    is_wrapping(character) || matches!(character, '.' | '。' | ',' | ';' | '!' | '\n')
}

/// A line without its bullet or its number, such as `1.` or `(12)`.
pub fn unbulleted(line: &str) -> &str {
    let is_bullet = |character| matches!(character, ' ' | '\t' | '-' | '+' | '#' | '>' | '•' | '·' | '●' | '①'..='⑩');
    let is_digit = |character: char| character.is_ascii_digit();
    let line = line.trim_start_matches(is_bullet);
    let from_number = line.trim_start_matches(['(', '*']);
    let after_number = from_number.trim_start_matches(is_digit);
    let digits = from_number.len() - after_number.len();
    match after_number.strip_prefix(['.', '、', ')']) {
        Some(rest) if (1..=2).contains(&digits) && !rest.starts_with(is_digit) => rest.trim_start(),
        _ => line,
    }
}
