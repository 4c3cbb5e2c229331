//! What the service tells of a run, whoever started it: how far it came, why it ended, and its warnings.

use serde_json::{Value, json};

use crate::serving::{assert_shows, submission};
use crate::support::json::{list, text};
use crate::support::project::Project;
use crate::support::server::{Request, Response, Server};
use crate::support::service::{Process, Service, eventually};

const RUN: &str = "run cmb-clin --data cases.json --model a --judge judge --out runs/r";

fn state(run: &Value) -> Value {
    json!([run["status"], run["done"], run["total"]])
}

#[test]
fn a_finished_run_of_the_command_line_has_its_counts_with_or_without_kept_notices() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 2);
    project.run(&format!("{RUN} --judge judge2")).exits(0);
    let service = Service::start(&project, "");
    // Six turns have an answer and two verdicts each.
    assert_eq!(state(&service.get("/v1/runs/r").json()), json!(["done", 18, 18]));
    std::fs::remove_file(project.path("runs/r/run-notices.json")).unwrap();
    assert_eq!(state(&service.get("/v1/runs").json()["runs"][0]), json!(["done", 18, 18]));
}

#[test]
fn a_run_of_the_command_line_is_counted_while_it_goes_and_after_a_kill() {
    let server = Server::start(|request| if request.is_for_judge() { Response::Stall } else { request.usual() });
    let project = Project::new(&server, 2, 1);
    let service = Service::start(&project, "");
    let running = Process(project.spawn(RUN));
    eventually("both answers", || state(&service.get("/v1/runs/r").json()) == json!(["running", 2, 4]));
    drop(running);
    let killed = service.get("/v1/runs/r").json();
    assert_eq!(state(&killed), json!(["incomplete", 2, 4]));
    assert!(text(&killed["message"]).contains("broke off"), "{killed}");
    assert_shows(&service.get("/runs/r?lang=zh"), "此评测中途中断");
}

#[test]
fn an_exam_that_broke_off_counts_the_votes_that_were_cast() {
    let server = Server::start(|request| request.say("答案：A"));
    let project = Project::new(&server, 0, 0);
    let question =
        |id| json!({"id": id, "question": format!("问{id}"), "option": {"A": "甲", "B": "乙"}, "answer": "A"});
    project.write_lines("exam.jsonl", [1, 2].map(question));
    project.run("run exam --data exam.jsonl --model a --votes 3 --out runs/r").exits(0);
    project.write_lines("runs/r/journal.jsonl", project.lines("runs/r/journal.jsonl").into_iter().take(4));
    for written_at_the_end in ["run-notices.json", "summary.json"] {
        std::fs::remove_file(project.path(&format!("runs/r/{written_at_the_end}"))).unwrap();
    }
    assert_eq!(state(&Service::start(&project, "").get("/v1/runs/r").json()), json!(["incomplete", 4, 6]));
}

#[test]
fn a_refused_key_ends_a_run_alike_from_the_command_line_and_from_the_service() {
    let server = Server::start(|_| Response::error(401, "invalid_api_key", "wrong key"));
    let project = Project::new(&server, 2, 2);
    let output = project.run(RUN).exits(2);
    let service = Service::start(&project, "");
    let of_the_command_line = service.get("/v1/runs/r").json();
    assert_eq!(state(&of_the_command_line), json!(["failed", 0, 8]));
    assert!(text(&of_the_command_line["message"]).contains("wrong key"), "{of_the_command_line}");
    output.says(text(&of_the_command_line["message"]));

    let submitted = service.post("/v1/runs", &submission(&project)).is(202).header("location");
    assert_eq!(state(&service.finished(&submitted)), json!(["failed", 0, 8]));

    let mended = Server::start(Request::usual);
    project.configure(&mended, "", "");
    project.run(&format!("{RUN} --endpoint-moved")).exits(0);
    assert_eq!(state(&service.get("/v1/runs/r").json()), json!(["done", 8, 8]));
}

#[test]
fn a_runs_page_lists_every_warning_of_its_summary() {
    let server = Server::start(|request| {
        if request.is_for_judge() {
            return request.usual();
        }
        request.finish(json!({"role": "assistant", "content": "没说完"}), "length")
    });
    let project = Project::new(&server, 3, 1);
    project.run(RUN).exits(0);
    let service = Service::start(&project, "");
    let summary = project.read_json("runs/r/summary.json");
    for language in ["en", "zh"] {
        let page = service.get(&format!("/runs/r?lang={language}")).text();
        assert_eq!(page.matches("<li>").count(), list(&summary["warnings"]).len());
    }
    assert_shows(&service.get("/runs/r?lang=en"), "3 answers hit the token limit");
    assert_shows(&service.get("/runs/r?lang=zh"), "3 个回答因 token 上限被截断");

    project.write("runs/r/cases.jsonl", "changed");
    assert_shows(&service.get("/runs/r"), "the warnings that follow from the results are missing here");
}

#[test]
fn a_warning_of_a_run_that_a_program_submitted_has_labels_on_the_page() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 1);
    let service = Service::start(&project, "");
    let submit = || service.post("/v1/runs", &submission(&project)).is(202).header("location");
    service.finished(&submit());
    let from_the_cache = submit();
    service.finished(&from_the_cache);
    assert_shows(&service.get(&from_the_cache), "a=TEXT in `revision`");
    assert_shows(&service.get(&format!("{}?lang=zh", &from_the_cache["/v1".len()..])), "在 “模型版本” 中填写 a=TEXT");
}
