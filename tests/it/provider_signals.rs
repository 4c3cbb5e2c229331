//! What each provider's own codes lead to. The codes and statuses are those of their documentation and of bug reports.

use serde_json::{Value, json};

use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Response, Server};

const ASK: &str = "run cmb-clin --data cases.json --model a --judge lexical --out run --json";

fn error(code: &str, message: &str) -> Value {
    json!({"error": {"code": code, "message": message}})
}

fn always(status: u16, body: Value) -> Server {
    Server::start(move |_| Response::raw(status, &body.to_string()))
}

#[test]
fn a_wrong_model_name_stops_the_run_at_once_and_names_the_role() {
    let refusals = [
        (400, "invalid_request_error", "The supported API model names are one, two, but you passed three"),
        (404, "ModelNotOpen", "Your account has not activated it"),
        (401, "invalid_model", "No access"),
        (503, "", "当前分组 default 下对于模型 x 无可用渠道"),
    ];
    for (status, code, message) in refusals {
        let server = always(status, error(code, message));
        let output = Project::new(&server, 200, 1).run(ASK).exits(2);
        output.says("the candidate a at").says(message).says("Check `model = \"cand-a\"`");
        assert!(server.count() <= 16, "{}", server.count());

        let server = Server::start(move |request| {
            if request.is_for_judge() { Response::error(status, code, message) } else { request.usual() }
        });
        Project::new(&server, 200, 1).run(RUN).exits(3).says("the judge judge at").says(message);
        assert_eq!(server.requests().iter().filter(|request| request.is_for_judge()).count(), 1);
    }
}

#[test]
fn a_gateway_that_loses_a_model_for_a_moment_is_asked_again() {
    let server =
        Server::start(
            |request| {
                if request.number == 1 { Response::error(503, "", "无可用渠道") } else { request.usual() }
            },
        );
    let project = Project::new(&server, 3, 1);
    project.configure(&server, "concurrency = 1", "");
    assert_eq!(project.json(ASK)["calls"]["retries"], 1);
}

#[test]
fn no_credit_is_not_blamed_on_the_key() {
    let refusals = [
        (422, json!({"error": {"type": "budget_exceeded", "code": "422", "message": "Spent"}})),
        (429, json!({"error": {"type": "budget_exceeded", "code": "429", "message": "Spent"}})),
        (403, error("AccountOverdueError", "Spent")),
        (403, error("account_overdue", "Spent")),
        (403, json!({"code": 30001, "message": "Spent", "data": null})),
        (403, error("AllocationQuota.FreeTierOnly", "Spent")),
    ];
    for (status, body) in refusals {
        let server = always(status, body);
        Project::new(&server, 200, 1).run(ASK).exits(3).says(&format!("HTTP {status}: Spent")).says("out of credit");
        assert!(server.count() <= 16, "{}", server.count());
    }
}

#[test]
fn a_filter_or_a_length_fails_its_item_under_that_name() {
    let refusals = [
        ("SensitiveContentDetected", "No", "filtered"),
        ("InputTextSensitiveContentDetected", "No", "filtered"),
        ("OutputTextSensitiveContentDetected.PolicyViolation", "No", "filtered"),
        ("InvalidParameter", "Total tokens of image and text exceed max message tokens", "too_long"),
        ("tokens_too_long", "No", "too_long"),
        ("characters_too_long", "No", "too_long"),
        ("", "Could not finish the message because max_tokens or model output limit was reached", "truncated"),
    ];
    let server = Server::start(move |request| {
        let (code, message, _) = refusals[(0..refusals.len()).find(|case| is_about(request, *case)).unwrap()];
        Response::error(400, code, message)
    });
    let project = Project::new(&server, refusals.len(), 1);
    project.run(ASK).exits(3);
    assert_eq!(project.column("status"), refusals.map(|(_, _, status)| status));
    assert_eq!(server.count(), refusals.len());
}

fn is_about(request: &Request, case: usize) -> bool {
    request.text().contains(&format!("第{case}例"))
}

#[test]
fn a_reply_that_a_filter_has_ended_is_no_answer() {
    let reasons = ["refusal", "RECITATION", "BLOCKLIST", "SPII"];
    let server = Server::start(move |request| {
        let reason = reasons[(0..reasons.len()).find(|case| is_about(request, *case)).unwrap()];
        request.finish(json!({"content": "半句"}), reason)
    });
    let project = Project::new(&server, reasons.len(), 1);
    project.run(ASK).exits(3);
    assert_eq!(project.column("status"), ["filtered"; 4]);
}

#[test]
fn a_max_tokens_that_fills_the_context_is_named() {
    let message = "'max_tokens' or 'max_completion_tokens' is too large: 8192. This model's maximum context length is \
                   4096 tokens and your request has 30 input tokens";
    let server = always(400, json!({"object": "error", "code": 400, "message": message}));
    Project::new(&server, 200, 1).run(ASK).exits(2).says("Lower max_tokens").says("[models.a]");
    assert!(server.count() <= 16, "{}", server.count());
}

#[test]
fn a_judge_that_refuses_logprobs_is_asked_without_them_unless_the_config_wants_them() {
    for (status, message) in [(400, "Logprobs is not enabled for this model"), (403, "You may not request logprobs")] {
        let server = Server::start(move |request| match request.body.get("logprobs") {
            Some(_) => Response::error(status, "", message),
            None => request.usual(),
        });
        let project = Project::new(&server, 20, 1);
        project.run(&format!("{RUN} --by-probability")).exits(0).says("20 verdicts came without probabilities");
        assert_eq!(server.count(), 20 + 20 + 1);

        project.configure(&server, "", "extra = { logprobs = true }");
        project.run(&ASK.replace("out run", "out other")).exits(2).says(message).says("[models.a]");
    }
}

#[test]
fn doctor_passes_a_model_that_thinks_until_its_few_tokens_are_gone() {
    let server = always(400, error("", "Could not finish because max_tokens or model output limit was reached."));
    let project = Project::new(&server, 1, 1);
    project.configure(&server, "", "max_completion_tokens = 8192");
    assert_eq!(project.json("doctor --json")["checks"][0]["ok"], true);
}

#[test]
fn doctor_lists_the_servers_names_for_a_model_that_it_refuses() {
    for refusal in ["Model Not Exist", "此模型已下架"] {
        let server = Server::start(move |request| match request.target.as_str() {
            "/v1/models" => Response::raw(200, r#"{"data": [{"id": "new-small"}, {"id": "new-large"}]}"#),
            _ => Response::error(400, "", refusal),
        });
        Project::new(&server, 1, 1).run("doctor").exits(2).says(refusal).says("the server lists new-small, new-large");
    }
}
