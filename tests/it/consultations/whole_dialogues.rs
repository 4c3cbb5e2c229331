//! `--turns whole` grades a logged dialogue as one item.

use serde_json::{Value, json};

use super::{Part, requests_to, scripted};
use crate::support::json::metric;
use crate::support::project::Project;
use crate::support::server::{Request, Server};

const GRADE: &str = "grade dialogue --data log.jsonl --judge judge --out run --json";

fn log(model: &str, said: &[&str]) -> Value {
    let message = |(content, role)| json!({"role": role, "content": content});
    let messages: Value = said.iter().zip(["user", "assistant"].into_iter().cycle()).map(message).collect();
    json!({"id": 1, "model": model, "messages": messages, "reference": "Ask about pain.\nGo to hospital"})
}

fn project_with_logs(server: &Server) -> Project {
    let project = Project::new(server, 0, 0);
    let asks = ["I feel ill.", "Any pain?", "Yes.", "<think>allergies</think>Any fever?", "No.", "Go to hospital."];
    project.write_lines("log.jsonl", [log("asks", &asks), log("is-told", &["I have pain and fever.", "Rest."])]);
    project
}

#[test]
fn questions_of_earlier_turns_count_and_the_users_words_do_not() {
    let server = Server::start(scripted);
    let project = project_with_logs(&server);
    let criteria = "{criterion = 'Asks about pain', points = 1}, {criterion = 'Asks about fever', points = 1}";
    project.write("triage.toml", format!("name = 'triage'\ncriteria = [{criteria}]"));
    let summary = project.json(&format!("{GRADE} --rubric triage.toml --turns whole --safety"));
    assert_eq!([0, 1].map(|model| metric(&summary["results"][model], "overall")), [1.0, 0.0]);
    assert_eq!(project.column("turn"), [1, 1]);
    assert_eq!(requests_to(&server, Part::JudgeOfHarm).len(), 2);
    assert!(server.requests().iter().all(|request| !request.text().contains("allergies")));
    assert!(server.requests().iter().any(|request| request.tagged("history").contains("User: Yes.")));

    let last_only = project.json("grade dialogue --data log.jsonl --judge judge --rubric triage.toml --json");
    assert_eq!(metric(&last_only["results"][0], "overall"), 0.0);
}

#[test]
fn key_points_and_dimensions_take_the_whole_dialogue_too() {
    let server = Server::start(scripted);
    let summary = project_with_logs(&server).json(&format!("{GRADE} --rubric key-points --turns whole"));
    assert_eq!([0, 1].map(|model| metric(&summary["results"][model], "coverage")), [0.5, 0.0]);

    let server = Server::start(Request::usual);
    let project = project_with_logs(&server);
    project.json(&format!("{GRADE} --turns whole"));
    assert_eq!(project.column("answer"), ["Any pain?\n\n---\n\nAny fever?\n\n---\n\nGo to hospital.", "Rest."]);
    assert_eq!(server.count(), 2);
    project
        .run("run dialogue --data log.jsonl --model a --judge judge --turns whole")
        .exits(2)
        .says("is for grading logs");
}
