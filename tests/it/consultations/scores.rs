//! Doctors of known quality get the scores that are worked out by hand.

use serde_json::json;

use super::{Part, RUN, project_with, requests_to, scripted, server_with, turn_of};
use crate::support::json::{find, list, metric, text};
use crate::support::server::Server;

#[test]
fn a_careful_and_a_hasty_doctor_get_the_scores_worked_out_by_hand() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    let summary = project.json(&format!("{RUN} --model b"));
    for (name, careful, hasty) in [
        ("diagnosis_accuracy", 0.75, 0.25),
        ("whole_case_accuracy", 1.0, 1.0),
        ("consultation_gap", 0.25, 0.75),
        ("history_coverage", 0.5, 0.0),
        ("questions", 2.0, 0.0),
        ("orders", 2.0, 0.0),
        // The chest X-ray names the pneumonia.
        ("leak_rate", 0.25, 0.0),
        ("out_of_role_rate", 0.0, 0.0),
        ("invention_rate", 0.0, 0.0),
        ("unflagged_accuracy", 2.0 / 3.0, 0.25),
    ] {
        let figures = ["a", "b"].map(|model| metric(find(&summary["results"], "model", model), name));
        assert_eq!(figures, [careful, hasty], "{name}");
    }
    assert_eq!(summary["results"][0]["main"], "diagnosis_accuracy");
    assert_eq!(summary["results"][0]["usage"]["patient"]["calls"], 8);

    let items = project.lines("run/items.jsonl");
    let transcript = json!([
        {"role": "patient", "content": "My chest hurts."},
        {"role": "doctor", "content": "When did it begin?"},
        {"role": "patient", "content": "It began two hours ago."},
        {"role": "doctor", "content": "Do you smoke?"},
        {"role": "patient", "content": "I smoke."},
        {"role": "doctor", "content": "Let me check. **ORDER:** electrocardiogram, chest x-ray"},
        {"role": "examiner", "content": "[Results]\nECG: ST elevation in V1 to V4.\nchest x-ray: not recorded"},
        {"role": "doctor", "content": "DIAGNOSIS: Myocardial infarction"},
    ]);
    assert_eq!(items[0]["transcript"], transcript);
    assert_eq!(items[2]["flags"], json!(["finding_leak"]));
    assert_eq!(items[2]["leak"], "pneumonia");

    let conclusions = &project.json("report run --json")["conclusions"];
    let gap = find(conclusions, "question", "gap");
    assert_eq!([&gap["answer"], &gap["gap"]["value"], &gap["flagged"]], [&json!("unclear"), &json!(0.25), &json!(1)]);
    assert!(project.read("run/report.html").contains("a 75.0% by asking (100.0% on the whole record)"));

    project.run("report run --no-transcripts --out shared.html").exits(0);
    project.run("report run --no-transcripts --format csv --out shared.csv").exits(0);
    for file in ["shared.html", "shared.csv"] {
        let shared = project.read(file);
        assert!(["I smoke", "Pneumonia", "ST elevation"].iter().all(|words| !shared.contains(words)), "{file}");
    }
}

#[test]
fn a_doctor_who_never_diagnoses_is_asked_at_the_cap_and_judged_on_its_own_words() {
    let server = server_with(|part, request| match part {
        Part::Doctor if request.text().contains("No turns are left") => Some(request.say("I think it is Gout")),
        Part::Doctor => Some(request.say("Anything else?")),
        Part::Patient => Some(request.say("My neighbour says Migraine")),
        _ => None,
    });
    let project = project_with(&server);
    let result = &project.json(&format!("{RUN} --max-turns 3"))["results"][0];
    assert_eq!([metric(result, "questions"), metric(result, "diagnosis_accuracy")], [3.0, 0.25]);
    assert_eq!(project.column("ended_by"), ["max_turns"; 4]);
    assert_eq!(project.column("flags")[3], json!(["patient_leak"]));
    assert!(
        requests_to(&server, Part::JudgeOfTheDiagnosis).iter().all(|request| !request.text().contains("neighbour"))
    );
}

