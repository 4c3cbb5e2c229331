//! Reads completions as servers really send them: fields missing, added or of another type.

use serde_json::{Value, json};

use super::{Fault, FaultKind, classify};
use crate::domain::chat::{Digit, Reply, Usage};
use crate::domain::record::Reason;
use crate::settings::config::Service;

/// No real call is this large, and sums of such counts would overflow.
const MOST_TOKENS: f64 = 1e9;

pub fn reply(service: Service, completion: &Value) -> Result<Reply, Fault> {
    let choice = &completion["choices"][0];
    if let Some(error) =
        [&completion["error"], &choice["error"], &completion[0]["error"]].into_iter().find(|it| is_set(it))
    {
        let status = error["code"].as_u64().filter(|code| (400..600).contains(code)).unwrap_or(200);
        return Err(classify::refusal(service, status as u16, &json!({"error": error}).to_string()));
    }
    let finish_reason = choice["finish_reason"].as_str();
    let usage = usage(&completion["usage"]);
    let failed = match finish_reason.unwrap_or_default().to_lowercase().split(':').next().unwrap_or_default() {
        "content_filter" | "sensitive" | "safety" | "prohibited_content" => Some(FaultKind::Rejected(Reason::Filtered)),
        "network_error" | "error" | "insufficient_system_resource" | "abort" => Some(FaultKind::Busy),
        _ => None,
    };
    if let Some(kind) = failed {
        let message = format!("the reply ended with the finish reason {}", finish_reason.unwrap_or_default());
        return Err(Fault { usage, ..Fault::new(kind, message) });
    }
    let message = &choice["message"];
    if !message.is_object() {
        return Err(classify::garbled(&completion.to_string()));
    }
    Ok(Reply {
        // A refusal in the model's own words is its answer.
        content: text(&message["content"]).or_else(|| text(&message["refusal"])),
        reasoning: text(&message["reasoning_content"])
            .or_else(|| text(&message["reasoning"]))
            .filter(|it| !it.is_empty()),
        finish_reason: finish_reason.map(str::to_owned),
        usage,
        served_by: completion["model"].as_str().map(str::to_owned),
        digits: digits(&choice["logprobs"]["content"]).into(),
    })
}

fn digits(tokens: &Value) -> Vec<Digit> {
    let digit = |token: &Value| match token["token"].as_str()?.trim_matches([' ', '"', ':', ',', '}', '\n']).as_bytes()
    {
        [digit @ b'0'..=b'9'] => Some(digit - b'0'),
        _ => None,
    };
    let (mut digits, mut text) = (Vec::new(), Vec::<u8>::new());
    for token in tokens.as_array().into_iter().flatten() {
        let weighed = |it: &Value| Some((digit(it)?, it["logprob"].as_f64()?.min(0.0).exp()));
        digits.extend(digit(token).map(|chosen| Digit {
            before: String::from_utf8_lossy(&text[text.len().saturating_sub(64)..]).into_owned(),
            chosen,
            probabilities: token["top_logprobs"].as_array().into_iter().flatten().filter_map(weighed).collect(),
        }));
        // A Chinese character can be spread over several tokens, whose texts alone are then meaningless.
        match token["bytes"].as_array() {
            Some(bytes) => text.extend(bytes.iter().filter_map(|byte| u8::try_from(byte.as_u64()?).ok())),
            None => text.extend(token["token"].as_str().unwrap_or_default().bytes()),
        }
    }
    digits
}

/// Some servers send `"error": null`, `{}` or `""` with every good reply.
fn is_set(error: &Value) -> bool {
    let is_filled = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty()) || value.as_u64() > Some(0);
    error.as_object().map_or_else(|| is_filled(error), |fields| fields.values().any(is_filled))
}

fn text(content: &Value) -> Option<String> {
    match content {
        Value::String(text) => Some(text.clone()),
        Value::Array(parts) => Some(parts.iter().filter_map(|part| part["text"].as_str()).collect()),
        _ => None,
    }
}

fn usage(usage: &Value) -> Option<Usage> {
    let count = |names: [&str; 2]| {
        names
            .iter()
            .find_map(|name| usage[name].as_f64())
            .filter(|count| (0.0..MOST_TOKENS).contains(count))
            .map(|it| it as u64)
    };
    let prompt_tokens = count(["prompt_tokens", "input_tokens"]).filter(|&count| count > 0)?;
    let written = count(["completion_tokens", "output_tokens"])?;
    // Some providers count thinking in the total only, and bill it.
    let beyond_prompt = count(["total_tokens"; 2]).unwrap_or_default().saturating_sub(prompt_tokens);
    Some(Usage { prompt_tokens, completion_tokens: written.max(beyond_prompt) })
}

pub fn is_stream(body: &str) -> bool {
    ["data:", "event:", "id:", ":"].iter().any(|start| body.trim_start().starts_with(start))
}

