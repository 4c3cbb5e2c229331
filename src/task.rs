//! Tasks: how rows become cases and how replies are graded. A task is a file, not code.

use serde::{Deserialize, Serialize};

use crate::rubric::first_format;

pub const FORMAT: u32 = 1;

/// A task file under `rubrics/tasks/`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    #[serde(default = "first_format")]
    pub format: u32,
    pub name: String,
    #[serde(default)]
    pub about: String,
    pub reader: Reader,
    /// The candidate's prompt, as a path under `prompts/`.
    pub prompt: String,
    /// The rubric that applies unless `--rubric` names another.
    pub rubric: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reader {
    Clinical,
    Dialogue,
}
