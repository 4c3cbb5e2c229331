//! Sorts a provider's refusal by its status and its body together, since neither alone can be trusted.

use std::time::{Duration, SystemTime};

use http::HeaderMap;
use serde_json::Value;

use super::{Fault, FaultKind, Setting};
use crate::domain::record::Reason;
use crate::settings::config::Service;
use crate::text::excerpt::excerpt;

const FILTERED: &[&str] = &[
    "content_filter",
    "data_inspection_failed",
    "datainspectionfailed",
    "content exists risk",
    "invalid_prompt",
    "content_policy_violation",
    "responsibleaipolicyviolation",
];
const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context size",
    "context window",
    "exceeded model token limit",
    "range of input length",
    "prompt is too long",
    "input is too long",
    "maximum model length",
    "max_tokens must be at least 1",
    "max_new_tokens` must be",
    "max_seq_len",
    "exceeds the maximum number of tokens",
];
const OUT_OF_CREDIT: &[&str] = &[
    "arrearage",
    "exceeded_current_quota_error",
    "insufficient balance",
    "insufficient_balance",
    "insufficient_user_quota",
    "billing_hard_limit",
    "credit balance",
    "余额不足",
    "欠费",
];
const BAD_KEY: &[&str] =
    &["invalid_api_key", "api key not valid", "incorrect api key", "invalid api key", "api_key_invalid"];
const NO_SUCH_MODEL: &[&str] = &[
    "model_not_found",
    "model not exist",
    "model not found",
    "invalid model",
    "not a valid model",
    "unknown model",
    "no such model",
    "deploymentnotfound",
    "模型不存在",
];
const FORMAT: &[&str] =
    &["response_format", "json_schema", "json_object", "json schema", "json mode", "structured output", "grammar"];
const PARAMETERS: &[&str] =
    &["max_tokens", "max_completion_tokens", "temperature", "top_p", "enable_thinking", "stream mode", "seed"];
const UNKNOWN_PARAMETER: &[&str] =
    &["unsupported_parameter", "unknown_parameter", "unrecognized request argument", "extra_forbidden"];

pub fn refusal(service: Service, status: u16, body: &str) -> Fault {
    let parsed: Value = serde_json::from_str(body).unwrap_or_default();
    // Gemini wraps its error in an array, and vLLM's older ones are not wrapped at all.
    let outer = parsed.get(0).unwrap_or(&parsed);
    let error = outer.get("error").unwrap_or(outer);
    let code = error["code"].as_str().map_or_else(|| error["code"].to_string(), str::to_owned);
    let message = error["message"].as_str().or(error.as_str()).or(error["detail"].as_str()).unwrap_or(body);
    // Only the fields that describe the error: some servers echo the whole request beside them.
    let words = format!("{code} {} {} {}", error["type"], error["param"], excerpt(message, 600)).to_lowercase();
    let message = format!("HTTP {status}: {}", excerpt(message, 300));
    Fault { status: Some(status), ..Fault::new(kind(service, status, &code, &words), message) }
}

fn kind(service: Service, status: u16, code: &str, words: &str) -> FaultKind {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    // DashScope gives OpenAI's code for no credit to a mere token throttle.
    let is_dashscope = service == Service::Dashscope || says(&["aliyun", "alibabacloud", "allocated quota"]);
    let names_a_missing_model = words.contains("model") && says(&["does not exist", "not found"]);
    // The numeric codes are Zhipu's.
    match (status, code) {
        (402, _) | (_, "1113") => FaultKind::OutOfCredit,
        _ if says(OUT_OF_CREDIT) || (says(&["insufficient_quota"]) && !is_dashscope) => FaultKind::OutOfCredit,
        (429, _) if says(&["request too large"]) => FaultKind::Rejected(Reason::TooLong),
        (429, _) | (_, "1302" | "1303" | "1305") => FaultKind::Throttled,
        (401, _) => FaultKind::Misconfigured(Setting::Key),
        (407, _) => FaultKind::Misconfigured(Setting::Proxy),
        (_, "1301") => FaultKind::Rejected(Reason::Filtered),
        _ if says(FILTERED) => FaultKind::Rejected(Reason::Filtered),
        (403, _) if service == Service::Openrouter || says(&["moderation", "flagged"]) => {
            FaultKind::Rejected(Reason::Filtered)
        }
        (413, _) | (_, "1261") => FaultKind::Rejected(Reason::TooLong),
        _ if says(TOO_LONG) => FaultKind::Rejected(Reason::TooLong),
        _ if says(BAD_KEY) => FaultKind::Misconfigured(Setting::Key),
        _ if says(&["stream_options"]) => FaultKind::StreamOptionsRefused,
        _ if says(FORMAT) => FaultKind::FormatRefused,
        (_, "1211") => FaultKind::Misconfigured(Setting::ModelName),
        _ if says(NO_SUCH_MODEL) || (status < 500 && names_a_missing_model) => {
            FaultKind::Misconfigured(Setting::ModelName)
        }
        (403, _) => FaultKind::Misconfigured(Setting::Key),
        (300..=399 | 404 | 405 | 410 | 501, _) => FaultKind::Misconfigured(Setting::Address),
        (200, _) if says(&["rate_limit", "rate limit", "throttling", "insufficient_quota"]) => FaultKind::Throttled,
        (200 | 408 | 409 | 425 | 500.., _) => FaultKind::Busy,
        _ if says(PARAMETERS) || says(UNKNOWN_PARAMETER) => FaultKind::Misconfigured(Setting::Parameter),
        _ => FaultKind::Rejected(Reason::CallFailed),
    }
}

