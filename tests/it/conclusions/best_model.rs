//! The best model on one task, and the ranks.

use serde_json::{Value, json};

use super::{CASES, Candidate, NO_ANSWER, Report, grade, obliging, obliging_judge};
use crate::support::json::{find, list};
use crate::support::project::{Project, RUN, assert_close};
use crate::support::server::Server;
use crate::support::service::Service;

fn report_of(candidates: &[Candidate]) -> Report {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    grade(&project, "--out run", candidates).exits(0);
    Report::of(&project, "run")
}

/// Its mean is 4.5.
fn good(id: usize) -> usize {
    4 + id % 2
}

fn ranks(summary: &Value) -> Value {
    let of = |result: &Value| json!([result["ranking"]["best_rank"], result["ranking"]["rank"]]);
    list(&summary["results"]).iter().map(of).collect()
}

#[test]
fn a_lead_is_the_same_in_the_json_the_report_the_terminal_and_the_service() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    let output = grade(&project, "--out runs/r", &[("weak", &|_| 2), ("top", &good), ("mid", &|_| 3)]).exits(0);
    assert!(output.stdout.contains("Which model is best? top is clearly ahead"), "{}", output.stdout);

    let report = Report::of(&project, "runs/r");
    assert_eq!(report.best(), json!(["lead", ["top"]]));
    assert_eq!(report.conclusions("best")[0]["task"], "cmb-clin");
    report.says(&["top is clearly ahead", "mid, the closest on the items scored for both, the difference is +1.50"]);
    Report::in_language(&project, "runs/r", "zh").says(&["top 明显领先"]);

    let exported = project.json("report runs/r --format md --json");
    let served = Service::start(&project, "").get("/v1/runs/r/conclusions").is(200).json();
    for document in [exported, served] {
        assert_eq!(document["conclusions"], report.document["conclusions"]);
    }
}

#[test]
fn one_model_is_single() {
    let report = report_of(&[("only", &good)]);
    assert_eq!(report.best(), json!(["single", ["only"]]));
    report.says(&["Only only was evaluated", "only scores 4.50"]);
}

#[test]
fn an_exact_tie_names_no_winner_and_leaves_out_those_behind() {
    let report = report_of(&[("x", &good), ("y", &good), ("weak", &|_| 2)]);
    assert_eq!(report.best(), json!(["tie", ["x", "y"]]));
    report.says(&["x, y cannot be told apart"]).never_says(&["highest", "clearly"]);
}

/// `better` has 5 on 30 cases, so its mean ends between (150 + 10) / 40 and 5.
#[test]
fn two_equal_models_are_not_put_above_a_better_one_with_gaps() {
    let report = report_of(&[("x", &good), ("y", &good), ("better", &|id| if id < 30 { 5 } else { NO_ANSWER })]);
    assert_eq!(report.best(), json!(["undecided", ["better", "x", "y"]]));
    assert_eq!(find(&report.conclusions("best")[0]["scores"], "model", "better")["could_be"], json!([4.0, 5.0]));
    report.says(&["better has no score for 10 of its 40 items", "from 4.00 to 5.00"]).never_says(&["highest", "lead"]);
}

/// At worst `top` is ahead by 2 or 3 on 38 cases, behind by 1 on one, and level on one.
#[test]
fn a_lead_that_no_gap_could_undo_stands() {
    let top = |id| if id == 0 { NO_ANSWER } else { good(id) };
    let report = report_of(&[("top", &top), ("weak", &|id| if id == 1 { NO_ANSWER } else { 2 })]);
    assert_eq!(report.best(), json!(["lead", ["top"]]));
    report.says(&["even if every item without a score counts against it"]);
}

/// `top` is ahead by 1 on 8 cases: p = 2 / 2^8. With its gap at 1 against 4 it keeps the higher mean, but t is
/// 0.125 / (0.648 / √40) = 1.2.
#[test]
fn a_lead_that_a_gap_could_bring_within_chance_is_undecided() {
    let top = |id| match id {
        0 => NO_ANSWER,
        1..=8 => 5,
        _ => 4,
    };
    assert_eq!(report_of(&[("top", &top), ("other", &|_| 4)]).best(), json!(["undecided", ["other", "top"]]));
}

