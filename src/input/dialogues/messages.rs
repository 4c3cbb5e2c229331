//! A list of chat messages: with roles as OpenAI and ShareGPT write them, with speakers, or as pairs.

use serde_json::Value;

use crate::domain::chat::{Message, Role};
use crate::domain::notice::{Context, Result, bail, kinds};
use crate::input::format::column::Column;
use crate::text::excerpt::excerpt;
use crate::text::names::loose;

pub const ROLE: Column = Column(&["role", "from", "speaker", "sender", "角色", "说话人", "发言人"]);
pub const CONTENT: Column =
    Column(&["content", "value", "sentence", "utterance", "text", "message", "parts", "内容", "发言"]);
/// MedDG has the speaker here.
const SPEAKER_AS_ID: Column = Column(&["id"]);

const SYSTEM_OF_A_PAIR: Column = Column(&["system"]);
const FIRST_OF_A_PAIR: Column = Column(&[
    "question",
    "input",
    "human",
    "user",
    "query",
    "prompt",
    "instruction",
    "patient",
    "q",
    "问题",
    "问",
    "患者",
]);
const SECOND_OF_A_PAIR: Column =
    Column(&["answer", "output", "assistant", "bot", "response", "gpt", "doctor", "a", "回答", "答", "医生"]);

const THINKING_PARTS: [&str; 5] = ["reasoning", "thinking", "redacted_thinking", "reasoning_text", "thought"];
const TOOL_CALLS: [&str; 4] = ["function_call", "tool_call", "tool_calls", "tool_use"];
const LONGEST_QUOTE: usize = 30;

pub fn read(entries: &[Value]) -> Result<Vec<Message>> {
    read_each(entries, |_, _| {})
}

/// Calls `after_each` with every entry, and the messages up to the last that it made.
pub fn read_each(entries: &[Value], mut after_each: impl FnMut(&Value, &[Message])) -> Result<Vec<Message>> {
    let mut messages = Vec::new();
    for (entry, number) in entries.iter().zip(1..) {
        add_entry(entry, &mut messages).context(MessageRefusal::InMessage { number })?;
        after_each(entry, &messages);
    }
    Ok(messages)
}

/// One side often speaks in several messages, which make one question or one answer.
pub fn add(messages: &mut Vec<Message>, role: Role, content: &str) {
    match messages.last_mut() {
        Some(last) if last.role == role => {
            last.content.push_str("\n\n");
            last.content.push_str(content.trim());
        }
        _ => messages.push(Message::new(role, content.trim())),
    }
}

/// Adds what a speaker said. A call of a tool is left out, since it is said to nobody.
pub fn add_spoken(messages: &mut Vec<Message>, speaker: &str, content: &str) -> Result<()> {
    if !is_a_tool_call(speaker) {
        add(messages, known_role(speaker)?, content);
    }
    Ok(())
}

fn add_entry(entry: &Value, messages: &mut Vec<Message>) -> Result<()> {
    if let Some(speaker) = speaker_of(entry) {
        return add_message(entry, speaker, messages);
    }
    match entry {
        Value::Array(pair) if pair.len() == 2 => match pair[0].as_str().filter(|first| role_called(first).is_some()) {
            Some(speaker) => add_spoken(messages, speaker, &text_of(&pair[1])?),
            None => add_pair(&pair[0], Some(&pair[1]), messages),
        },
        Value::String(line) => {
            let (speaker, content) = line.split_once([':', '：']).context(MessageRefusal::NoRole)?;
            add(messages, role_called(speaker).context(MessageRefusal::NoRole)?, content);
            Ok(())
        }
        _ => {
            let Some(question) = member(entry, &FIRST_OF_A_PAIR) else {
                return add_entry(&without_shared_prefix(entry).context(MessageRefusal::NoRole)?, messages);
            };
            let answer = member(entry, &SECOND_OF_A_PAIR);
            let system = member(entry, &SYSTEM_OF_A_PAIR).and_then(Value::as_str).unwrap_or_default();
            if !system.trim().is_empty() {
                add(messages, Role::System, system);
            }
            add_pair(question, answer, messages)
        }
    }
}

/// Turns `{"chat_input", "chat_output"}` into `{"input", "output"}`, if a known name is then left of every member.
fn without_shared_prefix(entry: &Value) -> Option<Value> {
    let members = entry.as_object()?;
    let known = [&ROLE, &CONTENT, &SYSTEM_OF_A_PAIR, &FIRST_OF_A_PAIR, &SECOND_OF_A_PAIR];
    let first_name = loose(members.keys().next()?);
    let prefix = &first_name[..=first_name.rfind('_')?];
    let renamed = |(name, value): (&String, &Value)| {
        let name = loose(name).strip_prefix(prefix)?.to_owned();
        known.iter().any(|column| column.goes_by(&name)).then(|| (name, value.clone()))
    };
    members.iter().map(renamed).collect::<Option<_>>().map(Value::Object)
}

