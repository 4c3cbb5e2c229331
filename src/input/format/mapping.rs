//! Gives a row the columns that the user and the file's format name, ahead of those that are found by their names.

use std::borrow::Cow;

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
    was_found: bool,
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
                let sources = vec![source.clone()];
                mapping.columns.push(MappedColumn { key, sources, origin: FieldOrigin::Chosen, was_found: false });
            }
        }
        Ok(mapping)
    }

    /// Adds the format's columns, but for those that the user has spoken of.
    pub fn add_format(&mut self, format: &KnownFormat, first_row: &Row, schema: &RowSchema) {
        let is_in_the_row = |sources: &[String]| sources.iter().any(|path| locate(&first_row.fields, path).is_some());
        let optional = format.optional_columns.iter().filter(|(_, sources)| is_in_the_row(sources));
        for (key, sources) in format.columns.iter().chain(optional) {
            let names = all_names(key, schema);
            let is_taken = |column: &MappedColumn| {
                names.contains(&column.key) || column.sources.iter().any(|source| sources.contains(source))
            };
            if !self.disowned.contains(key) && !self.columns.iter().any(is_taken) {
                let (key, sources) = (key.clone(), sources.clone());
                self.columns.push(MappedColumn { key, sources, origin: FieldOrigin::Format, was_found: false });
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
