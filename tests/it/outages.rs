//! A server that goes down is waited for, and a request that fails wherever it is sent is not.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::serving::{dialogue, submission};
use crate::support::dify::{Conduct, Dify};
use crate::support::json::{list, text};
use crate::support::project::{Output, Project, RUN};
use crate::support::server::{Outage, Request, Response, Server};
use crate::support::service::{Service, eventually, send_signal};
use crate::support::valkey::Valkey;

/// Only the candidate is called.
const ASK: &str = "run cmb-clin --data cases.json --model a --judge lexical --out run --json";
const BEGUN: &str = "did not answer calls to";
const OVER: &str = "is back after an outage of";
/// Without the wait, a call would be given up within half a second.
const FEW_ATTEMPTS: &str = "max_attempts = 2";

fn unhurried_server() -> Server {
    Server::start(|request| request.usual().after_ms(20))
}

fn wait_until_told(project: &Project) {
    let notices = project.path("run/run-notices.json");
    eventually("the warning", || std::fs::read_to_string(&notices).is_ok_and(|kept| kept.contains(BEGUN)));
}

fn warnings_with(summary: &Value, words: &str) -> usize {
    list(&summary["warnings"]).iter().filter(|warning| text(warning).contains(words)).count()
}

fn scored(summary: &Value) -> &Value {
    &summary["results"][0]["counts"]["scored"]
}

fn is_poisonous(request: &Request) -> bool {
    request.text().contains("第3例")
}

fn assert_only_the_poison_failed(project: &Project, cases: usize) {
    let mut expected = vec!["scored"; cases];
    expected[3] = "call_failed";
    assert_eq!(project.column("status"), expected);
}

#[test]
fn an_outage_of_any_kind_costs_no_item_and_is_reported() {
    thread::scope(|scope| {
        for outage in [Outage::Refusing, Outage::BadGateway, Outage::Loading, Outage::Hanging] {
            scope.spawn(move || {
                let server = unhurried_server();
                let project = Project::new(&server, 60, 2);
                project.configure(&server, &format!("{FEW_ATTEMPTS}\ntimeout_s = 1.5"), "");
                let run = project.spawn(RUN);
                server.wait_for(40);
                server.go_down(outage);
                wait_until_told(&project);
                // The 8 calls in flight have failed by now. From here on, each of the two models has one probe.
                let turned_away = server.turned_away();
                thread::sleep(Duration::from_secs(1));
                assert!(server.turned_away() <= turned_away + 4, "{outage:?}: {}", server.turned_away());
                server.come_back();

                let summary = Output::of(run).exits(0).says(BEGUN).says("up to 10 minutes").says(OVER).json();
                assert_eq!(scored(&summary), 120, "{outage:?}");
                assert_eq!(summary["calls"]["failed"], 0, "{outage:?}");
                assert!(warnings_with(&summary, BEGUN) >= 1 && warnings_with(&summary, OVER) >= 1);
                assert!(project.read("run/report.html").contains("已恢复"));
            });
        }
    });
}

#[test]
fn a_server_that_stays_down_stops_the_run_and_fails_no_item() {
    let server = unhurried_server();
    let project = Project::new(&server, 60, 1);
    project.configure(&server, "outage_wait_s = 1\nmax_attempts = 1", "");
    let run = project.spawn(&format!("{ASK} --lang zh"));
    server.wait_for(20);
    server.go_down(Outage::Refusing);
    Output::of(run).exits(3).says("已等待 1 秒，仍未恢复").says("outage_wait_s");
    assert!(project.column("status").iter().all(|status| status == "scored" || status == "not_run"));
    // The folder has replies from this address, so a new start waits too.
    project.run(ASK).exits(3).says("has not come back in 1 second");
    server.come_back();
    assert_eq!(scored(&project.json(ASK)), 60);
}

#[test]
fn replies_from_a_former_address_do_not_vouch_for_a_wrong_one() {
    let server =
        Server::start(|request| if is_poisonous(request) { Response::raw(422, "no") } else { request.usual() });
    let project = Project::new(&server, 4, 1);
    project.run(ASK).exits(3);
    let wrong = Server::start(Request::usual);
    wrong.go_down(Outage::Refusing);
    project.configure(&wrong, "outage_wait_s = 1\nmax_attempts = 1", "");
    project.run(&format!("{ASK} --endpoint-moved")).exits(2).says("Check base_url");
    project.run(ASK).exits(2).says("Check base_url");
}

