//! What a reader looks for in a file.

use super::column::Column;
use super::known_formats::FormatFamily;

#[derive(Default)]
pub struct RowSchema<'a> {
    /// These help to find a table's header.
    pub known: &'a [&'a Column],
    /// The loose names of the columns that a task file chooses. They help to find the header too.
    pub task_columns: &'a [String],
    /// Further columns that are read, and so can be mapped.
    pub optional: &'a [&'a Column],
    /// The same, by their loose names.
    pub optional_names: &'a [String],
    /// Which of the known formats are looked for.
    pub formats: Option<FormatFamily>,
}

impl RowSchema<'_> {
    /// The column that goes by this loose name. Its own first name counts before another column's later one.
    pub fn column_called(&self, key: &str) -> Option<&Column> {
        // A task's own field goes by its own name alone.
        if self.task_columns.iter().any(|name| name == key) && self.formats.is_none() {
            return None;
        }
        let columns = || self.known.iter().chain(self.optional).copied();
        columns().find(|column| column.name() == key).or_else(|| columns().find(|column| column.goes_by(key)))
    }

    pub fn has(&self, key: &str) -> bool {
        self.column_called(key).is_some() || self.names().any(|name| name == key)
    }

    /// One name for each column.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let of_columns = self.known.iter().chain(self.optional).map(|column| column.name());
        let others = self.task_columns.iter().chain(self.optional_names).map(String::as_str);
        of_columns.map(|name| -> &str { name }).chain(others)
    }
}
