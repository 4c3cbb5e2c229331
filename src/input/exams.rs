//! Multiple-choice exams: CMB-Exam, CMExam, a file of keys alone, or a user's own spreadsheet.

use serde_json::Value;

use super::cases::{ID, Ids};
use super::keyed::TagReader;
use super::{Column, InputFile, Row};
use crate::domain::case::{Case, Turn};
use crate::domain::key::{Key, Letters, Options};
use crate::domain::notice::{Context, Result, bail, ensure};
use crate::domain::task::Task;
use crate::text::characters::half_width;
use crate::text::excerpt::excerpt;

pub const QUESTION: Column = Column(&["question", "stem", "题目", "题干", "问题", "试题"]);
pub const OPTIONS: Column = Column(&["option", "options", "choices", "选项"]);
const KEY: Column = Column(&["answer", "key", "correct_answer", "答案", "正确答案", "标准答案", "参考答案"]);
pub const EXPLANATION: Column = Column(&["explanation", "解析", "答案解析"]);
pub const KIND: Column = Column(&["question_type", "题型", "题目类型"]);

/// With `to_ask`, every row needs its question and options; otherwise a key alone will do.
pub fn read(file: &InputFile, task: &Task, to_ask: bool) -> Result<Vec<Case>> {
    let (mut cases, mut ids, mut tags) = (Vec::new(), Ids::default(), TagReader::new(task));
    file.for_each_row(&[&ID, &QUESTION, &OPTIONS, &KEY, &EXPLANATION, &KIND], |row| {
        let (question, options) = (row.text(&QUESTION)?, options(row)?);
        ensure!(to_ask || question.is_some() || row.has(&KEY), row.lacks(&KEY));
        if to_ask {
            ensure!(question.is_some(), "{:#} (a key alone can only be used with `grade`)", row.lacks(&QUESTION));
            ensure!(
                options.iter().count() >= 2,
                "it has fewer than two options; give them as `options`, or in columns A, B, C…"
            );
        }
        let multiple = row.text(&KIND)?.map(|kind| ["多", "不定", "X", "ulti"].iter().any(|sign| kind.contains(sign)));
        let (gold, flaw) = checked_key(key_text(row)?, &options, multiple);
        cases.push(Case {
            id: ids.of(row)?,
            turns: vec![Turn {
                question: question.unwrap_or_default().into(),
                reference: row.text(&EXPLANATION)?.map(String::from),
                ..Turn::default()
            }],
            tags: tags.of(row)?,
            key: Some(Key { gold, flaw, options, multiple, ..Key::default() }),
            ..Case::default()
        });
        Ok(())
    })?;
    let is_blank = |case: &Case| case.question().is_empty() && case.key.as_ref().is_some_and(|key| key.gold.is_none());
    ensure!(!cases.iter().all(is_blank), "{}: `answer` is blank in every row; fill it in", file.name);
    let mut keys = cases.iter().filter_map(|case| case.key.as_ref()).filter(|key| key.gold.is_some()).peekable();
    if let Some(first) = keys.peek().copied().filter(|_| keys.all(|key| key.flaw.is_some())) {
        bail!(
            "{}: no row has a usable answer ({}); write the options' letters, such as B or ACD",
            file.name,
            first.flaw.as_deref().unwrap_or_default()
        );
    }
    Ok(cases)
}

fn key_text(row: &Row) -> Result<Option<String>> {
    match row.field(&KEY)? {
        Some(field)
            if field.raw().starts_with('[')
                && let Ok(Some(Value::Array(letters))) = field.json() =>
        {
            Ok(Some(letters.iter().filter_map(Value::as_str).collect()))
        }
        _ => Ok(row.text(&KEY)?.map(String::from)),
    }
}

/// The key, and what is wrong with it. One that gives an option's text is turned into its letter.
pub fn checked_key(
    gold: Option<String>,
    options: &Options,
    multiple: Option<bool>,
) -> (Option<String>, Option<Box<str>>) {
    let Some(gold) = gold else { return (None, None) };
    let offered = if options.is_empty() { ('A'..='F').collect() } else { options.letters() };
    let flaw = match Letters::from_key(&gold) {
        Some(letters) if letters.union(offered) == offered && (multiple != Some(false) || letters.len() == 1) => {
            return (Some(gold), None);
        }
        _ if let Some((letter, _)) = options.iter().find(|(_, text)| *text == gold) => {
            return (Some(letter.into()), None);
        }
        Some(letters) if letters.union(offered) == offered => "names several options of a single-answer question",
        Some(_) => "points at an option that is blank or absent",
        None => "is not a set of option letters",
    };
    let flaw = format!("the key `{}` {flaw}", excerpt(&gold, 20));
    (Some(gold), Some(flaw.into()))
}

