//! Grading and runs over HTTP, who is let in, and how the service words what it refuses.

use serde_json::{Value, json};

use crate::support::json::{assert_null, list, text};
use crate::support::project::{Project, RUN, scores};
use crate::support::server::{Request, Response, Server, verdict};
use crate::support::service::{Reply, Service, TOKEN, eventually};

/// The pages' script sends this with every call to the API.
pub const FROM_A_PAGE: (&str, &str) = ("clinjudge-front-end", "page");
const FROM_A_CHINESE_BROWSER: [(&str, &str); 2] = [("accept", "text/html"), ("accept-language", "zh-CN,zh;q=0.9")];

pub fn dialogue(answer: &str) -> Value {
    json!({
        "judge": "judge",
        "reference": "低盐",
        "messages": [{"role": "user", "content": "患者张三问饮食"}, {"role": "assistant", "content": answer}],
    })
}

pub fn submission(project: &Project) -> Value {
    json!({"task": "cmb-clin", "data": project.read("cases.json"), "models": ["a"], "judges": ["judge"]})
}

/// Sends the token beside these headers.
pub fn send_with(service: &Service, line: &str, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Reply {
    let bearer = format!("Bearer {TOKEN}");
    let mut all_headers = vec![("authorization", bearer.as_str())];
    all_headers.extend(headers);
    service.send(line, &all_headers, body)
}

#[track_caller]
pub fn error_message(reply: &Reply) -> String {
    text(&reply.json()["error"]["message"]).to_owned()
}

#[track_caller]
pub fn assert_shows(reply: &Reply, words: &str) {
    assert!(reply.text().contains(words), "{words} is not in {}", reply.text());
}

fn with(mut request: Value, field: &str, value: Value) -> Value {
    request[field] = value;
    request
}

fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..count).map(|number| scope.spawn(move || work(number))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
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
    assert_eq!(grade["status"], "scored");
    assert_eq!(grade["scores"], json!({"fluency": 5, "relevance": 4, "completeness": 3, "proficiency": 2}));
    assert_eq!(grade["overall"], 3.5);
    assert_eq!(grade["reason"], "理由");
    assert_eq!(grade["cached"], true);

    let items = ["多喝水", "无法评", "拒绝"].map(dialogue);
    let batch = service.post("/v1/grade/batch", &json!({"items": items})).is(200).json();
    let [scored, unreadable, refused] = list(&batch["results"]) else { panic!("expected three grades") };
    assert_eq!(scored["status"], "scored");
    assert_eq!(scored["scores"], grade["scores"]);
    assert_eq!(scored["cached"], false);
    for (failure, status) in [(unreadable, "judge_failed"), (refused, "call_failed")] {
        assert_eq!(failure["status"], status);
        assert_null(failure, "scores");
        assert_eq!(failure["cached"], false);
    }

    assert_shows(&service.get("/metrics"), "clinjudge_grades_total{status=\"judge_failed\"} 1");
    assert_eq!(service.process.drain(), Some(0));
    assert!(project.lines("log.jsonl").iter().any(|line| line["route"] == "/v1/grade" && line["status"] == 200));
    for secret in ["张三", "少吃盐", TOKEN] {
        assert!(!project.read("log.jsonl").contains(secret), "the log holds {secret}");
    }
}

