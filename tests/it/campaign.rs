//! A seeded campaign that mixes every fault. `CLINJUDGE_ROUNDS` makes it longer.

use std::collections::HashSet;
use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::Value;

use crate::support::project::{Output, Project, RUN, scores};
use crate::support::server::{Request, Response, Server};

const CASES: usize = 20;
const CALLS: usize = CASES * 2 * 2;
/// Rounds mostly wait, so several share the machine.
const AT_ONCE: usize = 6;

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

/// Each call that has its reply in the journal: its place in the run, and what was asked.
fn completed(project: &Project) -> Vec<(String, String)> {
    let journal = std::fs::read(project.path("run/journal.jsonl")).unwrap_or_default();
    let lines = journal.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    let records = lines
        .filter_map(|line| serde_json::from_slice::<Value>(line).ok())
        .filter(|it| it["outcome"]["reply"].is_object());
    records.map(|it| (it["call"].to_string(), it["request"]["messages"].to_string())).collect()
}

/// Starts the run under one fault of the machine, and returns when it has ended in any way.
fn disturbed_start(project: &Project, server: &Server, fault: usize, luck: usize) {
    let store = project.path(".clinjudge/cache/format-1/db");
    let mut command = project.command(RUN);
    let _lock = File::open(&store).ok().filter(|_| fault == 0).inspect(|file| file.lock().unwrap());
    match fault {
        1 => {
            _ = File::options()
                .append(true)
                .open(project.path("run/journal.jsonl"))
                .map(|mut file| file.write_all(b"{\"call\":{\"task\":\"cmb-cl"))
        }
        2 => {
            _ = std::fs::read(&store).map(|bytes| {
                std::fs::write(
                    &store,
                    bytes
                        .iter()
                        .take(bytes.len() * luck / 255)
                        .enumerate()
                        .map(|(at, byte)| byte ^ u8::from(at % 997 == luck))
                        .collect::<Vec<u8>>(),
                )
            })
        }
        3 => {
            let blocks =
                project.path("run/journal.jsonl").metadata().map_or(0, |it| it.len()) / 512 + 30 + luck as u64 / 4;
            command = Command::new("sh");
            command.args(["-c", &format!("ulimit -f {blocks}; exec \"$0\" {RUN}"), env!("CARGO_BIN_EXE_clinjudge")]);
            command.current_dir(project.path("")).stdout(Stdio::piped()).stderr(Stdio::piped());
        }
        _ => {}
    }
    let mut children = vec![command.spawn().unwrap()];
    children.extend((fault == 4).then(|| project.command(RUN).spawn().unwrap()));
    let enough = server.count() + 1 + luck % 20;
    let is_over = |child: &mut std::process::Child| child.try_wait().unwrap().is_some();
    crate::support::service::eventually("the moment", || {
        children.iter_mut().all(is_over) || (fault != 3 && server.count() >= enough)
    });
    for mut child in children {
        _ = child.kill();
        assert!(matches!(Output::of(child).code, None | Some(0 | 2 | 3)));
    }
}

fn play(round: u32, clean: &[Value]) {
    let server = Server::start(move |request| unreliable(round, request));
    let project = Project::new(&server, CASES, 2);
    project.configure(&server, "timeout_s = 1\nmax_reply_mb = 0.2", "");
    let (mut kept, mut summary): (Vec<(String, String)>, _) = (Vec::new(), None);
    for start in 0..12 {
        let before = server.count();
        if start < 4 {
            disturbed_start(&project, &server, dice(round, "fault", start) % 6, dice(round, "luck", start));
        } else {
            summary = Some(project.run(&format!("{RUN} --max-unscored 0"))).filter(|it| it.code == Some(0));
        }
        let asked: HashSet<String> =
            server.requests()[before..].iter().map(|it| it.body["messages"].to_string()).collect();
        assert!(
            kept.iter().all(|(_, messages)| !asked.contains(messages)),
            "round {round}: a completed call was sent again"
        );
        let now = completed(&project);
        assert!(now.starts_with(&kept), "round {round}: a completed call was lost");
        kept = now;
        if summary.is_some() {
            break;
        }
    }
    assert_eq!(
        (kept.len(), kept.iter().map(|it| &it.0).collect::<HashSet<_>>().len()),
        (CALLS, CALLS),
        "round {round}"
    );
    assert_eq!(scores(&summary.unwrap().json()), clean, "round {round}");
}

#[test]
fn under_mixed_faults_no_call_is_lost_or_counted_twice_and_the_scores_are_those_of_a_clean_run() {
    let server = Server::start(Request::usual);
    let (clean, next) = (scores(&Project::new(&server, CASES, 2).json(RUN)), AtomicU32::new(0));
    let rounds = std::env::var("CLINJUDGE_ROUNDS").map_or(6, |text| text.parse().unwrap());
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                std::iter::repeat_with(|| next.fetch_add(1, SeqCst))
                    .take_while(|&round| round < rounds)
                    .for_each(|round| play(round, &clean))
            });
        }
    });
}
