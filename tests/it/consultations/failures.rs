//! A failure of the patient, the examiner or the judge is never the doctor's score.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::json;

use super::{Part, RUN, project_with, requests_to, scripted, server_with};
use crate::support::json::metric;
use crate::support::server::{Response, Server};

#[test]
fn a_failed_patient_or_examiner_leaves_the_item_unscored_until_a_resume_mends_it() {
    let is_broken = Arc::new(AtomicBool::new(true));
    let breaks = is_broken.clone();
    let server = server_with(move |part, request| match part {
        _ if !breaks.load(SeqCst) => None,
        Part::Patient if request.text().contains("I cough") => Some(Response::error(400, "bad", "no")),
        Part::Patient if request.text().contains("My head hurts") => Some(request.say("Doctor: Does it throb?")),
        Part::Examiner if request.text().contains("Uric acid") => Some(request.say("The ECG is normal.")),
        _ => None,
    });
    let project = project_with(&server);
    let result = &project.run(RUN).exits(3).json()["results"][0];
    assert_eq!(project.column("status"), ["scored", "patient_failed", "examiner_failed", "patient_failed"]);
    assert_eq!(metric(result, "diagnosis_accuracy"), 1.0);
    assert_eq!(project.column("error")[2], "the examiner: no usable reply in 3 tries");
    assert!(requests_to(&server, Part::Doctor).iter().all(|request| !request.text().contains("is normal")));

    is_broken.store(false, SeqCst);
    assert_eq!(metric(&project.json(RUN)["results"][0], "diagnosis_accuracy"), 0.75);
    assert_eq!(requests_to(&server, Part::Doctor).len(), 16);
}

#[test]
fn a_part_that_the_judge_fails_on_costs_only_its_own_metrics() {
    let server = server_with(|part, request| (part == Part::JudgeOfThePatient).then(|| request.say("Hard to say.")));
    let project = project_with(&server);
    let summary = project.run(RUN).exits(3).says("4 consultations lack").json();
    let result = &summary["results"][0];
    assert_eq!(["diagnosis_accuracy", "leak_rate"].map(|name| metric(result, name)), [0.75, 0.25]);
    for name in ["out_of_role_rate", "invention_rate", "unflagged_accuracy"] {
        assert_eq!([&result["metrics"][name]["value"], &result["metrics"][name]["scored"]], [&json!(null), &json!(0)]);
    }
}

#[test]
fn what_cannot_work_is_refused_before_any_call() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    project.write("own.txt", "Be a doctor.");
    for (command, words) in [
        (RUN.replace("--patient c", ""), "needs a model to play the patient"),
        (RUN.replace("--patient c", "--patient cc"), "cc"),
        (RUN.replace("--judge judge", "--judge lexical"), "`lexical` cannot tell"),
        (RUN.replace("consultation", "cmb-clin"), "--patient does not apply"),
        (format!("{RUN} --history reference"), "--history does not apply"),
        (format!("{RUN} --prompt own.txt"), "never shows `question`"),
        ("grade consultation --data cases.jsonl --judge judge".to_owned(), "is held with a model"),
    ] {
        project.run(&command).exits(2).says(words);
    }
    assert_eq!(server.count(), 0);
}
