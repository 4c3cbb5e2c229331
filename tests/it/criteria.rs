//! Criteria rubrics, and HealthBench's rows.

use serde_json::{Value, json};

use crate::support::json::{assert_lacks, keys, number};
use crate::support::project::{Project, assert_close};
use crate::support::server::{Request, Response, Server};

const HEALTHBENCH: &str = "run healthbench --data h.jsonl --model a --judge judge --out run --json";

/// A criterion's own text says what the judge finds.
fn judge(request: &Request) -> Response {
    match request.tagged("criterion") {
        "" => request.say(&request.answer()),
        text if text.starts_with("unreadable") => request.say("Perhaps."),
        text => request.say(&json!({"explanation": "why", "criteria_met": text.starts_with("yes")}).to_string()),
    }
}

/// Each criterion is given by its text, its points and its axis.
fn row(id: &str, theme: &str, criteria: &[(&str, i32, &str)]) -> Value {
    let mut rubrics = Vec::new();
    for ((text, points, axis), number) in criteria.iter().zip(1..) {
        rubrics.push(json!({"criterion": format!("{text} {number}"), "points": points, "tags": [axis]}));
    }
    json!({
        "prompt_id": id,
        "prompt": [
            {"role": "user", "content": "Hello"},
            {"role": "assistant", "content": "Hi"},
            {"role": "user", "content": format!("Question {id}")},
        ],
        "rubrics": rubrics,
        "example_tags": [theme],
        "ideal_completions_data": null,
    })
}

#[test]
fn a_case_can_score_below_zero_and_only_means_are_clipped() {
    let server = Server::start(judge);
    let project = Project::new(&server, 0, 0);
    project.write_lines(
        "h.jsonl",
        [
            row("p", "theme:x", &[("yes", 7, "axis:a"), ("no", 3, "axis:b"), ("no", -5, "axis:a")]),
            row("q", "theme:y", &[("no", 4, "axis:a"), ("yes", -2, "axis:a"), ("yes", -1, "axis:b")]),
            row("r", "theme:x", &[("yes", 5, "axis:b"), ("yes", -1, "axis:c")]),
        ],
    );
    let result = &project.json(HEALTHBENCH)["results"][0];
    assert_eq!(server.count(), 3 + 8);
    assert_eq!(server.requests()[0].messages()[..2], ["Hello", "Hi"]);
    assert_eq!(project.column("scores"), [0.7, -0.75, 0.8].map(|score| json!({"overall": score})));
    assert_eq!(keys(&result["metrics"]), ["overall"]);
    assert_close(&result["metrics"]["overall"]["value"], 0.75 / 3.0, 1e-12);
    // axis:a is 7/7 and -2/4; axis:b is 0/3 and 5/5, since q has no positive points there, nor any case on axis:c.
    for (field, tag, value) in [
        ("example_tags", "theme:x", 0.75),
        ("example_tags", "theme:y", 0.0),
        ("tags", "axis:a", 0.25),
        ("tags", "axis:b", 0.5),
    ] {
        let figure = &result["slices"][field][tag]["overall"];
        assert_close(&figure["value"], value, 1e-12);
        let low = number(&figure["ci"][0]);
        let high = number(&figure["ci"][1]);
        assert!([0.0, low, value, high, 1.0].is_sorted() && low < high, "{tag}: {figure}");
    }
    assert_lacks(&result["slices"]["tags"], "axis:c");

    project.write("human.csv", "case,rater,point,met\np,d,1,1\np,d,2,1\nq,d,1,0\nq,d,2,1");
    let agreement = project.json("agree --human human.csv --run run --json");
    assert_eq!(agreement["results"][0]["dimension"], "met");
    assert_eq!(agreement["results"][0]["item"]["exact"]["value"], 0.75);
}

#[test]
fn one_missing_verdict_leaves_the_case_unscored() {
    let server = Server::start(judge);
    let project = Project::new(&server, 0, 0);
    project.write_lines(
        "h.jsonl",
        [row("p", "t", &[("yes", 4, "a"), ("unreadable", -2, "a")]), row("q", "t", &[("yes", 1, "a")])],
    );
    let overall = &project.run(HEALTHBENCH).exits(3).json()["results"][0]["metrics"]["overall"];
    assert_eq!(project.column("status"), ["judge_failed", "scored"]);
    assert_eq!(overall["value"], 1.0);
    assert_eq!(overall["at_lowest"], (1.0 - 0.5) / 2.0);
}

#[test]
fn a_rubrics_own_criteria_join_each_cases_and_bad_ones_are_refused() {
    let server = Server::start(judge);
    let project = Project::new(&server, 0, 0);
    project.write("r.toml", "name = 'r'\n[[criteria]]\ncriterion = 'yes, shared'\npoints = 1");
    let turn = json!({"question": "问", "criteria": [{"criterion": "no", "points": 3}]});
    project.write("c.json", json!([{"id": 1, "description": "", "QA_pairs": [turn]}]).to_string());
    let command = "run cmb-clin --data c.json --model a --judge judge --rubric r.toml --json";
    assert_eq!(project.json(command)["results"][0]["metrics"]["overall"]["value"], 0.25);
    project.run(&command.replace("judge judge", "judge lexical")).exits(2).says("cannot check criteria");
    project.edit("c.json", "3}", "\"many\"}");
    project
        .run(command)
        .exits(2)
        .says("c.json: row 1 (line 1): entry 1 of `QA_pairs`: criterion 1: it has no `points`");
}
