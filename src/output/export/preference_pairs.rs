//! Preference pairs as TRL and LLaMA-Factory read them.

use serde::Serialize;
use serde_json::{Value, json};

use crate::analysis::preferences::{PreferencePair, ScoredAnswer};
use crate::domain::chat::{Message, Role};

/// The name by which LLaMA-Factory's `dataset` finds the pairs.
const DATASET: &str = "pairs";
pub const LLAMA_FACTORY_FILE: &str = "pairs.jsonl";

/// TRL's conversational preference type. No column is called `margin`, since its reward trainer would train on that.
#[derive(Serialize)]
pub struct TrlLine<'a> {
    prompt: &'a [Message],
    chosen: [Message; 1],
    rejected: [Message; 1],
    task: &'a str,
    case: &'a str,
    turn: u32,
    metric: &'a str,
    run_chosen: &'a str,
    run_rejected: &'a str,
    model_chosen: &'a str,
    model_rejected: &'a str,
    score_chosen: f64,
    score_rejected: f64,
}

/// LLaMA-Factory's `sharegpt` format with `ranking`.
#[derive(Serialize)]
pub struct LlamaFactoryLine<'a> {
    conversations: Vec<SharegptMessage<'a>>,
    chosen: SharegptMessage<'a>,
    rejected: SharegptMessage<'a>,
}

#[derive(Serialize)]
struct SharegptMessage<'a> {
    from: &'static str,
    value: &'a str,
}

impl<'a> TrlLine<'a> {
    pub fn of(pair: &'a PreferencePair) -> Self {
        let PreferencePair { prompt, metric, chosen, rejected } = pair;
        let as_messages = |answer: &ScoredAnswer| [Message::new(Role::Assistant, answer.text)];
        Self {
            prompt,
            chosen: as_messages(chosen),
            rejected: as_messages(rejected),
            task: chosen.item.job.task,
            case: &chosen.item.job.case.id,
            turn: chosen.item.turn(),
            metric,
            run_chosen: chosen.run,
            run_rejected: rejected.run,
            model_chosen: chosen.item.job.model,
            model_rejected: rejected.item.job.model,
            score_chosen: chosen.score,
            score_rejected: rejected.score,
        }
    }
}

impl<'a> LlamaFactoryLine<'a> {
    /// Returns `None` for a pair that LLaMA-Factory would skip, because its speakers do not take turns.
    pub fn of(pair: &'a PreferencePair) -> Option<Self> {
        if !speakers_take_turns(&pair.prompt) {
            return None;
        }
        let conversations = pair.prompt.iter().map(|message| SharegptMessage::new(message.role, &message.content));
        Some(Self {
            conversations: conversations.collect(),
            chosen: SharegptMessage::new(Role::Assistant, pair.chosen.text),
            rejected: SharegptMessage::new(Role::Assistant, pair.rejected.text),
        })
    }

    /// The content of the `dataset_info.json` that describes a file of these lines.
    pub fn dataset_info() -> Value {
        json!({DATASET: {
            "file_name": LLAMA_FACTORY_FILE,
            "formatting": "sharegpt",
            "ranking": true,
            "columns": {"messages": "conversations", "chosen": "chosen", "rejected": "rejected"},
        }})
    }
}

impl<'a> SharegptMessage<'a> {
    fn new(role: Role, value: &'a str) -> Self {
        let from = match role {
            Role::System => "system",
            Role::User => "human",
            Role::Assistant => "gpt",
            Role::Tool => "observation",
        };
        Self { from, value }
    }
}

/// One system message may come first. The user speaks first and last.
fn speakers_take_turns(prompt: &[Message]) -> bool {
    let dialogue = match prompt {
        [first, rest @ ..] if first.role == Role::System => rest,
        _ => prompt,
    };
    let speakers = [Role::User, Role::Assistant].into_iter().cycle();
    dialogue.len() % 2 == 1 && dialogue.iter().zip(speakers).all(|(message, speaker)| message.role == speaker)
}
