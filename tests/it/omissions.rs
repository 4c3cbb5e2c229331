//! What could not be found or read is told of: a suite's tasks, and lines of the journal and of ratings.

use serde_json::{Value, json};

use crate::support::json::{list, text};
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Server};
use crate::support::service::Service;

fn warnings_with(document: &Value, words: &str) -> usize {
    list(&document["warnings"]).iter().filter(|warning| text(warning).contains(words)).count()
}

fn add_task(project: &Project, task: &str, split: &str) {
    let row = |id| json!({"id": id, "query": "甲", "title": "乙", "query1": "甲", "query2": "乙", "label": "1"});
    project.write_lines(&format!("data/{task}/{task}_{split}.json"), (0..3).map(row));
    project.write_lines(&format!("data/{task}/answers.jsonl"), (0..3).map(|id| json!({"id": id, "answer": "1"})));
}

/// Puts other text in the place of one line, counted from 1.
fn spoil_line(project: &Project, file: &str, number: usize, other: &str) {
    let content = project.read(file);
    let mut lines: Vec<&str> = content.lines().collect();
    lines[number - 1] = other;
    project.write(file, lines.join("\n") + "\n");
}

#[test]
fn a_suite_names_the_tasks_that_it_did_not_find_and_calls_its_mean_partial() {
    let project = Project::empty();
    add_task(&project, "KUAKE-QQR", "dev");
    add_task(&project, "KUAKE-QTR", "dev");
    let command = "grade cblue --data data --answers data --out run --lang en";
    let summary = project.run(&format!("{command} --json")).exits(0).says("only 2 of the 8 tasks of cblue").json();
    assert_eq!(warnings_with(&summary, "cblue/chip-ctc"), 1);
    assert_eq!(summary["suites"][0]["partial"], true);
    assert_eq!(list(&summary["suites"][0]["missing_tasks"]).len(), 6);
    assert!(project.run(command).stdout.contains("partial mean of 2 of 8 tasks"));

    project.run("report run --lang en --out later.html").exits(0);
    let page = project.read("later.html");
    assert!(page.contains("only 2 of the 8 tasks") && page.contains("Mean, partial"));

    let one_task = project.run("grade cblue/kuake-qqr --data data --answers data/KUAKE-QQR/answers.jsonl").exits(0);
    assert!(!one_task.stderr.contains("partial"), "{}", one_task.stderr);
}

#[test]
fn a_suite_says_when_a_task_fell_back_on_another_split() {
    let project = Project::empty();
    add_task(&project, "KUAKE-QQR", "dev");
    add_task(&project, "KUAKE-QTR", "train");
    let output = project.run("grade cblue --data data --answers data").exits(0);
    output.says("dev (cblue/kuake-qqr), train (cblue/kuake-qtr)");
}

#[test]
fn a_split_of_two_files_says_when_it_has_only_one() {
    let project = Project::empty();
    let question = json!({"question": "谁？", "choice": ["甲", "乙"], "answer": "甲"});
    project.write("c3/d-dev.json", json!([[["文"], [question], "1"]]).to_string());
    project.write("a.csv", "id,answer\n0,A\n");
    project.run("grade clue/c3 --data c3 --answers a.csv").exits(0).says("only 1 of the files of clue/c3");
}

#[test]
fn everything_that_reads_a_journal_tells_of_its_damaged_lines() {
    const DAMAGE: &str = "r/journal.jsonl: damaged lines are passed over: 3.";
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 6, 1);
    let run = format!("{} --model b", RUN.replace("--out run", "--out runs/r"));
    project.json(&run);
    spoil_line(&project, "runs/r/journal.jsonl", 3, "{\"call\": 坏");
    let ratings = (0..6).map(|id| json!({"case": id, "model": "a", "rater": "x", "fluency": 1 + id % 5}));
    project.write_lines("human.jsonl", ratings);

    for command in ["report runs/r --lang en", "compare runs/r", "agree --run runs/r --human human.jsonl"] {
        let output = project.run(&format!("{command} --json")).exits(0).says(DAMAGE);
        assert_eq!(warnings_with(&output.json(), DAMAGE), 1, "{command}");
    }
    assert!(project.read("runs/r/report.html").contains("passed over: 3."));
    project.run("cache refill runs/r").exits(0).says(DAMAGE);
    project.run("study new runs/r --rater x --size 4").exits(0).says(DAMAGE);

    let service = Service::start(&project, "");
    assert_eq!(warnings_with(&service.get("/v1/runs/r/results").is(200).json(), DAMAGE), 1);
    assert!(service.get("/v1/runs/r/report?lang=zh").text().contains("已跳过损坏的行：3"));
    project.run(&run).exits(0).says(DAMAGE);
    assert_eq!(warnings_with(&service.get("/v1/runs/r/results").json(), DAMAGE), 1);
}

#[test]
fn a_journal_that_is_cut_short_is_told_of_until_the_run_is_resumed() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 1);
    project.json(RUN);
    let journal = project.read("run/journal.jsonl");
    project.write("run/journal.jsonl", &journal.as_bytes()[..journal.len() - 20]);
    project.run("report run").exits(0).says("the last line, 4, is damaged or cut short");
    project.json(RUN);
    assert_eq!(project.json("report run --json")["warnings"], json!([]));
}

#[test]
fn damaged_ratings_are_named_wherever_ratings_are_counted() {
    const FILE: &str = "runs/r/studies/1/ratings.jsonl";
    const DAMAGE: &str = "ratings.jsonl: damaged lines are passed over: 2, 5.";
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 6, 1);
    project.json(&RUN.replace("--out run", "--out runs/r"));
    project.json("study new runs/r --rater x --size 6 --json");
    let rating = |rater: usize, answer: usize| {
        let scores = json!({"fluency": 1 + answer % 5, "relevance": 3, "completeness": 3, "proficiency": 3});
        json!({
            "rater": rater, "answer": answer, "at": 1,
            "scores": scores, "harm": false, "wrong_reference": false, "comment": "",
        })
    };
    project.write_lines(FILE, (0..6).map(|answer| rating(0, answer)));
    spoil_line(&project, FILE, 2, "{\"rater\":0,\"ans");
    spoil_line(&project, FILE, 5, &rating(7, 4).to_string());
    project.write(FILE, format!("\u{feff}{}\n", project.read(FILE).replace('\n', "\r\n")));

    let progress = project.run("study show runs/r --json").exits(0).says(DAMAGE).json();
    assert_eq!(progress["damaged_lines"], json!([2, 5]));
    assert_eq!(progress["raters"][0]["rated"], 4);
    assert_eq!(warnings_with(&project.run("agree --run runs/r --json").exits(0).says(DAMAGE).json(), DAMAGE), 1);
    project.run("report runs/r --lang en").exits(0).says(DAMAGE);
    assert!(project.read("runs/r/report.html").contains(DAMAGE));
    assert!(Service::start(&project, "").get("/runs/r/studies/1?lang=en").is(200).text().contains(DAMAGE));

    std::fs::remove_file(project.path("runs/r/studies/1/study.json")).unwrap();
    project.run("agree --run runs/r").exits(2).says("has ratings but no study.json");
}

#[test]
fn a_run_says_when_its_report_cannot_show_the_saved_agreement() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 1);
    project.json(RUN);
    project.write("run/agreement.json", "{");
    assert_eq!(warnings_with(&project.json(RUN), "agreement.json is damaged"), 1);
}
