//! The shapes that cases and answers come in, and bad input, which is refused before anything is spent.

use std::fs;

use encoding_rs::GB18030;
use serde_json::json;

use crate::support::json::{list, text};
use crate::support::project::{Output, Project, RUN};
use crate::support::server::{Request, Server};

fn in_gb18030(text: &str) -> Vec<u8> {
    let (bytes, ..) = GB18030.encode(text);
    bytes.into_owned()
}

#[test]
fn every_spelling_of_the_same_cases_is_the_same_run() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 2);
    project.json(RUN);
    let original = project.read("cases.json");
    let table = "编号,标题,病例描述,问题,参考答案\r\n\
                 0,病名0,第0例病情。,第0例问题1？,第0例参考1。\r\n\
                 0,,,第0例问题2？,第0例参考2。\r\n";
    for spelling in [
        original.replace("\"answer\"", "\"solution\"").replace("\"id\":0", "\"id\":\"0\"").into_bytes(),
        original.replace("\"id\":0,", "").into_bytes(),
        format!("\u{feff}{table}").into_bytes(),
        in_gb18030(table),
    ] {
        assert_ne!(spelling, original.as_bytes());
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
    let summary = project.run(command).exits(3).says("not in the data: 9 (row 5)").json();
    assert_eq!(summary["results"][0]["model"], "千问");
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
        ("grade exam --data bad --answers cases.json", "id,answer\n0,".to_owned(), "blank in every row"),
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
        (&format!("{RUN} --judge-prompt bad"), "{% if %}".to_owned(), "bad: error: "),
        (&format!("{RUN} --prompt bad"), "{{ reference }}".to_owned(), "bad: error: Variable `reference`"),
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

fn parquet(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/fixtures/files/{name}.parquet", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn parquet_serves_as_cases_dialogues_exams_and_ratings() {
    let project = Project::empty();
    for name in ["cases-zstd", "dialogues", "exam", "ratings"] {
        project.write(name, parquet(name));
    }
    project.write("a.csv", "id,turn,answer\n1,1,肺炎\n1,2,休息\n2,1,超声\n3,1,休息\n");
    let counts = |command: &str| project.json(&format!("{command} --max-unscored 1"))["results"][0]["counts"].clone();
    assert_eq!(counts("grade cmb-clin --data cases-zstd --answers a.csv --judge lexical --json")["total"], 4);
    assert_eq!(counts("grade dialogue --data dialogues --judge lexical --json")["total"], 1);

    // The keys are B, C and none.
    project.write("a.csv", "id,model_answer\n0,B\n1,A\n2,A\n");
    let exam = project.json("grade exam --data exam --answers a.csv --max-unscored 50% --json");
    assert_eq!(exam["results"][0]["counts"]["scored"], 2);
    assert_eq!(exam["results"][0]["metrics"]["accuracy"]["value"], 0.5);

    let agreement = project.json("agree --human ratings --judged ratings --scale 1-5 --json");
    let dimensions: Vec<&str> = list(&agreement["results"]).iter().map(|result| text(&result["dimension"])).collect();
    assert_eq!(dimensions, ["quality"]);
}

#[test]
fn a_librarys_panic_on_a_damaged_file_is_a_plain_error() {
    let project = Project::empty();
    let mut bytes = parquet("cases-plain");
    // This makes the first text longer than its page.
    let first_text = bytes.windows(6).position(|window| window == "肺炎".as_bytes()).unwrap();
    bytes[first_text - 2] = 1;
    project.write("cases", bytes);
    project.write("a.csv", "id,answer\n2,超声\n");
    let output = project.run("grade cmb-clin --data cases --answers a.csv --judge lexical");
    output.exits(2).says("cases: it is a damaged");
}

#[test]
fn paths_may_have_spaces_and_chinese_and_a_config_may_be_in_gb18030() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    let config =
        project.read("clinjudge.toml").replace("[models.a]", "# 候选模型\n[models.\"千问\"]").replace('\n', "\r\n");
    project.write("我的 资料/配置 1.toml", in_gb18030(&config));
    project.write("我的 资料/病例 (新).txt", project.read("cases.json"));
    let mut command = project.command("run cmb-clin --model 千问 --judge judge --json");
    command.args(["--config", "我的 资料/配置 1.toml", "--data", "我的 资料/病例 (新).txt", "--out", "结果 一"]);
    let summary = Output::of(command.spawn().unwrap()).exits(0).json();
    assert_eq!(summary["results"][0]["model"], "千问");
    assert!(project.path("结果 一/report.html").exists());
}

#[test]
fn slips_in_a_config_or_in_a_name_are_explained() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    for (line, message) in [
        ("concurency = 4", "line 3: the key `concurency` is unknown; did you mean `concurrency`?"),
        ("rpm = '600'", "line 3: a number is wanted here"),
        ("rpm\u{a0}= 600", "no-break or full-width space"),
    ] {
        project.configure(&server, line, "");
        project.run(RUN).exits(2).says(message);
    }
    project.configure(&server, "", "");
    project.write("r.csv", "case,rater,score\n1,Li,4\n2,li,5\n");
    project.run("agree --human r.csv --judged r.csv").exits(2).says("r.csv: row 3: the rater `li` is spelt `Li`");
    project.write("a.csv", "id,model,answer\n0,glm,甲\n0,ＧＬＭ,甲\n");
    project.run("grade cmb-clin --data cases.json --answers a.csv --judge lexical").exits(2).says("is spelt `glm`");
}
