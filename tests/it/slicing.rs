//! Results by the columns of the data.

use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::server::{Server, verdict};

const TASK: &str = "name = 'ward'\nreader = 'clinical'\nprompt = 'candidate/clinical.txt'\nrubric = 'cmb-clin'\n";

/// Each answer is its score.
const TABLE: &str = "id,turn,description,question,科室,type\n\
                     1,1,甲,问一,内科,诊断\n\
                     1,2,,问二,,治疗\n\
                     2,1,乙,问一,外科,诊断\n\
                     2,2,,问二,,治疗\n\
                     3,1,丙,问一,内科,诊断\n\
                     4,1,丁,问一,,诊断\n";
const ANSWERS: &str = "id,turn,answer\n1,1,§5§\n1,2,§3§\n2,1,§2§\n2,2,§1§\n3,1,§4§\n4,1,§5§\n";

/// A judge that gives the score which the last answer names.
fn obliging_judge() -> Server {
    Server::start(|request| request.say(&verdict([request.text().rsplit('§').nth(1).unwrap().parse().unwrap(); 4])))
}

fn ward(server: &Server) -> Project {
    let project = Project::new(server, 0, 0);
    project.write("cases.csv", TABLE);
    project.write("a.csv", ANSWERS);
    project.write("ward.toml", TASK);
    project
}

/// Each value of the column, with its figure and its number of items.
fn figures(summary: &Value, column: &str, metric: &str) -> Value {
    let values = summary["results"][0]["slices"][column].as_object().unwrap();
    let figure = |metrics: &Value| json!([metrics[metric]["value"], metrics[metric]["total"]]);
    values.iter().map(|(value, metrics)| (value.clone(), figure(metrics))).collect()
}

#[test]
fn a_table_is_sliced_by_a_column_of_the_case_and_by_one_of_the_turn() {
    let server = obliging_judge();
    let project = ward(&server);
    let command = "grade cmb-clin --data cases.csv --answers a.csv --judge judge --out run --slice 科室 --slice type";
    let output = project.run(&format!("{command} --json")).exits(0).says("1 of 6 questions of cases has no `科室`");
    let summary = output.json();
    assert_eq!(figures(&summary, "科室", "overall"), json!({"内科": [4.0, 3], "外科": [1.5, 2]}));
    assert_eq!(figures(&summary, "type", "fluency"), json!({"诊断": [4.0, 4], "治疗": [2.0, 2]}));
    assert!(project.run(command).stdout.contains("外科"));

    // The folder is enough for a later report.
    std::fs::remove_file(project.path("cases.csv")).unwrap();
    project.run("report run --lang en --no-transcripts --out shared.html").exits(0);
    let page = project.read("shared.html");
    assert!(page.contains("by 科室") && page.contains("外科") && page.contains("治疗"));
}

#[test]
fn slices_in_a_task_file_can_be_added_to_a_finished_run_without_a_call() {
    let server = obliging_judge();
    let project = ward(&server);
    let command = "grade ward.toml --data cases.csv --answers a.csv --judge judge --no-cache --json";
    project.json(command);
    project.write("ward.toml", format!("{TASK}slices = ['科室', '病区']\n"));
    let summary = project.run(command).exits(0).says("no case of ward has a value in `病区`").json();
    assert_eq!(figures(&summary, "科室", "overall"), json!({"内科": [4.0, 3], "外科": [1.5, 2]}));
    assert_eq!(server.count(), 6);
    assert_eq!(std::fs::read_dir(project.path("runs")).unwrap().count(), 1);
}

#[test]
fn nested_cases_are_sliced_by_the_fields_of_their_turns() {
    let server = obliging_judge();
    let project = ward(&server);
    let pairs =
        json!([{"question": "问一", "kind": "诊断"}, {"question": "问二"}, {"question": "问三", "kind": "用药"}]);
    project.write_lines("nested.jsonl", [json!({"id": 1, "description": "甲", "kind": "其他", "QA_pairs": pairs})]);
    project.write("a.csv", "id,turn,answer\n1,1,§5§\n1,2,§3§\n1,3,§1§\n");
    let summary = project.json("grade cmb-clin --data nested.jsonl --answers a.csv --judge judge --slice kind --json");
    assert_eq!(figures(&summary, "kind", "overall"), json!({"诊断": [5.0, 1], "其他": [3.0, 1], "用药": [1.0, 1]}));
}

