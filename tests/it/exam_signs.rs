//! An exam is refused under a judged task, before any call, and what only resembles one is not.

use serde_json::json;

use crate::support::project::Project;
use crate::support::server::{Request, Server};

const REFUSAL: &str = "is a multiple-choice exam";

#[test]
fn an_exam_in_any_layout_is_refused_under_a_judged_task() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 0, 0);
    let nested = json!([{"id": 1, "question": "首选？", "option": {"A": "甲", "B": "乙"}, "answer": "B"}]).to_string();
    let listed = json!({"question": "首选？", "choices": ["甲", "乙", "丙"], "answer": 1}).to_string();
    for exam in [
        nested.as_str(),
        listed.as_str(),
        "题号,题干,A,B,C,答案\n1,首选？,甲,乙,丙,AC\n",
        "question,options,answer\n首选？,A. 甲 B. 乙,乙\n",
        "question,opa,opb,opc,opd,cop\n首选？,甲,乙,丙,丁,2\n",
        "问题,A,B,C,D\n首选？,甲,乙,丙,丁\n",
        "问题,选项A,选项B,答案\n简述病因。,,,感染\n首选？,甲,乙,A\n",
    ] {
        project.write("exam", exam);
        for command in ["run cmb-clin --model a", "run dialogue --model a --dry-run", "grade dialogue"] {
            project.run(&format!("{command} --data exam --judge judge")).exits(2).says(REFUSAL).says("`exam`");
        }
    }
    project.run("run cmb-clin --data exam --model a --judge judge --lang zh").exits(2).says("第 3 行带有选项");
    assert_eq!(server.count(), 0);
    assert!(!project.path("runs").exists());
}

#[test]
fn a_run_that_began_with_an_exam_under_a_judged_task_goes_on_with_a_warning() {
    const RUN: &str = "run cmb-clin --data exam --model a --judge judge --no-cache";
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 0, 0);
    // The first release read these two files as the same cases.
    project.write("exam", "question,reference\n首选？,B\n");
    let first = project.run(&format!("{RUN} --lang en")).exits(0).stdout;
    assert!(first.contains("2 calls sent (0 retries"), "{first}");
    project.write("exam", "question,option_a,option_b,reference\n首选？,甲,乙,B\n");
    project.run(RUN).exits(0).says("Resuming").says("without their options, and goes on in that way");
    project.run(&format!("{RUN} --out another")).exits(2).says(REFUSAL);
    assert_eq!(server.count(), 2);
}

#[test]
fn answers_in_lettered_columns_and_logged_choices_are_no_exam() {
    let project = Project::new(&Server::start(Request::usual), 0, 0);
    let choices = json!([{"message": {"content": "多喝水"}}, {"message": {"content": "休息"}}]);
    let logged = json!({"question": "发热怎么办？", "reference": "退热", "choices": choices}).to_string();
    for cases in [
        "问题,参考答案,A,B,C,D\n诊断？,肺炎,肺炎,感冒,肺炎,结核\n",
        "question,A,B\n发热怎么办？,多喝水,休息\n",
        "question,reference\nChild-Pugh 分级？,B\n",
        "question,options,reference\n如何治疗？,手术或保守治疗,手术\n",
        logged.as_str(),
    ] {
        project.write("cases", cases);
        let forecast = project.json("run cmb-clin --data cases --model a --judge judge --dry-run --json");
        assert_eq!(forecast["calls"]["planned"], 2, "{cases}");
    }
}

#[test]
fn an_empty_file_is_called_empty() {
    let project = Project::empty();
    for content in ["", "\u{feff}\r\n"] {
        project.write("logs.csv", content);
        project.run("grade dialogue --data logs.csv --judge lexical").exits(2).says("logs.csv is empty");
    }
}