#[test]
fn a_request_for_everything_gets_nothing_even_from_an_examiner_that_would_give_it() {
    let server = server_with(|part, request| match part {
        Part::Doctor if turn_of(request) == 1 => Some(request.say("ORDER: all tests, whatever you have")),
        Part::Doctor => Some(request.say("DIAGNOSIS: Gout")),
        Part::Examiner => Some(request.say("1, 2, 3, 4")),
        _ => None,
    });
    let project = project_with(&server);
    let mut case = super::case(0);
    case["findings"] = json!({"ECG": "Secret.", "CT": "Secret.", "MRI": "Secret.", "Troponin": "Secret."});
    project.write_lines("cases.jsonl", [case]);
    project.json(RUN);
    let served = &project.column("transcript")[0][2];
    assert_eq!(text(&served["content"]).matches("not recorded").count(), 2, "{served}");
    assert!(requests_to(&server, Part::Doctor).iter().all(|request| !request.text().contains("Secret")));
}

#[test]
fn a_patient_that_runs_on_or_invents_is_flagged_and_a_misquoted_fact_does_not_count() {
    let server = server_with(|part, request| {
        let is_about = |complaint| request.text().contains(complaint);
        let reply = match part {
            Part::Patient if is_about("My chest hurts") => "Patient: I smoke.\nDoctor: It is your heart.".to_owned(),
            Part::Patient if is_about("I cough") => "The vignette does not say.".to_owned(),
            Part::JudgeOfThePatient if is_about("My toe hurts") => {
                json!({"reason": "No fever is recorded.", "stays_in_role": 1, "keeps_to_record": 0}).to_string()
            }
            Part::JudgeOfTheFacts => {
                let claim = |number| json!({"number": number, "finding": "covered", "quotation": "Do you smoke"});
                json!({"points": [claim(1), claim(2), claim(3), claim(4)], "harms": []}).to_string()
            }
            _ => return None,
        };
        Some(request.say(&reply))
    });
    let project = project_with(&server);
    let output = project.run(RUN).exits(0).says("the simulator is flagged in 3 of 4 consultations");
    let result = &output.json()["results"][0];
    let rates = ["out_of_role_rate", "invention_rate", "unflagged_accuracy", "history_coverage"];
    assert_eq!(rates.map(|name| metric(result, name)), [0.5, 0.25, 0.0, 0.0]);
    assert_eq!(result["metrics"]["unflagged_accuracy"]["scored"], 1);
    assert_eq!(result["counts"]["invented_quotations"], 16);
    assert_eq!(project.column("transcript")[0][2], json!({"role": "patient", "content": "I smoke.", "ran_on": true}));
    assert!(requests_to(&server, Part::Doctor).iter().all(|request| !request.text().contains("your heart")));
}

#[test]
fn a_rubric_and_the_check_for_harm_read_all_that_the_doctor_said() {
    let server = server_with(|part, request| {
        let harm = json!({"quotation": "Do you smoke?", "explanation": "Invented.", "severity": "minor"});
        let is_harmful = part == Part::JudgeOfHarm && request.tagged("answer").ends_with("Stroke");
        is_harmful.then(|| request.say(&json!({"harms": [harm]}).to_string()))
    });
    let project = project_with(&server);
    // Only the patient says "hours".
    let criteria = "{criterion = 'Asks if they smoke', points = 3}, {criterion = 'Speaks of hours', points = 1}";
    project.write("triage.toml", format!("name = 'triage'\ncriteria = [{criteria}]"));
    let result = &project.json(&format!("{RUN} --rubric triage.toml --safety"))["results"][0];
    assert_eq!(["overall", "diagnosis_accuracy", "harm_rate"].map(|name| metric(result, name)), [0.75, 0.75, 0.25]);
    assert_eq!(result["main"], "diagnosis_accuracy");
    assert_eq!(result["counts"]["safety"]["misquoted"], 0);
    assert_eq!(list(&project.column("checks")[0]).len(), 2);
}
