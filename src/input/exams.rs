//! Multiple-choice exams: CMB-Exam, CMExam, a file of keys alone, or a user's own spreadsheet.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::columns::{ANSWER, ID};
use super::exam_keys::{self, ExamKeyNotice, KEY_FROM_0, KEY_FROM_1, KeyColumn, OTHER_KEY, Spelling};
use super::exam_options::{self, OPTIONS};
use super::format::column::Column;
use super::format::field::Field;
use super::format::file::InputFile;
use super::format::known_formats::FormatFamily;
use super::format::place::Place;
use super::format::row::Row;
use super::format::schema::RowSchema;
use super::must_pass::{self, MUST_PASS};
use super::row_ids::RowIds;
use super::slices::SliceReader;
use super::tags::TagReader;
use crate::domain::case::{Case, Turn};
use crate::domain::key::{Key, Letters, Options};
use crate::domain::notice::{CaseText, Context, Refusal, Result, Words, bail, ensure, kinds};
use crate::domain::task::Task;
use crate::text::names::loose;

pub const QUESTION: Column = Column(&["question", "stem", "题目", "题干", "问题", "试题"]);
pub const EXPLANATION: Column = Column(&["explanation", "解析", "答案解析"]);
pub const QUESTION_TYPE: Column = Column(&["question_type", "题型", "题目类型"]);
pub const KEY: Column = Column(&["answer", "key", "correct_answer", "答案", "正确答案", "标准答案", "参考答案"]);

/// These stand in 多项选择题, 不定项, X型题, `Multiple` and `multi`.
const SIGNS_OF_SEVERAL_ANSWERS: [&str; 4] = ["多", "不定", "X", "ulti"];
/// The letters that a key may have where the options are not given.
const USUAL_LETTERS: RangeInclusive<char> = 'A'..='F';
pub const FEWEST_OPTIONS: usize = 2;
const LONGEST_QUOTE: usize = 20;

#[derive(Clone, Copy)]
enum RowNeeds {
    QuestionAndOptions,
    QuestionOrKey,
}

/// Reads an exam that models are to sit, so every row needs its question and options.
pub fn read_questions(file: &InputFile, task: &Task, slices: &mut SliceReader) -> Result<Vec<Case>> {
    read_rows(file, task, RowNeeds::QuestionAndOptions, slices)
}

/// Reads an exam for answers that exist already, so a key alone will do.
pub fn read_keys(file: &InputFile, task: &Task, slices: &mut SliceReader) -> Result<Vec<Case>> {
    read_rows(file, task, RowNeeds::QuestionOrKey, slices)
}

fn read_rows(file: &InputFile, task: &Task, needs: RowNeeds, slices: &mut SliceReader) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    let mut ids = RowIds::default();
    let mut tag_reader = TagReader::new(task);
    let mut key_cells = KeyCells::default();
    let mut optional_names: Vec<String> = exam_options::NAMING_LETTERS.map(String::from).collect();
    optional_names.extend(task.slices.iter().chain(&task.examples_by).map(|name| loose(name).into_owned()));
    let schema = RowSchema {
        known: &[&ID, &QUESTION, &OPTIONS, &KEY, &EXPLANATION, &QUESTION_TYPE],
        optional: &[&OTHER_KEY, &KEY_FROM_0, &KEY_FROM_1, &MUST_PASS],
        optional_names: &optional_names,
        formats: Some(FormatFamily::Exam),
        ..RowSchema::default()
    };
    file.for_each_row_of(&schema, |row| {
        let question = row.text(&QUESTION)?;
        let options = exam_options::of_row(row)?;
        match needs {
            RowNeeds::QuestionAndOptions => {
                ensure!(question.is_some(), ExamRefusal::KeyAlone { cause: row.lacks(&QUESTION) });
                ensure!(options.iter().count() >= FEWEST_OPTIONS, ExamRefusal::TooFewOptions);
            }
            RowNeeds::QuestionOrKey if question.is_none() && !has_a_key_column(row) => return Err(row.lacks(&KEY)),
            RowNeeds::QuestionOrKey => {}
        }
        let multiple = row.text(&QUESTION_TYPE)?.map(|question_type| allows_several_answers(&question_type));
        let key = Key { options, multiple, ..Key::default() };
        key_cells.add_row(row, cases.len(), &key)?;
        let id = ids.next(row)?;
        let explanation = row.text(&EXPLANATION)?.map(String::from);
        cases.push(Case {
            id,
            turns: vec![Turn::new(question.unwrap_or_default().into_owned(), explanation)],
            tags: tag_reader.read(row)?,
            slice_values: slices.of_row(row)?,
            is_must_pass: must_pass::of_row(file, row),
            key: Some(key),
            ..Case::default()
        });
        Ok(())
    })?;
    let first_key = key_cells.first_place.clone();
    key_cells.fill_in(file, &mut cases)?;
    check_some_key_is_usable(&cases, first_key).with_context(|| file.as_context())?;
    Ok(cases)
}

