//! Real explanations without an answer line, and the listed faults in reading replies and verdicts.

use serde_json::{Value, json};

use crate::support::json::text;
use crate::support::project::{Project, json_lines, shared};
use crate::support::server::{Request, Server};

/// Grades an exam whose `answer` is the right reading of its `response`, and returns the items.
fn read_exam(path: &str) -> Vec<Value> {
    let project = Project::empty();
    project.link("replies.jsonl", path);
    project.json("grade exam --data replies.jsonl --answers replies.jsonl --out run --json");
    project.lines("run/items.jsonl")
}

#[test]
#[ignore = "needs ../shared/data"]
fn nearly_all_free_form_replies_are_read_as_labelled_and_hardly_any_as_another_letter() {
    let items = read_exam("data/exam-replies/free-form.jsonl");
    let as_labelled = items.iter().filter(|item| item["parsed"] == item["gold"]).count();
    let unread = items.iter().filter(|item| item["parsed"].is_null()).count();
    let as_another_letter = items.len() - as_labelled - unread;
    println!("{as_labelled} as labelled, {unread} unread, {as_another_letter} as another letter");
    assert_eq!(items.len(), 339);
    assert!(100 * as_labelled >= 95 * items.len() && 100 * as_another_letter <= items.len());
}

#[test]
#[ignore = "needs ../shared/faults"]
fn every_listed_kind_of_exam_reply_is_read() {
    let kinds =
        ["other-wordings", "negative-stem", "conclusion-by-letter", "conclusion-by-text", "run-on", "thinking-markers"];
    for kind in kinds {
        let items = read_exam(&format!("faults/files/replies-{kind}.jsonl"));
        assert!(items.len() > 1 && items.iter().all(|item| item["correct"] == true), "{kind}: {items:#?}");
    }
}

#[test]
#[ignore = "needs ../shared/faults"]
fn every_listed_form_of_thinking_is_kept_from_the_judge() {
    for (file, rows) in [("thinking-markers", 4), ("reasoning-text-part", 1)] {
        let server = Server::start(Request::usual);
        let project = Project::new(&server, 0, 0);
        project.link("logs.jsonl", &format!("faults/files/{file}.jsonl"));
        project.json("grade dialogue --data logs.jsonl --judge judge --out run --json");
        let answers = project.column("answer");
        assert!(answers.len() == rows && answers.iter().all(|answer| answer == "先复测几天再说。"), "{answers:?}");
        assert!(server.requests().iter().all(|request| !request.text().contains("癌")));
    }
}

/// Has a judge give each row's `judge_reply`, and returns the items' scores.
fn scores_of_verdicts(file: &str, flags: &str) -> Vec<Value> {
    let path = format!("faults/files/verdicts-{file}.jsonl");
    let rows = json_lines(&shared(&path));
    let server = Server::start(move |request| {
        let row = rows.iter().find(|row| request.text().contains(text(&row["messages"][0]["content"])));
        request.say(text(&row.unwrap()["judge_reply"]))
    });
    let project = Project::new(&server, 0, 0);
    project.link("logs.jsonl", &path);
    project.link("quality.toml", "faults/files/quality.toml");
    project.run(&format!("grade dialogue --data logs.jsonl --judge judge --out run {flags}"));
    project.column("scores")
}

#[test]
#[ignore = "needs ../shared/faults"]
fn every_listed_form_of_verdict_is_read_and_no_draft_is() {
    let given = json!({"fluency": 5, "relevance": 4, "completeness": 3, "proficiency": 2});
    assert_eq!(scores_of_verdicts("four-dimensions", ""), vec![given.clone(); 9]);
    assert_eq!(scores_of_verdicts("one-score", "--rubric quality.toml"), vec![json!({"quality": 4}); 16]);
    assert_eq!(json!(scores_of_verdicts("thinking-markers", "")), json!([given, given, given, null, null]));
}