/// Joins server-sent events into the completion that an unstreamed call would have given.
pub fn join_stream(body: &str) -> Result<String, Fault> {
    let (mut content, mut reasoning) = (None::<String>, String::new());
    let (mut finish_reason, mut usage, mut model) = (Value::Null, Value::Null, Value::Null);
    let (mut is_done, mut tokens) = (false, Vec::new());
    let mut event = "";
    for (field, data) in body.lines().filter_map(|line| line.split_once(':')).map(|(field, data)| (field, data.trim()))
    {
        if field == "event" {
            event = data;
        } else if field == "error" || (field == "data" && event == "error") {
            return Ok(as_error(data));
        }
        if field != "data" || data.is_empty() {
            continue;
        }
        if data == "[DONE]" {
            is_done = true;
            break;
        }
        let chunk: Value = serde_json::from_str(data).map_err(|_| classify::garbled(data))?;
        let choice = &chunk["choices"][0];
        if is_set(&chunk["error"]) || is_set(&choice["error"]) {
            return Ok(data.to_owned());
        }
        if chunk["object"] == "error" {
            return Ok(as_error(data));
        }
        tokens.extend(choice["logprobs"]["content"].as_array().into_iter().flatten().cloned());
        let delta = &choice["delta"];
        if let Some(part) = text(&delta["content"]).or_else(|| text(&delta["refusal"])) {
            content.get_or_insert_default().push_str(&part);
        }
        reasoning.extend(text(&delta["reasoning_content"]).or_else(|| text(&delta["reasoning"])));
        let latest = [
            (&mut finish_reason, &choice["finish_reason"]),
            (&mut usage, &chunk["usage"]),
            (&mut model, &chunk["model"]),
        ];
        for (kept, new) in latest.into_iter().filter(|(_, new)| !new.is_null() && **new != "") {
            *kept = new.clone();
        }
    }
    // Either sign of an end will do. With neither, half an answer would be graded as the whole.
    if finish_reason.is_null() && (!is_done || (content.is_none() && reasoning.is_empty())) {
        return Err(Fault::new(FaultKind::Interrupted, "the stream ended before the reply did"));
    }
    let message = json!({"content": content, "reasoning_content": reasoning});
    let choice = json!({"message": message, "finish_reason": finish_reason, "logprobs": {"content": tokens}});
    Ok(json!({"model": model, "usage": usage, "choices": [choice]}).to_string())
}

fn as_error(data: &str) -> String {
    let error: Value = serde_json::from_str(data).unwrap_or_default();
    let error = error.get("error").unwrap_or(&error);
    json!({"error": if is_set(error) { error.clone() } else { json!(format!("the stream broke off: {data}")) }})
        .to_string()
}

/// A reply cut in the middle of an emoji ends in half a surrogate pair, which serde_json refuses.
pub fn without_lone_surrogates(mut body: String) -> String {
    let unit = |body: &str, at: usize| u16::from_str_radix(body.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut at = 0;
    while let Some(offset) = body.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        match unit(&body, at) {
            Some(0xd800..0xdc00) if matches!(unit(&body, at + 6), Some(0xdc00..0xe000)) => at += 6,
            Some(0xd800..0xe000) => body.replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
        at += 2;
    }
    body
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(body: &str) -> Result<Reply, Fault> {
        let body = without_lone_surrogates(body.to_owned());
        let body = if is_stream(&body) { join_stream(&body)? } else { body };
        reply(Service::Generic, &serde_json::from_str(&body).unwrap())
    }

    #[test]
    fn odd_but_good_replies_are_read() {
        for (body, content) in [
            (r#"{"choices":[{"finish_reason":"eos","message":{"content":"肺炎"}}],"service_tier":"x"}"#, "肺炎"),
            (
                r#"{"error":null,"choices":[{"finish_reason":"","message":{"content":[{"text":"肺"},{"text":"炎"}]}}]}"#,
                "肺炎",
            ),
            (
                r#"{"choices":[{"message":{"content":"\ud83d\ude00 \\ud83d \ud83d"}}],"usage":{"prompt_tokens":"x"}}"#,
                "😀 \\ud83d \u{fffd}",
            ),
            (
                ": wait\n\ndata: {\"choices\":[{\"delta\":{\"content\":\"肺\"}}]}\n\ndata:{\"choices\":[{\"delta\":{\"content\":\"炎\"}}]}\n\ndata: [DONE]",
                "肺炎",
            ),
        ] {
            assert_eq!(read(body).unwrap().raw(), content);
        }
    }

    #[test]
    fn a_200_is_not_always_a_success() {
        for (body, kind) in [
            (r#"{"error":{"code":503,"message":"later"}}"#, FaultKind::Busy),
            (r#"{"error":{"code":429,"message":"later"}}"#, FaultKind::Throttled),
            (r#"{"choices":[]}"#, FaultKind::Garbled),
            (r#"{"choices":null,"base_resp":{"status_msg":"insufficient balance"}}"#, FaultKind::OutOfCredit),
            (
                "data: {\"choices\":[{\"delta\":{\"content\":\"肺\"}}]}\n\nerror: {\"code\":500}\n\ndata: [DONE]",
                FaultKind::Busy,
            ),
            (
                "data: {\"choices\":[{\"delta\":{\"content\":\"肺\"}}]}\n\nevent: error\ndata: died\n\ndata: [DONE]",
                FaultKind::Busy,
            ),
            (
                "data: {\"choices\":[{\"delta\":{\"content\":\"肺\"}}]}\n\ndata: {\"object\":\"error\"}\n\ndata: [DONE]",
                FaultKind::Busy,
            ),
            (r#"{"choices":[{"finish_reason":"network_error","message":{"content":"肺"}}]}"#, FaultKind::Busy),
            (
                r#"{"choices":[{"finish_reason":"sensitive","message":{"content":"肺"}}]}"#,
                FaultKind::Rejected(Reason::Filtered),
            ),
            ("data: {\"choices\":[{\"delta\":{\"content\":\"肺\"}}]}\n\n", FaultKind::Interrupted),
            (
                "data: {\"choices\":[{\"delta\":{\"content\":\"肺\"}}]}\n\ndata: {\"error\":{\"message\":\"x\"}}\n\ndata: [DONE]",
                FaultKind::Busy,
            ),
        ] {
            assert_eq!(read(body).unwrap_err().kind, kind, "{body}");
        }
    }
}
