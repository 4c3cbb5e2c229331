//! Which runs can go in batches, and which of their models do.

use serde_json::json;

use super::server::{Step, Trap};
use super::{BATCH, Lab, unreliable};
use crate::support::dify::{Conduct, Dify, error, query};
use crate::support::leaks::{leaked_in, leaks_under};
use crate::support::project::{Project, scores};
use crate::support::server::{Request, Response, Server};

fn only_chat(request: &Request) -> Response {
    if request.target.ends_with("/chat/completions") { request.usual() } else { Response::raw(404, "Not Found") }
}

#[test]
fn an_endpoint_without_the_api_is_refused_before_anything_is_spent_unless_it_is_to_be_called_live() {
    let lab = Lab::new(only_chat, 3, 2);
    lab.batches.provider().model = Box::new(Request::usual);
    let with_a_local_candidate = |lines: &str| {
        lab.configure("", "");
        let local = format!("[endpoints.local]\nbase_url = '{}/v1'\n{lines}\n", lab.live.address);
        lab.project.edit("clinjudge.toml", "[models.a]\nendpoint = 'lab'", &(local + "[models.a]\nendpoint = 'local'"));
    };
    with_a_local_candidate("");
    lab.project.run(BATCH).exits(2).says("[endpoints.local] has no Batch API").says("`batch = false`");
    with_a_local_candidate("provider = 'deepseek'");
    lab.project.run(&format!("{BATCH} --dry-run --lang zh")).exits(2).says("没有 clinjudge 已知的批量接口");
    assert_eq!(lab.live.count(), 1);
    assert!(!lab.project.path("run").exists());

    with_a_local_candidate("batch = false");
    let summary = lab.project.run(BATCH).exits(0).says("Called live and at the full price").json();
    assert_eq!(lab.live.count(), 1 + 6);
    assert_eq!(lab.batch_sizes(), [5]);
    assert_eq!(scores(&summary), scores(&lab.live_summary()));
}

#[test]
fn what_cannot_go_in_batches_is_refused_by_name() {
    let server = Server::start(|_| Response::raw(200, "<html>Welcome</html>"));
    let project = Project::new(&server, 1, 1);
    let through_workers = format!("--dry-run --queue {}", server.address.replace("http", "redis"));
    for (endpoint, flags, words) in [
        ("max_attempts = 1", "", "has no Batch API"),
        ("batch = false", "", "every endpoint of this run has `batch = false`"),
        ("batch_poll_s = 0", "", "batch_poll_s must be above 0"),
        ("batch_rate = 50", "", "batch_rate must be above 0 and at most 1"),
        ("", through_workers.as_str(), "leave out --queue"),
    ] {
        project.configure(&server, endpoint, "");
        project.run(&format!("{BATCH} {flags}")).exits(2).says(words);
    }
    assert_eq!(server.count(), 1);
}

#[test]
fn an_application_is_asked_each_turn_once_however_many_waves_its_verdicts_take() {
    let lab = Lab::new(Request::usual, 6, 3);
    lab.batches.provider().fates = unreliable;
    let dify = Dify::start(|request| match query(request) {
        question if question.contains("第2例问题3") => Conduct::TurnAway(error(400, "invalid_param", "too long")),
        _ => Conduct::Answer,
    });
    let command = format!("{} --max-unscored 1", BATCH.replace("--model a", "--model app"));
    dify.add_to(&lab.project, "");
    lab.project.run(&command).exits(2).says("has no Batch API");

    lab.configure("", "");
    dify.add_to(&lab.project, "batch = false");
    assert_eq!(lab.project.json(&command)["results"][0]["counts"]["scored"], 17);
    assert_eq!(dify.server.count(), 18);
    lab.assert_paid_once_for(17);
}

#[test]
fn results_are_masked_before_they_are_stored_or_sent_on() {
    let planted = ["常来顺", "13700001111", "320106197805041234"];
    let indiscreet = |request: &Request| match request.text() {
        _ if request.is_for_judge() => request.usual(),
        text if text.contains("拒答") => Response::error(400, "bad_request", "no record for 320106197805041234"),
        _ => request.say("请常来顺复诊，电话13700001111。"),
    };
    let lab = Lab::new(indiscreet, 0, 0);
    let case = |id: usize, description: &str| {
        let pairs = json!([{"question": "诊断？", "answer": "眩晕。"}, {"question": "治疗？", "answer": "休息。"}]);
        json!({"id": id, "姓名": "常来顺", "description": description, "QA_pairs": pairs})
    };
    lab.project.write("cases.json", json!([case(1, "常来顺头晕。"), case(2, "拒答")]).to_string());
    // No rule finds the name, so the start that takes the results in has to know it from the column.
    let command = format!("{BATCH} --identifier-column 姓名 --max-unscored 1");
    lab.kill_at(&command, Step::Poll, 0, Trap::HangBefore);
    assert_eq!(leaks_under(&lab.project.path("run"), &planted), [""; 0]);
    lab.project.run(&command).exits(0);

    assert!(lab.project.read("run/items.jsonl").contains("请[姓名1]复诊，电话[电话1]。"));
    for kept in ["run", ".clinjudge"] {
        assert_eq!(leaks_under(&lab.project.path(kept), &planted), [""; 0]);
    }
    let provider = lab.batches.provider();
    for request in provider.submitted().concat().iter().chain(&provider.live_calls) {
        assert!(leaked_in(request.body.to_string().as_bytes(), &planted).is_empty(), "{}", request.body);
    }
}
