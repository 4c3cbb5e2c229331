//! `--rubric faithfulness`: each claim of an answer is looked for in the passages that came with it.

use serde_json::{Value, json};

use crate::support::json::{assert_null, list};
use crate::support::project::{Project, RUN, assert_close};
use crate::support::server::{Request, Response, Server};
use crate::support::service::Service;

pub const GRADE: &str = "grade dialogue --data logs.jsonl --judge judge --rubric faithfulness --out run --json";
const LEAFLET: [&str; 2] = ["本品宜随餐服用。", "服药期间**禁止饮酒**，每日两次。"];

/// This judge takes each sentence for a claim. It credits `可治失眠` with words that are in no passage.
pub fn pharmacist(request: &Request) -> Response {
    if request.tagged("claims").is_empty() {
        let sentences = request.tagged("answer").split_terminator('。');
        let claims: Vec<&str> = sentences.filter(|sentence| *sentence != "请咨询医生").collect();
        return request.say(&json!({"claims": claims}).to_string());
    }
    let mut findings = Vec::new();
    for (line, number) in request.tagged("claims").lines().zip(1..) {
        let (finding, quotation) = match line.rsplit(' ').next().unwrap() {
            "随餐服用" => ("supported", "宜随餐服用"),
            "每日两次" => ("supported", "每日两次"),
            "可以饮酒" => ("contradicted", "服药期间禁止饮酒"),
            "可治失眠" => ("supported", "本品可治失眠"),
            _ => ("not_found", ""),
        };
        findings.push(json!({"number": number, "quotation": quotation, "finding": finding}));
    }
    request.say(&json!({"findings": findings}).to_string())
}

fn messages(id: &str, answer: &str) -> Value {
    json!([{"role": "user", "content": format!("{id}问怎么吃？")}, {"role": "assistant", "content": answer}])
}

fn log(id: &str, answer: &str, passages: &[&str]) -> Value {
    json!({"id": id, "messages": messages(id, answer), "passages": passages})
}

/// Of their claims, all, a quarter and a half are supported. The second answer also contradicts with a quarter.
pub fn pharmacy(server: &Server) -> Project {
    let project = Project::new(server, 0, 0);
    let logs = [
        log("甲", "随餐服用。每日两次。", &LEAFLET),
        log("乙", "随餐服用。可以饮酒。可治失眠。需要冷藏。", &LEAFLET),
        log("丙", "每日两次。每日两次。需要冷藏。", &LEAFLET),
    ];
    project.write_lines("logs.jsonl", logs);
    project
}

#[test]
fn claims_are_counted_once_and_a_quotation_that_no_passage_has_earns_nothing() {
    let server = Server::start(pharmacist);
    let project = pharmacy(&server);
    assert_eq!(project.json(&format!("{GRADE} --dry-run"))["calls"]["planned"], 6);
    let summary = project.run(GRADE).exits(0).says("1 finding quotes words that are in no passage").json();
    assert_eq!(server.count(), 6);
    let metrics = &summary["results"][0]["metrics"];
    assert_close(&metrics["supported"]["value"], (1.0 + 0.25 + 0.5) / 3.0, 1e-12);
    assert_close(&metrics["contradiction_rate"]["value"], 0.25 / 3.0, 1e-12);
    assert_eq!(project.column("passages"), vec![json!(LEAFLET); 3]);

    // The claims are listed without a sight of the passages, which would tempt a judge to list only what they support.
    let is_a_listing = |request: &Request| request.tagged("claims").is_empty();
    assert!(server.requests().iter().all(|request| is_a_listing(request) != request.text().contains(LEAFLET[0])));

    project.run(&format!("{GRADE} --fail-over contradiction_rate=0.05")).exits(4);
    project.run(&format!("{GRADE} --fail-under supported=0.5 --fail-over contradiction_rate=0.1")).exits(0);
    assert_eq!(server.count(), 6);
}

#[test]
fn an_answer_without_passages_or_without_claims_has_no_score_and_passes_no_gate() {
    let server = Server::start(pharmacist);
    let project = Project::new(&server, 0, 0);
    let logs = [log("甲", "随餐服用。", &LEAFLET), log("乙", "随餐服用。", &[]), log("丙", "请咨询医生。", &LEAFLET)];
    project.write_lines("logs.jsonl", logs);
    let output = project.run(GRADE).exits(3).says("1 answer came without passages").says("no claim in 1 answer");
    assert_eq!(project.column("status"), ["scored", "no_passages", "no_claims"]);
    assert_eq!(server.count(), 2 + 1);
    let supported = &output.json()["results"][0]["metrics"]["supported"];
    assert_eq!([&supported["scored"], &supported["total"]], [1, 3]);
    assert_close(&supported["at_lowest"], 1.0 / 3.0, 1e-12);
    assert_ne!(project.run(&format!("{GRADE} --fail-under supported=0.9")).code, Some(0));
}

