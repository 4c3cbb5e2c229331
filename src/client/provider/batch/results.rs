//! Reads the lines of a batch's output and error files, in whatever order they come.

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::client::provider::fault::{Fault, FaultKind, RequestProblem};
use crate::client::provider::request::SHORTEST_KEY_IN_A_FAULT;
use crate::client::provider::surrogates::without_lone_surrogates;
use crate::client::provider::transport::{SHORTEST_KEY_IN_A_REPLY, Transport, redact};
use crate::client::provider::{classify, completion};
use crate::domain::chat::Reply;
use crate::settings::endpoint::Service;

/// A line with one of these codes was never tried, whatever its status.
const NEVER_TRIED: [&str; 2] = ["batch_expired", "batch_cancelled"];

/// These are not masked yet, so they stay in memory.
#[derive(Default)]
pub struct BatchResults {
    by_id: FxHashMap<String, Result<Reply, Fault>>,
    pub unreadable_lines: usize,
}

impl BatchResults {
    pub fn count(&self) -> usize {
        self.by_id.len()
    }

    pub fn has(&self, custom_id: &str) -> bool {
        self.by_id.contains_key(custom_id)
    }

    pub fn has_a_reply_to(&self, custom_id: &str) -> bool {
        self.by_id.get(custom_id).is_some_and(Result::is_ok)
    }

    /// A line that is in neither file has failed for now.
    pub fn take(&mut self, custom_id: &str) -> Result<Reply, Fault> {
        let absent = || Err(Fault::new(FaultKind::Busy, RequestProblem::AbsentFromItsBatch));
        self.by_id.remove(custom_id).unwrap_or_else(absent)
    }

    pub(super) fn add_line(&mut self, bytes: &[u8], transport: &Transport) {
        let text = String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').trim().to_owned();
        if text.is_empty() {
            return;
        }
        let text = without_lone_surrogates(redact(text, &transport.secrets, SHORTEST_KEY_IN_A_REPLY));
        let line: Value = serde_json::from_str(&text).unwrap_or_default();
        let Some(custom_id) = line["custom_id"].as_str() else {
            self.unreadable_lines += 1;
            return;
        };
        if self.has_a_reply_to(custom_id) {
            return;
        }
        let mut result = result_in(&line, transport.service);
        if let Err(fault) = &mut result {
            fault.problem.edit_quotation(|words| redact(words.to_owned(), &transport.secrets, SHORTEST_KEY_IN_A_FAULT));
        }
        self.by_id.insert(custom_id.to_owned(), result);
    }
}

fn result_in(line: &Value, service: Service) -> Result<Reply, Fault> {
    let response = &line["response"];
    let status = response["status_code"].as_u64().and_then(|status| u16::try_from(status).ok());
    let failing_status = status.filter(|status| *status >= 300);
    // vLLM wraps its error twice.
    let error = line["error"].get("error").unwrap_or(&line["error"]);
    if !completion::is_real_error(error) {
        return match failing_status {
            Some(status) => Err(classify::refusal(service, status, &response["body"].to_string())),
            None => completion::read(service, &response["body"]),
        };
    }
    let error = with_plain_names(error);
    let mut fault = match failing_status {
        Some(status) => classify::refusal(service, status, &serde_json::json!({"error": error}).to_string()),
        None => classify::error_in_a_reply(service, &error),
    };
    if NEVER_TRIED.iter().any(|code| error["code"] == *code) {
        fault.kind = FaultKind::Busy;
    }
    if let RequestProblem::ErrorStatus { status: 200, quoted } = fault.problem {
        // The line had no status, so none is shown.
        fault.problem = RequestProblem::Quoted { quoted };
    }
    Err(fault)
}

/// DashScope may call the message `error_message`.
fn with_plain_names(error: &Value) -> Value {
    let mut error = error.clone();
    if let Some(fields) = error.as_object_mut()
        && let Some(message) = fields.remove("error_message")
    {
        fields.entry("message").or_insert(message);
    }
    error
}
