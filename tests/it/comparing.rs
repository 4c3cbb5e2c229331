//! `compare`, and the gates.

use serde_json::{Value, json};

use crate::support::project::{Project, assert_close};
use crate::support::server::{Server, verdict};

/// A judge that gives the score which the answer names.
fn obliging_judge() -> Server {
    Server::start(|request| request.say(&verdict([request.text().split('§').nth(1).unwrap().parse().unwrap(); 4])))
}

/// Grades one model into the folder `out`. A score of 0 leaves the answer out.
fn grade(
    project: &Project,
    model: &str,
    out: &str,
    flags: &str,
    score: impl Fn(usize) -> usize,
) -> crate::support::project::Output {
    let rows =
        (0..40).flat_map(|id| [1, 2].map(|turn| json!({"id": id, "turn": turn, "answer": format!("§{}§", score(id))})));
    project.write_lines("a.jsonl", rows.filter(|row| row["answer"] != "§0§"));
    project.run(&format!(
        "grade cmb-clin --data cases.json --answers a.jsonl --model {model} --out {out} --judge judge {flags}"
    ))
}

fn overall(comparison: &Value) -> Vec<&Value> {
    comparison["pairs"].as_array().unwrap().iter().filter(|pair| pair["metric"] == "overall").collect()
}

#[test]
fn differences_are_paired_by_item_tested_by_case_and_corrected_for_their_number() {
    let server = obliging_judge();
    let project = Project::new(&server, 40, 2);
    let usual = |id| 2 + id % 3;
    grade(&project, "plain", "plain", "", usual).exits(0);
    grade(&project, "twin", "twin", "", |id| if id < 30 { usual(id) } else { 0 }).exits(3);
    grade(&project, "good", "good", "", |id| usual(id) + usize::from(id % 4 == 0)).exits(0);
    let comparison =
        project.run("compare good plain twin --json").exits(0).says("twin: 20 of 80 items are unscored").json();
    let [good_plain, _, plain_twin] = overall(&comparison)[..] else { panic!("expected three pairs") };

    assert_eq!([&good_plain["n"], &good_plain["cases"], &plain_twin["n"]], [80, 40, 60]);
    assert_eq!(good_plain["difference"]["value"], 0.25);
    // Ten cases differ, all one way: 2 / 2^10, which is above the t-test's 0.0009.
    assert_close(&good_plain["p"], 2.0 / 1024.0, 1e-12);
    assert_close(&good_plain["p_adjusted"], 3.0 * 2.0 / 1024.0, 1e-12);
    assert_eq!([&plain_twin["difference"]["value"], &plain_twin["p"]], [0.0, 1.0]);
    assert_eq!(comparison["groups"][4]["groups"][0], json!(["good"]));
    assert_eq!(comparison["groups"][4]["groups"][1].as_array().unwrap().len(), 2);
}

#[test]
fn a_run_compared_with_itself_shows_no_difference() {
    let server = obliging_judge();
    let project = Project::new(&server, 40, 2);
    grade(&project, "m", "run", "", |_| 5).exits(0);
    let comparison = project.json("compare run run --baseline m --json");
    let pair = overall(&comparison)[0];
    assert_eq!([&pair["difference"]["value"], &pair["p_adjusted"]], [0.0, 1.0]);
    assert!(pair["difference"]["ci"][0].as_f64() < pair["difference"]["ci"][1].as_f64());
    project.run("compare run").exits(2).says("nothing to compare");
}

#[test]
fn other_protocols_and_other_data_are_refused() {
    let server = obliging_judge();
    let project = Project::new(&server, 40, 2);
    grade(&project, "a", "a", "", |_| 3).exits(0);
    grade(&project, "b", "b", "--history reference", |_| 4).exits(0);
    project.run("compare a b").exits(2).says("another history").says("--mix-protocols");
    project.run("compare a b --mix-protocols").exits(0).says("different protocols");
    project.edit("cases.json", "第7例病情", "别的病情");
    grade(&project, "c", "c", "", |_| 4).exits(0);
    project.run("compare a c").exits(2).says("case 7 is not the same case");
}

#[test]
fn gates_fail_with_4_and_never_pass_by_default() {
    let server = obliging_judge();
    let project = Project::new(&server, 40, 2);
    grade(&project, "m", "typo", "--fail-under proficency=3", |_| 4).exits(2).says("did you mean `proficiency`?");
    assert_eq!(server.count(), 0);
    grade(&project, "m", "old", "--fail-under proficiency=4", |_| 4).exits(0);
    grade(&project, "m", "new", "--fail-under proficiency=3.6", |id| 3 + id % 2).exits(4).says("proficiency 3.5");
    grade(&project, "m", "noise", "", |id| if id == 0 { 3 } else { 4 }).exits(0);
    grade(&project, "m", "dodger", "", |id| 4 * (id % 2)).exits(3);

    project.run("compare old new --baseline m").exits(4).says("m@new is 0.500 worse than m@old");
    project.run("compare old new --baseline m@new --fail-under overall=3.9").exits(0);
    project.run("compare old noise --baseline m").exits(0);
    project.run("compare old dodger --baseline m").exits(3);
    project.run("compare new --fail-under overall=3.9").exits(4);
    project.run("compare old new --baseline x").exits(2);
}
