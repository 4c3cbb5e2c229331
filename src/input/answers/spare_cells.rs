//! Keeps what a row has in the columns that are not read, since one of them may say which case the row is for.

use indexmap::IndexSet;
use serde_json::Value;

use super::evidence::{self, SpareCells};
use crate::input::format::field::Field;
use crate::input::format::row::Row;

const MOST_COLUMNS: usize = 200;

/// `columns` gains the headers and paths that are new.
pub fn of_row(row: &Row, is_spare: impl Fn(&Field) -> bool, columns: &mut IndexSet<String>) -> Option<SpareCells> {
    let mut gathered = GatheredCells { columns, cells: Vec::new() };
    for field in row.fields.iter().filter(|field| is_spare(field)) {
        match field.structure() {
            Some(structure) => gathered.add_value(&field.name, &structure),
            None => gathered.add(&field.name, &field.glance().unwrap_or_default()),
        }
    }
    if gathered.cells.is_empty() { None } else { Some(gathered.cells.into()) }
}

struct GatheredCells<'a> {
    columns: &'a mut IndexSet<String>,
    cells: Vec<Option<String>>,
}

impl GatheredCells<'_> {
    /// Each member of an object is a column. A list is one, since a prompt's messages belong together.
    fn add_value(&mut self, path: &str, value: &Value) {
        match value {
            Value::Object(members) => {
                for (name, member) in members.iter().take(MOST_COLUMNS) {
                    self.add_value(&format!("{path}.{name}"), member);
                }
            }
            Value::Number(number) => self.add(path, &number.to_string()),
            _ => {
                let mut text = String::new();
                evidence::add_texts(value, &mut text);
                self.add(path, text.trim());
            }
        }
    }

    fn add(&mut self, path: &str, text: &str) {
        if text.is_empty() {
            return;
        }
        if !self.columns.contains(path) && self.columns.len() < MOST_COLUMNS {
            self.columns.insert(path.to_owned());
        }
        let Some(column) = self.columns.get_index_of(path) else { return };
        if self.cells.len() <= column {
            self.cells.resize(column + 1, None);
        }
        self.cells[column] = Some(text.to_owned());
    }
}
