//! Settles an exam's keys over the whole file: which column has them, and whether they are letters, texts or positions.

use super::exam_options;
use super::format::column::Column;
use super::format::column_choice::ColumnChoice;
use super::format::file::InputFile;
use super::format::place::Place;
use super::format::plain_id::plain_id;
use crate::domain::key::{Key, Letters};
use crate::domain::notice::{Notice, Result, bail, kinds};

/// These stand in place of `answer`, or beside an `answer` that is the option's text.
pub const OTHER_KEY: Column = Column(&[
    "answer_idx",
    "answer_index",
    "answer_key",
    "answerkey",
    "answer_letter",
    "correct_option",
    "cop",
    "gold",
    "ground_truth",
    "label",
    "target",
]);
/// A user says with these how numbered keys count.
pub const KEY_FROM_0: Column = Column(&["answer_from_0"]);
pub const KEY_FROM_1: Column = Column(&["answer_from_1"]);

/// These also name other things than a key, so one that differs from `answer` is no reason to stop.
const NAMES_OF_OTHER_THINGS: [&str; 2] = ["label", "target"];

/// A column that may hold the keys.
#[derive(Default, Clone)]
pub struct KeyColumn {
    pub name: String,
    /// The text of each question's cell. The list can end early.
    pub cells: Vec<Option<String>>,
    /// Where its first cell that is no number stands.
    pub first_without_a_number: Option<Place>,
}

impl KeyColumn {
    pub fn set(&mut self, question: usize, place: &Place, name: &str, text: Option<String>) {
        if let Some(given) = &text {
            if self.first_without_a_number.is_none() && !is_a_number(given) {
                self.first_without_a_number = Some(place.clone());
            }
            if self.name.is_empty() {
                self.name = name.to_owned();
            }
            self.cells.resize(question, None);
            self.cells.push(text);
        }
    }

    fn is_blank(&self) -> bool {
        self.cells.is_empty()
    }

    fn with_keys<'a>(&'a self, keys: &'a [&mut Key]) -> impl Iterator<Item = (&'a str, &'a Key)> + Clone {
        self.cells.iter().zip(keys).filter_map(|(cell, key)| Some((cell.as_deref()?, &**key)))
    }

    fn share_where(&self, keys: &[&mut Key], holds: impl Fn(&str, &Key) -> bool) -> f64 {
        let cells = self.with_keys(keys);
        cells.clone().filter(|(text, key)| holds(text, key)).count() as f64 / cells.count().max(1) as f64
    }
}

/// How a column spells an option.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    AsWritten,
    OptionText,
    PositionFrom(usize),
}

/// Fills in each key's `gold`, which is still to be checked against the options. `stated` is the user's word on `main`.
pub fn settle(
    file: &InputFile,
    keys: &mut [&mut Key],
    mut main: KeyColumn,
    other: &KeyColumn,
    stated: Option<Spelling>,
) -> Result<()> {
    let mut is_other_used = false;
    if main.is_blank() && other.share_where(keys, could_be_a_key) > 0.5 {
        main = other.clone();
        file.log().note_use(&other.name, Some("answer"));
    } else if !other.is_blank() {
        is_other_used = apply_other_column(file, keys, &mut main, other)?;
        file.log().note_use(&other.name, is_other_used.then_some(OTHER_KEY.name()));
    }
    let spelling = match stated {
        Some(spelling) => spelling,
        None if is_other_used => Spelling::AsWritten,
        None => spelling_of(file, keys, &main)?,
    };
    if let Spelling::PositionFrom(_) = spelling
        && let Some(first) = main.first_without_a_number
    {
        let count = main.cells.iter().flatten().filter(|text| !is_a_number(text)).count();
        file.warn(ExamKeyNotice::NotNumbers { file: file.name.clone(), column: main.name, count, first });
    }
    for (key, cell) in keys.iter_mut().zip(main.cells) {
        key.gold = cell.and_then(|text| respelt(text, key, spelling));
    }
    Ok(())
}

fn could_be_a_key(text: &str, key: &Key) -> bool {
    let names_options = letters_of(text, key).is_some() || letter_with_text(text, key).is_some();
    names_options || position_in(text).is_some_and(|position| position <= key.options.iter().count())
}

