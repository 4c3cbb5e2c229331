//! Reads a batch's state as providers really send it: capitalised, with counts missing, or with errors as mere texts.

use serde_json::Value;
use url::Url;

use crate::client::provider::fault::{RequestProblem, ServerWords};
use crate::text::excerpt::excerpt;

/// Any other state counts as running.
const LAST_STATES: [&str; 5] = ["completed", "failed", "expired", "cancelled", "canceled"];
/// OpenAI and Azure say these when an account has more tokens waiting than it may.
const FULL_QUEUE: [&str; 2] = ["token_limit_exceeded", "enqueued token"];
const SHOWN_OF_A_STATE: usize = 30;
const SHOWN_OF_AN_ERROR: usize = 300;

pub struct BatchStatus {
    /// The provider's word, in lower case.
    pub state: String,
    pub succeeded: u64,
    pub failed: u64,
    pub output: Option<ResultFile>,
    pub errors: Option<ResultFile>,
    pub rejection: Option<Rejection>,
}

pub enum ResultFile {
    Id(String),
    /// It may be signed, so it is neither stored nor shown.
    Address(Url),
}

/// Why a whole batch was turned down.
pub struct Rejection {
    pub problem: RequestProblem,
    /// A smaller batch may be taken.
    pub is_for_a_full_queue: bool,
}

impl BatchStatus {
    /// Returns `None` for what is no batch.
    pub(super) fn read(reply: &Value) -> Option<Self> {
        let batch = unwrapped(reply);
        let state = excerpt(&batch["status"].as_str()?.to_lowercase(), SHOWN_OF_A_STATE);
        let count = |name: &str| batch["request_counts"][name].as_u64().unwrap_or_default();
        Some(Self {
            rejection: if state == "failed" { Rejection::read(&batch["errors"]) } else { None },
            state,
            succeeded: count("completed"),
            failed: count("failed"),
            output: ResultFile::read(&batch["output_file_id"]),
            errors: ResultFile::read(&batch["error_file_id"]),
        })
    }

    pub fn has_ended(&self) -> bool {
        LAST_STATES.contains(&self.state.as_str())
    }

    pub fn files(&self) -> impl Iterator<Item = &ResultFile> {
        self.output.iter().chain(&self.errors)
    }
}

impl ResultFile {
    fn read(field: &Value) -> Option<Self> {
        let name = field.as_str().filter(|name| !name.is_empty())?;
        match Url::parse(name) {
            Ok(address) if matches!(address.scheme(), "http" | "https") => Some(Self::Address(address)),
            _ => Some(Self::Id(name.to_owned())),
        }
    }
}

impl Rejection {
    fn read(errors: &Value) -> Option<Self> {
        let first = errors.get("data").unwrap_or(errors).get(0)?;
        let message = first.as_str().or(first["message"].as_str()).map_or_else(|| first.to_string(), str::to_owned);
        Some(Self {
            problem: RequestProblem::Quoted { quoted: ServerWords(excerpt(&message, SHOWN_OF_AN_ERROR)) },
            is_for_a_full_queue: tells_of_a_full_queue(&first.to_string()),
        })
    }
}

pub(super) fn tells_of_a_full_queue(error: &str) -> bool {
    let error = error.to_lowercase();
    FULL_QUEUE.iter().any(|phrase| error.contains(phrase))
}

/// SiliconFlow puts some of its objects under `data`.
pub(super) fn unwrapped(reply: &Value) -> &Value {
    if reply["data"].is_object() { &reply["data"] } else { reply }
}

pub(super) fn id_of(object: &Value) -> Option<&str> {
    unwrapped(object)["id"].as_str().filter(|id| !id.is_empty())
}
