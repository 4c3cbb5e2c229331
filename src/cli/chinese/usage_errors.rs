//! Words clap's usage errors in Chinese, from their kind and their values.
//!
//! In English clap prints its own, so these sentences have no English twin.

use std::error::Error as _;
use std::num::{IntErrorKind, ParseFloatError, ParseIntError};

use clap::Error;
use clap::error::{ContextKind, ContextValue, ErrorKind};

use crate::cli::flags::values::BadFlagValue;
use crate::domain::notice::{FrontEnd, Language, Wording, Words};

const SUGGESTIONS: [ContextKind; 3] =
    [ContextKind::SuggestedSubcommand, ContextKind::SuggestedArg, ContextKind::SuggestedValue];

pub fn describe(error: &Error) -> String {
    let mut paragraphs = vec![mistake(error)];
    for context in SUGGESTIONS {
        if let Some(names) = quoted(error, context) {
            paragraphs.push(format!("  提示：是否想写 {names}？"));
        }
    }
    if let Some(ContextValue::StyledStr(usage)) = error.get(ContextKind::Usage) {
        // clap gives this value with its English heading.
        paragraphs.push(format!("用法：{}", usage.to_string().trim_start_matches("Usage: ")));
    }
    paragraphs.push("加上 --help 可查看详细说明。".to_owned());
    paragraphs.join("\n\n")
}

fn mistake(error: &Error) -> String {
    let argument = quoted(error, ContextKind::InvalidArg).unwrap_or_default();
    let command = quoted(error, ContextKind::InvalidSubcommand).unwrap_or_default();
    let value = quoted(error, ContextKind::InvalidValue);
    match error.kind() {
        ErrorKind::UnknownArgument => format!("无法识别参数 {argument}"),
        ErrorKind::InvalidSubcommand => format!("没有 {command} 这个命令"),
        ErrorKind::MissingSubcommand => {
            format!("{command} 后面还需要一个命令{}", choices(error, ContextKind::ValidSubcommand))
        }
        ErrorKind::MissingRequiredArgument => format!("缺少必需的参数：{argument}"),
        ErrorKind::InvalidValue => {
            let choices = choices(error, ContextKind::ValidValue);
            match value {
                Some(value) => format!("{argument} 的值 {value} 无效{choices}"),
                None => format!("{argument} 需要一个值{choices}"),
            }
        }
        ErrorKind::ValueValidation => match value {
            Some(value) => format!("{argument} 的值 {value} 无效：{}", complaint(error)),
            None => format!("{argument} 的值不能为空：{}", complaint(error)),
        },
        ErrorKind::NoEquals => format!("{argument} 和它的值之间要用等号连接"),
        ErrorKind::TooManyValues => format!("{argument} 不接受多余的值 {}", value.unwrap_or_default()),
        ErrorKind::TooFewValues | ErrorKind::WrongNumberOfValues => format!("{argument} 的值个数不对"),
        ErrorKind::ArgumentConflict => match quoted(error, ContextKind::PriorArg) {
            Some(other) if other == argument => format!("{argument} 只能使用一次"),
            Some(other) => format!("{argument} 不能与 {other} 同时使用"),
            None => format!("{argument} 不能与其他参数同时使用"),
        },
        ErrorKind::InvalidUtf8 => "参数中含有不是 UTF-8 编码的文字".to_owned(),
        _ => "无法解析命令行".to_owned(),
    }
}

/// What the value's parser found wrong.
fn complaint(error: &Error) -> String {
    if let Some(source) = error.source() {
        if let Some(bad_value) = source.downcast_ref::<BadFlagValue>() {
            return bad_value.words(Wording::new(Language::Chinese, FrontEnd::CommandLine));
        }
        if let Some(not_an_integer) = source.downcast_ref::<ParseIntError>() {
            let is_too_large = *not_an_integer.kind() == IntErrorKind::PosOverflow;
            return if is_too_large { "数值太大" } else { "请写一个非负整数" }.to_owned();
        }
        if source.is::<ParseFloatError>() {
            return "请写一个数字".to_owned();
        }
    }
    "请检查它的写法".to_owned()
}

/// The clause that lists what may be written, or nothing where anything may.
fn choices(error: &Error, context: ContextKind) -> String {
    quoted(error, context).map(|names| format!("；可选：{names}")).unwrap_or_default()
}

/// The names that the error holds under this context, or `None` if it holds none.
fn quoted(error: &Error, context: ContextKind) -> Option<String> {
    let names = match error.get(context)? {
        ContextValue::String(name) => std::slice::from_ref(name),
        ContextValue::Strings(names) => names.as_slice(),
        _ => return None,
    };
    let quoted: Vec<String> = names.iter().filter(|name| !name.is_empty()).map(|name| format!("`{name}`")).collect();
    if quoted.is_empty() { None } else { Some(quoted.join("、")) }
}
