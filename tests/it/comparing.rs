//! `compare`, and the gates.

use serde_json::{Value, json};

use crate::support::json::{list, text};
use crate::support::project::{Output, Project, assert_close};
use crate::support::server::{Server, verdict};

/// A judge that gives the score which the answer names.
fn obliging_judge() -> Server {
    Server::start(|request| {
        let score = request.text().split('§').nth(1).unwrap().parse().unwrap();
        request.say(&verdict([score; 4]))
    })
}

/// Grades one model into the folder `out`. A score of 0 leaves the answer out.
fn grade(project: &Project, model: &str, out: &str, flags: &str, score_of_case: impl Fn(usize) -> usize) -> Output {
    let mut rows = Vec::new();
    for id in 0..40 {
        let score = score_of_case(id);
        if score > 0 {
            rows.extend([1, 2].map(|turn| json!({"id": id, "turn": turn, "answer": format!("§{score}§")})));
        }
    }
    project.write_lines("a.jsonl", rows);
    let command = "grade cmb-clin --data cases.json --answers a.jsonl --judge judge";
    project.run(&format!("{command} --model {model} --out {out} {flags}"))
}

fn overall(comparison: &Value) -> Vec<&Value> {
    list(&comparison["pairs"]).iter().filter(|pair| pair["metric"] == "overall").collect()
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

    assert_eq!(good_plain["n"], 80);
    assert_eq!(good_plain["cases"], 40);
    assert_eq!(good_plain["difference"]["value"], 0.25);
    // Ten cases differ, all one way: 2 / 2^10, which is above the t-test's 0.0009.
    assert_close(&good_plain["p"], 2.0 / 1024.0, 1e-12);
    assert_close(&good_plain["p_adjusted"], 3.0 * 2.0 / 1024.0, 1e-12);
    assert_eq!(plain_twin["n"], 60);
    assert_eq!(plain_twin["difference"]["value"], 0.0);
    assert_eq!(plain_twin["p"], 1.0);

    let [best, rest] = list(&comparison["groups"][4]["groups"]) else { panic!("expected two groups") };
    assert_eq!(*best, json!(["good"]));
    let mut tied: Vec<&str> = list(rest).iter().map(text).collect();
    tied.sort_unstable();
    assert_eq!(tied, ["plain", "twin"]);
}

#[test]
fn a_run_compared_with_itself_shows_no_difference() {
    let server = obliging_judge();
    let project = Project::new(&server, 40, 2);
    grade(&project, "m", "run", "", |_| 5).exits(0);
    let comparison = project.json("compare run run --baseline m --json");
    let pair = overall(&comparison)[0];
    assert_eq!(pair["difference"]["value"], 0.0);
    assert_eq!(pair["p_adjusted"], 1.0);
    // By Wilson, a share of z² / (40 + z²) of all cases could still differ, by up to 4 points.
    let reach = 4.0 * 3.8415 / 43.8415;
    assert_close(&pair["difference"]["ci"][0], -reach, 1e-4);
    assert_close(&pair["difference"]["ci"][1], reach, 1e-4);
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
    project.run("compare old new --baseline nobody").exits(2).says("nobody");
}
