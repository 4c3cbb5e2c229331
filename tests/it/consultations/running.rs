//! Consultations resume, are forecast, and go through workers, applications and studies as any other case does.

use serde_json::{Value, json};

use super::{Part, RUN, case, distinct_cases, project_with, requests_to, scripted, server_with, turn_of};
use crate::resuming::run_with_kills;
use crate::support::dify::{Conduct, Dify, query};
use crate::support::json::{list, metric, text, whole_number};
use crate::support::project::{Project, scores};
use crate::support::server::Server;
use crate::support::service::Service;
use crate::support::valkey::Valkey;

fn transcripts(project: &Project, folder: &str) -> Vec<Value> {
    project.lines(&format!("{folder}/items.jsonl")).iter().map(|item| item["transcript"].clone()).collect()
}

#[test]
fn five_kills_change_no_transcript_and_a_rerun_makes_no_call() {
    let server = Server::start(|request| scripted(request).after_ms(10));
    let project = project_with(&server);
    project.write_lines("cases.jsonl", distinct_cases(40));
    let unbroken = project.json(&RUN.replace("--out run", "--out unbroken --cache other"));
    let killed = run_with_kills(&project, &server, RUN, server.count());
    assert_eq!(transcripts(&project, "run"), transcripts(&project, "unbroken"));
    assert_eq!(scores(&killed.summary), scores(&unbroken));
    assert!(killed.repeated_calls <= 5 * 8, "{} calls were repeated", killed.repeated_calls);

    let calls = server.count();
    project.json(RUN);
    project.json(&RUN.replace("--out run", "--out new"));
    assert_eq!(server.count(), calls);
}

#[test]
fn a_dry_run_gives_a_range_and_nothing_once_the_run_is_over() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    let run = format!("{RUN} --max-turns 5 --repeats 2");
    let forecast = project.json(&format!("{run} --dry-run"));
    // At least the doctor twice and a verdict on each.
    assert_eq!(forecast["at_least"]["calls"], 8 * 4);
    // At most 7 calls to the doctor, 5 to the patient, 4 verdicts, a split, and 5 orders where there are findings.
    assert_eq!(forecast["calls"]["planned"], 8 * 16 + 6 * 5 + 4);
    assert_eq!(server.count(), 0);

    assert_eq!(project.json(&run)["results"][0]["counts"]["scored"], 8);
    assert_eq!(requests_to(&server, Part::Doctor).len(), 8 * 4);
    assert_eq!(project.json(&format!("{run} --dry-run"))["calls"]["planned"], 0);
}

#[test]
fn another_patient_is_another_protocol_and_no_way_to_resume() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    let protocol = |summary: Value| text(&summary["results"][0]["protocol"]).to_owned();
    let first = protocol(project.json(RUN));
    project.run(&format!("{RUN} --max-turns 9")).exits(2).says("--max-turns was 15 and is now 9");
    project.run(&RUN.replace("--patient c", "--patient b")).exits(2).says("--patient was c and is now b");
    let revised = format!("{} --revision c=new", RUN.replace("--out run", "--out revised"));
    assert_ne!(protocol(project.json(&revised)), first);
}

#[test]
fn an_application_is_simply_talked_to_in_one_session_and_the_judge_reads_its_words() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    let dify = Dify::start(|_| Conduct::Answer);
    dify.add_to(&project, "");
    let result =
        &project.json(&format!("{} --max-turns 2 --limit 1", RUN.replace("model a", "model app")))["results"][0];
    // It asks nothing.
    assert_eq!(metric(result, "questions"), 0.0);

    let transcript = &project.column("transcript")[0];
    let last_words = text(&list(transcript).last().unwrap()["content"]);
    let heard: Vec<String> =
        dify.history_of(last_words).unwrap().into_iter().map(|exchange| exchange.question).collect();
    let asked_at_last = "I smoke.\n\nFrom all that I have told you, what is the one most likely diagnosis?";
    assert_eq!(heard, ["My chest hurts.", "I smoke.", asked_at_last]);
    // The whole record goes into a session of its own.
    assert_eq!(dify.conversations(), 2);
    assert!(query(dify.server.requests().last().unwrap()).contains("ST elevation"));
    assert!(requests_to(&server, Part::JudgeOfTheDiagnosis).iter().any(|request| request.text().contains(last_words)));
}

