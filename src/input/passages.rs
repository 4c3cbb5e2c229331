//! CLUE's reading tasks, where one passage has several questions: CMRC 2018, ChID and C3.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::exam_options::LETTERS;
use super::exams::checked_key;
use super::format::column::Column;
use super::format::file::InputFile;
use super::format::place::Place;
use super::format::{memory, mismatch};
use super::keyed::keyed_case;
use crate::domain::case::Case;
use crate::domain::key::{Key, Options};
use crate::domain::notice::{Context, Result, kinds};

const PARAGRAPHS: Column = Column(&["paragraphs"]);
const CONTENT: Column = Column(&["content"]);

/// CMRC's test set fills its answers with this.
const PLACEHOLDER_ANSWER: &str = "FAKE_ANSWER";
const ASKED_BLANK: &str = "【＿＿＿＿】";
const OTHER_BLANK: &str = "（略）";

static BLANK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"#idiom\d+#").expect("the pattern is valid"));

#[derive(Deserialize)]
struct CmrcParagraph {
    context: String,
    #[serde(rename = "qas")]
    questions: Vec<CmrcQuestion>,
}

#[derive(Deserialize)]
struct CmrcQuestion {
    id: Value,
    question: String,
    #[serde(default)]
    answers: Vec<Value>,
}

#[derive(Deserialize)]
struct ChidRow {
    #[serde(rename = "content")]
    passages: Vec<String>,
    #[serde(rename = "candidates")]
    idioms: Vec<String>,
}

#[derive(Deserialize)]
struct C3Question {
    id: Option<Value>,
    question: String,
    #[serde(rename = "choice")]
    choices: Vec<String>,
    answer: Option<String>,
}

/// Offsets are not read: some in the data are wrong, and the scorer goes by the text.
pub fn read_cmrc(file: &InputFile) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    file.for_each_row(&[&PARAGRAPHS], |row| {
        let read_list = || row.required_json(&PARAGRAPHS);
        let paragraphs: Vec<CmrcParagraph> = mismatch::from_json(read_list()?, read_list)?;
        for CmrcParagraph { context, questions } in paragraphs {
            for CmrcQuestion { id, question, answers } in questions {
                let key = Key { gold: cmrc_gold(&answers), ..Key::default() };
                let case = keyed_case(text_of(&id), question.trim().to_owned(), key);
                cases.push(Case { description: context.clone(), ..case });
            }
        }
        Ok(())
    })?;
    Ok(cases)
}

/// The accepted answers, as a JSON list.
fn cmrc_gold(answers: &[Value]) -> Option<String> {
    let texts = answers.iter().map(|answer| text_of(&answer["text"]));
    let accepted: Vec<String> = texts.filter(|text| !text.starts_with(PLACEHOLDER_ANSWER)).collect();
    if accepted.is_empty() { None } else { Some(Value::from(accepted).to_string()) }
}

/// Each blank is a case. `key_file` maps it to its idiom's position.
pub fn read_chid(file: &InputFile, key_file: Option<&InputFile>) -> Result<Vec<Case>> {
    let positions: IndexMap<String, u8> = match key_file {
        Some(key_file) => serde_json::from_str(&text_to_parse(key_file)?)
            .with_context(|| PassageRefusal::NotChidKeys { file: key_file.name.clone() })?,
        None => IndexMap::new(),
    };
    let mut cases = Vec::new();
    file.for_each_row(&[&CONTENT], |row| {
        let ChidRow { passages, idioms } = mismatch::from_json(row.to_json()?, || row.to_json())?;
        let options = lettered(&idioms);
        for passage in &passages {
            for blank in BLANK.find_iter(passage).map(|found| found.as_str()) {
                let letter = positions.get(blank).map(|&position| letter_at(position));
                let question = BLANK.replace_all(&passage.replace(blank, ASKED_BLANK), OTHER_BLANK).into_owned();
                cases.push(keyed_case(blank.to_owned(), question, single_choice_key(letter, options.clone())));
            }
        }
        Ok(())
    })?;
    Ok(cases)
}

fn text_to_parse(file: &InputFile) -> Result<String> {
    let text = file.text()?;
    memory::ensure_room_to_parse(&text).with_context(|| file.as_context())?;
    Ok(text)
}

/// A position beyond the alphabet stays a number, and is reported as a flawed key.
fn letter_at(position: u8) -> String {
    let mut letters = LETTERS;
    letters.nth(position.into()).map_or_else(|| position.to_string(), String::from)
}

/// No file of rows starts with a list inside a list.
pub fn is_c3(file: &InputFile) -> bool {
    let Ok(text) = file.text() else { return false };
    text.trim_start().strip_prefix('[').is_some_and(|inside| inside.trim_start().starts_with('['))
}

/// Questions without ids are numbered on from `first_id`.
pub fn read_c3(file: &InputFile, first_id: usize) -> Result<Vec<Case>> {
    let not_c3 = || PassageRefusal::NotC3 { file: file.name.clone() };
    let documents: Vec<Vec<Value>> = serde_json::from_str(&text_to_parse(file)?).with_context(not_c3)?;
    let mut cases = Vec::new();
    for (document, row) in documents.into_iter().zip(1..) {
        let without_id: Value = document.into_iter().take(2).collect();
        let (lines, questions): (Vec<String>, Vec<C3Question>) =
            serde_json::from_value(without_id).context(Place::Row { row }).with_context(not_c3)?;
        for C3Question { id, question, choices, answer } in questions {
            let options = lettered(&choices);
            let letter = answer.and_then(|answer| c3_letter(answer, &options));
            let id = match id {
                Some(id) => text_of(&id),
                None => (first_id + cases.len()).to_string(),
            };
            let case = keyed_case(id, question, single_choice_key(letter, options));
            cases.push(Case { description: lines.join("\n"), ..case });
        }
    }
    Ok(cases)
}

/// C3 gives the text of the right option. An answer that is no option's text stays as it is.
fn c3_letter(answer: String, options: &Options) -> Option<String> {
    match options.iter().find(|(_, text)| *text == answer.trim()) {
        Some((letter, _)) => Some(letter.to_string()),
        None if answer.is_empty() => None,
        None => Some(answer),
    }
}

fn lettered(texts: &[String]) -> Options {
    LETTERS.zip(texts.iter().map(String::as_str)).collect()
}

fn single_choice_key(letter: Option<String>, options: Options) -> Key {
    let multiple = Some(false);
    let (gold, flaw) = checked_key(letter, &options, multiple);
    Key { gold, flaw, options, multiple, ..Key::default() }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string(),
    }
}

kinds! {
    enum PassageRefusal {
        NotChidKeys { file: String } => {
            en: "{file} must map each blank to a number",
            zh: "{file} 必须为每个空格给出一个数字",
        }
        NotC3 { file: String } => {
            en: "{file} must be a list of [passage lines, questions, id]",
            zh: "{file} 必须是由 [文章各行, 问题, 编号] 组成的列表",
        }
    }
}