#[test]
fn a_500_for_case_after_case_is_an_outage() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let mended = is_mended.clone();
    let server = Server::start(move |request| {
        if request.number < 20 || mended.load(SeqCst) { request.usual() } else { Response::raw(500, "engine dead") }
    });
    let project = Project::new(&server, 60, 1);
    project.configure(&server, "max_attempts = 3", "");
    let run = project.spawn(ASK);
    wait_until_told(&project);
    is_mended.store(true, SeqCst);
    assert_eq!(scored(&Output::of(run).exits(0).says(OVER).json()), 60);
}

#[test]
fn the_name_of_a_model_that_has_replied_is_not_blamed_for_a_404() {
    let server = Server::start(|request| {
        if request.number < 2 { request.usual() } else { Response::error(404, "", "The model `a` does not exist") }
    });
    let project = Project::new(&server, 4, 1);
    project.configure(&server, "concurrency = 1", "");
    let stopped = project.run(ASK).exits(3).says("has replied before");
    assert!(!stopped.stderr.contains("Check `model"), "{}", stopped.stderr);
}

#[test]
fn a_judge_that_is_down_from_its_first_call_has_one_outage() {
    let page = "<html><head><title>502 Bad Gateway</title></head><body>nginx</body></html>";
    let server =
        Server::start(move |request| if request.is_for_judge() { Response::raw(502, page) } else { request.usual() });
    let project = Project::new(&server, 8, 1);
    project.configure(&server, "outage_wait_s = 2", "");
    let summary = project.run(RUN).exits(3).says("(HTTP 502: 502 Bad Gateway)").says("has not come back").json();
    assert_eq!(warnings_with(&summary, "the wait for the endpoint"), 0);
    assert_eq!(warnings_with(&summary, "outages"), 0);
}

#[test]
fn a_server_that_is_still_loading_is_waited_for_and_ctrl_c_ends_the_wait() {
    let server = unhurried_server();
    let project = Project::new(&server, 20, 1);
    server.go_down(Outage::Loading);
    project.run("doctor").exits(2).says("Loading model");
    let run = project.spawn(ASK);
    wait_until_told(&project);
    send_signal(&run, "INT");
    Output::of(run).exits(3).says("interrupted");
    assert_eq!(project.column("status"), ["not_run"; 20]);
}

#[test]
fn a_request_that_always_fails_uses_up_its_attempts_and_is_no_outage() {
    let faults: [fn() -> Response; 4] =
        [|| Response::raw(500, "no"), || Response::raw(502, "no"), || Response::Reset, || Response::Stall];
    thread::scope(|scope| {
        for fault in faults {
            scope.spawn(move || {
                let server = Server::start(
                    move |request| if is_poisonous(request) { fault() } else { request.usual().after_ms(20) },
                );
                let project = Project::new(&server, 30, 1);
                project.configure(&server, &format!("{FEW_ATTEMPTS}\ntimeout_s = 1.5"), "");
                let summary = project.json(ASK);
                assert_only_the_poison_failed(&project, 30);
                assert_eq!(warnings_with(&summary, BEGUN), 0);
            });
        }
    });
}

#[test]
fn a_request_that_crashes_the_server_takes_no_other_with_it() {
    let has_crashed = Arc::new(AtomicBool::new(false));
    let crashes = has_crashed.clone();
    let server = Server::start(move |request| {
        crashes.fetch_or(is_poisonous(request), SeqCst);
        request.usual().after_ms(if crashes.load(SeqCst) { 60_000 } else { 20 })
    });
    let project = Project::new(&server, 40, 1);
    project.configure(&server, &format!("{FEW_ATTEMPTS}\nconcurrency = 3"), "");
    let mut run = project.spawn(ASK);
    eventually("the end of the run", || {
        if has_crashed.load(SeqCst) {
            server.go_down_for(Outage::Refusing, Duration::from_millis(500));
            has_crashed.store(false, SeqCst);
        }
        run.try_wait().unwrap().is_some()
    });
    Output::of(run).exits(0);
    assert_only_the_poison_failed(&project, 40);
    // Two outages are free, and then it has its two attempts.
    assert!(server.requests().iter().filter(|request| is_poisonous(request)).count() <= 4);
}

#[test]
fn the_last_case_of_a_run_is_waited_for_but_cannot_stop_the_run() {
    let server = Server::start(|request| if is_poisonous(request) { Response::raw(502, "") } else { request.usual() });
    let project = Project::new(&server, 4, 1);
    project.configure(&server, "max_attempts = 1\nconcurrency = 1\noutage_wait_s = 1.5", "");
    let summary = project.run(ASK).exits(3).json();
    assert_only_the_poison_failed(&project, 4);
    assert!(summary.get("stopped").is_none());
    assert!(server.count() > 4);
}

