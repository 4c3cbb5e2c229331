//! A seeded campaign that mixes every fault. `CLINJUDGE_ROUNDS` makes it longer.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::process::Child;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::Value;

use crate::support::json::{list, object};
use crate::support::project::{Output, Project, RUN, assert_close, scores};
use crate::support::server::{Request, Response, Server};
use crate::support::service::eventually;

const CASES: usize = 20;
const TURNS: usize = 2;
/// Each turn has an answer and a verdict.
const CALLS: usize = CASES * TURNS * 2;
/// Rounds mostly wait, so several share the machine.
const ROUNDS_AT_ONCE: usize = 6;
const DISTURBED_STARTS: usize = 4;
const MOST_STARTS: usize = 12;

const JOURNAL: &str = "run/journal.jsonl";
const CACHE: &str = ".clinjudge/cache/format-1/db";

/// A fault of the machine. Under all but a full disk, the run is also killed.
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    LockedCache,
    TornJournal,
    DamagedCache,
    FullDisk,
    SecondProcess,
    OnlyKilled,
}

const FAULTS: [Fault; 6] = [
    Fault::LockedCache,
    Fault::TornJournal,
    Fault::DamagedCache,
    Fault::FullDisk,
    Fault::SecondProcess,
    Fault::OnlyKilled,
];

/// A call that has its reply in the journal.
#[derive(PartialEq)]
struct CompletedCall {
    place_in_the_run: String,
    messages: String,
}

/// Gives a number from 0 to 255.
fn dice(round: u32, what: &str, number: usize) -> usize {
    blake3::hash(format!("{round}/{what}/{number}").as_bytes()).as_bytes()[0].into()
}

fn unreliable(round: u32, request: &Request) -> Response {
    match dice(round, "reply", request.number) % 60 {
        0 => Response::error(429, "rate_limit_exceeded", "").header("retry-after-ms", "20"),
        1 => Response::error(500, "server_error", ""),
        2 => Response::raw(502, "<html>Bad Gateway</html>"),
        3 => Response::Reset,
        4 => Response::Stall,
        5 => Response::Endless,
        6 => Response::raw(200, "{\"choices\": [{\"mess"),
        7 => Response::Bytes(vec![0xff, 0xfe, 0, 1]),
        _ => request.usual().after_ms(10),
    }
}

fn completed_calls(project: &Project) -> Vec<CompletedCall> {
    // A start that was killed early has left no run to read, and nothing is printed.
    let printed = project.run("calls run").stdout;
    let mut calls = Vec::new();
    for line in printed.lines() {
        let record: Value = serde_json::from_str(line).unwrap();
        if record["outcome"]["reply"].is_object() {
            calls.push(CompletedCall {
                place_in_the_run: serde_json::to_string(object(&record["call"])).unwrap(),
                messages: serde_json::to_string(list(&record["request"]["messages"])).unwrap(),
            });
        }
    }
    calls
}

fn messages_of(requests: &[Request]) -> HashSet<String> {
    requests.iter().map(|request| request.body["messages"].to_string()).collect()
}

// An early start may find no cache and no journal yet, and then these three do nothing.

fn lock_the_cache(project: &Project) -> Option<File> {
    let cache = File::open(project.path(CACHE)).ok()?;
    cache.lock().unwrap();
    Some(cache)
}

fn tear_the_journal(project: &Project) {
    let Ok(mut journal) = File::options().append(true).open(project.path(JOURNAL)) else { return };
    journal.write_all(b"{\"call\":{\"task\":\"cmb-cl").unwrap();
}

fn damage_the_cache(project: &Project, luck: usize) {
    let Ok(mut bytes) = fs::read(project.path(CACHE)) else { return };
    bytes.truncate(bytes.len() * luck / 255);
    for byte in bytes.iter_mut().skip(luck).step_by(997) {
        *byte ^= 1;
    }
    project.write(CACHE, bytes);
}

