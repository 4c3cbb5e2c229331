//! Gates on a flat judge, on a part of a suite, on one run twice, and on old answers.

use serde_json::json;

use crate::gating::grade_tasks;
use crate::support::json::list;
use crate::support::project::{Output, Project, RUN};
use crate::support::server::{Request, Server, verdict};

/// `judge` gives the score that the answer names, and `judge2` gives 5 to everything.
fn judges() -> Server {
    Server::start(|request| match request.model() {
        "judge-2" => request.say(&verdict([5; 4])),
        _ => request.say(&verdict([request.text().split('§').nth(1).unwrap().parse().unwrap(); 4])),
    })
}

/// Each model comes with the score that all its answers deserve.
fn grade(project: &Project, cases: usize, models: &[(&str, usize)], flags: &str) -> Output {
    let mut rows = Vec::new();
    for (model, score) in models {
        rows.extend((0..cases).map(|id| json!({"id": id, "model": model, "answer": format!("§{score}§回答{id}")})));
    }
    project.write_lines("answers.jsonl", rows);
    project.run(&format!("grade cmb-clin --data cases.json --answers answers.jsonl {flags}"))
}

#[test]
fn the_remedy_for_a_flat_judge_passes_only_if_the_judge_tells_the_poor_model_apart() {
    let server = judges();
    let project = Project::new(&server, 24, 1);
    let remedy = "--baseline poor --fail-under fluency=4";
    grade(&project, 24, &[("good", 5)], "--judge judge --out alone --fail-under fluency=4")
        .exits(4)
        .says("compare DIR --baseline POOR --fail-under fluency=4");

    let both = [("good", 5), ("poor", 2)];
    grade(&project, 24, &both, "--judge judge --out sound").exits(0);
    assert!(!project.run(&format!("compare sound {remedy}")).exits(0).stderr.contains("hardly vary"));

    grade(&project, 24, &both, "--judge judge2 --out flat").exits(0);
    project.run(&format!("compare flat {remedy}")).exits(4);
    project.run("compare flat").exits(0).says("flat: The scores of judge2 hardly vary");
    for baseline in ["good", "poor"] {
        let output = project.run(&format!("compare flat --baseline {baseline} --json")).exits(3);
        let comparison = output.says("judge2 gave the same scores to 48 of 48 answers").json();
        assert_eq!(list(&comparison["untested"]).len(), 1);
        assert!(comparison["warnings"].to_string().contains("hardly vary"));
    }
}

#[test]
fn a_judge_that_tells_two_runs_apart_has_tested_them() {
    let server = judges();
    let project = Project::new(&server, 24, 1);
    for (out, score) in [("old", 2), ("new", 5), ("newer", 5)] {
        grade(&project, 24, &[("m", score)], &format!("--judge judge --out {out}")).exits(0);
    }
    project.run("compare old new --baseline m").exits(0);
    project.run("compare new old --baseline m").exits(4);
    project.run("compare new newer --baseline m").exits(3).says("24 of 24 answers");
}

#[test]
fn a_gate_that_passes_on_a_flat_judge_or_member_says_so() {
    let server = judges();
    let small = Project::new(&server, 9, 1);
    let models = [("one", 4), ("two", 3)];
    grade(&small, 9, &models, "--judge judge2 --out run --fail-under fluency=4").exits(0).says(
        "Gate passed: --fail-under fluency=4 for one on cmb-clin, but on scores that hardly vary: judge2 gave the same \
         scores to 18 of 18 answers.",
    );
    small.run("compare run --baseline one").exits(0).says("Gate passed: two against one on cmb-clin, but");
    assert!(!small.run("compare run --fail-under fluency=4 --fail-over overall=1").exits(4).stderr.contains("passed"));

    let large = Project::new(&server, 24, 1);
    grade(&large, 24, &models, "--judge judge --judge judge2 --out run").exits(0);
    let output = large.run("compare run --baseline two --json").exits(0).says("run: The scores of judge2 hardly vary");
    let comparison = output.says("the jury's member judge2 gave the same scores to 48 of 48").json();
    assert_eq!(list(&comparison["weak_passes"]).len(), 1);
}

#[test]
fn a_gate_on_a_part_of_a_suite_does_not_pass_and_one_on_its_tasks_does() {
    let project = Project::empty();
    grade_tasks(&project, "cblue", "part", &["KUAKE-QQR"]);
    grade_tasks(&project, "cblue", "again", &["KUAKE-QQR"]);
    let gated = |task: &str, gate: &str| {
        project.run(&format!("grade {task} --data part-data --answers part-data --model m --fail-under {gate}"))
    };
    gated("cblue", "accuracy=0.9").exits(3).says("cblue/kuake-qtr").says("in place of the suite's: cblue/kuake-qqr.");
    gated("cblue", "accuracy=1.1").exits(4);
    gated("cblue/kuake-qqr", "accuracy=0.9").exits(0);

    let comparison = project.run("compare part --fail-under accuracy=0.9 --json").exits(3).json();
    assert!(comparison["untested"][0].to_string().contains("cblue/kuake-qtr"));
    project.run("compare part again --baseline m").exits(3).says("Not tested: again: the suite's tasks");
    project.run("compare part again").exits(0).says("part: The suite's results are partial");
}

#[test]
fn a_run_that_is_its_own_baseline_under_any_name_draws_a_warning() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 12, 1);
    project.json(RUN);
    std::os::unix::fs::symlink(project.path("run"), project.path("latest")).unwrap();
    for file in ["manifest.json", "cases.jsonl", "journal.jsonl"] {
        project.write(&format!("copy/{file}"), project.read(&format!("run/{file}")));
    }
    for other in ["run", "./run/", "latest", "copy"] {
        project.run(&format!("compare run {other} --baseline a")).exits(0).says("compared with itself");
    }
    project.json(&RUN.replace("--out run", "--out new --revision a=2"));
    assert!(!project.run("compare run new --baseline a").exits(0).stderr.contains("compared with itself"));
}

#[test]
fn a_finished_run_that_is_gated_again_says_whose_answers_those_are() {
    const LINE: &str = "that a gave at an earlier start";
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    let gated = format!("{RUN} --fail-under fluency=1");
    assert!(!project.run(&gated).exits(0).stderr.contains(LINE));
    assert!(!project.run(RUN).exits(0).stderr.contains(LINE));
    project.run(&gated).exits(0).says(LINE).says("a new --revision NAME=TEXT and a new --out");
}
