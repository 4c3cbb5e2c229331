//! Thinking is never graded, and what the first release graded with it still opens.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Server, verdict};

const THOUGHT: &str = "像是结核";

fn warnings_of(summary: &Value) -> String {
    summary["warnings"].to_string()
}

fn was_shown_thinking(server: &Server) -> bool {
    server.requests().iter().any(|request| request.text().contains(THOUGHT))
}

fn dialogue(model: &str, texts: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    let messages: Vec<Value> = roles.zip(texts).map(|(role, text)| json!({"role": role, "content": text})).collect();
    json!({"id": 0, "model": model, "messages": messages})
}

#[test]
fn thinking_reaches_neither_the_judge_nor_a_later_turn() {
    let server = Server::start(|request| match request.model() {
        "cand-a" => request.say(&format!("<unused94>thought\n{THOUGHT}<unused95>先拍胸片。")),
        "cand-b" => request.say(&format!("analysis{THOUGHT}assistantfinal先拍胸片。")),
        "cand-c" => request.finish(json!({"content": format!("## Thinking\n\n{THOUGHT}")}), "length"),
        _ => request.say(&format!("<|channel>thought\n{}<channel|>{}", verdict([5; 4]), verdict([2; 4]))),
    });
    let project = Project::new(&server, 1, 2);
    let summary = project.run(&format!("{RUN} --model b --model c")).exits(3).json();
    assert_eq!(project.column("status"), ["scored", "scored", "scored", "scored", "truncated", "truncated"]);
    assert_eq!(project.column("answer")[..4], ["先拍胸片。"; 4]);
    assert_eq!(summary["results"][0]["metrics"]["overall"]["value"], 2.0);
    assert!(!was_shown_thinking(&server) && !warnings_of(&summary).contains("thinking"));
}

#[test]
fn unknown_markers_draw_a_warning_and_naming_them_asks_again_only_what_they_change() {
    let server = Server::start(|request| match request.is_for_judge() {
        true => request.say(&verdict(if request.text().contains(THOUGHT) { [1; 4] } else { [4; 4] })),
        false => request.say(&format!("<|plan|>{THOUGHT}<|say|>先拍胸片。")),
    });
    let project = Project::new(&server, 1, 2);
    let before = project.run(RUN).exits(0).says("`<|plan|>`").json();
    assert!(warnings_of(&before).contains("a: 2 answers still hold what looks like a control token"));
    assert!(project.read("run/report.html").contains("疑似控制 token"));

    project.configure(&server, "", "thinking = ['<|plan|>', '<|say|>']");
    let after = project.json(RUN);
    assert_eq!(after["results"][0]["metrics"]["overall"]["value"], 4.0);
    assert!(!warnings_of(&after).contains("control token"));
    // The first answer stands. The second, and both verdicts, had been shown thinking.
    assert_eq!(after["calls"]["sent"], 3);
    assert_eq!(after["results"][0]["protocol"], before["results"][0]["protocol"]);

    assert_eq!(project.json(&RUN.replace("--out run", "--out new"))["calls"]["sent"], 0);
    std::fs::remove_file(project.path("clinjudge.toml")).unwrap();
    project.run("report run --out again.html").exits(0);
    assert!(!project.read("again.html").contains("疑似控制 token"));
}

#[test]
fn a_configs_markers_apply_to_logged_dialogues_and_to_judges() {
    let server = Server::start(|request| request.say(&format!("{}【完】{}", verdict([5; 4]), verdict([3; 4]))));
    let project = Project::new(&server, 0, 0);
    project.configure(&server, "", "thinking = ['【想】', '【完】']");
    let own = format!("【想】{THOUGHT}【完】先拍胸片。");
    let known = format!("<seed:think>{THOUGHT}</seed:think>先拍胸片。");
    let logs = [("a", &own), ("cand-b", &own), ("elsewhere", &known)];
    project.write_lines("logs.jsonl", logs.map(|(model, reply)| dialogue(model, &["咳嗽", reply, "然后呢", reply])));
    project.json("grade dialogue --data logs.jsonl --judge judge --out run --json");
    assert_eq!(project.column("answer"), ["先拍胸片。"; 3]);
    assert!(project.column("scores").iter().all(|scores| scores["fluency"] == 3));
    assert!(!was_shown_thinking(&server));
}