/// A limit on the size of files lets the journal grow only a little.
fn spawn_on_a_full_disk(project: &Project, luck: usize) -> Child {
    let journal_bytes = project.path(JOURNAL).metadata().map_or(0, |metadata| metadata.len());
    let blocks = journal_bytes / 512 + 30 + luck as u64 / 4;
    project.command_under_limit(&format!("-f {blocks}"), RUN).spawn().unwrap()
}

/// Starts the run under one fault, and returns when it has ended in any way.
fn disturbed_start(project: &Project, server: &Server, fault: Fault, luck: usize) {
    let _lock = if fault == Fault::LockedCache { lock_the_cache(project) } else { None };
    match fault {
        Fault::TornJournal => tear_the_journal(project),
        Fault::DamagedCache => damage_the_cache(project, luck),
        _ => {}
    }
    let mut children = match fault {
        Fault::FullDisk => vec![spawn_on_a_full_disk(project, luck)],
        Fault::SecondProcess => vec![project.spawn(RUN), project.spawn(RUN)],
        _ => vec![project.spawn(RUN)],
    };

    let count_at_the_kill = server.count() + 1 + luck % 20;
    eventually("the moment to kill", || {
        let all_have_ended = children.iter_mut().all(|child| child.try_wait().unwrap().is_some());
        all_have_ended || (fault != Fault::FullDisk && server.count() >= count_at_the_kill)
    });
    for mut child in children {
        _ = child.kill();
        let output = Output::of(child);
        assert!(matches!(output.code, None | Some(0 | 2 | 3)), "{}", output.stderr);
    }
}

fn play(round: u32, clean_scores: &[Value]) {
    let server = Server::start(move |request| unreliable(round, request));
    let project = Project::new(&server, CASES, TURNS);
    project.configure(&server, "timeout_s = 1\nmax_reply_mb = 0.2", "");
    let mut completed: Vec<CompletedCall> = Vec::new();
    let mut summary = None;
    for start in 0..MOST_STARTS {
        let count_before = server.count();
        if start < DISTURBED_STARTS {
            let fault = FAULTS[dice(round, "fault", start) % FAULTS.len()];
            disturbed_start(&project, &server, fault, dice(round, "luck", start));
        } else {
            let output = project.run(&format!("{RUN} --max-unscored 0"));
            if output.code == Some(0) {
                summary = Some(output.json());
            }
        }

        let asked = messages_of(&server.requests()[count_before..]);
        for call in &completed {
            assert!(!asked.contains(&call.messages), "round {round}: {} was sent again", call.place_in_the_run);
        }
        let completed_now = completed_calls(&project);
        assert!(completed_now.starts_with(&completed), "round {round}: a completed call was lost");
        completed = completed_now;
        if summary.is_some() {
            break;
        }
    }

    let places: HashSet<&str> = completed.iter().map(|call| call.place_in_the_run.as_str()).collect();
    assert_eq!(completed.len(), CALLS, "round {round}");
    assert_eq!(places.len(), CALLS, "round {round}");
    // A call that was sent again is noticed only if the journal and the wire spell its messages alike.
    let in_the_journal: HashSet<String> = completed.into_iter().map(|call| call.messages).collect();
    assert!(in_the_journal == messages_of(&server.requests()), "round {round}: the journal is not what was sent");
    assert_eq!(scores(&summary.expect("some start completes the run")), clean_scores, "round {round}");
}

#[test]
fn under_mixed_faults_no_call_is_lost_or_counted_twice_and_the_scores_are_those_of_a_clean_run() {
    let server = Server::start(Request::usual);
    let clean = Project::new(&server, CASES, TURNS).json(RUN);
    assert_close(&clean["results"][0]["metrics"]["fluency"]["value"], server.mean_usual_fluency(), 1e-12);
    let clean_scores = scores(&clean);

    let rounds = std::env::var("CLINJUDGE_ROUNDS").map_or(6, |text| text.parse().unwrap());
    let next_round = AtomicU32::new(0);
    let play_rounds = || {
        loop {
            let round = next_round.fetch_add(1, SeqCst);
            if round >= rounds {
                break;
            }
            play(round, &clean_scores);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..ROUNDS_AT_ONCE {
            scope.spawn(play_rounds);
        }
    });
}
