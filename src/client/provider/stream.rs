//! Joins server-sent events into the completion that an unstreamed call would have given.

use serde_json::{Value, json};

use super::classify;
use super::completion::{content_of, is_real_error, logprob_tokens, reasoning_of};
use super::fault::{Fault, FaultKind, RequestProblem};
use crate::settings::endpoint::Service;

const FASTGPT_STEPS_EVENT: &str = "flowResponses";

pub fn is_stream(body: &str) -> bool {
    let body = body.trim_start();
    ["data:", "event:", "id:", ":"].iter().any(|start| body.starts_with(start))
}

/// Whether the bytes that have come so far end in a stream's last event.
pub fn has_ended(bytes: &[u8]) -> bool {
    let bytes = bytes.trim_ascii_end();
    bytes.ends_with(b"\ndata: [DONE]") || bytes.ends_with(b"\ndata:[DONE]")
}

/// An error in the stream becomes a completion that holds only that error.
pub fn join(service: Service, body: &str) -> Result<String, Fault> {
    let mut joined = JoinedChunks::default();
    let mut is_done = false;
    let mut event = "";
    for line in body.lines() {
        let Some((field, data)) = line.split_once(':') else { continue };
        let data = data.trim();
        if field == "event" {
            event = data;
        } else if field == "error" || (field == "data" && event == "error") {
            return completion_with_error(service, data);
        }
        if field != "data" || data.is_empty() {
            continue;
        }
        if data == "[DONE]" {
            is_done = true;
            break;
        }
        let chunk: Value = serde_json::from_str(data).map_err(|_| classify::garbled(data))?;
        if is_real_error(&chunk["error"]) || is_real_error(&chunk["choices"][0]["error"]) {
            return Ok(data.to_owned());
        }
        if chunk["object"] == "error" {
            return completion_with_error(service, data);
        }
        if chunk["choices"][0].is_null()
            && let Some(error) = classify::coded_error_in(&chunk)
        {
            return Ok(json!({"error": error}).to_string());
        }
        if event == FASTGPT_STEPS_EVENT {
            joined.fastgpt_steps = chunk;
        } else {
            joined.add(&chunk);
        }
    }
    // Either sign of an end will do. With neither, half an answer would be graded as the whole.
    let is_whole = !joined.finish_reason.is_null() || (is_done && joined.has_text());
    if !is_whole {
        return Err(Fault::new(FaultKind::Interrupted, RequestProblem::StreamEndedEarly));
    }
    Ok(joined.into_completion().to_string())
}

fn completion_with_error(service: Service, data: &str) -> Result<String, Fault> {
    let parsed: Value = serde_json::from_str(data).unwrap_or_default();
    let error = parsed.get("error").unwrap_or(&parsed);
    if !is_real_error(error) {
        return Err(classify::broken_stream(service, data));
    }
    Ok(json!({"error": error}).to_string())
}

#[derive(Default)]
struct JoinedChunks {
    content: Option<String>,
    reasoning: String,
    logprob_tokens: Vec<Value>,
    finish_reason: Value,
    usage: Value,
    model: Value,
    /// This and the next hold the passages that an application has retrieved.
    ragflow_reference: Value,
    fastgpt_steps: Value,
}

impl JoinedChunks {
    fn add(&mut self, chunk: &Value) {
        let choice = &chunk["choices"][0];
        self.logprob_tokens.extend_from_slice(logprob_tokens(choice));
        if let Some(part) = content_of(&choice["delta"]) {
            self.content.get_or_insert_default().push_str(&part);
        }
        if let Some(part) = reasoning_of(&choice["delta"]) {
            self.reasoning.push_str(&part);
        }
        keep_latest(&mut self.finish_reason, &choice["finish_reason"]);
        keep_latest(&mut self.usage, &chunk["usage"]);
        keep_latest(&mut self.model, &chunk["model"]);
        keep_latest(&mut self.ragflow_reference, &choice["delta"]["reference"]);
    }

    fn has_text(&self) -> bool {
        self.content.is_some() || !self.reasoning.is_empty()
    }

    fn into_completion(self) -> Value {
        let choice = json!({
            "message": {"content": self.content, "reasoning_content": self.reasoning, "reference": self.ragflow_reference},
            "finish_reason": self.finish_reason,
            "logprobs": {"content": self.logprob_tokens},
        });
        json!({"model": self.model, "usage": self.usage, "choices": [choice], "responseData": self.fastgpt_steps})
    }
}

fn keep_latest(kept: &mut Value, new: &Value) {
    if !new.is_null() && *new != "" {
        *kept = new.clone();
    }
}
