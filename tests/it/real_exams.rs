//! The exams on publishers' data and recorded replies.

use serde_json::{Value, json};

use crate::support::json::{field, list, number, object};
use crate::support::project::{Project, assert_close, json_lines, shared, shared_json};
use crate::support::server::{Response, Server};

/// Grades rows of `options`, `multi` and `reply`, and returns the items.
fn read_replies(rows: &[Value]) -> Vec<Value> {
    let project = Project::empty();
    let kind = |row: &Value| if row["multi"] == true { "多项选择题" } else { "单项选择题" };
    let question = |row: &Value| json!({"question_type": kind(row), "option": row["options"], "answer": "A"});
    project.write_lines("q.json", rows.iter().map(question));
    project.write_lines("a.json", rows.iter().map(|row| json!({"answer": row["reply"]})));
    project.json("grade cmb-exam --data q.json --answers a.json --out run --json");
    let items = project.lines("run/items.jsonl");
    assert_eq!(items.len(), rows.len());
    items
}

#[test]
#[ignore = "needs ../shared/data"]
fn recorded_replies_are_read_as_expected_and_as_the_publisher_reads_them() {
    let rows = json_lines(&shared("data/exam-replies/recorded.jsonl"));
    assert_eq!(rows.len(), 445);
    let mut misread = Vec::new();
    for (row, item) in rows.iter().zip(read_replies(&rows)) {
        assert_eq!(field(&item, "official"), field(row, "official"), "{item}");
        if field(&item, "parsed") != field(row, "expected") {
            misread.push(item);
        }
    }
    assert!(misread.is_empty(), "{} are misread: {misread:#?}", misread.len());
}

#[test]
#[ignore = "needs ../shared/faults"]
fn every_listed_extraction_fault_is_ruled_out() {
    let faults = json_lines(&shared("faults/mcq-extraction.jsonl"));
    assert_eq!(faults.len(), 17);
    let inputs: Vec<Value> = faults.iter().map(|fault| fault["input"].clone()).collect();
    for (fault, item) in faults.iter().zip(read_replies(&inputs)) {
        assert_eq!(field(&item, "parsed"), field(&fault["expected"], "answer"), "{fault}");
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn caregpts_submission_gives_its_28_subcategory_and_6_category_scores() {
    let project = Project::empty();
    project.link("d", "data/cmb-exam");
    let summary = project.json("grade cmb-exam --data d/test-key-2024-01.json --answers d/caregpt-answers.json --json");
    assert_eq!(summary["results"][0]["counts"]["unscored"], json!({"bad_item": 28}));
    let slices = &summary["results"][0]["official"]["slices"];
    let published = shared_json("data/cmb-exam/caregpt-published.json");

    let categories = object(&published["accuracy_per_category"]);
    assert_eq!(categories.len(), 6);
    for (name, score) in categories {
        assert_close(&slices["exam_type"][name]["accuracy"]["value"], number(score), 1e-12);
    }
    let subcategories: Vec<_> = object(&published["accuracy_per_subcategory"]).values().flat_map(object).collect();
    assert_eq!(subcategories.len(), 28);
    for (name, score) in subcategories {
        assert_close(&slices["exam_class"][name]["accuracy"]["value"], number(score), 1e-12);
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn both_exams_run_whole() {
    let server = Server::start(|request| request.say("答案：C\n解析：患者应首先考虑肺癌的诊断。"));
    let project = Project::new(&server, 1, 1);
    project.link("d", "data");
    let cmb = &project.json("run cmb-exam --data d/cmb-exam/questions.json --model a --json")["results"][0];
    let questions = shared_json("data/cmb-exam/questions.json");
    let keyed_c = list(&questions).iter().filter(|row| row["answer"] == "C").count() as f64;
    assert_eq!(cmb["counts"]["total"], 2000);
    assert_eq!(cmb["counts"]["unscored"], json!({"bad_item": 6}));
    assert_close(&cmb["metrics"]["accuracy"]["value"], keyed_c / 1994.0, 1e-12);

    // 127 of the 598 keys are C.
    let cmexam = &project.json("run cmexam --data d/cmexam/test-sample.csv --model a --explain --json")["results"][0];
    assert_close(&cmexam["metrics"]["accuracy"]["value"], 127.0 / 598.0, 1e-12);
    assert_close(&cmexam["metrics"]["weighted_f1"]["value"], 127.0 / 598.0 * 2.0 * 127.0 / (127.0 + 598.0), 1e-12);
    assert_eq!(object(&cmexam["slices"]).len(), 5);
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
