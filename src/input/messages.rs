//! A list of chat messages, as OpenAI and ShareGPT write them.

use serde_json::Value;

use crate::domain::chat::{Message, Role};
use crate::domain::notice::{Context, Result, bail, kinds};
use crate::text::excerpt::excerpt;
use crate::text::names::loose;

const LONGEST_QUOTE: usize = 30;

pub fn read(entries: &[Value]) -> Result<Vec<Message>> {
    let mut messages: Vec<Message> = Vec::new();
    for (entry, number) in entries.iter().zip(1..) {
        let Some(message) = read_one(entry).context(MessageRefusal::InMessage { number })? else { continue };
        match messages.last_mut() {
            // One side often speaks in several messages, which make one question or one answer.
            Some(last) if last.role == message.role => {
                last.content = format!("{}\n\n{}", last.content, message.content);
            }
            _ => messages.push(message),
        }
    }
    Ok(messages)
}

/// Gives `None` for a message that only calls a tool.
fn read_one(entry: &Value) -> Result<Option<Message>> {
    let role = role_of(entry)?;
    let calls_a_tool = entry["tool_calls"].get(0).is_some();
    let content = match entry.get("content").or(entry.get("value")) {
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(parts)) => text_of_parts(parts)?,
        Some(Value::Null) => String::new(),
        None if calls_a_tool => String::new(),
        _ => bail!(MessageRefusal::ContentNotText),
    };
    let content = content.trim();
    if calls_a_tool && content.is_empty() {
        return Ok(None);
    }
    Ok(Some(Message::new(role, content)))
}

fn role_of(entry: &Value) -> Result<Role> {
    let name = entry.get("role").or(entry.get("from")).and_then(Value::as_str).context(MessageRefusal::NoRole)?;
    match &*loose(name) {
        "system" | "developer" => Ok(Role::System),
        "user" | "human" | "patient" | "用户" | "患者" => Ok(Role::User),
        "assistant" | "gpt" | "model" | "doctor" | "助手" | "医生" => Ok(Role::Assistant),
        "tool" | "function" => Ok(Role::Tool),
        other => bail!(MessageRefusal::UnknownRole { role: excerpt(other, LONGEST_QUOTE) }),
    }
}

fn text_of_parts(parts: &[Value]) -> Result<String> {
    let mut texts = Vec::with_capacity(parts.len());
    for part in parts {
        let text = part.get("text").unwrap_or(part);
        texts.push(text.as_str().context(MessageRefusal::PartNotText)?);
    }
    Ok(texts.join("\n"))
}

kinds! {
    enum MessageRefusal {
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
