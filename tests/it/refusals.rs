//! A model that does nothing but fail stops the run soon, in its server's words. One that fails on some cases does not.

use regex::Regex;
use serde_json::{Value, json};

use crate::support::project::{Output, Project, RUN};
use crate::support::server::{Request, Response, Server};
use crate::support::service::Service;
use crate::support::valkey::Valkey;

const ASK: &str = "run cmb-clin --data cases.json --model a --judge lexical --out run --json";
const WORDS: &str = "此服务已停用";

fn unknown_refusal(request: &Request) -> Response {
    Response::error(400, "E7", &format!("{WORDS} (request id: r{}x)", request.number))
}

fn too_long() -> Response {
    Response::error(400, "context_length_exceeded", "too many tokens")
}

fn filtered() -> Response {
    Response::error(400, "content_filter", "blocked")
}

fn case_of(request: &Request) -> usize {
    static CASE: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| Regex::new(r"第(\d+)例").unwrap());
    CASE.captures(&request.text()).unwrap()[1].parse().unwrap()
}

fn requests_to(server: &Server, model: &str) -> usize {
    server.requests().iter().filter(|request| request.model() == model).count()
}

fn refusing(model: &'static str) -> Server {
    Server::start(move |request| if request.model() == model { unknown_refusal(request) } else { request.usual() })
}

#[track_caller]
fn assert_went_to_its_end(summary: &Value, scored: usize) {
    assert_eq!(summary["stopped"], Value::Null);
    assert_eq!(summary["results"][0]["counts"]["scored"], scored);
}

#[test]
fn every_kind_of_failure_stops_the_run_in_the_servers_words() {
    let failures: [fn() -> Response; 8] = [
        || Response::error(400, "E7", WORDS),
        || Response::raw(418, WORDS),
        || Response::raw(422, &json!({"detail": [{"msg": WORDS}]}).to_string()),
        || Response::error(200, "E7", WORDS),
        || Response::error(200, "400", WORDS),
        || Response::error(500, "", WORDS),
        || Response::error(400, "content_filter", WORDS),
        || Response::error(400, "context_length_exceeded", WORDS),
    ];
    for failure in failures {
        let server = Server::start(move |_| failure());
        let project = Project::new(&server, 600, 1);
        project.configure(&server, "max_attempts = 1", "");
        let summary = project.run(ASK).exits(3).says("in a row to the candidate a failed").json();
        assert!(server.count() <= 64, "{}: {}", server.count(), summary["stopped"]);
        assert!(summary["stopped"].as_str().unwrap().contains(WORDS));
        assert!(project.read("run/report.html").contains(WORDS));
    }
}

#[test]
fn an_error_inside_a_200_that_lasts_is_a_refusal() {
    let server = Server::start(|_| Response::error(200, "E7", WORDS));
    let project = Project::new(&server, 600, 1);
    project.configure(&server, "max_attempts = 3", "");
    project.run(ASK).exits(3).says(WORDS).says("check the name and the settings in [models.a]");
    // Up to 16 calls fail before the stop, and 16 more are under way.
    assert!(server.count() <= 3 * 32, "{}", server.count());
}

#[test]
fn the_replies_of_other_models_do_not_hide_a_dead_one() {
    for (model, name, role) in [("cand-b", "b", "candidate"), ("judge", "judge", "judge")] {
        let server = refusing(model);
        let project = Project::new(&server, 300, 3);
        let output = project.run(&format!("{RUN} --model b")).exits(3);
        output.says(&format!("to the {role} {name} failed (call_failed), like this one: HTTP 400: {WORDS}"));
        assert!(requests_to(&server, model) <= 64, "{}", requests_to(&server, model));

        let failures = &project.read_json("run/summary.json")["failures"];
        assert_eq!(
            [&failures[0]["model"], &failures[0]["role"], &failures[1]],
            [&json!(name), &json!(role), &Value::Null]
        );
        assert_eq!(failures[0]["commonest"][0]["calls"], failures[0]["calls"]);
    }
}

#[test]
fn a_model_that_answers_well_and_fails_as_a_judge_stops_the_run() {
    let server = Server::start(|request| {
        let is_judging = request.text().contains("参考");
        if is_judging { unknown_refusal(request) } else { request.usual() }
    });
    let project = Project::new(&server, 300, 1);
    project.run(&RUN.replace("--judge judge", "--judge a")).exits(3).says("in a row to the judge a failed");
    assert!(server.count() < 150, "{}", server.count());
}

#[test]
fn a_model_that_dies_on_the_way_stops_the_run_which_then_resumes() {
    let server =
        Server::start(
            |request| if (50..90).contains(&request.number) { unknown_refusal(request) } else { request.usual() },
        );
    let project = Project::new(&server, 200, 1);
    project.configure(&server, "concurrency = 1", "");
    project.run(&format!("{ASK} --lang zh")).exits(3).says("对候选模型 a 的调用连续 32 次未成功").says(WORDS);
    project.run(ASK);
    let summary = project.json(ASK);
    assert_went_to_its_end(&summary, 200);
    assert_eq!(summary["failures"], Value::Null);
    assert_eq!(server.count(), 240);
}

#[test]
fn a_dead_model_stops_each_start_as_soon() {
    let server = refusing("cand-a");
    let project = Project::new(&server, 600, 1);
    for start in 1..=3 {
        project.run(ASK).exits(3).says("Stopped early").says(WORDS);
        assert!(server.count() <= start * 64, "{}", server.count());
    }
}

