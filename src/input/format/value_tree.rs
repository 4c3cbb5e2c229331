//! Reads parsed TOML or JSON into a type, with errors that are values.
//!
//! The errors of `toml` and `serde_json` are only sentences. This tree keeps the order of the file, so it meets the
//! same fault first as they do, and it knows what kind of value was asked for.

use std::fmt;

use indexmap::IndexMap;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserializer, Expected, IntoDeserializer, Unexpected, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};
use serde_json::Value;

#[derive(Deserialize)]
#[serde(untagged)]
pub enum ValueTree {
    Null,
    Boolean(bool),
    Integer(i64),
    LargeInteger(u64),
    Decimal(f64),
    Text(String),
    List(Vec<ValueTree>),
    Table(IndexMap<String, ValueTree>),
}

impl From<Value> for ValueTree {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Boolean(value),
            Value::Number(number) => match (number.as_i64(), number.as_u64()) {
                (Some(integer), _) => Self::Integer(integer),
                (None, Some(integer)) => Self::LargeInteger(integer),
                (None, None) => number.as_f64().map_or(Self::Null, Self::Decimal),
            },
            Value::String(text) => Self::Text(text),
            Value::Array(values) => Self::List(values.into_iter().map(Self::from).collect()),
            Value::Object(entries) => {
                Self::Table(entries.into_iter().map(|(key, value)| (key, value.into())).collect())
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    Boolean,
    Integer,
    Number,
    Text,
    List,
    Table,
}

/// Why a tree does not fit a type. Users get their words from whoever reads the tree, not from this `Display`.
#[derive(Debug, Clone, thiserror::Error)]
#[error("a value does not fit its type")]
pub enum ShapeFault {
    UnknownKey {
        key: String,
        known: &'static [&'static str],
    },
    UnknownWord {
        word: String,
        known: &'static [&'static str],
    },
    MissingKey {
        key: &'static str,
    },
    RepeatedKey {
        key: &'static str,
    },
    /// No type is `wanted` where values of several types would do.
    WrongType {
        is_text: bool,
        wanted: Option<ValueType>,
    },
    OutOfRange {
        is_negative: bool,
    },
    Other,
}

impl ShapeFault {
    /// The innermost value is the one at fault, so the first type that is noted stands.
    fn wanting(mut self, value_type: ValueType) -> Self {
        if let Self::WrongType { wanted, .. } = &mut self {
            wanted.get_or_insert(value_type);
        }
        self
    }
}

impl de::Error for ShapeFault {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::Other
    }

    fn invalid_type(found: Unexpected, _: &dyn Expected) -> Self {
        Self::WrongType { is_text: matches!(found, Unexpected::Str(_)), wanted: None }
    }

    fn invalid_value(found: Unexpected, _: &dyn Expected) -> Self {
        Self::OutOfRange { is_negative: matches!(found, Unexpected::Signed(..0)) }
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self::UnknownWord { word: word.to_owned(), known }
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::UnknownKey { key: key.to_owned(), known }
    }

    fn missing_field(key: &'static str) -> Self {
        Self::MissingKey { key }
    }

    fn duplicate_field(key: &'static str) -> Self {
        Self::RepeatedKey { key }
    }
}

impl ValueTree {
    /// Reads whatever is there, and notes which type was wanted if it is another.
    fn read_as<'de, V: Visitor<'de>>(self, wanted: ValueType, visitor: V) -> Result<V::Value, ShapeFault> {
        match (&self, wanted) {
            // A fault inside the list or table is not one of its own type.
            (Self::List(_), ValueType::List) | (Self::Table(_), ValueType::Table) => self.deserialize_any(visitor),
            _ => self.deserialize_any(visitor).map_err(|fault| fault.wanting(wanted)),
        }
    }
}

/// Declares the methods that ask for one type.
macro_rules! wanting {
    ($value_type:ident: $($method:ident),+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeFault> {
            self.read_as(ValueType::$value_type, visitor)
        }
    )+};
}

impl<'de> Deserializer<'de> for ValueTree {
    type Error = ShapeFault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeFault> {
        match self {
            Self::Null => visitor.visit_unit(),
            Self::Boolean(value) => visitor.visit_bool(value),
            Self::Integer(value) => visitor.visit_i64(value),
            Self::LargeInteger(value) => visitor.visit_u64(value),
            Self::Decimal(value) => visitor.visit_f64(value),
            Self::Text(value) => visitor.visit_string(value),
            Self::List(values) => SeqDeserializer::new(values.into_iter()).deserialize_any(visitor),
            Self::Table(entries) => MapDeserializer::new(entries.into_iter()).deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeFault> {
        match self {
            Self::Null => visitor.visit_none(),
            value => visitor.visit_some(value),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, ShapeFault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, ShapeFault> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, ShapeFault> {
        match self {
            Self::Text(word) => visitor.visit_enum(word.into_deserializer()),
            _ => Err(ShapeFault::WrongType { is_text: false, wanted: Some(ValueType::Text) }),
        }
    }

    wanting!(Boolean: deserialize_bool);
    wanting!(Integer: deserialize_i8, deserialize_i16, deserialize_i32, deserialize_i64);
    wanting!(Integer: deserialize_u8, deserialize_u16, deserialize_u32, deserialize_u64);
    wanting!(Number: deserialize_f32, deserialize_f64);
    wanting!(Text: deserialize_char, deserialize_str, deserialize_string);
    wanting!(List: deserialize_seq);
    wanting!(Table: deserialize_map);

    forward_to_deserialize_any!(bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any);
}

impl IntoDeserializer<'_, ShapeFault> for ValueTree {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
