//! `inspect` reads what a run reads, or says how it could. All files are model-written.

use serde_json::{Value, json};

use crate::support::json::list;
use crate::support::project::Project;

#[test]
fn any_tasks_data_is_read_from_a_file_or_a_folder() {
    let project = Project::empty();
    let question =
        json!({"category1": "知识", "groupCode": 1, "round": 1, "problem": "何为贫血", "sanswer": "血红蛋白低"});
    project.write("rounds.json", json!({"知识": [question]}).to_string());
    for flags in ["--task llmeval-med", ""] {
        let inspection = project.json(&format!("inspect rounds.json --as cases {flags} --json"));
        assert_eq!(inspection["rows"][0]["turns"], json!([{"question": "何为贫血", "reference": "血红蛋白低"}]));
    }
    project.write_lines("pairs/dev.json", [json!({"sentence1": "头疼", "sentence2": "头痛", "label": "1"})]);
    for path in ["pairs/dev.json", "pairs"] {
        let inspection = project.json(&format!("inspect {path} --as cases --task clue/afqmc --json"));
        assert_eq!((&inspection["count"], &inspection["rows"][0]["answer"]), (&json!(1), &json!("1")));
    }
    project.write_lines("sent/answers.json", [json!({"id": 0, "label": "0"})]);
    let inspection = project.json("inspect sent --as answers --task clue/afqmc --data pairs --json");
    assert_eq!(inspection["rows"], json!([{"id": "0", "model": "sent", "answer": "0"}]));
}

#[test]
fn one_cell_that_is_no_number_costs_only_its_own_key() {
    let project = Project::empty();
    project.write("exam", "question,A,B,C,answer\n甲,x,y,z,3\n乙,x,y,z,待定\n丙,x,y,z,1");
    let inspection = project.run("inspect exam --as exam --json").exits(0).says("no number (at row 3)").json();
    let keys: Vec<&Value> = list(&inspection["rows"]).iter().map(|row| &row["answer"]).collect();
    assert_eq!(keys, ["C", "待定", "A"]);

    project.write("exam", "question,A,B,answer\n甲,x,y,待定");
    project.run("inspect exam --as exam").exits(2).says("from row 2 on");
}

#[test]
fn pairs_under_other_names_load_or_the_refusal_says_how() {
    let project = Project::empty();
    let log =
        |ask: &str, told: &str| [json!({"messages": [{ask: "头痛", told: "几天了"}, {ask: "三天", told: "先休息"}]})];
    let context = json!([{"role": "user", "content": "头痛"}, {"role": "assistant", "content": "几天了"}]);
    let expected = json!([{"id": "0", "context": context, "question": "三天", "answer": "先休息"}]);
    project.write_lines("log", log("chat_input", "chat_output"));
    assert_eq!(project.json("inspect log --as dialogues --json")["rows"], expected);

    project.write_lines("log", log("来", "往"));
    project.run("inspect log --as dialogues").exits(2).says("messages.0.来").says("data.question=messages.*.NAME");
    let flags = "--column data.question=messages.*.来 --column data.answer=messages.*.往";
    assert_eq!(project.json(&format!("inspect log --as dialogues --json {flags}"))["rows"], expected);
}
