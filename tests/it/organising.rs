//! What an organiser does with runs: previewing, naming, giving more budget, retrying, archiving, and logging in.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use regex::Regex;
use serde_json::{Value, json};

use crate::serving::{FROM_A_PAGE, assert_shows, error_message, send_with, submission};
use crate::support::json::{list, number, text};
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Response, Server};
use crate::support::service::{Reply, Service, TOKEN};

const PRICED: &str = "price_input = 1000\nprice_output = 1000\nmax_tokens = 200";
const FROM_A_BROWSER: (&str, &str) = ("accept", "text/html");

fn with(mut request: Value, fields: Value) -> Value {
    request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    request
}

/// Returns the run's path in the API, once it has ended.
fn carried_out(service: &Service, request: &Value) -> String {
    let run = service.post("/v1/runs", request).is(202).header("location");
    service.finished(&run);
    run
}

/// The run's page without its style and script.
fn page_of(service: &Service, run: &str, language: &str) -> String {
    let page = service.get(&format!("{}?lang={language}", run.trim_start_matches("/v1"))).is(200).text();
    page[page.find("<main").unwrap()..page.find("</main>").unwrap()].to_owned()
}

#[test]
fn a_preview_tells_what_was_read_and_what_the_run_takes_and_keeps_nothing() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 0, 0);
    project.configure(&server, "", PRICED);
    let service = Service::start(&project, "");
    let table = "编号,问题,参考答案,备注\n7,发热？,退热。,甲\n7,然后？,复诊。,乙\n8,咳嗽？,,丙\n";
    let request = json!({"task": "cmb-clin", "data": table, "models": ["a", "b"], "judges": "judge", "budget": 0.01});

    let preview = service.post("/v1/preview", &request).is(200).json();
    // Two models answer three turns, and each answer is judged.
    assert_eq!(json!([preview["cases"], preview["items"], preview["forecast"]["calls"]["planned"]]), json!([2, 6, 12]));
    assert!(list(&preview["files"][0]["columns"]).contains(&json!({"name": "reference", "source": "参考答案"})));
    assert_eq!(preview["files"][0]["unused"], json!(["备注"]));
    assert_eq!(
        preview["first_cases"][0]["turns"][1],
        json!({"question": "然后？", "reference": "复诊。", "answers": []})
    );
    assert!(text(&preview["addresses"]["judge"]).starts_with(&server.address));
    let warnings = preview["warnings"].to_string();
    assert!(warnings.contains("1 turn of 3 has no reference") && warnings.contains("`budget` is less"), "{warnings}");
    assert_eq!(server.count(), 0);
    assert_eq!(service.get("/v1/runs").json()["runs"], json!([]));
    assert!(std::fs::read_dir(project.path("runs/.incoming")).unwrap().all(|entry| entry.unwrap().path().is_file()));

    let request = with(request, json!({"budget": null}));
    carried_out(&service, &request);
    assert_eq!(server.count(), 12);
    let again = service.post("/v1/preview", &request).is(200).json();
    assert_eq!(again["forecast"]["calls"], json!({"planned": 0, "cached": 12, "sent": 0}));
}

#[test]
fn a_preview_shows_uploaded_answers_and_refuses_what_a_submission_would_be_refused_for() {
    let project = Project::new(&Server::start(Request::usual), 0, 0);
    let service = Service::start(&project, "");
    let exam = "id,question,A,B,answer\n1,<b>首选？,甲,乙,B\n2,次选？,丙,丁,A\n";
    let request = json!({"task": "exam", "data": exam, "answers": "id,model,response\n1,m,选B\n"});
    let preview = service.post("/v1/preview", &request).is(200).json();
    assert_eq!(preview["first_cases"][0]["options"], json!(["A. 甲", "B. 乙"]));
    assert_eq!(preview["first_cases"][1]["turns"][0]["answers"], json!([{"model": "m", "text": null}]));
    let piece = send_with(&service, "POST /preview?lang=zh", &[FROM_A_PAGE], request.to_string()).is(200);
    for words in ["&lt;b&gt;首选？", "response → ", "（没有回答）", "不会调用任何模型"] {
        assert_shows(&piece, words);
    }

    for (fields, field, words) in [
        (json!({"task": "cmb-clin", "judges": "judge"}), "task", "Choose “exam” as “Task”"),
        (json!({"answers": ""}), "answers", "is empty"),
        (json!({"name": "长".repeat(101)}), "name", "“Name” is longer than 100"),
    ] {
        for route in ["POST /v1/preview", "POST /v1/runs"] {
            let reply = send_with(&service, route, &[FROM_A_PAGE], with(request.clone(), fields.clone()).to_string());
            assert!(error_message(&reply).contains(words), "{}", reply.text());
            assert_eq!(reply.is(400).json()["error"]["field"], field);
        }
    }
}

