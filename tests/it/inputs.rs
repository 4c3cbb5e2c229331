//! The shapes that cases and answers come in, and bad input, which is refused before anything is spent.

use serde_json::json;

use crate::project::{Project, RUN};
use crate::server::{Request, Server};

#[test]
fn every_spelling_of_the_same_cases_is_the_same_run() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 2);
    project.json(RUN);
    let original = project.read("cases.json");
    let table = "编号,标题,病例描述,问题,参考答案\r\n0,病名0,第0例病情。,第0例问题1？,第0例参考1。\r\n0,,,第0例问题2？,第0例参考2。\r\n";
    for spelling in [
        original.replace("\"answer\"", "\"solution\"").replace("\"id\":0", "\"id\":\"0\"").into_bytes(),
        original.replace("\"id\":0,", "").into_bytes(),
        format!("\u{feff}{table}").into_bytes(),
        encoding_rs::GB18030.encode(table).0.into_owned(),
    ] {
        project.write("cases.json", spelling);
        assert_eq!(project.json(RUN)["calls"]["sent"], 0);
    }
}

#[test]
fn supplied_answers_are_joined_by_id_and_turn_and_the_rest_is_missing() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 2);
    project.write("千问.csv", "turn,id,model_answer\n2,1.0,丁\n1,0,甲\n2,0,\n1,9,戊\n");
    let command = "grade cmb-clin --data cases.json --answers 千问.csv --judge judge --out run --json";
    assert_eq!(project.run(command).exits(3).says("not in the data: 9 (row 5)").json()["results"][0]["model"], "千问");
    assert_eq!(project.column("status"), ["scored", "empty", "missing", "scored"]);
    assert_eq!(project.column("answer")[3], "丁");
}

#[test]
fn bad_input_names_the_file_the_row_and_the_fix() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 2);
    let good = json!({"id": 1, "description": "d", "QA_pairs": [{"question": "q"}]});
    let run = "run cmb-clin --data bad --model a --judge judge";
    let grade = "grade cmb-clin --data cases.json --answers bad --judge judge";
    let dialogue = "grade dialogue --data bad --judge judge";
    for (command, content, message) in [
        (run, format!("{good}\n{good}"), "bad: line 2: the id 1 is already used at line 1"),
        (
            run,
            format!("{good}\n{{\"id\": 2, \"QA_pairs\": [{{}}]}}"),
            "bad: line 2: entry 1 of `QA_pairs`: it has no `question`",
        ),
        (run, good.to_string().replace("description", "descripton"), "if `descripton` is meant"),
        (run, r#"{"id": 1, "description": "d", "QA_pairs": []}"#.to_owned(), "one or more"),
        (run, r#"{"id": 1, "messages": []}"#.to_owned(), "use the task `dialogue`"),
        (run, "[]".to_owned(), "bad has no rows"),
        (grade, "id,answer\n0,x".to_owned(), "bad: row 2: case 0 has 2 turns; add a `turn` column"),
        (grade, "id,turn,answer\n0,0,x".to_owned(), "counted from 1"),
        (grade, "id,turn,answer\n0,3,x".to_owned(), "case 0 has no turn 3"),
        (grade, "id,turn,answer\n0,1,x\n0,1,y".to_owned(), "bad: row 3: bad already has a different answer"),
        (grade, "id,turn,answer\nq0,1,x".to_owned(), "none of its ids"),
        (
            dialogue,
            r#"{"messages": [{"role": "nurse", "content": ""}]}"#.to_owned(),
            "bad: line 1: message 1: the role `nurse`",
        ),
        (
            &format!("{RUN} --rubric ./bad"),
            "name = 'x'\ndimension = []".to_owned(),
            "line 2: the key `dimension` is unknown; did you mean `dimensions`?",
        ),
        (&format!("{RUN} --judge-prompt bad"), "{ question }".to_owned(), "bad: the prompt never shows the answer"),
        (&format!("{RUN} --judge-prompt bad"), "{% if %}".to_owned(), "bad: "),
        (&format!("{RUN} --prompt bad"), "{{ reference }}".to_owned(), "bad: "),
        (&RUN.replace("cmb-clin", "cmb-clim"), String::new(), "did you mean `cmb-clin`?"),
        (&RUN.replace("--judge judge", "--judge jduge"), String::new(), "did you mean `judge`?"),
        (&RUN.replace("--judge judge", ""), String::new(), "needs a judge"),
        (&RUN.replace("cases.json", "absent.json"), String::new(), "cannot open absent.json"),
    ] {
        project.write("bad", content);
        project.run(command).exits(2).says(message);
    }
    assert_eq!(server.count(), 0);
    assert!(!project.path("run").exists() && !project.path("runs").exists());
}

#[test]
fn a_reference_beside_the_models_answer_is_never_graded_in_its_place() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 1);
    project.write("a.csv", "id,answer,prediction\n0,参考,甲\n1,参考,\n");
    project
        .run("grade cmb-clin --data cases.json --answers a.csv --judge judge --out run")
        .exits(3)
        .says("`prediction` is the one");
    assert_eq!(project.column("answer"), [json!("甲"), json!(null)]);
}
