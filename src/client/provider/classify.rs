//! Sorts a provider's refusal by its status and its body together, since neither alone can be trusted.

use serde_json::Value;

use super::fault::{Fault, FaultKind, Misconfiguration, RequestProblem};
use crate::domain::notice::Verbatim;
use crate::domain::record::Reason;
use crate::settings::endpoint::Service;
use crate::text::excerpt::excerpt;

/// The status of an error that came in the body of a reply which looked successful.
pub const STATUS_OK: u16 = 200;

// These are the lengths, in characters, of the parts of an error that are searched and shown.
const SEARCHED_OF_A_MESSAGE: usize = 600;
const SHOWN_OF_A_MESSAGE: usize = 300;
const SHOWN_OF_A_GARBLED_REPLY: usize = 120;
/// In the message about a broken stream, our own words take up this much of the length.
const BEFORE_A_STREAMS_LAST_WORDS: usize = 22;

const ZHIPU_OUT_OF_CREDIT: &str = "1113";
const ZHIPU_NO_SUCH_MODEL: &str = "1211";
const ZHIPU_TOO_LONG: &str = "1261";
const ZHIPU_FILTERED: &str = "1301";
const ZHIPU_THROTTLED: &[&str] = &["1302", "1303", "1305"];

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
const THROTTLED: &[&str] = &["rate_limit", "rate limit", "throttling", "insufficient_quota"];
const SIGNS_OF_DASHSCOPE: &[&str] = &["aliyun", "alibabacloud", "allocated quota"];

pub fn refusal(service: Service, status: u16, body: &str) -> Fault {
    let parsed: Value = serde_json::from_str(body).unwrap_or_default();
    // Gemini wraps its error in an array, and vLLM's older ones are not wrapped at all.
    let outer = parsed.get(0).unwrap_or(&parsed);
    let error = outer.get("error").unwrap_or(outer);
    let code = match &error["code"] {
        Value::String(code) => code.clone(),
        other => other.to_string(),
    };
    let message = error["message"].as_str().or(error.as_str()).or(error["detail"].as_str()).unwrap_or(body);
    // Only the fields that describe the error are searched: some servers echo the whole request beside them.
    let description =
        format!("{code} {} {} {}", error["type"], error["param"], excerpt(message, SEARCHED_OF_A_MESSAGE));
    let kind = kind_of(service, status, &code, &description);
    let problem = RequestProblem::ErrorStatus { status, quoted: Verbatim(excerpt(message, SHOWN_OF_A_MESSAGE)) };
    Fault { status: Some(status), ..Fault::new(kind, problem) }
}

/// A stream has announced an error, and `data` has none of the usual shapes of one.
pub fn broken_stream(service: Service, data: &str) -> Fault {
    let description = excerpt(data, SEARCHED_OF_A_MESSAGE - BEFORE_A_STREAMS_LAST_WORDS);
    let kind = kind_of(service, STATUS_OK, "", &description);
    let problem = if data.is_empty() {
        RequestProblem::StreamBrokeOffWithoutAWord
    } else {
        let shown = excerpt(data, SHOWN_OF_A_MESSAGE - BEFORE_A_STREAMS_LAST_WORDS);
        RequestProblem::StreamBrokeOff { quoted: Verbatim(shown) }
    };
    Fault { status: Some(STATUS_OK), ..Fault::new(kind, problem) }
}

/// The status says success, but the body is no completion.
pub fn garbled(body: &str) -> Fault {
    let body = body.trim();
    if body.is_empty() {
        return Fault::new(FaultKind::Interrupted, RequestProblem::BlankReply);
    }
    if body.starts_with('{') && OUT_OF_CREDIT.iter().any(|phrase| body.contains(phrase)) {
        let quoted = Verbatim(excerpt(body, SHOWN_OF_A_MESSAGE));
        return Fault::new(FaultKind::OutOfCredit, RequestProblem::Quoted { quoted });
    }
    let quoted = Verbatim(excerpt(body, SHOWN_OF_A_GARBLED_REPLY));
    Fault::new(FaultKind::Garbled, RequestProblem::NotACompletion { quoted })
}

