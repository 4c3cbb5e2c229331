//! Runs on worker processes, through a real Valkey or Redis.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::serving::{dialogue, submission};
use crate::support::json::number;
use crate::support::private_ca::PrivateCa;
use crate::support::project::{Output, Project, RUN, assert_close, scores};
use crate::support::server::{Request, Response, Server};
use crate::support::service::{Process, Service, eventually};
use crate::support::valkey::Valkey;

const CMB_CLIN: &str = "run cmb-clin --data cases.json --model a --model b --model c --judge judge --no-cache --json";
const CALLS: usize = 1248;

/// Gives the project, and the summary of its run without workers.
fn cmb_clin(server: &Server) -> (Project, Value) {
    let project = Project::new(server, 0, 0);
    project.link("cases.json", "data/cmb-clin/cases.json");
    project.configure(server, "concurrency = 32", "");
    let local = project.json(&format!("{CMB_CLIN} --out local"));
    project.configure(server, "concurrency = 4", "");
    (project, local)
}

#[test]
#[ignore = "needs Valkey and ../shared/data"]
fn cmb_clin_on_three_workers_scores_as_a_local_run_and_leaves_no_text_behind() {
    let server = Server::start(Request::usual);
    let valkey = Valkey::start("");
    let (project, local) = cmb_clin(&server);
    let zone = Project::new(&server, 0, 0);
    std::fs::remove_file(zone.path("cases.json")).unwrap();
    // The run's own config names a key that it does not have.
    project.configure(&server, "api_key_env = 'CLINJUDGE_TEST_UNSET'", "");
    let _workers =
        ["--model a --model b", "--model c --model b", "--model judge"].map(|models| valkey.worker(&zone, models));
    let mut run = project.spawn(&format!("{CMB_CLIN} --queue {}", valkey.url));
    let mut most_entries = 0;
    eventually("the run", || {
        most_entries = most_entries.max(valkey.entries());
        server.count() == 2 * CALLS || run.try_wait().unwrap().is_some()
    });
    let summary = Output::of(run).exits(0).json();
    assert_eq!(scores(&summary), scores(&local));
    assert_eq!(server.count(), 2 * CALLS);
    assert_eq!(valkey.entries(), 0);
    // 24 calls can be in flight, twice as many cases are under way, and a case has at most 4 calls open.
    assert!((1..=24 * 2 * 4).contains(&most_entries), "{most_entries}");
}

#[test]
#[ignore = "needs Valkey and ../shared/data"]
fn killing_a_worker_the_run_and_the_server_repeats_only_calls_in_flight() {
    let server = Server::start(|request| request.usual().after_ms(40));
    let mut valkey = Valkey::start("");
    let (project, local) = cmb_clin(&server);
    let command = format!("{CMB_CLIN} --out run --queue {}", valkey.url);
    let mut workers: Vec<Process> = (0..3).map(|_| valkey.worker(&project, "")).collect();
    let run = Process(project.spawn(&command));
    let after = |calls: usize| server.wait_for(CALLS + calls);
    after(100);
    workers[0] = valkey.worker(&project, "");
    after(300);
    drop(run);
    let run = project.spawn(&command);
    after(500);
    valkey.restart();
    after(700);
    assert_eq!(workers.pop().unwrap().drain(), Some(0));
    after(900);
    valkey.restart_without_its_files();
    assert_eq!(scores(&Output::of(run).exits(0).json()), scores(&local));
    let records = project.lines("run/journal.jsonl");
    let different_calls: HashSet<String> = records.iter().map(|record| record["call"].to_string()).collect();
    assert_eq!(records.len(), CALLS);
    assert_eq!(different_calls.len(), CALLS);
    // The killed worker had 4 calls in flight, and the two that met the wiped server 8.
    assert!((2 * CALLS..=2 * CALLS + 4 + 8).contains(&server.count()), "{} calls were made", server.count());
}

