//! What can be asked of the cache, and its answers. Between processes each is a line of JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use crate::text::compact_json;

/// A holder answers only guests with the same version of these messages.
pub const VERSION: u32 = 1;

/// Each is safe to repeat.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// It is answered at once, even while the store is busy.
    Hello {
        version: u32,
    },
    Check,
    Get {
        key: String,
    },
    Put {
        key: String,
        entry: Box<Entry>,
    },
    Refill {
        key: String,
        entry: Box<Entry>,
    },
    Flush,
    TakeStock {
        pruning: Option<Pruning>,
    },
    ReplaceIfDamaged,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Done,
    /// There was nothing to find, or nothing to do.
    Nothing,
    Found(Box<Entry>),
    Stock(Inventory),
}

/// It removes the entries that meet all its conditions.
#[derive(Serialize, Deserialize)]
pub struct Pruning {
    /// Seconds since 1970.
    pub made_until: Option<u64>,
    pub model: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Inventory {
    pub replies_by_model: BTreeMap<String, usize>,
    pub removed: usize,
}

impl Pruning {
    pub(super) fn removes(&self, entry: &Entry) -> bool {
        let is_old_enough = self.made_until.is_none_or(|latest| entry.at <= latest);
        let is_of_the_model = self.model.as_ref().is_none_or(|model| *model == entry.model);
        is_old_enough && is_of_the_model
    }
}

pub fn send(mut out: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = Vec::new();
    compact_json::append_line(&mut line, message);
    out.write_all(&line)
}
