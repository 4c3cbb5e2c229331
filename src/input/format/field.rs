//! One cell with the name of its column, read as text or as JSON.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::json_size::{TOO_DEEP, has_too_many_values, nests_too_deep};
use super::limits::{LONGEST_CELL, LONGEST_LIST, MEBIBYTE, MOST_VALUES};
use super::plain_text::plain_line_ends;
use crate::domain::notice::{Refusal, Result, Verbatim, bail, ensure, kinds};
use crate::text::names::loose;

/// What a spreadsheet leaves where a formula failed, as when it takes an answer that starts with `-` for one.
const FORMULA_ERRORS: [&str; 6] = ["#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#SPILL!"];
const USUAL_FIELDS: usize = 8;

#[derive(Debug, Clone, Copy)]
pub enum RawCell<'a> {
    Text(&'a str),
    /// JSON is left unparsed until it is asked for, which makes unused fields nearly free.
    Json(&'a RawValue),
}

/// What made a field the column that its key names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldOrigin {
    /// It has that name in the file.
    Header,
    /// The description of the file's format.
    Format,
    /// The user's `--column`.
    Chosen,
}

pub struct Field<'a> {
    /// Its header, or the path that leads to it.
    pub name: Cow<'a, str>,
    /// The name in loose form or, if the field is mapped, our name for it.
    pub key: Cow<'a, str>,
    pub cell: RawCell<'a>,
    pub origin: FieldOrigin,
    /// It is mapped to a source that this row does not have, and reads as null.
    pub is_absent: bool,
    /// `inspect` tells by this which columns a reader used.
    pub(super) was_read: Cell<bool>,
}

impl<'a> Field<'a> {
    pub fn new(name: Cow<'a, str>, cell: RawCell<'a>) -> Self {
        let key = match &name {
            Cow::Borrowed(name) => loose(name),
            Cow::Owned(name) => Cow::Owned(loose(name).into_owned()),
        };
        Self::with_key(name, key, cell)
    }

    pub fn with_key(name: Cow<'a, str>, key: Cow<'a, str>, cell: RawCell<'a>) -> Self {
        Self { name, key, cell, origin: FieldOrigin::Header, is_absent: false, was_read: Cell::new(false) }
    }

    /// Our name for it if it is mapped, and else its own.
    pub fn column_name(&self) -> &str {
        if self.is_mapped() { &self.key } else { &self.name }
    }

    pub fn is_mapped(&self) -> bool {
        self.origin != FieldOrigin::Header
    }

    /// Says that the column is used, for a reader that has only looked into it.
    pub fn count_as_read(&self) {
        self.was_read.set(true);
    }

    pub fn is_unused(&self) -> bool {
        !self.was_read.get()
    }

