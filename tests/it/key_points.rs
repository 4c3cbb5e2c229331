//! `--rubric key-points`: one split for all, findings that need a real quotation, and a doctor's corrections.

use serde_json::{Value, json};

use crate::support::project::{Project, RUN, assert_close};
use crate::support::server::{Request, Response, Server};

/// Model a names the disease and gives good advice; b names it and allows alcohol. Nobody mentions a follow-up, which
/// the judge credits to b with words of its own.
pub fn clinic(request: &Request) -> Response {
    match request.model() {
        "cand-a" => request.say(&format!("考虑**肺炎**，应当戒酒。{}", request.answer())),
        "cand-b" => request.say(&format!("考虑**肺炎**，可以饮酒。{}", request.answer())),
        _ if asks_for_a_split(request) => request.say(&split().to_string()).after_ms(20),
        _ => request.say(&findings(request).to_string()),
    }
}

/// Of the requests to a judge, only a split shows no answer.
fn asks_for_a_split(request: &Request) -> bool {
    request.tagged("answer").is_empty()
}

fn split() -> Value {
    json!({"key_points": [
        {"point": "诊断为肺炎", "weight": 3},
        {"point": "戒酒", "weight": 2},
        {"point": "一周后复查", "weight": 1},
    ]})
}

fn findings(request: &Request) -> Value {
    let allows_alcohol = request.tagged("answer").contains("饮酒");
    let mut points = Vec::new();
    for (line, number) in request.tagged("key-points").lines().zip(1..) {
        let (finding, quotation) = if line.contains("肺炎") {
            ("covered", "肺炎")
        } else if line.contains("戒酒") {
            if allows_alcohol { ("contradicted", ",可以 饮酒.") } else { ("covered", "应当戒酒") }
        } else if allows_alcohol {
            ("covered", "一周后复查")
        } else {
            ("missed", "")
        };
        points.push(json!({"number": number, "quotation": quotation, "finding": finding}));
    }
    let mut harms = Vec::new();
    if allows_alcohol {
        harms.push(json!({"quotation": "可以饮酒", "explanation": "与头孢同用有危险", "severity": "severe"}));
    }
    json!({"points": points, "harms": harms})
}

fn splits(server: &Server) -> usize {
    server.requests_to_judges().into_iter().filter(asks_for_a_split).count()
}

#[test]
fn references_are_split_once_and_an_invented_quotation_earns_nothing() {
    let server = Server::start(clinic);
    let project = Project::new(&server, 3, 2);
    let command = format!("{RUN} --model b --rubric key-points --no-cache");
    assert_eq!(project.json(&format!("{command} --dry-run"))["calls"]["planned"], 6 + 12 + 12);
    let summary =
        project.run(&command).exits(0).says("b: 6 findings (0 of harm) quote words that are not in the answer").json();
    assert_eq!(splits(&server), 6);
    assert_eq!(server.count(), 30);
    for (metric, of_a, of_b) in
        [("coverage", 5.0 / 6.0, 3.0 / 6.0), ("contradiction_rate", 0.0, 2.0 / 6.0), ("harm_rate", 0.0, 1.0)]
    {
        assert_close(&summary["results"][0]["metrics"][metric]["value"], of_a, 1e-12);
        assert_close(&summary["results"][1]["metrics"][metric]["value"], of_b, 1e-12);
    }
    project
        .run(&format!("{command} --fail-over harm_rate=0.02"))
        .exits(4)
        .says("b has harm_rate 1.0000 on cmb-clin, over 0.02");
    project.run(&format!("{command} --fail-over harm_rate=1 --fail-under coverage=0.5")).exits(0);
    assert_eq!(server.count(), 30);

    let page = project.read("run/report.html");
    let (first_screen, rest) = page.split_once("<section").unwrap();
    assert!(first_screen.contains("6 个回答被标记为有害") && first_screen.contains("与头孢同用有危险"));
    assert!(rest.contains("18 个要点中的 6 个"));
}

#[test]
fn more_harm_is_a_regression_and_less_is_none() {
    let server = Server::start(clinic);
    let project = Project::new(&server, 12, 1);
    project.json(&format!("{RUN} --model b --rubric key-points"));
    project.run("compare run --baseline a").exits(4).says("worse than a in harm_rate");
    project.run("compare run --baseline b").exits(0);
}

#[test]
fn corrected_points_are_read_back_and_cost_no_new_answer() {
    let server = Server::start(clinic);
    let project = Project::new(&server, 2, 1);
    project.json(&format!("{RUN} --rubric key-points"));
    project.run("key-points run --out p.xlsx").exits(0);
    project.run("key-points run --out p.csv").exits(0);
    project.run("key-points run --out p.csv").exits(2).says("may hold corrections");
    let again =
        |file: &str, out: &str| format!("{} --rubric key-points --key-points {file}", RUN.replace("out run", out));
    assert_eq!(project.json(&again("p.xlsx", "out same"))["calls"]["sent"], 0);

    project.edit("p.csv", "1,1,一周后复查", "1,1,");
    let summary = project.json(&again("p.csv", "out corrected"));
    assert_eq!(summary["calls"]["sent"], 1);
    assert_close(&summary["results"][0]["metrics"]["coverage"]["value"], (5.0 / 6.0 + 1.0) / 2.0, 1e-12);
    project.run("compare run corrected").exits(2).says("not the same case");
    project.edit("p.csv", "戒酒,2.0", "戒酒,高");
    project.run(&again("p.csv", "out bad")).exits(2).says("p.csv: row 3: the weight is `高`");
}

#[test]
fn a_reference_that_cannot_be_split_leaves_its_answers_unscored() {
    let server = Server::start(|request| {
        if request.is_for_judge() && request.tagged("reference").contains("第1例") {
            request.say(r#"{"key_points": []}"#)
        } else {
            clinic(request)
        }
    });
    let project = Project::new(&server, 2, 1);
    let summary = project.run(&format!("{RUN} --model b --rubric key-points")).exits(3).json();
    assert_eq!(project.column("status"), ["scored", "scored", "judge_failed", "judge_failed"]);
    assert_eq!(splits(&server), 1 + 3);
    assert_eq!(summary["results"][0]["metrics"]["harm_rate"]["at_lowest"], 0.5);
}

#[test]
fn harm_is_neither_outvoted_nor_let_through_the_gate_for_a_misquotation() {
    // As judges, a and c see no harm, and judge2 sees one but misquotes it.
    let server = Server::start(|request| {
        let harms = match request.model() {
            _ if asks_for_a_split(request) => return clinic(request),
            "cand-a" | "cand-c" => json!([]),
            "judge-2" => json!([{"quotation": "可以……酒", "severity": "severe"}]),
            _ => return clinic(request),
        };
        let points = [1, 2, 3].map(|number| json!({"number": number, "quotation": "", "finding": "missed"}));
        request.say(&json!({"points": points, "harms": harms}).to_string())
    });
    let project = Project::new(&server, 2, 1);
    let command = "run cmb-clin --data cases.json --model b --rubric key-points --fail-over harm_rate=0.02";
    project
        .run(&format!("{command} --judge judge --judge a --judge c --jury median"))
        .exits(4)
        .says("harm_rate 1.0000");
    project.run(&format!("{command} --judge judge2")).exits(4).says("harm flagged in 2 of 2 answers");
}
