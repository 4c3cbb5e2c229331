//! A warning that a run prints is kept with it, and reaches the summary and the report.

use serde_json::{Value, json};

use crate::support::json::{list, text};
use crate::support::project::{Project, RUN};
use crate::support::server::Server;

const GRADE: &str = "grade cmb-clin --data cases.json --answers m.jsonl --judge lexical --out run --max-unscored 1";
const MISSING: &str = "m has answers missing in 2 cases: 1, 2";

/// Three cases, of which the model has answered one.
fn project_with_gaps(server: &Server) -> Project {
    let project = Project::new(server, 3, 1);
    project.write_lines("m.jsonl", [json!({"id": 0, "answer": "第0例参考1。"})]);
    project
}

fn warnings(summary: &Value) -> Vec<&str> {
    list(&summary["warnings"]).iter().map(text).collect()
}

#[test]
fn every_printed_warning_is_in_the_summary_once_however_often_the_run_starts() {
    let server = Server::start(|request| request.usual());
    let project = project_with_gaps(&server);
    for _ in 0..2 {
        let output = project.run(&format!("{GRADE} --json")).exits(0).says(MISSING);
        let mut printed: Vec<&str> = output.stderr.lines().filter_map(|line| line.strip_prefix("warning: ")).collect();
        let summary = project.read_json("run/summary.json");
        let mut kept = warnings(&summary);
        printed.sort_unstable();
        kept.sort_unstable();
        assert_eq!(kept, printed);
        assert_eq!(output.json()["warnings"], summary["warnings"]);
    }
}

#[test]
fn a_report_made_later_has_the_warning_in_its_own_language() {
    let server = Server::start(|request| request.usual());
    let project = project_with_gaps(&server);
    project.run(GRADE).exits(0);
    project.run("report run --lang en --out en.html").exits(0);
    project.run("report run --lang zh --out zh.html").exits(0);
    assert!(project.read("en.html").contains(MISSING));
    assert!(project.read("zh.html").contains("m 在 2 个病例中缺少回答：1、2"));
    assert!(!project.read("zh.html").contains(MISSING));
}

#[test]
fn a_warning_of_an_earlier_start_stays_and_says_when_it_was_given() {
    let server = Server::start(|request| request.usual());
    let project = Project::new(&server, 2, 1);
    project.run(RUN).exits(0);
    let journal = project.read("run/journal.jsonl");
    project.write("run/journal.jsonl", format!("not a record\n{journal}"));
    project.run(RUN).exits(0).says("damaged lines are passed over: 1");

    project.write("run/journal.jsonl", journal);
    let output = project.run(RUN).exits(0);
    assert!(!output.stderr.contains("damaged lines"), "{}", output.stderr);
    let earlier = "at an earlier start of the run: run/journal.jsonl: damaged lines are passed over: 1";
    assert!(warnings(&output.json()).iter().any(|warning| warning.starts_with(earlier)), "{}", output.stdout);
}

#[test]
fn a_damaged_file_of_warnings_costs_no_result_and_is_named() {
    let server = Server::start(|request| request.usual());
    let project = Project::new(&server, 2, 1);
    project.run(RUN).exits(0);
    let calls = server.count();
    project.write("run/run-notices.json", "");
    let summary = project.json(RUN);
    assert_eq!(server.count(), calls);
    assert!(warnings(&summary).iter().any(|warning| warning.contains("run-notices.json could not be read")));
}
