//! Gives a row the columns that the user and the file's format name, ahead of those that are found by their names.

use std::borrow::Cow;
use std::slice;

use serde_json::value::RawValue;

use super::column_choice::{ColumnChoice, ColumnChoiceRefusal};
use super::field::{Field, FieldOrigin, RawCell};
use super::known_formats::KnownFormat;
use super::row::Row;
use super::schema::RowSchema;
use super::source_path::{Located, locate};
use crate::domain::notice::{Result, Suggestion, ensure};
use crate::text::names::loose;

pub struct ColumnMapping {
    /// The user's columns come first.
    columns: Vec<MappedColumn>,
    /// The loose names of the columns that the user says are not there.
    disowned: Vec<String>,
}

struct MappedColumn {
    /// Our name, in loose form.
    key: String,
    /// In each row, the first of these that is there counts.
    sources: Vec<String>,
    origin: FieldOrigin,
    /// A row without its source has no such column, and not a blank one.
    is_optional: bool,
    was_found: bool,
}

impl MappedColumn {
    fn new(key: &str, sources: &[String], origin: FieldOrigin) -> Self {
        Self { key: key.to_owned(), sources: sources.to_vec(), origin, is_optional: false, was_found: false }
    }
}

/// What a mapped column holds in one row.
struct MappedCell {
    column: usize,
    source: usize,
    located: Option<Located>,
}

impl ColumnMapping {
    pub fn new(choices: &[ColumnChoice], schema: &RowSchema) -> Result<Self> {
        let mut mapping = Self { columns: Vec::new(), disowned: Vec::new() };
        for ColumnChoice { role, name, source } in choices {
            let key = loose(name).into_owned();
            ensure!(
                schema.has(&key) || role.takes_any_name(),
                ColumnChoiceRefusal::UnknownName {
                    name: name.clone(),
                    suggestion: Suggestion::new(name, schema.names()),
                }
            );
            if source.is_empty() {
                mapping.disowned.extend(all_names(&key, schema));
            } else {
                mapping.columns.push(MappedColumn::new(&key, slice::from_ref(source), FieldOrigin::Chosen));
            }
        }
        Ok(mapping)
    }

    /// Adds the format's columns, but for those that the user has spoken of.
    pub fn add_format(&mut self, format: &KnownFormat, schema: &RowSchema) {
        for (key, sources) in format.columns.iter().chain(&format.optional_columns) {
            let names = all_names(key, schema);
            let is_taken = |column: &MappedColumn| {
                names.contains(&column.key) || column.sources.iter().any(|source| sources.contains(source))
            };
            if !self.disowned.contains(key) && !self.columns.iter().any(is_taken) {
                let is_optional = format.optional_columns.contains_key(key);
                self.columns.push(MappedColumn { is_optional, ..MappedColumn::new(key, sources, FieldOrigin::Format) });
            }
        }
    }

    /// Calls `visit` with the row as it is mapped. A column that became one of ours no longer goes by its own name.
    pub fn apply(&mut self, row: Row, visit: impl FnOnce(&Row) -> Result<()>) -> Result<()> {
        if self.columns.is_empty() && self.disowned.is_empty() {
            return visit(&row);
        }
        let cells = self.find_cells(&row);
        let mut fields = Vec::with_capacity(cells.len() + row.fields.len());
        let mut moved = Vec::new();
        for cell in &cells {
            let column = &self.columns[cell.column];
            let content = match &cell.located {
                Some(Located::Field(position)) => {
                    moved.push(*position);
                    row.fields[*position].cell
                }
                Some(Located::Nested(json)) => RawCell::Json(json),
                None if column.is_optional => continue,
                None => RawCell::Json(RawValue::NULL),
            };
            let name = Cow::Borrowed(column.sources[cell.source].as_str());
            let field = Field::with_key(name, Cow::Borrowed(&column.key), content);
            fields.push(Field { origin: column.origin, is_absent: cell.located.is_none(), ..field });
        }
        for (position, field) in row.fields.into_iter().enumerate() {
            if !moved.contains(&position) && !self.disowned.iter().any(|key| *key == field.key) {
                fields.push(field);
            }
        }
        visit(&Row { fields, ..row })
    }

    /// Notes which sources a row has, without reading it.
    pub fn search(&mut self, row: &Row) {
        self.find_cells(row);
    }

    fn find_cells(&mut self, row: &Row) -> Vec<MappedCell> {
        let mut cells = Vec::with_capacity(self.columns.len());
        for (position, column) in self.columns.iter_mut().enumerate() {
            let mut cell = MappedCell { column: position, source: 0, located: None };
            for (source, path) in column.sources.iter().enumerate() {
                if let Some(located) = locate(&row.fields, path) {
                    cell = MappedCell { column: position, source, located: Some(located) };
                    column.was_found = true;
                    break;
                }
            }
            cells.push(cell);
        }
        cells
    }

    /// The user's sources that no row has had so far.
    pub fn unfound_sources(&self) -> impl Iterator<Item = &str> {
        self.unfound().map(|column| column.sources[0].as_str())
    }

    /// The first of those whose column has no other source that was found.
    pub fn missing_source(&self) -> Option<&str> {
        let is_filled = |key: &str| self.columns.iter().any(|column| column.key == key && column.was_found);
        self.unfound().find(|column| !is_filled(&column.key)).map(|column| column.sources[0].as_str())
    }

    fn unfound(&self) -> impl Iterator<Item = &MappedColumn> {
        self.columns.iter().filter(|column| column.origin == FieldOrigin::Chosen && !column.was_found)
    }
}

fn all_names(key: &str, schema: &RowSchema) -> Vec<String> {
    match schema.column_called(key) {
        Some(column) => column.names().iter().map(|&name| name.to_owned()).collect(),
        None => vec![key.to_owned()],
    }
}
