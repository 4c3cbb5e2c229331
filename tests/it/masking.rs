//! Masked runs: no planted identifier reaches a judge, a file or the screen. The cases are model-written.

mod columns;
mod notes;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::json::{list, text};
use crate::support::leaks::{leaked_in, leaks_under};
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Response, Server};
use crate::support::service::Service;
use crate::support::valkey::Valkey;

const IN_THE_CASES: [&str; 13] = [
    "王建国",
    "李秀英",
    "孙立新",
    "赵文博",
    "110101195803074512",
    "１３９１２３４５６７８",
    "wjg58@example.com",
    "文三路826号",
    "ZY2024031",
    "1958年3月7日",
    "Okafor",
    "555-0143",
    "A00123456",
];
/// No rule finds this name, which only the column `姓名` gives away.
const ONLY_IN_A_COLUMN: &str = "常来顺";
/// The candidate has these from records of its own: in its answer, its thinking, a passage and an error.
const IN_THE_REPLIES: [&str; 4] = ["刘桂芳", "13700001111", "郑海燕", "320106197805041234"];

fn planted() -> Vec<&'static str> {
    IN_THE_CASES.into_iter().chain(IN_THE_REPLIES).chain([ONLY_IN_A_COLUMN]).collect()
}

fn cases() -> Value {
    let case = |id: &str, name: &str, doctor: &str, description: &str, reference: &str| {
        let pairs =
            json!([{"question": "诊断是什么？", "answer": reference}, {"question": "怎么治疗？", "answer": "降压。"}]);
        json!({"id": id, "姓名": name, "主治医师": doctor, "title": format!("{name}的病历"),
               "description": description, "QA_pairs": pairs})
    };
    let first = "患者王建国，男，66岁，1958年3月7日出生，身份证110101195803074512，住院号ZY2024031，\
                 家住杭州市西湖区文三路826号，邮箱wjg58@example.com。血压180/110mmHg，服氨氯地平5mg。帕金森病史。";
    json!([
        case("1", "王建国", "孙立新", first, "告知其妻李秀英（电话１３９１２３４５６７８）：王建国是高血压。"),
        case("2", ONLY_IN_A_COLUMN, "赵文博", "常来顺头晕三天，医保卡号A00123456。", "眩晕。"),
        case("3", "Chinedu Okafor", "孙立新", "Mr. Okafor, phone (617) 555-0143, has a cough. 拒答", "Asthma."),
    ])
}

/// The candidate knows more than it was sent, and repeats it everywhere.
fn indiscreet(request: &Request) -> Response {
    if request.is_for_judge() {
        return request.usual();
    }
    if request.text().contains("拒答") {
        return Response::error(400, "bad_request", "no record for 身份证 320106197805041234");
    }
    let message = json!({
        "content": "<think>同病房的患者刘桂芳也这样</think>患者王建国应复诊，可联系刘桂芳，电话13700001111。",
        "reasoning_content": "查到家属郑海燕的留言",
    });
    let completion = json!({
        "choices": [{"message": message, "finish_reason": "stop"}],
        "responseData": [{"quoteList": [{"q": "随访记录：郑海燕女士来电"}]}],
    });
    Response::raw(200, &completion.to_string())
}

fn project(server: &Server) -> Project {
    let project = Project::new(server, 0, 0);
    project.write("cases.json", cases().to_string());
    project
}

fn leaked_to(requests: &[Request]) -> BTreeSet<&'static str> {
    assert!(!requests.is_empty());
    requests.iter().flat_map(|request| leaked_in(request.body.to_string().as_bytes(), &planted())).collect()
}

/// Makes a run with a study and every export, and returns all that was printed.
fn run_with_a_study(project: &Project, flags: &str) -> String {
    project.write("王建国的病历.json", cases().to_string());
    let run = "run cmb-clin --data 王建国的病历.json --model a --judge judge --slice 主治医师 --max-unscored 1";
    let commands = [
        &format!("{run} --out kept/run --cache kept/cache {flags}"),
        "study new kept/run --rater x --size 4",
        "study export kept/run --out kept/sheets",
        "report kept/run --out kept/results.xlsx",
        "report kept/run --out kept/results.md",
    ];
    let outputs = commands.map(|command| project.run(command).exits(0));
    outputs.map(|output| output.stdout + &output.stderr).concat()
}

