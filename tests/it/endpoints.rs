//! Speaking to endpoints, and sorting their failures into retry, fail the item, or stop the run.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio_rustls::rustls;

use crate::support::json::{assert_null, keys};
use crate::support::private_ca::PrivateCa;
use crate::support::project::{Output, Project};
use crate::support::server::{Request, Response, Server};

/// Only the candidate is called.
const ASK: &str = "run cmb-clin --data cases.json --model a --judge lexical --out run --json";
const KEY: &str = "sk-test-0123456789abcdef";

fn with_key(project: &Project, arguments: &str) -> Output {
    let mut command = project.command(arguments);
    Output::of(command.env("LAB_KEY", format!("{KEY}\n")).env("OPENAI_API_KEY", "sk-other").spawn().unwrap())
}

#[test]
fn only_configured_settings_are_sent() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    let host = server.address.trim_start_matches("http://");
    with_key(&project, ASK).exits(0).says(&format!("Case text will be sent to: {host}"));
    let bare = &server.requests()[0];
    assert_eq!(keys(&bare.body), ["model", "messages"]);
    assert_eq!(bare.target, "/v1/chat/completions");
    assert_eq!(bare.headers.get("authorization"), None);

    let endpoint = "provider = 'azure'\napi_key_env = 'LAB_KEY'\nheaders = { X-Team = 'icu' }";
    project.configure(&server, endpoint, "max_completion_tokens = 9\nsend_seed = true\nextra = { top_k = 3 }");
    project.edit("clinjudge.toml", "/v1'", "/openai/deployments/d?api-version=1'");
    with_key(&project, &ASK.replace("--out run", "--seed 7")).exits(0);
    let full = &server.requests()[1];
    assert_eq!(full.target, "/openai/deployments/d/chat/completions?api-version=1");
    assert_eq!(full.headers["api-key"], KEY);
    assert_eq!(full.headers["x-team"], "icu");
    assert_eq!(full.body["max_completion_tokens"], 9);
    assert_eq!(full.body["seed"], 7);
    assert_eq!(full.body["top_k"], 3);
}

