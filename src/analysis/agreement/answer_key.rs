//! Which answer a rating is of.

use std::fmt;
use std::hash::{DefaultHasher, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::analysis::score::Item;
use crate::domain::notice::{Wording, Words};
use crate::domain::serde_defaults::is_zero;

/// A file need not give the model or the turn where there is only one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AnswerKey {
    pub case: String,
    pub turn: Option<u32>,
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub repeat: u32,
    /// The number of the criterion or key point that was rated, from 1. It is 0 in a rating of the whole answer.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub point: u32,
}

impl AnswerKey {
    /// The key of each of a run's items.
    pub fn of_all(items: &[Item]) -> Vec<Self> {
        let shared_ids = ids_in_several_tasks(items);
        let key_of = |item: &Item| {
            let id = &item.job.case.id;
            Self {
                case: if shared_ids.contains(id.as_str()) { id_in_task(item.job.task, id) } else { id.clone() },
                turn: Some(item.turn()),
                model: Some(item.job.model.to_owned()),
                repeat: item.job.repeat,
                point: 0,
            }
        };
        items.iter().map(key_of).collect()
    }
}

/// What a case goes by where another task has a case with the same id.
pub fn id_in_task(task: &str, case: &str) -> String {
    format!("{task}/{case}")
}

pub fn ids_in_several_tasks<'a>(items: &[Item<'a>]) -> FxHashSet<&'a str> {
    let mut first_tasks = FxHashMap::default();
    let mut ids = FxHashSet::default();
    for item in items {
        let (id, task) = (item.job.case.id.as_str(), item.job.task);
        if *first_tasks.entry(id).or_insert(task) != task {
            ids.insert(id);
        }
    }
    ids
}

impl Words for AnswerKey {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", wording.choose("case", "病例"), self.case)?;
        if let Some(turn) = self.turn {
            out.write_str(&wording.choose(format!(", turn {turn}"), format!("，第 {turn} 轮")))?;
        }
        if let Some(model) = &self.model {
            write!(out, "{} {model}", wording.choose(", model", "，模型"))?;
        }
        if self.repeat > 0 {
            write!(out, "{} {}", wording.choose(", repeat", "，repeat"), self.repeat)?;
        }
        Ok(())
    }
}

pub fn are_given_and_differ<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
    one.is_some() && other.is_some() && one != other
}

/// Spreadsheets change the spaces in a text, and guard one that looks like a formula with an apostrophe.
pub fn fingerprint(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    for word in text.trim_start().trim_start_matches('\'').split_whitespace() {
        hasher.write(word.as_bytes());
    }
    hasher.finish()
}
