//! Which answer a rating is of.

use std::fmt;

use serde::{Deserialize, Serialize};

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