    /// The trimmed text if it has any, for a look that does not count as using the column.
    pub fn glance(&self) -> Option<Cow<'a, str>> {
        let was_read = self.was_read.get();
        let text = self.text();
        self.was_read.set(was_read);
        text.ok().flatten()
    }

    /// The list or object that it holds, as JSON or as JSON in a text. This does not count as using the column either.
    pub fn structure(&self) -> Option<Value> {
        if self.is_nested() {
            return self.parse(self.raw()).ok();
        }
        let text = self.glance().filter(|text| opens_list_or_object(text))?;
        self.parse(&text).ok()
    }

    /// The cell as the file spells it.
    pub fn raw(&self) -> &'a str {
        match self.cell {
            RawCell::Text(text) => text,
            RawCell::Json(json) => json.get(),
        }
    }

    pub fn is_nested(&self) -> bool {
        matches!(self.cell, RawCell::Json(json) if opens_list_or_object(json.get()))
    }

    /// The trimmed text, or `None` for a blank cell or a null.
    pub fn text(&self) -> Result<Option<Cow<'a, str>>> {
        Ok(self.untrimmed()?.and_then(trimmed))
    }

    /// The same as `text`, but a list or an object is given as compact JSON.
    pub fn text_or_json(&self) -> Result<Option<Cow<'a, str>>> {
        if self.is_nested() { Ok(self.json()?.map(|json| Cow::Owned(json.to_string()))) } else { self.text() }
    }

    /// A publisher's scorer can depend on a leading line break.
    pub fn untrimmed(&self) -> Result<Option<Cow<'a, str>>> {
        self.was_read.set(true);
        let text = match self.cell {
            RawCell::Text(text) if FORMULA_ERRORS.contains(&text) => {
                bail!(FieldRefusal::FormulaError { name: self.name.to_string(), error: text.to_owned() })
            }
            RawCell::Text(text) => Cow::Borrowed(text),
            RawCell::Json(json) if json.get() == "null" => return Ok(None),
            RawCell::Json(json) => self.text_of_json(json.get())?,
        };
        checked_text(&self.name, text).map(Some)
    }

    fn text_of_json(&self, json: &'a str) -> Result<Cow<'a, str>> {
        ensure!(!opens_list_or_object(json), FieldRefusal::NotText { name: self.name.to_string() });
        let is_a_string = json.starts_with('"');
        if !is_a_string {
            return Ok(Cow::Borrowed(json));
        }
        let has_escapes = memchr::memchr(b'\\', json.as_bytes()).is_some();
        if !has_escapes {
            return Ok(Cow::Borrowed(&json[1..json.len() - 1]));
        }
        match serde_json::from_str(json) {
            Ok(text) => Ok(Cow::Owned(text)),
            Err(_) => bail!(FieldRefusal::HalfAnEscapePair { name: self.name.to_string() }),
        }
    }

    /// A list or an object, which a table holds as JSON text in one cell.
    pub fn json(&self) -> Result<Option<Value>> {
        self.was_read.set(true);
        check_length(&self.name, self.raw(), LONGEST_LIST)?;
        if self.is_nested() {
            return self.parse(self.raw()).map(Some);
        }
        let Some(text) = self.text()? else { return Ok(None) };
        self.parse(&text).map(Some)
    }

    /// The cell as a JSON value. A table's cell stays text unless it holds a list or an object.
    pub fn to_json(&self) -> Result<Value> {
        match self.cell {
            RawCell::Text(text) if opens_list_or_object(text) => {
                Ok(self.parse(text).unwrap_or_else(|_| Value::from(text)))
            }
            RawCell::Text(text) => Ok(Value::from(text)),
            RawCell::Json(json) => self.parse(json.get()),
        }
    }

    /// The fields of an object, which a table holds as JSON text.
    pub fn members(&self) -> Option<Vec<Field<'a>>> {
        self.was_read.set(true);
        if self.raw().starts_with('{') { ObjectFields::parse(self.raw()) } else { None }
    }

    fn parse(&self, json: &str) -> Result<Value> {
        check_parsed_size(&self.name, json)?;
        serde_json::from_str(json).map_err(|error| {
            let name = self.name.to_string();
            if nests_too_deep(json) {
                Refusal::new(FieldRefusal::NestsTooDeep { name, levels: TOO_DEEP })
            } else {
                Refusal::new(FieldRefusal::NotJson { name, cause: Verbatim(error.to_string()) })
            }
        })
    }
}

/// A text that comes from no file, by the rules that hold for a cell's text.
pub fn text_as_a_cell<'a>(name: &str, text: &'a str) -> Result<Option<Cow<'a, str>>> {
    Ok(trimmed(checked_text(name, Cow::Borrowed(text))?))
}

/// Holds a text to the length of a cell, and gives it plain line ends.
fn checked_text<'a>(name: &str, text: Cow<'a, str>) -> Result<Cow<'a, str>> {
    check_length(name, &text, LONGEST_CELL)?;
    let has_returns = memchr::memchr(b'\r', text.as_bytes()).is_some();
    Ok(if has_returns { Cow::Owned(plain_line_ends(&text).into_owned()) } else { text })
}

/// Refuses JSON that would take too much room if it were parsed.
pub fn check_parsed_size(name: &str, json: &str) -> Result<()> {
    check_length(name, json, LONGEST_LIST)?;
    ensure!(!has_too_many_values([json]), FieldRefusal::TooManyValues { name: name.to_owned(), most: MOST_VALUES });
    Ok(())
}

