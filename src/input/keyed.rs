//! Keyed cases that come one to a row: plain rows of named fields, Winograd sentences, and PromptCBLUE's prompts.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::cases::{ID, Ids};
use super::{Column, InputFile, Row};
use crate::domain::case::{Case, Turn};
use crate::domain::key::{Key, Tags};
use crate::domain::notice::{Context, Result, ensure};
use crate::domain::task::{Layout, Parser, SubmissionForm, Task};
use crate::text::names::{loose, suggest};

pub const TASK: Column = Column(&["task_dataset", "task", "任务"]);
const INPUT: Column = Column(&["input"]);
const TARGET: Column = Column(&["target"]);
const CHOICES: Column = Column(&["answer_choices"]);
const COMMON: Column = Column(&["label", "text", "sentence", "sentence1", "text1", "query", "query1"]);
const LABEL_NAME: Column = Column(&["label_desc", "label_des"]);

/// Reads the fields that a task slices by, and lets cases with the same values share them.
pub struct TagReader<'a> {
    fields: Vec<(&'a String, String)>,
    known: FxHashMap<String, Tags>,
    joined: String,
}

impl<'a> TagReader<'a> {
    pub fn new(task: &'a Task) -> Self {
        let fields = task.slices.iter().chain(task.examples_by.iter().filter(|field| !task.slices.contains(field)));
        Self {
            fields: fields.map(|name| (name, loose(name).into_owned())).collect(),
            known: FxHashMap::default(),
            joined: String::new(),
        }
    }

    pub fn of(&mut self, row: &Row) -> Result<Tags> {
        let found = || self.fields.iter().map(|(name, key)| (name, row.named(key)));
        self.joined.clear();
        found().for_each(|(_, field)| self.joined.extend([field.map_or("", |field| field.raw()), "\0"]));
        if let Some(tags) = self.known.get(&self.joined) {
            return Ok(tags.clone());
        }
        let mut tags = IndexMap::new();
        for (name, field) in found().filter_map(|(name, field)| Some((name, field?))) {
            tags.extend(field.text()?.map(|value| ((*name).clone(), super::format::row::plain_id(value).into_owned())));
        }
        Ok(self
            .known
            .entry(self.joined.clone())
            .or_insert(Some(tags).filter(|tags| !tags.is_empty()).map(Arc::new))
            .clone())
    }
}

/// Returns the cases, and the names that the rows give their labels.
pub fn read_rows(file: &InputFile, task: &Task) -> Result<(Vec<Case>, IndexMap<String, String>)> {
    let (mut cases, mut ids, mut tags, mut names) = (Vec::new(), Ids::default(), TagReader::new(task), IndexMap::new());
    let repeats_rows =
        task.submission.as_ref().is_some_and(|it| matches!(it.form, SubmissionForm::Rows | SubmissionForm::RowLines));
    let columns: Vec<String> =
        task.fields.keys().map(String::as_str).chain([task.gold_field()]).map(|name| loose(name).into()).collect();
    file.for_each_row_with(&[&ID, &COMMON], &columns, |row| {
        let question = question(row, task)?;
        let gold = row.named(&loose(task.gold_field())).map(|field| field.text_or_json()).transpose()?.flatten();
        let gold = gold.map(|gold| {
            if task.parser() == Some(Parser::Label) { super::format::row::plain_id(gold) } else { gold }.into_owned()
        });
        if let Some((code, name)) = gold.as_ref().zip(row.text(&LABEL_NAME)?) {
            names.insert(code.clone(), name.into_owned());
        }
        let row_copy = (repeats_rows || task.parser() == Some(Parser::Spans)).then(|| row.to_json()).transpose()?;
        let key = Key { gold, row: row_copy.map(Box::new), ..Key::default() };
        cases.push(Case { tags: tags.of(row)?, ..keyed_case(ids.of(row)?, question, key) });
        Ok(())
    })?;
    // CBLUE's test sets have the gold field, and leave it empty.
    let mut keys = cases.iter().filter_map(|case| case.key.as_ref());
    if keys.all(|key| key.gold.as_deref().is_none_or(|gold| gold == "[]")) {
        cases.iter_mut().filter_map(|case| case.key.as_mut()).for_each(|key| key.gold = None);
    }
    Ok((cases, names))
}

