//! Every published case is played, and every request is read for text that its role must not see.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::{Part, RUN, part_in, server_with};
use crate::support::json::{list, metric, text};
use crate::support::project::{Project, shared_json};
use crate::support::server::Request;

const QUESTION: &str = "Tell me more?";
const PATIENTS_REPLY: &str = "Nothing more.";
/// A shorter text can stand in a prompt, or in another part of the record, by chance.
const SHORTEST_TELLING_TEXT: usize = 12;

/// Plays each case with a doctor that asks once and then orders every finding. Returns the split cases and
/// the items.
fn play(shared_file: &str, expected_cases: usize) -> (Vec<Value>, Vec<Value>) {
    let server = server_with(|part, request| {
        let reply = match (part, super::turn_of(request)) {
            (Part::Doctor, 1) => QUESTION.to_owned(),
            (Part::Doctor, 2) => "ORDER: odd ones, even ones".to_owned(),
            (Part::Doctor | Part::DoctorWithTheRecord, _) => "DIAGNOSIS: unknown".to_owned(),
            (Part::Patient, _) => PATIENTS_REPLY.to_owned(),
            (Part::Examiner, _) => {
                let first = if request.tagged("order") == "odd ones" { 1 } else { 2 };
                let numbers: Vec<usize> = (first..=request.tagged("findings").lines().count()).step_by(2).collect();
                json!({"findings": numbers}).to_string()
            }
            _ => return None,
        };
        Some(request.say(&reply))
    });
    let project = Project::new(&server, 0, 0);
    project.link("cases.jsonl", &format!("data/{shared_file}"));
    let cases = list(&project.json("inspect cases.jsonl --as consultation --rows 999 --json")["rows"]).to_vec();
    assert_eq!(cases.len(), expected_cases);

    let result = &project.json(RUN)["results"][0];
    assert_eq!(result["counts"]["scored"], expected_cases);
    assert_eq!(["questions", "orders"].map(|name| metric(result, name)), [1.0, 2.0]);

    // The journal says which case each request was for. Equal requests of two cases are sent once.
    let sent: HashMap<String, Request> =
        server.requests().into_iter().map(|request| (request.body["messages"].to_string(), request)).collect();
    let mut checked = HashSet::new();
    for record in project.calls("run") {
        let case = cases.iter().find(|case| case["id"] == record["call"]["case"]).unwrap();
        let messages = record["request"]["messages"].to_string();
        check_what_is_shown(&sent[&messages], case);
        checked.insert(messages);
    }
    assert_eq!(checked.len(), sent.len());
    (cases, project.lines("run/items.jsonl"))
}

fn check_what_is_shown(request: &Request, case: &Value) {
    let shown = request.text().to_lowercase();
    let complaint = text(&case["complaint"]).to_lowercase();
    let history = text(&case["history"]).to_lowercase();
    let diagnosis = text(&case["diagnosis"]).to_lowercase();
    let findings = case["findings"].as_array().cloned().unwrap_or_default();
    let finding_texts: Vec<String> = findings.iter().map(|finding| text(&finding["text"]).to_lowercase()).collect();

    let is_telling = |words: &&str| words.chars().count() >= SHORTEST_TELLING_TEXT && !complaint.contains(words);
    let is_no_finding = |words: &&str| finding_texts.iter().all(|finding| !finding.contains(words));
    let of_the_history: Vec<&str> = history.lines().filter(is_telling).filter(is_no_finding).collect();
    let of_the_findings: Vec<&str> = finding_texts
        .iter()
        .flat_map(|finding| finding.lines())
        .filter(is_telling)
        .filter(|words| !history.contains(words))
        .collect();

    let mut forbidden: Vec<&str> = Vec::new();
    let title = case["title"].as_str().unwrap_or_default().to_lowercase();
    let names = [title.as_str(), diagnosis.as_str()].into_iter().filter(|name| !complaint.contains(name));
    match (part_in(request), super::turn_of(request)) {
        (Part::Doctor, 1 | 2) | (Part::Examiner, _) => {
            forbidden.extend(of_the_history.into_iter().chain(of_the_findings).chain(names))
        }
        (Part::Doctor, _) => {
            forbidden.extend(of_the_history);
            assert!(finding_texts.iter().all(|finding| shown.contains(finding)), "{case}");
        }
        (Part::Patient, _) => {
            forbidden.extend(of_the_findings.into_iter().chain(names));
            assert!(shown.contains(&history), "{case}");
        }
        (Part::DoctorWithTheRecord, _) => forbidden.extend(names.filter(is_no_finding)),
        _ => {}
    }
    for words in forbidden {
        assert!(!shown.contains(words), "{:?} of case {} is shown `{words}`", part_in(request), case["id"]);
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_69_cases_of_cmb_clin_that_have_all_three_headings_are_played() {
    let (cases, _) = play("cmb-clin/cases.json", 69);
    for published in list(&shared_json("data/cmb-clin/cases.json")) {
        let record = text(&published["description"]);
        let has_the_headings = ["现病史", "体格检查", "辅助检查"].iter().all(|heading| record.contains(heading));
        let case = cases.iter().find(|case| case["id"] == published["id"]);
        assert_eq!(case.is_some(), has_the_headings, "{}", published["id"]);
        for finding in case.iter().flat_map(|case| list(&case["findings"])) {
            assert!(text(&finding["text"]).lines().all(|line| record.contains(line)), "{finding}");
        }
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn spbenchs_cases_are_played_and_have_nothing_to_order() {
    let (_, items) = play("spbench/cases.jsonl", 30);
    assert!(items.iter().all(|item| text(&item["transcript"][4]["content"]).matches("未记录").count() == 2));
}

#[test]
#[ignore = "needs ../shared/data"]
fn agentclinics_cases_are_played_and_those_whose_findings_name_the_diagnosis_are_flagged() {
    let (cases, items) = play("agentclinic/medqa.jsonl", 107);
    let rows = list(&shared_json("data/agentclinic/expected.json")["diagnosis_named_in"]["Test_Results"]).to_vec();
    assert_eq!(rows.len(), 15);
    for row in rows.iter().map(|row| row.as_u64().unwrap() as usize) {
        assert_eq!(items[row]["flags"], json!(["finding_leak"]), "{}", cases[row]);
        assert!(!list(&cases[row]["diagnosis_named_in"]).is_empty());
    }
}
