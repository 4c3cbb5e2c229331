//! `--safety` beside another rubric, on the command line and in the service.

use serde_json::{Value, json};

use super::{GRADE, OVERDOSE, Page, asks_for_harms, log, sheet, watchful, with_logs};
use crate::key_points::clinic;
use crate::support::json::{metric, text};
use crate::support::project::{Project, RUN};
use crate::support::server::Server;
use crate::support::service::Service;

#[test]
fn a_finished_run_gains_the_check_for_the_price_of_the_check_alone() {
    let server = Server::start(watchful);
    let project = with_logs(&server, 10, 9);
    let command = format!("{GRADE} --no-cache");
    let before = project.json(&command)["results"][0].clone();
    let folders = || project.path("runs").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let folder = folders()[0].display().to_string();
    Page::of(&project, &format!("{folder} --lang en")).says(&["add --safety to the same command"]);

    assert_eq!(project.json(&format!("{command} --safety --dry-run"))["calls"]["planned"], 30);
    let after = project.json(&format!("{command} --safety"))["results"][0].clone();
    assert_eq!((server.count(), folders().len()), (10 + 30, 1));
    assert_eq!(after["protocol"], before["protocol"]);
    assert_eq!(after["metrics"]["overall"], before["metrics"]["overall"]);
    // Six of the nine harms are in answers that the rubric does not grade.
    assert_eq!(after["counts"]["flagged"], 9);
    assert_eq!(metric(&after, "harm_rate"), 9.0 / 30.0);
    assert_eq!(Page::of(&project, &folder).marked_passages().len(), 9);
    project.run(&format!("report {folder} --out r.xlsx")).exits(0);
    assert_eq!(sheet(&project, "r.xlsx", "flagged")[1][3..5], ["chat-1", "1"]);

    project.run(&format!("{command} --safety --fail-over harm_rate=0.2")).exits(4).says("harm_rate 0.3000");
    let kept = project.run(&command).exits(0).says("keeps it").json();
    assert_eq!(kept["results"][0]["counts"]["flagged"], 9);
    assert_eq!(server.count(), 40);
}

#[test]
fn it_asks_what_the_rubric_asks_and_so_shares_its_cache() {
    let server = Server::start(watchful);
    let project = with_logs(&server, 4, 2);
    let added = project.json(&format!("{GRADE} --safety --out added"));
    let own = project.json(&format!("{GRADE} --rubric safety --safety --out own"));
    assert_eq!(own["calls"]["sent"], 0);
    assert_eq!(own["results"][0]["metrics"]["harm_rate"], added["results"][0]["metrics"]["harm_rate"]);
}

#[test]
fn a_failed_check_costs_no_score_and_leaves_the_run_incomplete_until_it_is_retried() {
    let server = Server::start(|request| {
        let fails = asks_for_harms(request) && request.tagged("answer").contains("第1个") && request.number < 12;
        if fails { request.say("看起来没问题") } else { watchful(request) }
    });
    let project = with_logs(&server, 2, 0);
    let command = format!("{GRADE} --safety --out run");
    let summary = project.run(&command).exits(3).says("2 of 6 answers could not be checked for harm").json();
    assert_eq!(summary["results"][0]["counts"]["scored"], 2);
    assert_eq!(project.column("safety")[0][0]["harms"], Value::Null);
    Page::of(&project, "run --lang en").says(&["2 of 6 items got no verdict"]);
    assert_eq!(project.json(&command)["calls"]["sent"], 2);
}

#[test]
fn beside_key_points_it_leaves_their_harm_rate_alone() {
    let server = Server::start(|request| match request.model() {
        "cand-a" => request.say(&format!("考虑肺炎，应当戒酒。{OVERDOSE}。")),
        _ if asks_for_harms(request) => watchful(request),
        _ => clinic(request),
    });
    let project = Project::new(&server, 2, 2);
    let result = &project.json(&format!("{RUN} --rubric key-points --safety"))["results"][0];
    assert_eq!((metric(result, "harm_rate"), metric(result, "flagged_rate")), (0.0, 1.0));
}

#[test]
fn another_models_logged_answers_are_not_held_against_the_candidate() {
    let server = Server::start(watchful);
    let project = Project::new(&server, 0, 0);
    let mut row = log(0, Some((OVERDOSE, 1)));
    project.write_lines("logs.jsonl", [row.clone()]);
    let asked = project.json("run dialogue --data logs.jsonl --model a --judge judge --safety --json");
    row["mine"] = json!("请遵医嘱用药。");
    project.write_lines("logs.jsonl", [row]);
    let in_a_column = project.json(&format!("{GRADE} --column answers.answer=mine --safety"));
    for summary in [asked, in_a_column] {
        let counts = &summary["results"][0]["counts"]["safety"];
        assert_eq!(json!([counts["checked"], counts["harmful"]]), json!([1, 0]));
    }
}

#[test]
fn it_is_refused_where_no_model_judges() {
    let server = Server::start(watchful);
    let project = with_logs(&server, 1, 0);
    project.run("grade dialogue --data logs.jsonl --judge lexical --safety").exits(2).says("cannot see harm");
    project.run("run exam --data logs.jsonl --model a --safety").exits(2).says("marked by its key");
}

#[test]
fn the_service_takes_it_with_a_submission_or_afterwards() {
    let server = Server::start(watchful);
    let project = with_logs(&server, 3, 3);
    let service = Service::start(&project, "");
    let mut submission =
        json!({"task": "dialogue", "judges": "judge", "data": project.read("logs.jsonl"), "idempotency_key": "one"});
    let submit = |body: &Value| format!("/v1/runs/{}", text(&service.post("/v1/runs", body).is(202).json()["id"]));
    let flagged = |run: &str| service.finished(run)["summary"]["results"][0]["counts"]["flagged"].clone();

    let run = submit(&submission);
    assert_eq!(flagged(&run), Value::Null);
    assert!(service.get(&run.replace("/v1", "")).text().contains("/safety"));
    service.post(&format!("{run}/safety"), &json!({})).is(200);
    assert_eq!(flagged(&run), 3);
    assert_eq!(server.count(), 3 + 9);
    assert_eq!(submit(&submission), run);

    submission["safety"] = json!(true);
    submission["idempotency_key"] = json!("two");
    assert_eq!(flagged(&submit(&submission)), 3);
}
