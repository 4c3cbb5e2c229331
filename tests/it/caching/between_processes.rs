//! Processes on one machine get each other's finished calls, whichever of them holds the cache.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{RUN, STORE};
use crate::serving::submission;
use crate::support::json::list;
use crate::support::project::{Output, Project};
use crate::support::server::{Request, Server};
use crate::support::service::{Service, eventually};

const SOCKET: &str = ".clinjudge/cache/format-1.socket";
const NO_ANSWER: &str = "is in use by another process that does not answer";

fn warns_of_no_answer(summary: &Value) -> bool {
    list(&summary["warnings"]).iter().any(|warning| warning.as_str().unwrap().contains(NO_ANSWER))
}

/// Starts a service, which holds the cache, and does `action` to it just as the request of this number arrives.
fn with_a_holder(number: usize, action: fn(&Service)) -> (Server, Project, Arc<Mutex<Option<Service>>>) {
    let holder: Arc<Mutex<Option<Service>>> = Arc::default();
    let seen_by_the_server = Arc::downgrade(&holder);
    let server = Server::start(move |request| {
        if request.number == number {
            action(seen_by_the_server.upgrade().unwrap().lock().unwrap().as_ref().unwrap());
        }
        request.usual()
    });
    let project = Project::new(&server, 10, 1);
    project.configure(&server, "concurrency = 1", "");
    *holder.lock().unwrap() = Some(Service::start(&project, ""));
    (server, project, holder)
}

#[test]
fn the_service_and_the_command_line_get_each_others_calls() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    let mut service = Service::start(&project, "");
    let submit = |model: &str| {
        let mut request = submission(&project);
        request["models"] = json!([model]);
        service.finished(&service.post("/v1/runs", &request).is(202).header("location"));
    };

    submit("a");
    assert_eq!(project.json(&format!("{RUN} --dry-run"))["calls"]["cached"], 6);
    assert_eq!(project.json(&format!("{RUN} --out a"))["calls"]["cached"], 6);
    project.json(&format!("{} --out b", RUN.replace("--model a", "--model b")));
    submit("b");
    assert_eq!(server.count(), 12);

    assert_eq!(project.json("cache --json")["models"], json!({"cand-a": 3, "cand-b": 3, "judge": 6}));
    assert_eq!(project.json("cache prune --model judge --json")["removed"], 6);
    assert!(!String::from_utf8_lossy(&fs::read(project.path(STORE)).unwrap()).contains("理由"));
    assert_eq!(project.json("cache refill a --json")["added"], 3);
    submit("a");
    assert_eq!(server.count(), 12);
    submit("b");
    assert_eq!(server.count(), 15);

    assert_eq!(service.process.drain(), Some(0));
    assert!(!project.path(SOCKET).exists());
    assert_eq!(project.json("cache --json")["replies"], 12);
}

#[test]
fn eight_runs_that_start_together_on_a_long_chinese_path_all_keep_their_calls() {
    let server = Server::start(|request| request.usual().after_ms(20));
    let project = Project::new(&server, 4, 1);
    let cache = format!("--cache {}", ["某医院的大模型评测缓存"; 6].join("/"));
    let start = |rank: usize| project.spawn(&format!("{RUN} {cache} --out rank{rank} --revision a=rank{rank}"));
    for rank in (0..8).map(start).collect::<Vec<_>>() {
        let output = Output::of(rank).exits(0);
        assert!(!output.stderr.contains("the cache in"), "{}", output.stderr);
    }
    // Each revision has its own answers, whose equal words draw the same four verdicts.
    assert_eq!(project.json(&format!("cache {cache} --json"))["models"], json!({"cand-a": 32, "judge": 4}));
}

#[test]
fn a_guest_takes_over_with_all_its_calls_when_the_holder_ends_or_is_killed() {
    let endings: [fn(&Service); 2] = [|holder| holder.process.signal("KILL"), |holder| holder.process.signal("TERM")];
    for ending in endings {
        let (server, project, _holder) = with_a_holder(9, ending);
        let output = project.run(&format!("{RUN} --out first")).exits(0);
        assert!(!output.stderr.contains("the cache in"), "{}", output.stderr);
        assert_eq!(project.json(&format!("{RUN} --out second"))["calls"]["cached"], 20);
        assert_eq!(server.count(), 20);
    }
}

#[test]
fn a_suspended_holder_is_reported_and_not_waited_for() {
    let (server, project, holder) = with_a_holder(9, |holder| holder.process.signal("STOP"));
    assert!(warns_of_no_answer(&project.json(&format!("{RUN} --out first"))));
    assert!(project.read("first/report.html").contains("正被另一个没有应答的进程使用"));
    assert_eq!(server.count(), 20);

    holder.lock().unwrap().as_ref().unwrap().process.signal("CONT");
    project.run("cache refill first").exits(0);
    assert_eq!(project.json(&format!("{RUN} --out second"))["calls"]["cached"], 20);
}

#[test]
fn a_process_that_is_kept_out_by_an_older_release_says_so_and_brings_its_calls_in_later() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    project.json(&format!("{} --out b", RUN.replace("--model a", "--model b")));
    // The first release takes this lock, and has no socket.
    let older_release = File::open(project.path(STORE)).unwrap();
    older_release.lock().unwrap();

    let showing = project.spawn("cache");
    let service = Service::start(&project, "");
    let run = service.post("/v1/runs", &submission(&project)).is(202).header("location");
    service.finished(&run);
    assert!(service.get(&format!("{run}/results")).is(200).text().contains(NO_ANSWER));
    Output::of(showing).exits(2).says(NO_ANSWER);

    drop(older_release);
    eventually("the service's calls", || project.json("cache --json")["models"]["cand-a"] == 3);
}

#[test]
fn the_socket_admits_only_those_who_may_read_and_write_the_store() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    project.json(RUN);
    let set_mode = |name, mode| fs::set_permissions(project.path(name), Permissions::from_mode(mode)).unwrap();
    for (folder, file, socket) in [(0o755, 0o644, 0o600), (0o770, 0o660, 0o660), (0o700, 0o666, 0o600)] {
        set_mode(".clinjudge/cache/format-1", folder);
        set_mode(STORE, file);
        // Each service is killed, so that the next finds its socket.
        let _service = Service::start(&project, "");
        assert_eq!(project.path(SOCKET).metadata().unwrap().permissions().mode() & 0o777, socket);
    }
}
