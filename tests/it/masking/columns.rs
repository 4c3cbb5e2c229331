//! What a sheet's own columns tell of its identifiers, and what a masked run keeps of an application.

use serde_json::{Value, json};

use crate::support::dify::{Conduct, Dify};
use crate::support::json::{list, text};
use crate::support::leaks::{leaked_in, leaks_under};
use crate::support::project::Project;
use crate::support::server::{Request, Server};

const RUN: &str = "run cmb-clin --data ward.csv --model a --judge judge --out run";
/// No rule finds any of its identifiers in the texts.
const WARD: &str = "id,姓名,住址,带组,description,question,answer
1,常来顺,幸福里,白雪,常来顺头晕，来自幸福里，血糖高峰在餐后。,诊断？,眩晕
2,高峰,朝阳区望京西园四区410楼602,欧阳慧敏,嘱高峰服药，来自望京西园，白雪交班。,诊断？,眩晕
3,无,北京市,白雪,咳嗽。,诊断？,感冒
";
const PLANTED: [&str; 5] = ["常来顺", "幸福里", "望京西园", "欧阳慧敏", "嘱高峰"];

fn ward(server: &Server) -> Project {
    let project = Project::new(server, 0, 0);
    project.write("ward.csv", WARD);
    project
}

#[test]
fn columns_of_names_and_addresses_are_masked_unasked_and_another_patients_name_stays_a_word() {
    let server =
        Server::start(|request| if request.is_for_judge() { request.usual() } else { request.say("注意血糖高峰") });
    let project = ward(&server);
    let output = project.run(&format!("{RUN} --mask-identifiers --slice 带组")).exits(0).says("姓名, 住址, 带组");
    assert!(!output.stderr.contains("were not used"), "{}", output.stderr);
    assert_eq!(leaks_under(&project.path("run"), &PLANTED), [""; 0]);
    assert!(server.requests().iter().all(|request| leaked_in(request.text().as_bytes(), &PLANTED).is_empty()));

    let cases = project.lines("run/cases.jsonl");
    assert_eq!(cases[0]["description"], "[姓名1]头晕，来自[地址1]，血糖高峰在餐后。");
    assert_eq!(project.column("answer"), ["注意血糖高峰", "注意血糖[姓名1]", "注意血糖高峰"]);
    let summary = project.read_json("run/summary.json");
    let doctors = summary["results"][0]["slices"]["带组"].as_object().unwrap();
    assert_eq!(Vec::from_iter(doctors.keys()), ["group-0001", "group-0002"]);
    assert_eq!(project.lines("clinjudge-case-ids.jsonl")[0]["original"], "白雪");
    assert!(project.read("run/report.html").contains("看起来是身份信息"));
}

#[test]
fn a_column_of_names_informs_the_guard_and_the_advice_on_unused_columns() {
    let server = Server::start(Request::usual);
    let project = ward(&server);
    project.configure(&server, "outside = true", "");
    project.run(RUN).exits(2).says("outside = true").says("--mask-identifiers masks the values of 姓名, 住址");
    assert_eq!(server.count(), 0);

    project.write("ward.csv", "id,name,description,question,answer\n1,Asthma,Asthma since May.,Why?,Pollen\n");
    project.run(RUN).exits(0);
}

#[test]
fn a_column_of_names_counts_in_a_sheet_of_any_kind_that_has_no_ids() {
    let project = Project::empty();
    for sheet in [
        "姓名,主诉,现病史,辅助检查,诊断\n常来顺,常来顺胸口疼,胸痛两天。,心电图：ST抬高,心肌梗死\n",
        "患者姓名,题干,A,B,答案\n常来顺,常来顺胸口疼，先查什么？,心电图,胃镜,A\n",
    ] {
        project.write("ward.csv", sheet);
        project.run("scan --data ward.csv --json").exits(0).says("these columns look like identifiers");
    }
}

