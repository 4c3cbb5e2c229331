//! Grading and runs over HTTP, and who is let in.

use serde_json::{Value, json};

use crate::support::project::{Project, RUN, scores};
use crate::support::server::{Request, Response, Server, verdict};
use crate::support::service::{Service, TOKEN, eventually};

pub fn dialogue(answer: &str) -> Value {
    json!({"judge": "judge", "reference": "低盐", "messages": [{"role": "user", "content": "患者张三问饮食"}, {"role": "assistant", "content": answer}]})
}

pub fn submission(project: &Project) -> Value {
    json!({"task": "cmb-clin", "data": project.read("cases.json"), "models": ["a"], "judges": ["judge"]})
}

fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        (0..count)
            .map(|number| scope.spawn(move || work(number)))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|it| it.join().unwrap())
            .collect()
    })
}

#[test]
fn a_dialogue_gets_the_verdict_that_the_command_line_gives_and_a_failure_is_no_score() {
    let server = Server::start(|request| match request.tagged("answer") {
        "无法评" => request.say("?"),
        "拒绝" => Response::error(401, "invalid_api_key", "wrong key"),
        _ => request.say(&verdict([5, 4, 3, 2])),
    });
    let project = Project::new(&server, 0, 0);
    project.write("d.jsonl", dialogue("少吃盐").to_string());
    project.json("grade dialogue --data d.jsonl --judge judge --json");
    let mut service = Service::start(&project, "");

    let grade = service.post("/v1/grade", &dialogue("少吃盐")).is(200).json();
    let scores = json!({"fluency": 5, "relevance": 4, "completeness": 3, "proficiency": 2});
    assert_eq!(
        json!([grade["status"], grade["scores"], grade["overall"], grade["reason"], grade["cached"]]),
        json!(["scored", scores, 3.5, "理由", true])
    );
    let batch =
        service.post("/v1/grade/batch", &json!({"items": (["多喝水", "无法评", "拒绝"].map(dialogue))})).is(200).json();
    let outline: Vec<Value> = batch["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["status"], it["scores"].is_null(), it["cached"]]))
        .collect();
    assert_eq!(
        json!(outline),
        json!([["scored", false, false], ["judge_failed", true, false], ["call_failed", true, false]])
    );

    assert!(service.get("/metrics").text().contains("clinjudge_grades_total{status=\"judge_failed\"} 1"));
    assert_eq!(service.process.drain(), Some(0));
    assert!(project.lines("log.jsonl").iter().any(|line| line["route"] == "/v1/grade" && line["status"] == 200));
    assert!(!["张三", "少吃盐", TOKEN].iter().any(|secret| project.read("log.jsonl").contains(secret)));
}

#[test]
fn errors_name_the_field_and_only_configured_names_are_taken() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 1);
    project.write("own.toml", "name = 'x'\ndimensions = [{name = 'a', min = 1, max = 5}]");
    let service = Service::start(&project, "");
    let with = |mut request: Value, field: &str, value: Value| (request[field] = value, request).1;
    for (path, request, field) in [
        ("/v1/grade", json!({"judge": "judge"}), "messages"),
        ("/v1/grade", with(dialogue("好"), "messages", json!([{"role": "user", "content": "问"}])), "messages"),
        ("/v1/grade", with(dialogue("好"), "judge", json!(server.address)), "judge"),
        ("/v1/grade", with(dialogue("好"), "rubric", json!("own.toml")), "rubric"),
        ("/v1/grade", with(dialogue("好"), "base_url", json!(server.address)), "base_url"),
        (
            "/v1/grade/batch",
            json!({"items": [dialogue("好"), with(dialogue("好"), "reference", json!(1))]}),
            "items[1].reference",
        ),
        ("/v1/runs", with(submission(&project), "task", json!("own.toml")), "task"),
        ("/v1/runs", with(submission(&project), "data", json!("cases.json")), "data"),
        ("/v1/runs", with(submission(&project), "judges", json!([])), "judges"),
        ("/v1/runs", with(submission(&project), "limt", json!(1)), "limt"),
    ] {
        assert_eq!(service.post(path, &request).is(400).json()["error"]["field"], field);
    }
    service.post("/v1/grade", &dialogue(&"长".repeat(1 << 20))).is(413);
    assert_eq!(service.get("/v1/runs/..%2Fx").is(404).json()["error"]["code"], "not_found");
    assert_eq!((server.count(), service.get("/v1/runs").json()), (0, json!({"runs": []})));
}

#[test]
fn two_hundred_clients_keep_to_the_limit_and_equal_requests_make_one_call() {
    let server = Server::start(|request| request.usual().after_ms(30));
    let project = Project::new(&server, 0, 0);
    project.configure(&server, "concurrency = 6\nrpm = 6000", "");
    let service = Service::start(&project, "");
    let same = at_once(200, |_| service.post("/v1/grade", &dialogue("同一个")).is(200).json()["scores"].clone());
    assert!(server.count() == 1 && same.iter().all(|scores| scores.is_object() && *scores == same[0]));
    at_once(200, |number| {
        assert_eq!(service.post("/v1/grade", &dialogue(&number.to_string())).json()["status"], "scored")
    });
    let times: Vec<_> = server.requests().iter().map(|request| request.at).collect();
    assert!(server.count() == 201 && server.most_in_flight() <= 6);
    // 100 a second are allowed, and a late arrival can only crowd in the few calls that were in flight with it.
    assert!(times.windows(101 + 6).all(|window| (window[106] - window[0]).as_secs_f64() >= 1.0));
}

