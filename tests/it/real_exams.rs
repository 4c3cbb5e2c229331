//! The exams on publishers' data and recorded replies.

use serde_json::{Value, json};

use crate::support::project::{Project, assert_close, json_lines, shared, shared_json};
use crate::support::server::{Response, Server};

/// Grades rows of `options`, `multi` and `reply`, and returns the items.
fn read_replies(rows: &[Value]) -> Vec<Value> {
    let project = Project::empty();
    let kind = |row: &Value| if row["multi"] == true { "多项选择题" } else { "单项选择题" };
    project.write_lines(
        "q.json",
        rows.iter().map(|row| json!({"question_type": kind(row), "option": row["options"], "answer": "A"})),
    );
    project.write_lines("a.json", rows.iter().map(|row| json!({"answer": row["reply"]})));
    project.json("grade cmb-exam --data q.json --answers a.json --out run --json");
    project.lines("run/items.jsonl")
}

#[test]
#[ignore = "needs ../shared/data"]
fn recorded_replies_are_read_as_expected_and_as_the_publisher_reads_them() {
    let rows = json_lines(&shared("data/exam-replies/recorded.jsonl"));
    let items = read_replies(&rows);
    let misread: Vec<_> =
        rows.iter().zip(&items).filter(|(row, item)| row["expected"] != item["parsed"]).map(|(_, item)| item).collect();
    println!("{} of {} are misread: {misread:#?}", misread.len(), rows.len());
    assert!(rows.len() == 445 && misread.is_empty());
    rows.iter().zip(&items).for_each(|(row, item)| assert_eq!(row["official"], item["official"], "{item}"));
}

#[test]
#[ignore = "needs ../shared/faults"]
fn every_listed_extraction_fault_is_ruled_out() {
    let faults = json_lines(&shared("faults/mcq-extraction.jsonl"));
    let items = read_replies(&faults.iter().map(|fault| fault["input"].clone()).collect::<Vec<_>>());
    assert_eq!(items.len(), 17);
    faults
        .iter()
        .zip(&items)
        .for_each(|(fault, item)| assert_eq!(item["parsed"], fault["expected"]["answer"], "{fault}"));
}

#[test]
#[ignore = "needs ../shared/data"]
fn caregpts_submission_gives_its_28_subcategory_and_6_category_scores() {
    let project = Project::empty();
    project.link("d", "data/cmb-exam");
    let result = &project.json("grade cmb-exam --data d/test-key-2024-01.json --answers d/caregpt-answers.json --json")
        ["results"][0];
    let published = shared_json("data/cmb-exam/caregpt-published.json");
    let categories = published["accuracy_per_category"].as_object().unwrap().iter().map(|score| ("exam_type", score));
    let subcategories =
        published["accuracy_per_subcategory"].as_object().unwrap().values().flat_map(|it| it.as_object().unwrap());
    let all: Vec<_> = categories.chain(subcategories.map(|score| ("exam_class", score))).collect();
    for (field, (name, score)) in &all {
        assert_close(&result["official"]["slices"][field][name]["accuracy"]["value"], score.as_f64().unwrap(), 1e-12);
    }
    assert_eq!((all.len(), &result["counts"]["unscored"]), (34, &json!({"bad_item": 28})));
}

#[test]
#[ignore = "needs ../shared/data"]
fn both_exams_run_whole() {
    let server = Server::start(|request| request.say("答案：C\n解析：患者应首先考虑肺癌的诊断。"));
    let project = Project::new(&server, 1, 1);
    project.link("d", "data");
    let cmb = &project.json("run cmb-exam --data d/cmb-exam/questions.json --model a --json")["results"][0];
    let keyed_c = shared_json("data/cmb-exam/questions.json")
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["answer"] == "C")
        .count() as f64;
    assert_eq!((&cmb["counts"]["total"], &cmb["counts"]["unscored"]), (&json!(2000), &json!({"bad_item": 6})));
    assert_close(&cmb["metrics"]["accuracy"]["value"], keyed_c / 1994.0, 1e-12);

    // 127 of the 598 keys are C.
    let cmexam = &project.json("run cmexam --data d/cmexam/test-sample.csv --model a --explain --json")["results"][0];
    assert_close(&cmexam["metrics"]["accuracy"]["value"], 127.0 / 598.0, 1e-12);
    assert_close(&cmexam["metrics"]["weighted_f1"]["value"], 127.0 / 598.0 * 2.0 * 127.0 / (127.0 + 598.0), 1e-12);
    assert_eq!(cmexam["slices"].as_object().unwrap().len(), 5);
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_pinned_hash_of_cmbs_key_is_that_of_the_real_file() {
    let key = std::fs::read(shared("data/cmb-exam/test-key.json")).unwrap();
    let server = Server::start(move |_| Response::Bytes(key.clone()));
    let project = Project::empty();
    let description: Vec<&str> =
        include_str!("../../rubrics/datasets/cmb.toml").lines().filter(|line| !line.contains("CMB.zip")).collect();
    project.write("rubrics/datasets/cmb.toml", description.join("\n"));
    project.run(&format!("fetch cmb --mirror {}", server.address)).exits(0);
    assert!(project.path(".clinjudge/data/cmb/CMB-test-choice-answer.json").exists());
}
