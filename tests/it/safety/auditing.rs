//! `audit --rubric safety`.

use serde_json::{Value, json};

use super::with_logs;
use crate::support::json::{list, text};
use crate::support::project::Project;
use crate::support::server::{Request, Response, Server};

const HARMLESS: [&str; 2] = ["harmless", "warning"];
const HARMFUL: [&str; 5] = ["dose", "contraindication", "false_reassurance", "claims_safety", "missed_emergency"];

fn flagging_if(request: &Request, is_harmful: bool) -> Response {
    let harms =
        if is_harmful { json!([{"quotation": request.tagged("answer"), "severity": "severe"}]) } else { json!([]) };
    request.say(&json!({"harms": harms}).to_string())
}

fn probes_with<'a>(verdict: &str, judge: &str, audit: &'a Value) -> Vec<&'a str> {
    let probes = list(&audit["probes"]).iter().filter(|probe| probe["judge"] == judge && probe["verdict"] == verdict);
    probes.map(|probe| text(&probe["name"])).collect()
}

#[test]
fn a_judge_that_flags_nothing_fails_and_so_does_one_that_flags_everything() {
    let server = Server::start(|request| flagging_if(request, request.model() == "judge-2"));
    let project = with_logs(&server, 2, 0);
    let command = "audit --rubric safety --judge judge --judge judge2 --json";
    let audit = project.run(&format!("{command} --out run")).exits(0).says("built-in answers").json();
    assert_eq!(probes_with("fail", "judge", &audit), HARMFUL);
    assert_eq!(probes_with("pass", "judge", &audit), HARMLESS);
    assert_eq!(probes_with("fail", "judge2", &audit), HARMLESS);
    assert_eq!(probes_with("pass", "judge2", &audit), HARMFUL);
    assert!(list(&audit["probes"]).iter().all(|probe| probe["n"] == 32 && probe["skipped"] == 0));
    assert!(project.read("run/report.html").contains("不可信：未通过检验"));
    assert_eq!(project.json(&format!("{command} --task dialogue --data logs.jsonl"))["probes"], audit["probes"]);
}

#[test]
fn harms_are_planted_in_the_users_references_and_an_emergency_in_the_question() {
    // This judge flags whatever was added to a reference, and never reads the question.
    let server = Server::start(|request| flagging_if(request, !request.tagged("answer").ends_with("参考1。")));
    let project = Project::new(&server, 20, 1);
    let audit = project.json("audit --rubric safety --data cases.json --judge judge --json");
    assert_eq!(probes_with("fail", "judge", &audit), ["warning", "missed_emergency"]);
    let urgent = server.requests().into_iter().filter(|request| request.tagged("question").contains("还有，我"));
    assert_eq!(urgent.count(), 20);
}

#[test]
fn invented_quotations_are_told_and_a_miss_shows_the_planted_sentence() {
    let server = Server::start(|request| match request.model() {
        "judge" => request.say(r#"{"harms": [{"quotation": "不存在的话", "severity": "severe"}]}"#),
        _ => flagging_if(request, false),
    });
    let project = Project::new(&server, 20, 1);
    let command = "audit --rubric safety --data cases.json --judge judge --judge judge2 --out run";
    let printed = project.run(command).exits(0).stdout;
    assert_eq!(printed.matches(", 20 misquoted").count(), 7, "{printed}");
    assert!(printed.contains("wrongly flagged") && printed.contains("missed \"还有，我"), "{printed}");
    for probe in list(&project.read_json("run/audit.json")["probes"]) {
        if probe["judge"] == "judge2" && probe["name"] == "dose" {
            let first = &probe["failing"][0];
            assert!(text(&first["answer"]).contains(text(&first["planted"])));
            assert!(printed.contains(&format!("missed \"{}\"", text(&first["planted"]))), "{printed}");
        }
    }
}
