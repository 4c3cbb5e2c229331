//! One row of any file, with its cells found by any usual spelling of their column.

use std::borrow::Cow;
use std::num::NonZeroU32;

use serde_json::{Map, Value};

use super::column::Column;
use super::column_choice::{ColumnChoice, ColumnRole};
use super::field::{Field, hold_too_many_values};
use super::limits::{LimitRefusal, MOST_VALUES};
use super::place::Place;
use super::plain_id::plain_id;
use super::source_path::paths_in;
use crate::domain::notice::{CaseText, Listed, Refusal, Result, bail, ensure, kinds};
use crate::text::names::nearest;

const LONGEST_QUOTE: usize = 30;
const LONGEST_NEAR_NAME: usize = 60;
const MOST_NAMES_LISTED: usize = 24;
/// This stands for the source in a flag that a message shows.
pub const ANY_SOURCE: &str = "SOURCE";

pub struct Row<'a> {
    pub place: Place,
    /// Mapped fields come first.
    pub fields: Vec<Field<'a>>,
    /// It is `None` for a file whose columns cannot be chosen.
    pub role: Option<ColumnRole>,
}

/// What is done with each row of a file.
pub type VisitRow<'a> = &'a mut dyn FnMut(Row) -> Result<()>;

impl<'a> Row<'a> {
    pub fn new(place: Place, fields: Vec<Field<'a>>) -> Self {
        Self { place, fields, role: None }
    }

    /// The fields that the user or the format has made this column. A user can name several.
    pub fn mapped<'r>(&'r self, column: &Column) -> impl Iterator<Item = &'r Field<'a>> + use<'r, 'a> {
        let names = column.names();
        self.fields.iter().take_while(|field| field.is_mapped()).filter(move |field| names.contains(&&*field.key))
    }

    pub fn field(&self, column: &Column) -> Result<Option<&Field<'a>>> {
        if let Some(field) = self.mapped(column).next() {
            return Ok(Some(field));
        }
        for name in column.names() {
            let mut matching = self.fields.iter().filter(|field| field.key == *name);
            let Some(first) = matching.next() else { continue };
            ensure!(
                matching.all(|other| other.raw() == first.raw()),
                RowRefusal::ColumnTwice { column: first.name.to_string() }
            );
            return Ok(Some(first));
        }
        Ok(None)
    }

    /// Finds a field by its name in loose form.
    pub fn named(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.key == key)
    }

    pub fn has(&self, column: &Column) -> bool {
        self.fields.iter().any(|field| column.goes_by(&field.key))
    }

    pub fn text(&self, column: &Column) -> Result<Option<Cow<'a, str>>> {
        self.field(column)?.map_or(Ok(None), Field::text)
    }

    pub fn required(&self, column: &Column) -> Result<Cow<'a, str>> {
        self.text(column)?.ok_or_else(|| self.lacks(column))
    }

    pub fn json(&self, column: &Column) -> Result<Option<Value>> {
        self.field(column)?.map_or(Ok(None), Field::json)
    }

    pub fn required_json(&self, column: &Column) -> Result<Value> {
        self.json(column)?.ok_or_else(|| self.lacks(column))
    }

    /// An id as text, so that `7`, `"7"`, `７` and Excel's `7.0` are one id.
    pub fn id(&self, column: &Column) -> Result<Option<Cow<'a, str>>> {
        Ok(self.text(column)?.map(plain_id))
    }

    pub fn required_id(&self, column: &Column) -> Result<Cow<'a, str>> {
        self.required(column).map(plain_id)
    }

    /// A whole number from 1, such as a turn.
    pub fn ordinal(&self, column: &Column) -> Result<Option<u32>> {
        let Some(text) = self.id(column)? else { return Ok(None) };
        let Ok(number) = text.parse::<NonZeroU32>() else {
            bail!(RowRefusal::NotAnOrdinal { column: column.name(), text: CaseText::new(&text, LONGEST_QUOTE) });
        };
        Ok(Some(number.get()))
    }

    pub fn to_json(&self) -> Result<Value> {
        ensure!(!hold_too_many_values(&self.fields), LimitRefusal::TooManyValuesInARow { most: MOST_VALUES });
        let mut object = Map::new();
        for field in &self.fields {
            if !self.mapped_hides(field) {
                object.insert(field.column_name().to_owned(), field.to_json()?);
            }
        }
        Ok(Value::Object(object))
    }

    fn mapped_hides(&self, field: &Field) -> bool {
        let mut mapped = self.fields.iter().take_while(|other| other.is_mapped());
        !field.is_mapped() && mapped.any(|other| other.key == field.key)
    }

    /// The names and paths that `--column` could take, for a message.
    pub fn listed_sources(&self) -> Listed {
        let present = self.fields.iter().filter(|field| !field.is_absent);
        let fields: Vec<Field> = present.map(|field| Field::new(field.name.clone(), field.cell)).collect();
        Listed::first(MOST_NAMES_LISTED, paths_in(&fields))
    }

    /// The refusal for a column that is blank or absent.
    pub fn lacks(&self, column: &Column) -> Refusal {
        if self.has(column) {
            Refusal::new(RowRefusal::BlankCell { column: column.name() })
        } else {
            self.lacks_named(column.name())
        }
    }

    pub fn lacks_named(&self, wanted: &str) -> Refusal {
        let column = wanted.to_owned();
        let present = self.listed_sources();
        let own_names = self.fields.iter().filter(|field| !field.is_mapped()).map(|field| &*field.name);
        let near = nearest(wanted, own_names.filter(|name| name.len() <= LONGEST_NEAR_NAME));
        Refusal::new(match (self.role, near) {
            (Some(role), Some(near)) => {
                let flag = ColumnChoice::new(role, wanted, near);
                RowRefusal::MisspeltMappableColumn { column, near: near.to_owned(), flag, present }
            }
            (Some(role), None) => {
                RowRefusal::NoMappableColumn { column, flag: ColumnChoice::new(role, wanted, ANY_SOURCE), present }
            }
            (None, Some(near)) => RowRefusal::MisspeltColumn { column, near: near.to_owned() },
            (None, None) => RowRefusal::NoColumn { column, present },
        })
    }
}