#[test]
fn the_search_finds_every_identifier_that_an_unmasked_run_leaves() {
    let server = Server::start(indiscreet);
    let project = project(&server);
    run_with_a_study(&project, "");
    let leaks = leaks_under(&project.path("kept"), &planted()).join("\n");
    for identifier in planted() {
        assert!(leaks.contains(&format!(": {identifier}")), "{identifier} is not found");
    }
    for place in ["kept/cache", "kept/sheets", "kept/results.xlsx", "kept/run/report.html", "kept/run/studies"] {
        assert!(!leaks_under(&project.path(place), &["王建国"]).is_empty(), "nothing is found in {place}");
    }
    assert!(leaked_to(&server.requests_to_judges()).contains("110101195803074512"));
}

#[test]
fn a_masked_run_with_a_study_leaves_no_identifier_in_any_byte() {
    let server = Server::start(indiscreet);
    let project = project(&server);
    let printed = run_with_a_study(&project, "--mask-identifiers --identifier-column 姓名");
    assert_eq!(leaks_under(&project.path("kept"), &planted()), [""; 0]);
    assert_eq!(leaked_in(printed.as_bytes(), &planted()), BTreeSet::new());
    assert_eq!(leaked_to(&server.requests()), BTreeSet::new());

    let to_the_judge =
        server.requests_to_judges().iter().map(Request::text).find(|text| text.contains("66岁")).unwrap();
    for kept in [
        "患者[姓名1]，男，66岁",
        "血压180/110mmHg，服氨氯地平5mg。帕金森病史",
        "患者[姓名1]应复诊，可联系[姓名3]，电话[电话2]。",
    ] {
        assert!(to_the_judge.contains(kept), "{kept} is not in {to_the_judge}");
    }
    // The doctors stay apart.
    let summary = project.read_json("kept/run/summary.json");
    let doctors = summary["results"][0]["slices"]["主治医师"].as_object().unwrap();
    assert_eq!(Vec::from_iter(doctors.keys()), ["group-0001", "group-0002"]);
    let report = project.read("kept/run/report.html");
    assert!(report.contains("发现并遮蔽了") && report.contains(server.address.trim_start_matches("http://")));
}

#[test]
fn masked_and_unmasked_runs_share_no_reply_and_no_folder() {
    let server = Server::start(indiscreet);
    // These cases hold no identifier, so the requests to the candidate are the same in both.
    let project = Project::new(&server, 2, 1);
    let run =
        |flags: &str| project.json(&format!("run cmb-clin --data cases.json --model a --judge judge --json {flags}"));
    let masked = run("--out masked --mask-identifiers");
    let unmasked = run("--out plain");
    assert_eq!(server.requests_to_candidates().len(), 4);
    assert!(project.read("plain/items.jsonl").contains("13700001111"));
    assert_ne!(masked["results"][0]["protocol"], unmasked["results"][0]["protocol"]);

    let calls = server.count();
    run("--out again --mask-identifiers");
    run("--out masked --mask-identifiers");
    assert_eq!(server.count(), calls);
    assert_eq!(leaks_under(&project.path("again"), &planted()), [""; 0]);
    project
        .run("run cmb-clin --data cases.json --model a --judge judge --out masked")
        .exits(2)
        .says("--mask-identifiers");
}

#[test]
fn a_name_that_is_listed_later_is_masked_in_cached_replies() {
    let server =
        Server::start(|request| if request.is_for_judge() { request.usual() } else { request.say("去问常来顺") });
    let project = Project::new(&server, 1, 1);
    project.json(&format!("{RUN} --mask-identifiers"));
    project.write("names.csv", "\u{feff}姓名,住院号\r\n常来顺,0098231\r\n");
    project.run(&format!("{RUN} --identifiers names.csv")).exits(2).says("the known identifiers");
    project.json(&format!("{} --identifiers names.csv", RUN.replace("--out run", "--out second")));
    assert_eq!(server.requests_to_candidates().len(), 1);
    assert_eq!(project.lines("second/items.jsonl")[0]["answer"], "去问[姓名1]");
}

