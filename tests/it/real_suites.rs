//! PromptCBLUE, CBLUE and CLUE on publishers' rows, against their scorers and scikit-learn.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::project::{Project, assert_close, shared_json};
use crate::support::server::Server;

#[test]
#[ignore = "needs ../shared/data"]
fn every_expected_score_is_matched() {
    let project = Project::empty();
    project.link("d", "data");
    for (suite, files, expected, tasks) in [
        (
            "promptcblue",
            "--data d/promptcblue/gold.jsonl --answers d/promptcblue/answers.jsonl",
            "expected-official.json",
            16,
        ),
        ("cblue", "--data d/cblue --answers d/cblue", "expected.json", 8),
        ("clue", "--data d/clue --answers d/clue --max-unscored 1", "expected.json", 6),
    ] {
        let summary = project.json(&format!("grade {suite} {files} --json"));
        let expected = shared_json(&format!("data/{suite}/{expected}"));
        assert_eq!(expected.as_object().unwrap().len(), tasks);
        for (task, scores) in expected.as_object().unwrap() {
            let result = summary["results"].as_array().unwrap().iter().find(|result| result["task"] == *task).unwrap();
            for (metric, score) in scores.as_object().unwrap() {
                println!("{task} {metric}: ours {}", result["metrics"][metric]["value"]);
                assert_close(&result["official"]["metrics"][metric]["value"], score.as_f64().unwrap(), 1e-6);
                if suite != "promptcblue" {
                    assert_close(&result["metrics"][metric]["value"], score.as_f64().unwrap(), 1e-6);
                }
            }
        }
    }
}

/// The publisher's lists are sets to its scorer.
fn as_sets(results: &Value) -> Vec<(String, Value)> {
    let tasks = results.as_object().unwrap().iter().map(|(task, rows)| (task.replace("CMeIE-V2", "CMeIE"), rows));
    let mut all = Vec::new();
    for (task, row) in
        tasks.flat_map(|(task, rows)| rows.as_array().unwrap().iter().map(move |row| (task.clone(), row)))
    {
        let mut answer = row["answer"].clone();
        answer.sort_all_objects();
        if let Some(list) = answer.as_array_mut() {
            list.sort_by_key(Value::to_string);
            list.dedup();
        }
        all.push((format!("{task} {}", row["sample_id"]), answer));
    }
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}

#[test]
#[ignore = "needs ../shared/data"]
fn parsing_the_official_way_gives_the_publishers_structured_files() {
    for (replies, structured, rows) in
        [("toy-dev.json", "toy-dev-structured.json", 80), ("baichuan-replies.jsonl", "baichuan-structured.json", 200)]
    {
        let project = Project::empty();
        project.link("d", &format!("data/promptcblue/{replies}"));
        project.json("grade promptcblue --data d --answers d --out run --json");
        let ours = as_sets(&serde_json::from_str(&project.read("run/submissions/d/results.json")).unwrap());
        let theirs = as_sets(&shared_json(&format!("data/promptcblue/{structured}")));
        assert_eq!((ours.len(), theirs.len()), (rows, rows));
        ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    }
}

/// The gold as the task's prompt asks for it, worded from the prompt and the data alone.
fn gold_reply(task: &Value, key: &Value, prompt: &str) -> String {
    let gold = key["gold"].as_str().unwrap_or_default();
    let list = || serde_json::from_str::<Vec<Value>>(gold).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let lines: Vec<String> = match task["parser"].as_str().unwrap() {
        _ if task["reader"] == "promptcblue" => vec![gold.to_owned()],
        "label" => vec![task["labels"][gold].as_str().unwrap_or_default().to_owned()],
        "choice" => vec![format!("答案：{gold}")],
        "excerpt" => vec![text(&list()[0])],
        "diagnoses" => gold
            .split("##")
            .filter(|term| prompt.lines().rev().skip(1).any(|line| line == *term))
            .map(str::to_owned)
            .collect(),
        "spans" => list()
            .iter()
            .map(|it| format!("{}：{}", text(&task["labels"][text(&it["type"])]), text(&it["entity"])))
            .collect(),
        _ => list()
            .iter()
            .map(|it| [&it["subject"], &it["predicate"], &it["object"]["@value"]].map(text).join(" | "))
            .collect(),
    };
    if lines.is_empty() { "无".to_owned() } else { lines.join("\n") }
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_gold_in_the_prompts_format_scores_full_marks_or_the_cap_and_a_wrong_answer_does_not() {
    for (suite, data, tasks) in
        [("promptcblue", "promptcblue/gold.jsonl", 16), ("cblue", "cblue", 8), ("clue", "clue", 8)]
    {
        // A first run, with wrong answers, shows which prompt belongs to which case.
        let replies: Arc<Mutex<HashMap<String, String>>> = Arc::default();
        let known = replies.clone();
        let server = Server::start(move |request| {
            request.say(known.lock().unwrap().get(&request.text()).map_or("不知道", String::as_str))
        });
        let project = Project::new(&server, 1, 1);
        project.link("d", &format!("data/{data}"));
        let wrong = project.json(&format!("run {suite} --data d --model b --out run --no-cache --json"));
        let manifest: Value = serde_json::from_str(&project.read("run/manifest.json")).unwrap();
        let task_of = |case: &Value| &manifest["tasks"][case["task"].as_u64().unwrap_or(0) as usize]["task"];
        let cases: HashMap<String, Value> = project
            .lines("run/cases.jsonl")
            .into_iter()
            .map(|it| (format!("{}{}", task_of(&it)["name"], it["id"]), it))
            .collect();
        for line in project.lines("run/journal.jsonl") {
            let (case, prompt) = (
                &cases[&format!("{}{}", line["call"]["task"], line["call"]["case"])],
                line["request"]["messages"][0]["content"].as_str().unwrap(),
            );
            replies.lock().unwrap().insert(prompt.to_owned(), gold_reply(task_of(case), &case["key"], prompt));
        }
        let right = project.json(&format!("run {suite} --data d --model a --no-cache --out right --json"));

        assert_eq!(right["results"].as_array().unwrap().len(), tasks);
        for (right, wrong) in right["results"].as_array().unwrap().iter().zip(wrong["results"].as_array().unwrap()) {
            let (main, metrics) = (right["main"].as_str().unwrap(), &right["metrics"]);
            let cap = metrics.get("micro_f1_cap").map_or(json!(1.0), |cap| cap["value"].clone()).as_f64().unwrap();
            println!(
                "{}: {} of {cap}; retrieval {}",
                right["task"], metrics[main]["value"], metrics["retrieval_recall"]["value"]
            );
            assert_close(&metrics[main]["value"], cap, 1e-9);
            assert!(wrong["metrics"][main]["value"].as_f64() < Some(0.1) && cap > 0.85);
            assert!(metrics.get("retrieval_recall").is_none_or(|recall| recall["value"].as_f64() >= Some(0.75)));
        }
    }
}
