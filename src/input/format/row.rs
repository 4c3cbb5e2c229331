//! One row of any file, with its cells found by any usual spelling of their column.

use std::borrow::Cow;
use std::fmt;

use serde_json::Value;
use serde_json::value::RawValue;

use super::decode::plain_line_ends;
use super::limits::{LONGEST_CELL, LONGEST_LIST};
use crate::domain::notice::{Refusal, Result, anyhow, bail, ensure};
use crate::text::characters::half_width;
use crate::text::excerpt::excerpt;
use crate::text::names::{first_few, loose, nearest};

/// What a spreadsheet leaves where a formula failed, as when it takes an answer that starts with `-` for one.
const FORMULA_ERRORS: [&str; 6] = ["#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#SPILL!"];

/// The names that one column goes by, in loose form. Messages use the first; an earlier name wins over a later one.
pub struct Column(pub &'static [&'static str]);

/// For each column that a reader looks for, its names.
pub type Known<'a> = &'a [&'a [&'a str]];

impl Column {
    pub fn name(&self) -> &'static str {
        self.0[0]
    }

    pub fn goes_by(&self, key: &str) -> bool {
        self.0.contains(&key)
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Place<'a> {
    Line(usize),
    Item { number: usize, line: usize },
    Row(usize),
    SheetRow(&'a str, usize),
}

impl Place<'_> {
    pub fn without_sheet(self) -> Place<'static> {
        match self {
            Self::Line(line) => Place::Line(line),
            Self::Item { number, line } => Place::Item { number, line },
            Self::Row(row) | Self::SheetRow(_, row) => Place::Row(row),
        }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Item { number, line } => write!(f, "row {number} (line {line})"),
            Self::Row(row) => write!(f, "row {row}"),
            Self::SheetRow(sheet, row) => write!(f, "sheet {sheet}, row {row}"),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Cell<'a> {
    Text(&'a str),
    /// Left unparsed until it is asked for, which makes unused fields nearly free.
    Json(&'a RawValue),
}

pub struct Field<'a> {
    pub name: Cow<'a, str>,
    /// The name in loose form.
    pub key: Cow<'a, str>,
    pub cell: Cell<'a>,
}

pub struct Row<'a> {
    pub place: Place<'a>,
    pub fields: Vec<Field<'a>>,
}

impl<'a> Field<'a> {
    pub fn new(name: Cow<'a, str>, cell: Cell<'a>) -> Self {
        let key = match &name {
            Cow::Borrowed(name) => loose(name),
            Cow::Owned(name) => loose(name).into_owned().into(),
        };
        Self { name, key, cell }
    }

    /// The trimmed text, or `None` for a blank cell or a null.
    pub fn text(&self) -> Result<Option<Cow<'a, str>>> {
        let text = match self.untrimmed()? {
            Some(Cow::Borrowed(text)) => text.trim().into(),
            Some(Cow::Owned(text)) if text.trim().len() < text.len() => text.trim().to_owned().into(),
            text => text.unwrap_or_default(),
        };
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    pub fn is_nested(&self) -> bool {
        matches!(self.cell, Cell::Json(raw) if raw.get().starts_with(['[', '{']))
    }

    /// As `text`, and a list or an object as compact JSON.
    pub fn text_or_json(&self) -> Result<Option<Cow<'a, str>>> {
        if self.is_nested() { Ok(self.json()?.map(|json| json.to_string().into())) } else { self.text() }
    }

    /// The fields of an object, which a table holds as JSON text.
    pub fn members(&self) -> Option<Vec<Field<'a>>> {
        Some(self.raw()).filter(|raw| raw.starts_with('{')).and_then(super::json::members)
    }

    /// A publisher's scorer can depend on a leading line break.
    pub fn untrimmed(&self) -> Result<Option<Cow<'a, str>>> {
        let name = &self.name;
        let text: Cow<'a, str> = match self.cell {
            Cell::Text(text) if FORMULA_ERRORS.contains(&text) => {
                bail!("`{name}` is the spreadsheet error {text}; format the cell as text and enter its value again")
            }
            Cell::Text(text) => text.into(),
            Cell::Json(raw) => match raw.get() {
                "null" => return Ok(None),
                raw if raw.starts_with(['[', '{']) => bail!("`{name}` holds a list or an object; it must be text"),
                raw if !raw.starts_with('"') => raw.into(),
                raw if memchr::memchr(b'\\', raw.as_bytes()).is_none() => raw[1..raw.len() - 1].into(),
                raw => serde_json::from_str::<String>(raw)
                    .map_err(|_| anyhow!("`{name}` holds half of a \\u escape pair; remove it"))?
                    .into(),
            },
        };
        self.check_length(&text, LONGEST_CELL)?;
        let has_returns = memchr::memchr(b'\r', text.as_bytes()).is_some();
        Ok(Some(if has_returns { plain_line_ends(&text).into_owned().into() } else { text }))
    }

    fn check_length(&self, text: &str, most: usize) -> Result<()> {
        ensure!(text.len() <= most, "`{}` is longer than {} MiB; shorten it", self.name, most >> 20);
        Ok(())
    }

    /// A list or an object, which a table holds as JSON text in one cell.
    pub fn json(&self) -> Result<Option<Value>> {
        self.check_length(self.raw(), LONGEST_LIST)?;
        let parsed = match self.cell {
            Cell::Json(raw) if raw.get().starts_with(['[', '{']) => serde_json::from_str(raw.get()),
            _ => match self.text()? {
                Some(text) => serde_json::from_str(&text),
                None => return Ok(None),
            },
        };
        parsed.map(Some).map_err(|error| self.bad_json(error))
    }

    fn bad_json(&self, error: serde_json::Error) -> Refusal {
        match error.to_string().starts_with("recursion limit") {
            true => anyhow!("`{}` nests 128 levels deep or more; flatten it", self.name),
            false => anyhow!("`{}` is not valid JSON ({error}); write it as JSON, with double quotes", self.name),
        }
    }

    pub fn raw(&self) -> &'a str {
        match self.cell {
            Cell::Text(text) => text,
            Cell::Json(raw) => raw.get(),
        }
    }
}

