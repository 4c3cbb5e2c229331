//! Whether the judge can be trusted.

use serde_json::{Value, json};

use super::{CASES, NO_ANSWER, Report, grade, obliging_judge};
use crate::support::json::{find, list};
use crate::support::project::{Output, Project};
use crate::support::server::{Server, verdict};

const DIMENSIONS: [&str; 4] = ["fluency", "relevance", "completeness", "proficiency"];

fn high(id: usize) -> usize {
    3 + id % 3
}

fn low(id: usize) -> usize {
    3 + id % 2 * (id % 3) / 2
}

fn graded(server: &Server, out: &str) -> Project {
    let project = Project::new(server, CASES, 1);
    grade(&project, &format!("--out {out}"), &[("high", &high), ("low", &low)]).exits(0);
    project
}

/// `score` gets a dimension, the case and the judge's score.
fn rate(project: &Project, cases: usize, score: impl Fn(&str, usize, usize) -> Option<usize>) {
    let mut rows = Vec::new();
    for id in 0..cases {
        for (model, judged) in [("high", high(id)), ("low", low(id))] {
            for dimension in DIMENSIONS {
                let Some(score) = score(dimension, id, judged) else { continue };
                rows.push(json!({"case": id, "model": model, "rater": "r", "dimension": dimension, "score": score}));
            }
        }
    }
    project.write_lines("human.jsonl", rows);
}

fn agree(project: &Project, flags: &str) -> Output {
    project.run(&format!("agree --human human.jsonl --resamples 200 {flags}")).exits(0)
}

fn report_after(cases: usize, score: impl Fn(&str, usize, usize) -> Option<usize>) -> Report {
    let server = obliging_judge();
    let project = graded(&server, "run");
    rate(&project, cases, score);
    agree(&project, "--run run");
    Report::of(&project, "run")
}

#[test]
fn a_judge_that_agrees_in_every_dimension_is_trusted() {
    let report = report_after(CASES, |_, _, judged| Some(judged));
    assert_eq!([&report.judge()["answer"], &report.judge()["task"]], ["yes", "cmb-clin"]);
    report.says(&["Yes, for single answers too", "checked on 80 answers"]);
}

/// The overall score is then off by 2 / 4, which is just within an eighth of the scale.
#[test]
fn an_offset_in_one_dimension_is_no_yes() {
    let report = report_after(CASES, |dimension, _, judged| Some(judged - 2 * usize::from(dimension == "proficiency")));
    assert_eq!(report.judge()["answer"], "partly");
    report.says(&["Only in part", "Proficiency +2.00", "no (Proficiency)"]).never_says(&["Yes,"]);
}

#[test]
fn a_dimension_that_nobody_rated_is_no_yes() {
    let report = report_after(CASES, |dimension, _, judged| (dimension != "relevance").then_some(judged));
    assert_eq!(report.judge()["answer"], "partly");
    report.says(&["Nobody rated: Relevance"]);
}

#[test]
fn a_judge_that_turns_the_order_round_is_not_trusted() {
    assert_eq!(report_after(CASES, |_, _, judged| Some(8 - judged)).judge()["answer"], "no");
}

#[test]
fn too_few_ratings_say_which_way_they_lean() {
    let agreeing = report_after(6, |_, _, judged| Some(judged));
    let opposed = report_after(6, |_, _, judged| Some(8 - judged));
    assert_eq!([&agreeing.judge()["answer"], &opposed.judge()["answer"]], ["too_few"; 2]);
    agreeing.says(&["it leans to yes"]);
    opposed.says(&["it leans to no"]);
}

#[test]
fn without_an_overall_score_every_dimension_counts_in_any_order() {
    for order in [["good", "bad"], ["bad", "good"]] {
        let project = Project::empty();
        let rows = |rater: &'static str| {
            (0..CASES).flat_map(move |id| {
                order.map(|dimension| {
                    let is_reversed = rater == "r" && dimension == "bad";
                    let score = if is_reversed { 5 - id % 5 } else { 1 + id % 5 };
                    // No answer has both dimensions, so there is no overall score.
                    json!({"case": format!("{dimension}{id}"), "rater": rater, "dimension": dimension, "score": score})
                })
            })
        };
        project.write_lines("human.jsonl", rows("r"));
        project.write_lines("judged.jsonl", rows("j"));
        let output = agree(&project, "--judged judged.jsonl --scale 1-5 --out study");
        assert!(output.stdout.contains("in the rated dimensions? Only in part."), "{}", output.stdout);
        let report = Report::of(&project, "study");
        assert_eq!([&report.judge()["answer"], &report.judge()["task"]], [&json!("partly"), &Value::Null]);
    }
}