#[test]
fn markers_that_cannot_be_told_apart_are_refused() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    for markers in ["['<a>']", "['<a>', ' ']", "['§', '§']"] {
        project.configure(&server, "", &format!("thinking = {markers}"));
        project.run(RUN).exits(2).says("[models.a]: `thinking` needs two different markers");
    }
}

/// A run of `tests/fixtures/thinking-in-format-1` as `run`, with a config for `server`.
fn stored_run(server: &Server, name: &str, data: &str) -> Project {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/thinking-in-format-1");
    let project = Project::new(server, 0, 0);
    project.write(data, std::fs::read(fixtures.join(data)).unwrap());
    for entry in std::fs::read_dir(fixtures.join(name)).unwrap().map(Result::unwrap) {
        project.write(&format!("run/{}", entry.file_name().display()), std::fs::read(entry.path()).unwrap());
    }
    project
}

const RESUME: &str = "--judge judge --out run --no-cache --endpoint-moved --json";

fn english_report(project: &Project) -> String {
    project.run("report run --lang en --out report.html").exits(0);
    project.read("report.html")
}

#[test]
fn a_first_release_run_that_graded_thinking_keeps_its_scores_and_says_so() {
    let runs =
        [("asked", "cases.jsonl", "run cmb-clin --model a", 6, 4), ("logged", "logs.jsonl", "grade dialogue", 2, 2)];
    for (name, data, command, items, resting_on_thinking) in runs {
        let server = Server::start(Request::usual);
        let project = stored_run(&server, name, data);
        let warning = format!("in {resting_on_thinking} items, an earlier version of clinjudge showed");
        assert!(english_report(&project).contains(&warning));

        let summary = project.run(&format!("{command} --data {data} {RESUME}")).exits(0).says(&warning).json();
        let result = &summary["results"][0];
        assert_eq!((&result["counts"]["scored"], &result["metrics"]["overall"]["value"]), (&json!(items), &json!(4.0)));
        assert_eq!(server.count(), 0);
        assert!(english_report(&project).contains(&warning));
    }
}

#[test]
fn what_an_interrupted_first_release_run_still_has_to_ask_is_shown_no_thinking() {
    let server = Server::start(Request::usual);
    let project = stored_run(&server, "asked", "cases.jsonl");
    let is_a_first_answer = |record: &Value| record["call"]["turn"] == 1 && record["call"]["judge"].is_null();
    project.write_lines("run/journal.jsonl", project.lines("run/journal.jsonl").into_iter().filter(is_a_first_answer));

    let summary = project.run(&format!("run cmb-clin --model a --data cases.jsonl {RESUME}")).exits(3).json();
    assert_eq!(project.column("status"), ["scored", "scored", "empty", "empty", "scored", "scored"]);
    // Two cases go on, each with an answer and two verdicts.
    assert_eq!(server.count(), 6);
    assert!(!was_shown_thinking(&server) && !warnings_of(&summary).contains("earlier version"));
}

#[test]
fn a_stored_draft_verdict_is_given_up_aloud_and_a_stored_second_try_stands() {
    let server = Server::start(|request| request.say(&verdict([3; 4])));
    let project = stored_run(&server, "judged", "verdicts.jsonl");
    assert!(english_report(&project).contains("1 answer has no score from a judge, because the verdict"));

    let summary = project.json(&format!("grade dialogue --data verdicts.jsonl {RESUME}"));
    let fluency: Vec<Value> = project.column("scores").iter().map(|scores| scores["fluency"].clone()).collect();
    assert_eq!((fluency, server.count()), (vec![json!(3), json!(4)], 1));
    assert!(!warnings_of(&summary).contains("earlier version"));
}
