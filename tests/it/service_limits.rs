//! The service's limits: on a run's size, on heavy work and slow clients, on scoring again, and on a full disk.

use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::serving::{assert_shows, send_with, submission};
use crate::support::json::text;
use crate::support::project::{Output, Project};
use crate::support::server::{Request, Server};
use crate::support::service::{Service, TOKEN, eventually};

const RUN: &str = "run cmb-clin --data cases.json --model a --judge judge --out runs/r";
/// This is `ulimit`'s way to say 4 GiB of addresses.
const MEMORY_CAP: &str = "-v 4194304";
const SHEETS: &str = "/v1/runs/r/studies/1/sheets";

fn with(project: &Project, field: &str, value: Value) -> Value {
    let mut submission = submission(project);
    submission[field] = value;
    submission
}

fn metric(service: &Service, name: &str) -> u64 {
    let metrics = service.get("/metrics").text();
    metrics.lines().find_map(|line| line.strip_prefix(&format!("clinjudge_{name} "))).unwrap().parse().unwrap()
}

fn has_logged(project: &Project, level: &str, cause: &str) -> bool {
    let level = format!("\"level\":\"{level}\"");
    project.read("log.jsonl").lines().any(|line| line.contains(&level) && line.contains(cause))
}

/// Sends the head of a request whose body is to have `length` bytes. `line` is a method and a path.
fn begin(service: &Service, line: &str, length: usize) -> TcpStream {
    let mut socket = TcpStream::connect(service.address.strip_prefix("http://").unwrap()).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let headers = format!("Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nConnection: close\r\n");
    let content_type = if line.ends_with("sheets") { "multipart/form-data; boundary=b" } else { "application/json" };
    write!(socket, "{line} HTTP/1.1\r\n{headers}Content-Type: {content_type}\r\nContent-Length: {length}\r\n\r\n")
        .unwrap();
    socket
}

