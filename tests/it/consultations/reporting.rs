//! What the summary, the report, the raters and a reviewer of requests are told of consultations.

use serde_json::json;

use super::{Part, RUN, case, project_with, scripted, server_with};
use crate::support::json::{find, number};
use crate::support::server::Server;

#[test]
fn criteria_on_some_cases_make_a_complete_run_whose_figure_says_what_it_rests_on() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    let mut cases = [0, 1, 2, 3].map(case);
    cases[0]["rubrics"] = json!("Asks if they smoke (3 points)\nAsks about fever");
    cases[3]["diagnosis"] = json!("");
    project.write_lines("cases.jsonl", cases);
    project.run(&format!("{RUN} --dry-run")).says("The criteria that 1 of the cases have are not used");

    let run = format!("{} --rubric criteria", RUN.replace(" --json", ""));
    assert!(project.run(&run).exits(0).says("in 2 of 3 cases").stdout.contains("on 1/3"));
    let conclusions = project.json("report run --json");
    let on_the_rubric = find(&conclusions["conclusions"], "question", "transcripts");
    assert_eq!([&on_the_rubric["score"]["value"], &on_the_rubric["scored"]], [&json!(0.75), &json!(1)]);
    assert_eq!(conclusions["safety"]["answer"], "unassessed");
    assert_eq!(conclusions["unscored"]["cases_left_out"], 1);
    let report = project.read("run/report.html");
    for words in ["a 75.0%", "Overall (criteria)", "Cases left out: 1"] {
        assert!(report.contains(words), "{words}");
    }
}

#[test]
fn the_headline_has_the_largest_gap_and_says_why_an_interval_without_zero_can_be_chance() {
    let server = server_with(|part, request| {
        (part == Part::Doctor && request.model() == "cand-b").then(|| request.say("DIAGNOSIS: Flu"))
    });
    let project = project_with(&server);
    project.write_lines("cases.jsonl", (0..5).map(case));
    let summary = project.json(&format!("{RUN} --model b"));
    // Wilson's upper end for 0 of 5 is 0.434, here of one order.
    let orders = &find(&summary["results"], "model", "b")["metrics"]["orders"];
    assert!((number(&orders["ci"][1]) - 0.434).abs() < 0.001, "{orders}");

    project.json(&RUN.replace("--out run", "--out again"));
    project.run("report run again --out all.html").exits(0);
    let report = project.read("all.html");
    // `a` loses one case of five and `b` all five.
    for words in ["From +20.0 to +100.0 percentage points, among 3 models", "so few cases differ"] {
        assert!(report.contains(words), "{words}");
    }
}

#[test]
fn raters_are_told_who_speaks_and_sample_requests_have_no_filler() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    project.run(&format!("{RUN} --dry-run --sample-requests samples.json")).exits(0);
    let samples = project.read("samples.json");
    assert!(samples.contains("ORDER: [a reply that does not exist yet]") && !samples.contains("fillfill"));

    project.json(RUN);
    project.json("study new run --rater x --size 4 --json");
    let files = std::fs::read_dir(project.path("run/studies/1")).unwrap();
    let shown: String = files.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok()).collect();
    assert!(shown.contains(r#""patient","doctor","examiner","doctor"]"#));
    assert!(!shown.contains("graded as a whole"));
}