/// The server allows `limit` in any `span`, counted by `cost`.
fn enforcing(limit: usize, span: Duration, cost: fn(&Request) -> usize) -> Server {
    let accepted: Mutex<Vec<(Instant, usize)>> = Mutex::default();
    Server::start(move |request| {
        let mut accepted = accepted.lock().unwrap();
        let recent = accepted.iter().filter(|(accepted_at, _)| request.at - *accepted_at < span);
        let used: usize = recent.map(|(_, amount)| amount).sum();
        if used + cost(request) > limit {
            return Response::error(429, "rate_limit_exceeded", "");
        }
        accepted.push((request.at, cost(request)));
        request.usual()
    })
}

#[test]
#[ignore = "needs Valkey"]
fn three_workers_under_one_limit_draw_no_429() {
    // The server allows a twelfth of each limit in any five seconds. For tokens it adds room for the calls that are in
    // flight before the first reply.
    let span = Duration::from_secs(5);
    for (declared, server) in [
        ("rpm = 1200", enforcing(100, span, |_| 1)),
        ("tpm = 2400000", enforcing(220_000, span, Request::usual_tokens)),
    ] {
        let valkey = Valkey::start("");
        let project = Project::new(&server, 80, 1);
        project.configure(&server, declared, "max_tokens = 200");
        let _workers = [0; 3].map(|_| valkey.worker(&project, ""));
        assert_eq!(project.json(&format!("{RUN} --queue {}", valkey.url))["calls"]["retries"], 0);
        assert_eq!(server.count(), 160);
    }
}

#[test]
#[ignore = "needs Valkey"]
fn one_workers_429_pauses_them_all_and_a_slow_call_keeps_its_claim() {
    let server = Server::start(|request| match request.number {
        0 => request.usual().after_ms(11_000),
        5 => Response::error(429, "rate_limit_exceeded", "").header("retry-after", "2"),
        _ => request.usual().after_ms(300),
    });
    let valkey = Valkey::start("");
    let project = Project::new(&server, 8, 1);
    project.configure(&server, "concurrency = 1", "");
    let _workers = [0; 3].map(|_| valkey.worker(&project, ""));
    project.json(&format!("{RUN} --queue {}", valkey.url));
    let requests = server.requests();
    assert_eq!(requests.len(), 17);
    // The third worker may have had one on its way.
    assert!(requests[7].at - requests[5].at >= Duration::from_secs(2));
}

#[test]
#[ignore = "needs Valkey"]
fn a_missing_model_is_named_and_a_worker_that_differs_is_refused() {
    let server = Server::start(Request::usual);
    let valkey = Valkey::start("");
    let project = Project::new(&server, 2, 1);
    let zone = Project::new(&server, 0, 0);
    zone.configure(&server, "", "temperature = 1");
    let _worker = valkey.worker(&zone, "");
    let command = format!("{RUN} --queue {} --worker-wait 2", valkey.url);
    project.run(&command).exits(2).says("no worker serves the model a").says("its `temperature` in [models.a] differs");
    eventually("the refusal", || zone.read("workers.log").contains("a run has refused this worker"));
    assert_eq!(server.count(), 0);
    assert_eq!(valkey.entries(), 0);

    let worker = valkey.worker(&project, "");
    project.json(&command);
    drop(worker);
    assert_eq!(project.json(&command.replace("out run", "out again"))["calls"]["cached"], 4);
}

#[test]
#[ignore = "needs Valkey"]
fn jobs_that_wait_for_the_limit_are_withdrawn_when_the_run_is_interrupted() {
    let server = Server::start(Request::usual);
    let valkey = Valkey::start("");
    let project = Project::new(&server, 8, 1);
    project.configure(&server, "rpm = 2", "");
    let _worker = valkey.worker(&project, "");
    let mut run = Process(project.spawn(&format!("{RUN} --queue {}", valkey.url)));
    server.wait_for(1);
    eventually("waiting jobs", || valkey.entries() > 0);
    assert_eq!(run.drain(), Some(3));
    assert_eq!(server.count(), 1);
    assert_eq!(valkey.entries(), 0);
}

