//! A gate passes only what it has tested, and `compare` joins only what belongs together.

use std::ops::Range;

use serde_json::{Value, json};

use crate::support::json::{find, list};
use crate::support::project::Project;
use crate::support::server::{Server, verdict};

/// A judge that gives the score which the answer names.
fn obliging_judge() -> Server {
    Server::start(|request| request.say(&verdict([request.text().split('§').nth(1).unwrap().parse().unwrap(); 4])))
}

fn case(id: usize) -> Value {
    json!({"id": id, "description": format!("病情{id}"), "question": "诊断？", "reference": format!("参考{id}")})
}

/// Grades `model` on these cases into the folder `out`. A score of 0 leaves the answer out.
fn grade(project: &Project, model: &str, out: &str, ids: Range<usize>, score: impl Fn(usize) -> usize) {
    project.write_lines("cases.jsonl", ids.clone().map(case));
    let answered = ids.filter(|&id| score(id) > 0);
    project.write_lines("a.jsonl", answered.map(|id| json!({"id": id, "answer": format!("§{}§", score(id))})));
    let files = "--data cases.jsonl --answers a.jsonl --max-unscored 100%";
    project.run(&format!("grade cmb-clin {files} --model {model} --out {out} --judge judge")).exits(0);
}

fn log(id: usize, model: &str, opening: &str, score: usize) -> Value {
    let messages =
        json!([{"role": "user", "content": opening}, {"role": "assistant", "content": format!("§{score}§")}]);
    json!({"id": id, "model": model, "messages": messages})
}

fn grade_logs(project: &Project, out: &str, logs: impl IntoIterator<Item = Value>) {
    project.write_lines("logs.jsonl", logs);
    project.run(&format!("grade dialogue --data logs.jsonl --judge judge --out {out}")).exits(0);
}

/// Grades answers that are all right on these tasks of CBLUE.
pub fn grade_tasks(project: &Project, name: &str, out: &str, tasks: &[&str]) {
    for task in tasks {
        let row = |id| json!({"id": id, "query": "甲", "title": "乙", "query1": "甲", "query2": "乙", "label": "1"});
        project.write_lines(&format!("{out}-data/{task}/{task}_dev.json"), (0..20).map(row));
        project.write_lines(
            &format!("{out}-data/{task}/answers.jsonl"),
            (0..20).map(|id| json!({"id": id, "answer": "1"})),
        );
    }
    project.run(&format!("grade {name} --data {out}-data --answers {out}-data --model m --out {out}")).exits(0);
}

#[test]
fn runs_without_a_case_in_common_are_refused_although_another_pair_can_be_tested() {
    let server = obliging_judge();
    let project = Project::new(&server, 0, 0);
    grade(&project, "base", "base", 0..20, |id| 4 + id % 2);
    grade(&project, "twin", "twin", 0..20, |id| 4 + id % 2);
    grade(&project, "other", "other", 100..120, |_| 2);
    project.run("compare base twin --baseline base").exits(0);
    for flags in ["", "--baseline base", "--fail-under overall=1"] {
        project.run(&format!("compare base twin other {flags}")).exits(2).says("have no case of cmb-clin in common");
    }
}

#[test]
fn another_reference_makes_another_case() {
    let server = obliging_judge();
    let project = Project::new(&server, 0, 0);
    grade(&project, "a", "a", 0..20, |_| 4);
    project.edit("cases.jsonl", "参考13", "别的参考");
    project.run("grade cmb-clin --data cases.jsonl --answers a.jsonl --model b --out b --judge judge").exits(0);
    project.run("compare a b").exits(2).says("case 13 is not the same case");
}

#[test]
fn logs_are_paired_only_if_they_begin_alike() {
    let server = obliging_judge();
    let project = Project::new(&server, 0, 0);
    grade_logs(&project, "june", (0..20).map(|id| log(id, "a", &format!("六月{id}"), 4)));
    grade_logs(&project, "july", (0..20).map(|id| log(id, "b", &format!("七月{id}"), 4)));
    grade_logs(&project, "again", (0..20).map(|id| log(id, "b", &format!("六月{}", id.max(1)), 4)));
    project.run("compare june july --baseline a").exits(2).says("is not the same case");
    project
        .run("compare june again --baseline a")
        .exits(0)
        .says("has one id but begins differently, and is still paired: 0.");
}

#[test]
fn models_with_no_or_few_items_in_common_are_in_no_group_and_pass_no_gate() {
    let server = obliging_judge();
    let project = Project::new(&server, 0, 0);
    let logs =
        |model: &'static str, ids: Range<usize>, score| ids.map(move |id| log(id, model, &format!("问{id}"), score));
    let tested = logs("a", 0..20, 4).chain(logs("b", 0..20, 4));
    grade_logs(&project, "run", tested.chain(logs("none", 50..70, 2)).chain(logs("few", 17..37, 2)));

    let comparison = project.run("compare run --json").exits(0).says("not known whether they differ").json();
    let overall = find(&comparison["groups"], "metric", "overall");
    assert_eq!(overall["groups"], json!([["a", "b"]]));
    assert_eq!(overall["ungrouped"], json!(["none", "few"]));
    let table = project.run("compare run").stdout;
    assert_eq!(table.matches("not told apart").count(), 5, "only a and b, in five metrics: {table}");

    let output = project.run("compare run --baseline a --json").exits(3);
    let output =
        output.says("none against a on dialogue: only 0 of 20").says("few against a on dialogue: only 3 of 20");
    assert_eq!(list(&output.json()["untested"]).len(), 2);
    // Three cases that all lean one way have p = 2/8.
    project.run("compare run --baseline a --max-unscored 100%").exits(3).says("on 3 cases in common");
}