#[test]
fn passing_faults_are_retried_and_never_become_the_answer() {
    let faults: [fn() -> Response; 8] = [
        || Response::raw(200, "<p>busy</p>"),
        || Response::raw(200, r#"{"error": {"code": 503, "message": "later"}}"#),
        || Response::raw(200, "\n\n"),
        || Response::raw(502, "<html>Bad Gateway</html>"),
        || Response::raw(429, r#"[{"error": {"code": 429}}]"#),
        || Response::Reset,
        || Response::Stall,
        || Response::Endless,
    ];
    for fault in faults {
        let server = Server::start(move |request| if request.number == 0 { fault() } else { request.say("肺炎") });
        let project = Project::new(&server, 1, 1);
        project.configure(&server, "timeout_s = 2\nmax_reply_mb = 1", "");
        assert_eq!(project.json(ASK)["calls"]["retries"], 1);
        assert_eq!(project.column("answer"), ["肺炎"]);
        assert_eq!(server.count(), 2);
    }
}

#[test]
fn retries_end_at_max_attempts_or_at_the_deadline() {
    for (limits, requests) in [("max_attempts = 3", 3), ("max_attempts = 50\ndeadline_s = 0.2", 1)] {
        let server = Server::start(|_| Response::error(503, "", "overloaded"));
        let project = Project::new(&server, 1, 1);
        project.configure(&server, limits, "");
        let summary = project.run(ASK).exits(3).json();
        assert_eq!(project.column("status"), ["call_failed"]);
        assert_eq!(server.count(), requests);
        assert_null(&summary["results"][0]["metrics"]["overall"], "value");
    }
}

#[test]
fn a_dead_endpoint_stops_the_run_before_it_fails_every_case() {
    let server = Server::start(|_| Response::error(503, "", "overloaded"));
    let project = Project::new(&server, 500, 1);
    project.configure(&server, "max_attempts = 1", "");
    project.run(ASK).exits(3).says("check the server");
    // An endpoint is given up after 32 failures in a row.
    assert!((32..100).contains(&server.count()), "{}", server.count());
}

#[test]
fn retry_after_is_waited_out() {
    let server = Server::start(|request| {
        if request.number == 0 { Response::error(429, "429", "").header("retry-after", "2") } else { request.usual() }
    });
    Project::new(&server, 1, 1).json(ASK);
    assert!(server.requests()[1].at - server.requests()[0].at >= Duration::from_secs(2));
}

#[test]
fn filtered_items_fail_alone_and_are_never_retried() {
    let server = Server::start(|request| match request.text() {
        text if text.contains("第0例") => Response::error(400, "data_inspection_failed", "blocked"),
        text if text.contains("第1例") => request.finish(json!({"content": "半句"}), "sensitive"),
        _ => request.finish(json!({"content": "肺炎"}), "eos"),
    });
    let project = Project::new(&server, 3, 1);
    for _ in 0..2 {
        project.run(ASK).exits(3);
        assert_eq!(project.column("status"), ["filtered", "filtered", "scored"]);
        assert_eq!(server.count(), 3);
    }
    assert!(project.read("run/journal.jsonl").contains(r#""finish_reason":"eos""#));
}

fn refusing_the_second_request(code: &'static str) -> Server {
    Server::start(move |request| match request.number {
        1 => Response::error(429, code, "quota"),
        _ => request.usual(),
    })
}

#[test]
fn no_credit_stops_the_run_until_it_is_started_again() {
    for (provider, code) in [("openai", "insufficient_quota"), ("zhipu", "1113")] {
        let server = refusing_the_second_request(code);
        let project = Project::new(&server, 3, 1);
        project.configure(&server, &format!("provider = '{provider}'\nconcurrency = 1"), "");
        project.run(ASK).exits(3).says("out of credit");
        assert_eq!(project.column("status"), ["scored", "not_run", "not_run"]);
        assert_eq!(project.json(ASK)["results"][0]["counts"]["scored"], 3);
        assert_eq!(server.count(), 4);
    }
}

#[test]
fn openais_code_for_no_credit_is_only_a_throttle_at_dashscope() {
    let server = refusing_the_second_request("insufficient_quota");
    let project = Project::new(&server, 3, 1);
    project.configure(&server, "provider = 'dashscope'\nconcurrency = 1", "");
    assert_eq!(project.json(ASK)["results"][0]["counts"]["scored"], 3);
    assert_eq!(server.count(), 4);
}

#[test]
fn a_wrong_setting_stops_the_run_and_says_what_to_fix() {
    type Refusal = fn() -> Response;
    let cases: [(Refusal, &str); 6] = [
        (|| Response::error(401, "", "no"), "api_key_env"),
        (|| Response::error(404, "model_not_found", ""), "Check `model = \"cand-a\"`"),
        (|| Response::raw(404, "Not Found"), "Check base_url"),
        (|| Response::raw(200, "<html>Log in</html>"), "Check base_url"),
        (|| Response::error(400, "unsupported_parameter", "max_tokens"), "max_completion_tokens"),
        (|| Response::error(400, "invalid_request_error", "Model Not Exist"), "[models.a]"),
    ];
    for (refusal, advice) in cases {
        let server = Server::start(move |_| refusal());
        Project::new(&server, 200, 1).run(ASK).exits(2).says(advice);
        assert!((1..=48).contains(&server.count()), "{}", server.count());
    }
}

#[test]
fn a_wrong_address_can_be_mended_in_the_same_folder() {
    let server = Server::start(Request::usual);
    // The socket is bound and does not listen, so the port is ours and refuses connections.
    let gone = tokio::net::TcpSocket::new_v4().unwrap();
    gone.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let project = Project::new(&server, 2, 1);
    project.edit("clinjudge.toml", &server.address, &format!("http://{}", gone.local_addr().unwrap()));
    project.run(ASK).exits(2).says("cannot connect").says("Check base_url");
    project.configure(&server, "", "");
    assert_eq!(project.json(ASK)["calls"]["sent"], 2);
}

#[test]
fn a_key_reaches_no_file_no_message_and_no_other_host() {
    let elsewhere = Server::start(Request::usual);
    let location = format!("{}/v1/chat/completions", elsewhere.address);
    let server = Server::start(move |request| match request.number {
        0 => request.say(&request.headers["authorization"]),
        1 => Response::error(400, "", &format!("bad request with {KEY}")),
        _ => Response::raw(307, KEY).header("location", &location),
    });
    let project = Project::new(&server, 3, 1);
    project.configure(&server, "api_key_env = 'LAB_KEY'\nconcurrency = 1", "");
    project.run(ASK).exits(2).says("LAB_KEY");

    let output = with_key(&project, ASK).exits(3);
    assert_eq!(server.requests()[0].headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(elsewhere.count(), 0);
    assert!(!output.stdout.contains(KEY) && !output.stderr.contains(KEY));
    // The words around the key are kept, so these are the places where it would stand.
    let journal = project.read("run/journal.jsonl");
    assert!(journal.contains("Bearer ") && journal.contains("bad request with "), "{journal}");
    for entry in std::fs::read_dir(project.path("run")).unwrap() {
        let path = entry.unwrap().path();
        assert!(!std::fs::read_to_string(&path).unwrap().contains(KEY), "the key is in {}", path.display());
    }
}

#[test]
fn a_stream_is_joined_also_where_usage_cannot_be_asked_for() {
    let server = Server::start(|request| {
        if request.body["stream"] != true {
            return Response::error(400, "", "this model only supports stream mode");
        }
        if request.body.get("stream_options").is_some() {
            return Response::error(400, "", "unknown field stream_options");
        }
        let deltas = [json!({"reasoning_content": "想"}), json!({"content": "肺"}), json!({"content": "炎"})];
        let events = deltas.map(|delta| format!("data: {}\r\n\r\n", json!({"choices": [{"delta": delta}]})));
        Response::raw(200, &(events.concat() + "data: [DONE]\n\n"))
    });
    let project = Project::new(&server, 1, 1);
    project.run(ASK).exits(2).says("stream = true");
    project.configure(&server, "stream = true", "");
    assert_eq!(project.json(ASK)["results"][0]["usage"]["candidate"]["estimated"], 1);
    assert_eq!(project.column("answer"), ["肺炎"]);
}

#[test]
fn a_configured_proxy_is_used_and_one_in_the_environment_gets_no_plain_text() {
    let server = Server::start(Request::usual);
    let proxy = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    let mut command = project.command(ASK);
    command.env("HTTP_PROXY", &proxy.address).env("ALL_PROXY", &proxy.address);
    // An exception for loopback in the tester's own environment would hide the fault.
    command.env_remove("NO_PROXY").env_remove("no_proxy");
    Output::of(command.spawn().unwrap()).exits(0);
    assert_eq!(server.count(), 1);
    assert_eq!(proxy.count(), 0);

    project.configure(&server, &format!("proxy = '{}'", proxy.address), "");
    project.run(&ASK.replace("--out run", "--no-cache")).exits(0).says("through");
    assert_eq!(proxy.requests()[0].target, format!("{}/v1/chat/completions", server.address));
}

#[test]
fn a_private_ca_is_trusted_only_when_named() {
    let PrivateCa { authority_pem, certificate, key } = PrivateCa::generate();
    let private = rustls::pki_types::PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    let tls = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], private);
    let server = Server::start_with(Some(Arc::new(tls.unwrap()).into()), Request::usual);

    let project = Project::new(&server, 1, 1);
    project.run(ASK).exits(2).says("ca_file");
    project.write("ca.pem", authority_pem);
    project.configure(&server, "ca_file = 'ca.pem'", "");
    assert_eq!(project.json(ASK)["calls"]["sent"], 1);
}

#[test]
fn a_server_that_cuts_long_prompts_is_noticed() {
    let usage = json!({"prompt_tokens": 512, "completion_tokens": 2});
    let server = Server::start(move |_| {
        Response::raw(200, &json!({"choices": [{"message": {"content": "好"}}], "usage": usage}).to_string())
    });
    let project = Project::new(&server, 1, 1);
    project.edit("cases.json", "病情", &"病情".repeat(2000));
    project.run(ASK).exits(0).says("may be cutting long prompts");
}

#[test]
fn a_refusal_of_one_case_by_a_model_that_works_fails_only_that_case() {
    for refusal in [|| Response::raw(403, "blocked by the firewall"), || Response::error(400, "", "bad max_tokens")] {
        let server =
            Server::start(move |request| if request.text().contains("第1例") { refusal() } else { request.usual() });
        let project = Project::new(&server, 3, 1);
        project.configure(&server, "concurrency = 1", "");
        project.run(ASK).exits(3);
        assert_eq!(project.column("status"), ["scored", "call_failed", "scored"]);
    }
}