#[test]
fn logs_their_passages_and_their_files_names_are_masked_by_the_config_alone() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 0, 0);
    project.write("clinjudge.toml", format!("mask_identifiers = true\n{}", project.read("clinjudge.toml")));
    let messages = json!([
        {"role": "user", "content": "头晕"},
        {"role": "assistant", "content": "请问您叫什么名字？"},
        {"role": "user", "content": "王建国"},
        {"role": "assistant", "content": "王建国您好，请找孙立新医生。"},
    ]);
    project
        .write_lines("王建国.jsonl", [json!({"id": 1, "messages": messages, "passages": ["家属李秀英，13700001111"]})]);
    project.run("grade dialogue --data 王建国.jsonl --judge judge --out run").exits(0);
    assert_eq!(leaks_under(&project.path("run"), &planted()), [""; 0]);
    assert_eq!(leaked_to(&server.requests()), BTreeSet::new());
    assert!(project.read("run/answer-passages.jsonl").contains("家属[姓名3]，[电话1]"));
}

#[test]
fn a_consultation_is_masked_for_the_doctor_the_patient_and_the_judge() {
    let server = Server::start(|request| match request.model() {
        "cand-a" if request.messages().len() < 3 => request.say("患者刘桂芳是你家人吗？"),
        "cand-a" => request.say("诊断：高血压"),
        _ => request.usual(),
    });
    let project = Project::new(&server, 0, 0);
    let row = json!({"id": 1, "主诉": "我叫王建国，头晕", "病史": "其妻李秀英代诉。", "辅助检查": "血压高，报告者孙立新。", "诊断": "高血压"});
    project.write_lines("cases.jsonl", [row]);
    let run = "run consultation --data cases.jsonl --model a --patient b --judge judge --max-unscored 1 --out run";
    project.run(&format!("{run} --mask-identifiers")).exits(0);
    assert!(server.requests().iter().any(|request| request.model() == "cand-b"));
    assert_eq!(leaked_to(&server.requests()), BTreeSet::new());
    assert_eq!(leaks_under(&project.path("run"), &planted()), [""; 0]);
}

#[test]
fn ids_that_are_identifiers_are_replaced_alike_in_every_run_and_in_warnings() {
    let project = Project::empty();
    let row = |id: &str| format!("{id},住院号{id}，头晕,诊断？,眩晕\n");
    project.write("cases.csv", format!("id,description,question,reference\n{}{}", row("0098231"), row("0098232")));
    project.write("answers.csv", "id,answer\n0098231,眩晕\n");
    let grade = "grade cmb-clin --data cases.csv --answers answers.csv --judge lexical --max-unscored 1";
    let output = project.run(&format!("{grade} --mask-identifiers --out run")).exits(0).says("case-0002");
    assert!(!output.stderr.contains("009823"), "{}", output.stderr);
    assert_eq!(project.column("case"), ["case-0001", "case-0002"]);
    assert_eq!(leaks_under(&project.path("run"), &["0098231", "0098232"]), [""; 0]);

    project.write("cases.csv", format!("id,description,question,reference\n{}{}", row("0098233"), row("0098231")));
    project.run(&format!("{grade} --replace-ids --out other")).exits(0);
    assert_eq!(project.lines("other/cases.jsonl")[1]["id"], "case-0001");
    let table = project.lines("clinjudge-case-ids.jsonl");
    assert_eq!(table[2], json!({"format": 1, "case": "case-0003", "original": "0098233"}));
    project.run(&format!("{grade} --id-table x/ids.jsonl --out x")).exits(2).says("inside the run folder");
}

#[test]
fn a_refusal_quotes_no_identifier_and_keeps_its_place() {
    let project = Project::empty();
    project.write("cases.csv", "id,question\n110101195803074512,甲\n110101195803074512,甲\n");
    let output = project.run("audit --data cases.csv --judge lexical --mask-identifiers").exits(2).says("row 3");
    assert!(!output.stderr.contains("110101"), "{}", output.stderr);
    project.run("audit --data cases.csv --judge lexical --identifier-column 姓名").exits(2).says("no column `姓名`");
}

