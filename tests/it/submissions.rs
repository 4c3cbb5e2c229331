//! The files that leaderboards take: their names, their order, and what stands in for a missing answer.

use serde_json::{Value, json};

use crate::support::json::{list, text};
use crate::support::project::Project;
use crate::support::server::{Response, Server};

fn warnings(summary: &Value) -> String {
    list(&summary["warnings"]).iter().map(text).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_warns(summary: &Value, words: &str) {
    assert!(warnings(summary).contains(words), "expected `{words}` in: {}", warnings(summary));
}

fn column(rows: &[Value], field: &str) -> Vec<Value> {
    rows.iter().map(|row| row[field].clone()).collect()
}

fn queries(labelled: &[(&str, &str)]) -> String {
    let rows = labelled.iter().zip(1..).map(|((query, label), id)| json!({"id": id, "query": query, "label": label}));
    json!(rows.collect::<Vec<_>>()).to_string()
}

#[test]
fn unreadable_and_failed_items_get_the_default_label_which_is_counted_and_earns_nothing_here() {
    let server = Server::start(|request| match request.text().lines().last() {
        Some("甲") => request.say("治疗方案"),
        Some("乙") => request.say("请到医院制定治疗方案。"),
        _ => Response::error(400, "content_filter", "filtered"),
    });
    let project = Project::new(&server, 1, 1);
    project.write("dev.json", queries(&[("甲", "治疗方案"), ("乙", "其他"), ("丙", "其他")]));
    let summary = project.json("run cblue/kuake-qic --data dev.json --model a --out run --max-unscored 1 --json");

    let submitted = project.read_json("run/submissions/a/KUAKE-QIC_test.json");
    assert_eq!(column(list(&submitted), "label"), ["治疗方案", "其他", "其他"]);
    assert_eq!(summary["results"][0]["metrics"]["accuracy"]["value"], 0.5);
    assert_warns(&summary, "the default label `其他` in 2 of 3 rows (1 unreadable, 1 without a reply)");
    project.run("report run --lang zh --out again.html").exits(0);
    assert!(project.read("again.html").contains("3 行中有 2 行填入了默认标签"));
}

#[test]
fn a_supplied_label_that_the_leaderboard_does_not_know_gets_the_default_too() {
    let project = Project::empty();
    project.write_lines("test.json", (1..=3).map(|id| json!({"id": id, "query": "甲", "title": "乙"})));
    project.write("a.csv", "id,prediction\n1,3\n2,7\n");
    let output = project.run("grade cblue/kuake-qtr --data test.json --answers a.csv --out run --json");
    assert_warns(&output.json(), "in 2 of 3 rows (1 unreadable, 1 without a reply)");
    let submitted = project.read_json("run/submissions/a/KUAKE-QTR_test.json");
    assert_eq!(column(list(&submitted), "label"), ["3", "0", "0"]);
}

#[test]
fn an_invented_predicate_counts_as_wrong_and_is_left_out_of_the_submission() {
    let server = Server::start(|request| request.say("肺炎 | 临床表现 | 咳嗽\n肺炎 | 好发于 | 冬季"));
    let project = Project::new(&server, 1, 1);
    let schema = json!({"subject_type": "疾病", "predicate": "临床表现", "object_type": "症状"});
    let gold = json!([{"subject": "肺炎", "predicate": "临床表现", "object": {"@value": "咳嗽"}}]);
    for (task, name, schema_file, schemas) in [
        ("cmeie", "CMeIE", "53_schema.jsonl", schema.to_string()),
        ("cmeie-v2", "CMeIE-V2", "53_schemas.json", format!("# a note\n[\n{schema}\n]")),
    ] {
        project.write(&format!("{name}/{schema_file}"), schemas);
        project.write_lines(&format!("{name}/{name}_dev.jsonl"), [json!({"text": "肺炎冬季咳嗽", "spo_list": gold})]);
        let summary = project.json(&format!("run cblue/{task} --data {name} --model a --out {task}-run --json"));

        assert_eq!(summary["results"][0]["metrics"]["precision"]["value"], 0.5);
        assert_warns(&summary, "leaves out 1 entity or relation");
        let submitted = project.lines(&format!("{task}-run/submissions/a/{name}_test.jsonl"));
        assert_eq!(column(list(&submitted[0]["spo_list"]), "predicate"), ["临床表现"]);
    }
}

fn pneumonia(end: usize) -> Value {
    json!([{"start_idx": 1, "end_idx": end, "type": "dis", "entity": "肺炎"}])
}

#[test]
fn the_end_of_a_span_is_counted_as_the_data_counts_it() {
    let server = Server::start(|request| request.say("疾病：肺炎"));
    for (task, end, file, warning) in [
        ("cmeee", 2, "CMeEE_test.json", None),
        ("cmeee-v2", 3, "CMeEE-V2_test.json", None),
        ("cmeee", 3, "CMeEE_test.json", Some("`end_idx` is exclusive in the data")),
        ("cmeee-v2", 2, "CMeEE-V2_test.json", Some("`end_idx` is inclusive in the data")),
    ] {
        let project = Project::new(&server, 1, 1);
        project.write_lines("dev.json", [json!({"text": "患肺炎三天", "entities": pneumonia(end)})]);
        let summary = project.json(&format!("run cblue/{task} --data dev.json --model a --out run --json"));
        assert_eq!(summary["results"][0]["metrics"]["micro_f1"]["value"], 1.0, "{task} {end}");
        assert_eq!(project.read_json(&format!("run/submissions/a/{file}"))[0]["entities"], pneumonia(end));
        match warning {
            Some(words) => assert_warns(&summary, words),
            None => assert!(!warnings(&summary).contains("end_idx")),
        }
        let graded = project.json(&format!("grade cblue/{task} --data dev.json --answers run/submissions/a --json"));
        assert_eq!(graded["results"][0]["metrics"]["micro_f1"]["value"], 1.0, "{task} {end}");
    }
}

#[test]
fn a_mix_of_the_two_editions_is_reported() {
    let project = Project::empty();
    project.write_lines("CMeEE-V2_dev.json", [json!({"text": "患肺炎三天", "entities": pneumonia(3)})]);
    project.write_lines("a", [json!({"text": "患肺炎三天", "entities": pneumonia(2)})]);
    project.run("grade cblue/cmeee-v2 --data CMeEE-V2_dev.json --answers a").says("`end_idx` looks inclusive");
    project.run("grade cblue/cmeee --data CMeEE-V2_dev.json --answers a").says("use cblue/cmeee-v2");
}

#[test]
fn a_suite_takes_the_second_editions_unless_its_run_was_begun_without_them() {
    let server = Server::start(|request| request.say("其他"));
    let project = Project::new(&server, 1, 1);
    project.write("d/KUAKE-QIC/KUAKE-QIC_dev.json", queries(&[("甲", "其他")]));
    let tasks = |summary: &Value| column(list(&summary["results"]), "task");
    let commands = ["run cblue --data d --model a --no-cache --json", "run cblue --data d --model a --out run --json"];
    for command in commands {
        project.json(command);
    }

    // The folders are now what the first release left of a download with this file in it.
    project.write_lines("d/CMeEE-V2/CMeEE-V2_dev.json", [json!({"text": "患肺炎三天", "entities": pneumonia(3)})]);
    let calls = server.count();
    for command in commands {
        let resumed = project.json(command);
        assert_eq!(tasks(&resumed), ["cblue/kuake-qic"]);
        assert_warns(&resumed, "could not read the data of cblue/cmeee-v2");
    }
    assert_eq!(server.count(), calls);
    let fresh = project.json("run cblue --data d --model a --out new --json");
    assert_eq!(tasks(&fresh), ["cblue/cmeee-v2", "cblue/kuake-qic"]);
}

#[test]
fn clues_files_are_named_for_the_version_of_their_test_set() {
    let server = Server::start(|request| request.say("答案：B"));
    let project = Project::new(&server, 1, 1);
    let headline = json!({"id": 0, "sentence": "标题"});
    let target = json!({"span1_index": 0, "span1_text": "甲", "span2_index": 2, "span2_text": "他"});
    let sentence = json!({"id": 0, "text": "甲说他来", "target": target});
    let passage = json!([[["短文"], [{"id": 0, "question": "问", "choice": ["甲", "乙"]}], "x"]]);
    let blank = json!({"content": ["他#idiom000001#地走了"], "candidates": ["一五一十", "大摇大摆"]});
    project.write_lines("d/tnews/labels.json", [json!({"label": "100", "label_desc": "news_story"})]);
    for (folder, newest, row) in [
        ("tnews", "test.json", headline),
        ("cluewsc2020", "test.json", sentence),
        ("c3", "test1.1.json", passage),
        ("chid", "test1.1.json", blank),
    ] {
        project.write_lines(&format!("d/{folder}/{newest}"), [row.clone()]);
        project.write_lines(&format!("d/{folder}/test1.0.json"), [row]);
    }

    for (split, version) in [("test", "11"), ("test1.0", "10")] {
        project.json(&format!("run clue --data d --split {split} --model a --out run{version} --json"));
        let written = std::fs::read_dir(project.path(&format!("run{version}/submissions/a"))).unwrap();
        let mut names: Vec<String> = written.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        assert_eq!(names, ["c3", "chid", "cluewsc", "tnews"].map(|task| format!("{task}{version}_predict.json")));
    }
    project.json("run clue/c3 --data d/c3/test1.0.json --model a --out one --json");
    assert_eq!(project.lines("one/submissions/a/c310_predict.json"), [json!({"id": 0, "label": 1})]);
}

#[test]
fn a_file_under_its_former_name_is_still_graded_and_gives_way_on_resuming() {
    let project = Project::empty();
    project.write_lines("dev.json", [json!({"id": 0, "sentence": "标题", "label": "100"})]);
    project.write_lines("a/tnews_predict.json", [json!({"id": 0, "label": "100"})]);
    let command = "grade clue/tnews --data dev.json --answers a --out run --json";
    assert_eq!(project.json(command)["results"][0]["metrics"]["accuracy"]["value"], 1.0);

    let [former, current] =
        ["tnews", "tnews11"].map(|name| project.path(&format!("run/submissions/a/{name}_predict.json")));
    std::fs::rename(&current, &former).unwrap();
    project.json(command);
    assert!(current.exists() && !former.exists());
}

#[test]
fn promptcblues_replies_are_in_the_order_of_its_test_file() {
    let server = Server::start(|request| request.say(&request.text()));
    let project = Project::new(&server, 1, 1);
    let order = [("MedDG", "b"), ("KUAKE-IR", "b"), ("CHIP-STS", "c"), ("KUAKE-IR", "a"), ("MedDG", "a")];
    let rows = order.map(|(task, id)| {
        json!({"input": format!("{task} {id}"), "target": "", "answer_choices": null, "task_dataset": task, "sample_id": id})
    });
    project.write_lines("test.json", rows.clone());
    project.json("run promptcblue --data test.json --model a --out run --json");
    let submitted = project.lines("run/submissions/a/test_predictions.json");
    assert_eq!(column(&submitted, "sample_id"), column(&rows, "sample_id"));
    assert_eq!(column(&submitted, "target"), column(&rows, "input"));
}

#[test]
fn a_selection_of_the_cases_is_called_a_partial_submission() {
    let server = Server::start(|request| request.say("其他"));
    let project = Project::new(&server, 1, 1);
    project.write("test.json", queries(&[("甲", ""), ("乙", ""), ("丙", "")]));
    let run = |flags: &str| project.json(&format!("run cblue/kuake-qic --data test.json --model a {flags} --json"));
    assert_warns(&run("--limit 2"), "partial: --limit keeps 2 of 3 cases");
    assert_warns(&run("--sample 1"), "partial: --sample keeps 1 of 3 cases");
    assert!(!warnings(&run("--limit 3")).contains("partial"));
}

#[test]
fn a_run_that_stopped_early_says_that_its_submission_is_partial_until_it_is_resumed() {
    let server = Server::start(|request| request.say("其他"));
    let project = Project::new(&server, 1, 1);
    // Each call can cost 1, and does.
    project.configure(&server, "", "max_tokens = 2\nprice_input = 0\nprice_output = 500000");
    project.write("test.json", queries(&[("甲", ""), ("乙", ""), ("丙", "")]));
    let command = "run cblue/kuake-qic --data test.json --model a --out run --json";

    let stopped = project.run(&format!("{command} --budget 1.5")).exits(3).json();
    assert_warns(&stopped, "is partial: the run stopped before 2 of its 3 rows");
    assert_warns(&stopped, "in 2 of 3 rows (0 unreadable, 2 without a reply)");
    assert!(!warnings(&project.json(command)).contains("KUAKE-QIC_test.json"));
}