pub fn keyed_case(id: String, question: String, key: Key) -> Case {
    Case { id, turns: vec![Turn::new(question, None)], key: Some(key), ..Case::default() }
}

/// The row as the model is shown it.
pub fn question(row: &Row, task: &Task) -> Result<String> {
    match task.layout {
        Layout::Wsc => marked_sentence(&row.to_json()?),
        Layout::Promptcblue => Ok(row.required(&INPUT)?.into()),
        _ => shown_fields(row, task),
    }
}

fn shown_fields(row: &Row, task: &Task) -> Result<String> {
    let shown = |(name, title): (&String, &String)| {
        let field = row.named(&loose(name)).ok_or_else(|| row.lacks_named(name))?;
        let text = match field.raw().starts_with("[\"") || field.raw().starts_with("[\n") {
            true => field
                .json()?
                .iter()
                .flat_map(Value::as_array)
                .flatten()
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join("、"),
            false => field.text_or_json()?.unwrap_or_default().into_owned(),
        };
        Ok(if title.is_empty() { text } else { format!("{title}：{text}") })
    };
    Ok(task.fields.iter().map(shown).collect::<Result<Vec<_>>>()?.join("\n"))
}

/// The same pronoun often stands twice in a sentence, so the two words are marked where they stand.
fn marked_sentence(row: &Value) -> Result<String> {
    let text = row["text"].as_str().context("there is no `text`; add it")?;
    let span = |name: &str| {
        Some((
            row["target"][format!("{name}_index")].as_u64()? as usize,
            row["target"][format!("{name}_text")].as_str()?,
        ))
    };
    let (noun, pronoun) = span("span1")
        .zip(span("span2"))
        .context("`target` needs span1_index, span1_text, span2_index and span2_text")?;
    let mut marked = String::new();
    for (at, (offset, c)) in text.char_indices().enumerate() {
        let starts_here = |(index, word): (usize, &str)| index == at && text[offset..].starts_with(word);
        let ends_here = |(index, word): (usize, &str)| {
            index.saturating_add(word.chars().count()) == at + 1 && text[..offset + c.len_utf8()].ends_with(word)
        };
        marked.extend(
            [(noun, '【'), (pronoun, '〖')].into_iter().filter(|it| starts_here(it.0)).map(|it| it.1).chain([c]),
        );
        marked.extend([(pronoun, '〗'), (noun, '】')].into_iter().filter(|it| ends_here(it.0)).map(|it| it.1));
    }
    Ok(format!("句子：{marked}\n名词：{}\n代词：{}", noun.1, pronoun.1))
}

/// Each task's cases. With `is_whole_suite`, a row of an unknown task is an error; otherwise it is another task's.
pub fn read_prompts(file: &InputFile, tasks: &[Task], is_whole_suite: bool) -> Result<Vec<Vec<Case>>> {
    let (mut cases, mut ids) = (vec![Vec::new(); tasks.len()], Ids::default());
    file.for_each_row(&[&ID, &TASK, &INPUT, &TARGET, &CHOICES], |row| {
        let (id, name) = (ids.of(row)?, row.required(&TASK)?);
        let Some(task) = tasks.iter().position(|task| task.goes_by(&name)) else {
            let known = tasks.iter().flat_map(|task| &task.known_as).map(String::as_str);
            ensure!(!is_whole_suite, "the task `{name}` is unknown; {}", suggest(&name, known));
            return Ok(());
        };
        let choices = row.json(&CHOICES)?.filter(|choices| !choices.is_null());
        let choices =
            choices.map(serde_json::from_value).transpose().context("`answer_choices` must be a list of texts")?;
        let task_type = row.named("task_type").map(|field| field.text()).transpose()?;
        let key = Key {
            gold: row
                .field(&TARGET)?
                .map(|field| field.untrimmed())
                .transpose()?
                .flatten()
                .filter(|gold| !gold.trim().is_empty())
                .map(String::from),
            choices: choices.unwrap_or_default(),
            row: Some(Box::new(serde_json::json!({"task_type": task_type, "task_dataset": name}))),
            ..Key::default()
        };
        cases[task].push(keyed_case(id, row.required(&INPUT)?.into(), key));
        Ok(())
    })?;
    Ok(cases)
}