/// The first rule that fits decides.
fn kind_of(service: Service, status: u16, code: &str, description: &str) -> FaultKind {
    let description = description.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| description.contains(phrase));

    // DashScope gives OpenAI's code for no credit to a mere token throttle.
    let is_dashscope = service == Service::Dashscope || says(SIGNS_OF_DASHSCOPE);
    let has_no_quota = says(&["insufficient_quota"]) && !is_dashscope;
    if status == 402 || code == ZHIPU_OUT_OF_CREDIT || says(OUT_OF_CREDIT) || has_no_quota {
        return FaultKind::OutOfCredit;
    }
    if status == 429 && says(&["request too large"]) {
        return FaultKind::Rejected(Reason::TooLong);
    }
    if status == 429 || ZHIPU_THROTTLED.contains(&code) {
        return FaultKind::Throttled;
    }
    if status == 401 {
        return FaultKind::Misconfigured(Misconfiguration::Key);
    }
    if status == 407 {
        return FaultKind::Misconfigured(Misconfiguration::Proxy);
    }
    let is_moderated = status == 403 && (service == Service::Openrouter || says(&["moderation", "flagged"]));
    if code == ZHIPU_FILTERED || says(FILTERED) || is_moderated {
        return FaultKind::Rejected(Reason::Filtered);
    }
    if status == 413 || code == ZHIPU_TOO_LONG || says(TOO_LONG) {
        return FaultKind::Rejected(Reason::TooLong);
    }
    if says(BAD_KEY) {
        return FaultKind::Misconfigured(Misconfiguration::Key);
    }
    if says(&["stream_options"]) {
        return FaultKind::StreamOptionsRefused;
    }
    if says(FORMAT) {
        return FaultKind::FormatRefused;
    }
    let names_a_missing_model = status < 500 && says(&["model"]) && says(&["does not exist", "not found"]);
    if code == ZHIPU_NO_SUCH_MODEL || says(NO_SUCH_MODEL) || names_a_missing_model {
        return FaultKind::Misconfigured(Misconfiguration::ModelName);
    }
    match status {
        403 => FaultKind::Misconfigured(Misconfiguration::Key),
        300..=399 | 404 | 405 | 410 | 501 => FaultKind::Misconfigured(Misconfiguration::Address),
        STATUS_OK if says(THROTTLED) => FaultKind::Throttled,
        STATUS_OK | 408 | 409 | 425 | 500.. => FaultKind::Busy,
        _ if says(PARAMETERS) || says(UNKNOWN_PARAMETER) => FaultKind::Misconfigured(Misconfiguration::Parameter),
        _ => FaultKind::Rejected(Reason::CallFailed),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::FaultKind::*;
    use super::Misconfiguration::*;
    use super::Service::{Dashscope, Generic, Openai, Openrouter};
    use super::*;

    #[track_caller]
    fn check(service: Service, status: u16, error: Value, expected: FaultKind) {
        for body in [json!({"error": error}), json!([{"error": error}])] {
            assert_eq!(refusal(service, status, &body.to_string()).kind, expected, "{status} {body}");
        }
    }

    #[test]
    fn a_lack_of_credit_is_told_from_a_throttle() {
        check(Openai, 429, json!({"code": "insufficient_quota"}), OutOfCredit);
        check(Dashscope, 429, json!({"code": "insufficient_quota"}), Throttled);
        check(Dashscope, 429, json!({"code": "Throttling.AllocationQuota"}), Throttled);
        check(Dashscope, 400, json!({"code": "Arrearage"}), OutOfCredit);
        check(Generic, 429, json!({"code": "1113"}), OutOfCredit);
        check(Generic, 429, json!({"code": "1302"}), Throttled);
        check(Generic, 402, json!({"code": 402}), OutOfCredit);
        check(Generic, 429, json!({"type": "exceeded_current_quota_error"}), OutOfCredit);
        check(Generic, 429, json!({"type": "engine_overloaded_error"}), Throttled);
    }

    #[test]
    fn a_request_that_will_never_do_is_rejected() {
        let too_long = Rejected(Reason::TooLong);
        check(Generic, 500, json!({"code": 500, "type": "exceed_context_size_error"}), too_long);
        check(Generic, 400, json!({"message": "maximum context length is 4096; lower max_tokens"}), too_long);
        let filtered = Rejected(Reason::Filtered);
        check(Generic, 400, json!({"code": "content_filter"}), filtered);
        check(Generic, 400, json!({"code": "data_inspection_failed"}), filtered);
        check(Generic, 400, json!({"code": "1301"}), filtered);
        check(Generic, 400, json!({"message": "Content Exists Risk"}), filtered);
        check(Openrouter, 403, json!({"code": 403}), filtered);
        check(Generic, 422, json!({"message": "bad"}), Rejected(Reason::CallFailed));
    }

    #[test]
    fn the_setting_at_fault_is_found() {
        check(Generic, 403, json!({"code": 403}), Misconfigured(Key));
        check(Generic, 404, json!({"message": "The model `x` does not exist."}), Misconfigured(ModelName));
        check(Generic, 404, json!("Not Found"), Misconfigured(Address));
        check(Generic, 400, json!({"message": "This response_format type is unavailable"}), FormatRefused);
        check(Generic, 400, json!({"param": "max_tokens"}), Misconfigured(Parameter));
    }

    #[test]
    fn a_server_that_fails_for_now_is_busy() {
        check(Generic, 408, json!({}), Busy);
        check(Generic, 503, json!({"message": "Loading model"}), Busy);
        assert_eq!(refusal(Generic, 502, "<html>Bad Gateway</html>").kind, Busy);
    }
}
