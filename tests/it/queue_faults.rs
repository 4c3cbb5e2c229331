//! A queue's server that will not do is named as the cause, in a run and in a worker.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::support::project::{Output, Project, RUN, scores};
use crate::support::server::{Request, Server};
use crate::support::service::eventually;
use crate::support::valkey::Valkey;

#[track_caller]
fn assert_both_refuse(url: &str, cause: &str) {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    for command in [RUN, "worker"] {
        let output = project.run(&format!("{command} --queue {url}")).exits(2).says(cause);
        assert!(!output.stderr.contains("s3cret"), "{}", output.stderr);
    }
    assert!(!project.path("run").exists());
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Gives the address of an imitation of Redis 6.0, which has no `XAUTOCLAIM` and says OK to anything else.
fn old_server(info: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut lines = BufReader::new(client.try_clone().unwrap()).lines().map_while(Result::ok);
            // A command is the number of its words, and then two lines for each: its length, and the word.
            while let Some(header) = lines.next() {
                let words: usize = header[1..].parse().unwrap();
                let command: Vec<String> = lines.by_ref().take(2 * words).collect();
                let reply = match command[1].as_str() {
                    "INFO" => format!("${}\r\n{info}\r\n", info.len()),
                    "XAUTOCLAIM" => "-ERR unknown command `XAUTOCLAIM`, with args beginning with: \r\n".to_owned(),
                    _ => "+OK\r\n".to_owned(),
                };
                _ = client.write_all(reply.as_bytes());
            }
        }
    });
    url
}

#[test]
fn a_server_before_6_2_is_named_whether_or_not_it_tells_its_version() {
    assert_both_refuse(&old_server("# Server\r\nredis_version:6.0.16\r\n"), "version is 6.0.16; use Redis 6.2");
    assert_both_refuse(&old_server("redis_version:10.0.1\r\n"), "does not know the command XAUTOCLAIM");
    assert_both_refuse(&old_server(""), "older than Redis 6.2");
}

#[test]
#[ignore = "needs Valkey"]
fn a_server_that_is_unfit_from_the_start_is_refused_with_its_cause() {
    let cluster = || format!("cluster-enabled yes\ncluster-port {}", free_port());
    let nobody = TcpListener::bind("127.0.0.1:0").unwrap();
    let replica = format!("replicaof 127.0.0.1 {}", nobody.local_addr().unwrap().port());
    for (settings, cause) in [
        (cluster().as_str(), "is in cluster mode"),
        (&format!("{}\nrename-command INFO \"\"", cluster()), "is in cluster mode"),
        ("rename-command EVALSHA \"\"", "does not know the command EVALSHA"),
        ("rename-command XREADGROUP other", "does not know the command XREADGROUP"),
        ("rename-command HSETNX \"\"", "does not know the command HSETNX"),
        ("user default on nopass ~* +@all -xadd", "ACL forbids XADD"),
        ("user default on nopass ~* +@all -@scripting", "ACL forbids SCRIPT"),
        ("user default on nopass ~other:* +@all", "the keys `clinjudge:*`"),
        (&replica, "read-only replica"),
        ("maxmemory 1", "the server is full"),
        ("min-replicas-to-write 1", "takes no writes"),
        ("requirepass another", "password is wrong or missing"),
    ] {
        assert_both_refuse(&Valkey::start(settings).url, cause);
    }

    let valkey = Valkey::start("requirepass another");
    assert_both_refuse(&format!("{}/1", valkey.url), "password is wrong or missing");
    assert_both_refuse(&valkey.url.replace("://", "://:s3cret@"), "password is wrong or missing");
    let valkey = Valkey::start("");
    assert_both_refuse(&format!("{}/99", valkey.url), "no database of that number");
}

#[test]
#[ignore = "needs Valkey"]
fn the_commands_that_the_manual_lists_are_enough_and_the_inspection_leaves_nothing() {
    let manual = include_str!("../../docs/workers.md");
    let user = manual.lines().find(|line| line.starts_with("user clinjudge")).unwrap();
    let mut valkey = Valkey::start(user);
    let open_to_all = valkey.url.clone();
    valkey.url = open_to_all.replace("://", "://clinjudge:a-long-secret@");
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    project.configure(&server, "rpm = 60000\ntpm = 100000000", "");
    let _worker = valkey.worker(&project, "");
    assert_eq!(project.json(&format!("{RUN} --queue {}", valkey.url))["calls"]["sent"], 6);

    valkey.url = open_to_all;
    eventually("no key of an inspection", || valkey.ask::<Vec<String>>(&["KEYS", "*inspection*"]).is_empty());
    assert_eq!(valkey.entries(), 0);
    assert!(!project.read("workers.log").contains("not be used"));
}

