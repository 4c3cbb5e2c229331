//! Rows from JSON: an array, one object per line, or an object that wraps the array.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::row::{Cell, Field, Known, Place, Row};
use crate::domain::notice::{Result, anyhow, bail};

pub fn is_json(text: &str) -> bool {
    let mut text = text.trim_start();
    while is_a_comment(text) {
        text = text.split_once('\n').unwrap_or_default().1.trim_start();
    }
    // A table's title may begin with a bracket too.
    text.starts_with('{')
        || text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', '[', ']', '"']))
}

fn is_a_comment(text: &str) -> bool {
    text.starts_with('#') || text.starts_with("//")
}

pub fn read(text: &str, known: Known, visit: &mut dyn FnMut(&Row) -> Result<()>) -> Result<()> {
    let mut cursor = Cursor { text, at: 0, line: 1 };
    while let Some(next) = cursor.next_byte() {
        if next == b'[' {
            cursor.array(visit)?;
            continue;
        }
        let (start, line) = (cursor.at, cursor.line);
        let row = Row { place: Place::Line(line), fields: cursor.object()? };
        match wrapped_rows(&row, known) {
            Some(rows) => {
                let at = rows.as_ptr() as usize - text.as_ptr() as usize;
                Cursor { text, at, line: line + line_ends(&text[start..at]) }.array(visit)?;
            }
            None => visit(&row)?,
        }
    }
    Ok(())
}

/// The list in an object such as `{"version": 1, "data": [{…}]}`.
fn wrapped_rows<'a>(row: &Row<'a>, known: Known) -> Option<&'a str> {
    if row.fields.iter().any(|field| known.iter().any(|names| names.contains(&&*field.key))) {
        return None;
    }
    let mut lists = row.fields.iter().filter_map(|field| match field.cell {
        Cell::Json(raw) => raw.get().strip_prefix('[')?.trim_start().starts_with('{').then(|| raw.get()),
        Cell::Text(_) => None,
    });
    lists.next().filter(|_| lists.next().is_none())
}

/// Steps from row to row, so that a large file is never held in parsed form.
struct Cursor<'a> {
    text: &'a str,
    at: usize,
    line: usize,
}

impl<'a> Cursor<'a> {
    fn advance(&mut self, bytes: usize) {
        self.line += line_ends(&self.text[self.at..self.at + bytes]);
        self.at += bytes;
    }

    fn next_byte(&mut self) -> Option<u8> {
        let rest = &self.text[self.at..];
        // Files joined end to end keep their byte-order marks.
        let trimmed = rest.trim_start_matches([' ', '\n', '\r', '\t', '\u{feff}', '\u{1a}']);
        self.advance(rest.len() - trimmed.len());
        trimmed.bytes().next()
    }

    fn array(&mut self, visit: &mut dyn FnMut(&Row) -> Result<()>) -> Result<()> {
        self.advance(1);
        for number in 1.. {
            match self.next_byte() {
                Some(b']') => break,
                Some(_) => visit(&Row { place: Place::Item { number, line: self.line }, fields: self.object()? })?,
                None => bail!("line {}: the list never closes, so the file may be cut short", self.line),
            }
            match self.next_byte() {
                Some(b',') => self.advance(1),
                Some(b']') | None => {}
                Some(_) => bail!("line {}: a comma is missing after row {number}", self.line),
            }
        }
        self.advance(1);
        Ok(())
    }

    fn object(&mut self) -> Result<Vec<Field<'a>>> {
        let mut objects = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter::<Fields>();
        match objects.next() {
            Some(Ok(Fields(fields))) => {
                self.advance(objects.byte_offset());
                Ok(fields)
            }
            Some(Err(error)) => {
                let message = error.to_string();
                let cause = message.split(" at line ").next().unwrap_or_default();
                let found = self.line + error.line().saturating_sub(1);
                let near = if found == self.line { String::new() } else { format!(", noticed at line {found}") };
                let rest = &self.text[self.at..];
                let line = rest.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
                let fault = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
                let fix = match fault {
                    _ if is_a_comment(fault) => "JSON has no comments, so remove it",
                    _ if fault.starts_with("NaN") || fault.starts_with("Infinity") => "write null for NaN or Infinity",
                    _ => "mend or remove it",
                };
                Err(anyhow!("line {}: this row is not valid JSON ({cause}{near}); {fix}", self.line))
            }
            None => Ok(Vec::new()),
        }
    }
}

pub fn members(object: &str) -> Option<Vec<Field<'_>>> {
    serde_json::from_str(object).ok().map(|Fields(fields)| fields)
}

fn line_ends(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

struct Fields<'a>(Vec<Field<'a>>);

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::with_capacity(8)))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object with named fields")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Name(name), value)) = map.next_entry::<Name, &RawValue>()? {
            self.0.push(Field::new(name, Cell::Json(value)));
        }
        Ok(self)
    }
}
