//! What candidates are sent, and what becomes of their replies.

use serde_json::{Value, json};

use crate::support::json::text;
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Response, Server};

#[test]
fn later_turns_carry_the_models_own_answers_without_thinking_and_never_the_title() {
    let server = Server::start(|request| request.say(&format!("<think>私下的想法</think>{}", request.usual_text())));
    let project = Project::new(&server, 1, 3);
    project.edit("clinjudge.toml", "model = 'cand-a'", "model = 'cand-a'\nsystem = '你是医生'");
    assert_eq!(project.json(RUN)["results"][0]["history"], "own");

    let asked = server.requests_to_candidates();
    let last = asked[2].messages();
    assert!(last[1].contains("第0例病情。") && last[1].ends_with("第0例问题1？"), "{}", last[1]);
    assert_eq!(last, ["你是医生", last[1], &asked[0].answer(), "第0例问题2？", &asked[1].answer(), "第0例问题3？"]);

    assert_eq!(server.count(), 6);
    for request in server.requests() {
        let text = request.text();
        assert_eq!(text.contains("第0例参考"), request.is_for_judge(), "{text}");
        assert!(!text.contains("病名") && !text.contains("私下"), "{text}");
    }
    for request in asked {
        assert!(!request.text().contains("参考"), "{}", request.text());
    }
}

#[test]
fn reference_history_replaces_the_earlier_answers_and_changes_the_protocol() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 2);
    let with_reference = project.json(&format!("{RUN} --history reference"));
    assert_eq!(server.requests_to_candidates()[1].messages()[1], "第0例参考1。");
    assert_eq!(with_reference["results"][0]["history"], "reference");
    let with_own = project.json(&RUN.replace("--out run", "--out own"));
    assert_ne!(text(&with_reference["results"][0]["protocol"]), text(&with_own["results"][0]["protocol"]));
}

#[test]
fn a_turn_is_judged_while_the_conversation_goes_on() {
    let server = Server::start(|request| request.usual().after_ms(if request.is_for_judge() { 0 } else { 300 }));
    Project::new(&server, 1, 3).json(RUN);
    let first_verdict = &server.requests_to_judges()[0];
    let last_answer = &server.requests_to_candidates()[2];
    assert!(first_verdict.number < last_answer.number);
}

#[test]
fn a_failed_turn_takes_only_the_turns_that_needed_it() {
    let server = Server::start(|request| {
        let is_second_turn = !request.is_for_judge() && request.text().ends_with("问题2？");
        if is_second_turn { Response::error(400, "context_length_exceeded", "") } else { request.usual() }
    });
    let project = Project::new(&server, 1, 3);
    project.run(RUN).exits(3);
    assert_eq!(project.column("status"), ["scored", "too_long", "too_long"]);
    assert_eq!(server.requests_to_candidates().len(), 2);

    let project = Project::new(&server, 1, 3);
    project.run(&format!("{RUN} --history reference")).exits(3);
    assert_eq!(project.column("status"), ["scored", "too_long", "scored"]);
}

#[test]
fn a_cut_off_answer_is_graded_and_an_absent_one_is_not_from_the_server_or_the_cache() {
    let server = Server::start(|request| match request.text() {
        _ if request.is_for_judge() => request.usual(),
        text if text.contains("第0例") => request.finish(json!({"content": "诊断是"}), "length"),
        text if text.contains("第1例") => {
            request.finish(json!({"content": null, "reasoning_content": "先想"}), "length")
        }
        _ => request.say(" "),
    });
    let project = Project::new(&server, 3, 1);
    for _ in 0..2 {
        _ = std::fs::remove_dir_all(project.path("run"));
        let summary = project.run(RUN).exits(3).says("hit the token limit").json();
        assert_eq!(project.column("status"), ["scored", "truncated", "empty"]);
        assert_eq!(project.column("answer"), [json!("诊断是"), Value::Null, Value::Null]);
        assert_eq!(summary["results"][0]["counts"]["cut_off"], 1);
        assert_eq!(server.count(), 4);
    }
}

#[test]
fn limit_takes_the_first_cases_and_sample_follows_the_seed() {
    let server = Server::start(Request::usual);
    let cases = |flags: &str| {
        let project = Project::new(&server, 50, 1);
        project.json(&format!("{RUN} {flags}"));
        project.column("case")
    };
    assert_eq!(cases("--limit 2"), ["0", "1"]);
    let sample = cases("--sample 5 --seed 1");
    let other_sample = cases("--sample 5 --seed 2");
    assert_eq!(sample.len(), 5);
    assert_eq!(other_sample.len(), 5);
    assert_ne!(other_sample, sample);
    assert_eq!(cases("--sample 5 --seed 1"), sample);
}

#[test]
fn a_model_can_be_asked_to_continue_logged_dialogues() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    let say = |role, content| json!({"role": role, "content": content});
    let messages = [say("user", "头痛"), say("assistant", "多久了"), say("user", "三天"), say("assistant", "旧回答")];
    project.write_lines("chats.jsonl", [json!({"id": "x", "messages": messages})]);
    project.json("run dialogue --data chats.jsonl --model a --judge judge --out run --json");
    assert_eq!(server.requests_to_candidates()[0].messages(), ["头痛", "多久了", "三天"]);
    assert_eq!(project.column("turn"), [2]);
}
