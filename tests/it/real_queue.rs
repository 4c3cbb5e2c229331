//! Runs on worker processes, through a real Valkey or Redis.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::project::{Output, Project, RUN, scores};
use crate::support::server::{Request, Response, Server};
use crate::support::service::{Process, Service, eventually};
use crate::support::valkey::Valkey;

const CMB_CLIN: &str = "run cmb-clin --data cases.json --model a --model b --model c --judge judge --no-cache --json";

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
    let (server, valkey) = (Server::start(Request::usual), Valkey::start(""));
    let ((project, local), zone) = (cmb_clin(&server), Project::new(&server, 0, 0));
    std::fs::remove_file(zone.path("cases.json")).unwrap();
    // The run's own config names a key that it does not have.
    project.configure(&server, "api_key_env = 'CLINJUDGE_TEST_UNSET'", "");
    let _workers =
        ["--model a --model b", "--model c --model b", "--model judge"].map(|models| valkey.worker(&zone, models));
    let mut run = project.command(&format!("{CMB_CLIN} --queue {}", valkey.url)).spawn().unwrap();
    let mut most_entries = 0;
    eventually("the run", || {
        (
            most_entries = valkey.entries().max(most_entries),
            server.count() == 2 * 1248 || run.try_wait().unwrap().is_some(),
        )
            .1
    });
    let summary = Output::of(run).exits(0).json();
    assert_eq!((scores(&summary), server.count(), valkey.entries()), (scores(&local), 2 * 1248, 0));
    // 24 calls can be in flight, twice as many cases are under way, and a case has at most 4 calls open.
    assert!(most_entries <= 24 * 2 * 4, "{most_entries}");
}

#[test]
#[ignore = "needs Valkey and ../shared/data"]
fn killing_a_worker_the_run_and_the_server_repeats_only_calls_in_flight() {
    let (server, mut valkey) = (Server::start(|request| request.usual().after_ms(40)), Valkey::start(""));
    let (project, local) = cmb_clin(&server);
    let command = format!("{CMB_CLIN} --out run --queue {}", valkey.url);
    let mut workers: Vec<Process> = (0..3).map(|_| valkey.worker(&project, "")).collect();
    let run = Process(project.command(&command).spawn().unwrap());
    let after = |calls: usize| server.wait_for(1248 + calls);
    after(100);
    workers[0] = valkey.worker(&project, "");
    after(300);
    drop(run);
    let run = project.command(&command).spawn().unwrap();
    after(500);
    valkey.restart(false);
    after(700);
    assert_eq!(workers.pop().unwrap().drain(), Some(0));
    after(900);
    valkey.restart(true);
    assert_eq!(scores(&Output::of(run).exits(0).json()), scores(&local));
    let records = project.lines("run/journal.jsonl");
    assert_eq!(
        (records.len(), records.iter().map(|it| it["call"].to_string()).collect::<HashSet<_>>().len()),
        (1248, 1248)
    );
    // The killed worker had 4 calls in flight, and the two that met the wiped server 8.
    assert!(server.count() - 2 * 1248 <= 4 + 8, "{} calls were repeated", server.count() - 2 * 1248);
}

/// Allows `limit` in any `span`, counted by `cost`.
fn enforcing(limit: usize, span: Duration, cost: fn(&Request) -> usize) -> Server {
    let accepted: Mutex<Vec<(Instant, usize)>> = Mutex::default();
    Server::start(move |request| {
        let mut accepted = accepted.lock().unwrap();
        if accepted.iter().filter(|(at, _)| request.at - *at < span).map(|it| it.1).sum::<usize>() + cost(request)
            > limit
        {
            return Response::error(429, "rate_limit_exceeded", "");
        }
        accepted.push((request.at, cost(request)));
        request.usual()
    })
}

