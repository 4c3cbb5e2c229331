//! CLUE's reading tasks, where one passage has several questions: CMRC 2018, ChID and C3.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::exams::checked_key;
use super::keyed::keyed_case;
use super::{Column, InputFile};
use crate::domain::case::Case;
use crate::domain::key::{Key, Options};
use crate::domain::notice::{Context, Result};

const PARAGRAPHS: Column = Column(&["paragraphs"]);
const CONTENT: Column = Column(&["content"]);

static BLANK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"#idiom\d+#").expect("the pattern is valid"));

#[derive(Deserialize)]
struct Paragraph {
    context: String,
    qas: Vec<Query>,
}

#[derive(Deserialize)]
struct Query {
    id: Value,
    question: String,
    #[serde(default)]
    answers: Vec<Value>,
}

#[derive(Deserialize)]
struct Cloze {
    content: Vec<String>,
    candidates: Vec<String>,
}

#[derive(Deserialize)]
struct Choice {
    id: Option<Value>,
    question: String,
    choice: Vec<String>,
    answer: Option<String>,
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned())
}

/// Offsets are not read: some in the data are wrong, and the scorer goes by the text.
pub fn read_cmrc(file: &InputFile) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    file.for_each_row(&[&PARAGRAPHS], |row| {
        let paragraphs: Vec<Paragraph> =
            serde_json::from_value(row.json(&PARAGRAPHS)?.ok_or_else(|| row.lacks(&PARAGRAPHS))?)?;
        for Paragraph { context, qas } in paragraphs {
            for Query { id, question, answers } in qas {
                // The test set fills its answers with a placeholder.
                let accepted: Vec<String> = answers
                    .iter()
                    .map(|answer| text_of(&answer["text"]))
                    .filter(|text| !text.starts_with("FAKE_ANSWER"))
                    .collect();
                let key =
                    Key { gold: (!accepted.is_empty()).then(|| Value::from(accepted).to_string()), ..Key::default() };
                cases.push(Case {
                    description: context.clone(),
                    ..keyed_case(text_of(&id), question.trim().to_owned(), key)
                });
            }
        }
        Ok(())
    })?;
    Ok(cases)
}

/// Each blank is a case. `keys` maps it to its idiom's position.
pub fn read_chid(file: &InputFile, keys: Option<&InputFile>) -> Result<Vec<Case>> {
    let read_keys = |keys: &InputFile| {
        serde_json::from_str(&keys.text()?).with_context(|| format!("{} must map each blank to a number", keys.name))
    };
    let keys: IndexMap<String, u8> = keys.map(read_keys).transpose()?.unwrap_or_default();
    let mut cases = Vec::new();
    file.for_each_row(&[&CONTENT], |row| {
        let Cloze { content, candidates } = serde_json::from_value(row.to_json()?)?;
        let options: Options = ('A'..='Z').zip(candidates.iter().map(String::as_str)).collect();
        for (passage, blank) in
            content.iter().flat_map(|passage| BLANK.find_iter(passage).map(move |blank| (passage, blank.as_str())))
        {
            let letter =
                keys.get(blank).map(|&at| ('A'..='Z').nth(at.into()).map_or_else(|| at.to_string(), String::from));
            let question = BLANK.replace_all(&passage.replace(blank, "【＿＿＿＿】"), "（略）").into_owned();
            cases.push(keyed_case(blank.to_owned(), question, choice_key(letter, options.clone())));
        }
        Ok(())
    })?;
    Ok(cases)
}

/// No file of rows starts with a list inside a list.
pub fn is_c3(file: &InputFile) -> bool {
    file.text().is_ok_and(|text| text.chars().filter(|c| !c.is_whitespace()).take(2).eq(['[', '[']))
}

/// Questions without ids are numbered on from `first`.
pub fn read_c3(file: &InputFile, first: usize) -> Result<Vec<Case>> {
    let shape = || format!("{} must be a list of [passage lines, questions, id]", file.name);
    let documents: Vec<Vec<Value>> = serde_json::from_str(&file.text()?).with_context(shape)?;
    let mut cases = Vec::new();
    for (document, number) in documents.into_iter().zip(1..) {
        let parts = serde_json::from_value(document.into_iter().take(2).collect());
        let (lines, questions): (Vec<String>, Vec<Choice>) =
            parts.with_context(|| format!("row {number}")).with_context(shape)?;
        for Choice { id, question, choice, answer } in questions {
            let options: Options = ('A'..='Z').zip(choice.iter().map(String::as_str)).collect();
            let letter = answer.map(|answer| {
                options.iter().find(|option| option.1 == answer.trim()).map_or(answer.clone(), |option| option.0.into())
            });
            let id = id.as_ref().map_or_else(|| (first + cases.len()).to_string(), text_of);
            cases.push(Case {
                description: lines.join("\n"),
                ..keyed_case(id, question, choice_key(letter.filter(|it| !it.is_empty()), options))
            });
        }
    }
    Ok(cases)
}

fn choice_key(letter: Option<String>, options: Options) -> Key {
    let (gold, flaw) = checked_key(letter, &options, Some(false));
    Key { gold, flaw, options, multiple: Some(false), ..Key::default() }
}
