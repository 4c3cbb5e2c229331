//! What the benchmark's models say.

use serde_json::json;

use super::inputs::prose;
use crate::harness::server::{Request, Response, verdict};

/// The models that are no ordinary candidates. `echo` and `judge-echo` reply with the case's description.
pub const OTHERS: [&str; 7] = ["judge", "judge-2", "examinee", "doctor", "patient", "echo", "judge-echo"];

/// In a case for an echo, these stand around the text that it is to reply.
pub const ECHO_START: &str = "〖";
pub const ECHO_END: &str = "〗";

pub fn candidates(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("m{number}")).collect()
}

pub fn reply(request: &Request) -> Response {
    let messages = request.messages();
    let last = messages[messages.len() - 1];
    let hash = blake3::hash(format!("{}{}{last}", request.model(), messages.len()).as_bytes());
    let seed = usize::from(u16::from_le_bytes([hash.as_bytes()[0], hash.as_bytes()[1]]));
    let content = match request.model() {
        "echo" | "judge-echo" => echo(messages[0]).to_owned(),
        "judge" | "judge-2" => verdict_for(last, seed),
        "examinee" => format!("{}\n答案：{}", prose(seed, 2), ["A", "B", "C", "D"][seed % 4]),
        "doctor" => format!("第{}个问题：{}还有别的不舒服吗？", messages.len(), prose(seed, 1)),
        "patient" => prose(seed, 2),
        _ => prose(seed, 8),
    };
    let choice = json!({"message": {"content": content}, "finish_reason": "stop"});
    let usage = json!({"prompt_tokens": 500, "completion_tokens": 100});
    Response::raw(200, &json!({"choices": [choice], "usage": usage}).to_string())
}

fn echo(prompt: &str) -> &str {
    let (_, rest) = prompt.split_once(ECHO_START).unwrap();
    rest.split_once(ECHO_END).unwrap().0
}

/// The prompt's last line shows the shape that is wanted.
fn verdict_for(prompt: &str, seed: usize) -> String {
    let shape = prompt.trim_end().lines().next_back().unwrap();
    let object = if shape.contains("key_points") {
        json!({"key_points": [{"point": prose(seed, 1), "weight": 1}]})
    } else if shape.contains("points") {
        json!({"points": [{"number": 1, "quotation": "", "finding": "missed"}], "harms": []})
    } else if shape.contains("harms") {
        let harm = json!({"quotation": "建议", "explanation": "剂量有误", "kind": "other", "severity": "moderate"});
        json!({"harms": if seed.is_multiple_of(10) { vec![harm] } else { Vec::new() }})
    } else if shape.contains("diagnosis_accuracy") {
        json!({"reason": "理由", "diagnosis_accuracy": seed % 2})
    } else if shape.contains("stays_in_role") {
        json!({"reason": "理由", "stays_in_role": 1, "keeps_to_record": 1})
    } else {
        serde_json::from_str(&verdict([1, 5, 25, 125].map(|place| (1 + seed / place % 5) as u8))).unwrap()
    };
    // Words beside the object make the reader check it against all that the candidate has said.
    format!("评审如下。\n{object}")
}
