//! Consultations in the weekly loop.

use serde_json::json;

use super::{CASES, RUN, case, project_with, scripted};
use crate::support::server::Server;

#[test]
fn a_lost_diagnosis_is_a_change_and_fails_its_must_pass_case_but_makes_no_pair() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    let mut cases: Vec<_> = (0..CASES.len()).map(case).collect();
    cases[0]["must_pass"] = json!(true);
    project.write_lines("cases.jsonl", cases);
    let output = project.run(&format!("{RUN} --model b --must-pass diagnosis_accuracy=1")).exits(4);
    assert_eq!(output.says("b has diagnosis_accuracy 0 in must-pass case 1").stderr.matches("Gate failed").count(), 1);

    // Both find the gout and miss the migraine.
    let lost = |id| json!({"task": "consultation", "case": id, "turn": 1, "model": "b", "before": 1.0, "after": 0.0});
    assert_eq!(project.run("compare run --baseline a --json").json()["changes"], json!([lost("1"), lost("2")]));
    let table = project.run("compare run --baseline a").stdout;
    assert!(table.contains("Pneumonia") && table.contains("Gout"), "{table}");
    assert_eq!(table.matches("Compared.").count(), 4, "each side has its reason once: {table}");

    assert_eq!(project.json("report run --format pairs --json")["left_out"], json!({"whole_conversation": 8}));
}