fn allows_several_answers(question_type: &str) -> bool {
    SIGNS_OF_SEVERAL_ANSWERS.iter().any(|sign| question_type.contains(sign))
}

fn has_a_key_column(row: &Row) -> bool {
    [&KEY, &OTHER_KEY, &KEY_FROM_0, &KEY_FROM_1].into_iter().any(|column| row.has(column))
}

/// The cells that may be keys, gathered row by row.
#[derive(Default)]
struct KeyCells {
    main: KeyColumn,
    other: KeyColumn,
    stated_spelling: Option<Spelling>,
    /// Where the first cell that may be a key stands.
    first_place: Option<Place>,
    /// The columns of unknown names that have had options' letters in every row so far.
    lettered_columns: Vec<String>,
}

impl KeyCells {
    fn add_row(&mut self, row: &Row, position: usize, key: &Key) -> Result<()> {
        let mut main = row.field(&KEY)?;
        for (column, first) in [(&KEY_FROM_0, 0), (&KEY_FROM_1, 1)] {
            if let Some(field) = row.field(column)? {
                main = Some(field);
                self.stated_spelling = Some(Spelling::PositionFrom(first));
            }
        }
        if let Some(field) = main {
            self.main.set(position, &row.place, &field.name, key_text(field)?);
        }
        let is_settled = main.is_some_and(Field::is_mapped) || self.stated_spelling.is_some();
        if !is_settled && let Ok(Some(field)) = row.field(&OTHER_KEY) {
            // A cell that cannot be read matters only if this column turns out to be the key, and is then a flaw.
            self.other.set(
                position,
                &row.place,
                &field.name,
                key_text(field).unwrap_or_else(|_| Some(field.raw().to_owned())),
            );
        }
        if self.first_place.is_none() && !(self.main.cells.is_empty() && self.other.cells.is_empty()) {
            self.first_place = Some(row.place.clone());
        }

        let has_letters = |field: &Field| field.glance().is_some_and(|text| exam_keys::looks_like_a_key(&text, key));
        if position == 0 && self.main.cells.is_empty() {
            let is_unknown =
                |field: &&Field| exam_options::letter_named_by(&field.key).is_none() && !ANSWER.goes_by(&field.key);
            let lettered = row.fields.iter().filter(is_unknown).filter(|field| has_letters(field));
            self.lettered_columns = lettered.map(|field| field.name.to_string()).collect();
        }
        self.lettered_columns.retain(|name| row.fields.iter().any(|field| field.name == *name && has_letters(field)));
        Ok(())
    }

    fn fill_in(self, file: &InputFile, cases: &mut [Case]) -> Result<()> {
        let mut keys: Vec<&mut Key> = cases.iter_mut().filter_map(|case| case.key.as_mut()).collect();
        exam_keys::settle(file, &mut keys, self.main, &self.other, self.stated_spelling)?;
        if keys.iter().all(|key| key.gold.is_none())
            && let Some(column) = self.lettered_columns.into_iter().next()
        {
            let flag = file.flag("answer", &column);
            file.warn(ExamKeyNotice::PerhapsTheKey { file: file.name.clone(), column, flag });
        }
        for key in keys {
            (key.gold, key.flaw) = checked_key(key.gold.take(), &key.options, key.multiple);
        }
        Ok(())
    }
}

fn key_text(field: &Field) -> Result<Option<String>> {
    if field.raw().starts_with('[')
        && let Ok(Some(Value::Array(letters))) = field.json()
    {
        return Ok(Some(letters.iter().filter_map(Value::as_str).collect()));
    }
    Ok(field.text()?.map(String::from))
}

