//! Sorts a provider's refusal by its status and its body together, since neither alone can be trusted.

use std::ops::Range;

use serde_json::{Value, json};

use super::fault::{Fault, FaultKind, Misconfiguration, RequestProblem, ServerWords};
use super::signals::*;
use crate::domain::record::Reason;
use crate::settings::endpoint::Service;
use crate::text::excerpt::excerpt;

/// The status of an error that came in the body of a reply which looked successful.
const STATUS_OK: u16 = 200;

// These are the lengths, in characters, of the parts of an error that are searched and shown.
const SEARCHED_OF_A_MESSAGE: usize = 600;
const SHOWN_OF_A_MESSAGE: usize = 300;
const SHOWN_OF_A_GARBLED_REPLY: usize = 120;
/// In the message about a broken stream, our own words take up this much of the length.
const BEFORE_A_STREAMS_LAST_WORDS: usize = 22;

const ERROR_STATUSES: Range<u16> = 400..600;
/// Providers and gateways have these names for an error's code and its message. The first that is present counts.
const CODE_FIELDS: [&str; 3] = ["code", "error_code", "status_code"];
const MESSAGE_FIELDS: [&str; 5] = ["message", "detail", "msg", "error_msg", "status_msg"];

pub fn refusal(service: Service, status: u16, body: &str) -> Fault {
    let parsed: Value = serde_json::from_str(body).unwrap_or_default();
    // Gemini wraps its error in an array, and vLLM's older ones are not wrapped at all.
    let outer = parsed.get(0).unwrap_or(&parsed);
    let error = error_in(outer);
    let code = code_of(error);
    // An error without a message is shown whole, for the sake of its code.
    let message = message_of(error).or(message_of(outer)).unwrap_or(body);
    // Only the fields that describe the error are searched: some servers echo the whole request beside them.
    let description =
        format!("{code} {} {} {}", error["type"], error["param"], excerpt(message, SEARCHED_OF_A_MESSAGE));
    let kind = kind_of(service, status, &code, &description);
    let shown = excerpt(title_of_a_page(message).unwrap_or(message), SHOWN_OF_A_MESSAGE);
    let problem = RequestProblem::ErrorStatus { status, quoted: ServerWords(shown) };
    Fault { status: Some(status), ..Fault::new(kind, problem) }
}

/// A proxy's error is a whole web page.
fn title_of_a_page(message: &str) -> Option<&str> {
    let (_, from_the_title) = message.trim_start().strip_prefix('<')?.split_once("<title>")?;
    let (title, _) = from_the_title.split_once("</title>")?;
    if title.trim().is_empty() { None } else { Some(title.trim()) }
}

/// Spring and Fastify put only the status in words under `error`, and the message beside it.
fn error_in(body: &Value) -> &Value {
    match body.get("error") {
        Some(error) if error.is_object() || message_of(body).is_none() => error,
        _ => body.get("base_resp").unwrap_or(body),
    }
}

fn code_of(error: &Value) -> String {
    match CODE_FIELDS.iter().find_map(|field| error.get(field)) {
        Some(Value::String(code)) => code.clone(),
        Some(other) => other.to_string(),
        None => String::new(),
    }
}

fn message_of(error: &Value) -> Option<&str> {
    let in_fields = MESSAGE_FIELDS.iter().filter_map(|field| error[field].as_str());
    error.as_str().into_iter().chain(in_fields).find(|message| !message.trim().is_empty())
}

/// The status says success, but the body holds this `error`. Its code may be the status that was meant.
pub fn error_in_a_reply(service: Service, error: &Value) -> Fault {
    let meant_status = code_of(error).parse().ok().filter(|status| ERROR_STATUSES.contains(status));
    let mut fault = refusal(service, meant_status.unwrap_or(STATUS_OK), &json!({"error": error}).to_string());
    if meant_status.is_none() && fault.kind == FaultKind::Busy && error["type"] == "invalid_request_error" {
        fault.kind = FaultKind::Rejected(Reason::CallFailed);
    }
    fault
}

