//! Preference pairs, and the `overall` of an item.

use serde_json::{Value, json};

use super::*;

/// The candidates a, b and c always score 5, 3 and nothing.
fn three_candidates() -> Server {
    Server::start(|request| match request.model() {
        "cand-a" => request.say(&format!("<think>想一想</think>{}", scored(5))),
        "cand-b" => request.say(&scored(3)),
        "cand-c" => request.say(&scored(UNREADABLE)),
        _ => obliging_verdict(request),
    })
}

const RUN: &str = "run cmb-clin --data cases.json --model a --model b --judge judge";

#[test]
fn only_scored_answers_to_the_same_messages_are_paired() {
    let server = three_candidates();
    let project = Project::new(&server, 1, 2);
    project.run(&format!("{RUN} --model c --out run")).exits(3);
    assert_eq!(json!(project.column("overall")), json!([5.0, 5.0, 3.0, 3.0, null, null]));

    // In the second turn each model has its own first answer before it.
    let made = project.json("report run --format pairs --json");
    assert_eq!((&made["pairs"], &made["left_out"]), (&json!(1), &json!({"unscored": 2, "other_history": 2})));
    let requests = server.requests();
    let sent = &requests.iter().find(|request| request.model() == "cand-a").unwrap().body["messages"];
    let pair = &project.lines("run/pairs.jsonl")[0];
    assert_eq!(pair["prompt"], *sent);
    assert_eq!(pair["chosen"], json!([{"role": "assistant", "content": scored(5)}]));
    assert_eq!(pair["rejected"], json!([{"role": "assistant", "content": scored(3)}]));
    let expected = json!({
        "conversations": [{"from": "human", "value": sent[0]["content"]}],
        "chosen": {"from": "gpt", "value": scored(5)},
        "rejected": {"from": "gpt", "value": scored(3)},
    });
    assert_eq!(project.lines("run/pairs-llamafactory/pairs.jsonl"), [expected]);

    project.run(&format!("{RUN} --history reference --out alike")).exits(0);
    assert_eq!(project.json("report alike --format pairs --json")["pairs"], 2);
    assert_eq!(project.lines("alike/pairs.jsonl")[1]["prompt"][1]["content"], "第0例参考1。");
}

#[test]
fn the_margin_is_in_points_or_a_share_of_the_scale() {
    let server = three_candidates();
    let project = Project::new(&server, 1, 1);
    project.run(&format!("{RUN} --out run")).exits(0);
    for (margin, pairs) in [("2", 1), ("2.01", 0), ("50%", 1), ("51%", 0)] {
        assert_eq!(project.json(&format!("report run --format pairs --min-margin {margin} --json"))["pairs"], pairs);
    }
    project.run("report run --format pairs --min-margin 3").exits(0).says("no pair could be made");
    project.run("report run --format pairs --min-margin 10").exits(2).says("scale of 1 to 5").says("add %");
    project.run("report run --format pairs --min-margin wide").exits(2);
}

#[test]
fn no_pair_spans_two_protocols_or_two_references() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "june", good, "").exits(0);
    grade(&project, "jury", sends_emergencies_home, "--judge judge2").exits(0);
    assert_eq!(project.json("report june jury --format pairs --json")["left_out"], json!({"other_protocol": 80}));

    let mut cases: Vec<Value> = (0..CASES).map(case).collect();
    cases[0]["reference"] = json!("拨打急救电话");
    project.write_lines("cases.jsonl", cases);
    grade(&project, "july", sends_emergencies_home, "").exits(0);
    let made = project.json("report june july --format pairs --json");
    assert_eq!(made["pairs"], 3);
    assert_eq!(made["left_out"], json!({"same_text": 36, "only_answer": 36, "other_protocol": 2}));
}

#[test]
fn pairs_give_away_no_identifier_and_no_transcript() {
    let server = three_candidates();
    let project = Project::new(&server, 1, 1);
    project.edit("cases.json", "第0例病情。", "胸痛，联系电话13812345678。");
    project.run(&format!("{RUN} --mask-identifiers --out run")).exits(0);
    project.run("report run --format pairs --no-transcripts").exits(2).says("leave out --no-transcripts");
    assert!(!project.path("run/pairs.jsonl").exists());

    project.run("report run --format pairs").exits(0);
    for file in ["run/pairs.jsonl", "run/pairs-llamafactory/pairs.jsonl"] {
        assert!(project.read(file).contains("胸痛") && !project.read(file).contains("13812345678"));
    }
}

#[test]
fn a_right_answer_to_an_exam_is_chosen_over_a_wrong_one() {
    let project = Project::empty();
    grade_exam(&project, "june", "AB", "").exits(0);
    grade_exam(&project, "july", "BA", "").exits(0);
    project.run("report june july --out pairs.jsonl").exits(0);
    let chosen: Vec<Value> =
        project.lines("pairs.jsonl").iter().map(|pair| pair["chosen"][0]["content"].clone()).collect();
    assert_eq!(chosen, ["A", "A"]);
    assert_eq!(project.lines("pairs.jsonl")[1]["run_chosen"], "july");
    project.run("report june july --out pairs.jsonl --must-pass accuracy=1").exits(2).says("not held to gates");
}
