//! Reads completions as servers really send them: fields missing, added or of another type.

use serde_json::{Value, json};

use super::fault::{Fault, FaultKind, RequestProblem, ServerWords};
use super::passages::Passages;
use super::{classify, signals};
use crate::domain::chat::{Digit, Reply, Usage};
use crate::domain::record::Reason;
use crate::settings::endpoint::Service;
use crate::text::shared_name::SharedName;

/// No real call is this large, and sums of such counts would overflow.
const MOST_TOKENS: f64 = 1e9;
/// This much of the text before a digit is kept with it.
const BYTES_BEFORE_A_DIGIT: usize = 64;
const START_OF_RAGFLOWS_ERROR: &str = "**ERROR**:";

pub fn read(service: Service, completion: &Value) -> Result<Reply, Fault> {
    let choice = &completion["choices"][0];
    for error in [&completion["error"], &choice["error"], &completion[0]["error"]] {
        if is_real_error(error) {
            return Err(classify::error_in_a_reply(service, error));
        }
    }
    let usage = read_usage(&completion["usage"]);
    let finish_reason = choice["finish_reason"].as_str();
    if let Some(reason) = finish_reason
        && let Some(kind) = fault_behind(reason)
    {
        let mut fault = Fault::new(kind, RequestProblem::BadFinishReason { quoted: ServerWords(reason.to_owned()) });
        fault.usage = usage;
        return Err(fault);
    }
    let message = &choice["message"];
    if !message.is_object() {
        return Err(classify::without_a_message(service, completion));
    }
    let content = content_of(message);
    check_for_ragflows_error(content.as_deref().unwrap_or_default())?;
    Ok(Reply {
        content,
        reasoning: reasoning_of(message).filter(|reasoning| !reasoning.is_empty()),
        finish_reason: finish_reason.map(SharedName::from),
        usage,
        served_by: completion["model"].as_str().map(SharedName::from),
        digits: read_digits(logprob_tokens(choice)).into(),
        passages: Passages::in_a_completion(completion).into_texts(),
        ..Reply::default()
    })
}

/// RAGFlow puts the error of its model where the answer belongs, in a reply that looks successful.
pub fn check_for_ragflows_error(answer: &str) -> Result<(), Fault> {
    if answer.starts_with(START_OF_RAGFLOWS_ERROR) {
        return Err(classify::error_in_a_reply(Service::Generic, &json!({"message": answer})));
    }
    Ok(())
}

fn fault_behind(finish_reason: &str) -> Option<FaultKind> {
    let finish_reason = finish_reason.to_lowercase();
    let without_detail = finish_reason.split(':').next().unwrap_or_default();
    if signals::FILTERED_FINISH_REASONS.contains(&without_detail) {
        return Some(FaultKind::Rejected(Reason::Filtered));
    }
    if signals::FAILED_FINISH_REASONS.contains(&without_detail) { Some(FaultKind::Busy) } else { None }
}

/// Some servers send `"error": null`, `{}` or `""` with every good reply.
pub fn is_real_error(error: &Value) -> bool {
    let is_filled = |value: &Value| match value {
        Value::String(text) => !text.is_empty(),
        other => other.as_u64().is_some_and(|number| number > 0),
    };
    match error {
        Value::Object(fields) => fields.values().any(is_filled),
        other => is_filled(other),
    }
}

/// A refusal in the model's own words is its answer.
pub fn content_of(message: &Value) -> Option<String> {
    text_of(&message["content"]).or_else(|| text_of(&message["refusal"]))
}

pub fn reasoning_of(message: &Value) -> Option<String> {
    text_of(&message["reasoning_content"]).or_else(|| text_of(&message["reasoning"]))
}

pub fn text_of(field: &Value) -> Option<String> {
    match field {
        Value::String(text) => Some(text.clone()),
        Value::Array(parts) => Some(parts.iter().filter_map(text_of_a_part).collect()),
        _ => None,
    }
}

/// FastGPT wraps the text of a part once more.
fn text_of_a_part(part: &Value) -> Option<&str> {
    part["text"].as_str().or(part["text"]["content"].as_str())
}

pub fn read_usage(usage: &Value) -> Option<Usage> {
    let prompt_tokens = token_count(usage, &["prompt_tokens", "input_tokens"])?;
    if prompt_tokens == 0 {
        return None;
    }
    let written = token_count(usage, &["completion_tokens", "output_tokens"])?;
    // Some providers count thinking in the total only, and bill it.
    let total = token_count(usage, &["total_tokens"]).unwrap_or_default();
    let beyond_prompt = total.saturating_sub(prompt_tokens);
    Some(Usage { prompt_tokens, completion_tokens: written.max(beyond_prompt) })
}

/// The first of `names` that holds a number decides.
fn token_count(usage: &Value, names: &[&str]) -> Option<u64> {
    let count = names.iter().find_map(|name| usage[name].as_f64())?;
    if (0.0..MOST_TOKENS).contains(&count) { Some(count as u64) } else { None }
}

pub fn logprob_tokens(choice: &Value) -> &[Value] {
    elements(&choice["logprobs"]["content"])
}

fn elements(array: &Value) -> &[Value] {
    array.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn read_digits(tokens: &[Value]) -> Vec<Digit> {
    let mut digits = Vec::new();
    let mut text_so_far = Vec::<u8>::new();
    for token in tokens {
        if let Some(chosen) = as_digit(token) {
            let before = &text_so_far[text_so_far.len().saturating_sub(BYTES_BEFORE_A_DIGIT)..];
            digits.push(Digit {
                before: String::from_utf8_lossy(before).into_owned(),
                chosen,
                probabilities: elements(&token["top_logprobs"]).iter().filter_map(digit_with_probability).collect(),
            });
        }
        // A Chinese character can be spread over several tokens, whose texts alone are then meaningless.
        match token["bytes"].as_array() {
            Some(bytes) => text_so_far.extend(bytes.iter().filter_map(|byte| u8::try_from(byte.as_u64()?).ok())),
            None => text_so_far.extend(token["token"].as_str().unwrap_or_default().bytes()),
        }
    }
    digits
}

/// A token can hold JSON's punctuation beside its digit.
fn as_digit(token: &Value) -> Option<u8> {
    let bare = token["token"].as_str()?.trim_matches([' ', '"', ':', ',', '}', '\n']);
    match bare.as_bytes() {
        [digit] if digit.is_ascii_digit() => Some(digit - b'0'),
        _ => None,
    }
}

fn digit_with_probability(token: &Value) -> Option<(u8, f64)> {
    let digit = as_digit(token)?;
    let logprob = token["logprob"].as_f64()?;
    Some((digit, logprob.min(0.0).exp()))
}