#[test]
fn an_agreement_made_on_a_partial_run_is_out_of_date_once_the_run_goes_on() {
    let server = obliging_judge();
    let project = graded(&server, "run");
    let journal = project.read("run/journal.jsonl");
    let first_lines: String = journal.split_inclusive('\n').take(60).collect();
    project.write("run/journal.jsonl", first_lines);
    rate(&project, CASES, |_, _, judged| Some(judged));
    agree(&project, "--run run");
    let partial = Report::of(&project, "run");
    assert_eq!([&partial.judge()["out_of_date"], &partial.judge()["answer"]], [&json!(false), &json!("yes")]);

    grade(&project, "--out run --lang en", &[("high", &high), ("low", &low)]).exits(0);
    assert!(project.read("run/report.html").contains("The check against people is out of date"));
    let report = Report::of(&project, "run");
    assert_eq!([&report.judge()["out_of_date"], &report.judge()["answer"]], [&json!(true), &json!("unchecked")]);
    report.says(&["the judge had given 60 scores, and there are now 80"]);
    Report::in_language(&project, "run", "zh").says(&["已过时"]);

    agree(&project, "--run run");
    assert_eq!(Report::of(&project, "run").judge()["answer"], "yes");
}

#[test]
fn the_agreements_that_the_first_release_stored_are_current_until_their_runs_change() {
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    for folder in ["stored/clinical", "kinds/runs/healthbench-ea78749a", "kinds/runs/cmb-clin-ff2585dc"] {
        let project = Project::empty();
        for file in ["manifest.json", "cases.jsonl", "journal.jsonl", "agreement.json"] {
            project.write(&format!("run/{file}"), std::fs::read(fixtures.join(folder).join(file)).unwrap());
        }
        assert_eq!(Report::of(&project, "run").judge()["answer"], "too_few", "{folder}");
        project.write("run/journal.jsonl", "");
        assert_eq!(Report::of(&project, "run").judge()["out_of_date"], true, "{folder}");
    }
}

#[test]
fn an_agreement_speaks_only_for_the_cases_that_it_was_made_on() {
    let server = obliging_judge();
    let project = graded(&server, "checked");
    rate(&project, CASES, |_, _, judged| Some(judged));
    agree(&project, "--run checked --out elsewhere");
    project.edit("cases.json", "第7例病情", "别的病情");
    grade(&project, "--out other", &[("high", &|id| if id == 0 { NO_ANSWER } else { high(id) })]).exits(0);

    let report = Report::of(&project, "other checked elsewhere");
    let answers: Vec<Value> =
        report.conclusions("judge").iter().map(|own| json!([own["runs"], own["answer"]])).collect();
    assert_eq!(json!(answers), json!([[["other"], "unchecked"], [["checked"], "yes"]]));
    report.says(&["It depends on the task or the judge"]);
}

#[test]
fn a_jury_answers_for_its_mean_and_not_for_its_best_member() {
    let server = Server::start(|request| match request.model() {
        "judge-2" => request.say(&verdict([1; 4])),
        _ => super::obliging(request),
    });
    let project = Project::new(&server, CASES, 1);
    grade(&project, "--out run --judge judge2", &[("high", &high), ("low", &low)]).exits(0);
    rate(&project, CASES, |_, _, judged| Some(judged));
    agree(&project, "--run run");
    let report = Report::of(&project, "run");
    assert_eq!([&report.judge()["answer"], &report.judge()["agreements"][0]["judge"]], ["partly", "judge+judge2"]);
    report.says(&["For ranking models only"]);
}

#[test]
fn a_failed_audit_counts_against_its_own_judge_alone() {
    let server = Server::start(|request| request.say(&verdict([5; 4])));
    let project = Project::new(&server, CASES, 1);
    grade(&project, "--out run", &[("high", &high)]).exits(0);
    project.run("audit --data cases.json --judge judge --out same").exits(0);
    project.run("audit --data cases.json --judge judge2 --out another").exits(0);

    let same = Report::of(&project, "run same");
    assert_eq!([same.conclusions("judge").len(), same.conclusions("best").len()], [1, 1]);
    assert_eq!(same.judge()["answer"], "no");
    let another = Report::of(&project, "run another");
    let answers: Vec<&Value> = another.conclusions("judge").iter().map(|own| &own["answer"]).collect();
    assert_eq!(answers, ["unchecked", "no"]);
}

/// 2, 1, 4, 3, 6, 5 … against 1, 2, 3 … has a Spearman of 1 − 6 × 8 / (8 × 63) = 0.90 on eight answers.
#[test]
fn the_verdict_of_agree_says_which_way_it_leans() {
    let project = Project::empty();
    let rows = |rater: &'static str, score: fn(usize) -> usize| {
        (0..8).map(move |id| json!({"case": id, "rater": rater, "dimension": "d", "score": score(id)}))
    };
    project.write_lines("human.jsonl", rows("r", |id| 1 + id));
    project.write_lines("judged.jsonl", rows("near", |id| 1 + (id ^ 1)).chain(rows("far", |id| 8 - id)));
    let document = agree(&project, "--judged judged.jsonl --scale 1-8 --json").json();
    assert_eq!(list(&document["results"]).len(), 2);
    for (judge, leaning) in [("near", "yes"), ("far", "no")] {
        let verdict = &find(&document["results"], "judge", judge)["verdict"];
        assert_eq!(verdict["single_answers_leans"], leaning);
        assert!(verdict["text"].as_str().unwrap().ends_with(&format!("it leans to {leaning} so far.")));
    }
}

#[test]
fn the_demo_explains_the_alternative_annotator_test_and_gives_no_pass_marks() {
    let output = Project::empty().run("demo").exits(0);
    assert!(output.stdout.contains("is the alternative annotator test, and no part of the verdict"));
    assert!(!output.stdout.contains("passed"), "{}", output.stdout);
}