/// What the server sends until it closes the connection.
fn rest_of(mut socket: TcpStream) -> String {
    let mut bytes = Vec::new();
    // A connection that is cut off may end with an error.
    _ = socket.read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Returns the path of the first rater's first answer.
fn draw_a_study(service: &Service) -> String {
    let study = service.post("/v1/runs/r/studies", &json!({"raters": ["A"], "size": 4})).is(201).json();
    format!("{}/1", text(&study["raters"][0]["link"]))
}

#[test]
fn a_run_over_the_limit_is_refused_with_its_size() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 2);
    let service = Service::start(&project, "--max-run-size 24");
    // Six turns take an answer and a verdict each, in every repeat.
    service.post("/v1/preview", &with(&project, "repeats", json!(2))).is(200);
    for route in ["/v1/runs", "/v1/preview"] {
        let error = service.post(route, &with(&project, "repeats", json!(3))).is(400).json()["error"].clone();
        assert_eq!(error["field"], "repeats");
        assert!(text(&error["message"]).contains("18 items and up to 36 calls"), "{error}");
    }
    let mut jury = with(&project, "models", json!(["a", "b"]));
    jury["judges"] = json!(["judge", "judge2", "lexical"]);
    assert!(service.post("/v1/runs?lang=zh", &jury).is(400).text().contains("共 12 个条目、最多 36 次调用"));
    assert_eq!(service.get("/v1/runs").json()["runs"], json!([]));
    assert_eq!(service.get("/openapi.json").json()["x-limits"]["run_size"], 24);
    assert_eq!(server.count(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn the_command_line_refuses_a_run_that_could_not_be_scored_in_its_memory() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 500, 10);
    for flags in ["", "--dry-run"] {
        let mut command = project.command_under_limit(MEMORY_CAP, &format!("{RUN} --repeats 1000 {flags}"));
        Output::of(command.spawn().unwrap()).exits(2).says("5000000 items and 10000000 calls");
    }
    assert!(!project.path("runs/r").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_stored_run_that_is_too_large_to_score_opens_with_what_was_written() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    project.run(RUN).exits(0);
    project.edit("runs/r/manifest.json", "\"repeats\": 1,", "\"repeats\": 3000000,");
    let service = Service::start_under_limit(&project, MEMORY_CAP);
    for route in ["results", "items", "report", "conclusions"] {
        assert!(service.get(&format!("/v1/runs/r/{route}")).is(409).text().contains("9000000 items"));
    }
    assert_shows(&service.get("/runs/r?lang=zh"), "为此评测的 9000000 个条目计分约需");

    // A machine with more memory writes the results.
    for (route, file) in [("results", "summary.json"), ("items", "items.jsonl"), ("report", "report.html")] {
        project.write(&format!("runs/r/{file}"), route);
        assert_eq!(service.get(&format!("/v1/runs/r/{route}")).is(200).text(), route);
    }
    service.get("/v1/runs/r/report?no_transcripts=true").is(409);
}

#[test]
fn heavy_work_waits_or_is_refused_and_keeps_its_place_when_its_client_hangs_up() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 4, 1);
    project.run(RUN).exits(0);
    let service = Service::start(&project, "--max-heavy 1 --max-queued 1");
    let raters_page = draw_a_study(&service);
    // Reading sheets back waits for this lock.
    let ratings = File::open(project.path("runs/r/studies/1/ratings.jsonl")).unwrap();
    ratings.lock().unwrap();
    let form = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.csv\"\r\n\r\nid\r\n--b--\r\n";
    let mut upload = begin(&service, &format!("POST {SHEETS}"), form.len());
    upload.write_all(form.as_bytes()).unwrap();
    eventually("the upload's work", || metric(&service, "heavy_jobs_going") == 1);
    drop(upload);

    let waiting = begin(&service, "GET /v1/runs/r/results", 0);
    eventually("a place in the queue", || metric(&service, "heavy_jobs_waiting") == 1);
    assert_eq!(service.get("/v1/runs/r/items").is(503).header("retry-after"), "5");
    let page = send_with(&service, "GET /v1/runs/r/report?lang=zh", &[("accept", "text/html")], "").is(503);
    assert!(page.text().contains("服务器正忙") && page.header("retry-after") == "5");
    assert_shows(&service.get("/runs/r?lang=zh").is(200), "本页暂未显示此评测的费用");
    assert!(has_logged(&project, "WARN", "--max-queued"));
    for path in ["/healthz", "/v1/runs", &raters_page] {
        service.get(path).is(200);
    }
    assert_eq!(metric(&service, "scorings_total"), 0);

    drop(ratings);
    assert!(rest_of(waiting).starts_with("HTTP/1.1 200"));
    assert!(!service.get("/runs/r?lang=zh").is(200).text().contains("本页暂未显示"));
}

#[test]
fn stalled_uploads_hold_nobody_up() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    let service = Service::start(&project, "--client-timeout 3600");
    let _stalled: Vec<TcpStream> = (0..20).map(|_| begin(&service, "POST /v1/runs", 200 << 20)).collect();
    let body = submission(&project).to_string();
    let mut honest = begin(&service, "POST /v1/preview", body.len());
    honest.write_all(body.as_bytes()).unwrap();
    assert!(rest_of(honest).starts_with("HTTP/1.1 200"));
}

#[test]
fn a_body_that_stalls_or_trickles_is_given_up_and_a_slow_one_is_not() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    let service = Service::start(&project, "--client-timeout 2 --max-upload 1");
    let stalled = ["/v1/runs", "/v1/grade", SHEETS].map(|path| begin(&service, &format!("POST {path}"), 1000));
    let mut trickling = begin(&service, "POST /v1/runs", 1000);
    // The padding makes it too large to be held in memory.
    let body = format!("{}{}", " ".repeat(300_000), submission(&project));
    let mut slow = begin(&service, "POST /v1/preview", body.len());
    let mut is_trickle_cut_off = false;
    for chunk in body.as_bytes().chunks(5000) {
        slow.write_all(chunk).unwrap();
        is_trickle_cut_off |= trickling.write_all(b" ").is_err();
        sleep(Duration::from_millis(100));
    }
    assert!(rest_of(slow).starts_with("HTTP/1.1 200"));
    assert!(is_trickle_cut_off);
    for socket in stalled {
        assert!(rest_of(socket).starts_with("HTTP/1.1 408"));
    }
    let refusal = service.post("/v1/runs", &json!({"data": " ".repeat(1 << 20)})).is(413).text();
    assert!(refusal.contains("larger than 1 MiB") && refusal.contains("--max-upload"), "{refusal}");
}

