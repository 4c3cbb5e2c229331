//! LLMEval-Med: its conversations, checklists, categories and share of usable answers.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::json::{list, text};
use crate::support::project::{Project, assert_close, shared_json};
use crate::support::server::{Request, Response, Server};

const RUN: &str = "run llmeval-med --data dataset.json --model a --judge judge --out run --json";

fn score(request: &Request, score: usize) -> Response {
    request.say(&json!({"reason": "理由", "overall": score}).to_string())
}

/// A question ends with the score that its answer gets.
fn judge_by_the_question(request: &Request) -> Response {
    if !request.is_for_judge() {
        return request.usual();
    }
    match request.tagged("question").chars().last().and_then(|last| last.to_digit(10)) {
        Some(digit) => score(request, digit as usize),
        None => request.say("不好说"),
    }
}

fn question(category: &str, group: u32, round: u32, problem: &str, difficulty: &str) -> Value {
    json!({
        "category1": category, "category2": "用药", "round": round, "problem": problem, "groupCode": group,
        "sanswer": format!("参考：{problem}"), "difficulty": difficulty, "checklist": format!("核心需求：{problem}"),
    })
}

/// Both categories have a group 1, and the first one's rounds are apart and out of order.
fn dataset() -> Value {
    let mut without_checklist = question("医疗推理", 1, 1, "病因4", "难");
    without_checklist["checklist"] = Value::Null;
    json!({
        "医疗知识": [
            question("医疗知识", 1, 2, "追问3", "难"),
            question("医疗知识", 2, 1, "禁忌1", "易"),
            question("医疗知识", 1, 1, "剂量5", "易"),
        ],
        "医疗推理": [without_checklist],
    })
}

fn usability(metrics: &Value) -> &Value {
    &metrics["usability_rate"]["value"]
}

#[test]
fn a_group_is_a_conversation_and_the_share_rated_four_or_more_ranks() {
    let server = Server::start(judge_by_the_question);
    let project = Project::new(&server, 0, 0);
    // Python writes a missing cell as NaN.
    project.write("dataset.json", dataset().to_string().replace("null", "NaN"));
    let summary = project.json(&format!("{RUN} --slice difficulty"));
    let result = &summary["results"][0];

    assert_eq!(project.column("case"), ["医疗知识-1", "医疗知识-1", "医疗知识-2", "医疗推理-1"]);
    assert_eq!(result["main"], "usability_rate");
    assert_eq!(usability(&result["metrics"]), 0.5);
    assert_eq!(result["metrics"]["overall"]["value"], 13.0 / 4.0);
    assert_close(usability(&result["slices"]["category1"]["医疗知识"]), 1.0 / 3.0, 1e-12);
    assert_eq!(usability(&result["slices"]["category1"]["医疗推理"]), 1.0);
    // Each turn has a difficulty of its own.
    assert_eq!(result["slices"]["difficulty"]["难"]["overall"]["value"], 3.5);
    assert_eq!(result["slices"]["difficulty"]["易"]["overall"]["value"], 3.0);

    let (to_the_judge, to_the_model): (Vec<Request>, Vec<Request>) =
        server.requests().into_iter().partition(Request::is_for_judge);
    let asked = |last: &str| to_the_model.iter().find(|request| request.text().ends_with(last)).unwrap();
    assert_eq!(asked("追问3").messages(), ["剂量5", &asked("剂量5").answer(), "追问3"]);
    assert_eq!(asked("病因4").messages(), ["病因4"]);
    let judged = |problem: &str| to_the_judge.iter().find(|request| request.tagged("question") == problem).unwrap();
    assert_eq!(judged("追问3").tagged("checklist"), "核心需求：追问3");
    assert_eq!(judged("追问3").tagged("reference"), "参考：追问3");
    assert!(!judged("病因4").text().contains("<checklist>"));
    assert!(project.read("run/report.html").contains("核心需求：追问3"));
}

#[test]
fn an_answer_without_a_verdict_is_no_score_but_counts_in_the_publishers_figure() {
    let server = Server::start(judge_by_the_question);
    let project = Project::new(&server, 0, 0);
    project.write("dataset.json", dataset().to_string().replace("禁忌1", "禁忌"));
    let summary = project.run(RUN).exits(3).json();
    let rate = &summary["results"][0]["metrics"]["usability_rate"];
    assert_close(&rate["value"], 2.0 / 3.0, 1e-12);
    assert_eq!(rate["at_lowest"], 0.5);
}

