//! Joins an exam's key to its questions, and marks the keys that cannot be used.

use rustc_hash::FxHashMap;

use crate::domain::case::Case;
use crate::domain::key::Key;
use crate::domain::notice::{Context, Result, bail, ensure, kinds};
use crate::domain::task::{Parser, Task};
use crate::grading::answer::{self, Parsed, Reading};
use crate::input::slices::SliceReader;
use crate::input::{InputFile, exams};
use crate::text::excerpt::excerpt;

/// A key file repeats this many of an exam's slices, the broadest ones.
const SLICES_IN_A_KEY: usize = 2;
const LONGEST_GOLD_SHOWN: usize = 30;

pub fn add_key(cases: &mut [Case], file: &InputFile, task: &Task) -> Result<()> {
    let entries = exams::read_keys(file, task, &mut SliceReader::default())?;
    let by_id: FxHashMap<&str, &Case> = entries.iter().map(|entry| (entry.id.as_str(), entry)).collect();
    ensure!(by_id.len() == entries.len(), KeyRefusal::IdTwiceInTheKey { file: file.name.clone() });
    for case in cases {
        let entry = by_id
            .get(case.id.as_str())
            .with_context(|| KeyRefusal::QuestionMissing { file: file.name.clone(), id: case.id.clone() })?;
        check_same_slices(case, entry, task, file)?;
        if case.tags.is_none() {
            case.tags = entry.tags.clone();
        }
        if let (Some(key), Some(given)) = (&mut case.key, &entry.key) {
            key.multiple = key.multiple.or(given.multiple);
            (key.gold, key.flaw) = exams::checked_key(given.gold.clone(), &key.options, key.multiple);
        }
    }
    Ok(())
}

/// Ids alone would let the key of another split pass.
fn check_same_slices(case: &Case, entry: &Case, task: &Task, file: &InputFile) -> Result<()> {
    for field in task.slices.iter().take(SLICES_IN_A_KEY) {
        if let (Some(own), Some(other)) = (case.tag(field), entry.tag(field))
            && own != other
        {
            bail!(KeyRefusal::AnotherExamsKey {
                id: case.id.clone(),
                field: field.clone(),
                own: own.to_owned(),
                other: other.to_owned(),
                file: file.name.clone(),
            });
        }
    }
    Ok(())
}

pub fn check_ids_differ(task: &Task, cases: &[Case]) -> Result<()> {
    // Ids that count upwards differ, which spares a large exam the table below.
    let counts_upwards = cases.is_sorted_by(|one, next| match (one.id.parse::<u64>(), next.id.parse::<u64>()) {
        (Ok(one), Ok(next)) => one < next,
        _ => false,
    });
    if counts_upwards {
        return Ok(());
    }
    let mut numbers: FxHashMap<&str, usize> = FxHashMap::default();
    for (case, second) in cases.iter().zip(1..) {
        if let Some(first) = numbers.insert(&case.id, second) {
            bail!(KeyRefusal::IdTwiceInTheData { task: task.name.clone(), id: case.id.clone(), first, second });
        }
    }
    Ok(())
}

/// Data without any key is left as it is: its answers go into a submission.
pub fn mark_unusable_keys(task: &Task, cases: &mut [Case]) {
    let has_keys = cases.iter().any(|case| case.key.as_ref().is_some_and(|key| key.gold.is_some()));
    if !has_keys {
        return;
    }
    for case in cases {
        let flaw = match &case.key {
            Some(key) if key.flaw.is_none() => flaw_of(task, case, key),
            _ => None,
        };
        if let (Some(key), Some(flaw)) = (&mut case.key, flaw) {
            key.flaw = Some(flaw.into());
        }
    }
}

/// A flaw is stored with its case and hashed with it, so these texts must not change.
fn flaw_of(task: &Task, case: &Case, key: &Key) -> Option<String> {
    let Some(gold) = key.gold.as_deref() else { return Some("it has no answer".to_owned()) };
    match task.parser() {
        // An exam's keys were checked against its options as they were read.
        Some(Parser::Choice) => return None,
        Some(Parser::Label) if gold == "-" => return Some("its label is `-`: the annotators did not agree".to_owned()),
        _ => {}
    }
    let shown = || excerpt(gold, LONGEST_GOLD_SHOWN);
    match answer::gold(Reading::new(task, case, key)) {
        Some(Parsed::Label(label)) if !task.labels.is_empty() && !task.labels.contains_key(&label) => {
            Some(format!("the label `{}` is unknown", shown()))
        }
        None | Some(Parsed::Nothing) => Some(format!("its answer `{}` is not in the task's form", shown())),
        Some(_) => None,
    }
}

kinds! {
    enum KeyRefusal {
        IdTwiceInTheKey { file: String } => {
            en: "{file} has an id twice; keep one row for each",
            zh: "{file} 中有编号出现了两次；每个编号只保留一行",
        }
        QuestionMissing { file: String, id: String } => {
            en: "{file} has no key for question {id}; is it this exam's key?",
            zh: "{file} 中没有第 {id} 题的答案；它是这份试卷的答案吗？",
        }
        AnotherExamsKey { id: String, field: String, own: String, other: String, file: String } => {
            en: "question {id} has {field} {own}, but {other} in {file}; it is another exam's key",
            zh: "第 {id} 题的 {field} 是 {own}，在 {file} 中却是 {other}；这是另一份试卷的答案",
        }
        IdTwiceInTheData { task: String, id: String, first: usize, second: usize } => {
            en: "the data of {task} has the id {id} in both case {first} and case {second}; give each its own",
            zh: "{task} 的数据中，第 {first} 个和第 {second} 个病例的编号都是 {id}；请给它们各自的编号",
        }
    }
}