#[test]
fn errors_name_the_field_and_only_configured_names_are_taken() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 1);
    project.write("own.toml", "name = 'x'\ndimensions = [{name = 'a', min = 1, max = 5}]");
    let service = Service::start(&project, "");
    for (path, request, field) in [
        ("/v1/grade", json!({"judge": "judge"}), "messages"),
        ("/v1/grade", json!({"messages": []}), "judge"),
        ("/v1/grade", json!({"reference": 1}), "reference"),
        ("/v1/grade", with(dialogue("好"), "messages", json!([{"role": "user", "content": "问"}])), "messages"),
        ("/v1/grade", with(dialogue("好"), "criteria", json!([{"points": 1}])), "criteria"),
        ("/v1/grade", with(dialogue("好"), "judge", json!(server.address)), "judge"),
        ("/v1/grade", with(dialogue("好"), "rubric", json!("own.toml")), "rubric"),
        ("/v1/grade", with(dialogue("好"), "base_url", json!(server.address)), "base_url"),
        ("/v1/grade/batch", json!({}), "items"),
        (
            "/v1/grade/batch",
            json!({"items": [dialogue("好"), with(dialogue("好"), "reference", json!(1))]}),
            "items[1].reference",
        ),
        ("/v1/runs", with(submission(&project), "task", Value::Null), "task"),
        ("/v1/runs", with(submission(&project), "task", json!("own.toml")), "task"),
        ("/v1/runs", with(submission(&project), "data", json!("cases.json")), "data"),
        ("/v1/runs", with(submission(&project), "answers", json!("[]")), "answers"),
        ("/v1/runs", with(submission(&project), "judges", json!([])), "judges"),
        ("/v1/runs", with(submission(&project), "limt", json!(1)), "limt"),
    ] {
        assert_eq!(service.post(path, &request).is(400).json()["error"]["field"], field, "{request}");
    }
    for (query, field) in [("lang=no_transcripts", "lang"), ("lang=en&no_transcripts=1", "no_transcripts")] {
        assert_eq!(service.get(&format!("/v1/runs/r/report?{query}")).is(400).json()["error"]["field"], field);
    }
    service.post("/v1/grade", &dialogue(&"长".repeat(1 << 20))).is(413);
    assert_eq!(service.get("/v1/runs/..%2Fx").is(404).json()["error"]["code"], "not_found");
    assert_eq!(server.count(), 0);
    assert_eq!(service.get("/v1/runs").json(), json!({"runs": []}));
}

#[test]
fn the_api_is_english_unless_chinese_is_asked_for() {
    let project = Project::empty();
    let service = Service::start(&project, "");
    let english = "there is no such run";
    let chinese = "没有这个评测";
    for (query, headers, message) in [
        ("", &[][..], english),
        ("", &[("accept-language", "*")], english),
        ("?lang=zh", &[], chinese),
        ("", &[("accept-language", "zh-CN,zh;q=0.9")], chinese),
        ("", &[("cookie", "other=1; clinjudge_lang=zh")], chinese),
        ("", &[("cookie", "clinjudge_lang=en"), ("accept-language", "zh")], english),
        ("?lang=en", &[("cookie", "clinjudge_lang=zh")], english),
    ] {
        let reply = send_with(&service, &format!("GET /v1/runs/r{query}"), headers, "").is(404);
        assert_eq!(error_message(&reply), message);
    }
    assert!(service.get("/?lang=zh").is(200).header("set-cookie").starts_with("clinjudge_lang=zh;"));
}

#[test]
fn a_setting_is_a_field_in_the_api_and_a_label_on_a_page() {
    let project = Project::new(&Server::start(Request::usual), 1, 1);
    let service = Service::start(&project, "");
    let refusal = |request: &Value, query: &str, headers: &[(&str, &str)]| {
        error_message(&send_with(&service, &format!("POST /v1/runs{query}"), headers, request.to_string()).is(400))
    };
    let no_data = with(submission(&project), "data", Value::Null);
    assert_eq!(refusal(&no_data, "", &[]), "upload one file as `data`");
    assert_eq!(refusal(&no_data, "?lang=en", &[FROM_A_PAGE]), "upload one file as “Cases”");
    assert!(refusal(&no_data, "?lang=zh", &[]).starts_with("请为 `data` 上传一个文件"));
    assert!(refusal(&no_data, "?lang=zh", &[FROM_A_PAGE]).starts_with("请为 “病例” 上传一个文件"));

    let negative_limit = with(submission(&project), "limit", json!(-1));
    assert!(refusal(&negative_limit, "", &[]).starts_with("limit: invalid value"));
    assert!(refusal(&negative_limit, "?lang=zh", &[FROM_A_PAGE]).starts_with("“只取前若干个病例” 不符合要求"));

    // This refusal is the run's own, and not the server's.
    let no_judge = with(submission(&project), "judges", json!([]));
    assert!(refusal(&no_judge, "", &[]).contains("`judges`"));
    assert!(refusal(&no_judge, "?lang=zh", &[FROM_A_PAGE]).contains("“评审”"));
}