#[test]
fn a_gate_that_could_not_fail_does_not_pass() {
    let server = obliging_judge();
    let project = Project::new(&server, 0, 0);
    // Five cases give at best 2/32, and six 2/64. The four dimensions share 0.05, which takes eight: 2/256.
    for (cases, exit_if_worse, exit_if_equal) in [(5, 3, 3), (6, 4, 3), (8, 4, 0)] {
        grade(&project, "m", &format!("old{cases}"), 0..cases, |_| 5);
        grade(&project, "m", &format!("new{cases}"), 0..cases, |_| 3);
        project.run(&format!("compare old{cases} new{cases} --baseline m")).exits(exit_if_worse);
        grade(&project, "m", &format!("same{cases}"), 0..cases, |_| 5);
        project.run(&format!("compare old{cases} same{cases} --baseline m")).exits(exit_if_equal);
    }
    grade(&project, "m", "behind", 0..8, |id| if id < 4 { 3 } else { 5 });
    project.run("compare old8 behind --baseline m").exits(0).says("it is 1.000 behind");
}

#[test]
fn a_smaller_run_can_be_held_to_a_larger_baseline_and_not_the_other_way_round() {
    let server = obliging_judge();
    let project = Project::new(&server, 0, 0);
    grade(&project, "m", "small", 0..10, |_| 4);
    grade(&project, "m", "large", 0..40, |id| if id < 10 { 4 } else { 1 });
    project.run("compare large small --baseline m").exits(0).says("they share 10 of 40");
    project.run("compare small large --baseline m").exits(3).says("only 10 of 40 items");
}

#[test]
fn a_mostly_unscored_model_passes_under_no_allowance() {
    let server = obliging_judge();
    let project = Project::new(&server, 0, 0);
    grade(&project, "base", "base", 0..40, |_| 4);
    grade(&project, "twin", "twin", 0..40, |_| 4);
    grade(&project, "gaps", "gaps", 0..40, |id| if id < 12 { 4 } else { 0 });
    project.run("compare base twin gaps --baseline base --max-unscored 100%").exits(3).says("less than half");
    project.run("compare base twin gaps --baseline gaps --max-unscored 100%").exits(3);
    assert_eq!(project.json("compare base twin gaps --json")["groups"][0]["ungrouped"], json!(["gaps"]));
}

#[test]
fn a_dead_model_passes_under_no_allowance() {
    let server = Server::start(|request| if request.model() == "cand-c" { request.say("") } else { request.usual() });
    let project = Project::new(&server, 12, 1);
    project.run("run cmb-clin --data cases.json --model a --model b --model c --judge judge --out run").exits(3);
    project.run("compare run --baseline a --max-unscored 100%").exits(3).says("c against a on cmb-clin: only 0 of 12");
    project.run("compare run --baseline c --max-unscored 100%").exits(2).says("c: 12 of 12 items are unscored");
}

#[test]
fn a_task_that_only_one_side_has_is_untested() {
    let project = Project::empty();
    grade_tasks(&project, "cblue", "both", &["KUAKE-QQR", "KUAKE-QTR"]);
    grade_tasks(&project, "cblue", "part", &["KUAKE-QQR"]);
    grade_tasks(&project, "cblue/kuake-qqr", "qqr", &["KUAKE-QQR"]);
    grade_tasks(&project, "cblue/kuake-qtr", "qtr", &["KUAKE-QTR"]);

    project.run("compare part both --baseline m").exits(3).says("m on cblue/kuake-qtr: the baseline m has no results");
    project.run("compare both part --baseline m").exits(3).says("m in part has no results on cblue/kuake-qtr");
    project.run("compare both qqr --baseline m@both").exits(0).says("m in qqr has no results on cblue/kuake-qtr");
    let in_two_runs = project.run("compare both qqr qtr --baseline m").exits(0);
    assert!(!in_two_runs.stderr.contains("has no results"), "{}", in_two_runs.stderr);
    project.run("compare qqr qqr qtr --baseline m").exits(2).says("nothing to compare in qtr");
    project.run("compare qqr qqr qtr").exits(0).says("m is the only model on cblue/kuake-qtr");
}

#[test]
fn a_bound_on_a_metric_that_the_model_lacks_is_untested() {
    let server = Server::start(|request| request.usual());
    let project = Project::new(&server, 12, 1);
    let rubric = "name = 'tone'\n[[dimensions]]\nname = 'fluency'\nmin = 1\nmax = 5\ndescription = 'Reads well.'\n";
    project.write("tone.toml", rubric);
    project.run("run cmb-clin --data cases.json --model a --judge judge --out a").exits(0);
    project.run("run cmb-clin --data cases.json --model b --judge judge --out b --rubric tone.toml").exits(0);
    project.run("compare a b --mix-protocols --fail-under fluency=1").exits(0);
    project.run("compare a b --mix-protocols --fail-under proficiency=1").exits(3).says("b has no proficiency");
}
