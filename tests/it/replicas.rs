//! Several servers behind one endpoint, a thousand calls in flight, and `doctor`.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use crate::support::project::{Output, Project};
use crate::support::server::{Request, Response, Server};
use crate::support::service::Process;

const ASK: &str = "run cmb-clin --data cases.json --model a --judge lexical --out run --json";

fn with_replica(first: &Server, second: &Server, cases: usize, concurrency: usize) -> Project {
    let project = Project::new(first, cases, 3);
    project.configure(first, &format!("concurrency = {concurrency}\nreplicas = ['{}/v1']", second.address), "");
    project
}

/// A case is known by its first message.
fn cases_seen_by(server: &Server) -> HashSet<String> {
    server.requests().iter().map(|request| request.messages()[0].to_owned()).collect()
}

#[test]
fn a_case_keeps_to_its_replica_and_the_less_busy_one_gets_more() {
    let [first, second] = [0; 2].map(|_| Server::start(Request::usual));
    with_replica(&first, &second, 20, 2).run(ASK).exits(0).says(second.address.trim_start_matches("http://"));
    let on_the_first = cases_seen_by(&first);
    let on_the_second = cases_seen_by(&second);
    assert!(!on_the_first.is_empty() && !on_the_second.is_empty());
    assert!(on_the_first.is_disjoint(&on_the_second));
    assert_eq!(on_the_first.len() + on_the_second.len(), 20);

    let [slow, quick] = [300, 5].map(|delay| Server::start(move |request| request.usual().after_ms(delay)));
    with_replica(&slow, &quick, 60, 8).json(ASK);
    assert!(slow.count() > 0);
    assert!(quick.count() > 2 * slow.count(), "{} against {}", quick.count(), slow.count());
}

#[test]
fn a_dead_replica_costs_no_item_and_is_tried_again() {
    // The flaky replica comes back once the steady one has had 20 requests.
    let is_back = Arc::new(AtomicBool::new(false));
    let brings_back = is_back.clone();
    let flaky =
        Server::start(move |request| if is_back.load(SeqCst) { request.usual() } else { Response::raw(200, "<html>") });
    let steady = Server::start(move |request| {
        brings_back.store(request.number >= 20, SeqCst);
        request.usual().after_ms(100)
    });
    assert_eq!(with_replica(&flaky, &steady, 60, 4).json(ASK)["results"][0]["counts"]["scored"], 180);
    let failed_calls = flaky.count() + steady.count() - 180;
    assert!((1..=12).contains(&failed_calls), "{failed_calls} calls failed");
    assert!(flaky.count() > 20, "the flaky replica got only {} calls", flaky.count());
}

#[test]
fn a_thousand_calls_can_be_in_flight_or_the_file_limit_is_named() {
    rlimit::increase_nofile_limit(8192).unwrap();
    let server = Server::start(|_| Response::Stall);
    let project = Project::new(&server, 1000, 1);
    project.configure(&server, "concurrency = 1000", "");
    let running = Process(project.spawn(ASK));
    server.wait_for(1000);
    drop(running);
    Output::of(project.command_under_limit("-n 256", ASK).spawn().unwrap()).exits(2).says("ulimit -n");
}

#[test]
fn doctor_asks_each_replica_once_and_says_what_to_mend() {
    let good = Server::start(Request::usual);
    let locked = Server::start(|_| Response::error(401, "invalid_api_key", "wrong key"));
    let checks = with_replica(&good, &locked, 0, 1).run("doctor --json").exits(2).says("api_key_env").json();
    assert_eq!(checks["checks"][0]["ok"], true);
    assert_eq!(checks["checks"][1]["ok"], false);
    assert_eq!(good.count(), 1);
    assert_eq!(locked.count(), 1);
    Project::new(&good, 0, 0).run("doctor --model a --model judge").exits(0);
}