#[test]
fn several_verdicts_are_averaged_before_the_bound_is_applied() {
    for (verdicts, expected) in [([3, 4, 5], 1.0), ([4, 4, 3], 0.0)] {
        let calls = AtomicUsize::new(0);
        let server = Server::start(move |request| {
            if request.is_for_judge() {
                score(request, verdicts[calls.fetch_add(1, Ordering::SeqCst)])
            } else {
                request.usual()
            }
        });
        let project = Project::new(&server, 0, 0);
        project.configure(&server, "", "temperature = 1.0");
        project.write("dataset.json", json!({"医疗知识": [question("医疗知识", 1, 1, "剂量", "易")]}).to_string());
        let summary = project.json(&format!("{RUN} --judge-samples 3"));
        assert_eq!(usability(&summary["results"][0]["metrics"]), expected, "{verdicts:?}");
    }
}

#[test]
fn the_publishers_file_of_answers_is_graded_as_it_is() {
    let server = Server::start(judge_by_the_question);
    let project = Project::new(&server, 0, 0);
    project.write("dataset.json", dataset().to_string());
    let mut answered = dataset();
    for row in answered.as_object_mut().unwrap().values_mut().flat_map(|rows| rows.as_array_mut().unwrap()) {
        row["model_answer"] = json!(format!("答：{}", text(&row["problem"])));
    }
    project.write("output.json", answered.to_string());
    let summary =
        project.json("grade llmeval-med --data dataset.json --answers output.json --judge judge --out run --json");
    assert_eq!(usability(&summary["results"][0]["metrics"]), 0.5);
    assert_eq!(project.column("answer"), ["答：剂量5", "答：追问3", "答：禁忌1", "答：病因4"]);

    // The reference is never taken for an answer.
    project.run("grade llmeval-med --data dataset.json --answers dataset.json --judge judge").exits(2);
}

#[test]
fn a_broken_conversation_or_bound_is_refused_before_any_call() {
    let server = Server::start(judge_by_the_question);
    let project = Project::new(&server, 0, 0);
    for (old, new, words) in [
        (r#""round":2"#, r#""round":3"#, "dataset.json: the conversation 医疗知识-1 lacks round 2"),
        (r#""round":2"#, r#""round":1"#, "entry 3 of `医疗知识`: the conversation 医疗知识-1 has round 1 twice"),
        (r#""problem":"禁忌1""#, r#""problem":"""#, "entry 2 of `医疗知识`: `problem` is blank"),
    ] {
        project.write("dataset.json", dataset().to_string().replace(old, new));
        project.run(RUN).exits(2).says(words);
    }
    project.write("r.toml", "name = 'r'\nusable_from = 6\ndimensions = [{ name = 'overall', min = 1, max = 5 }]");
    project.run(&format!("{RUN} --rubric r.toml")).exits(2).says("above 1 and at most 5");
    assert_eq!(server.count(), 0);
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_publishers_rows_give_its_conversations_checklists_and_categories() {
    // Only an answer whose checklist reaches the judge is usable.
    let server = Server::start(|request| match request.is_for_judge() {
        true if request.tagged("checklist").is_empty() => score(request, 3),
        true => score(request, 4),
        false => request.usual(),
    });
    let project = Project::new(&server, 0, 0);
    project.link("dataset.json", "data/llmeval-med/dataset.json");
    let summary = project.json(RUN);
    let cases = project.lines("run/cases.jsonl");

    let expected = shared_json("data/llmeval-med/expected.json");
    let categories = summary["results"][0]["slices"]["category1"].as_object().unwrap();
    assert_eq!((categories.len(), cases.len()), (3, 90));
    for (category, metrics) in categories {
        let count = |name: &str| expected[category][name].as_f64().unwrap();
        let conversations: Vec<&Value> = cases.iter().filter(|case| text(&case["id"]).starts_with(category)).collect();
        let turns: usize = conversations.iter().map(|case| list(&case["turns"]).len()).sum();
        assert_eq!([conversations.len() as f64, turns as f64], [count("conversations"), count("turns")]);
        assert_close(usability(metrics), count("with_checklist") / count("turns"), 1e-12);
    }
}
