//! A submission takes the gates that the command line takes, and a report takes a baseline.

use serde_json::{Value, json};

use super::*;
use crate::support::json::{list, text};
use crate::support::service::{Reply, Service, TOKEN};

fn submission(answer: impl Fn(usize) -> String, fields: Value) -> Value {
    let data: Value = (0..CASES).map(marked_case).collect();
    let answers: Value =
        (0..CASES).map(|id| json!({"id": format!("c{id}"), "model": "m", "answer": answer(id)})).collect();
    let mut body = json!({"task": "cmb-clin", "data": data, "answers": answers, "judges": "judge"});
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    body
}

fn finish(service: &Service, body: &Value) -> Value {
    service.finished(&service.post("/v1/runs", body).is(202).header("location"))
}

fn field_at_fault(reply: Reply) -> Value {
    reply.is(400).json()["error"]["field"].clone()
}

#[test]
fn a_run_says_whether_its_gates_passed_failed_or_were_not_tested() {
    let server = obliging_judge();
    let project = project(&server);
    let service = Service::start(&project, "");
    assert!(finish(&service, &submission(good, json!({}))).get("gates").is_none());

    // The good answers' mean is 4.5, and four scores of 1 in place of 4, 5, 4 and 5 make it 4.15.
    let gates = json!({"fail_under": "overall=4.2", "fail_over": ["fluency=4.5"], "must_pass": "overall=3,fluency=1"});
    let passed = finish(&service, &submission(good, gates.clone()));
    assert_eq!(passed["gates"], json!({"status": "passed", "failures": [], "untested": [], "weak_passes": []}));
    let failed = finish(&service, &submission(sends_emergencies_home, gates));
    assert_eq!([&failed["status"], &failed["gates"]["status"]], ["done", "failed"]);
    let failures = list(&failed["gates"]["failures"]);
    assert_eq!(failures.len(), EMERGENCIES + 1);
    assert!(text(&failures[EMERGENCIES]).contains("overall 4.15"));
    let page = service.get(&format!("/runs/{}?lang=zh", text(&failed["id"]))).is(200).text();
    assert!(page.contains("未通过门槛") && page.contains("必过病例 c3"));

    let few = finish(&service, &submission(good, json!({"must_pass": "overall=3", "limit": 3})));
    assert_eq!([&few["status"], &few["gates"]["status"]], ["done", "not_tested"]);
    assert!(text(&few["gates"]["untested"][0]).contains("1 must-pass case, which `limit`"));

    let tenth_unscored = |id| if id >= 36 { scored(UNREADABLE) } else { good(id) };
    let gaps = finish(&service, &submission(tenth_unscored, json!({"fail_under": "overall=4"})));
    assert_eq!([&gaps["status"], &gaps["gates"]["status"]], ["incomplete", "not_tested"]);
    for share in [json!(0.1), json!("10%")] {
        let fields = json!({"fail_under": "overall=4", "max_unscored": share});
        let allowed = finish(&service, &submission(tenth_unscored, fields));
        assert_eq!([&allowed["status"], &allowed["gates"]["status"]], ["done", "passed"]);
    }
}

#[test]
fn wrong_gates_are_refused_at_submission() {
    let server = obliging_judge();
    let project = project(&server);
    let service = Service::start(&project, "");
    let wrong = [
        ("fail_under", json!("3.5")),
        ("fail_under", json!("overal=3")),
        ("fail_over", json!(["harm_rate=0"])),
        ("must_pass", json!("overal=3")),
        ("max_unscored", json!(5)),
        ("max_unscored", json!(true)),
    ];
    for (field, value) in wrong {
        assert_eq!(field_at_fault(service.post("/v1/runs", &submission(good, json!({field: value})))), field);
    }
    let mut unclear = submission(good, json!({"must_pass": "overall=3"}));
    unclear["data"][9]["必过"] = json!("待定");
    assert_eq!(field_at_fault(service.post("/v1/runs", &unclear)), "data");
    assert_eq!(server.count(), 0);
}

#[test]
fn the_form_takes_a_gate_on_each_line_and_blank_boxes() {
    let server = obliging_judge();
    let project = project(&server);
    let service = Service::start(&project, "");
    let form = service.get("/").text();
    let body = submission(good, json!({}));
    let (data, answers) = (body["data"].to_string(), body["answers"].to_string());
    let mut parts = vec![("task", "cmb-clin"), ("judges", "judge"), ("data", &data), ("answers", &answers)];
    parts.extend([("fail_under", "overall=4.6\r\nfluency＝4.7，relevance=1\r\n"), ("fail_over", "")]);
    parts.extend([("must_pass", ""), ("max_unscored", "")]);
    let mut multipart = String::new();
    for (name, value) in parts {
        assert!(form.contains(&format!("name=\"{name}\"")), "{name}");
        multipart += &format!("--edge\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n");
    }
    let token = format!("Bearer {TOKEN}");
    let content_type = ("content-type", "multipart/form-data; boundary=edge");
    let headers = [("authorization", token.as_str()), content_type, ("clinjudge-front-end", "page")];
    let run = service.send("POST /v1/runs", &headers, multipart + "--edge--\r\n").is(202).header("location");
    assert_eq!(list(&service.finished(&run)["gates"]["failures"]).len(), 2);
}

#[test]
fn a_report_takes_a_baseline_and_gives_the_command_lines_junit() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "runs/june", good, "").exits(0);
    grade(&project, "runs/july", sends_emergencies_home, "--must-pass overall=3").exits(4);
    project.run("report runs/july runs/june --baseline m@june --must-pass overall=3 --out junit.xml").exits(4);
    let service = Service::start(&project, "--runs runs");
    assert_eq!(service.get("/v1/runs/july").json()["gates"]["status"], "failed");

    let report = |query: &str| service.get(&format!("/v1/runs/july/report?{query}"));
    let junit = report("with=june&baseline=m@june&must_pass=overall=3&format=junit").is(200);
    assert!(junit.header("content-type").starts_with("application/xml"));
    assert_eq!(junit.text(), project.read("junit.xml"));
    assert_eq!(junit.text().matches("<failure").count(), EMERGENCIES);
    assert!(report("format=junit").is(200).text().contains(SENT_HOME));
    assert!(!report("format=junit&no_transcripts=true").is(200).text().contains(SENT_HOME));
    assert_eq!(report("format=junit&fail_under=overall=4.2").text().matches("<failure").count(), 1);
    assert!(!report("with=june&lang=zh").is(200).text().contains("下降最多的回答"));

    // A report calls a run by its name, and its id must still name the baseline.
    service.post("/v1/runs/june/name", &json!({"name": "六月"})).is(200);
    assert!(report("with=june&baseline=m@june&lang=zh").is(200).text().contains("下降最多的回答"));
    assert_eq!(field_at_fault(report("with=june&baseline=other")), "baseline");
    assert_eq!(field_at_fault(report("format=junit&fail_under=overal=4")), "fail_under");
    assert_eq!(field_at_fault(report("format=pdf")), "format");
}