impl<'a> Row<'a> {
    pub fn field(&self, column: &Column) -> Result<Option<&Field<'a>>> {
        for name in column.0 {
            let mut matching = self.fields.iter().filter(|field| field.key == *name);
            let Some(first) = matching.next() else { continue };
            if matching.any(|other| other.raw() != first.raw()) {
                bail!("`{}` is there twice with different values; keep one", first.name);
            }
            return Ok(Some(first));
        }
        Ok(None)
    }

    pub fn has(&self, column: &Column) -> bool {
        self.fields.iter().any(|field| column.goes_by(&field.key))
    }

    pub fn text(&self, column: &Column) -> Result<Option<Cow<'a, str>>> {
        self.field(column)?.map_or(Ok(None), Field::text)
    }

    pub fn json(&self, column: &Column) -> Result<Option<Value>> {
        self.field(column)?.map_or(Ok(None), Field::json)
    }

    pub fn required(&self, column: &Column) -> Result<Cow<'a, str>> {
        self.text(column)?.ok_or_else(|| self.lacks(column))
    }

    /// By a name in loose form.
    pub fn named(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.key == key)
    }

    pub fn to_json(&self) -> Result<Value> {
        let value = |field: &Field| match field.cell {
            Cell::Text(text) if !text.starts_with(['[', '{']) => Ok(Value::from(text)),
            Cell::Text(text) => Ok(serde_json::from_str(text).unwrap_or_else(|_| text.into())),
            Cell::Json(raw) => {
                field.check_length(raw.get(), LONGEST_LIST)?;
                serde_json::from_str(raw.get()).map_err(|error| field.bad_json(error))
            }
        };
        self.fields.iter().map(|field| Ok((field.name.to_string(), value(field)?))).collect()
    }

    pub fn lacks(&self, column: &Column) -> Refusal {
        match self.has(column) {
            true => anyhow!("`{}` is blank; fill it in or remove the row", column.name()),
            false => self.lacks_named(column.name()),
        }
    }

    pub fn lacks_named(&self, wanted: &str) -> Refusal {
        let names: Vec<String> = self.fields.iter().map(|field| excerpt(&field.name, 30)).collect();
        match nearest(wanted, names.iter().map(String::as_str)) {
            Some(near) => anyhow!("there is no `{wanted}`; if `{near}` is meant, rename it"),
            None => anyhow!("there is no `{wanted}`; add it (the row has {})", first_few(&names, 12)),
        }
    }

    /// An id as text, so that `7`, `"7"`, `７` and Excel's `7.0` are one id.
    pub fn id(&self, column: &Column) -> Result<Option<Cow<'a, str>>> {
        Ok(self.text(column)?.map(plain_id))
    }

    /// A whole number from 1, such as a turn.
    pub fn ordinal(&self, column: &Column) -> Result<Option<u32>> {
        let Some(text) = self.id(column)? else { return Ok(None) };
        match text.parse() {
            Ok(number @ 1..) => Ok(Some(number)),
            _ => bail!("`{}` is {}; it must be a whole number, counted from 1", column.name(), excerpt(&text, 30)),
        }
    }
}

pub fn plain_id(id: Cow<'_, str>) -> Cow<'_, str> {
    let id = if id.is_ascii() { id } else { id.chars().map(half_width).collect::<String>().into() };
    match id.split_once(['.', ',']) {
        Some((whole, "0" | "00")) if !whole.is_empty() && whole.bytes().all(|byte| byte.is_ascii_digit()) => {
            whole.to_owned().into()
        }
        _ => from_exponent(&id).map_or(id, Cow::Owned),
    }
}

/// `1.20E+01` is 12. Excel's `1.23457E+17` has lost digits, and stays as it is so that it joins nothing.
fn from_exponent(text: &str) -> Option<String> {
    let (mantissa, exponent) = text.split_once("E+").or_else(|| text.split_once("e+"))?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let (kept, rest) = fraction.split_at_checked(exponent.parse().ok()?)?;
    let digits = format!("{whole}{kept}");
    let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit()) && rest.bytes().all(|byte| byte == b'0');
    (whole.len() == 1 && is_whole).then_some(digits)
}
