//! What `tune` tries, pays for and concludes.

use std::collections::BTreeSet;

use regex::Regex;

use super::*;
use crate::support::json::{find, list, number, text, whole_number};
use crate::support::project::assert_close;
use crate::support::server::Outage;
use crate::support::service::{Process, eventually};

const RATED: usize = CASES * MODELS.len();

#[test]
fn a_better_judge_is_found_on_the_rated_answers_alone_and_its_verdicts_serve_the_next_run() {
    let server = Server::start(one_good_judge);
    let project = rated_run(&server, 2);
    let before = server.count();
    let forecast = tune(&project, "--judge judge --judge judge2 --dry-run");
    assert_eq!(forecast["calls"]["planned"], RATED);
    assert!(server.count() == before && !project.path("tuned").exists());

    let result = tune(&project, "--judge judge --judge judge2");
    let sent = server.requests().split_off(before);
    assert_eq!(sent.len(), RATED);
    let names: Vec<&str> = list(&result["variants"]).iter().map(|variant| text(&variant["name"])).collect();
    assert_eq!(names, ["judge", "judge2", "judge+judge2"]);
    assert_eq!((&result["chosen"]["judges"], &result["improved"]), (&json!(["judge2"]), &json!(true)));
    assert_close(&result["chosen"]["held_out"]["spearman"]["value"], 1.0, 1e-9);
    // At 1,000 for a million tokens, a thousand answers cost as much as one has tokens.
    let mean_tokens = sent.iter().map(Request::prompt_tokens).sum::<usize>() as f64 / RATED as f64;
    assert_close(&result["chosen"]["cost_per_1000"], mean_tokens, 1e-6);
    assert_close(&result["current"]["cost_per_1000"], mean_tokens, 1e-6);
    assert_close(&result["variants"][2]["cost_per_1000"], 2.0 * mean_tokens, 1e-6);
    assert_close(&result["calibration"]["raw_error"], 1.0, 1e-9);
    assert_close(&result["calibration"]["calibrated_error"], 0.0, 1e-9);

    // The second turns were asked in the same words, so only the first turns are paid for.
    let summary = project.json(&format!("{GRADE} --judge-profile tuned/judge.toml --out next"));
    assert_eq!(summary["calls"]["sent"], RATED);
    // Each model has each quality five times.
    let of_x = find(&summary["results"], "model", "x");
    assert_close(&of_x["metrics"]["overall"]["value"], 3.5, 1e-9);
    assert_close(&of_x["calibrated"]["metrics"]["overall"]["value"], 2.5, 1e-9);
    let first = &project.lines("next/items.jsonl")[0];
    assert_eq!((&first["scores"]["fluency"], &first["calibrated"]), (&json!(2), &json!(1.0)));
    assert!(project.read("next/report.html").contains("校准后"));

    project.run("agree --run next --human human.csv --resamples 100").exits(0).says("30 of these 60 rated answers");
}

#[test]
fn no_example_is_from_the_judged_case_or_a_held_out_one() {
    let server = Server::start(learns_from_examples);
    let project = rated_run(&server, 2);
    let before = server.count();
    let result = tune(&project, "--shots 3");
    assert_eq!((&result["chosen"]["name"], &result["improved"]), (&json!("judge/3-shot"), &json!(true)));
    let fit: BTreeSet<&str> = list(&result["fit"]["cases"]).iter().map(text).collect();
    assert_eq!(fit.len(), CASES / 2);

    // Later the cases have other ids, and their first turns are judged too.
    let mut cases = project.read_json("cases.json");
    for case in cases.as_array_mut().unwrap() {
        case["id"] = json!(100 + whole_number(&case["id"]));
    }
    project.write("cases.json", cases.to_string());
    let mut answers = project.lines("answers.jsonl");
    for answer in &mut answers {
        answer["id"] = json!(100 + whole_number(&answer["id"]));
    }
    project.write_lines("answers.jsonl", answers);
    project.json(&format!("{GRADE} --judge-profile tuned/judge.toml --out next --no-cache"));

    let of_an_example = Regex::new(r"Case: 第(\d+)例").unwrap();
    let requests = server.requests().split_off(before);
    assert_eq!(requests.len(), 3 * RATED);
    for request in requests {
        let prompt = request.text();
        let shown: BTreeSet<&str> =
            of_an_example.captures_iter(&prompt).map(|found| found.get(1).unwrap().as_str()).collect();
        assert!(shown.len() == 3 && shown.is_subset(&fit), "{shown:?}");
        assert!(shown.iter().all(|case| request.tagged("case") != format!("第{case}例病情。")), "{prompt}");
    }
}

