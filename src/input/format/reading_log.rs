//! What was noticed while a file was read: warnings for the run, and the use of its columns.

use indexmap::IndexMap;

use super::field::{Field, FieldOrigin};
use super::limits::MOST_COLUMNS;
use super::row::Row;
use super::schema::RowSchema;
use crate::domain::notice::{Notice, Refusal};

#[derive(Default)]
pub struct ReadingLog {
    /// The name of the known format that was recognised.
    pub format: Option<&'static str>,
    pub warnings: Vec<Notice>,
    pub cases_left_out: usize,
    /// What is wrong with the first cell under `must_pass` that is neither yes nor no.
    pub unclear_mark: Option<Refusal>,
    /// Each of the file's columns and mapped paths, with the column of ours that it became.
    uses: IndexMap<String, Option<String>>,
}

impl ReadingLog {
    /// A file may be read twice, and says each thing once.
    pub fn warn(&mut self, warning: Notice) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Notes the cells that the reader took from a row. A column keeps the first use that is noted.
    pub fn note_row(&mut self, row: &Row, schema: &RowSchema) {
        for field in row.fields.iter().filter(|field| !field.is_absent) {
            if !self.uses.contains_key(&*field.name) && self.uses.len() < MOST_COLUMNS {
                self.uses.insert(field.name.to_string(), None);
            }
            if field.was_read.get()
                && let Some(our_name) = self.uses.get_mut(&*field.name)
            {
                our_name.get_or_insert_with(|| our_name_for(field, schema));
            }
        }
    }

    /// Says what a column became, where its content decided that and not its name.
    pub fn note_use(&mut self, source: &str, our_name: Option<&str>) {
        self.uses.insert(source.to_owned(), our_name.map(str::to_owned));
    }

    /// Forgets the columns, before the file is read in another way.
    pub fn forget_uses(&mut self) {
        self.uses.clear();
    }

    /// Each of our columns, and its source.
    pub fn used_columns(&self) -> impl Iterator<Item = (&str, &str)> {
        self.uses.iter().filter_map(|(source, our_name)| Some((our_name.as_deref()?, source.as_str())))
    }

    /// The columns of which nothing was read.
    pub fn unused_columns(&self) -> impl Iterator<Item = &str> {
        let leads_to_a_used_one = |name: &str| {
            self.used_columns().any(|(_, path)| path.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')))
        };
        let unread = self.uses.iter().filter(|(_, our_name)| our_name.is_none());
        unread.map(|(name, _)| name.as_str()).filter(move |name| !leads_to_a_used_one(name))
    }
}

fn our_name_for(field: &Field, schema: &RowSchema) -> String {
    match schema.column_called(&field.key) {
        Some(column) if field.origin == FieldOrigin::Header => column.name().to_owned(),
        _ => field.key.to_string(),
    }
}
