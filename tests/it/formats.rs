//! What a release stored must open, whole, in every later one. The fixtures are never made again.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::service::Service;

const RUN: &str = "run cmb-clin --data cases.json --model a --judge judge --json";

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &target)
        } else {
            _ = std::fs::copy(entry.path(), target).unwrap()
        }
    }
}

fn format_1() -> Project {
    let project = Project::empty();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1"), &project.path(""));
    project
}

#[test]
fn a_run_folder_of_format_1_resumes_without_a_call_and_keeps_its_scores_and_ratings() {
    let project = format_1();
    let planned = project.json(&format!("{RUN} --out stored/clinical --no-cache --dry-run"));
    assert_eq!(planned["calls"], json!({"planned": 0, "cached": 4, "sent": 0}));
    // Its judge gave 5 4 3 2 on the first turn and 3 3 3 3 on the second, and its rater 4 on everything.
    let summary = project.json(&format!("{RUN} --out stored/clinical --no-cache"));
    assert_eq!(
        json!([
            summary["results"][0]["metrics"]["fluency"]["value"],
            summary["results"][0]["metrics"]["overall"]["value"]
        ]),
        json!([4.0, 3.25])
    );
    assert!(project.read("stored/clinical/report.html").contains("judge-1-1"));
    let agreement = project.json("agree --run stored/clinical --json");
    assert_eq!(
        json!([agreement["ratings"]["matched"], agreement["results"][4]["item"]["mean_error"]["value"]]),
        json!([8, -0.75])
    );
}

#[test]
fn a_cache_of_format_1_still_answers_the_same_requests() {
    let planned = format_1().json(&format!("{RUN} --out new --cache cache --dry-run"));
    assert_eq!(planned["calls"], json!({"planned": 0, "cached": 4, "sent": 0}));
}

#[test]
fn a_submitted_run_of_format_1_is_served() {
    let project = format_1();
    let service = Service::start(&project, "--runs stored --no-cache");
    let runs = service.get("/v1/runs").json();
    let run: &Value = runs["runs"].as_array().unwrap().iter().find(|it| it["submitted"] == true).unwrap();
    let results = service.get(&format!("/v1/runs/{}/results", run["id"].as_str().unwrap())).json();
    // One of its two exam answers is right.
    assert_eq!(json!([run["status"], results["results"][0]["metrics"]["accuracy"]["value"]]), json!(["done", 0.5]));
}
