//! What is Dify's own: its stream of events, and the codes of its errors.

use serde_json::{Value, json};

use super::problem::{ApplicationProblem, MISDESCRIBED};
use crate::client::provider::classify;
use crate::client::provider::fault::{Fault, FaultKind, RequestProblem};
use crate::domain::record::Reason;
use crate::settings::endpoint::Service;
use crate::text::excerpt::excerpt;

/// The application is not published, is no chat application, or has no model that works.
const CODES_OF_AN_UNUSABLE_APPLICATION: [&str; 4] =
    ["app_unavailable", "not_chat_app", "provider_not_initialize", "model_currently_not_support"];
const BAD_REQUEST: u16 = 400;
const LONGEST_QUOTATION: usize = 300;

pub fn response_mode(streams: bool) -> &'static str {
    if streams { "streaming" } else { "blocking" }
}

/// Dify sends most errors with the status 400, and tells them apart by `code`.
pub fn refusal(status: u16, body: &str) -> Fault {
    let fault = classify::refusal(Service::Generic, status, body);
    let error: Value = serde_json::from_str(body).unwrap_or_default();
    let code = error["code"].as_str().unwrap_or_default();
    let message = error["message"].as_str().unwrap_or_default();
    let quoted = || excerpt(message, LONGEST_QUOTATION);

    if code == "provider_quota_exceeded" {
        return Fault { kind: FaultKind::OutOfCredit, ..fault };
    }
    if CODES_OF_AN_UNUSABLE_APPLICATION.contains(&code) {
        return Fault { kind: MISDESCRIBED, ..fault };
    }
    if code == "invalid_param" && message.contains("blocking mode") {
        return ApplicationProblem::AnswersOnlyWhenStreamed.quoting(quoted(), MISDESCRIBED);
    }
    if code == "invalid_param" && message.contains("is required in input form") {
        return ApplicationProblem::NeedsInputs.quoting(quoted(), MISDESCRIBED);
    }
    // The model or a step of the workflow has failed. Dify says so alike for an outage and for a bad request.
    let has_failed_inside = code == "completion_request_error" || message.starts_with("Run failed");
    let is_about_the_case = matches!(fault.kind, FaultKind::Rejected(reason) if reason != Reason::CallFailed);
    if has_failed_inside && !is_about_the_case && fault.kind != FaultKind::OutOfCredit {
        return Fault { kind: FaultKind::Busy, ..fault };
    }
    fault
}

/// Joins a stream's events into the reply that a blocking call would have given.
pub fn join(stream: &str) -> Result<Value, Fault> {
    let mut answer = String::new();
    let mut conversation = Value::Null;
    let mut metadata = None;
    for data in stream.lines().filter_map(|line| line.strip_prefix("data:")).map(str::trim) {
        // A gateway may add these.
        if data.is_empty() || data == "[DONE]" {
            continue;
        }
        let Ok(mut event) = serde_json::from_str::<Value>(data) else {
            return Err(Fault::new(FaultKind::Interrupted, RequestProblem::StreamEndedEarly));
        };
        check_event(&event)?;
        if event["conversation_id"].is_string() {
            conversation = event["conversation_id"].clone();
        }
        let text = event["answer"].as_str().unwrap_or_default();
        match event["event"].as_str() {
            Some("message" | "agent_message") => answer.push_str(text),
            // Moderation has withdrawn what was sent so far.
            Some("message_replace") => text.clone_into(&mut answer),
            Some("message_end") => metadata = Some(event["metadata"].take()),
            _ => {}
        }
    }
    // Without its last event, half an answer would be graded as the whole.
    let Some(metadata) = metadata else {
        return Err(Fault::new(FaultKind::Interrupted, RequestProblem::StreamEndedEarly));
    };
    Ok(json!({"answer": answer, "conversation_id": conversation, "metadata": metadata}))
}

/// Refuses an event, or a blocking reply, after which there is no whole answer.
pub fn check_event(event: &Value) -> Result<(), Fault> {
    match event["event"].as_str() {
        Some("error") => {
            let status = event["status"].as_u64().and_then(|status| u16::try_from(status).ok());
            Err(refusal(status.unwrap_or(BAD_REQUEST), &event.to_string()))
        }
        Some("workflow_finished") if event["data"]["status"] == "failed" => {
            let error = json!({"code": "completion_request_error", "message": event["data"]["error"]});
            Err(refusal(BAD_REQUEST, &error.to_string()))
        }
        Some("workflow_paused") => {
            Err(ApplicationProblem::WaitsForAPerson.into_fault(FaultKind::Rejected(Reason::CallFailed)))
        }
        _ => Ok(()),
    }
}