#[test]
fn stretches_of_filtered_or_long_cases_stop_neither_a_run_nor_its_resumption() {
    for refused in [0..150, 25..175, 50..200] {
        let server = Server::start(move |request| match case_of(request) {
            case if !refused.contains(&case) => request.usual().after_ms(20),
            case if case % 3 == 0 => filtered(),
            _ => too_long(),
        });
        let project = Project::new(&server, 200, 1);
        let output = project.run(ASK).exits(3).says("100 calls to the candidate a failed (too_long)");
        assert_went_to_its_end(&output.says("50 calls to the candidate a failed (filtered)").json(), 50);
        assert_eq!(server.count(), 200);

        assert_went_to_its_end(&project.run(ASK).exits(3).json(), 50);
        assert_eq!(server.count(), 200 + 100);
        // In a new folder the replies come from the cache, and only the failures are sent.
        assert_went_to_its_end(&project.run(&ASK.replace("out run", "out again")).exits(3).json(), 50);
    }
}

#[test]
fn scattered_refusals_of_an_unknown_kind_stop_neither_a_run_nor_its_resumption() {
    let server = Server::start(|request| {
        if case_of(request).is_multiple_of(4) { request.usual().after_ms(100) } else { unknown_refusal(request) }
    });
    let project = Project::new(&server, 200, 1);
    project.configure(&server, "concurrency = 64", "");
    for sent in [200, 350] {
        assert_went_to_its_end(&project.run(ASK).exits(3).json(), 50);
        assert_eq!(server.count(), sent);
    }
}

#[test]
fn the_commonest_failures_come_first_and_the_rest_are_counted() {
    let messages = ["甲", "乙", "乙", "乙", "乙", "丙", "丙", "丙", "丁", "丁", "戊"];
    let server = Server::start(move |request| Response::error(400, "", messages[case_of(request)]));
    let summary = Project::new(&server, 11, 1).run(ASK).exits(3).says("in other ways: 2").json();
    let kind = |calls, words| json!({"reason": "call_failed", "calls": calls, "message": format!("HTTP 400: {words}")});
    let commonest = [kind(4, "乙"), kind(3, "丙"), kind(2, "丁")];
    assert_eq!(summary["failures"], json!([{"model": "a", "role": "candidate", "calls": 11, "commonest": commonest}]));
}

#[test]
fn an_echo_brings_no_key_anywhere_and_no_case_into_a_report_without_transcripts() {
    const KEY: &str = "sk-test-0123456789abcdef";
    for status in [400, 402] {
        let server = Server::start(move |request| match request.number {
            0 => request.usual(),
            1 => Response::error(422, "", &request.text()),
            _ => Response::error(status, "", &format!("{KEY} may not ask 第{}例病情", case_of(request))),
        });
        let project = Project::new(&server, 100, 1);
        project.configure(&server, "api_key_env = 'LAB_KEY'\nconcurrency = 1", "");
        let output = Output::of(project.command(ASK).env("LAB_KEY", KEY).spawn().unwrap()).exits(3);
        let output = output.says("[key] may not ask");
        for text in [output.stderr, project.read("run/summary.json"), project.read("run/report.html")] {
            assert!(text.contains("例病情") && !text.contains(KEY));
        }
        project.run("report run --no-transcripts --lang en --out shared.html").exits(0);
        let shared = project.read("shared.html");
        assert!(shared.contains("to the candidate a failed") && !shared.contains("例病情"));
    }
}

#[test]
fn in_the_service_one_runs_failures_stop_that_run_alone() {
    let server = Server::start(|request| {
        let is_refused = request.number < 30 || (request.number < 100 && case_of(request) >= 10);
        if is_refused { unknown_refusal(request) } else { request.usual() }
    });
    let project = Project::new(&server, 300, 1);
    project.configure(&server, "concurrency = 1", "");
    let service = Service::start(&project, "");
    let submit = |limit: usize| {
        let data = project.read("cases.json");
        let run = json!({"task": "cmb-clin", "data": data, "models": "a", "judges": "lexical", "limit": limit});
        service.finished(&service.post("/v1/runs", &run).is(202).header("location"))
    };
    let stopped = submit(300);
    assert_eq!(stopped["status"], "incomplete");
    assert!(stopped["message"].as_str().unwrap().contains(WORDS));
    assert_eq!(stopped["summary"]["failures"][0]["role"], "candidate");
    assert!(server.count() <= 34, "{}", server.count());
    assert_went_to_its_end(&submit(20)["summary"], 10);
}

#[test]
#[ignore = "needs Valkey"]
fn failures_on_several_workers_count_together_and_not_against_the_next_run() {
    let server = Server::start(|request| match request.model() {
        "judge" => unknown_refusal(request),
        "cand-b" if case_of(request) < 60 => too_long(),
        _ => request.usual(),
    });
    let valkey = Valkey::start("");
    let project = Project::new(&server, 200, 1);
    project.configure(&server, "concurrency = 2", "");
    let _workers = [valkey.worker(&project, ""), valkey.worker(&project, ""), valkey.worker(&project, "")];
    project.run(&format!("{RUN} --queue {}", valkey.url)).exits(3).says("in a row to the judge judge").says(WORDS);
    assert!(requests_to(&server, "judge") < 100, "{}", requests_to(&server, "judge"));

    let next = format!("{} --queue {}", ASK.replace("model a", "model b").replace("out run", "out next"), valkey.url);
    for _ in 0..2 {
        assert_went_to_its_end(&project.run(&next).exits(3).json(), 140);
    }
}
