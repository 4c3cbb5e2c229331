//! A budget holds although the run is killed, and what may have been billed is shown apart from what was.

use std::time::Duration;

use serde_json::Value;

use crate::support::json::number;
use crate::support::project::{Output, Project, RUN, assert_close};
use crate::support::server::{Outage, Request, Response, Server};
use crate::support::service::eventually;
use crate::support::valkey::Valkey;

/// Only the candidate is called.
const ASK: &str = "run cmb-clin --data cases.json --model a --judge lexical --out run --json";
/// An answer has 18 tokens, so it costs 0.018 and its worst case is 0.02.
const BY_THE_REPLY: &str = "max_tokens = 20\nprice_input = 0\nprice_output = 1000";
const COST: f64 = 0.018;
const WORST_CASE: f64 = 0.02;
const NOTES: &str = "run/unsettled-calls.jsonl";

/// Kills the run once the server has had this many more requests, unless it ends first.
fn kill_after(project: &Project, server: &Server, command: &str, requests: usize) {
    let count = server.count() + requests;
    let mut run = project.spawn(command);
    eventually("the moment to kill", || server.count() >= count || run.try_wait().unwrap().is_some());
    _ = run.kill();
    run.wait().unwrap();
}

/// The server bills every request that it gets.
#[track_caller]
fn assert_the_bill_is_bounded(summary: &Value, server: &Server, budget: f64) {
    let bill = COST * server.count() as f64;
    let (spent, at_risk) = (number(&summary["calls"]["spent"]), summary["calls"]["at_risk"].as_f64().unwrap_or(0.0));
    assert!(bill <= budget, "{bill} was billed");
    assert!(spent <= bill + 1e-9 && bill <= spent + at_risk + 1e-9, "{bill} against {spent} and {at_risk}");
    assert!(spent + at_risk > budget - 2.0 * WORST_CASE, "the run stopped at {spent} and {at_risk}");
}

#[test]
fn eight_kills_do_not_take_the_bill_past_the_budget() {
    let server = Server::start(|request| request.usual().after_ms(50));
    let project = Project::new(&server, 300, 1);
    project.configure(&server, "", BY_THE_REPLY);
    let command = format!("{ASK} --budget 3");
    for _ in 0..8 {
        kill_after(&project, &server, &command, 12);
    }
    let summary = project.run(&command).exits(3).says("budget").says("may have been billed up to").json();
    assert_the_bill_is_bounded(&summary, &server, 3.0);
}

#[test]
fn calls_in_flight_at_a_kill_count_at_their_worst_case_against_a_budget_that_comes_later() {
    let server = Server::start(|request| if request.number < 8 { Response::Stall } else { request.usual() });
    let project = Project::new(&server, 30, 1);
    project.configure(&server, "", "max_tokens = 20");
    kill_after(&project, &server, ASK, 8);

    // The 8 lost calls leave 0.1 of the budget, and a sixth answer's worst case would pass that.
    project.configure(&server, "", BY_THE_REPLY);
    project.write("clinjudge.toml", format!("currency = 'CNY'\n{}", project.read("clinjudge.toml")));
    let stopped = project.run(&format!("{ASK} --budget 0.26")).exits(3);
    assert!(!stopped.stderr.contains("same command"), "{}", stopped.stderr);
    let summary = stopped.says("budget of 0.2600 CNY, of which 0.1600 CNY is not known to be spent").json();
    assert_close(&summary["calls"]["at_risk"], 8.0 * WORST_CASE, 1e-9);
    assert_close(&summary["calls"]["spent"], 5.0 * COST, 1e-9);

    let finished = project.run(&ASK.replace("--json", "--lang zh")).exits(0);
    assert!(finished.stdout.contains("最多可能被计费 0.1600"), "{}", finished.stdout);
    project.run("report run --no-transcripts --lang en --out shared.html").exits(0);
    assert!(project.read("shared.html").contains("may have been billed up to 0.1600 CNY"));
}

