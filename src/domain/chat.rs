//! Messages, replies and token counts, free of any provider's wire format.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::Regex;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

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
    /// How a message's speaker is named inside a prompt. Cache keys depend on this text.
    pub fn in_a_prompt(self) -> &'static str {
        match self {
            Self::System => "System",
            Self::User => "User",
            Self::Assistant => "Assistant",
            Self::Tool => "Tool",
        }
    }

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

impl std::ops::Add for Usage {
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
    pub finish_reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The model's name as the server gave it, which often names a dated version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub served_by: Option<String>,
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    pub digits: ThinVec<Digit>,
}

/// A token that is one digit, where the request asked for probabilities. No other token can be a score.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Digit {
    /// The end of the text before it.
    pub before: String,
    pub chosen: u8,
    /// Of each digit that the model weighed here.
    pub probabilities: Vec<(u8, f64)>,
}

impl Reply {
    pub fn raw(&self) -> &str {
        self.content.as_deref().unwrap_or_default()
    }

    pub fn answer(&self) -> &str {
        without_thinking(self.raw())
    }

    pub fn is_cut_off(&self) -> bool {
        let reason = self.finish_reason.as_deref().unwrap_or_default();
        ["length", "max_tokens", "model_context_window_exceeded"].iter().any(|cut| reason.eq_ignore_ascii_case(cut))
    }

    /// The reported usage or, where the server gave none, our estimate of it.
    pub fn usage_or_estimate(&self, prompt_estimate: u64) -> Usage {
        self.usage.unwrap_or_else(|| Usage {
            prompt_tokens: prompt_estimate,
            completion_tokens: estimate_tokens(self.raw()) + self.reasoning.as_deref().map_or(0, estimate_tokens),
        })
    }
}

const THINKING_TAGS: [(&str, &str); 6] = [
    ("[THINK]", "[/THINK]"),
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("◁think▷", "◁/think▷"),
];

static ANY_THINKING_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let tags = THINKING_TAGS.map(|(open, close)| format!("{}|{}", regex::escape(open), regex::escape(close)));
    Regex::new(&tags.join("|")).expect("the pattern is valid")
});

static THINKING_FINDERS: LazyLock<[[Finder; 2]; THINKING_TAGS.len()]> =
    LazyLock::new(|| THINKING_TAGS.map(|(open, close)| [open, close].map(Finder::new)));

/// The part of a reply that is meant for the reader.
///
/// Chat templates often put the opening tag in the prompt, so a closing tag alone ends the thinking too. Thinking
/// that never closes used up the whole reply.
pub fn without_thinking(content: &str) -> &str {
    let mut rest = content.trim();
    'blocks: while ANY_THINKING_TAG.is_match(rest) {
        for ((_, close), [opening, closing]) in THINKING_TAGS.into_iter().zip(&*THINKING_FINDERS) {
            let (before, after) = match (opening.find(rest.as_bytes()), closing.find(rest.as_bytes())) {
                (Some(0), None) => return "",
                (Some(opened), None) => (&rest[..opened], ""),
                (Some(opened), Some(closed)) if opened < closed => (&rest[..opened], &rest[closed + close.len()..]),
                (_, Some(closed)) => ("", &rest[closed + close.len()..]),
                (None, None) => continue,
            };
            // Text on both sides means that the tags are quoted inside the answer, and cutting would lose some of it.
            match (before.trim(), after.trim()) {
                ("", kept) => rest = kept,
                (kept, "") if rest.ends_with(close) => rest = kept,
                _ => continue,
            }
            continue 'blocks;
        }
        break;
    }
    rest
}

/// As `without_thinking`, and also drops what came before thinking in the middle, since a draft is no verdict.
pub fn after_all_thinking(content: &str) -> &str {
    let answer = without_thinking(content);
    let ends = THINKING_TAGS.iter().filter_map(|(_, close)| Some(answer.rfind(close)? + close.len()));
    answer[ends.max().unwrap_or(0)..].trim()
}

/// A tokeniser-free guess: four ASCII characters to a token, and 0.7 of a token for any other character.
pub fn estimate_tokens(text: &str) -> u64 {
    // Sums that fit a byte are done many at a time.
    let ascii_in = |chunk: &[u8]| chunk.iter().fold(0_u8, |count, byte| count.wrapping_add(byte.is_ascii().into()));
    let ascii: u64 = text.as_bytes().chunks(128).map(|chunk| u64::from(ascii_in(chunk))).sum();
    let other = text.chars().count() as u64 - ascii;
    (ascii * 25 + other * 70).div_ceil(100)
}

const TOKENS_AROUND_A_MESSAGE: u64 = 4;

pub fn estimate_prompt(messages: &[Message]) -> u64 {
    messages.iter().map(|message| estimate_tokens(&message.content) + TOKENS_AROUND_A_MESSAGE).sum()
}

/// No byte-level tokeniser makes more tokens than there are bytes; the rest allows for the chat template.
pub fn most_prompt_tokens(messages: &[Message]) -> u64 {
    64 + messages.iter().map(|message| message.content.len() as u64 + 2 * TOKENS_AROUND_A_MESSAGE).sum::<u64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinking_is_removed_in_every_form() {
        for (content, answer) in [
            ("<think>先想想</think>\n肺炎", "肺炎"),
            ("先想想\n</think>\n肺炎", "肺炎"),
            ("<think>先想想，还没想完", ""),
            ("<think>a</think><think>b</think>c", "c"),
            ("<thinking>a</thinking> b", "b"),
            ("肺炎<think>对吗</think>", "肺炎"),
            ("血钾<3.5 需补钾", "血钾<3.5 需补钾"),
            ("It wrote <think>x</think> in its answer.", "It wrote <think>x</think> in its answer."),
            ("{\"reason\": \"含有<think>标签\"}", "{\"reason\": \"含有<think>标签\"}"),
        ] {
            assert_eq!(without_thinking(content), answer, "{content}");
        }
    }

    #[test]
    fn chinese_costs_more_tokens_per_character_than_english() {
        assert_eq!(estimate_tokens("abcdefgh"), 2);
        assert_eq!(estimate_tokens("一二三四五六七八九十"), 7);
    }
}