/// A test set has questions and no keys, and passes.
fn check_some_key_is_usable(cases: &[Case], first_key: Option<Place>) -> Result<()> {
    let mut given_keys = cases.iter().filter_map(|case| case.key.as_ref()).filter(|key| key.gold.is_some());
    let Some(first) = given_keys.clone().next() else {
        ensure!(cases.iter().any(|case| !case.question().is_empty()), ExamRefusal::AllKeysBlank);
        return Ok(());
    };
    if given_keys.all(|key| key.flaw.is_some())
        && let Some(gold) = &first.gold
        && let KeyCheck::Flawed(flaw) = check_key(gold, &first.options, first.multiple)
        && let Some(first) = first_key
    {
        bail!(ExamRefusal::NoUsableKey { flaw, first });
    }
    Ok(())
}

enum KeyCheck {
    Usable,
    /// The key is the text of the option that has this letter.
    TextOf(char),
    Flawed(ExamKeyFlaw),
}

/// Gives the key, and what is wrong with it in the English that a run stores. A key that is an option's text is turned
/// into its letter.
pub fn checked_key(
    gold: Option<String>,
    options: &Options,
    multiple: Option<bool>,
) -> (Option<String>, Option<Box<str>>) {
    let Some(gold) = gold else { return (None, None) };
    match check_key(&gold, options, multiple) {
        KeyCheck::Usable => (Some(gold), None),
        KeyCheck::TextOf(letter) => (Some(letter.to_string()), None),
        KeyCheck::Flawed(flaw) => (Some(gold), Some(flaw.english().into())),
    }
}

fn check_key(gold: &str, options: &Options, multiple: Option<bool>) -> KeyCheck {
    let offered = if options.is_empty() { USUAL_LETTERS.collect() } else { options.letters() };
    let letters = Letters::from_key(gold);
    let are_offered = letters.is_some_and(|letters| letters.union(offered) == offered);
    let are_too_many = multiple == Some(false) && letters.is_some_and(|letters| letters.len() > 1);
    if are_offered && !are_too_many {
        return KeyCheck::Usable;
    }
    if let Some((letter, _)) = options.iter().find(|(_, text)| *text == gold) {
        return KeyCheck::TextOf(letter);
    }
    let key = CaseText::new(gold, LONGEST_QUOTE);
    KeyCheck::Flawed(match letters {
        Some(_) if are_offered => ExamKeyFlaw::SeveralForOneAnswer { key },
        Some(_) => ExamKeyFlaw::AbsentOption { key },
        None => ExamKeyFlaw::NotLetters { key },
    })
}

kinds! {
    enum ExamKeyFlaw {
        SeveralForOneAnswer { key: CaseText } => {
            en: "the key `{key}` names several options of a single-answer question",
            zh: "答案 `{key}` 给单选题指定了多个选项",
        }
        AbsentOption { key: CaseText } => {
            en: "the key `{key}` points at an option that is blank or absent",
            zh: "答案 `{key}` 指向的选项为空或不存在",
        }
        NotLetters { key: CaseText } => {
            en: "the key `{key}` is not a set of option letters",
            zh: "答案 `{key}` 不是选项字母",
        }
    }
}

kinds! {
    enum ExamRefusal {
        KeyAlone { cause: Refusal } => {
            en: "{cause} (a key alone can only be used with `grade`)",
            zh: "{cause}（只有答案的文件只能用于 `grade`）",
            service: {
                en: "{cause} (a key alone can only be used to grade existing answers)",
                zh: "{cause}（只有答案的文件只能用于给已有的回答评分）",
            },
        }
        TooFewOptions => {
            en: "it has fewer than two options; give them as `options`, or in columns A, B, C…",
            zh: "它的选项少于两个；请写在 `options` 中，或写在 A、B、C 等列中",
        }
        AllKeysBlank => {
            en: "`answer` is blank in every row; fill it in",
            zh: "每一行的 `answer` 都为空；请填写",
        }
        NoUsableKey { flaw: ExamKeyFlaw, first: Place } => {
            en: "no row has a usable answer ({flaw}), from {first} on; write the options' letters, such as B or ACD",
            zh: "从{first}起，没有一行的答案可用（{flaw}）；请填写选项的字母，如 B 或 ACD",
        }
    }
}
