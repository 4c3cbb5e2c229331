//! What is cut from a reply is counted, in a run and in the service, and a former extractor is not spoken of.

use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::server::{Request, Response, Server};
use crate::support::service::Service;

const GRADE_EXAM: &str = "grade cmb-exam --data exam.json --answers answers.jsonl --out run --json";

fn messages(answer: &str) -> Value {
    json!([{"role": "user", "content": "咳嗽三天"}, {"role": "assistant", "content": answer}])
}

fn exam(server: &Server, replies: &[&str]) -> Project {
    let project = Project::new(server, 0, 0);
    let question = |id: usize| {
        json!({
            "id": id, "question_type": "单项选择题", "question": format!("第{id}题"), "answer": "C",
            "option": {"A": "叶酸", "B": "泼尼松", "C": "硫酸亚铁", "D": "输血"},
        })
    };
    project.write_lines("exam.json", (0..replies.len()).map(question));
    let answers = replies.iter().enumerate().map(|(id, reply)| json!({"id": id, "response": reply}));
    project.write_lines("answers.jsonl", answers);
    project
}

#[test]
fn no_draft_letter_is_taken_wherever_the_thinking_stands() {
    let after_a_long_start = "患者面色苍白，指甲扁平。".repeat(5) + "\n<think>答案：D。</think>\n选C";
    let replies = [
        "\u{200b}<THINK>答案：D。</THINK>选C",
        "明白。\n<think>\n答案：D。\n</think>\n选C",
        "<think>嗯</think>再核对。<think>答案：D。</think>选C",
        "选C\n<think>答案：D。",
        "选C\n<think>答案：D。</think>\n谢谢。",
        "答案：D。\n\n## Final Response\n\n选C",
        "选C\n\n## Final Response\n仅供参考",
        &after_a_long_start,
    ];
    let server = Server::start(Request::usual);
    let project = exam(&server, &replies);
    project.json(GRADE_EXAM);
    assert_eq!(project.column("parsed"), ["C"; 8]);
}

#[test]
fn a_run_counts_every_cut_and_warns_of_those_that_may_have_cost_words() {
    let replies = [
        "<think>像结核</think>拍胸片。别管 </think> 标记。",
        "像结核</think>拍胸片。",
        "像肿瘤\n</think>\n拍胸片。",
        "您好。\n<think>像结核</think>\n拍胸片。",
        "拍胸片。\n<think>像结核",
        "拍胸片。\n\n## Final Response\n仅供参考",
    ];
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 0, 0);
    let rows = replies.iter().enumerate().map(|(id, reply)| json!({"id": id, "messages": messages(reply)}));
    project.write_lines("logs.jsonl", rows);
    let summary = project.json("grade dialogue --data logs.jsonl --judge judge --out run --json");

    let plain = "拍胸片。";
    assert_eq!(project.column("answer"), ["拍胸片。别管 </think> 标记。", plain, plain, plain, plain, replies[5]]);
    assert_eq!(summary["results"][0]["counts"]["thinking_removed"], 5);
    let warnings = summary["warnings"].to_string();
    for words in [
        "2 answers have a closing marker of thinking that nothing opens",
        "(cases 1, 2)",
        "1 answer has a few words before a block of thinking",
        "1 answer goes on into thinking that never closes",
        "2 answers still hold what looks like a control token",
    ] {
        assert!(warnings.contains(words), "{words} is not in {warnings}");
    }
    assert!(project.read("run/report.html").contains("2 个回答中有思考过程的结束标记"));
}

#[test]
fn the_service_applies_a_models_markers_and_warns_of_what_is_left() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 0, 0);
    project.configure(&server, "", "thinking = ['<|plan|>', '<|say|>']");
    let service = Service::start(&project, "");
    let post = |model: Value, answer: &str| {
        service.post("/v1/grade", &json!({"judge": "judge", "model": model, "messages": messages(answer)}))
    };
    let reply = "<|plan|>像结核<|say|>拍胸片。";
    for model in ["a", "cand-b"] {
        let grade = post(json!(model), reply).is(200).json();
        assert_eq!((&grade["status"], &grade["warnings"]), (&json!("scored"), &json!([])));
    }
    assert!(server.requests().iter().all(|request| !request.text().contains("像结核")));

    assert!(post(Value::Null, reply).is(200).json()["warnings"].to_string().contains("`<|plan|>`"));
    assert!(post(json!("a"), "像结核<|say|>拍胸片。").is(200).json()["warnings"].to_string().contains("nothing opens"));
    assert_eq!(post(json!("nobody"), reply).is(400).json()["error"]["field"], "model");
}

#[test]
fn the_failures_of_a_replaced_extractor_are_not_stated() {
    let server = Server::start(|request| match request.model() {
        "cand-b" => Response::error(500, "server_error", "boom"),
        _ => request.say("Answer: C"),
    });
    let project = exam(&server, &["补铁就行。"; 2]);
    project.configure(&server, "max_attempts = 1", "price_input = 0\nprice_output = 1000000");
    let failed = project.run(&format!("{GRADE_EXAM} --extractor b")).exits(3).json();
    assert_eq!(failed["failures"][0]["model"], "b");

    let summary = project.json(&format!("{GRADE_EXAM} --extractor c"));
    assert!(summary["failures"].is_null() && !summary["warnings"].to_string().contains("boom"));
    assert_eq!(summary["results"][0]["usage"]["extractor"]["calls"], 2);
    // A reply of nine characters costs 9.
    assert_eq!(summary["calls"]["spent"], 18.0);
}
