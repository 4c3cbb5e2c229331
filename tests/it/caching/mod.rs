//! No call is paid twice, and no reply is reused for another request.

mod between_processes;

use serde_json::json;

use crate::support::project::{Project, scores};
use crate::support::server::{Request, Response, Server};

const RUN: &str = "run cmb-clin --data cases.json --model a --judge judge --json";
const STORE: &str = ".clinjudge/cache/format-1/db";

#[test]
fn only_what_shapes_a_reply_is_in_the_key() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 2);
    let sent = |arguments: &str| {
        _ = std::fs::remove_dir_all(project.path("runs"));
        let before = server.count();
        assert_eq!(project.json(arguments)["calls"]["sent"], server.count() - before);
        server.count() - before
    };
    assert_eq!(sent(RUN), 8);
    project.configure(
        &server,
        "rpm = 9000\ntimeout_s = 7\nheaders = { X-Key = 'new' }",
        "price_input = 1\nprice_output = 1",
    );
    assert_eq!(sent(RUN), 0);
    assert_eq!(sent(&RUN.replace("--judge judge", "--judge judge2")), 4);
    project.write("r.toml", include_str!("../../../rubrics/cmb-clin.toml").replace("Every point", "Each point"));
    assert_eq!(sent(&format!("{RUN} --rubric r.toml")), 4);
    assert_eq!(sent(&format!("{RUN} --repeats 3")), 16);
    assert_eq!(sent(&format!("{RUN} --repeats 3")), 0);
    assert_eq!(sent(&format!("{RUN} --no-cache")), 8);
    project.configure(&server, "", "temperature = 0.5");
    assert_eq!(sent(RUN), 8);
    for (old, new, calls) in [("/v1", "/v2", 8), ("/v2", "/v2?deployment=tuned", 8), ("=tuned", "=tuned&key=abc", 0)] {
        project.edit("clinjudge.toml", old, new);
        assert_eq!(sent(RUN), calls);
    }
}

#[test]
fn an_error_inside_a_200_is_not_cached() {
    let server = Server::start(|request| {
        if request.number == 0 { Response::raw(200, r#"{"error": {"code": 503}}"#) } else { request.usual() }
    });
    let project = Project::new(&server, 1, 1);
    project.configure(&server, "max_attempts = 1", "");
    project.run(&format!("{RUN} --out first")).exits(3);
    assert_eq!(project.json(&format!("{RUN} --out second"))["calls"]["sent"], 2);
}

#[test]
fn equal_calls_in_flight_are_made_once() {
    let server = Server::start(|request| {
        if request.is_for_judge() { request.usual().after_ms(100) } else { request.say("同一个回答") }
    });
    let calls = &Project::new(&server, 1, 1).json(&format!("{RUN} --model b --model c"))["calls"];
    assert_eq!(calls["sent"], 4);
    assert_eq!(calls["cached"], 2);
    assert_eq!(server.count(), 4);
}

#[test]
fn a_damaged_cache_is_reported_and_changes_no_score() {
    let damages: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |bytes| bytes.truncate(100),
        |bytes| bytes.fill(0xa5),
        |bytes| bytes.iter_mut().step_by(7).for_each(|byte| *byte = !*byte),
    ];
    let server = Server::start(Request::usual);
    for damage in damages {
        let project = Project::new(&server, 5, 2);
        let clean = project.json(&format!("{RUN} --out first"));
        let mut bytes = std::fs::read(project.path(STORE)).unwrap();
        damage(&mut bytes);
        project.write(STORE, bytes);
        let after = project.run(&format!("{RUN} --out second")).exits(0).says("is damaged").json();
        assert_eq!(scores(&after), scores(&clean));
        assert_eq!(project.json(&format!("{RUN} --out third"))["calls"]["sent"], 0);
    }
}

#[test]
fn the_cache_can_be_shown_pruned_and_refilled() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    assert_eq!(project.json("cache --json")["replies"], 0);
    project.json(&format!("{RUN} --out first"));
    assert_eq!(project.json("cache --json")["models"], json!({"cand-a": 3, "judge": 3}));
    assert_eq!(project.json("cache prune --older-than 1 --json")["removed"], 0);
    let verdicts_are_on_disk = || {
        let stored = std::fs::read(project.path(STORE)).unwrap();
        String::from_utf8_lossy(&stored).contains("理由")
    };
    assert!(verdicts_are_on_disk());
    assert_eq!(project.json("cache prune --model judge --json")["models"], json!({"cand-a": 3}));
    assert!(!verdicts_are_on_disk(), "pruned text must leave the disk");
    assert_eq!(project.json("cache refill first --json")["added"], 3);
    assert_eq!(project.json(&format!("{RUN} --out second"))["calls"]["sent"], 0);
    project.run("cache prune").exits(2).says("--older-than");
}

#[test]
fn a_store_that_has_lost_its_latest_writes_is_called_damaged() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 1);
    let store = project.path(".clinjudge/cache/format-1");
    let run = "run cmb-clin --data cases.json --model a --judge lexical";
    project.run(&format!("{run} --limit 1 --out first")).exits(0);
    let earlier = project.path("earlier");
    assert!(project.program("cp").arg("-r").arg(&store).arg(&earlier).status().unwrap().success());
    project.run(&format!("{run} --out second")).exits(0);

    std::fs::remove_dir_all(&store).unwrap();
    std::fs::rename(earlier, store).unwrap();
    project.run(&format!("{run} --out third")).exits(0).says("is damaged; starting a new one");
    let calls = server.count();
    project.run(&format!("{run} --out fourth")).exits(0);
    assert_eq!(server.count(), calls, "the new store keeps its replies");
}