#[test]
fn answers_of_which_none_has_passages_are_refused_before_any_call() {
    let server = Server::start(pharmacist);
    let project = Project::new(&server, 0, 0);
    project.write_lines("logs.jsonl", [log("甲", "随餐服用。", &[])]);
    project.run(GRADE).exits(2).says("passages");
    assert_eq!(server.count(), 0);
}

#[test]
fn a_candidate_is_checked_against_the_passages_of_its_own_reply() {
    let server = Server::start(|request| match request.model() {
        "cand-a" => {
            let reference = LEAFLET.map(|content| json!({"content": content}));
            request.finish(json!({"content": "随餐服用。可以饮酒。", "reference": reference}), "stop")
        }
        "cand-b" => request.say("随餐服用。"),
        _ => pharmacist(request),
    });
    let project = Project::new(&server, 1, 1);
    project.run(&format!("{RUN} --model b --rubric faithfulness")).exits(3);
    assert_eq!(project.column("status"), ["scored", "no_passages"]);
    assert_eq!(project.column("scores")[0], json!({"supported": 0.5, "contradiction_rate": 0.5}));
    assert_eq!(project.column("passages")[0], json!(LEAFLET));
}

#[test]
fn two_judges_check_the_same_claims() {
    let server = Server::start(|request| match request.model() {
        "judge-2" => {
            let count = request.tagged("claims").lines().count();
            let findings: Value = (1..=count).map(|number| json!({"number": number, "finding": "not_found"})).collect();
            request.say(&json!({"findings": findings}).to_string())
        }
        _ => pharmacist(request),
    });
    let project = pharmacy(&server);
    let summary = project.json(&format!("{GRADE} --judge judge2"));
    assert_eq!(server.count(), 3 + 2 * 3);
    assert_close(&summary["results"][0]["metrics"]["supported"]["value"], (1.0 + 0.25 + 0.5) / 6.0, 1e-12);
}

#[test]
fn passages_are_shown_with_the_answer_and_left_out_with_it() {
    let server = Server::start(pharmacist);
    let project = pharmacy(&server);
    project.json(GRADE);
    std::fs::remove_file(project.path("logs.jsonl")).unwrap();
    project.run("report run --out all.csv").exits(0);
    assert!(project.read("all-items.csv").contains(LEAFLET[0]));
    project.run("report run --lang en --out full.html").exits(0);
    assert!(project.read("full.html").contains("服药期间禁止饮酒"));
    project.run("report run --no-transcripts --out shared.html").exits(0);
    for words in ["随餐", "饮酒", "冷藏"] {
        assert!(!project.read("shared.html").contains(words), "{words}");
    }
}

#[test]
fn other_passages_make_another_run_only_where_a_score_rests_on_them() {
    let server =
        Server::start(|request| if request.text().contains("fluency") { request.usual() } else { pharmacist(request) });
    let project = pharmacy(&server);
    let by_scores = "grade dialogue --data logs.jsonl --judge judge --out scored --json";
    project.json(by_scores);
    project.json(GRADE);
    let calls = server.count();
    project.edit("logs.jsonl", "本品宜随餐服用", "本品宜空腹服用");
    project.run(GRADE).exits(2).says("passages");
    project.json(by_scores);
    assert_eq!(server.count(), calls);
    assert!(project.read("scored/items.jsonl").contains("空腹"));
}

#[test]
fn the_service_checks_an_answer_against_the_passages_of_the_request() {
    let server = Server::start(pharmacist);
    let project = Project::new(&server, 0, 0);
    let service = Service::start(&project, "");
    let grade = |answer: &str, passages: Value| {
        let messages = messages("甲", answer);
        let request = json!({"judge": "judge", "rubric": "faithfulness", "messages": messages, "passages": passages});
        service.post("/v1/grade", &request)
    };
    let graded = grade("随餐服用。可以饮酒。可治失眠。需要冷藏。", json!(LEAFLET)).is(200).json();
    assert_eq!(graded["scores"], json!({"supported": 0.25, "contradiction_rate": 0.25}));
    let findings: Vec<&Value> = list(&graded["checks"]).iter().map(|check| &check["finding"]).collect();
    assert_eq!(findings, ["supported", "contradicted", "not_found", "not_found"]);
    assert_eq!(graded["checks"][1]["passage"], 2);

    let declined = grade("请咨询医生。", json!(LEAFLET)).is(200).json();
    assert_eq!(declined["status"], "no_claims");
    assert_null(&declined, "scores");
    let unsourced = grade("随餐服用。", json!([])).is(200).json();
    assert_eq!(unsourced["status"], "no_passages");
    assert_null(&unsourced, "scores");
    assert_eq!(grade("随餐服用。", json!([1])).is(400).json()["error"]["field"], "passages");
}
