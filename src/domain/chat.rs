//! Messages, replies and token counts, free of any provider's wire format.

use std::ops::Add;

use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::application::Session;
use super::serde_defaults::is_zero;
use crate::text::shared_name::SharedName;
use crate::text::tokens::estimate_tokens;

/// What providers call it when a reply runs out of tokens.
const CUT_OFF_REASONS: [&str; 3] = ["length", "max_tokens", "model_context_window_exceeded"];

/// A chat template adds about this many tokens to each message.
const TOKENS_AROUND_A_MESSAGE: u64 = 4;
/// A chat template is taken to add no more than these, to each message and to the whole prompt.
const MOST_TOKENS_AROUND_A_MESSAGE: u64 = 2 * TOKENS_AROUND_A_MESSAGE;
const MOST_TOKENS_AROUND_A_PROMPT: u64 = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub role: Role,
    pub content: String,
}

impl Role {
    /// How a message's speaker is named inside a prompt. This text is part of cache keys, and is no label.
    pub fn in_a_prompt(self) -> &'static str {
        match self {
            Self::System => "System",
            Self::User => "User",
            Self::Assistant => "Assistant",
            Self::Tool => "Tool",
        }
    }

    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
        }
    }
}

impl Message {
    pub fn new(role: Role, content: impl Into<String>) -> Self {
        Self { role, content: content.into() }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            prompt_tokens: self.prompt_tokens.saturating_add(other.prompt_tokens),
            completion_tokens: self.completion_tokens.saturating_add(other.completion_tokens),
        }
    }
}

/// What a model sent back, before any reading of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub content: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finish_reason: Option<SharedName>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The model's name as the server gave it, which often names a dated version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub served_by: Option<SharedName>,
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    pub digits: ThinVec<Digit>,
    /// What an application retrieved in order to answer.
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    pub passages: ThinVec<String>,
    /// The session in which an application gave this reply, with the reply in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<Box<Session>>,
    /// How many identifiers were masked in it.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub masked: u32,
}

/// A token that is one digit, where the request asked for probabilities. No other token can be a score.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Digit {
    /// The end of the text before it.
    pub before: String,
    pub chosen: u8,
    /// Each digit that the model weighed here, with its probability.
    pub probabilities: Vec<(u8, f64)>,
}

impl Reply {
    /// The whole text, with any thinking in it.
    pub fn raw(&self) -> &str {
        self.content.as_deref().unwrap_or_default()
    }

    pub fn is_cut_off(&self) -> bool {
        let reason = self.finish_reason.as_deref().unwrap_or_default();
        CUT_OFF_REASONS.iter().any(|cut_off| reason.eq_ignore_ascii_case(cut_off))
    }

    /// The reported usage or, where the server gave none, our estimate of it.
    pub fn usage_or_estimate(&self, prompt_estimate: u64) -> Usage {
        self.usage.unwrap_or_else(|| Usage {
            prompt_tokens: prompt_estimate,
            completion_tokens: estimate_tokens(self.raw()) + self.reasoning.as_deref().map_or(0, estimate_tokens),
        })
    }
}

pub fn estimate_prompt(messages: &[Message]) -> u64 {
    messages.iter().map(|message| estimate_tokens(&message.content) + TOKENS_AROUND_A_MESSAGE).sum()
}

/// No byte-level tokeniser makes more tokens than there are bytes; the rest allows for the chat template.
pub fn most_prompt_tokens(messages: &[Message]) -> u64 {
    let most_in = |message: &Message| message.content.len() as u64 + MOST_TOKENS_AROUND_A_MESSAGE;
    MOST_TOKENS_AROUND_A_PROMPT + messages.iter().map(most_in).sum::<u64>()
}
