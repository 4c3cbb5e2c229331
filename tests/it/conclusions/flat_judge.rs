//! A judge whose scores hardly vary.

use serde_json::json;

use super::{CASES, NO_ANSWER, Report, grade, obliging, obliging_judge};
use crate::support::project::{Project, RUN};
use crate::support::server::{Server, verdict};

const GATE: &str = "--fail-under proficiency=3.5";
const WARNING: &str = "hardly vary";

#[test]
fn full_marks_for_everything_draw_a_warning_everywhere_and_pass_no_gate() {
    let server = Server::start(|request| {
        request.say(&if request.is_for_judge() { verdict([5; 4]) } else { "Paris is the capital of France".to_owned() })
    });
    let project = Project::new(&server, CASES, 1);
    let summary = project.run(RUN).exits(0).says("gave the same to 40 of 40 answers").json();
    assert!(summary["warnings"].to_string().contains(WARNING));
    Report::of(&project, "run").says(&["Its scores hardly vary", "the same to 40 of 40 answers"]);
    Report::in_language(&project, "run", "zh").says(&["40 个回答中有 40 个得分相同"]);

    project.run(&format!("{RUN} {GATE}")).exits(4).says("proficiency of a on cmb-clin was not tested");
    project.run(&format!("compare run {GATE}")).exits(4).says("was not tested");
}

/// 38 of 40 are 95%.
#[test]
fn the_warning_begins_at_95_percent_at_any_level() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    let with_exceptions = |count: usize| move |id: usize| if id < count { 3 } else { 4 };
    grade(&project, &format!("--out two {GATE}"), &[("m", &with_exceptions(2))]).exits(4).says("38 of 40");
    let output = grade(&project, &format!("--out three {GATE}"), &[("m", &with_exceptions(3))]).exits(0);
    assert!(!output.stderr.contains(WARNING));
}

#[test]
fn small_runs_are_spared() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    let perfect_on = |cases: usize| move |id: usize| if id < cases { 5 } else { NO_ANSWER };
    let output = grade(&project, &format!("--out nine {GATE}"), &[("m", &perfect_on(9))]).exits(0);
    assert!(!output.stderr.contains(WARNING));
    grade(&project, &format!("--out nineteen {GATE}"), &[("m", &perfect_on(19))]).exits(0).says(WARNING);
    grade(&project, &format!("--out twenty {GATE}"), &[("m", &perfect_on(20))]).exits(4);
}

#[test]
fn a_judge_that_tells_answers_apart_anywhere_is_not_flat() {
    let server = Server::start(|request| {
        let proficiency = request.text().split('§').nth(1).unwrap().parse().unwrap();
        request.say(&verdict([5, 5, 5, proficiency]))
    });
    let project = Project::new(&server, CASES, 1);
    let flags = "--out run --fail-under fluency=4.5";
    let output = grade(&project, flags, &[("perfect", &|_| 5), ("poor", &|_| 2)]).exits(0);
    assert!(!output.stderr.contains(WARNING));
}

#[test]
fn a_flat_member_of_a_jury_is_named_while_the_gate_goes_by_the_jury() {
    let server = Server::start(|request| match request.model() {
        "judge-2" => request.say(&verdict([5; 4])),
        _ => obliging(request),
    });
    let project = Project::new(&server, CASES, 1);
    let output = grade(&project, &format!("--out run --judge judge2 --json {GATE}"), &[("m", &|id| 3 + id % 3)]);
    let summary = output.exits(0).says("The scores of judge2 hardly vary").json();
    let flat = &summary["results"][0]["flat_scores"];
    assert_eq!(json!([flat[0]["judge"], flat[0]["fails_gates"], flat[1]]), json!(["judge2", false, null]));
}