pub fn garbled(body: &str) -> Fault {
    match body.trim() {
        "" => Fault::new(FaultKind::Interrupted, "the reply is blank"),
        body if body.starts_with('{') && OUT_OF_CREDIT.iter().any(|words| body.contains(words)) => {
            Fault::new(FaultKind::OutOfCredit, excerpt(body, 300))
        }
        body => Fault::new(FaultKind::Garbled, format!("the reply is not a chat completion: {}", excerpt(body, 120))),
    }
}

/// How long the server asks us to wait, in any of the forms that are in use.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |seconds: f64| (seconds >= 0.0).then(|| Duration::from_secs_f64(seconds.min(1e8)));
    let until = |date: &str| {
        // By the server's own clock where it gives one, since ours may be off.
        let now = header("date").and_then(|now| httpdate::parse_http_date(now).ok()).unwrap_or_else(SystemTime::now);
        Some(httpdate::parse_http_date(date).ok()?.duration_since(now).unwrap_or_default())
    };
    let reset = |what: &str| {
        header(&format!("x-ratelimit-remaining-{what}")).filter(|&left| left == "0")?;
        let span: jiff::SignedDuration = header(&format!("x-ratelimit-reset-{what}"))?.parse().ok()?;
        seconds(span.as_secs_f64())
    };
    header("retry-after-ms")
        .and_then(|millis| seconds(millis.parse::<f64>().ok()? / 1000.0))
        .or_else(|| header("retry-after").and_then(|it| it.parse().map_or_else(|_| until(it), seconds)))
        .or_else(|| reset("requests").max(reset("tokens")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::FaultKind::*;
    use super::*;

    #[test]
    fn each_providers_errors_get_the_right_action() {
        let (generic, filtered, too_long) = (Service::Generic, Rejected(Reason::Filtered), Rejected(Reason::TooLong));
        for (service, status, error, expected) in [
            (Service::Openai, 429, json!({"code": "insufficient_quota"}), OutOfCredit),
            (Service::Dashscope, 429, json!({"code": "insufficient_quota"}), Throttled),
            (Service::Dashscope, 429, json!({"code": "Throttling.AllocationQuota"}), Throttled),
            (Service::Dashscope, 400, json!({"code": "Arrearage"}), OutOfCredit),
            (generic, 429, json!({"code": "1113"}), OutOfCredit),
            (generic, 429, json!({"code": "1302"}), Throttled),
            (generic, 402, json!({"code": 402}), OutOfCredit),
            (generic, 429, json!({"type": "exceeded_current_quota_error"}), OutOfCredit),
            (generic, 429, json!({"type": "engine_overloaded_error"}), Throttled),
            (generic, 500, json!({"code": 500, "type": "exceed_context_size_error"}), too_long),
            (generic, 400, json!({"message": "maximum context length is 4096; lower max_tokens"}), too_long),
            (generic, 400, json!({"code": "content_filter"}), filtered),
            (generic, 400, json!({"code": "data_inspection_failed"}), filtered),
            (generic, 400, json!({"code": "1301"}), filtered),
            (generic, 400, json!({"message": "Content Exists Risk"}), filtered),
            (Service::Openrouter, 403, json!({"code": 403}), filtered),
            (generic, 403, json!({"code": 403}), Misconfigured(Setting::Key)),
            (generic, 404, json!({"message": "The model `x` does not exist."}), Misconfigured(Setting::ModelName)),
            (generic, 404, json!("Not Found"), Misconfigured(Setting::Address)),
            (generic, 400, json!({"message": "This response_format type is unavailable"}), FormatRefused),
            (generic, 400, json!({"param": "max_tokens"}), Misconfigured(Setting::Parameter)),
            (generic, 422, json!({"message": "bad"}), Rejected(Reason::CallFailed)),
            (generic, 408, json!({}), Busy),
            (generic, 503, json!({"message": "Loading model"}), Busy),
        ] {
            for body in [json!({"error": error}), json!([{"error": error}])] {
                assert_eq!(refusal(service, status, &body.to_string()).kind, expected, "{status} {body}");
            }
        }
        assert_eq!(refusal(generic, 502, "<html>Bad Gateway</html>").kind, Busy);
    }

    #[test]
    fn a_wait_is_read_in_every_form() {
        let date = ("date", "Sun, 06 Nov 1994 08:49:37 GMT");
        for (headers, millis) in [
            (vec![("retry-after", "2")], Some(2000)),
            (vec![("retry-after", "0.25")], Some(250)),
            (vec![("retry-after", "9"), ("retry-after-ms", "120")], Some(120)),
            (vec![("retry-after", "Sun, 06 Nov 1994 08:49:40 GMT"), date], Some(3000)),
            (vec![("x-ratelimit-remaining-tokens", "0"), ("x-ratelimit-reset-tokens", "1m0.5s")], Some(60_500)),
            (vec![("x-ratelimit-remaining-tokens", "7"), ("x-ratelimit-reset-tokens", "6m0s")], None),
            (vec![("retry-after", "-1")], None),
            (vec![("retry-after", "NaN")], None),
        ] {
            let map = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
            assert_eq!(retry_after(&map).map(|wait| wait.as_millis()), millis, "{headers:?}");
        }
    }
}