/// The letters that a text names, if the question offers them all.
fn letters_of(text: &str, key: &Key) -> Option<Letters> {
    let offered = if key.options.is_empty() { ('A'..='F').collect() } else { key.options.letters() };
    let named = |letters: &Letters| letters.union(offered) == offered;
    let as_a_column = || Some(Letters::default().with(exam_options::letter_named_by(text)?));
    Letters::from_key(text).filter(named).or_else(|| as_a_column().filter(named))
}

fn letter_with_text(text: &str, key: &Key) -> Option<char> {
    key.options.iter().find(|&(_, option)| option == text).map(|(letter, _)| letter)
}

fn is_a_number(text: &str) -> bool {
    text == "-1" || position_in(text).is_some()
}

fn position_in(text: &str) -> Option<usize> {
    plain_id(text.into()).parse().ok()
}

fn letter_at(text: &str, first: usize) -> Option<char> {
    let mut letters = exam_options::LETTERS;
    letters.nth(position_in(text)?.checked_sub(first)?)
}

/// Gives `None` for -1, which stands for no key in a test set.
fn respelt(text: String, key: &Key, spelling: Spelling) -> Option<String> {
    let letter = match spelling {
        Spelling::PositionFrom(_) if text == "-1" => return None,
        Spelling::PositionFrom(first) => letter_at(&text, first),
        Spelling::OptionText => letter_with_text(&text, key),
        // A key such as `opc` names its option's column.
        Spelling::AsWritten if text.len() > 2 && letter_with_text(&text, key).is_none() => {
            exam_options::letter_named_by(&text)
        }
        Spelling::AsWritten => None,
    };
    Some(letter.map_or(text, String::from))
}

fn spelling_of(file: &InputFile, keys: &[&mut Key], column: &KeyColumn) -> Result<Spelling> {
    let is_only_a_text =
        |text: &str, key: &Key| letters_of(text, key).is_none() && letter_with_text(text, key).is_some();
    // A cell such as `n/a` is a flaw of its own row, and says nothing of how the others are spelt.
    let names_options = |text: &str, key: &Key| !is_a_number(text) && could_be_a_key(text, key);
    let are_numbers = column.share_where(keys, |text, _| is_a_number(text)) > column.share_where(keys, names_options);
    let are_letters = column.with_keys(keys).all(|(text, _)| text.bytes().all(|byte| (b'A'..=b'E').contains(&byte)));
    if !are_letters && column.share_where(keys, is_only_a_text) > 0.5 {
        return Ok(Spelling::OptionText);
    }
    if !are_numbers {
        return Ok(Spelling::AsWritten);
    }
    let has_a_zero = column.with_keys(keys).any(|(text, _)| position_in(text) == Some(0));
    let is_the_last_from_1 = |(text, key): (&str, &Key)| {
        !key.options.is_empty() && letter_at(text, 1) == key.options.iter().last().map(|(letter, _)| letter)
    };
    let (name, column_name) = (file.name.clone(), column.name.clone());
    let first = match (has_a_zero, column.with_keys(keys).any(is_the_last_from_1)) {
        (true, false) => 0,
        (false, true) => 1,
        _ if column.with_keys(keys).all(|(text, _)| position_in(text).is_none()) => {
            return Ok(Spelling::PositionFrom(0));
        }
        _ => bail!(ExamKeyNotice::CountedFromEither {
            file: name,
            from_0: file.flag(KEY_FROM_0.name(), &column_name),
            from_1: file.flag(KEY_FROM_1.name(), &column_name),
            column: column_name,
        }),
    };
    file.warn(ExamKeyNotice::CountedFrom { file: name, column: column_name, first });
    Ok(Spelling::PositionFrom(first))
}

