//! Reads the fields that a task slices by, and lets cases with the same values share them.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::format::field::Field;
use super::format::plain_id::plain_id;
use super::format::row::Row;
use crate::domain::key::Tags;
use crate::domain::notice::Result;
use crate::domain::task::Task;
use crate::text::names::loose;

pub struct TagReader<'a> {
    columns: Vec<TagColumn<'a>>,
    /// The tags that have been read, by their cells joined together.
    known: FxHashMap<String, Tags>,
    /// The latest row's joined cells. The buffer is kept, so that a row with known tags allocates nothing.
    joined_cells: String,
}

struct TagColumn<'a> {
    name: &'a str,
    /// The name in loose form.
    key: String,
}

impl<'a> TagReader<'a> {
    pub fn new(task: &'a Task) -> Self {
        let for_examples = task.examples_by.iter().filter(|name| !task.slices.contains(name));
        let names = task.slices.iter().chain(for_examples);
        let columns = names.map(|name| TagColumn { name, key: loose(name).into_owned() }).collect();
        Self { columns, known: FxHashMap::default(), joined_cells: String::new() }
    }

    pub fn read(&mut self, row: &Row) -> Result<Tags> {
        self.joined_cells.clear();
        for column in &self.columns {
            self.joined_cells.push_str(row.named(&column.key).map_or("", Field::raw));
            self.joined_cells.push('\0');
        }
        if let Some(tags) = self.known.get(&self.joined_cells) {
            return Ok(tags.clone());
        }
        let mut values = IndexMap::new();
        for column in &self.columns {
            if let Some(field) = row.named(&column.key)
                && let Some(value) = field.text()?
            {
                values.insert(column.name.to_owned(), plain_id(value).into_owned());
            }
        }
        let tags = if values.is_empty() { None } else { Some(Arc::new(values)) };
        self.known.insert(self.joined_cells.clone(), tags.clone());
        Ok(tags)
    }
}
