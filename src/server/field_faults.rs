//! Says which field of a request does not fit, and why.

use std::fmt;

use serde_path_to_error::Error;

use super::error::ApiError;
use super::run_form;
use crate::domain::notice::{FrontEnd, Listed, Setting, Suggestion, Wording, Words, kinds};
use crate::input::{ShapeFault, ValueType};
use crate::text::excerpt::excerpt;

/// A client chooses the names of its fields, so a refusal quotes at most this many characters of one.
const LONGEST_QUOTE: usize = 60;

/// A request has no object inside it with fields of ours, so a field that is missing or repeated is at its top.
pub fn refusal(error: Error<ShapeFault>) -> ApiError {
    let path = excerpt(&error.path().to_string(), LONGEST_QUOTE);
    let wrong_value =
        |rule| ApiError::bad_field(&path, FieldRefusal::WrongValue { path: FieldPath(path.clone()), rule });
    match error.into_inner() {
        ShapeFault::MissingKey { key } => ApiError::bad_field(key, FieldRefusal::MissingField { field: key }),
        ShapeFault::RepeatedKey { key } => ApiError::bad_field(key, FieldRefusal::UnderTwoNames { field: key }),
        ShapeFault::UnknownKey { key, known } => {
            let field = excerpt(&key, LONGEST_QUOTE);
            let suggestion = Suggestion::new(&field, known.iter().copied());
            ApiError::bad_field(field.clone(), FieldRefusal::UnknownField { field, suggestion })
        }
        ShapeFault::UnknownWord { known, .. } => wrong_value(Rule::OneOf { words: Listed::all(known.iter().copied()) }),
        ShapeFault::WrongType { wanted, .. } => wrong_value(Rule::of_type(wanted)),
        ShapeFault::OutOfRange { is_negative: true } => wrong_value(Rule::NotNegative),
        ShapeFault::OutOfRange { is_negative: false } => wrong_value(Rule::NotSoLarge),
        ShapeFault::Other => wrong_value(Rule::AsDescribed),
    }
}

/// The refusal of a parameter in the address that takes one of a few words.
pub fn bad_parameter(name: &'static str, words: &[&str]) -> ApiError {
    ApiError::bad_field(name, FieldRefusal::WrongParameter { name, words: Listed::all(words.iter().copied()) })
}

/// Where a value stands in a request. A page calls it by its label, if it has one.
#[derive(Debug, Clone)]
struct FieldPath(String);

impl Words for FieldPath {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        let Self(path) = self;
        let on_the_run_form = run_form::controls().map(|control| control.setting);
        let mut on_forms = on_the_run_form.chain(Setting::ON_THE_STUDY_FORM.iter().copied());
        match on_forms.find(|setting| setting.field() == Some(path)) {
            Some(setting) if wording.front_end == FrontEnd::Page => setting.write(wording, out),
            _ => out.write_str(path),
        }
    }
}

impl Rule {
    fn of_type(wanted: Option<ValueType>) -> Self {
        match wanted {
            Some(ValueType::Boolean) => Self::Boolean,
            Some(ValueType::Integer) => Self::Integer,
            Some(ValueType::Number) => Self::Number,
            Some(ValueType::Text) => Self::Text,
            Some(ValueType::List) => Self::List,
            Some(ValueType::Table) => Self::Object,
            // `Names` is the only type in a request that refuses some values and takes more than one type.
            None => Self::Names,
        }
    }
}

kinds! {
    enum FieldRefusal {
        MissingField { field: &'static str } => {
            en: "missing field `{field}`",
            zh: "缺少字段 `{field}`",
        }
        UnderTwoNames { field: &'static str } => {
            en: "`{field}` is given under two names, in the singular and in the plural; use one",
            zh: "`{field}` 同时用单数和复数两种字段名给出；请只用其中一种",
        }
        UnknownField { field: String, suggestion: Suggestion } => {
            en: "unknown field `{field}`; {suggestion}",
            zh: "字段 `{field}` 无法识别；{suggestion}",
        }
        WrongValue { path: FieldPath, rule: Rule } => {
            en: "{path}: invalid value; {rule}",
            zh: "{path} 不符合要求：{rule}",
        }
        WrongParameter { name: &'static str, words: Listed } => {
            en: "`{name}` in the address must be given once, as one of: {words}",
            zh: "网址中的 `{name}` 只能出现一次，且应为下列之一：{words}",
        }
    }
}

kinds! {
    enum Rule {
        Boolean => {
            en: "it must be true or false",
            zh: "应为 true 或 false",
        }
        Integer => {
            en: "it must be a whole number, such as 10",
            zh: "应为整数，如 10",
        }
        Number => {
            en: "it must be a number, such as 0.5",
            zh: "应为数字，如 0.5",
        }
        Text => {
            en: "it must be a text",
            zh: "应为文本",
        }
        List => {
            en: "it must be a list",
            zh: "应为列表",
        }
        Object => {
            en: "it must be a JSON object",
            zh: "应为 JSON 对象",
        }
        Names => {
            en: "it must be a name, or a list of names",
            zh: "应为一个名称，或名称的列表",
        }
        OneOf { words: Listed } => {
            en: "it must be one of: {words}",
            zh: "应为下列之一：{words}",
        }
        NotNegative => {
            en: "it cannot be negative",
            zh: "不能是负数",
        }
        NotSoLarge => {
            en: "it is too large",
            zh: "数值太大",
        }
        AsDescribed => {
            en: "see /openapi.json",
            zh: "请参阅 /openapi.json",
        }
    }
}
