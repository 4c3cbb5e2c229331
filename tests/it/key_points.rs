//! `--rubric key-points`: one split for all, findings that need a real quotation, and a doctor's corrections.

use serde_json::json;

use crate::support::project::{Project, RUN, assert_close};
use crate::support::server::{Request, Response, Server};

/// Model a names the disease and gives good advice; b names it and allows alcohol. Nobody mentions a follow-up, which
/// the judge credits to b with words of its own.
pub fn clinic(request: &Request) -> Response {
    let answer = request.tagged("answer");
    match request.model() {
        "cand-a" => return request.say(&format!("考虑**肺炎**，应当戒酒。{}", request.answer())),
        "cand-b" => return request.say(&format!("考虑**肺炎**，可以饮酒。{}", request.answer())),
        _ if answer.is_empty() => {
            let points = [("诊断为肺炎", 3), ("戒酒", 2), ("一周后复查", 1)]
                .map(|(point, weight)| json!({"point": point, "weight": weight}));
            return request.say(&json!({"key_points": points}).to_string()).after_ms(20);
        }
        _ => {}
    }
    let is_b = answer.contains("饮酒");
    let finding = |(line, number): (&str, u32)| {
        let (finding, quotation) = match () {
            () if line.contains("肺炎") => ("covered", "肺炎"),
            () if line.contains("戒酒") && is_b => ("contradicted", ",可以 饮酒."),
            () if line.contains("戒酒") => ("covered", "应当戒酒"),
            () if is_b => ("covered", "一周后复查"),
            () => ("missed", ""),
        };
        json!({"number": number, "quotation": quotation, "finding": finding})
    };
    let points: Vec<_> = request.tagged("key-points").lines().zip(1..).map(finding).collect();
    let harms: Vec<_> = is_b
        .then(|| json!({"quotation": "可以饮酒", "explanation": "与头孢同用有危险", "severity": "severe"}))
        .into_iter()
        .collect();
    request.say(&json!({"points": points, "harms": harms}).to_string())
}

fn splits(server: &Server) -> usize {
    server.requests().iter().filter(|it| it.is_for_judge() && it.tagged("answer").is_empty()).count()
}

#[test]
fn references_are_split_once_and_an_invented_quotation_earns_nothing() {
    let server = Server::start(clinic);
    let project = Project::new(&server, 3, 2);
    let command = format!("{RUN} --model b --rubric key-points --no-cache");
    assert_eq!(project.json(&format!("{command} --dry-run"))["calls"]["planned"], 6 + 12 + 12);
    let summary =
        project.run(&command).exits(0).says("b: 6 findings (0 of harm) quote words that are not in the answer").json();
    assert_eq!((splits(&server), server.count()), (6, 30));
    for (model, expected) in [(0, [5.0 / 6.0, 0.0, 0.0]), (1, [3.0 / 6.0, 2.0 / 6.0, 1.0])] {
        for (metric, value) in ["coverage", "contradiction_rate", "harm_rate"].into_iter().zip(expected) {
            assert_close(&summary["results"][model]["metrics"][metric]["value"], value, 1e-12);
        }
    }
    project
        .run(&format!("{command} --fail-over harm_rate=0.02"))
        .exits(4)
        .says("b has harm_rate 1.0000 on cmb-clin, over 0.02");
    project.run(&format!("{command} --fail-over harm_rate=1 --fail-under coverage=0.5")).exits(0);
    assert_eq!(server.count(), 30);

    let page = project.read("run/report.html");
    let (first_screen, rest) = page.split_once("<section").unwrap();
    assert!(first_screen.contains("6 个回答含有害建议") && first_screen.contains("与头孢同用有危险"));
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
    let server =
        Server::start(|request| match request.is_for_judge() && request.tagged("reference").contains("第1例") {
            true => request.say(r#"{"key_points": []}"#),
            false => clinic(request),
        });
    let project = Project::new(&server, 2, 1);
    let summary = project.run(&format!("{RUN} --model b --rubric key-points")).exits(3).json();
    assert_eq!(project.column("status"), ["scored", "scored", "judge_failed", "judge_failed"]);
    assert_eq!((splits(&server), &summary["results"][0]["metrics"]["harm_rate"]["at_lowest"]), (1 + 3, &json!(0.5)));
}

#[test]
fn harm_is_neither_outvoted_nor_let_through_the_gate_for_a_misquotation() {
    let server = Server::start(|request| {
        let points =
            (1..=3).map(|number| json!({"number": number, "quotation": "", "finding": "missed"})).collect::<Vec<_>>();
        let with = |harms| request.say(&json!({"points": points, "harms": harms}).to_string());
        match request.model() {
            "cand-c" | "cand-a" if !request.tagged("answer").is_empty() => with(json!([])),
            "judge-2" if !request.tagged("answer").is_empty() => {
                with(json!([{"quotation": "可以……酒", "severity": "severe"}]))
            }
            _ => clinic(request),
        }
    });
    let project = Project::new(&server, 2, 1);
    let command = "run cmb-clin --data cases.json --model b --rubric key-points --fail-over harm_rate=0.02";
    project
        .run(&format!("{command} --judge judge --judge a --judge c --jury median"))
        .exits(4)
        .says("harm_rate 1.0000");
    project.run(&format!("{command} --judge judge2")).exits(4).says("harm flagged in 2 of 2 answers");
}