#[test]
fn a_large_reply_arrives_whole_and_a_client_that_does_not_read_it_is_cut_off() {
    let server = Server::start(|request| {
        if request.is_for_judge() { request.usual() } else { request.say(&"Eat less salt. ".repeat(10_000)) }
    });
    let project = Project::new(&server, 10, 1);
    project.run(RUN).exits(0);
    let service = Service::start(&project, "--client-timeout 1");
    let items = project.read("runs/r/items.jsonl");
    assert!(rest_of(begin(&service, "GET /v1/runs/r/items", 0)).ends_with(&items));

    let mut not_reading = begin(&service, "GET /v1/runs/r/items", 0);
    eventually("the connection's end", || not_reading.write_all(b"\r\n").is_err());
    assert!(rest_of(not_reading).len() < items.len());
}

#[test]
fn a_run_is_scored_again_only_when_something_has_changed() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 4, 1);
    project.run(RUN).exits(0);
    let service = Service::start(&project, "");
    let scored_once = |path: &str| {
        let before = metric(&service, "scorings_total");
        let reply = service.get(path).is(200).text();
        assert_eq!(service.get(path).text(), reply);
        assert_eq!(metric(&service, "scorings_total"), before + 1, "{path}");
        reply
    };
    let report = scored_once("/v1/runs/r/report?lang=en");
    assert_ne!(scored_once("/v1/runs/r/report?lang=zh"), report);
    assert_ne!(scored_once("/v1/runs/r/report?lang=en&no_transcripts=true"), report);
    let results = scored_once("/v1/runs/r/results");

    let raters_page = draw_a_study(&service);
    let unrated = scored_once("/v1/runs/r/report?lang=en");
    scored_once("/runs/r/studies/1");
    let scores = ["fluency", "relevance", "completeness", "proficiency"].map(|name| format!("score:{name}=4"));
    service.send(&format!("POST {raters_page}"), &[], scores.join("&")).is(303);
    assert_ne!(scored_once("/v1/runs/r/report?lang=en"), unrated);
    scored_once("/runs/r/studies/1");

    assert_eq!(scored_once("/v1/runs/r/results"), results);
    let journal = project.read("runs/r/journal.jsonl");
    project.write("runs/r/journal.jsonl", &journal[..=journal.trim_end().rfind('\n').unwrap()]);
    assert_ne!(scored_once("/v1/runs/r/results"), results);
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_on_a_full_disk_tells_what_happened_and_can_be_resumed() {
    let server = Server::start(|request| request.usual().after_ms(100));
    let project = Project::new(&server, 20, 1);
    project.configure(&server, "concurrency = 1", "");
    let service = Service::start(&project, "--no-cache");
    let limit_files_to = |bytes| {
        let limits = Some((bytes, rlimit::INFINITY));
        rlimit::prlimit(service.process.0.id() as i32, rlimit::Resource::FSIZE, limits, None).unwrap();
    };
    let run = service.post("/v1/runs", &submission(&project)).is(202).header("location");
    server.wait_for(2);
    limit_files_to(0);
    let stopped = service.finished(&run);
    assert_eq!(stopped["status"], "incomplete");
    assert!(text(&stopped["message"]).starts_with("cannot write the journal"), "{stopped}");
    assert_shows(&service.get(&format!("{run}?lang=zh")), "评测的状态未能保存");
    service.get(&format!("{run}/report")).is(200);
    let refusal = service.post("/v1/runs", &submission(&project)).is(507).text();
    assert!(refusal.contains("no room left on its disk") && !refusal.contains(".incoming"), "{refusal}");

    service.post(&format!("{run}/resume"), &json!({})).is(200);
    assert_eq!(service.finished(&run)["status"], "failed");
    limit_files_to(rlimit::INFINITY);
    service.post(&format!("{run}/resume"), &json!({})).is(200);
    assert_eq!(service.finished(&run)["status"], "done");
}
