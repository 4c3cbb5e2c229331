//! The bodies of replies, whole or streamed, from their text to a reply or a fault.

use serde_json::json;

use super::fault::{Fault, FaultKind};
use super::surrogates::without_lone_surrogates;
use super::{classify, completion, stream};
use crate::domain::chat::Reply;
use crate::domain::notice::{FrontEnd, Language, Wording, Words};
use crate::domain::record::Reason;
use crate::settings::endpoint::Service;

const FIRST_CHUNK: &str = r#"data: {"choices":[{"delta":{"content":"肺"}}]}"#;
const DONE: &str = "data: [DONE]";

fn read(body: &str) -> Result<Reply, Fault> {
    let mut body = without_lone_surrogates(body.to_owned());
    if stream::is_stream(&body) {
        body = stream::join(Service::Generic, &body)?;
    }
    completion::read(Service::Generic, &serde_json::from_str(&body).unwrap())
}

fn content(body: &str) -> String {
    read(body).unwrap().raw().to_owned()
}

fn fault(body: &str) -> FaultKind {
    read(body).unwrap_err().kind
}

fn stream_of(events: &[&str]) -> String {
    events.join("\n\n")
}

#[test]
fn odd_but_good_replies_are_read() {
    let unknown_values = r#"{"choices":[{"finish_reason":"eos","message":{"content":"肺炎"}}],"service_tier":"x"}"#;
    assert_eq!(content(unknown_values), "肺炎");

    let message = json!({"content": [{"text": "肺"}, {"text": "炎"}]});
    let in_parts = json!({"error": null, "choices": [{"finish_reason": "", "message": message}]});
    assert_eq!(content(&in_parts.to_string()), "肺炎");

    let cut = r#"{"choices":[{"message":{"content":"\ud83d\ude00 \\ud83d \ud83d"}}],"usage":{"prompt_tokens":"x"}}"#;
    assert_eq!(content(cut), "😀 \\ud83d \u{fffd}");

    let without_a_space = r#"data:{"choices":[{"delta":{"content":"炎"}}]}"#;
    assert_eq!(content(&stream_of(&[": wait", FIRST_CHUNK, without_a_space, DONE])), "肺炎");
}

#[test]
fn a_200_is_not_always_a_success() {
    assert_eq!(fault(r#"{"error":{"code":503,"message":"later"}}"#), FaultKind::Busy);
    assert_eq!(fault(r#"{"error":{"code":429,"message":"later"}}"#), FaultKind::Throttled);
    assert_eq!(fault(r#"{"choices":[]}"#), FaultKind::Garbled);
    assert_eq!(fault(r#"{"choices":null,"base_resp":{"status_msg":"insufficient balance"}}"#), FaultKind::OutOfCredit);

    let ended_with = |reason| json!({"choices": [{"finish_reason": reason, "message": {"content": "肺"}}]}).to_string();
    assert_eq!(fault(&ended_with("network_error")), FaultKind::Busy);
    assert_eq!(fault(&ended_with("sensitive")), FaultKind::Rejected(Reason::Filtered));
}

#[test]
fn a_stream_that_fails_or_stops_halfway_is_no_reply() {
    let errors = [
        r#"error: {"code":500}"#,
        "event: error\ndata: died",
        r#"data: {"object":"error"}"#,
        r#"data: {"error":{"message":"x"}}"#,
    ];
    for error in errors {
        assert_eq!(fault(&stream_of(&[FIRST_CHUNK, error, DONE])), FaultKind::Busy, "{error}");
    }
    assert_eq!(fault(&stream_of(&[FIRST_CHUNK, ""])), FaultKind::Interrupted);
}

#[test]
fn a_providers_words_stay_as_they_are_inside_ours() {
    let chinese = Wording::new(Language::Chinese, FrontEnd::CommandLine);
    let broken = read(&stream_of(&[FIRST_CHUNK, "event: error\ndata: died"])).unwrap_err().problem;
    assert_eq!(broken.english(), "HTTP 200: the stream broke off: died");
    assert_eq!(broken.words(chinese), "HTTP 200：数据流中断：died");

    let refused = classify::refusal(Service::Generic, 401, r#"{"error":"No entry."}"#).problem;
    assert_eq!(refused.english(), "HTTP 401: No entry.");
    assert_eq!(refused.without_full_stop().english(), "HTTP 401: No entry");
}