#[test]
fn a_browser_is_refused_with_a_page_in_its_language() {
    let project = Project::empty();
    let service = Service::start(&project, "");
    assert_shows(&service.send("GET /", &FROM_A_CHINESE_BROWSER, "").is(401), "服务器口令");
    assert_shows(&service.send("POST /login", &FROM_A_CHINESE_BROWSER, "token=wrong").is(401), "口令不正确");
    assert_shows(&service.send("GET /rate/0", &FROM_A_CHINESE_BROWSER, "").is(401), "此链接无效");
    for (line, status, words) in [
        ("GET /runs/r", 404, "没有这个页面"),
        ("GET /runs/r/studies/first", 400, "网址路径中有一段格式不对"),
        ("GET /logout", 405, "此地址不接受这种请求方法"),
    ] {
        assert_shows(&send_with(&service, line, &FROM_A_CHINESE_BROWSER, "").is(status), words);
    }
}

#[test]
fn why_a_run_stopped_is_worded_for_each_reader_after_a_restart() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    project.configure(&server, "", "price_input = 1000\nprice_output = 1000\nmax_tokens = 1000");
    let service = Service::start(&project, "");
    let run = service.post("/v1/runs", &with(submission(&project), "budget", json!(0.001))).is(202).header("location");
    assert_eq!(service.finished(&run)["status"], "incomplete");
    drop(service);

    let service = Service::start(&project, "");
    let page = run.strip_prefix("/v1").unwrap();
    assert_shows(&service.get(&run), "raise `budget` to go on");
    assert_shows(&service.get(&format!("{run}?lang=zh")), "请提高 `budget`");
    assert_shows(&service.get(&format!("{page}?lang=en")), "raise “Budget” to go on");
    assert_shows(&service.get(&format!("{page}?lang=zh")), "请提高 “预算”");
    assert_shows(&service.get("/?lang=zh"), "未完成");
}

#[test]
fn a_run_that_the_command_line_ends_with_exit_3_is_not_done() {
    let server = Server::start(|request| if request.is_for_judge() { request.say("?") } else { request.usual() });
    let project = Project::new(&server, 2, 1);
    project.run(&RUN.replace("--out run", "--out runs/r --lang en")).exits(3);
    let service = Service::start(&project, "");
    let run = service.get("/v1/runs/r").json();
    assert_eq!(run["status"], "incomplete");
    assert_eq!(run["message"], "100.0% of a's items are unscored");
    assert_shows(&service.get("/runs/r?lang=zh"), "a 有 100.0% 的条目未评分");
    // The cases are Chinese.
    assert_shows(&service.get("/v1/runs/r/report"), "<html lang=\"en\"");
}

#[test]
fn a_runs_page_shows_its_warnings_in_the_pages_language() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    project.json(&RUN.replace("--out run", "--out runs/r"));
    let warning = json!({"kind": "Example", "en": "a <row> is skipped", "zh": "跳过了一行"});
    let notices = json!({"format": 1, "warnings": [warning], "earlier_warnings": [], "ending": "complete"});
    project.write("runs/r/run-notices.json", notices.to_string());
    let service = Service::start(&project, "");
    assert_shows(&service.get("/runs/r"), "<li>a &lt;row&gt; is skipped</li>");
    assert_shows(&service.get("/runs/r?lang=zh"), "<li>跳过了一行</li>");
}

#[test]
fn two_hundred_clients_keep_to_the_limit_and_equal_requests_make_one_call() {
    let server = Server::start(|request| request.usual().after_ms(30));
    let project = Project::new(&server, 0, 0);
    project.configure(&server, "concurrency = 6\nrpm = 6000", "");
    let service = Service::start(&project, "");
    let same = at_once(200, |_| service.post("/v1/grade", &dialogue("同一个")).is(200).json()["scores"].clone());
    assert_eq!(server.count(), 1);
    let [fluency, relevance, completeness, proficiency] = server.requests()[0].usual_scores();
    let given =
        json!({"fluency": fluency, "relevance": relevance, "completeness": completeness, "proficiency": proficiency});
    assert_eq!(same, vec![given; 200]);

    at_once(200, |number| {
        assert_eq!(service.post("/v1/grade", &dialogue(&number.to_string())).json()["status"], "scored")
    });
    assert_eq!(server.count(), 201);
    assert!((2..=6).contains(&server.most_in_flight()), "{}", server.most_in_flight());
    // 100 a second are allowed, and a late arrival can only crowd in the few calls that were in flight with it.
    let times: Vec<_> = server.requests().iter().map(|request| request.at).collect();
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
    assert_eq!(service.finished(&run)["status"], "cancelled");
    assert!(server.count() < 121);
    drop(service);

    project.configure(&server, "", "");
    let service = Service::start(&project, "");
    assert_eq!(service.get(&run).json()["status"], "cancelled");
    service.post(&format!("{run}/resume"), &json!({})).is(200);
    assert_eq!(service.finished(&run)["status"], "done");
    assert_eq!(server.count(), 121);
}

