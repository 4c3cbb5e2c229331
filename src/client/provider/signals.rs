//! The codes and phrases by which providers say what is wrong. Phrases are in lower case.

use std::sync::LazyLock;

use regex::Regex;

pub const ZHIPU_OUT_OF_CREDIT: &str = "1113";
pub const ZHIPU_NO_SUCH_MODEL: &str = "1211";
pub const ZHIPU_TOO_LONG: &str = "1261";
pub const ZHIPU_FILTERED: &str = "1301";
pub const ZHIPU_THROTTLED: &[&str] = &["1302", "1303", "1305"];
/// Others use this number for other things, so it counts only with a 403.
pub const SILICONFLOW_OUT_OF_CREDIT: &str = "30001";
/// Qianfan sends these with the statuses of a bad key.
pub const QIANFAN_NO_SUCH_MODEL: &[&str] = &["invalid_model", "model_offline"];

pub const FILTERED: &[&str] = &[
    "content_filter",
    "data_inspection_failed",
    "datainspectionfailed",
    "content exists risk",
    "invalid_prompt",
    "content_policy_violation",
    "contentpolicyviolation",
    "responsibleaipolicyviolation",
    // These are Ark's, which also come after `InputText` or `OutputText`.
    "sensitivecontentdetected",
    "textriskdetection",
    // MiniMax says this of the input or the output.
    "new_sensitive",
];
pub const FILTERED_FINISH_REASONS: &[&str] =
    &["content_filter", "sensitive", "safety", "prohibited_content", "refusal", "recitation", "blocklist", "spii"];
pub const FAILED_FINISH_REASONS: &[&str] = &["network_error", "error", "insufficient_system_resource", "abort"];
pub const TOO_LONG: &[&str] = &[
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
    "exceed max message tokens",
    "tokens_too_long",
    "characters_too_long",
];
/// OpenAI says this with a 400, in place of a reply that is cut off, when a model has only thought so far.
pub const TOKENS_RAN_OUT: &[&str] = &["model output limit was reached"];
pub const OUT_OF_CREDIT: &[&str] = &[
    "arrearage",
    "exceeded_current_quota_error",
    "insufficient balance",
    "insufficient_balance",
    "balance is insufficient",
    "insufficient_user_quota",
    "billing_hard_limit",
    "credit balance",
    "accountoverdue",
    "account_overdue",
    "allocationquota.freetieronly",
    "exhausted its free trial quota",
    "budget_exceeded",
    "budget has been exceeded",
    "exceededbudget",
    // Baidu says these inside a 200.
    "daily request limit reached",
    "total request limit reached",
    "余额不足",
    "欠费",
];
pub const BAD_KEY: &[&str] = &[
    "invalid_api_key",
    "api key not valid",
    "incorrect api key",
    "invalid api key",
    "api_key_invalid",
    "access token invalid",
    "access token expired",
    "iam certification failed",
];
pub const NO_SUCH_MODEL: &[&str] = &[
    "model_not_found",
    "model not exist",
    "model not found",
    "invalid model",
    "not a valid model",
    "unknown model",
    "no such model",
    "deploymentnotfound",
    "supported api model names",
    "modelnotopen",
    "invalidendpointormodel",
    "模型不存在",
    // The gateways one-api and new-api say these with a 503.
    "无可用渠道",
    "no available channel",
];
pub const FORMAT: &[&str] =
    &["response_format", "json_schema", "json_object", "json schema", "json mode", "structured output", "grammar"];
pub const PARAMETERS: &[&str] =
    &["max_tokens", "max_completion_tokens", "temperature", "top_p", "enable_thinking", "stream mode", "seed"];
pub const UNKNOWN_PARAMETER: &[&str] =
    &["unsupported_parameter", "unknown_parameter", "unrecognized request argument", "extra_forbidden"];
pub const THROTTLED: &[&str] = &[
    "rate_limit",
    "rate limit",
    "throttling",
    "insufficient_quota",
    "request limit reached",
    "rate growth limit",
    "too many requests",
];
/// A gateway that wraps every reply has one of these as its code or its message when all is well.
pub const SUCCESS: &[&str] = &["200", "ok", "success", "成功"];
pub const SIGNS_OF_DASHSCOPE: &[&str] = &["aliyun", "alibabacloud", "allocated quota"];

static CONTEXT_LENGTH: LazyLock<Regex> = LazyLock::new(|| pattern("maximum context length is ([0-9]+)"));
static ROOM_FOR_THE_REPLY: LazyLock<Regex> =
    LazyLock::new(|| pattern("is too large: ([0-9]+)|([0-9]+) (?:in the completion|output tokens)"));

/// vLLM has the same words for a prompt that is too long and for a `max_tokens` beside which no prompt would fit.
/// Only the numbers tell them apart.
pub fn leaves_no_room_for_a_prompt(description: &str) -> bool {
    match (number_in(description, &ROOM_FOR_THE_REPLY), number_in(description, &CONTEXT_LENGTH)) {
        (Some(reply), Some(context)) => reply >= context,
        _ => false,
    }
}

fn number_in(text: &str, pattern: &Regex) -> Option<u64> {
    let captures = pattern.captures(text)?;
    let digits = captures.iter().skip(1).flatten().next()?;
    digits.as_str().parse().ok()
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}