#[test]
fn raters_see_the_whole_consultation_and_the_judge_is_checked_against_them() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    project.json(RUN);
    project.json("study new run --rater x --size 4 --json");
    let study = std::fs::read_dir(project.path("run/studies")).unwrap().next().unwrap().unwrap().path();
    let files = std::fs::read_dir(study).unwrap().filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok());
    let shown: String = files.collect();
    assert!(["I smoke.", "Do you smoke?", "Raised at 5."].iter().all(|words| shown.contains(words)));

    project.write("human.csv", "case,model,rater,diagnosis_accuracy\n1,a,x,1\n2,a,x,1\n3,a,x,1\n4,a,x,0\n");
    let agreement = project.json("agree --run run --human human.csv --json");
    assert_eq!(whole_number(&agreement["ratings"]["matched"]), 4);
}

#[test]
fn a_rating_counts_for_no_other_consultation_that_ends_in_the_same_words() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    project.json(RUN);
    project.json("study new run --rater x --size 4 --json");
    crate::study_support::rate_all(&project, "run/studies/1");
    // The doctor ends each case as before, but has been asked to.
    project.json(&RUN.replace("--out run", "--max-turns 3 --out other"));
    project.run("agree --run other --human run").exits(2).says("4 answers in the studies of run are not among");
}

#[test]
fn a_masked_run_sends_no_identifier_of_the_record_or_of_the_doctors_own_making() {
    let server = server_with(|part, request| {
        (part == Part::Doctor && turn_of(request) == 1).then(|| request.say("Can I ring you on 13912345678?"))
    });
    let project = project_with(&server);
    let mut case = case(0);
    case["history"] = json!("My telephone is 13812345678.");
    case["findings"]["ECG"] = json!("ST elevation. Sent to lin@example.org.");
    project.write_lines("cases.jsonl", [case]);
    assert_eq!(metric(&project.json(&format!("{RUN} --mask-identifiers"))["results"][0], "diagnosis_accuracy"), 1.0);
    let sent: String = server.requests().iter().map(|request| request.text().to_owned()).collect();
    assert!(sent.contains("Can I ring you on") && sent.contains("ST elevation"));
    for identifier in ["13812345678", "13912345678", "lin@example.org"] {
        assert!(!sent.contains(identifier) && !project.read("run/journal.jsonl").contains(identifier), "{identifier}");
    }
}

#[test]
fn the_service_holds_consultations_too() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    let service = Service::start(&project, "");
    let data: Value = (0..4).map(case).collect();
    let mut body = json!({"task": "consultation", "data": data, "models": ["a"], "judges": ["judge"], "max_turns": 3});
    assert!(service.post("/v1/runs", &body).is(400).text().contains("patient"));
    body["patient"] = json!("c");
    let run = service.post("/v1/runs", &body).is(202).header("location");
    assert_eq!(metric(&service.finished(&run)["summary"]["results"][0], "diagnosis_accuracy"), 0.75);
    assert!(requests_to(&server, Part::Doctor)[0].text().contains(" 3 "));
}

#[test]
#[ignore = "needs Valkey"]
fn workers_hold_the_same_consultations() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    let local = project.json(&RUN.replace("--out run", "--out local --no-cache"));
    let valkey = Valkey::start("");
    let _workers = ["--model a --model judge", "--model c"].map(|models| valkey.worker(&project, models));
    let queued = project.json(&format!("{RUN} --no-cache --queue {}", valkey.url));
    assert_eq!(scores(&queued), scores(&local));
    assert_eq!(transcripts(&project, "run"), transcripts(&project, "local"));
}

#[test]
fn the_demo_has_consultations() {
    let project = Project::empty();
    project.run("demo --json").exits(0).says("runs/demo/consultations/report.html");
    let summary = project.read_json("runs/demo/consultations/summary.json");
    let figures = |name| [0, 1].map(|model| metric(&summary["results"][model], name));
    assert_eq!(figures("diagnosis_accuracy"), [1.0, 1.0 / 3.0]);
    assert_eq!(figures("leak_rate"), [0.0, 1.0 / 3.0]);
    assert!(!summary["warnings"].to_string().contains("not in the answer"), "{}", summary["warnings"]);
}