#[test]
fn an_accepted_run_goes_on_after_a_kill_and_a_drain_and_is_accepted_once() {
    let server = Server::start(|request| request.usual().after_ms(30));
    let project = Project::new(&server, 100, 2);
    let unbroken = project.json(&RUN.replace("--out run", "--no-cache --out plain"));
    let submit = |service: &Service, body: Value| {
        send_with(service, "POST /v1/runs", &[("idempotency-key", "k")], body.to_string())
    };
    let service = Service::start(&project, "");
    let locations = at_once(4, |_| submit(&service, submission(&project)).is(202).header("location"));
    let run = &locations[0];
    assert!(locations.iter().all(|location| location == run));
    drop(service);

    let mut service = Service::start(&project, "");
    server.wait_for(server.count() + 50);
    assert_shows(&service.get(&format!("{run}/report?lang=en")).is(200), "has not finished");
    assert_eq!(service.process.drain(), Some(0));

    let service = Service::start(&project, "");
    assert_eq!(submit(&service, submission(&project)).header("location"), *run);
    submit(&service, json!({"task": "cmb-clin", "data": "other"})).is(409);
    assert_eq!(scores(&service.finished(run)["summary"]), scores(&unbroken));
    assert!((2 * 400..=2 * 400 + 8).contains(&server.count()), "{}", server.count());
    assert_eq!(service.get(&format!("{run}/items")).text().lines().count(), 200);
    eventually("one run", || list(&service.get("/v1/runs").json()["runs"]).len() == 1);
}

#[test]
fn everything_but_healthz_needs_the_token_or_a_login() {
    let project = Project::empty();
    let service = Service::start(&project, "--host judge.example");
    service.send("GET /healthz", &[], "").is(200);
    let wrong_headers = [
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
        for header in wrong_headers {
            service.send(line, &[header], "").is(401);
        }
    }
    service.send("GET /rate/00000000000000000000000000000000", &[], "").is(401);
    service.send("POST /login", &[], "token=wrong").is(401);

    let login = service.send("POST /login", &[], format!("token={TOKEN}&next=//elsewhere.example")).is(303);
    assert_eq!(login.header("location"), "/");
    let set_cookie = login.header("set-cookie");
    assert!(!set_cookie.contains(TOKEN));
    let (name_and_value, attributes) = set_cookie.split_once("; ").unwrap();
    assert_eq!(attributes, "HttpOnly; SameSite=Lax; Path=/; Max-Age=43200");
    let logout = send_with(&service, "POST /logout", &[("x-forwarded-proto", "https")], "").is(303);
    assert_eq!(logout.header("set-cookie"), "clinjudge_login=; HttpOnly; SameSite=Lax; Secure; Path=/; Max-Age=0");

    let cookie = ("cookie", name_and_value);
    service.send("GET /v1/runs", &[cookie, ("host", "judge.example")], "").is(200);
    service.send("GET /v1/runs", &[cookie, ("host", "other.example")], "").is(403);
    for from in [("origin", "http://other.example"), ("origin", "null"), ("sec-fetch-site", "same-site")] {
        service.send("POST /v1/grade", &[cookie, from], "{}").is(403);
    }
    service.send("POST /v1/grade", &[cookie, ("origin", &service.address)], "{}").is(400);
    project.run("serve --listen 127.0.0.1:0").exits(2).says("is another server using it?");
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
