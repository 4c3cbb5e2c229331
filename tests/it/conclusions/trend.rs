//! `report --trend`. The judge gives each answer the score that it names, so every figure is known beforehand.

use serde_json::{Value, json};

use super::{CASES, Candidate, NO_ANSWER, Report, grade, obliging_judge};
use crate::support::json::{list, text};
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Server};

const WEEK: u64 = 7 * 86_400;

fn week(project: &Project, flags: &str, candidates: &[Candidate]) {
    grade(project, &format!("--out {flags}"), candidates).exits(0);
}

/// As the first release wrote it, which had no milliseconds.
fn set_start(project: &Project, folder: &str, at: u64) {
    let path = format!("{folder}/manifest.json");
    let mut manifest = project.read_json(&path);
    manifest["starts"][0] = json!({"at": at, "thinking_version": 1});
    project.write(&path, manifest.to_string());
}

fn trend_of(project: &Project, folders: &str) -> Report {
    Report::of(project, &format!("--trend {folders}"))
}

fn each(entries: &Value, pointer: &str) -> Value {
    list(entries).iter().map(|entry| entry.pointer(pointer).cloned().unwrap_or_default()).collect()
}

fn lines_drawn(report: &Report) -> usize {
    report.first_screen().matches("<line class=\"path").count()
}

#[test]
fn runs_stand_in_the_order_of_their_first_start_and_equal_times_in_that_of_their_names() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    for folder in ["z", "w10", "w9"] {
        week(&project, folder, &[("m", &|_| 3)]);
    }
    // This resumes the oldest.
    week(&project, "z", &[("m", &|_| 3)]);
    let order = |folders| each(&trend_of(&project, folders).document["trend"][0]["runs"], "/run");
    assert_eq!(order("w9 z w10"), json!(["z", "w10", "w9"]));

    set_start(&project, "w10", WEEK);
    set_start(&project, "w9", WEEK);
    assert_eq!(order("z w10 w9"), json!(["w9", "w10", "z"]));
    trend_of(&project, "z w10 w9").says(&["began at the same time", "1970-01-08"]);
    trend_of(&project, "z").says(&["only one run", "no earlier score"]);
}

#[test]
fn checkpoints_share_a_line_beside_a_reference_and_only_a_sure_change_is_named() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    let reference: Candidate = ("gpt-4", &|_| 4);
    week(&project, "a", &[("ckpt-0405", &|_| 2), reference]);
    week(&project, "b", &[("ckpt-0412", &|_| 4), reference]);
    // Two better cases cannot be beyond chance: both lean one way in half of all trials.
    week(&project, "c", &[("ckpt-0419", &|id| if id < 2 { 5 } else { 4 }), ("ckpt-0412", &|_| 4), reference]);
    week(&project, "d", &[("ckpt-0426", &|_| 3), reference]);

    let report = trend_of(&project, "d c b a --no-transcripts");
    let series = &report.document["trend"][0]["series"];
    assert_eq!(each(series, "/name"), json!(["ckpt-0405 … ckpt-0426", "ckpt-0412", "gpt-4"]));
    assert_eq!(each(series, "/joined"), json!([true, false, true]));
    let points = &series[0]["points"];
    assert_eq!(each(points, "/value"), json!([2.0, 4.0, 4.05, 3.0]));
    assert_eq!(each(points, "/step/answer"), json!([null, "better", "unclear", "worse"]));
    assert_eq!(points[1]["step"]["difference"]["value"], 2.0);
    assert_eq!((&series[0]["overall"]["from"], &series[0]["overall"]["answer"]), (&json!("a"), &json!("better")));
    assert_eq!(each(&series[2]["points"], "/step/answer"), json!([null, "unclear", "unclear", "unclear"]));
    assert_eq!(lines_drawn(&report), 6);
    assert_eq!(report.first_screen().matches("<line class=\"path thick").count(), 2);
    assert_eq!(report.first_screen().matches("<line class=\"whisker").count(), 9);

    let markdown = project.run("report --trend a b c d --title Weekly --out trend.md").exits(0);
    assert!(project.read("trend.md").starts_with("# Weekly"), "{}", markdown.stdout);
    assert!(project.read("trend.md").contains("Worse, beyond chance · −1.05"));
    project.run("report --trend a b --out trend.xlsx").exits(2).says("--trend works only with");
}

#[test]
fn a_rise_must_stand_against_the_number_of_steps() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    week(&project, "a", &[("m", &|_| 3)]);
    week(&project, "b", &[("m", &|_| 3)]);
    // Six cases lean one way, so p is 2 / 2^6. That is under 0.05, and three times as much is not.
    week(&project, "c", &[("m", &|id| if id < 6 { 4 } else { 3 })]);
    let alone = trend_of(&project, "b c");
    let step = &alone.document["trend"][0]["series"][0]["points"][1]["step"];
    assert_eq!((&step["answer"], &step["p_adjusted"]), (&json!("better"), &json!(0.03125)));
    trend_of(&project, "a b c").says(&["No clear change"]).never_says(&["Better, beyond chance"]);
}

#[test]
fn a_long_trend_draws_every_run_and_ranks_the_latest_twelve() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    let folders: Vec<String> = (1..=13).map(|number| format!("w{number}")).collect();
    for folder in &folders {
        week(&project, &format!("{folder} --limit 3"), &[("m", &|_| 3)]);
    }
    let report = trend_of(&project, &folders.join(" "));
    assert_eq!(lines_drawn(&report), 12);
    assert_eq!(report.document["only_in_the_trend"], json!(["w1"]));
    assert_eq!(report.conclusions("best")[0]["runs"], json!(folders[1..]));
    report.says(&["leave out 1 older run."]);

    let rating = |item: &Value| json!({"case": item["case"], "model": "m", "rater": "r", "scores": item["scores"]});
    project.write_lines("human.jsonl", project.lines("w1/items.jsonl").iter().map(rating));
    project.json("agree --human human.jsonl --run w1 --resamples 100 --json");
    trend_of(&project, &folders.join(" ")).never_says(&["leave out", "never checked"]);
}