#[test]
fn a_flapping_server_costs_no_item_and_its_outages_are_summed_up() {
    let server = unhurried_server();
    let project = Project::new(&server, 200, 1);
    let run = project.spawn(ASK);
    for _ in 0..2 {
        server.wait_for(server.count() + 20);
        server.go_down_for(Outage::Refusing, Duration::from_millis(2500));
    }
    let summary = Output::of(run).exits(0).json();
    assert_eq!(scored(&summary), 200);
    assert_eq!(warnings_with(&summary, "had 2 outages"), 1);
}

#[test]
fn one_replica_that_is_down_is_no_outage_and_all_of_them_are() {
    let [first, second] = [(); 2].map(|()| unhurried_server());
    let project = Project::new(&first, 200, 1);
    project.configure(&first, &format!("replicas = ['{}/v1']", second.address), "");
    let run = project.spawn(ASK);
    first.wait_for(10);
    first.go_down(Outage::Loading);
    second.wait_for(60);
    assert!(!project.read("run/run-notices.json").contains(BEGUN));
    second.go_down(Outage::Refusing);
    wait_until_told(&project);
    first.come_back();
    assert_eq!(scored(&Output::of(run).exits(0).says(OVER).json()), 200);
}

#[test]
fn a_conversation_that_an_outage_cuts_is_started_again_at_no_cost_to_its_attempts() {
    let judge = Server::start(Request::usual);
    let dify = Dify::start(|_| Conduct::AnswerAfterMs(20));
    let project = Project::new(&judge, 30, 3);
    dify.add_to(&project, "max_attempts = 1");
    let run = project.spawn(&ASK.replace("--model a", "--model app"));
    dify.server.wait_for(30);
    dify.server.go_down(Outage::BadGateway);
    wait_until_told(&project);
    dify.server.come_back();
    assert_eq!(scored(&Output::of(run).exits(0).json()), 90);
    for (position, answer) in project.column("answer").iter().enumerate() {
        assert_eq!(dify.history_of(text(answer)).unwrap().len(), position % 3 + 1);
    }
}

#[test]
fn the_service_says_that_the_judge_is_down_and_a_single_request_does_not_wait_for_it() {
    let judge_is_down = Arc::new(AtomicBool::new(true));
    let is_down = judge_is_down.clone();
    let server = Server::start(move |request| {
        if request.is_for_judge() && is_down.load(SeqCst) { Response::raw(503, "") } else { request.usual() }
    });
    let project = Project::new(&server, 10, 1);
    project.configure(&server, FEW_ATTEMPTS, "");
    let service = Service::start(&project, "");
    let submit = || format!("/v1/runs/{}", text(&service.post("/v1/runs", &submission(&project)).is(202).json()["id"]));
    let wait_for_the_message = |run: &str| {
        eventually("the message", || {
            service.get(run).json()["message"].as_str().is_some_and(|said| said.contains(BEGUN))
        });
    };

    let run = submit();
    wait_for_the_message(&run);
    let graded = service.post("/v1/grade", &dialogue("少吃盐"));
    assert!(graded.text().contains("HTTP 503"), "{}", graded.text());
    service.post(&format!("{run}/cancel"), &json!({}));
    assert_eq!(service.finished(&run)["status"], "cancelled");

    let run = submit();
    wait_for_the_message(&run);
    judge_is_down.store(false, SeqCst);
    let finished = service.finished(&run);
    assert_eq!(finished["status"], "done");
    assert_eq!(warnings_with(&finished["summary"], OVER), 1);
}

#[test]
#[ignore = "needs Valkey"]
fn a_worker_waits_out_an_outage_and_its_run_is_told() {
    let server = unhurried_server();
    let project = Project::new(&server, 100, 1);
    project.configure(&server, FEW_ATTEMPTS, "");
    let valkey = Valkey::start("");
    let _worker = valkey.worker(&project, "");
    let run = project.spawn(&format!("{ASK} --queue {}", valkey.url));
    server.wait_for(20);
    server.go_down(Outage::Refusing);
    wait_until_told(&project);
    server.come_back();
    let finished = Output::of(run).exits(0).says("on worker");
    assert!(!finished.stderr.contains("no longer waiting"), "{}", finished.stderr);
    assert_eq!(scored(&finished.json()), 100);
}
