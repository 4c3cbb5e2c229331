//! One row of any file, with its cells found by any usual spelling of their column.

use std::borrow::Cow;
use std::num::NonZeroU32;

use serde_json::{Map, Value};

use super::column::Column;
use super::field::Field;
use super::place::Place;
use super::plain_id::plain_id;
use crate::domain::notice::{CaseText, Listed, Refusal, Result, bail, ensure, kinds};
use crate::text::excerpt::excerpt;
use crate::text::names::nearest;

const LONGEST_QUOTE: usize = 30;
const MOST_NAMES_LISTED: usize = 12;

pub struct Row<'a> {
    pub place: Place,
    pub fields: Vec<Field<'a>>,
}

/// What is done with each row of a file.
pub type VisitRow<'a> = &'a mut dyn FnMut(&Row) -> Result<()>;

impl<'a> Row<'a> {
    pub fn field(&self, column: &Column) -> Result<Option<&Field<'a>>> {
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
        let mut object = Map::new();
        for field in &self.fields {
            object.insert(field.name.to_string(), field.to_json()?);
        }
        Ok(Value::Object(object))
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
        let names: Vec<String> = self.fields.iter().map(|field| excerpt(&field.name, LONGEST_QUOTE)).collect();
        let column = wanted.to_owned();
        match nearest(wanted, names.iter().map(String::as_str)) {
            Some(near) => Refusal::new(RowRefusal::MisspeltColumn { column, near: near.to_owned() }),
            None => Refusal::new(RowRefusal::NoColumn { column, present: Listed::first(MOST_NAMES_LISTED, names) }),
        }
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
        NotAnOrdinal { column: &'static str, text: CaseText } => {
            en: "`{column}` is {text}; it must be a whole number, counted from 1",
            zh: "`{column}` 是 {text}，但它必须是从 1 开始的整数",
        }
    }
}
