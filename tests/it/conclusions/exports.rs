//! Every export comes with the first screen's conclusions, and with the warnings.

use calamine::Reader;
use serde_json::json;

use super::{CASES, NO_ANSWER, Report, grade, obliging, obliging_judge};
use crate::support::project::{Project, RUN};
use crate::support::server::Server;

fn exported(project: &Project, arguments: &str) -> String {
    project.run(&format!("report {arguments} --out r.md")).exits(0);
    project.read("r.md")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
}

/// `top` lacks one answer.
fn two_runs(server: &Server) -> Project {
    let project = Project::new(server, CASES, 1);
    grade(&project, "--out june", &[("top", &|id| if id == 0 { NO_ANSWER } else { 5 }), ("x", &|_| 3)]).exits(0);
    grade(&project, "--out july", &[("x", &|_| 3), ("weak", &|_| 2)]).exits(0);
    project
}

#[test]
fn markdown_has_every_sentence_of_the_first_screen_before_the_same_leaderboard() {
    let server = obliging_judge();
    let project = two_runs(&server);
    for (flag, language, heading) in [("", "en", "## Leaderboard"), ("--lang zh", "zh", "## 排行榜")] {
        let markdown = exported(&project, &format!("june july {flag}")).replace('\\', "");
        let (opening, tables) = markdown.split_once(heading).unwrap();
        let report = Report::in_language(&project, "june july", language);
        let texts = report.first_screen().split('<').filter_map(|tag| Some(tag.split_once('>')?.1.trim()));
        let texts: Vec<String> = texts.filter(|text| !text.is_empty()).map(|text| text.replace("&lt;", "<")).collect();
        assert!(texts.len() > 12);
        for text in texts {
            assert_has(opening, &[&text]);
        }
        assert_eq!(tables.matches("| # |").count(), 1);
        assert_has(tables, &["| 1 | top |", "| 2 | x@june |", "| 2 | x@july |", "| 4 | weak |"]);
    }
    // With its gap at 1, `top` has (39 × 5 + 1) / 40.
    let english = exported(&project, "june july");
    assert_has(&english, &["for: x@june, x@july.", "from 4.900 to 5.000", "june: top has answers missing in 1 case:"]);
    assert_has(&exported(&project, "june --lang zh"), &["## 警告", "在 1 个病例中缺少回答", "| 模型 |"]);
}

#[test]
fn a_workbook_has_a_sheet_of_conclusions_and_a_csv_export_prints_them() {
    let server = obliging_judge();
    let project = two_runs(&server);
    project.run("report june --out r.xlsx").exits(0);
    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(project.path("r.xlsx")).unwrap();
    assert_eq!(workbook.sheet_names(), ["summary", "items", "conclusions"]);
    let sheet = workbook.worksheet_range("conclusions").unwrap();
    let rows: String = sheet.rows().map(|row| format!("{}|{}|{}\n", row[0], row[1], row[2])).collect();
    assert_has(&rows, &["conclusion|Which model is best?|top is clearly ahead", "warning||top has answers missing"]);

    let output = project.run("report june --out r.csv").exits(0).says("warning: top has answers missing");
    assert_has(&output.stdout, &["top is clearly ahead", "never checked against people", "1 of 80 items"]);
    let as_json = project.run("report june --out r.csv --json").exits(0).says("top is clearly ahead");
    assert_eq!(as_json.json()["files"], json!(["r.csv", "r-items.csv"]));
}

#[test]
fn a_later_report_says_why_the_run_stopped_until_it_is_finished() {
    let server =
        Server::start(|request| if request.model() == "judge" { obliging(request) } else { request.say("§4§") });
    let project = Project::new(&server, 20, 1);
    project.configure(&server, "concurrency = 1", "price_input = 1000000\nprice_output = 1000000\nmax_tokens = 10");
    project.run(&format!("{RUN} --budget 3000")).exits(3);
    let reason = "The run stopped early: the next call could pass the budget of 3000";
    Report::of(&project, "run").says(&[reason]);
    assert_has(&exported(&project, "run --no-transcripts"), &[reason, "has not finished"]);

    project.run(RUN).exits(0);
    assert!(!exported(&project, "run").contains("stopped"));
}

/// The model is right on 2 of 2 in one task and on 1 of 2 in the other.
#[test]
fn markdown_gives_a_suites_mean() {
    let project = Project::empty();
    let mut answers = Vec::new();
    for (name, replies) in [("one", ["A", "A"]), ("two", ["A", "B"])] {
        let exam = "reader = 'exam'\nprompt = 'candidate/exam.txt'\nparser = 'choice'\nmetrics = ['accuracy']";
        let task = format!("name = 'ward/{name}'\n{exam}\nfiles.test = ['{name}_test.jsonl']\n");
        project.write(&format!("rubrics/tasks/ward/{name}.toml"), task);
        let case = |id| json!({"id": id, "question": format!("{name}{id}"), "A": "甲", "B": "乙", "answer": "A"});
        project.write_lines(&format!("data/{name}_test.jsonl"), (0..2).map(case));
        for (id, reply) in replies.iter().enumerate() {
            answers.push(json!({"task": format!("ward/{name}"), "id": id, "model": "m", "answer": reply}));
        }
    }
    project.write("clinjudge.toml", "");
    project.write_lines("answers.jsonl", answers);
    project.run("grade ward --data data --answers answers.jsonl --out run").exits(0);
    assert_has(&exported(&project, "run"), &["**ward** (run), the mean over 2 tasks", "| m | 0.750 ", "**ward/two**"]);
}