#[test]
fn logs_are_sliced_by_lists_and_by_nested_fields_after_a_limit() {
    let server = obliging_judge();
    let project = ward(&server);
    let log = |score: u8, topics: Value, ward: Value| {
        let answer = format!("§{score}§");
        let messages = json!([{"role": "user", "content": "问"}, {"role": "assistant", "content": answer}]);
        json!({"messages": messages, "topics": topics, "meta": {"ward": ward}})
    };
    let logs = [
        log(5, json!(["用药", "儿科"]), json!(3)),
        log(2, json!(["用药"]), json!("３")),
        log(1, json!(["急诊"]), json!(4)),
    ];
    project.write_lines("logs.jsonl", logs);
    let flags = "--slice topics --slice meta.ward --limit 2";
    let summary = project.json(&format!("grade dialogue --data logs.jsonl --judge judge {flags} --json"));
    assert_eq!(figures(&summary, "topics", "overall"), json!({"用药": [3.5, 2], "儿科": [5.0, 1]}));
    assert_eq!(figures(&summary, "meta.ward", "overall"), json!({"3": [3.5, 2]}));
}

#[test]
fn an_exam_is_sliced_by_a_column_beside_its_own() {
    let project = Project::empty();
    project.write(
        "exam.csv",
        "id,question,A,B,answer,category,year\n1,一,x,y,A,内,2020\n2,二,x,y,A,内,2021\n3,三,x,y,B,外,2021\n",
    );
    project.write("a.csv", "id,answer\n1,A\n2,B\n3,B\n");
    let summary = project.json("grade exam --data exam.csv --answers a.csv --slice year --slice category --json");
    assert_eq!(figures(&summary, "year", "accuracy"), json!({"2020": [1.0, 1], "2021": [0.5, 2]}));
    assert_eq!(figures(&summary, "category", "accuracy"), json!({"内": [0.5, 2], "外": [1.0, 1]}));
}

#[test]
fn a_column_that_is_misspelt_or_holds_free_text_is_refused_before_any_call() {
    let server = obliging_judge();
    let project = ward(&server);
    let command = "grade cmb-clin --data cases.csv --answers a.csv --judge judge --slice";
    project.run(&format!("{command} typ")).exits(2).says("no column `typ`; did you mean `type`?");
    project.edit("cases.csv", "甲", &"甲".repeat(101));
    project.run(&format!("{command} description")).exits(2).says("a column of categories");
    assert_eq!(server.count(), 0);
}

#[test]
fn exports_have_the_column_and_its_table() {
    let server = obliging_judge();
    let project = ward(&server);
    project.json("grade cmb-clin --data cases.csv --answers a.csv --judge judge --out run --slice 科室 --json");
    assert_eq!(project.column("slices")[2], json!({"科室": ["外科"]}));
    project.run("report run --out all.csv").exits(0);
    let mut items = csv::Reader::from_path(project.path("all-items.csv")).unwrap();
    let column = items.headers().unwrap().iter().position(|title| title == "slices.科室").unwrap();
    let wards: Vec<String> = items.records().map(|row| row.unwrap()[column].to_owned()).collect();
    assert_eq!(wards, ["内科", "内科", "外科", "外科", "内科", ""]);
    project.run("report run --out tables.md").exits(0);
    let tables = project.read("tables.md");
    let row = tables.lines().find(|line| line.starts_with("| 内科")).unwrap();
    assert!(row.contains("4.00") && row.contains(" to ") && row.contains("3/3"), "{row}");
}

#[test]
fn columns_that_nothing_was_read_from_are_named() {
    let server = obliging_judge();
    let project = ward(&server);
    let command = "grade cmb-clin --data cases.csv --answers a.csv --judge judge --dry-run";
    project.run(command).exits(0).says("cases.csv: these columns were not used: 科室, type.");
    project.run(&format!("{command} --slice 科室")).exits(0).says("were not used: type.");
    assert!(!project.run(&format!("{command} --slice 科室 --slice type")).exits(0).stderr.contains("not used"));
}

#[test]
fn own_cases_go_by_the_name_of_their_file_where_people_read() {
    let server = obliging_judge();
    let project = ward(&server);
    project.write("心内科病例.csv", TABLE);
    let summary = project.json("grade cmb-clin --data 心内科病例.csv --answers a.csv --judge judge --out run --json");
    assert_eq!(summary["results"][0]["task"], "cmb-clin");
    let page = project.read("run/report.html");
    let (first_screen, _) = page.split_once("<section").unwrap();
    assert!(first_screen.contains("心内科病例") && !first_screen.contains("cmb-clin"), "{first_screen}");
}