/// Where `main` has the text of the option that `other` points at, its letter takes the text's place. Says if it did.
fn apply_other_column(file: &InputFile, keys: &[&mut Key], main: &mut KeyColumn, other: &KeyColumn) -> Result<bool> {
    let pairs = || {
        let cells = main.cells.iter().zip(&other.cells).zip(keys).enumerate();
        cells.filter_map(|(at, ((main, other), key))| Some((at, main.as_deref()?, other.as_deref()?, &**key)))
    };
    let mut best: Vec<(usize, char)> = Vec::new();
    for first in [None, Some(0), Some(1)] {
        let confirmed = pairs().filter_map(|(at, text, pointer, key)| {
            let letter = match first {
                Some(first) => letter_at(pointer, first)?,
                None => letters_of(pointer, key).filter(|letters| letters.len() == 1)?.iter().next()?,
            };
            (key.options.text_of(letter) == Some(text)).then_some((at, letter))
        });
        let confirmed: Vec<(usize, char)> = confirmed.collect();
        if confirmed.len() > best.len() {
            best = confirmed;
        }
    }
    if 2 * best.len() > pairs().count() {
        for (at, letter) in best {
            main.cells[at] = Some(letter.to_string());
        }
        return Ok(true);
    }

    let conflicts = |&(_, text, pointer, key): &(usize, &str, &str, &Key)| {
        letters_of(text, key).zip(letters_of(pointer, key)).is_some_and(|(own, others)| own != others)
    };
    let count = pairs().filter(conflicts).count();
    if count > 0 {
        let notice = ExamKeyNotice::TwoKeys {
            file: file.name.clone(),
            count,
            as_main: file.flag("answer", &main.name),
            as_other: file.flag("answer", &other.name),
            main: main.name.clone(),
            other: other.name.clone(),
        };
        if !NAMES_OF_OTHER_THINGS.contains(&other.name.to_lowercase().as_str()) {
            bail!(notice);
        }
        file.warn(ExamKeyNotice::MainIsUsed { doubt: notice.into(), main: main.name.clone() });
    }
    Ok(false)
}

/// Whether a cell is nothing but letters of the question's options.
pub fn looks_like_a_key(text: &str, key: &Key) -> bool {
    text.len() <= key.options.iter().count() && letters_of(text, key).is_some()
}

kinds! {
    pub enum ExamKeyNotice {
        CountedFromEither { file: String, column: String, from_0: ColumnChoice, from_1: ColumnChoice } => {
            en: "{file}: the keys in `{column}` are numbers, and do not show whether the first option is 0 or 1; add \
                 {from_0} or {from_1}",
            zh: "{file}：`{column}` 中的答案是数字，看不出第一个选项是 0 还是 1；请加上 {from_0} 或 {from_1}",
        }
        CountedFrom { file: String, column: String, first: usize } => {
            en: "{file}: the keys in `{column}` are numbers, and their range shows that option A is {first}",
            zh: "{file}：`{column}` 中的答案是数字，按其取值范围判断，选项 A 对应 {first}",
        }
        NotNumbers { file: String, column: String, count: usize, first: Place } => {
            en: "{file}: in {count} rows `{column}` is no number (first at {first}); a question there is left without \
                 a usable key unless the cell names an option",
            en_if_one: (
                count,
                "{file}: in {count} row `{column}` is no number (at {first}); a question there is left without a \
                 usable key unless the cell names an option"
            ),
            zh: "{file}：有 {count} 行的 `{column}` 不是数字（第一处在{first}）；除非该单元格指明了某个选项，否则该题没有可用的答案",
        }
        TwoKeys {
            file: String,
            main: String,
            other: String,
            count: usize,
            as_main: ColumnChoice,
            as_other: ColumnChoice,
        } => {
            en: "{file}: `{main}` and `{other}` both look like the key, and differ in {count} rows; choose with \
                 {as_main} or {as_other}",
            en_if_one: (
                count,
                "{file}: `{main}` and `{other}` both look like the key, and differ in {count} row; choose with \
                 {as_main} or {as_other}"
            ),
            zh: "{file}：`{main}` 和 `{other}` 都像是标准答案，却有 {count} 行不同；请用 {as_main} 或 {as_other} 选择",
        }
        MainIsUsed { doubt: Notice, main: String } => {
            en: "{doubt}. `{main}` is used",
            zh: "{doubt}。目前使用的是 `{main}`",
        }
        PerhapsTheKey { file: String, column: String, flag: ColumnChoice } => {
            en: "{file} has no key under a name that is known, but `{column}` holds options' letters; if it is the \
                 key, add {flag}",
            zh: "{file} 中没有可识别的答案列，但 `{column}` 的内容是选项字母；如果它就是标准答案，请加上 {flag}",
        }
    }
}