#[test]
fn a_call_that_was_cut_or_timed_out_is_at_risk_and_one_that_was_turned_away_is_not() {
    let server = Server::start(|request| match request.number {
        0 => Response::raw(200, "{\"choices\": [{\"mess"),
        1 => Response::Reset,
        2 => Response::raw(504, "<html>Gateway Time-out</html>"),
        3 => Response::raw(503, ""),
        4 => Response::error(429, "", "").header("retry-after", "0"),
        5 => Response::raw(200, "<html>Under maintenance</html>"),
        _ => request.usual(),
    });
    let project = Project::new(&server, 10, 1);
    project.configure(&server, "", BY_THE_REPLY);
    let summary = project.json(ASK);
    assert_close(&summary["calls"]["spent"], 10.0 * COST, 1e-9);
    assert_close(&summary["calls"]["at_risk"], 3.0 * WORST_CASE, 1e-9);
    assert!(!project.path(NOTES).exists());
}

#[test]
fn a_kill_during_an_outage_puts_nothing_at_risk() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 20, 1);
    project.configure(&server, "", BY_THE_REPLY);
    server.go_down(Outage::Loading);
    let mut run = project.spawn(ASK);
    // The user is told just after a probe, and the next is a second away.
    let notices = project.path("run/run-notices.json");
    eventually("the warning", || std::fs::read_to_string(&notices).is_ok_and(|kept| kept.contains("did not answer")));
    std::thread::sleep(Duration::from_millis(200));
    run.kill().unwrap();
    run.wait().unwrap();
    server.come_back();
    assert!(project.json(ASK)["calls"].get("at_risk").is_none());
}

#[test]
fn calls_that_only_waited_are_neither_finished_nor_failed() {
    let server = Server::start(|request| if request.number < 5 { request.usual() } else { Response::raw(504, "") });
    let project = Project::new(&server, 12, 1);
    project.configure(&server, "concurrency = 1\noutage_wait_s = 1", BY_THE_REPLY);
    let stopped = project.run(ASK).exits(3).json();
    assert_eq!([&stopped["calls"]["sent"], &stopped["calls"]["failed"]], [5, 0]);
    assert!(number(&stopped["calls"]["unfinished"]) >= 1.0);
    assert_eq!(stopped["results"][0]["usage"]["candidate"]["calls"], 5);
}

#[test]
fn notes_that_a_power_cut_has_wiped_are_warned_of_and_a_torn_last_line_is_not() {
    let server = Server::start(Request::usual);
    for (notes, is_damage) in
        [("\0\0\0\0", true), ("", true), ("{\"format\":1}\n{\"na\0\0", true), ("{\"format\":1}\n{\"na", false)]
    {
        let project = Project::new(&server, 1, 1);
        project.json(ASK);
        project.write(NOTES, notes);
        project.json(&format!("{ASK} --lang en"));
        assert_eq!(project.read("run/report.html").contains("it may be exceeded"), is_damage, "{notes:?}");
    }
}

#[test]
fn damaged_notes_are_warned_of_and_newer_ones_are_refused() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    project.json(RUN);
    project.write(NOTES, "{\"format\":1}\n???\n");
    project.run(RUN).exits(0).says("unsettled-calls.jsonl has damaged lines");
    project.write(NOTES, "{\"format\":2}\n");
    let refused = project.run(RUN).says("unsettled-calls.jsonl");
    assert_ne!(refused.code, Some(0));
    assert_eq!(project.read(NOTES), "{\"format\":2}\n");
}

#[test]
#[ignore = "needs Valkey"]
fn killing_the_run_and_a_worker_does_not_take_the_bill_past_the_budget() {
    let server = Server::start(|request| request.usual().after_ms(100));
    let project = Project::new(&server, 200, 1);
    project.configure(&server, "", BY_THE_REPLY);
    let valkey = Valkey::start("");
    let first_worker = valkey.worker(&project, "");
    let command = format!("{ASK} --budget 2 --queue {}", valkey.url);
    kill_after(&project, &server, &command, 20);

    let run = project.spawn(&command);
    server.wait_for(70);
    drop(first_worker);
    let _second_worker = valkey.worker(&project, "");
    let summary = Output::of(run).exits(3).says("budget").json();
    assert_the_bill_is_bounded(&summary, &server, 2.0);
    // What the killed run had queued has been collected, so only the lost worker's calls are at risk.
    assert!(number(&summary["calls"]["at_risk"]) <= 8.0 * WORST_CASE + 1e-9, "{}", summary["calls"]);
}
