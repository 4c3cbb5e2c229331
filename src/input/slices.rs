//! Reads the columns that results are broken down by, whatever else the rows hold.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use serde_json::Value;
use thin_vec::ThinVec;

use super::format::field::{Field, ObjectFields, RawCell};
use super::format::plain_id::plain_id;
use super::format::row::Row;
use super::format::source_path::{Located, locate, possible_headers};
use crate::domain::case::{Case, SliceValues};
use crate::domain::notice::Result;
use crate::text::excerpt::excerpt;
use crate::text::names::loose;

const MOST_NAMES_KEPT: usize = 100;
const LONGEST_NAME: usize = 60;

/// The default reads no column.
#[derive(Default)]
pub struct SliceReader {
    columns: Vec<SliceColumn>,
    /// The names that rows have, to suggest one from.
    names_in_the_data: IndexSet<String>,
    /// Rows with the same values share them. The key has a list for each column.
    known: FxHashMap<Vec<Vec<String>>, SliceValues>,
}

struct SliceColumn {
    /// A header or a dotted path.
    name: String,
    is_found: bool,
}

impl SliceReader {
    pub fn new(names: impl IntoIterator<Item = String>) -> Self {
        let columns = names.into_iter().map(|name| SliceColumn { name, is_found: false }).collect();
        Self { columns, ..Self::default() }
    }

    /// Whether any row so far has had the column, be it blank.
    pub fn has_found(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name == name && column.is_found)
    }

    pub fn names_in_the_data(&self) -> impl Iterator<Item = &str> {
        self.names_in_the_data.iter().map(String::as_str)
    }

    /// The row's values, as those of one turn. The list is empty if no column is read.
    pub fn of_row(&mut self, row: &Row) -> Result<ThinVec<SliceValues>> {
        if self.columns.is_empty() {
            return Ok(ThinVec::new());
        }
        let cells = self.cells(row)?;
        Ok(ThinVec::from([self.shared(cells)]))
    }

    /// For a row whose turns are objects. A turn's own value counts before the row's.
    pub fn of_nested_turns(&mut self, row: &Row, turns: &[Value]) -> Result<ThinVec<SliceValues>> {
        let mut by_turn = ThinVec::new();
        if self.columns.is_empty() {
            return Ok(by_turn);
        }
        let of_the_row = self.cells(row)?;
        for turn in turns {
            let mut cells = of_the_row.clone();
            let json = turn.to_string();
            let members = ObjectFields::parse(&json).unwrap_or_default();
            for (column, cell) in self.columns.iter_mut().zip(&mut cells) {
                let Some(member) = column.cell_in(&members)? else { continue };
                column.is_found = true;
                let own = texts_of(&member);
                if !own.is_empty() {
                    *cell = own;
                }
            }
            by_turn.push(self.shared(cells));
        }
        Ok(by_turn)
    }

    /// A table with a row for each turn may give a case's value in its first row only, as it may the description. A
    /// column is taken that way unless some later turn has a value of its own.
    pub fn carry_over_to_later_turns(&self, cases: &mut [Case]) {
        for SliceColumn { name, .. } in &self.columns {
            let varies = |case: &Case| {
                let first = case.slice_values_of(0, name);
                (1..case.turns.len())
                    .map(|turn| case.slice_values_of(turn, name))
                    .any(|own| !own.is_empty() && own != first)
            };
            if cases.iter().any(varies) {
                continue;
            }
            for case in &mut *cases {
                let first = case.slice_values_of(0, name).to_vec();
                if first.is_empty() {
                    continue;
                }
                for values in case.slice_values.iter_mut().skip(1) {
                    if values.as_ref().is_none_or(|values| !values.contains_key(name)) {
                        Arc::make_mut(values.get_or_insert_default()).insert(name.clone(), first.clone());
                    }
                }
            }
        }
    }

    fn cells(&mut self, row: &Row) -> Result<Vec<Vec<String>>> {
        if self.columns.iter().any(|column| !column.is_found) {
            self.keep_names(row);
        }
        let mut cells = Vec::with_capacity(self.columns.len());
        for column in &mut self.columns {
            let cell = column.cell_in(&row.fields)?;
            column.is_found |= cell.is_some();
            cells.push(cell.as_ref().map(texts_of).unwrap_or_default());
        }
        Ok(cells)
    }

    fn keep_names(&mut self, row: &Row) {
        for field in &row.fields {
            if self.names_in_the_data.len() < MOST_NAMES_KEPT && !self.names_in_the_data.contains(&*field.name) {
                self.names_in_the_data.insert(excerpt(&field.name, LONGEST_NAME));
            }
        }
    }

    fn shared(&mut self, cells: Vec<Vec<String>>) -> SliceValues {
        let as_values = |cells: &Vec<Vec<String>>| {
            let mut values = IndexMap::new();
            for (column, cell) in self.columns.iter().zip(cells).filter(|(_, cell)| !cell.is_empty()) {
                values.insert(column.name.clone(), cell.clone());
            }
            if values.is_empty() { None } else { Some(Arc::new(values)) }
        };
        self.known.entry(cells).or_insert_with_key(as_values).clone()
    }
}

impl SliceColumn {
    fn cell_in(&self, fields: &[Field]) -> Result<Option<Value>> {
        let position = match locate(fields, &self.name) {
            Some(Located::Field(position)) => position,
            Some(Located::Nested(json)) => {
                let outermost = possible_headers(&self.name);
                fields
                    .iter()
                    .filter(|field| outermost.iter().any(|key| *key == field.key))
                    .for_each(Field::count_as_read);
                return Field::new(self.name.as_str().into(), RawCell::Json(&json)).to_json().map(Some);
            }
            // A column that `--column` has mapped goes by our name for it too.
            None => match fields.iter().position(|field| field.is_mapped() && field.key == loose(&self.name)) {
                Some(position) => position,
                None => return Ok(None),
            },
        };
        fields[position].count_as_read();
        fields[position].to_json().map(Some)
    }
}

/// A list puts its row in a slice for each of its entries.
fn texts_of(cell: &Value) -> Vec<String> {
    let entries = cell.as_array().map_or(std::slice::from_ref(cell), Vec::as_slice);
    let mut texts = IndexSet::new();
    for entry in entries {
        let text = match entry {
            Value::Null => continue,
            Value::String(text) => Cow::Borrowed(text.trim()),
            other => Cow::Owned(other.to_string()),
        };
        if !text.is_empty() {
            texts.insert(plain_id(text).into_owned());
        }
    }
    texts.into_iter().collect()
}