/// Whether the lists and objects of these fields are too much to be parsed all at once.
pub fn hold_too_many_values(fields: &[Field]) -> bool {
    // A list in a JSON string is still in its quotes here, and is held to the length of a cell.
    has_too_many_values(fields.iter().map(Field::raw).filter(|raw| opens_list_or_object(raw)))
}

fn check_length(name: &str, text: &str, most: usize) -> Result<()> {
    ensure!(text.len() <= most, FieldRefusal::TooLong { name: name.to_owned(), mebibytes: most / MEBIBYTE });
    Ok(())
}

/// Gives `None` for a blank text.
fn trimmed(text: Cow<'_, str>) -> Option<Cow<'_, str>> {
    let text = match text {
        Cow::Borrowed(text) => Cow::Borrowed(text.trim()),
        Cow::Owned(text) if text.trim().len() < text.len() => Cow::Owned(text.trim().to_owned()),
        already_trimmed => already_trimmed,
    };
    if text.is_empty() { None } else { Some(text) }
}

fn opens_list_or_object(text: &str) -> bool {
    text.starts_with(['[', '{'])
}

/// The fields of a JSON object, with their values unparsed.
pub struct ObjectFields<'a>(pub Vec<Field<'a>>);

impl<'a> ObjectFields<'a> {
    pub fn parse(object: &'a str) -> Option<Vec<Field<'a>>> {
        let Self(fields) = serde_json::from_str(object).ok()?;
        Some(fields)
    }
}

impl<'de> Deserialize<'de> for ObjectFields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ObjectFieldsVisitor)
    }
}

/// Serde borrows a `Cow` only as the field of a struct.
#[derive(Deserialize)]
struct FieldName<'a>(#[serde(borrow)] Cow<'a, str>);

struct ObjectFieldsVisitor;

impl<'de> Visitor<'de> for ObjectFieldsVisitor {
    type Value = ObjectFields<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object with named fields")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::with_capacity(USUAL_FIELDS);
        while let Some((FieldName(name), value)) = map.next_entry::<FieldName, &RawValue>()? {
            if fields.len() == MOST_VALUES {
                return Err(de::Error::invalid_length(MOST_VALUES + 1, &self));
            }
            fields.push(Field::new(name, RawCell::Json(value)));
        }
        Ok(ObjectFields(fields))
    }
}

kinds! {
    pub enum FieldRefusal {
        FormulaError { name: String, error: String } => {
            en: "`{name}` is the spreadsheet error {error}; format the cell as text and enter its value again",
            zh: "`{name}` 是电子表格的错误值 {error}；请把单元格设为文本格式，再重新输入",
        }
        NotText { name: String } => {
            en: "`{name}` holds a list or an object; it must be text",
            zh: "`{name}` 是列表或对象，但它必须是文本",
        }
        HalfAnEscapePair { name: String } => {
            en: "`{name}` holds half of a \\u escape pair; remove it",
            zh: "`{name}` 中有一对 \\u 转义只剩一半；请删除",
        }
        TooLong { name: String, mebibytes: usize } => {
            en: "`{name}` is longer than {mebibytes} MiB; shorten it",
            zh: "`{name}` 超过 {mebibytes} MiB；请缩短",
        }
        TooManyValues { name: String, most: usize } => {
            en: "`{name}` holds more than {most} values; shorten it",
            zh: "`{name}` 包含的值超过 {most} 个；请缩短",
        }
        NestsTooDeep { name: String, levels: usize } => {
            en: "`{name}` nests {levels} levels deep or more; flatten it",
            zh: "`{name}` 的嵌套达到或超过 {levels} 层；请减少层数",
        }
        NotJson { name: String, cause: Verbatim } => {
            en: "`{name}` is not valid JSON ({cause}); write it as JSON, with double quotes",
            zh: "`{name}` 不是有效的 JSON（{cause}）；请写成 JSON，并使用英文双引号",
        }
    }
}