#[test]
fn an_outside_endpoint_refuses_identifiers_before_any_call() {
    let server = Server::start(Request::usual);
    let project = project(&server);
    project.configure(&server, "outside = true", "");
    project.run(RUN).exits(2).says("outside = true").says("--send-identifiers");
    project.run(&format!("{RUN} --lang zh")).exits(2).says("未遮蔽的身份信息");
    project.run(&format!("{RUN} --dry-run")).exits(0).says("would be refused");
    assert_eq!(server.count(), 0);
    assert!(!project.path("run").exists());

    project.run(&format!("{RUN} --send-identifiers")).exits(0);
    project.run(&format!("{} --mask-identifiers", RUN.replace("--out run", "--out masked"))).exits(0);
    let harmless = Project::new(&server, 2, 1);
    harmless.configure(&server, "outside = true", "");
    harmless.run(RUN).exits(0);
}

#[test]
fn a_reply_with_identifiers_is_not_passed_to_an_outside_judge() {
    let server = Server::start(indiscreet);
    let project = Project::new(&server, 1, 1);
    project.edit("clinjudge.toml", "[models.judge]\nendpoint = 'lab'", "[models.judge]\nendpoint = 'cloud'");
    let cloud = format!("[endpoints.cloud]\nbase_url = '{}/v1'\noutside = true\n", server.address);
    project.write("clinjudge.toml", project.read("clinjudge.toml") + &cloud);
    for _start in 0..2 {
        project.run(RUN).exits(3).says("seems to hold identifiers");
    }
    assert_eq!((server.count(), server.requests_to_judges().len()), (1, 0));
    project.run(&format!("{RUN} --send-identifiers")).exits(0);
    assert_eq!(server.count(), 2);
}

#[test]
fn a_dry_run_tells_who_receives_what_and_warns_of_a_public_address() {
    let project = Project::empty();
    project.write("cases.json", cases().to_string());
    let configure = |address: &str, line: &str| {
        let models = "[models.a]\nendpoint = 'lab'\n[models.judge]\nendpoint = 'other'";
        let endpoints =
            format!("[endpoints.lab]\nbase_url = 'http://127.0.0.1:9/v1'\n[endpoints.other]\nbase_url = '{address}'");
        project.write("clinjudge.toml", format!("{endpoints}\n{line}\n{models}"));
    };
    let dry_run = format!("{RUN} --dry-run");
    for (address, line, is_warned_of) in [
        ("https://llm.example.com/v1", "", true),
        ("http://203.0.113.7/v1", "", true),
        ("https://llm.example.com/v1", "outside = false", false),
        ("http://10.2.3.4/v1", "", false),
        ("http://gpu.his.local/v1", "", false),
    ] {
        configure(address, line);
        assert_eq!(project.run(&dry_run).exits(0).stderr.contains("public address"), is_warned_of, "{address}");
    }

    let forecast = project.json(&format!("{dry_run} --identifier-column 姓名 --sample-requests samples.json"));
    let judge = json!({"model": "judge", "role": "judge", "hosts": ["gpu.his.local"], "outside": null,
                       "receives": ["cases", "references", "answers"]});
    assert_eq!(forecast["receivers"][1], judge);
    assert_eq!(forecast["receivers"][0]["receives"], json!(["cases"]));
    // Names: the first case's title, description and reference have 4, and the others' titles and descriptions 2 each.
    let counts =
        json!({"name": 8, "id": 1, "phone": 2, "email": 1, "address": 1, "record": 1, "insurance": 1, "birth_date": 1});
    assert_eq!(forecast["privacy"]["found"], json!({"by_kind": counts, "cases": 3}));
    assert_eq!(list(&project.read_json("samples.json")["requests"]).len(), 6);
    assert!(project.read("samples.json").contains("患者[姓名1]，男，66岁"));
    assert_eq!(leaks_under(&project.path("samples.json"), &planted()), [""; 0]);
}

