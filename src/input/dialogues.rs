//! Logged conversations in OpenAI's message form.

use serde_json::Value;

use super::cases::{ID, Ids, MODEL, MOST_TURNS};
use super::{Column, InputFile, criteria};
use crate::domain::case::{Case, Turn};
use crate::domain::chat::{Message, Role, without_thinking};
use crate::domain::notice::{Context, Result, anyhow, bail, ensure};
use crate::text::excerpt::excerpt;

const MESSAGES: Column = Column(&["messages", "conversation", "conversations", "dialogue", "对话", "消息", "prompt"]);
const REFERENCE: Column = Column(&["reference", "solution", "参考答案", "标准答案"]);

/// Which assistant messages of a logged conversation are graded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Turns {
    #[default]
    Last,
    All,
}

pub struct Dialogue {
    pub case: Case,
    pub model: Option<String>,
    pub answers: Vec<Option<String>>,
    pub place: String,
}

/// With `to_ask`, a last question that has no answer yet is a turn; otherwise it is left aside.
pub fn read(file: &InputFile, turns: Turns, to_ask: bool) -> Result<Vec<Dialogue>> {
    let mut dialogues = Vec::new();
    let mut ids = Ids::default();
    file.for_each_row(&[&ID, &MESSAGES, &MODEL, &REFERENCE], |row| {
        let id = ids.of(row)?;
        let messages = messages(&row.json(&MESSAGES)?.ok_or_else(|| row.lacks(&MESSAGES))?)?;
        let (mut case, answers) = split(messages, turns, to_ask)?;
        (case.id, case.example_tags) = (id, criteria::example_tags(row)?);
        if let Some(last) = case.turns.last_mut() {
            last.reference = row.text(&REFERENCE)?.map(String::from);
            last.criteria = criteria::of_row(row)?;
        }
        let model = row.text(&MODEL)?.map(String::from);
        dialogues.push(Dialogue { case, model, answers, place: row.place.to_string() });
        Ok(())
    })?;
    Ok(dialogues)
}

/// Logged conversations as cases for other models to answer.
pub fn read_questions(file: &InputFile, turns: Turns) -> Result<Vec<Case>> {
    let mut cases: indexmap::IndexMap<String, Case> = Default::default();
    for Dialogue { case, place, .. } in read(file, turns, true)? {
        let id = case.id.clone();
        if cases.insert(id.clone(), case).is_some_and(|earlier| earlier != cases[&id]) {
            bail!("{}: {place}: the id {id} is already used for another conversation; give each its own", file.name);
        }
    }
    Ok(cases.into_values().collect())
}

fn messages(list: &Value) -> Result<Vec<Message>> {
    let list = list.as_array().context("`messages` must be a list of {\"role\", \"content\"} objects")?;
    let mut messages: Vec<Message> = Vec::new();
    for (entry, number) in list.iter().zip(1..) {
        let Some(message) = message(entry).with_context(|| format!("message {number}"))? else { continue };
        match messages.last_mut() {
            // One side often speaks in several messages, which make one question or one answer.
            Some(last) if last.role == message.role => {
                last.content = format!("{}\n\n{}", last.content, message.content)
            }
            _ => messages.push(message),
        }
    }
    Ok(messages)
}

/// `None` for an assistant's message that only calls a tool.
fn message(entry: &Value) -> Result<Option<Message>> {
    let role = entry.get("role").or(entry.get("from")).and_then(Value::as_str).context("it has no `role`")?;
    let role = match &*crate::text::names::loose(role) {
        "system" | "developer" => Role::System,
        "user" | "human" | "patient" | "用户" | "患者" => Role::User,
        "assistant" | "gpt" | "model" | "doctor" | "助手" | "医生" => Role::Assistant,
        "tool" | "function" => Role::Tool,
        other => bail!("the role `{}` is unknown; use system, user, assistant or tool", excerpt(other, 30)),
    };
    let calls_a_tool = entry.get("tool_calls").is_some_and(|calls| calls.get(0).is_some());
    let content = match entry.get("content").or(entry.get("value")) {
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(parts)) => {
            let texts = parts.iter().map(|part| part.get("text").unwrap_or(part).as_str());
            let texts: Option<Vec<&str>> = texts.collect();
            texts.context("it has a part that is not text, which the judge could not see; remove the row")?.join("\n")
        }
        Some(Value::Null) => String::new(),
        None if calls_a_tool => String::new(),
        _ => return Err(anyhow!("its `content` must be text")),
    };
    Ok(Some(Message::new(role, content.trim())).filter(|message| !(calls_a_tool && message.content.is_empty())))
}

fn split(mut messages: Vec<Message>, turns: Turns, to_ask: bool) -> Result<(Case, Vec<Option<String>>)> {
    let last_of = |role: Role, messages: &[Message]| messages.iter().rposition(|message| message.role == role);
    if !to_ask && let Some(last) = last_of(Role::Assistant, &messages) {
        messages.truncate(last + 1);
    }
    let first = match turns {
        Turns::Last => last_of(Role::User, &messages),
        Turns::All => messages.iter().position(|message| message.role == Role::User),
    };
    let graded = messages.split_off(first.context("`messages` has no user message to answer; add the question")?);
    for earlier in messages.iter_mut().filter(|message| message.role == Role::Assistant) {
        earlier.content = without_thinking(&earlier.content).to_owned();
    }
    let mut case = Case { context: messages.into(), ..Case::default() };
    let mut answers: Vec<Option<String>> = Vec::new();
    for Message { role, content } in graded {
        match (role, case.turns.last_mut().zip(answers.last_mut())) {
            (Role::Assistant, Some((_, Some(answer)))) => *answer = format!("{answer}\n\n{content}"),
            (Role::Assistant, Some((_, answer))) => *answer = Some(content),
            // What the model was given on the way to its answer belongs with the question.
            (Role::System | Role::Tool, Some((turn, _))) | (Role::User, Some((turn, None))) => {
                turn.question = format!("{}\n\n{}: {content}", turn.question, role.in_a_prompt());
            }
            _ => {
                case.turns.push(Turn::new(content, None));
                answers.push(None);
            }
        }
    }
    ensure!(
        case.turns.iter().all(|turn| !turn.question.is_empty()),
        "a user message that is to be answered is empty; fill it in or remove the row"
    );
    ensure!(case.turns.len() <= MOST_TURNS, "it has more than {MOST_TURNS} turns; split it");
    Ok((case, answers))
}
