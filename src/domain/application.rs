//! Applications: services that are asked in a JSON of their own, and that may keep a conversation's history.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The wire format of an endpoint.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    #[default]
    Openai,
    Dify,
    Http,
}

/// An application as a run remembers it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Application {
    /// A hash of its body and its pointers. The body itself may hold a key.
    pub description: String,
    pub api: Api,
    /// Whether a request holds every message. If not, it holds only the last, and never a system prompt.
    pub takes_history: bool,
    /// Whether the server remembers the earlier turns of a conversation.
    pub keeps_sessions: bool,
    /// Whether the user has said where its replies hold passages.
    pub promises_passages: bool,
}

/// A conversation that an application's server remembers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Session {
    /// It is a text or a number, as the server gave it.
    pub id: Value,
    /// A hash of the address of the server that holds it.
    pub server: String,
    /// How many questions it holds, each with its answer.
    pub turns: usize,
}
