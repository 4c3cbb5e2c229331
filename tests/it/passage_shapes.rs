//! Passages in answer files and logs, as people and their tools keep them.

use serde_json::{Value, json};

use crate::support::project::{Output, Project};
use crate::support::server::{Request, Server};

const ANSWERS: &str = "grade cmb-clin --data cases.json --judge judge --out run --answers";
const LOGS: &str = "grade dialogue --judge judge --out run --data";

/// Grades one file, and gives the passages of each item. An item without any has null.
fn graded(command: &str, file: &str, content: &str) -> (Output, Value) {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    project.write(file, content);
    let output = project.run(&format!("{command} {file}")).exits(0);
    (output, project.lines("run/items.jsonl").iter().map(|item| item["passages"].clone()).collect())
}

fn exchange(answer: Value) -> [Value; 2] {
    [json!({"role": "user", "content": "问"}), answer]
}

#[test]
fn a_table_has_them_in_a_cell_in_numbered_columns_or_in_repeated_rows() {
    for table in [
        "id,answer,passages\n0,答,\"[\"\"甲\"\", \"\"乙\"\"]\"\n",
        // pandas writes a list as Python does, and an array as NumPy does.
        "id,answer,contexts\n0,答,\"['甲', '乙']\"\n",
        "id,answer,contexts\n0,答,\"['甲'\n '乙']\"\n",
        "id,answer,source_documents\n0,答,\"[Document(metadata={'page': 1}, page_content='甲'), \
         Document(metadata={}, page_content='乙')]\"\n",
        "id,answer,检索片段1,检索片段2,检索片段3\n0,答,甲,乙,\n",
        "id,answer,context_1,context_2,context_3\n0,答,甲,乙,nan\n",
        "id,answer,passage\n0,答,甲\n0,答,乙\n",
    ] {
        assert_eq!(graded(ANSWERS, "a.csv", table).1, json!([["甲", "乙"]]), "{table}");
    }
}

#[test]
fn a_row_has_them_as_its_tool_wrote_them() {
    let documents = |member: &str| json!([{member: "甲", "document_id": "d", "score": 0.9}, {member: "乙"}]);
    for (column, value) in [
        ("retrieved_contexts", json!(["甲", "", "乙"])),
        ("metadata", json!({"retriever_resources": documents("content")})),
        ("reference", json!({"chunks": documents("content_with_weight")})),
        ("quoteList", json!([{"q": "甲", "a": ""}, {"q": "乙"}])),
        ("context", documents("page_content")),
        ("source_nodes", json!([{"node": {"text": "甲"}, "score": 1}, {"node": {"text": "乙"}}])),
    ] {
        let row = json!({"id": 0, "answer": "答", column: value}).to_string();
        assert_eq!(graded(ANSWERS, "a.jsonl", &row).1, json!([["甲", "乙"]]), "{row}");
    }
}

#[test]
fn a_column_without_texts_is_named_and_a_path_finds_them() {
    let row = json!({"id": 0, "answer": "答", "docs": [{"body": "甲"}, {"body": "乙"}]}).to_string();
    let (output, passages) = graded(ANSWERS, "a.jsonl", &row);
    output.says("no passages could be read from `docs`");
    assert_eq!(passages, json!([null]));
    let by_path = ANSWERS.replace("--answers", "--column answers.passages=docs.*.body --answers");
    assert_eq!(graded(&by_path, "a.jsonl", &row).1, json!([["甲", "乙"]]));
}

#[test]
fn each_answer_of_a_log_has_its_own() {
    let plain = || exchange(json!({"role": "assistant", "content": "答"}));
    let with = |passage: &str| exchange(json!({"role": "assistant", "content": "答", "passages": [passage]}));
    for (log, expected) in [
        (json!({"messages": ([with("甲"), plain(), with("乙")].concat())}), json!([["甲"], null, ["乙"]])),
        (json!({"messages": ([plain(), plain()].concat()), "contexts": [["甲"], ["乙"]]}), json!([["甲"], ["乙"]])),
        (json!({"messages": ([plain(), plain()].concat()), "contexts": ["甲", "乙"]}), json!([null, ["甲", "乙"]])),
    ] {
        let every_turn = LOGS.replace("--data", "--turns all --data");
        assert_eq!(graded(&every_turn, "logs.jsonl", &log.to_string()).1, expected, "{log}");
    }
}

#[test]
fn what_a_tool_returned_stands_for_them_in_a_log_that_has_none() {
    let call = json!({"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}});
    let log = json!({"messages": [
        {"role": "user", "content": "问"},
        {"role": "assistant", "content": null, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": r#"[{"text": "甲"}, {"text": "乙"}]"#},
        {"role": "assistant", "content": "答"},
    ]});
    assert_eq!(graded(LOGS, "logs.jsonl", &log.to_string()).1, json!([["甲", "乙"]]));
}

#[test]
fn a_data_set_of_ragas_is_a_log() {
    let sample = json!({"user_input": "问", "retrieved_contexts": ["甲", "乙"], "response": "答", "reference": "参考"});
    assert_eq!(graded(LOGS, "ragas.jsonl", &sample.to_string()).1, json!([["甲", "乙"]]));
}