#[test]
fn the_variants_share_one_budget_and_nothing_is_paid_twice() {
    let server = Server::start(one_good_judge);
    let project = rated_run(&server, 1);
    project.write("short.txt", "Give JSON.\n<answer>\n{{ answer }}\n</answer>");
    let flags = "--judge judge2 --judge-prompt short.txt --shots 1 --no-cache";
    let before = server.count();
    let spent = || server.requests()[before..].iter().map(Request::prompt_tokens).sum::<usize>() as f64 / 1000.0;
    // The first variant sends what the run sent, and the budget allows a tenth more.
    let budget = 1.1 * number(&project.read_json("run/summary.json")["calls"]["spent"]);

    project.run(&format!("{TUNE} {flags} --budget {budget}")).exits(3).says(&format!("budget of {budget}"));
    assert!(server.count() > before + RATED && spent() <= budget, "{}", spent());
    assert!(!project.path("tuned/judge.toml").exists() && !project.path("run/held-out-uses.json").exists());

    let result = tune(&project, flags);
    assert_eq!(server.count(), before + 4 * RATED);
    assert_close(&result["calls"]["spent"], spent(), 1e-6);
    assert_eq!(result["chosen"]["name"], "judge2", "the plainest of equals");
}

#[test]
fn calls_that_a_kill_has_lost_count_against_the_variants_budget() {
    let server = Server::start(one_good_judge);
    let project = rated_run(&server, 1);
    // Each call is taken to cost 0.1 at the most, so the 8 in flight leave nothing of the budget.
    project.configure(&server, "", "price_input = 0\nprice_output = 1000\nmax_tokens = 100");
    let command = format!("{TUNE} --judge judge2 --budget 0.85");
    server.go_down(Outage::Hanging);
    let tuning = Process(project.spawn(&command));
    eventually("the calls in flight", || server.turned_away() == 8);
    drop(tuning);
    server.come_back();
    let before = server.count();
    project.run(&command).exits(3).says("may have been billed up to 0.8000");
    assert_eq!(server.count(), before);
}

#[test]
fn each_different_look_at_the_held_out_cases_is_counted() {
    let server = Server::start(one_good_judge);
    let project = rated_run(&server, 1);
    assert_eq!(tune(&project, "--judge judge2")["held_out_uses"], 1);
    assert_eq!(tune(&project, "--judge judge2")["held_out_uses"], 1);
    assert_eq!(tune(&project, "")["held_out_uses"], 1, "the current judge alone is no comparison");
    let result = project.run(&format!("{TUNE} --judge judge2 --seed 1")).exits(0).says("in 2 comparisons").json();
    assert_close(&result["p_adjusted"], 2.0 * number(&result["p"]), 1e-12);
}

#[test]
fn a_judge_that_fails_on_poor_answers_is_not_chosen() {
    let server = Server::start(|request| {
        let fails = request.model() == "judge-2" && quality_in(request) == 1;
        if fails { request.say("无法评价") } else { one_good_judge(request) }
    });
    let project = rated_run(&server, 1);
    let result = project.run(&format!("{TUNE} --judge judge2")).exits(3).says("15 of the 60").json();
    assert_eq!((&result["chosen"]["name"], &result["improved"]), (&json!("judge"), &json!(false)));
}

#[test]
fn what_cannot_be_tuned_is_refused_before_any_call() {
    let server = Server::start(one_good_judge);
    let project = rated_run(&server, 1);
    let before = server.count();
    project.write("blind.txt", "Give a score.");
    project.write("few.csv", project.read("human.csv").lines().take(13).collect::<Vec<_>>().join("\n"));
    project.run("tune --run run --judge judge2").exits(2).says("no human ratings");
    project.run("tune --run run --human few.csv --judge judge2").exits(2).says("only 4 of the 6 cases");
    for (flags, words) in [
        ("--judge jugde2", "did you mean `judge2`"),
        ("--judge judge2 --judge-prompt blind.txt", "blind.txt: the prompt never shows the answer"),
        ("--shots 10", "allows --shots 9 at the most"),
        ("--judge judge2 --batch", "sends no batches"),
    ] {
        project.run(&format!("{TUNE} {flags}")).exits(2).says(words);
    }
    assert!(server.count() == before && !project.path("tuned").exists());
}
