//! Explains why well-formed TOML or JSON does not have the keys and the types that are wanted.

use std::fmt;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::value_tree::{ShapeFault, ValueTree, ValueType};
use crate::domain::notice::{Kind, Language, Refusal, Result, Wording, Words};

/// A library's refusal of a value. The English words are the library's, and the Chinese ones are made from the fault.
#[derive(Debug)]
pub struct Mismatch {
    pub(super) fault: ShapeFault,
    /// The keys that lead to the value, such as `endpoints.lab.rpm`. It is `None` for the whole document.
    path: Option<String>,
    library_words: String,
}

impl Mismatch {
    /// Finds the fault for which a library refused to read `document` as a `T`.
    pub(super) fn find<T: DeserializeOwned>(document: ValueTree, library_words: String) -> Self {
        let Err(error) = serde_path_to_error::deserialize::<_, T>(document) else {
            return Self { fault: ShapeFault::Other, path: None, library_words };
        };
        let is_whole_document = error.path().iter().next().is_none();
        let path = if is_whole_document { None } else { Some(error.path().to_string()) };
        Self { fault: error.into_inner(), path, library_words }
    }

    fn in_chinese(&self) -> String {
        let subject = match &self.path {
            Some(path) => format!("`{path}` "),
            None => "内容".to_owned(),
        };
        match &self.fault {
            ShapeFault::UnknownKey { key, .. } => format!("键 `{key}` 无法识别"),
            ShapeFault::UnknownWord { word, .. } => format!("`{word}` 无法识别"),
            ShapeFault::MissingKey { key } => format!("{subject}缺少键 `{key}`；请添加"),
            ShapeFault::RepeatedKey { key } => format!("{subject}中的键 `{key}` 重复；请只保留一个"),
            ShapeFault::WrongType { wanted: Some(wanted), .. } => {
                format!("{subject}的类型不对，应为{}", type_in_chinese(*wanted))
            }
            ShapeFault::WrongType { wanted: None, .. } => format!("{subject}的类型不对"),
            ShapeFault::OutOfRange { .. } => format!("{subject}的值超出了允许的范围"),
            ShapeFault::Other => format!("{subject}不符合要求（{}）", self.library_words),
        }
    }
}

fn type_in_chinese(value_type: ValueType) -> &'static str {
    match value_type {
        ValueType::Boolean => "布尔值（true 或 false）",
        ValueType::Integer => "整数",
        ValueType::Number => "数字",
        ValueType::Text => "文本",
        ValueType::List => "列表",
        ValueType::Table => "键值表",
    }
}

impl Words for Mismatch {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        match wording.language {
            Language::English => out.write_str(&self.library_words),
            Language::Chinese => out.write_str(&self.in_chinese()),
        }
    }
}

impl Kind for Mismatch {
    fn name(&self) -> &str {
        "Mismatch"
    }
}

/// Reads a JSON value as a `T`. That uses the value up, so `read_again` supplies it if there is a fault to explain.
pub fn from_json<T: DeserializeOwned>(value: Value, read_again: impl FnOnce() -> Result<Value>) -> Result<T> {
    let error = match serde_json::from_value(value) {
        Ok(typed) => return Ok(typed),
        Err(error) => error,
    };
    let document = ValueTree::from(read_again()?);
    Err(Refusal::new(Mismatch::find::<T>(document, error.to_string())))
}