#[test]
fn a_run_that_its_budget_stopped_is_given_more_and_pays_for_no_call_twice() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 10, 1);
    project.configure(&server, "", PRICED);
    let service = Service::start(&project, "--no-cache");
    let request = with(submission(&project), json!({"budget": 3, "idempotency_key": "k"}));
    let run = carried_out(&service, &request);
    assert!((1..20).contains(&server.count()), "{}", server.count());
    let page = page_of(&service, &run, "zh");
    assert!(page.contains("追加预算并继续") && page.contains("too-early") && !page.contains("/resume"), "{page}");

    let raise = |budget: Value| service.post(&format!("{run}/budget"), &json!({"budget": budget}));
    assert_shows(&raise(json!(3)).is(400), "more than the present 3");
    assert_eq!(raise(json!("五")).is(400).json()["error"]["field"], "budget");
    assert_eq!(number(&raise(json!(100)).is(200).json()["budget"]), 100.0);
    assert_eq!(service.finished(&run)["status"], "done");
    assert_eq!(server.count(), 20);
    assert_eq!(service.post("/v1/runs", &request).is(202).header("location"), run);

    let without_a_budget = carried_out(&service, &with(submission(&project), json!({"limit": 1})));
    service.post(&format!("{without_a_budget}/budget"), &json!({"budget": 5})).is(409);
}

#[test]
fn a_run_whose_calls_failed_within_its_budget_is_offered_no_more_money() {
    let server = Server::start(|request| {
        let fails = !request.is_for_judge() && request.text().contains("第1例");
        if fails { Response::raw(200, "") } else { request.usual() }
    });
    let project = Project::new(&server, 6, 2);
    project.configure(&server, "max_attempts = 1", PRICED);
    project.write("clinjudge.toml", format!("currency = 'CNY'\n{}", project.read("clinjudge.toml")));
    let service = Service::start(&project, "");
    let run = carried_out(&service, &with(submission(&project), json!({"budget": 500})));
    assert_eq!(service.get(&run).json()["status"], "incomplete");
    let page = page_of(&service, &run, "zh");
    assert!(page.contains("/resume") && page.contains("500.00 CNY"), "{page}");
    assert!(!page.contains("/budget") && !page.contains("too-early"), "{page}");
}

#[test]
fn a_run_that_is_done_shows_its_failed_call_in_the_pages_language_and_can_retry_it() {
    static IS_MENDED: AtomicBool = AtomicBool::new(false);
    let server = Server::start(|request| {
        let fails = !request.is_for_judge() && request.text().contains("第23例") && !IS_MENDED.load(SeqCst);
        if fails { Response::raw(200, "") } else { request.usual() }
    });
    let project = Project::new(&server, 24, 1);
    project.configure(&server, "max_attempts = 1", "");
    let service = Service::start(&project, "");
    let run = carried_out(&service, &submission(&project));
    assert_eq!(service.get(&run).json()["status"], "done");
    for (language, cause) in [("en", "the reply is blank"), ("zh", "返回的内容为空")] {
        let page = page_of(&service, &run, language);
        assert_eq!(page.matches(cause).count(), 1, "{page}");
        assert!(page.contains("/resume"));
    }

    IS_MENDED.store(true, SeqCst);
    let calls_before = server.count();
    service.post(&format!("{run}/resume"), &json!({})).is(200);
    service.finished(&run);
    assert_eq!(server.count(), calls_before + 2);
    let page = page_of(&service, &run, "en");
    assert!(!page.contains("Failed calls") && !page.contains("/resume"), "{page}");
}

#[test]
fn a_cancelled_run_says_that_it_is_stopping_and_cannot_be_archived_yet() {
    let server = Server::start(|_| Response::Stall);
    let project = Project::new(&server, 1, 1);
    let service = Service::start(&project, "");
    let run = service.post("/v1/runs", &submission(&project)).is(202).header("location");
    server.wait_for(1);
    assert_eq!(service.get(&run).json()["stopping"], false);
    let cancelled = service.post(&format!("{run}/cancel"), &json!({})).is(200).json();
    assert_eq!(json!([cancelled["status"], cancelled["stopping"]]), json!(["running", true]));
    assert!(page_of(&service, &run, "zh").contains("正在停止"));
    service.post(&format!("{run}/archive"), &json!({})).is(409);
}

#[test]
fn names_and_the_archive_outlast_a_restart_for_runs_of_the_command_line_too() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    project.json(&RUN.replace("--out run", "--out runs/r"));
    let service = Service::start(&project, "");
    let submitted = carried_out(&service, &with(submission(&project), json!({"name": " 六月 <初测> "})));
    service.post("/v1/runs/r/name", &json!({"name": "2026"})).is(200);
    service.post("/v1/runs/r/archive", &json!({})).is(200);
    drop(service);

    let service = Service::start(&project, "");
    let told = |run: &str| {
        let run = service.get(run).json();
        json!([run["name"], run["files"], run["judges"], run["archived"]])
    };
    assert_eq!(told(&submitted), json!(["六月 <初测>", ["data"], ["judge"], false]));
    assert_eq!(told("/v1/runs/r"), json!(["2026", ["cases.json"], ["judge"], true]));
    let list = page_of(&service, "/", "en");
    let (in_sight, archived) = list.split_once("Archived runs (1)").unwrap();
    assert!(
        in_sight.contains("六月 &lt;初测&gt;") && !in_sight.contains("/runs/r\"") && archived.contains("/runs/r\"")
    );

    service.post("/v1/runs/r/restore", &json!({})).is(200);
    assert!(!page_of(&service, "/", "en").contains("Archived runs"));
    project.json(&RUN.replace("--out run", "--out runs/r"));
}