/// Two differing cases never give less than p = 2 / 2^2.
#[test]
fn gaps_that_could_not_part_equal_models_leave_a_tie() {
    let report = report_of(&[("x", &good), ("y", &|id| if id < 2 { NO_ANSWER } else { good(id) })]);
    assert_eq!(report.best(), json!(["tie", ["x", "y"]]));
}

/// Six cases that lean one way give p = 2 / 2^6 = 0.031. The two pairs with `top` then have 3 × 0.031 by Holm.
#[test]
fn the_correction_for_several_pairs_counts() {
    let top = |id| if id < 6 { 5 } else { 4 };
    let two = report_of(&[("top", &top), ("x", &|_| 4)]);
    assert_eq!(two.best(), json!(["lead", ["top"]]));
    assert_close(&two.conclusions("best")[0]["p_adjusted"], 2.0 / 64.0, 1e-12);

    let three = report_of(&[("top", &top), ("x", &|_| 4), ("y", &|_| 4)]);
    assert_eq!(three.best(), json!(["tie", ["top", "x", "y"]]));
    three.says(&["No clear winner; top scores highest", "lead over x, y may be chance"]);
}

#[test]
fn a_model_without_any_score_could_be_first() {
    let server = Server::start(|request| match request.model() {
        "cand-a" => request.say("§4§"),
        "cand-b" => request.say("§2§"),
        "cand-c" => request.say(""),
        _ => obliging(request),
    });
    let project = Project::new(&server, CASES, 1);
    project.run(&format!("{RUN} --model b --model c")).exits(3);
    let report = Report::of(&project, "run");
    assert_eq!(report.best(), json!(["undecided", ["a", "c"]]));
    report.says(&["c has no score at all"]);
}

#[test]
fn models_with_no_item_in_common_are_not_called_a_tie() {
    let half = |own: usize| move |id: usize| if id % 2 == own { 5 } else { NO_ANSWER };
    let report = report_of(&[("even", &half(0)), ("odd", &half(1))]);
    assert_eq!(report.best(), json!(["undecided", ["even", "odd"]]));
    report.never_says(&["told apart"]);
}

#[test]
fn runs_of_different_data_get_a_conclusion_each() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    grade(&project, "--out june", &[("x", &good)]).exits(0);
    project.edit("cases.json", "第7例病情", "别的病情");
    grade(&project, "--out july", &[("y", &|_| 2)]).exits(0);
    let report = Report::of(&project, "june july");
    let answers: Vec<Value> =
        report.conclusions("best").iter().map(|best| json!([best["answer"], best["models"], best["runs"]])).collect();
    assert_eq!(json!(answers), json!([["single", ["x"], ["june"]], ["single", ["y"], ["july"]]]));
}

/// With 3 of 40 scored, 5s end between 1.3 and 5, and 2s between 1.075 and 4.775.
#[test]
fn ranks_on_a_few_scored_items_are_ranges() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    let on_the_first = |cases: usize, score: usize| move |id: usize| if id < cases { score } else { NO_ANSWER };
    let summary = |out: &str, cases| {
        let (top, weak) = (on_the_first(cases, 5), on_the_first(cases, 2));
        grade(&project, &format!("--out {out} --json"), &[("top", &top), ("weak", &weak)]).json()
    };
    assert_eq!(ranks(&summary("few", 3)), json!([[1, 2], [1, 2]]));
    assert_eq!(Report::of(&project, "few").best(), json!(["undecided", ["top", "weak"]]));
    // With 30 scored, the 5s end at 4 or above, and the 2s at 2.75 or below.
    assert_eq!(ranks(&summary("most", 30)), json!([[1, 1], [2, 2]]));
}

#[test]
fn a_run_with_fewer_repeats_has_no_gaps_for_that() {
    let server = Server::start(|request| match request.model() {
        "cand-a" => request.say("§4§"),
        "cand-b" => request.say("§3§"),
        _ => obliging(request),
    });
    let project = Project::new(&server, 10, 1);
    project.json(RUN);
    project.json("run cmb-clin --data cases.json --model b --judge judge --repeats 3 --out thrice --json");
    let report = Report::of(&project, "thrice run");
    assert_eq!(report.best(), json!(["lead", ["a"]]));
    assert!(report.page.contains("<td class=\"rank\">1</td>") && report.page.contains("<td class=\"rank\">2</td>"));
}