#[test]
fn a_full_queue_answers_429() {
    let server = Server::start(|_| Response::Stall);
    let project = Project::new(&server, 0, 0);
    let service = Service::start(&project, "--max-pending 1");
    std::thread::scope(|scope| {
        scope.spawn(|| service.try_post("/v1/grade", &dialogue("一")));
        server.wait_for(1);
        let refused = service.post("/v1/grade", &dialogue("二"));
        service.process.signal("KILL");
        assert_eq!(refused.is(429).header("retry-after"), "5");
    });
}

#[test]
fn a_single_request_does_not_wait_behind_a_run_which_can_be_cancelled_and_resumed() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 60, 1);
    project.configure(&server, "concurrency = 32\nrpm = 1200", "");
    let service = Service::start(&project, "");
    let run = service.post("/v1/runs", &submission(&project)).is(202).header("location");
    server.wait_for(5);
    let before = server.count();
    service.post("/v1/grade", &dialogue("急")).is(200);
    let place = server.requests().iter().position(|request| request.tagged("answer") == "急").unwrap();
    assert!(place - before < 16, "{} calls of the run went first", place - before);

    service.post(&format!("{run}/cancel"), &json!({})).is(200);
    assert!(service.finished(&run)["status"] == "cancelled" && server.count() < 121);
    drop(service);
    project.configure(&server, "", "");
    let service = Service::start(&project, "");
    assert_eq!(service.get(&run).json()["status"], "cancelled");
    service.post(&format!("{run}/resume"), &json!({})).is(200);
    assert_eq!((service.finished(&run)["status"].as_str(), server.count()), (Some("done"), 121));
}

#[test]
fn an_accepted_run_goes_on_after_a_kill_and_a_drain_and_is_accepted_once() {
    let server = Server::start(|request| request.usual().after_ms(30));
    let project = Project::new(&server, 100, 2);
    let unbroken = project.json(&RUN.replace("--out run", "--no-cache --out plain"));
    let bearer = format!("Bearer {TOKEN}");
    let submit = |service: &Service, body: Value| {
        service.send("POST /v1/runs", &[("authorization", &bearer), ("idempotency-key", "k")], body.to_string())
    };
    let service = Service::start(&project, "");
    let runs = at_once(4, |_| submit(&service, submission(&project)).is(202).header("location"));
    assert!(runs.iter().all(|run| *run == runs[0]));
    drop(service);

    let mut service = Service::start(&project, "");
    server.wait_for(server.count() + 50);
    assert!(service.get(&format!("{}/report?lang=en", runs[0])).is(200).text().contains("has not finished"));
    assert_eq!(service.process.drain(), Some(0));
    let service = Service::start(&project, "");
    assert_eq!(submit(&service, submission(&project)).header("location"), runs[0]);
    submit(&service, json!({"task": "cmb-clin", "data": "other"})).is(409);
    assert_eq!(scores(&service.finished(&runs[0])["summary"]), scores(&unbroken));
    assert!(server.count() <= 2 * 400 + 8);
    assert_eq!(service.get(&format!("{}/items", runs[0])).text().lines().count(), 200);
    eventually("one run", || service.get("/v1/runs").json()["runs"].as_array().unwrap().len() == 1);
}

#[test]
fn everything_but_healthz_needs_the_token_or_a_login() {
    let project = Project::empty();
    let service = Service::start(&project, "--host judge.example");
    service.send("GET /healthz", &[], "").is(200);
    let wrong = [
        ("authorization", "Bearer wrong"),
        ("authorization", TOKEN),
        ("cookie", "clinjudge_login=99999999999.00"),
        ("x", ""),
    ];
    for line in [
        "GET /",
        "GET /login",
        "GET /metrics",
        "GET /openapi.json",
        "GET /v1/runs",
        "POST /v1/grade",
        "GET /nothing",
        "GET /rate/0/x",
    ] {
        wrong.iter().for_each(|header| _ = service.send(line, &[*header], "").is(401));
    }
    service.send("GET /rate/00000000000000000000000000000000", &[], "").is(401);
    service.send("POST /login", &[], "token=wrong").is(401);
    let login = service.send("POST /login", &[], format!("token={TOKEN}&next=//elsewhere.example")).is(303);
    let cookie = login.header("set-cookie");
    assert!(login.header("location") == "/" && cookie.contains("HttpOnly") && !cookie.contains(TOKEN));
    let cookie = ("cookie", cookie.split(';').next().unwrap());
    service.send("GET /v1/runs", &[cookie, ("host", "judge.example")], "").is(200);
    service.send("GET /v1/runs", &[cookie, ("host", "other.example")], "").is(403);
    for from in [("origin", "http://other.example"), ("origin", "null"), ("sec-fetch-site", "same-site")] {
        service.send("POST /v1/grade", &[cookie, from], "{}").is(403);
    }
    service.send("POST /v1/grade", &[cookie, ("origin", &service.address)], "{}").is(400);
    project
        .command("serve --listen 127.0.0.1:0")
        .output()
        .map(|output| assert_eq!(output.status.code(), Some(2), "two servers share a folder"))
        .unwrap();
}

#[test]
fn without_a_token_only_this_machine_is_served() {
    let project = Project::empty();
    project.run("serve --listen 0.0.0.0:0").exits(2).says("CLINJUDGE_TOKEN");
    let service = Service::start_with(&project, "", "");
    service.send("GET /v1/runs", &[], "").is(200);
    service.send("GET /v1/runs", &[("host", "rebound.example")], "").is(403);
    service.send("POST /v1/runs", &[("origin", "http://other.example")], "{}").is(403);
}
