//! Parses configs, rubrics and task files, with errors that name the line and the nearest right key.

use serde::de::DeserializeOwned;

use super::limits::{LARGEST_TOML, MEBIBYTE, MOST_TOML_VALUES};
use super::mismatch::Mismatch;
use super::place::Place;
use super::plain_text::{line_at, unfenced};
use super::value_tree::{ShapeFault, ValueTree, ValueType};
use crate::domain::notice::{Notice, Refusal, Result, Suggestion, Verbatim, ensure, kinds};

const NAMES_OF_A_SECRET: [&str; 3] = ["api_key", "key", "token"];
const ODD_SPACES: [char; 2] = ['\u{a0}', '\u{3000}'];
const CHINESE_SIGNS: [char; 3] = ['“', '”', '＝'];

/// The message never quotes the line, which may hold a key.
pub fn parse_toml<T: DeserializeOwned>(name: &str, text: &str) -> Result<T> {
    ensure!(
        text.len() <= LARGEST_TOML,
        TomlRefusal::TooLarge { file: name.to_owned(), mebibytes: LARGEST_TOML / MEBIBYTE }
    );
    // Each of these signs can begin a value or a table, which takes some hundred bytes when it is parsed.
    let signs = text.bytes().filter(|byte| b"=,.[".contains(byte)).count();
    ensure!(signs <= MOST_TOML_VALUES, TomlRefusal::TooManyValues { file: name.to_owned(), most: MOST_TOML_VALUES });
    let text = unfenced(text);
    toml::from_str(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start.min(text.len()));
        let line = line_at(text.as_bytes(), offset);
        let line_text = text.lines().nth(line - 1).unwrap_or_default();
        let library_words = error.message().trim().to_owned();
        let cause = match toml::from_str::<ValueTree>(text) {
            Ok(document) => explain_mismatch(Mismatch::find::<T>(document, library_words), line_text),
            Err(_) => with_typing_hint(TomlRefusal::Syntax { cause: Verbatim(library_words) }.into(), line_text),
        };
        Refusal::new(cause).context(Place::Line { line }).context(Verbatim(name.to_owned()))
    })
}

fn explain_mismatch(mismatch: Mismatch, line_text: &str) -> Notice {
    let refusal = match mismatch.fault.clone() {
        ShapeFault::UnknownKey { key, .. } if NAMES_OF_A_SECRET.contains(&key.as_str()) => TomlRefusal::SecretInFile,
        ShapeFault::UnknownKey { key, known } => {
            TomlRefusal::UnknownKey { suggestion: Suggestion::new(&key, known.iter().copied()), key }
        }
        ShapeFault::UnknownWord { word, known } => {
            TomlRefusal::UnknownWord { suggestion: Suggestion::new(&word, known.iter().copied()), word }
        }
        ShapeFault::WrongType { is_text: true, wanted: Some(ValueType::Integer | ValueType::Number) } => {
            TomlRefusal::QuotedNumber
        }
        _ => return with_typing_hint(mismatch.into(), line_text),
    };
    refusal.into()
}

/// Points out characters of the line that look like TOML's own and are not.
fn with_typing_hint(cause: Notice, line_text: &str) -> Notice {
    if line_text.contains(ODD_SPACES) {
        TomlRefusal::OddSpace { cause }.into()
    } else if line_text.contains(CHINESE_SIGNS) {
        TomlRefusal::ChineseSigns { cause }.into()
    } else {
        cause
    }
}

kinds! {
    enum TomlRefusal {
        TooLarge { file: String, mebibytes: usize } => {
            en: "{file} is larger than {mebibytes} MiB; is it the right file?",
            zh: "{file} 超过 {mebibytes} MiB；是否选错了文件？",
        }
        TooManyValues { file: String, most: usize } => {
            en: "{file} has more than {most} keys, values and punctuation marks; is it the right file?",
            zh: "{file} 中的键、值和标点超过 {most} 个；是否选错了文件？",
        }
        Syntax { cause: Verbatim } => {
            en: "{cause}",
            zh: "TOML 语法有误（{cause}）",
        }
        SecretInFile => {
            en: "keys are not kept in files; put it in an environment variable and name that with `api_key_env`",
            zh: "密钥不能写在文件里；请把它放入环境变量，再用 `api_key_env` 指明变量名",
        }
        UnknownKey { key: String, suggestion: Suggestion } => {
            en: "the key `{key}` is unknown; {suggestion}",
            zh: "键 `{key}` 无法识别；{suggestion}",
        }
        UnknownWord { word: String, suggestion: Suggestion } => {
            en: "`{word}` is unknown; {suggestion}",
            zh: "`{word}` 无法识别；{suggestion}",
        }
        QuotedNumber => {
            en: "a number is wanted here; write it without quotes",
            zh: "这里需要数字；请不要加引号",
        }
        OddSpace { cause: Notice } => {
            en: "{cause}; the line has a no-break or full-width space, so type its spaces again",
            zh: "{cause}；该行含有不换行空格或全角空格，请重新输入其中的空格",
        }
        ChineseSigns { cause: Notice } => {
            en: "{cause}; TOML needs plain \" and =, not their Chinese forms",
            zh: "{cause}；TOML 需要半角的 \" 和 =，不能用中文的引号和等号",
        }
    }
}