/// `fault` and `repair` are commands to the server.
fn stops_in_mid_run_and_resumes(fault: &[&str], repair: &[&str], cause: &str) {
    let server = Server::start(|request| request.usual().after_ms(50));
    let valkey = Valkey::start("");
    let project = Project::new(&server, 40, 1);
    let local = project.json(&RUN.replace("--out run", "--out local --no-cache"));
    project.configure(&server, "concurrency = 2", "");
    let _worker = valkey.worker(&project, "");
    let command = format!("{RUN} --queue {}", valkey.url);
    let run = project.spawn(&format!("{command} --worker-wait 2"));
    server.wait_for(80 + 10);

    valkey.ask::<()>(fault);
    let stopped = Output::of(run).exits(3).says(cause);
    assert!(!stopped.stderr.contains("no worker"), "{}", stopped.stderr);
    assert!(stopped.json()["stopped"].to_string().contains(cause));
    eventually("the worker's warning", || project.read("workers.log").contains(cause));

    valkey.ask::<()>(repair);
    assert_eq!(scores(&project.json(&command)), scores(&local));
    assert_eq!(server.count(), 80 + 80);
    eventually("the worker's notice", || project.read("workers.log").contains("is back"));
}

#[test]
#[ignore = "needs Valkey"]
fn a_server_that_fills_in_mid_run_is_named_and_no_call_is_paid_twice() {
    let limit = |bytes| ["CONFIG", "SET", "maxmemory", bytes];
    stops_in_mid_run_and_resumes(&limit("1"), &limit("0"), "the server is full");
}

#[test]
#[ignore = "needs Valkey"]
fn a_command_that_is_forbidden_in_mid_run_is_named_though_only_workers_use_it() {
    let rule = |rule| ["ACL", "SETUSER", "default", rule];
    stops_in_mid_run_and_resumes(&rule("-xreadgroup"), &rule("+xreadgroup"), "ACL forbids XREADGROUP");
}

#[test]
#[ignore = "needs Valkey"]
fn a_script_that_fails_half_way_loses_no_result() {
    std::thread::scope(|scope| {
        for command in ["XADD", "HSET", "XDEL"] {
            scope.spawn(move || {
                let (forbid, allow) = (format!("-{command}"), format!("+{command}"));
                let rule = |rule| ["ACL", "SETUSER", "default", rule];
                stops_in_mid_run_and_resumes(
                    &rule(forbid.as_str()),
                    &rule(allow.as_str()),
                    &format!("forbids {command}"),
                );
            });
        }
    });
}

#[test]
#[ignore = "needs Valkey"]
fn a_run_and_a_worker_each_need_only_their_own_commands() {
    let mut valkey = Valkey::start(
        "user run on >secret ~clinjudge:* +@all -xreadgroup -xgroup -xclaim -xautoclaim -exists -@sortedset\n\
         user worker on >secret ~clinjudge:* +@all -xread -hkeys -setex -del -@transaction",
    );
    let open_to_all = valkey.url.clone();
    valkey.url = open_to_all.replace("://", "://worker:secret@");
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    let _worker = valkey.worker(&project, "");
    let as_a_run = open_to_all.replace("://", "://run:secret@");
    assert_eq!(project.json(&format!("{RUN} --queue {as_a_run}"))["calls"]["sent"], 6);
}

#[test]
#[ignore = "needs Valkey"]
fn a_worker_names_a_password_that_the_server_has_begun_to_want() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    let valkey = Valkey::start("");
    let _worker = valkey.worker(&project, "");
    let mut connection = redis::Client::open(valkey.url.as_str()).unwrap().get_connection().unwrap();
    redis::cmd("CONFIG").arg(&["SET", "requirepass", "another"]).exec(&mut connection).unwrap();
    redis::cmd("CLIENT").arg(&["KILL", "TYPE", "normal"]).exec(&mut connection).unwrap();
    eventually("the warning", || project.read("workers.log").contains("password is wrong or missing"));
}