fn options(row: &Row) -> Result<Options> {
    let Some(field) = row.field(&OPTIONS)? else { return from_columns(row) };
    let members = field.members();
    let mut options = Options::with_capacity(members.iter().flatten().map(|member| member.raw().len()).sum());
    if let Some(members) = members {
        for member in members {
            let letter = letter_of(&member.key)
                .with_context(|| format!("the option `{}` must be named by a letter", excerpt(&member.name, 20)))?;
            options.push(letter, &member.text()?.unwrap_or_default());
        }
    } else if let Some(Value::Array(list)) =
        field.raw().trim_start().starts_with('[').then(|| field.json().ok()).flatten().flatten()
    {
        for (letter, entry) in ('A'..='Z').zip(&list) {
            let entry = entry.get("value").or(entry.get("text")).unwrap_or(entry);
            let text = match entry {
                Value::Null => continue,
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            options.push(letter, after_label(&text, letter, false).unwrap_or(&text));
        }
    } else if let Some(text) = field.text()? {
        return from_one_cell(&text).context("the options must each start with their letter, as in `A. …`, from A on");
    }
    // Files may list the options in any order.
    let mut entries: Vec<(char, &str)> =
        if options.iter().is_sorted_by_key(|it| it.0) { return Ok(options) } else { options.iter().collect() };
    entries.sort_by_key(|entry| entry.0);
    Ok(entries.into_iter().collect())
}

fn letter_of(key: &str) -> Option<char> {
    let key = ["option_", "option", "选项"]
        .iter()
        .find_map(|word| key.strip_prefix(word).or(key.strip_suffix(word)))
        .unwrap_or(key);
    key.parse::<char>().ok().filter(|letter| ('a'..='j').contains(letter)).map(|letter| letter.to_ascii_uppercase())
}

fn from_columns(row: &Row) -> Result<Options> {
    let mut entries = Vec::new();
    for (letter, field) in row.fields.iter().filter_map(|field| Some((letter_of(&field.key)?, field))) {
        entries.push((letter, field.text()?.unwrap_or_default()));
    }
    entries.sort_by_key(|entry| entry.0);
    Ok(entries.iter().map(|(letter, text)| (*letter, &**text)).collect())
}

/// What follows `A.`, `A、` or `(A)`; with `or_space`, also `A `.
fn after_label(text: &str, letter: char, or_space: bool) -> Option<&str> {
    let rest = text.trim_start_matches(['(', '（', ' ']).strip_prefix(|c| half_width(c) == letter)?;
    rest.strip_prefix(|c| ".、:)".contains(half_width(c)) || (or_space && c.is_whitespace()))
        .or((or_space && rest.is_empty()).then_some(rest))
}

/// Options on a line each or, failing that, in a row on one line.
fn from_one_cell(text: &str) -> Option<Options> {
    let is_one_line = !text.contains('\n');
    let starts = text.char_indices().filter(|&(at, _)| {
        at == 0
            || text[..at].ends_with(|c: char| c == '\n' || (is_one_line && (c.is_whitespace() || "；;".contains(c))))
    });
    let (mut entries, mut letter): (Vec<(usize, usize)>, char) = (Vec::new(), 'A');
    for (at, _) in starts {
        if letter > 'Z' {
            break;
        }
        if let Some(rest) =
            after_label(&text[at..], letter, true).filter(|_| entries.last().is_none_or(|entry| entry.1 <= at))
        {
            entries.push((at, text.len() - rest.len()));
            letter = char::from(letter as u8 + 1);
        }
    }
    let ends = entries.iter().skip(1).map(|entry| entry.0).chain([text.len()]);
    let texts =
        entries.iter().zip(ends).map(|(entry, end)| text[entry.1..end].trim_end().trim_end_matches(['；', ';']));
    (entries.first()?.0 == 0).then(|| ('A'..='Z').zip(texts).collect())
}