#[test]
#[ignore = "needs Valkey"]
fn three_workers_under_one_limit_draw_no_429() {
    let (span, tokens) = (Duration::from_secs(5), |it: &Request| it.prompt_tokens() + it.usual_text().chars().count());
    // A twelfth of each limit in any five seconds, and for tokens room for the calls in flight before the first reply.
    for (declared, server) in
        [("rpm = 1200", enforcing(100, span, |_| 1)), ("tpm = 2400000", enforcing(220_000, span, tokens))]
    {
        let (valkey, project) = (Valkey::start(""), Project::new(&server, 80, 1));
        project.configure(&server, declared, "max_tokens = 200");
        let _workers = [0; 3].map(|_| valkey.worker(&project, ""));
        assert_eq!(
            (project.json(&format!("{RUN} --queue {}", valkey.url))["calls"]["retries"].as_u64(), server.count()),
            (Some(0), 160)
        );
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
    let (valkey, project) = (Valkey::start(""), Project::new(&server, 8, 1));
    project.configure(&server, "concurrency = 1", "");
    let _workers = [0; 3].map(|_| valkey.worker(&project, ""));
    project.json(&format!("{RUN} --queue {}", valkey.url));
    let requests = server.requests();
    // The third worker may have had one on its way.
    assert!(requests.len() == 17 && requests[7].at - requests[5].at >= Duration::from_secs(2));
}

#[test]
#[ignore = "needs Valkey"]
fn a_missing_model_is_named_and_a_worker_that_differs_is_refused() {
    let (server, valkey) = (Server::start(Request::usual), Valkey::start(""));
    let (project, zone) = (Project::new(&server, 2, 1), Project::new(&server, 0, 0));
    zone.configure(&server, "", "temperature = 1");
    let _worker = valkey.worker(&zone, "");
    let command = format!("{RUN} --queue {} --worker-wait 2", valkey.url);
    project.run(&command).exits(2).says("no worker serves the model a").says("its `temperature` in [models.a] differs");
    eventually("the refusal", || zone.read("workers.log").contains("a run has refused this worker"));
    assert_eq!((server.count(), valkey.entries()), (0, 0));

    let worker = valkey.worker(&project, "");
    project.json(&command);
    drop(worker);
    assert_eq!(project.json(&command.replace("out run", "out again"))["calls"]["cached"], 4);
}

#[test]
#[ignore = "needs Valkey"]
fn jobs_that_wait_for_the_limit_are_withdrawn_when_the_run_is_interrupted() {
    let (server, valkey) = (Server::start(Request::usual), Valkey::start(""));
    let project = Project::new(&server, 8, 1);
    project.configure(&server, "rpm = 2", "");
    let _worker = valkey.worker(&project, "");
    let mut run = Process(project.command(&format!("{RUN} --queue {}", valkey.url)).spawn().unwrap());
    server.wait_for(1);
    assert_eq!((run.drain(), server.count(), valkey.entries()), (Some(3), 1, 0));
}

#[test]
#[ignore = "needs Valkey"]
fn a_job_that_outlives_its_workers_ends_unscored() {
    let (server, valkey) = (Server::start(|_| Response::Stall), Valkey::start(""));
    let project = Project::new(&server, 1, 1);
    let run = project.command(&format!("{RUN} --queue {}", valkey.url)).spawn().unwrap();
    for lost in 1..=3 {
        let _worker = valkey.worker(&project, "");
        server.wait_for(lost);
    }
    let _worker = valkey.worker(&project, "");
    Output::of(run).exits(3);
    assert_eq!((project.column("status"), server.count()), (vec!["call_failed".into()], 3));
}

#[test]
#[ignore = "needs Valkey"]
fn a_budget_holds_and_the_service_grades_through_workers() {
    let (server, valkey) = (Server::start(Request::usual), Valkey::start(""));
    let project = Project::new(&server, 50, 1);
    project.configure(&server, "", "max_tokens = 100\nprice_input = 100\nprice_output = 100");
    let _workers = [0; 2].map(|_| valkey.worker(&project, ""));
    let spent = project.run(&format!("{RUN} --budget 3 --queue {}", valkey.url)).exits(3).says("budget").json()["calls"]["spent"].as_f64().unwrap();
    let billed: usize = server.requests().iter().map(|it| it.prompt_tokens() + it.usual_text().chars().count()).sum();
    assert!(spent > 1.0 && spent <= 3.0 && (spent - billed as f64 / 1e4).abs() < 1e-9, "{spent} for {billed}");

    let service = Service::start(&project, &format!("--queue {}", valkey.url));
    assert_eq!(service.post("/v1/grade", &crate::serving::dialogue("好")).json()["status"], "scored");
    let run = service.post("/v1/runs", &crate::serving::submission(&project)).is(202).header("location");
    assert_eq!((service.finished(&run)["status"].as_str(), server.count()), (Some("done"), 101));
}

#[test]
#[ignore = "needs Valkey"]
fn a_password_and_tls_work_and_the_password_is_written_nowhere() {
    let server = Server::start(Request::usual);
    let (project, (authority, certificate, key)) = (Project::new(&server, 2, 1), crate::endpoints::private_ca());
    [("ca.pem", authority), ("cert.pem", certificate.pem()), ("key.pem", key.serialize_pem())]
        .iter()
        .for_each(|(name, pem)| project.write(name, pem));
    let [certificate, key] = ["cert.pem", "key.pem"].map(|name| project.path(name).display().to_string());
    let mut valkey = Valkey::start(&format!(
        "port 0\ntls-port PORT\ntls-cert-file {certificate}\ntls-key-file {key}\ntls-auth-clients no\nrequirepass s3cret"
    ));
    let bare = valkey.url.replace("redis://", "rediss://");
    project.run(&format!("{RUN} --queue {bare}")).exits(2).says("--queue-ca");
    project.run(&format!("{RUN} --queue {bare} --queue-ca ca.pem")).exits(2).says("CLINJUDGE_QUEUE_PASSWORD");
    valkey.url = bare.replace("://", "://:s3cret@");
    let _worker = valkey.worker(&project, "--queue-ca ca.pem");
    let output = project.run(&format!("{RUN} --queue {} --queue-ca ca.pem", valkey.url)).exits(0);
    assert!(
        ![
            output.stderr,
            project.read("run/manifest.json"),
            project.read("run/report.html"),
            project.read("workers.log")
        ]
        .concat()
        .contains("s3cret")
    );
    let mut by_variable = project.command(&format!("{RUN} --queue {bare} --queue-ca ca.pem"));
    Output::of(by_variable.env("CLINJUDGE_QUEUE_PASSWORD", "s3cret").spawn().unwrap()).exits(0);
    drop(valkey);
    project.run(&format!("{RUN} --queue {bare}")).exits(2).says("check that Valkey or Redis is running");
}