#[test]
fn no_page_names_a_flag_even_for_a_run_of_the_command_line() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    project.configure(&server, "", PRICED);
    project.json(RUN);
    project.json(&RUN.replace("--out run", "--out runs/cached"));
    project.run(&RUN.replace("--out run", "--out runs/stopped --no-cache --budget 0.001")).exits(3).says("--budget");
    let service = Service::start(&project, "");
    let flag = Regex::new("--[a-z]").unwrap();
    for (run, label) in [("/runs/cached", "“模型版本”"), ("/runs/stopped", "“预算”")] {
        assert!(page_of(&service, run, "zh").contains(label));
        for language in ["en", "zh"] {
            let page = page_of(&service, run, language);
            assert!(!flag.is_match(&page), "{page}");
        }
    }
}

#[test]
fn only_a_report_that_stays_on_the_server_links_back() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    project.json(&RUN.replace("--out run", "--out runs/六月#1"));
    let service = Service::start(&project, "");
    let run = "/runs/%E5%85%AD%E6%9C%88%231";
    let links_back = |query: &str, headers: &[(&str, &str)]| {
        let report = send_with(&service, &format!("GET /v1{run}/report?lang=en{query}"), headers, "").is(200);
        report.text().contains(&format!("href=\"{run}?lang=en\""))
    };
    assert!(links_back("", &[FROM_A_BROWSER]));
    assert!(!links_back("&no_transcripts=true", &[FROM_A_BROWSER]));
    assert!(!links_back("", &[]));
    assert_shows(&service.get(&format!("/v1{run}/report?lang=en")), "rest on only 1 case;");
}

fn log_in(service: &Service, address: &str) -> Reply {
    service.send(&format!("POST {address}"), &[], format!("token={TOKEN}")).is(303)
}

#[test]
fn logging_out_ends_that_login_alone_and_for_good() {
    let project = Project::empty();
    let service = Service::start(&project, "");
    let new_cookie = || log_in(&service, "/login").header("set-cookie").split(';').next().unwrap().to_owned();
    let [ended, kept] = [new_cookie(), new_cookie()];
    let statuses =
        |service: &Service| [&ended, &kept].map(|cookie| service.send("GET /", &[("cookie", cookie)], "").status);
    assert_eq!(statuses(&service), [200, 200]);
    service.send("POST /logout", &[("cookie", &ended)], "").is(303);
    assert_eq!(statuses(&service), [401, 200]);
    assert!(!project.read("runs/.logins.json").contains(kept.split_once('=').unwrap().1));
    drop(service);

    assert_eq!(statuses(&Service::start(&project, "")), [401, 200]);
    assert_eq!(statuses(&Service::start_with(&project, "", "another-long-secret")), [401, 401]);
}

#[test]
fn logging_in_returns_to_the_page_asked_for_and_only_to_one_of_this_site() {
    let project = Project::empty();
    let service = Service::start(&project, "");
    let action = Regex::new(r#"method="post" action="([^"]+)""#).unwrap();
    let form_address = |page: Reply| action.captures(&page.is(401).text()).unwrap()[1].to_owned();
    for asked_for in ["/?lang=zh", "/runs/%E5%85%AD/studies/2", "/v1/runs/r/report?lang=zh&no_transcripts=true"] {
        let first = form_address(service.send(&format!("GET {asked_for}"), &[FROM_A_BROWSER], ""));
        let after_a_slip = form_address(service.send(&format!("POST {first}"), &[FROM_A_BROWSER], "token=wrong"));
        assert_eq!(log_in(&service, &after_a_slip).header("location"), asked_for);
    }
    for next in ["//other.example", "https://other.example", "/%5Cother.example", "/%09/other.example", "/logout", ""] {
        assert_eq!(log_in(&service, &format!("/login?next={next}")).header("location"), "/", "{next}");
    }
}

/// Model `b` never answers, and `c` fails on the last case until the script writes the file `mended`.
fn play_in_a_browser(play: &str) {
    let project = Project::empty();
    let mended = project.path("mended");
    let server = Server::start(move |request| match request.model() {
        "cand-b" => Response::Stall,
        "cand-c" if request.text().contains("第23例") && !mended.exists() => Response::raw(200, ""),
        _ => request.usual(),
    });
    project.configure(&server, "max_attempts = 1", PRICED);
    project.python("tests/browser/organiser.py", &format!("{} {play}", env!("CARGO_BIN_EXE_clinjudge")));
}

#[test]
#[ignore = "needs Chromium"]
fn an_organiser_works_in_chinese_on_a_phone() {
    play_in_a_browser("phone");
}

#[test]
#[ignore = "needs Chromium"]
fn an_organiser_works_in_english_by_keyboard() {
    play_in_a_browser("keyboard");
}

#[test]
#[ignore = "needs Chromium"]
fn several_tabs_follow_several_runs() {
    play_in_a_browser("tabs");
}