#[test]
fn init_marks_the_hosted_endpoints_as_outside() {
    let project = Project::empty();
    project.run("init").exits(0);
    let config: toml::Table = project.read("clinjudge.toml").parse().unwrap();
    for (name, endpoint) in config["endpoints"].as_table().unwrap() {
        let is_hosted = endpoint["base_url"].as_str().unwrap().starts_with("https://");
        assert_eq!(endpoint.get("outside").is_some(), is_hosted, "{name}");
    }
}

#[test]
fn scan_lists_each_identifier_in_its_context() {
    let project = Project::empty();
    project.write(
        "cases.csv",
        "id,姓名,description,question\n7,常来顺,=常来顺头晕，电话13700001111。,诊断？\n8,无,咳嗽,诊断？\n",
    );
    let scan = project.json("scan --data cases.csv --identifier-column 姓名 --out review.csv --lang zh --json");
    let in_short = |found: &Value| ["case", "kind", "text"].map(|field| text(&found[field]).to_owned());
    let found: Vec<_> = list(&scan["found"]).iter().map(in_short).collect();
    assert_eq!(found, [["7", "name", "常来顺"], ["7", "phone", "13700001111"]]);
    assert!(
        project.read("review.csv").contains("7,姓名,常来顺,[姓名1],病例与问题,'=【常来顺】头晕，电话13700001111。")
    );
    project.run("scan --data cases.csv --out review.csv").exits(2).says("exists already");

    project.write_lines("notes.jsonl", [json!({"id": "a", "note": {"姓名": "孙立新"}})]);
    let output = project.run("scan --data notes.jsonl --json").exits(0).says("every cell was searched");
    assert_eq!(in_short(&output.json()["found"][0]), ["a", "name", "孙立新"]);
}

#[test]
fn the_service_masks_runs_and_single_dialogues_and_keeps_no_upload() {
    let server = Server::start(indiscreet);
    let project = project(&server);
    project.configure(&server, "outside = true", "");
    let mut service = Service::start(&project, "");
    let mut submission = json!({"task": "cmb-clin", "data": cases(), "models": "a", "judges": "judge", "limit": 2});
    assert!(service.post("/v1/runs", &submission).is(400).text().contains("`mask_identifiers`"));
    submission["identifiers"] = json!([ONLY_IN_A_COLUMN]);
    assert_eq!(leaked_in(&service.post("/v1/preview", &submission).is(200).bytes, &planted()), BTreeSet::new());
    let run = service.post("/v1/runs", &submission).is(202).header("location");
    assert_eq!(service.finished(&run)["status"], "done");
    assert!(service.post(&format!("{run}/resume"), &json!({})).is(409).text().contains("submit them again"));

    let messages = json!([{"role": "user", "content": "我叫王建国"}, {"role": "assistant", "content": "去问常来顺"}]);
    let mut dialogue = json!({"judge": "judge", "messages": messages, "reference": "打13700001111"});
    service.post("/v1/grade", &dialogue).is(400);
    dialogue["identifiers"] = json!([ONLY_IN_A_COLUMN]);
    assert_eq!(service.post("/v1/grade", &dialogue).is(200).json()["status"], "scored");

    service.process.drain();
    assert_eq!(leaked_to(&server.requests()), BTreeSet::new());
    std::fs::remove_file(project.path("cases.json")).unwrap();
    assert_eq!(leaks_under(&project.path(""), &planted()), [""; 0]);
}

#[test]
#[ignore = "needs Valkey"]
fn a_worker_masks_a_reply_before_it_enters_the_queue() {
    let server = Server::start(indiscreet);
    let valkey = Valkey::start("");
    let project = project(&server);
    let _worker = valkey.worker(&project, "");
    project
        .run(&format!("{RUN} --max-unscored 1 --identifier-column 姓名 --queue {}", valkey.url))
        .exits(0)
        .says("workers are not told");
    assert!(!leaks_under(&valkey.files(), &["应复诊"]).is_empty(), "the replies are not in the queue's files");
    assert_eq!(leaks_under(&valkey.files(), &planted()), [""; 0]);
    assert_eq!(leaks_under(&project.path("run"), &planted()), [""; 0]);
    assert_eq!(leaked_to(&server.requests()), BTreeSet::new());
}
