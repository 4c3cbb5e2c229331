//! The check must fail on outputs that are wrong. Each fault is put into outputs that pass.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};

use super::check;
use super::outputs::{Outputs, Session};
use super::scenario::{Fate, Kind, Model, Ratings, Reply, Run, Scenario, Setup, Stance};

const CASES: usize = 16;

/// Two equal models, and a better one that lacks four answers. The rater is stricter in one dimension.
fn scenario() -> Scenario {
    let model = |name, bonus: usize, missing: usize| {
        let reply = |case: usize| {
            let fate = if case < missing { Fate::Missing } else { Fate::Graded };
            Reply { task: "cmb-clin", case, turn: 1, scores: [2 + case % 3 + bonus; 2], fate }
        };
        Model { name, replies: (0..CASES).map(reply).collect() }
    };
    let run = Run {
        folder: "june",
        setup: Setup { kind: Kind::Scores, edition: 0, judge: "judge", cases: CASES, turns: 1, repeats: 1 },
        models: vec![model("kite", 0, 0), model("lark", 0, 0), model("wren", 1, 4)],
        ratings: Some(Ratings { cases: CASES, stances: [Stance::Agrees, Stance::Stricter] }),
    };
    Scenario { language: "en", runs: vec![run] }
}

fn faults_in_the_json() -> Vec<(&'static str, Value)> {
    vec![
        ("/conclusions/0/answer", json!("tie")),
        ("/conclusions/0/models", json!(["wren"])),
        ("/conclusions/0/scores/0/could_be", json!([1, 5])),
        ("/conclusions/0/few_cases/model", Value::Null),
        ("/conclusions/1/answer", json!("yes")),
        ("/conclusions/1/out_of_date", json!(true)),
        ("/unscored/total", json!(16)),
    ]
}

const FAULTS_ON_THE_PAGE: [(&str, &str); 11] = [
    ("It cannot be said yet", "No clear winner; kite scores highest"),
    ("among wren, kite, lark", "among wren, kite"),
    ("wren 4.00", "wren 4.10"),
    ("wren has no score for 4 of", "kite has no score for 4 of"),
    ("of wren on cmb-clin rest", "of cmb-clin rest"),
    ("Only in part", "Yes, for single answers too"),
    ("checked on 44 answers", "checked on 48 answers"),
    ("4 of 48 items", "4 of 16 items"),
    ("<p>wren lacks the most: 4 of 16.</p>", ""),
    ("<p>Nothing here", "<p>All 48 items have a score.</p><p>Nothing here"),
    ("<td class=\"rank\">2</td>", "<td class=\"rank\">1</td>"),
];

#[test]
fn the_check_finds_deliberate_faults() {
    let scenario = scenario();
    let outputs = Session::start(&scenario).play(&scenario);
    check(&scenario, &outputs);
    let is_refused = |wrong: Outputs| catch_unwind(AssertUnwindSafe(|| check(&scenario, &wrong))).is_err();

    for (pointer, value) in faults_in_the_json() {
        let mut wrong = outputs.clone();
        *wrong.report.pointer_mut(pointer).unwrap() = value;
        assert!(is_refused(wrong), "a wrong {pointer} passed");
    }
    for (right, wrong) in FAULTS_ON_THE_PAGE {
        let page = outputs.page.replace(right, wrong);
        assert!(is_refused(Outputs { page, ..outputs.clone() }), "`{wrong}` passed for `{right}`");
    }
    let mut wrong = outputs.clone();
    wrong.runs[0].summary["results"][0]["ranking"]["rank"] = json!(3);
    assert!(is_refused(wrong), "a wrong rank in the summary passed");
}
