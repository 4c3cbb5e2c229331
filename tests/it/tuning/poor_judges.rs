//! What `tune` and `agree` say of judges that fail, are flat, or are worse than they first seem.

use std::collections::BTreeSet;

use super::*;
use crate::support::json::{list, number, text};
use crate::support::project::assert_close;

fn cases_in(part: &Value) -> BTreeSet<String> {
    list(&part["cases"]).iter().map(|case| text(case).to_owned()).collect()
}

fn steps_after(project: &Project, flags: &str) -> Vec<String> {
    let agreement = project.json(&format!("agree --resamples 200 --json {flags}"));
    list(&agreement["next_steps"]).iter().map(|step| text(&step["text"]).to_owned()).collect()
}

/// `judge` is exact, but has no verdict on the poorest answers. `judge2` turns the order upside down.
fn failing_and_reversed(request: &Request) -> Response {
    match (request.model(), quality_in(request)) {
        ("judge-2", quality) => request.say(&verdict([5 - quality; 4])),
        (_, 1) => request.say("无法评价"),
        (_, quality) => request.say(&verdict([quality; 4])),
    }
}

#[test]
fn an_incomplete_current_judge_does_not_give_way_to_a_worse_one() {
    let server = Server::start(failing_and_reversed);
    let project = Project::new(&server, CASES, 1);
    write_answers_and_ratings(&project, 1);
    project.run(&format!("{GRADE} --judge judge --out run")).exits(3);
    let result = project.run(&format!("{TUNE} --judge judge2")).exits(3).json();
    assert_eq!((&result["chosen"]["name"], &result["profile_of"]), (&json!("judge"), &json!("judge")));
}

#[test]
fn a_flat_judge_does_not_give_way_to_a_reversed_one_and_gets_no_calibration() {
    let server = Server::start(|request| {
        request.say(&verdict([if request.model() == "judge-2" { 5 - quality_in(request) } else { 5 }; 4]))
    });
    let project = rated_run(&server, 1);
    let result = tune(&project, "--judge judge2");
    assert_eq!((&result["chosen"]["name"], &result["calibration"]), (&json!("judge"), &Value::Null));
    assert!(text(&result["why_no_calibration"]).contains("every answer the raters' mean"));

    let steps = steps_after(&project, "--run run --human human.csv");
    assert!(
        steps.len() == 2 && steps[0].contains("a second person") && steps[1].contains("the same score"),
        "{steps:?}"
    );
}

#[test]
fn a_variant_that_is_worse_on_the_held_out_cases_is_called_so_and_gets_no_profile() {
    let first_server = Server::start(one_good_judge);
    let fit = cases_in(&tune(&rated_run(&first_server, 1), "")["fit"]);
    // Each judge is exact on one part, and reversed on the other.
    let server = Server::start(move |request| {
        let is_of_the_fit_part = fit.iter().any(|case| request.tagged("case") == format!("第{case}例病情。"));
        let is_exact = is_of_the_fit_part == (request.model() == "judge-2");
        request.say(&verdict([if is_exact { quality_in(request) } else { 5 - quality_in(request) }; 4]))
    });
    let project = rated_run(&server, 1);
    let result = tune(&project, "--judge judge2");
    assert_close(&result["difference"]["value"], -2.0, 1e-9);
    assert_eq!((&result["chosen"]["name"], &result["profile_of"]), (&json!("judge2"), &json!("judge")));
    assert!(text(&result["conclusion"]).starts_with("Worse"));
    assert!(project.read("tuned/judge.toml").contains("judges = [\"judge\"]"));
}

#[test]
fn trying_a_failing_judge_again_changes_neither_its_cost_nor_the_count_of_comparisons() {
    let server = Server::start(|request| {
        let fails = request.model() == "judge-2" && quality_in(request) == 1;
        if fails { request.say("无法评价") } else { one_good_judge(request) }
    });
    let project = rated_run(&server, 1);
    let before = server.count();
    let try_it = || project.run(&format!("{TUNE} --judge judge2")).exits(3).says("raise --max-unscored").json();
    let first = try_it();
    let of_one_pass = server.requests().split_off(before);
    let cost = of_one_pass.iter().map(Request::prompt_tokens).sum::<usize>() as f64 / 60.0;
    let second = try_it();
    assert!(server.count() > before + of_one_pass.len());
    for result in [first, second] {
        assert_close(&result["variants"][1]["cost_per_1000"], cost, 1e-6);
        assert_eq!(result["held_out_uses"], 0);
        assert!(text(&result["conclusion"]).contains("judge2 has a higher figure"));
    }
}

#[test]
fn a_stop_names_the_judge_that_caused_it_and_the_results_of_an_earlier_tuning() {
    let server = Server::start(|request| {
        if request.model() == "cand-a" { Response::error(401, "invalid_api_key", "bad key") } else { request.usual() }
    });
    let project = rated_run(&server, 1);
    assert!(text(&tune(&project, "")["conclusion"]).starts_with("Nothing was tried"));
    let stopped = project.run(&format!("{TUNE} --judge judge2 --judge a")).exits(3);
    stopped.says("without a, leave it out of --judge").says("is from an earlier tuning");
}

#[test]
fn a_second_round_holds_out_no_case_that_chose_the_first_profile() {
    let server = Server::start(one_good_judge);
    let project = rated_run(&server, 1);
    let first = tune(&project, "--judge judge2");
    // The raters' scores are 1 to 4, so no single score is nearer to them than about one point.
    assert!(number(&first["calibration"]["constant_error"]) > 0.7);
    project.json(&format!("{GRADE} --judge-profile tuned/judge.toml --out next"));
    let second = project.json("tune --run next --human human.csv --judge judge --seed 5 --out again --json");
    assert_eq!(cases_in(&second["held_out"]), cases_in(&first["held_out"]));

    let steps = steps_after(&project, "--run next --human human.csv").join("\n");
    assert!(steps.contains("1.00 without it and 0.00 with it") && !steps.contains("fits a calibration"), "{steps}");
}

#[test]
fn ratings_of_too_few_cases_give_no_advice_on_the_judge() {
    let server = Server::start(|request| request.say(&verdict([quality_in(request) + 1; 4])));
    let project = rated_run(&server, 1);
    project.write("few.csv", project.read("human.csv").lines().take(16).collect::<Vec<_>>().join("\n"));
    let steps = steps_after(&project, "--run run --human few.csv");
    assert!(steps.len() == 2 && steps[0].contains("only 5 of the 10 cases"), "{steps:?}");
}

#[test]
fn a_run_warns_of_a_profile_that_was_edited() {
    let server = Server::start(learns_from_examples);
    let project = rated_run(&server, 1);
    tune(&project, "--shots 2");
    let profile = project.read("tuned/judge.toml");
    let warnings_with = |profile: String, out: &str| {
        project.write("edited.toml", profile);
        project.run(&format!("{GRADE} --limit 1 --judge-profile edited.toml --out {out}")).exits(0).stderr
    };
    assert!(!warnings_with(profile.replace('\n', "\r\n"), "same").contains("may not hold"));
    let other_judge = profile.replace("judges = [\"judge\"]", "judges = [\"judge2\"]");
    assert!(warnings_with(other_judge, "judge").contains("was measured with judge, and now names judge2"));
    assert!(warnings_with(profile.replace("a senior clinician", "a nurse"), "prompt").contains("has been edited"));
}
