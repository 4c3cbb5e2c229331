//! Several judges, several samples, and scores weighted by probability.

use serde_json::{Value, json};

use crate::support::json::text;
use crate::support::project::{Project, RUN, assert_close};
use crate::support::server::{Request, Response, Server, verdict};

const JURY: &str = "run cmb-clin --data cases.json --model a --judge judge --judge judge2 --judge c --out run --json";

/// On case 0 the judges give 5, 4 and 1; on the others all give 3, and the second fails on case 2.
fn jury(request: &Request) -> Response {
    let case = request.tagged("case");
    let score = match request.model() {
        "cand-a" => return request.usual(),
        "judge-2" if case.contains("第2例") => return request.say("?"),
        _ if !case.contains("第0例") => 3,
        "judge" => 5,
        "judge-2" => 4,
        _ => 1,
    };
    request.say(&verdict([score; 4]))
}

#[test]
fn a_jury_shows_each_judge_their_agreement_their_splits_and_their_failures() {
    let server = Server::start(jury);
    let project = Project::new(&server, 3, 1);
    let result = &project.run(JURY).exits(3).says("judge2 gave no verdict on 1 answer,").json()["results"][0];
    assert_eq!(project.column("status"), ["scored", "scored", "judge_failed"]);
    assert_eq!(project.column("split"), [json!(true), json!(null), json!(null)]);
    assert_close(&result["metrics"]["overall"]["value"], (10.0 / 3.0 + 3.0) / 2.0, 1e-12);
    assert_close(&result["jury"]["judges"]["judge"]["metrics"]["overall"]["value"], 11.0 / 3.0, 1e-12);
    // For the values 5 4 1 and 3 3 3, the observed disagreement is 26/6 and the expected one 106/30.
    assert_close(&result["jury"]["agreement"]["fluency"]["value"], 1.0 - (26.0 / 6.0) / (106.0 / 30.0), 1e-12);

    let median = project.run(&format!("{JURY} --jury median")).exits(3).json();
    assert_eq!(median["results"][0]["metrics"]["overall"]["value"], 3.5);
    assert_ne!(text(&median["results"][0]["protocol"]), text(&result["protocol"]));
}

#[test]
fn samples_are_asked_anew_and_averaged() {
    let server = Server::start(|request| {
        if request.is_for_judge() { request.say(&verdict([request.number as u8; 4])) } else { request.usual() }
    });
    let project = Project::new(&server, 1, 1);
    assert_eq!(project.json(&format!("{RUN} --judge-samples 4"))["results"][0]["metrics"]["fluency"]["value"], 2.5);
    project.run(RUN).exits(2).says("--judge-samples");
}

/// The judge writes 4 throughout, also in its reason. Every token has the same alternatives, of which two are scores.
fn verdict_with_probabilities() -> Response {
    let content = verdict([4; 4]).replace("理由", "fluency 4 with 4 slips");
    let alternative = |token: &str, probability: f64| json!({"token": token, "logprob": probability.ln()});
    let alternatives = [alternative("4", 0.6), alternative(" 5", 0.2), alternative("7", 0.1), alternative("four", 0.1)];
    let tokens: Value = content.chars().map(|token| json!({"token": token, "top_logprobs": alternatives})).collect();
    let choice = json!({"message": {"content": content}, "logprobs": {"content": tokens}});
    Response::raw(200, &json!({"choices": [choice]}).to_string())
}

#[test]
fn scores_are_weighted_by_probability_where_the_endpoint_gives_it() {
    let server = Server::start(|request| match request.model() {
        "judge" if request.tagged("case").contains("第1例") => request.say(&verdict([2; 4])),
        "judge" => verdict_with_probabilities(),
        _ => request.usual(),
    });
    let project = Project::new(&server, 2, 1);
    project.run(&format!("{RUN} --by-probability")).exits(0).says("1 verdict came without probabilities");
    assert_close(&project.column("scores")[0]["relevance"], (4.0 * 0.6 + 5.0 * 0.2) / 0.8, 1e-12);
    assert_eq!(project.column("scores")[1]["relevance"], 2);
    let [first, second] = &server.requests_to_judges()[..] else { panic!("expected two verdicts") };
    assert_eq!(first.body["logprobs"], true);
    assert_eq!(second.body["logprobs"], true);
}