#[test]
#[ignore = "needs Valkey"]
fn a_job_that_outlives_its_workers_ends_unscored() {
    let server = Server::start(|_| Response::Stall);
    let valkey = Valkey::start("");
    let project = Project::new(&server, 1, 1);
    let run = project.spawn(&format!("{RUN} --queue {}", valkey.url));
    for lost in 1..=3 {
        let _worker = valkey.worker(&project, "");
        server.wait_for(lost);
    }
    let _worker = valkey.worker(&project, "");
    Output::of(run).exits(3);
    assert_eq!(project.column("status"), ["call_failed"]);
    assert_eq!(server.count(), 3);
}

#[test]
#[ignore = "needs Valkey"]
fn a_budget_holds_and_the_service_grades_through_workers() {
    let server = Server::start(Request::usual);
    let valkey = Valkey::start("");
    let project = Project::new(&server, 50, 1);
    project.configure(&server, "", "max_tokens = 100\nprice_input = 100\nprice_output = 100");
    let _workers = [0; 2].map(|_| valkey.worker(&project, ""));
    let summary = project.run(&format!("{RUN} --budget 3 --queue {}", valkey.url)).exits(3).says("budget").json();
    let spent = number(&summary["calls"]["spent"]);
    assert!(1.0 < spent && spent <= 3.0, "{spent}");
    let billed_tokens: usize = server.requests().iter().map(Request::usual_tokens).sum();
    assert_close(&summary["calls"]["spent"], billed_tokens as f64 * 100.0 / 1e6, 1e-9);

    let service = Service::start(&project, &format!("--queue {}", valkey.url));
    assert_eq!(service.post("/v1/grade", &dialogue("好")).json()["status"], "scored");
    let run = service.post("/v1/runs", &submission(&project)).is(202).header("location");
    assert_eq!(service.finished(&run)["status"], "done");
    assert_eq!(server.count(), 101);
}

#[test]
#[ignore = "needs Valkey"]
fn a_password_and_tls_work_and_the_password_is_written_nowhere() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 1);
    let private_ca = PrivateCa::generate();
    project.write("ca.pem", private_ca.authority_pem);
    project.write("cert.pem", private_ca.certificate.pem());
    project.write("key.pem", private_ca.key.serialize_pem());
    let [certificate, key] = ["cert.pem", "key.pem"].map(|name| project.path(name).display().to_string());
    let mut valkey = Valkey::start(&format!(
        "port 0\ntls-port PORT\ntls-cert-file {certificate}\ntls-key-file {key}\n\
         tls-auth-clients no\nrequirepass s3cret"
    ));
    let bare = valkey.url.replace("redis://", "rediss://");
    project.run(&format!("{RUN} --queue {bare}")).exits(2).says("--queue-ca");
    project.run(&format!("{RUN} --queue {bare} --queue-ca ca.pem")).exits(2).says("CLINJUDGE_QUEUE_PASSWORD");
    valkey.url = bare.replace("://", "://:s3cret@");
    let _worker = valkey.worker(&project, "--queue-ca ca.pem");
    let output = project.run(&format!("{RUN} --queue {} --queue-ca ca.pem", valkey.url)).exits(0);
    assert!(!output.stderr.contains("s3cret"));
    for file in ["run/manifest.json", "run/report.html", "workers.log"] {
        let content = project.read(file);
        assert!(content.contains("127.0.0.1"), "{file} names no address");
        assert!(!content.contains("s3cret"), "{file} has the password");
    }
    let mut by_variable = project.command(&format!("{RUN} --queue {bare} --queue-ca ca.pem"));
    Output::of(by_variable.env("CLINJUDGE_QUEUE_PASSWORD", "s3cret").spawn().unwrap()).exits(0);
    drop(valkey);
    project.run(&format!("{RUN} --queue {bare}")).exits(2).says("check that Valkey or Redis is running");
}