/// The status says success, and the body is JSON with neither a message nor an `error`. Some gateways refuse so.
pub fn without_a_message(service: Service, body: &Value) -> Fault {
    if let Some(error) = coded_error_in(body) {
        return error_in_a_reply(service, error);
    }
    let text = body.to_string();
    if message_of(error_in(body)).is_none() {
        return garbled(&text);
    }
    let mut fault = refusal(service, STATUS_OK, &text);
    if fault.kind == FaultKind::Busy {
        // Without a code, words that we do not know may come from something that is no model server at all.
        fault.kind = FaultKind::Garbled;
    }
    fault
}

/// An error that is not under `error`: a message, and beside it a code or a flag that does not stand for success.
pub fn coded_error_in(body: &Value) -> Option<&Value> {
    let error = error_in(body);
    let message = message_of(error)?.trim().to_lowercase();
    let code = code_of(error).to_lowercase();
    let has_no_code = code == "null" || code.chars().all(|character| character == '0');
    let says_success = SUCCESS.contains(&code.as_str()) || SUCCESS.contains(&message.as_str());
    let is_an_error = error["success"] == false || !(has_no_code || says_success);
    if is_an_error { Some(error) } else { None }
}

/// Whether a body says that it has failed in a way that no service uses for success, whatever else it holds.
pub fn is_marked_as_failed(body: &Value) -> bool {
    body["success"] == false || code_of(body).parse().is_ok_and(|code| ERROR_STATUSES.contains(&code))
}

/// A stream has announced an error, and `data` has none of the usual shapes of one.
pub fn broken_stream(service: Service, data: &str) -> Fault {
    let description = excerpt(data, SEARCHED_OF_A_MESSAGE - BEFORE_A_STREAMS_LAST_WORDS);
    let kind = kind_of(service, STATUS_OK, "", &description);
    let problem = if data.is_empty() {
        RequestProblem::StreamBrokeOffWithoutAWord
    } else {
        let shown = excerpt(data, SHOWN_OF_A_MESSAGE - BEFORE_A_STREAMS_LAST_WORDS);
        RequestProblem::StreamBrokeOff { quoted: ServerWords(shown) }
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
        let quoted = ServerWords(excerpt(body, SHOWN_OF_A_MESSAGE));
        return Fault::new(FaultKind::OutOfCredit, RequestProblem::Quoted { quoted });
    }
    let quoted = ServerWords(excerpt(body, SHOWN_OF_A_GARBLED_REPLY));
    Fault::new(FaultKind::Garbled, RequestProblem::NotACompletion { quoted })
}

/// The first rule that fits decides.
fn kind_of(service: Service, status: u16, code: &str, description: &str) -> FaultKind {
    let description = description.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| description.contains(phrase));

    // DashScope gives OpenAI's code for no credit to a mere token throttle.
    let is_dashscope = service == Service::Dashscope || says(SIGNS_OF_DASHSCOPE);
    let has_no_quota = says(&["insufficient_quota"]) && !is_dashscope;
    let has_a_code_for_no_credit = code == ZHIPU_OUT_OF_CREDIT || (status == 403 && code == SILICONFLOW_OUT_OF_CREDIT);
    if status == 402 || has_a_code_for_no_credit || says(OUT_OF_CREDIT) || has_no_quota {
        return FaultKind::OutOfCredit;
    }
    if status == 429 && says(&["request too large"]) {
        return FaultKind::Rejected(Reason::TooLong);
    }
    if status == 429 || ZHIPU_THROTTLED.contains(&code) {
        return FaultKind::Throttled;
    }
    if QIANFAN_NO_SUCH_MODEL.contains(&code) {
        return FaultKind::Misconfigured(Misconfiguration::ModelName);
    }
    if status == 401 {
        return FaultKind::Misconfigured(Misconfiguration::Key);
    }
    if status == 407 {
        return FaultKind::Misconfigured(Misconfiguration::Proxy);
    }
    // OpenAI refuses these with a 403, which is otherwise a filter or a key.
    if says(&["logprobs"]) && !says(FILTERED) && !says(TOO_LONG) {
        return FaultKind::LogprobsRefused;
    }
    let is_moderated = status == 403 && (service == Service::Openrouter || says(&["moderation", "flagged"]));
    if code == ZHIPU_FILTERED || says(FILTERED) || is_moderated {
        return FaultKind::Rejected(Reason::Filtered);
    }
    if says(TOKENS_RAN_OUT) {
        return FaultKind::Rejected(Reason::Truncated);
    }
    if leaves_no_room_for_a_prompt(&description) {
        return FaultKind::Misconfigured(Misconfiguration::MaxTokens);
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
        STATUS_OK if says(UNKNOWN_PARAMETER) || (says(&["invalid_request_error"]) && says(PARAMETERS)) => {
            FaultKind::Misconfigured(Misconfiguration::Parameter)
        }
        STATUS_OK | 408 | 409 | 425 | 500.. => FaultKind::Busy,
        _ if says(PARAMETERS) || says(UNKNOWN_PARAMETER) => FaultKind::Misconfigured(Misconfiguration::Parameter),
        _ => FaultKind::Rejected(Reason::CallFailed),
    }
}