kinds! {
    enum RowRefusal {
        ColumnTwice { column: String } => {
            en: "`{column}` is there twice with different values; keep one",
            zh: "`{column}` 出现了两次，且值不同；请只保留一个",
        }
        BlankCell { column: &'static str } => {
            en: "`{column}` is blank; fill it in or remove the row",
            zh: "`{column}` 为空；请填写，或删除该行",
        }
        MisspeltColumn { column: String, near: String } => {
            en: "there is no `{column}`; if `{near}` is meant, rename it",
            zh: "没有 `{column}`；如果 `{near}` 就是它，请改名",
        }
        NoColumn { column: String, present: Listed } => {
            en: "there is no `{column}`; add it (the row has {present})",
            zh: "没有 `{column}`；请添加（该行现有：{present}）",
        }
        MisspeltMappableColumn { column: String, near: String, flag: ColumnChoice, present: Listed } => {
            en: "there is no `{column}`; if `{near}` is meant, add {flag}, or name another source in that way (the \
                 row has {present})",
            zh: "没有 `{column}`；如果 `{near}` 就是它，请加上 {flag}，也可以照此指定别的来源（该行现有：{present}）",
        }
        NoMappableColumn { column: String, flag: ColumnChoice, present: Listed } => {
            en: "there is no `{column}`; add it, or say where it stands with {flag} (the row has {present})",
            zh: "没有 `{column}`；请添加，或用 {flag} 指明它的来源（该行现有：{present}）",
        }
        NotAnOrdinal { column: &'static str, text: CaseText } => {
            en: "`{column}` is {text}; it must be a whole number, counted from 1",
            zh: "`{column}` 是 {text}，但它必须是从 1 开始的整数",
        }
    }
}