#[test]
fn nothing_is_joined_or_compared_across_a_change() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    week(&project, "a", &[("m", &|_| 2)]);
    week(&project, "b --judge judge2", &[("m", &|_| 5)]);
    week(&project, "c --judge judge2", &[("m", &|_| 5)]);
    project.edit("cases.json", "第7例参考1", "另一个参考");
    week(&project, "d --judge judge2 --limit 30", &[("m", &|_| 1)]);

    let report = trend_of(&project, "a b c d");
    let trend = &report.document["trend"][0];
    assert_eq!(each(&trend["runs"], "/change/protocol"), json!([null, ["judge"], null, []]));
    assert_eq!(trend["runs"][3]["change"]["cases"], json!({"added": 0, "removed": 10, "edited": 1, "kept": 29}));
    assert_eq!(each(&trend["series"][0]["points"], "/step/from"), json!([null, null, "b", null]));
    assert_eq!(trend["series"][0]["overall"], Value::Null);
    assert_eq!(lines_drawn(&report), 1);
    assert_eq!(report.first_screen().matches("<line class=\"divide").count(), 2);
    report
        .says(&["another judge (judge → judge, judge2)", "10 removed, 1 edited, 29 the same", "comparable: change 2"])
        .never_says(&["Better, beyond", "Worse, beyond"]);
    Report::in_language(&project, "--trend a b c d", "zh").says(&["评审不同", "移除 10 个"]);
}

#[test]
fn missing_scores_make_no_rise_and_are_never_drawn_as_a_figure() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    week(&project, "a", &[("m", &|_| 3)]);
    // Its half of the cases is a point better, and the other half could be two points worse.
    week(&project, "b", &[("m", &|id| if id < 20 { 4 } else { NO_ANSWER })]);
    let report = trend_of(&project, "a b");
    let point = &report.document["trend"][0]["series"][0]["points"][1];
    assert_eq!(json!([point["complete"], point["scored"], point["step"]["answer"]]), json!([false, 20, "undecided"]));
    report.says(&["Incomplete", "class=\"ring", "path dotted"]).never_says(&["Better, beyond"]);
}

#[test]
fn an_aborted_run_is_passed_over_and_gives_no_difference() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    let only_one = |id| if id == 0 { 5 } else { NO_ANSWER };
    week(&project, "a", &[("m", &only_one)]);
    week(&project, "b", &[("m", &|_| 2)]);
    // One unscored item in 40 leaves a run complete enough.
    week(&project, "c", &[("m", &|id| if id == 0 { NO_ANSWER } else { 3 })]);
    grade(&project, "--out d --fail-over overall=4", &[("m", &only_one)]).exits(4);
    week(&project, "e", &[("m", &|_| 4)]);

    let report = trend_of(&project, "a b c d e");
    let series = &report.document["trend"][0]["series"][0];
    assert_eq!(each(&series["points"], "/step/from"), json!([null, null, "b", "c", "c"]));
    assert_eq!(each(&series["points"], "/step/difference/value"), json!([null, null, 1.0, null, 1.0]));
    assert_eq!(json!([series["overall"]["from"], series["overall"]["difference"]["value"]]), json!(["b", 2.0]));
    assert_eq!(lines_drawn(&report), 2);
    report.says(&["too few earlier scores", "too few items in common", "against c · n = 39"]);

    // An earlier run's own gate is among the warnings, and heads the page only while that run is the latest.
    let failure = "The gate “Overall ≤ 4” failed: m@d on cases (5.00).";
    assert!(report.never_says(&[failure]).page.contains(failure));
    trend_of(&project, "b c d").says(&[failure]);
}

#[test]
fn two_evaluations_that_take_turns_get_a_chart_each() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    for flags in ["a1", "b1 --limit 10", "a2", "b2 --limit 10"] {
        week(&project, flags, &[("m", &|_| 3)]);
    }
    let report = trend_of(&project, "a1 a2 b1 b2 --evaluation-name b1=Short");
    let trends = list(&report.document["trend"]);
    assert_eq!(each(&trends[0]["runs"], "/run"), json!(["a1", "a2"]));
    assert_eq!((text(&trends[1]["name"]), each(&trends[1]["runs"], "/run")), ("Short", json!(["b1", "b2"])));
    assert_eq!(lines_drawn(&report), 2);
    // A change that is undone is one evaluation.
    assert_eq!(lines_drawn(&trend_of(&project, "a1 b1 a2")), 0);
}

#[test]
fn a_new_revision_stays_on_its_line_and_a_new_system_prompt_is_named() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    project.json(&format!("{RUN} --revision a=june").replace("--out run", "--out one"));
    project.edit("clinjudge.toml", "model = 'cand-a'", "model = 'cand-a'\nsystem = 'Be brief.'");
    project.json(&format!("{RUN} --revision a=july").replace("--out run", "--out two"));
    let report = trend_of(&project, "two one");
    let points = &report.document["trend"][0]["series"][0]["points"];
    assert_eq!(each(points, "/revision"), json!(["june", "july"]));
    assert_eq!(points[1]["step"]["changed_settings"], json!(["the system prompt"]));
    report.says(&["May be due to a change in the system prompt", "path dotted"]);
}
