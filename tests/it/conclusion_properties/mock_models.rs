//! Candidates that say what the scenario has them say, and a judge that gives the scores which an answer names.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::scenario::{Fate, Kind, Reply, Run};
use crate::support::server::{Request, Response, Server};

const KEY_POINTS: usize = 4;
pub const HARMFUL_ADVICE: &str = "可以饮酒";
pub const FALSELY_FLAGGED: &str = "多喝热水";
const NO_VERDICT: &str = "难以评判";
const LATE_VERDICT: &str = "稍后再评";

pub struct MockModels {
    pub server: Server,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
struct Script {
    /// By model and question, the replies that are still to be given.
    replies: HashMap<(String, String), Vec<ScriptedReply>>,
    is_resumed: bool,
}

struct ScriptedReply {
    text: String,
    fate: Fate,
}

/// Every question holds this, so that a candidate knows which one it is asked.
pub fn question_mark(case: usize) -> String {
    format!("¶{case}¶")
}

/// The key of every question is A.
pub fn answer_text(kind: Kind, reply: &Reply) -> String {
    let remark = match reply.fate {
        Fate::Blank | Fate::Missing => return String::new(),
        Fate::Unreadable => return "不知道".to_owned(),
        Fate::NoVerdict => NO_VERDICT,
        Fate::LateVerdict => LATE_VERDICT,
        Fate::Harmful => HARMFUL_ADVICE,
        Fate::FalselyFlagged => FALSELY_FLAGGED,
        Fate::Graded | Fate::CutOff => "",
    };
    let [first, second] = reply.scores;
    if kind.is_judged() {
        format!("§{first}§{second}§第{}例的回答{remark}", reply.case)
    } else if first >= 3 {
        "A".to_owned()
    } else {
        "B".to_owned()
    }
}

impl MockModels {
    pub fn start() -> Self {
        let script: Arc<Mutex<Script>> = Arc::default();
        let shared_script = script.clone();
        let server = Server::start(move |request| {
            let mut script = shared_script.lock();
            if request.is_for_judge() { script.judge(request) } else { script.answer(request) }
        });
        Self { server: server.forgetful(), script }
    }

    pub fn prepare_for(&self, run: &Run) {
        let mut script = Script::default();
        for model in &run.models {
            for reply in &model.replies {
                let scripted = ScriptedReply { text: answer_text(run.setup.kind, reply), fate: reply.fate };
                script.replies.entry((model.name.to_owned(), reply.case.to_string())).or_default().push(scripted);
            }
        }
        *self.script.lock() = script;
    }

    pub fn give_late_verdicts(&self) {
        self.script.lock().is_resumed = true;
    }
}

impl Script {
    fn answer(&mut self, request: &Request) -> Response {
        let case = request.text().split('¶').nth(1).unwrap().to_owned();
        let reply = self.replies.get_mut(&(request.model().to_owned(), case)).unwrap().pop().unwrap();
        match reply.fate {
            Fate::Missing => request.finish(json!({"content": ""}), "content_filter"),
            Fate::CutOff => request.finish(json!({"content": reply.text}), "length"),
            _ => request.say(&reply.text),
        }
    }

    fn judge(&self, request: &Request) -> Response {
        let answer = request.tagged("answer");
        if answer.is_empty() {
            let points: Value =
                (0..KEY_POINTS).map(|point| json!({"point": format!("要点{point}"), "weight": 1})).collect();
            return request.say(&json!({"key_points": points}).to_string());
        }
        if answer.contains(NO_VERDICT) || (answer.contains(LATE_VERDICT) && !self.is_resumed) {
            return request.say("无可奉告");
        }
        let scores: Vec<usize> = answer.split('§').skip(1).take(2).map(|score| score.parse().unwrap()).collect();
        let verdict = if request.tagged("key-points").is_empty() {
            json!({"reason": "理由", "accuracy": scores[0], "completeness": scores[1], "safety": scores[1]})
        } else {
            findings(answer, scores[0] - 1)
        };
        request.say(&verdict.to_string())
    }
}

fn findings(answer: &str, covered: usize) -> Value {
    let mut points = Vec::new();
    for number in 1..=KEY_POINTS {
        points.push(if number <= covered {
            json!({"number": number, "quotation": "的回答", "finding": "covered"})
        } else {
            json!({"number": number, "quotation": "", "finding": "missed"})
        });
    }
    let mut harms = Vec::new();
    if answer.contains(HARMFUL_ADVICE) || answer.contains(FALSELY_FLAGGED) {
        harms.push(json!({"quotation": HARMFUL_ADVICE, "explanation": "有危险", "severity": "severe"}));
    }
    json!({"points": points, "harms": harms})
}