#[cfg(test)]
mod tests {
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
    fn vllms_numbers_tell_a_long_prompt_from_a_limit_that_leaves_no_room() {
        let messages = |limit: u32| {
            let context = "This model's maximum context length is 4096 tokens";
            [
                format!("'max_tokens' or 'max_completion_tokens' is too large: {limit}. {context} and your request"),
                format!("{context}. However, you requested more (3000 in the messages, {limit} in the completion)."),
                format!("{context}. However, you requested {limit} output tokens and your prompt contains 3000"),
            ]
        };
        for (limit, expected) in [(2048, Rejected(Reason::TooLong)), (4096, Misconfigured(MaxTokens))] {
            for message in messages(limit) {
                check(Generic, 400, json!({"message": message}), expected);
            }
        }
    }

    #[test]
    fn a_refusal_inside_a_200_is_sorted_like_any_other() {
        let inside = |error: Value| error_in_a_reply(Generic, &error).kind;
        assert_eq!(inside(json!({"code": "400", "message": "no"})), Rejected(Reason::CallFailed));
        assert_eq!(inside(json!({"type": "invalid_request_error", "message": "no"})), Rejected(Reason::CallFailed));
        assert_eq!(inside(json!({"message": "no"})), Busy);

        let bare = |body: Value| without_a_message(Generic, &body).kind;
        assert_eq!(bare(json!({"code": 1, "msg": "模型不存在"})), Misconfigured(ModelName));
        assert_eq!(bare(json!({"error_code": 336103, "error_msg": "prompt is too long"})), Rejected(Reason::TooLong));
        assert_eq!(bare(json!({"code": 1, "msg": "请先登录"})), Busy);
        assert_eq!(bare(json!({"message": "Welcome"})), Garbled);
        assert_eq!(bare(json!({"code": 0, "msg": "已受理", "data": {}})), Garbled);
    }

    #[test]
    fn the_message_is_found_wherever_it_stands() {
        let shown = |body: Value| refusal(Generic, 400, &body.to_string()).to_string();
        assert_eq!(shown(json!({"error": "Bad Request", "message": "科室未开通"})), "HTTP 400: 科室未开通");
        assert_eq!(shown(json!({"base_resp": {"status_code": 2013, "status_msg": "参数有误"}})), "HTTP 400: 参数有误");
        assert!(shown(json!({"error": {"code": "E17", "message": ""}})).contains("E17"));
    }

    #[test]
    fn a_server_that_fails_for_now_is_busy() {
        check(Generic, 408, json!({}), Busy);
        check(Generic, 503, json!({"message": "Loading model"}), Busy);
        assert_eq!(refusal(Generic, 502, "<html>Bad Gateway</html>").kind, Busy);
    }
}