#[test]
fn a_consultation_sheets_column_of_names_is_masked_unasked() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 0, 0);
    project
        .write("ward.csv", "姓名,主诉,现病史,辅助检查,诊断\n常来顺,常来顺胸口疼,胸痛两天。,心电图：ST抬高,心肌梗死\n");
    project.run(
        "run consultation --data ward.csv --model a --patient b --judge judge --max-turns 1 --mask-identifiers --out run",
    );
    assert!(project.read("run/cases.jsonl").contains("[姓名1]胸口疼"));
    assert_eq!(leaks_under(&project.path("run"), &["常来顺"]), [""; 0]);
}

#[test]
fn a_list_is_told_what_cannot_be_used_and_what_is_a_word_too() {
    let project = Project::empty();
    project.write("ward.csv", "id,description,question\n1,血糖高峰在餐后，血压升高明显,诊断？\n");
    project.write("names.csv", "姓名,住院号\n高峰,12\n高明,12\n");
    let output = project.run("scan --data ward.csv --identifiers names.csv --out review.csv --json").exits(0);
    let scan = output.says("in 住院号: listed values").says("to search for: 1.").says("ordinary words too: 2").json();
    assert_eq!(Vec::from_iter(list(&scan["found"]).iter().map(|found| text(&found["text"]))), ["高峰"]);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(project.path("review.csv").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_masked_run_goes_on_in_its_sessions_and_stores_none_of_their_ids() {
    let dify = Dify::start(|_| Conduct::Answer);
    let project = Project::new(&dify.server, 2, 3);
    dify.add_to(&project, "");
    let run = "run cmb-clin --data cases.json --model app --judge lexical --mask-identifiers --json";
    project.json(&format!("{run} --out run"));
    project.json(&format!("{run} --out again"));
    assert_eq!((dify.conversations(), dify.server.count()), (2, 6));
    for kept in ["run", "again", ".clinjudge"] {
        let first_id = text(&dify.server.requests()[5].body["conversation_id"]).to_owned();
        assert_eq!(leaks_under(&project.path(kept), &[&first_id]), [""; 0]);
    }
}

#[test]
fn a_sample_request_is_the_body_that_an_application_gets_without_its_key() {
    let dify = Dify::start(|_| Conduct::Answer);
    let project = Project::new(&dify.server, 1, 2);
    dify.add_to(&project, "body = { inputs = { api_key = 'k-1' } }");
    let run = "run cmb-clin --data cases.json --model app --out run --json";
    project.json(&format!("{run} --judge judge --rubric faithfulness --dry-run --sample-requests samples.json"));
    project.json(&format!("{run} --judge lexical"));

    let samples = project.read_json("samples.json");
    let of_the_application = list(&samples["requests"]).iter().filter(|sample| sample["model"] == "app");
    let mut sent: Vec<Value> = dify.server.requests().iter().map(|request| request.body.clone()).collect();
    sent.iter_mut().for_each(|body| body["inputs"] = json!({"api_key": "[not shown]"}));
    sent[1]["conversation_id"] = json!("[the id of the session]");
    assert_eq!(Vec::from_iter(of_the_application.map(|sample| sample["body"].clone())), sent);
    assert!(!project.read("samples.json").contains("评评"));
}

#[test]
fn own_cases_go_by_their_file_for_people_and_by_their_task_in_json() {
    let server = Server::start(Request::usual);
    let project = ward(&server);
    let output = project.run(&format!("{RUN} --model b")).exits(0).says("The figures of “ward” rest on only 3 cases");
    assert!(output.stdout.contains("ward, judged by judge"), "{}", output.stdout);
    assert!(project.run("compare run").exits(0).stdout.contains("ward: a minus b"));
    assert_eq!(project.read_json("run/summary.json")["results"][0]["task"], "cmb-clin");
}

#[test]
fn turns_without_ids_are_told_what_they_lack() {
    let project = Project::empty();
    project.write("ward.csv", "住院号,轮次,问题\n0098231,1,诊断？\n0098231,2,治疗？\n");
    project.run("inspect ward.csv --as cases").exits(2).says("--column data.id=COLUMN");
}
