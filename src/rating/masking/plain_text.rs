//! A text without what hides a name from a pattern: emphasis, quotation marks, width and traditional characters.

use std::ops::Range;

use crate::text::characters::half_width;

const EMPHASIS: &str = "*`#\u{200b}";
const OPENING_QUOTES: &str = "“‘「『【";
const CLOSING_QUOTES: &str = "”」』】";
/// These are the characters of the names and of the words around them, in the same order.
const TRADITIONAL: &str =
    "義問雲開發訓練語個這裡為來團隊創譜訊飛寶騰華駝鵲稱號們醫療機議節動軟歡謝內實驗學寫於邊興溫對話擬";
const SIMPLIFIED: &str =
    "义问云开发训练语个这里为来团队创谱讯飞宝腾华驼鹊称号们医疗机议节动软欢谢内实验学写于边兴温对话拟";

pub struct PlainText {
    pub text: String,
    /// Each byte of the text has an entry, which is that of its character.
    origins: Vec<Origin>,
}

#[derive(Clone)]
struct Origin {
    bytes: Range<usize>,
    is_quoted: bool,
}

impl PlainText {
    pub fn of(original: &str) -> Self {
        let mut plain = Self { text: String::new(), origins: Vec::new() };
        let mut is_quoted = false;
        for (start, written) in original.char_indices() {
            let character = simplified(half_width(written));
            // A closing single quotation mark is an apostrophe too.
            let is_an_apostrophe = character == '’' && plain.text.ends_with(|last: char| last.is_ascii_alphabetic());
            let origin = Origin { bytes: start..start + written.len_utf8(), is_quoted };
            match character {
                _ if is_an_apostrophe => plain.push('\'', origin),
                '"' => is_quoted = !is_quoted,
                _ if OPENING_QUOTES.contains(character) => is_quoted = true,
                _ if CLOSING_QUOTES.contains(character) || character == '’' => is_quoted = false,
                _ if EMPHASIS.contains(character) => {}
                '\n' | '\r' => {
                    is_quoted = false;
                    plain.push('\n', origin);
                }
                _ => plain.push(character, origin),
            }
        }
        plain
    }

    /// A space stays only between two ASCII characters of a line, and only once.
    fn push(&mut self, character: char, origin: Origin) {
        if character == ' ' && !self.text.ends_with(|last: char| last.is_ascii_graphic()) {
            return;
        }
        if !character.is_ascii_graphic() && character != ' ' && self.text.ends_with(' ') {
            self.text.pop();
        }
        self.origins.truncate(self.text.len());
        self.text.push(character);
        self.origins.resize(self.text.len(), origin);
    }

    /// The range must not be empty.
    pub fn in_the_original(&self, range: &Range<usize>) -> Range<usize> {
        self.origins[range.start].bytes.start..self.origins[range.end - 1].bytes.end
    }

    pub fn is_quoted_at(&self, position: usize) -> bool {
        self.origins.get(position).is_some_and(|origin| origin.is_quoted)
    }
}

fn simplified(character: char) -> char {
    if character.is_ascii() {
        return character;
    }
    let mut pairs = TRADITIONAL.chars().zip(SIMPLIFIED.chars());
    pairs.find(|&(traditional, _)| traditional == character).map_or(character, |(_, simplified)| simplified)
}