fn speaker_of(entry: &Value) -> Option<&str> {
    let as_id = || member(entry, &SPEAKER_AS_ID)?.as_str().filter(|name| role_called(name).is_some());
    member(entry, &ROLE).and_then(Value::as_str).or_else(as_id)
}

fn member<'a>(object: &'a Value, column: &Column) -> Option<&'a Value> {
    let members = object.as_object()?;
    let loosely = |name: &&str| members.iter().find(|(key, _)| loose(key) == *name).map(|(_, value)| value);
    let mut names = column.names().iter();
    names.clone().find_map(|name| members.get(*name)).or_else(|| names.find_map(loosely))
}

fn add_message(entry: &Value, speaker: &str, messages: &mut Vec<Message>) -> Result<()> {
    if is_a_tool_call(speaker) {
        return Ok(());
    }
    let role = known_role(speaker)?;
    let content = member(entry, &CONTENT);
    let parts = content.and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let calls_a_tool = entry["tool_calls"].get(0).is_some()
        || (content.is_none() && entry["function_call"].is_object())
        || parts.iter().any(|part| is_a_tool_call(type_of(part)));
    let text = match content {
        // What a tool returns is often not text.
        Some(result @ Value::Object(_)) if role == Role::Tool => result.to_string(),
        Some(content) => text_of(content)?,
        None if calls_a_tool => String::new(),
        None => bail!(MessageRefusal::ContentNotText),
    };
    if !(calls_a_tool && text.trim().is_empty()) {
        add(messages, role, &text);
    }
    Ok(())
}

/// A last pair often has no answer yet.
fn add_pair(question: &Value, answer: Option<&Value>, messages: &mut Vec<Message>) -> Result<()> {
    add(messages, Role::User, &text_of(question)?);
    if let Some(answer) = answer.filter(|answer| !answer.is_null()) {
        add(messages, Role::Assistant, &text_of(answer)?);
    }
    Ok(())
}

fn is_a_tool_call(name: &str) -> bool {
    TOOL_CALLS.contains(&&*loose(name))
}

fn known_role(name: &str) -> Result<Role> {
    role_called(name).with_context(|| MessageRefusal::UnknownRole { role: excerpt(&loose(name), LONGEST_QUOTE) })
}

pub fn role_called(name: &str) -> Option<Role> {
    match &*loose(name) {
        "system" | "developer" | "系统" => Some(Role::System),
        "user" | "human" | "patient" | "patients" | "用户" | "患者" | "病人" => Some(Role::User),
        "assistant" | "gpt" | "chatgpt" | "model" | "bot" | "ai" | "doctor" | "助手" | "医生" => {
            Some(Role::Assistant)
        }
        "tool" | "function" | "observation" | "tool_response" | "function_response" => Some(Role::Tool),
        _ => None,
    }
}

fn text_of(content: &Value) -> Result<String> {
    match content {
        Value::String(text) => Ok(text.clone()),
        Value::Array(parts) => text_of_parts(parts),
        Value::Null => Ok(String::new()),
        _ => bail!(MessageRefusal::ContentNotText),
    }
}

fn type_of(part: &Value) -> &str {
    part["type"].as_str().unwrap_or_default()
}

fn text_of_parts(parts: &[Value]) -> Result<String> {
    let mut texts = Vec::with_capacity(parts.len());
    for part in parts {
        let kind = loose(type_of(part));
        if THINKING_PARTS.contains(&&*kind) || part["thought"] == true || is_a_tool_call(&kind) {
            continue;
        }
        // An image's `value` is its address.
        let other_name = if kind == "text" { part.get("value").or(part.get("content")) } else { None };
        let text = part.get("text").or(other_name).unwrap_or(part);
        texts.push(text.as_str().context(MessageRefusal::PartNotText)?);
    }
    Ok(texts.join("\n"))
}

kinds! {
    pub enum MessageRefusal {
        InMessage { number: usize } => {
            en: "message {number}",
            zh: "第 {number} 条消息",
        }
        NoRole => {
            en: "it has no `role`",
            zh: "它没有 `role`",
        }
        UnknownRole { role: String } => {
            en: "the role `{role}` is unknown; use system, user, assistant or tool",
            zh: "角色 `{role}` 无法识别；请使用 system、user、assistant 或 tool",
        }
        ContentNotText => {
            en: "its `content` must be text",
            zh: "它的 `content` 必须是文本",
        }
        PartNotText => {
            en: "it has a part that is not text, which the judge could not see; remove the row",
            zh: "它含有非文本的内容，评审模型看不到；请删除该行",
            service: {
                en: "it has a part that is not text, which the judge could not see; send only dialogues of text",
                zh: "它含有非文本的内容，评审模型看不到；请只提交纯文本的对话",
            },
        }
    }
}
