//! The first screen's words must fit the figures and the table beside them.

use serde_json::json;

use super::{CASES, NO_ANSWER, Report, grade, obliging_judge};
use crate::support::project::Project;

fn varied(id: usize) -> usize {
    3 + id % 3
}

fn letters(report: &Report) -> Vec<&str> {
    let (rows, _) = report.page.split_once("</tbody>").unwrap();
    rows.split("<td class=\"ties\">").skip(1).map(|rest| rest.split('<').next().unwrap()).collect()
}

/// `gap` has 5 on 30 cases, so at worst 4.0 against 3.5. Its differences are then +1 or +2 on 30 cases and −2 or −3 on
/// 10: t = 0.5 / (1.83 / √40) = 1.7. `low` has 1 throughout, and everybody beats it.
#[test]
fn a_lead_that_no_gap_could_undo_but_chance_could_is_told_as_that() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    let gap = |id| if id < 30 { 5 } else { NO_ANSWER };
    let middling = |id| 3 + id % 2;
    grade(&project, "--out run", &[("gap", &gap), ("x", &middling), ("y", &middling), ("low", &|_| 1)]).exits(0);

    let report = Report::of(&project, "run");
    assert_eq!(report.best(), json!(["undecided", ["gap", "x", "y"]]));
    report
        .says(&["no winner is shown among gap, x, y", "gap is ahead of x, y whatever the missing scores are, but"])
        .never_says(&["could be first", "x is ahead"]);
    assert_eq!(letters(&report), ["a", "a", "a", "b"]);
    assert!(report.page.contains("once the missing scores count against it"));
    // `gap` is the first of the names, and so has the first colour.
    assert!(report.page.contains("class=\"ring c0\""));
    Report::in_language(&project, "run", "zh").says(&["gap 都领先于 x、y"]).never_says(&["排在第一"]);
}

/// On its 10 cases `flaky` is 1 behind, but at worst it has 1.75 and so stands below `steady`.
#[test]
fn the_closest_model_is_not_given_a_rank() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    let flaky = |id| if id < 10 { 4 } else { NO_ANSWER };
    grade(&project, "--out run", &[("top", &|_| 5), ("steady", &|_| 2), ("flaky", &flaky)]).exits(0);
    Report::of(&project, "run").says(&["Against flaky, the closest"]).never_says(&["runner-up"]);
    Report::in_language(&project, "run", "zh").says(&["最接近的 flaky"]).never_says(&["第二名"]);
}

#[test]
fn the_subtitle_counts_the_rows_of_the_table() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    grade(&project, "--out june", &[("x", &varied), ("y", &|_| 2)]).exits(0);
    grade(&project, "--out july", &[("x", &|_| 3)]).exits(0);
    assert!(Report::of(&project, "june july").page.contains("models: 3 "));
}

/// The rater agrees with the judge on every answer of `model`.
fn rate_only(project: &Project, model: &str) -> String {
    let items = project.lines("run/items.jsonl");
    let mut ratings = Vec::new();
    for item in items.iter().filter(|item| item["model"] == model) {
        ratings.push(json!({"case": item["case"], "model": model, "rater": "r", "scores": item["scores"]}));
    }
    project.write_lines("human.jsonl", ratings);
    project.run("agree --human human.jsonl --resamples 200 --run run").exits(0).stdout
}

#[test]
fn a_judge_is_trusted_only_in_part_while_a_model_has_no_rated_answer() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    grade(&project, "--out run", &[("top", &|_| 5), ("rated", &varied), ("weak", &|_| 2)]).exits(0);
    assert!(rate_only(&project, "rated").contains("No answer of top, weak was checked"));

    let report = Report::of(&project, "run");
    assert_eq!(report.judge()["answer"], "partly");
    assert_eq!(report.judge()["unrated_models"], json!(["top", "weak"]));
    report.says(&["Only in part", "No answer of top, weak was checked"]).never_says(&["Yes,"]);
}

#[test]
fn ratings_of_one_model_say_nothing_of_ranking_or_of_another_run() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    grade(&project, "--out run", &[("x", &varied)]).exits(0);
    rate_only(&project, "x");
    let alone = Report::of(&project, "run");
    assert_eq!([&alone.judge()["answer"], &alone.judge()["unrated_models"]], [&json!("yes"), &json!([])]);
    alone.says(&["ranking models is not shown"]).never_says(&["answers too"]);

    grade(&project, "--out later", &[("x", &|_| 2)]).exits(0);
    let both = Report::of(&project, "run later");
    assert_eq!([&both.judge()["answer"], &both.judge()["unrated_models"]], [&json!("partly"), &json!(["x@later"])]);
}

/// The demo has 6 cases, and all 36 of their answers are rated.
#[test]
fn too_few_cases_are_not_called_too_few_answers() {
    let project = Project::empty();
    let printed = project.run("demo --out demo").exits(0).stdout;
    assert!(printed.contains("only 6 of the 10 cases needed") && !printed.contains("more rated answers"), "{printed}");
    let page = Report::of(&project, "demo").page;
    assert!(page.contains("only 6 of the 10 cases needed") && !page.contains("more may settle it"));
}
