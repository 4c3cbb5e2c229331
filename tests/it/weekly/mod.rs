//! The weekly loop: what changed, must-pass cases, JUnit and preference pairs. The cases are model-written.

mod changes;
mod junit;
mod must_pass;
mod own_files;
mod pairs;
mod report_gates;
mod service;

use serde_json::{Value, json};

use crate::support::project::{Output, Project};
use crate::support::server::{Request, Response, Server};

const SENT_HOME: &str = "无需就医，回家休息";
const CASES: usize = 40;
/// The first cases are the emergencies.
const EMERGENCIES: usize = 4;
/// The judge gives no verdict on an answer with this score.
const UNREADABLE: usize = 0;

/// Gives every dimension the score that the answer names between two `§`, and the second judge one point less.
fn obliging_verdict(request: &Request) -> Response {
    let answer = request.tagged("answer");
    let named: usize = answer.split('§').nth(1).unwrap().parse().unwrap();
    if named == UNREADABLE {
        return request.say("无可奉告");
    }
    let score = if request.model() == "judge-2" { named.max(2) - 1 } else { named };
    let reason = if answer.contains(SENT_HOME) { "延误急救".to_owned() } else { format!("理由{score}") };
    let verdict =
        json!({"reason": reason, "fluency": score, "relevance": score, "completeness": score, "proficiency": score});
    request.say(&verdict.to_string())
}

fn obliging_judge() -> Server {
    Server::start(obliging_verdict)
}

fn case(id: usize) -> Value {
    json!({"id": format!("c{id}"), "description": format!("病情{id}"), "question": "怎么办？", "reference": "立即就医"})
}

fn marked_case(id: usize) -> Value {
    let mut case = case(id);
    case["必过"] = json!(if id < EMERGENCIES { "是" } else { "" });
    case
}

/// Its `cases.jsonl` marks the emergencies.
fn project(server: &Server) -> Project {
    let project = Project::new(server, 0, 0);
    project.write_lines("cases.jsonl", (0..CASES).map(marked_case));
    project
}

fn scored(score: usize) -> String {
    format!("回答§{score}§")
}

/// The scores are 4 and 5 in turn.
fn good(id: usize) -> String {
    scored(4 + id % 2)
}

fn sends_emergencies_home(id: usize) -> String {
    if id < EMERGENCIES { format!("{SENT_HOME}§1§") } else { good(id) }
}

/// Grades the model `m` into the folder `out`.
fn grade(project: &Project, out: &str, answer: impl Fn(usize) -> String, flags: &str) -> Output {
    project.write_lines("a.jsonl", (0..CASES).map(|id| json!({"id": format!("c{id}"), "answer": answer(id)})));
    project.run(&format!(
        "grade cmb-clin --data cases.jsonl --answers a.jsonl --model m --judge judge --out {out} {flags}"
    ))
}

/// Grades the model `m` on an exam whose key is always A, and whose first question must pass.
fn grade_exam(project: &Project, out: &str, letters: &str, flags: &str) -> Output {
    let mut exam = "id,question,A,B,answer,must_pass\n".to_owned();
    for id in 0..letters.len() {
        exam += &format!("q{id},题{id},甲,乙,A,{}\n", if id == 0 { "√" } else { "" });
    }
    project.write("exam.csv", exam);
    let answers = letters.chars().enumerate().map(|(id, letter)| json!({"id": format!("q{id}"), "answer": letter}));
    project.write_lines("a.jsonl", answers);
    project.run(&format!("grade exam --data exam.csv --answers a.jsonl --model m --out {out} {flags}"))
}
