//! Reads the names and numbers that a user knows to be identifiers: a list of them, or a column of the data.

mod columns;

pub use columns::recognise_columns;
use serde_json::Value;

use super::columns::ID;
use super::format::file::InputFile;
use super::format::plain_id::plain_id;
use super::format::schema::RowSchema;
use super::format::{memory, workbook};
use super::row_ids::RowIds;
use super::slices::SliceReader;
use super::{cases, json_texts};
use crate::domain::notice::{Context, Result};
use crate::text::names::loose;

/// One cell can name several people.
const BETWEEN_ENTRIES: [char; 5] = ['\n', '、', ';', '；', '，'];
const DELIMITERS: [char; 2] = ['\t', ','];

pub struct ListedEntry {
    /// The name of its column, or nothing.
    pub label: String,
    pub text: String,
    /// The id of the case in whose row it stands.
    pub case: Option<String>,
}

fn entries_in<'a>(label: &'a str, cell: &'a str) -> impl Iterator<Item = ListedEntry> + use<'a> {
    let entry = move |text: &str| {
        let text = text.trim().trim_matches('"');
        // A spreadsheet's `7.0` is the number 7.
        let text = if text.ends_with(".0") { plain_id(text.into()).into_owned() } else { text.to_owned() };
        ListedEntry { label: label.to_owned(), text, case: None }
    };
    cell.split(BETWEEN_ENTRIES).map(entry)
}

/// Every cell counts, so the file needs no header.
pub fn read_list(file: &InputFile) -> Result<Vec<ListedEntry>> {
    let mut entries = Vec::new();
    if workbook::is_workbook(&file.bytes) {
        for sheet in file.filled_sheets()? {
            add_table(&sheet.rows, &mut entries);
        }
        return Ok(entries);
    }
    if file.container() == "parquet" {
        file.for_each_row(&[], |row| {
            add_json(&row.to_json()?, &mut entries);
            Ok(())
        })?;
        return Ok(entries);
    }
    let text = file.text()?;
    memory::ensure_room_to_parse(&text).with_context(|| file.as_context())?;
    let documents: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(&text).into_iter().collect();
    match documents {
        Ok(documents) if text.trim_start().starts_with(['[', '{']) => add_json(&Value::Array(documents), &mut entries),
        _ => {
            let cells_of = |line: &str| line.split(DELIMITERS).map(str::to_owned).collect();
            add_table(&text.lines().map(cells_of).collect::<Vec<Vec<String>>>(), &mut entries);
        }
    }
    Ok(entries)
}

/// The first row is listed like any other. If it is a header, it also tells what kind the cells under it are.
fn add_table(rows: &[Vec<String>], entries: &mut Vec<ListedEntry>) {
    let Some(first_row) = rows.first() else { return };
    for cells in rows {
        for (column, cell) in cells.iter().enumerate() {
            let heading = first_row.get(column).filter(|heading| !heading.contains(char::is_numeric));
            entries.extend(entries_in(heading.map_or("", String::as_str), cell));
        }
    }
}

fn add_json(value: &Value, entries: &mut Vec<ListedEntry>) {
    for (label, text) in json_texts::of(value) {
        entries.extend(entries_in(label, &text));
    }
}

/// Adds the cells of the reader's columns. The reader then knows which of them the file has.
pub fn read_columns(file: &InputFile, columns: &[String], reader: &mut SliceReader) -> Result<Vec<ListedEntry>> {
    let keys: Vec<String> = columns.iter().map(|column| loose(column).into_owned()).collect();
    let schema =
        RowSchema { known: &[&ID, &cases::DESCRIPTION, &cases::QUESTION], task_columns: &keys, ..RowSchema::default() };
    let mut entries = Vec::new();
    let mut ids = RowIds::default();
    file.for_each_row_of(&schema, |row| {
        let first_of_the_row = entries.len();
        for values in reader.of_row(row)?.iter().flatten() {
            for (column, cells) in values.iter() {
                for cell in cells {
                    match serde_json::from_str::<Value>(cell) {
                        Ok(object) if object.is_object() => add_json(&object, &mut entries),
                        _ => entries.extend(entries_in(column, cell)),
                    }
                }
            }
        }
        let case = ids.next(row).ok();
        for entry in &mut entries[first_of_the_row..] {
            entry.case.clone_from(&case);
        }
        Ok(())
    })?;
    Ok(entries)
}
