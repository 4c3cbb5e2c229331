//! `--column` and `inspect`, on model-written files.

use serde_json::{Value, json};

use crate::support::json::{find, text};
use crate::support::project::Project;
use crate::support::server::Server;
use crate::support::service::Service;

const GRADE: &str = "grade exam --data exam.csv --answers out.jsonl --out run --json";
const EXAM_COLUMNS: &str = "--column data.id=流水号 --column data.question=正文 --column data.A=甲 --column data.B=乙 \
                            --column data.answer=对的";
const ANSWER_COLUMNS: &str = "--column answers.id=meta.no --column answers.answer=result.outputs.-1.text";

/// The second of the two replies is wrong.
fn project_with_odd_files() -> Project {
    let project = Project::empty();
    project.write("exam.csv", "月考试卷\n流水号,正文,甲,乙,对的,出题人\nx,夜盲缺什么,维生素A,维生素D,A,王\ny,佝偻病缺什么,维生素A,维生素D,B,李\n");
    let row =
        |no| json!({"id": "req", "meta": {"no": no}, "result": {"outputs": [{"text": "…"}, {"text": "答案：A"}]}});
    project.write_lines("out.jsonl", [row("y"), row("x")]);
    project
}

#[test]
fn any_layout_can_be_mapped() {
    let project = project_with_odd_files();
    project.json(&format!("{GRADE} {EXAM_COLUMNS} {ANSWER_COLUMNS}"));
    assert_eq!(project.column("case"), ["x", "y"]);
    assert_eq!(project.column("correct"), [true, false]);
}

#[test]
fn a_missing_column_is_answered_with_what_the_file_has_and_the_flag() {
    let project = project_with_odd_files();
    project.run(GRADE).exits(2).says("no header was found").says("--column data.question=SOURCE");
    let unmapped = format!("{GRADE} {EXAM_COLUMNS}");
    project.run(&unmapped).exits(2).says("result.outputs.0.text").says("--column answers.answer=SOURCE");
    project.run(&format!("{unmapped} --lang zh")).exits(2).says("请添加，或用 --column answers.answer=SOURCE");
}

#[test]
fn a_choice_that_takes_no_effect_is_refused() {
    let project = project_with_odd_files();
    for (choice, words) in [
        ("answers.anser=meta.no", "`anser`"),
        ("answers.model=meta.name", "no row has `meta.name`"),
        ("data.explanation=解说", "the first row has 流水号, 正文"),
        ("human.case=x", "data, answers, key"),
        ("key.answer=x", "--key"),
        ("answer", "ROLE.NAME=SOURCE"),
    ] {
        project.run(&format!("{GRADE} {EXAM_COLUMNS} {ANSWER_COLUMNS} --column {choice}")).exits(2).says(words);
    }
    assert!(!project.path("run").exists());
}

#[test]
fn a_source_that_only_later_rows_have_is_found_and_the_others_are_missing() {
    let project = project_with_odd_files();
    project.write_lines("out.jsonl", [json!({"id": "x", "failure": 1}), json!({"id": "y", "got": {"text": "B"}})]);
    let output = project.run(&format!("{GRADE} {EXAM_COLUMNS} --column answers.answer=got.text"));
    output.says("1 row holds no answer");
    assert_eq!(project.column("status"), ["missing", "scored"]);
}

#[test]
fn a_key_file_and_a_tasks_own_fields_can_be_mapped() {
    let project = Project::empty();
    project.write("exam.csv", "id,question,A,B\n1,夜盲缺什么,维生素A,维生素D\n");
    project.write("key.csv", "id,定稿\n1,B\n");
    project.write("a.csv", "id,response\n1,B\n");
    project.json("grade exam --data exam.csv --key key.csv --column key.answer=定稿 --answers a.csv --out run --json");
    assert_eq!(project.column("correct"), [true]);

    let project = Project::empty();
    project.write("pairs.csv", "id,左,右,同义\n1,头疼,头痛,1\n2,头疼,脚疼,0\n");
    project.write("a.csv", "id,prediction\n1,1\n2,1\n");
    let columns = "--column data.sentence1=左 --column data.sentence2=右 --column data.label=同义";
    project.json(&format!("grade clue/afqmc --data pairs.csv --answers a.csv {columns} --out run --json"));
    assert_eq!(project.column("correct"), [true, false]);
}

#[test]
fn ratings_and_judges_scores_have_a_role_each() {
    let project = Project::empty();
    project.write("human.csv", "单号,谁,第一题\na,王,1\nb,王,3\nc,王,5\n");
    let row = |no, score| json!({"no": no, "out": {"f": score}});
    project.write_lines("judge.jsonl", [row("a", 2), row("b", 3), row("c", 4)]);
    let columns = "--column human.case=单号 --column human.rater=谁 --column human.fluency=第一题 \
                   --column judged.case=no --column judged.fluency=out.f";
    let agreement = project.json(&format!("agree --human human.csv --judged judge.jsonl --scale 1-5 {columns} --json"));
    let fluency = find(&agreement["results"], "dimension", "fluency");
    assert_eq!((&fluency["n"], &fluency["item"]["spearman"]["value"]), (&json!(3), &json!(1.0)));
}

#[test]
fn run_and_audit_take_the_flag() {
    let server = Server::start(|request| request.usual());
    let project = Project::new(&server, 0, 0);
    project.write("cases.csv", "主诉,想问,专家意见\n咳嗽三天,要拍片吗,暂时不必。多饮水。\n");
    let columns = "--column data.description=主诉 --column data.question=想问 --column data.reference=专家意见";
    project.json(&format!("run cmb-clin --data cases.csv --model a --judge judge {columns} --json"));
    assert!(server.requests()[0].text().contains("咳嗽三天") && server.requests()[1].text().contains("暂时不必"));
    project.run(&format!("audit --data cases.csv --judge judge {columns} --dry-run")).exits(0);
}

#[test]
fn a_submission_takes_columns() {
    let server = Server::start(|request| request.usual());
    let project = Project::new(&server, 1, 1);
    let service = Service::start(&project, "");
    let mut submission = json!({
        "task": "exam",
        "data": [{"id": 1, "question": "夜盲缺什么", "options": ["维生素A", "维生素D"], "answer": "A"}],
        "answers": [{"id": 1, "got": {"text": "答案：A"}}],
    });
    let refusal = service.post("/v1/runs", &submission).is(400).text();
    assert!(refusal.contains("`columns=answers.answer=SOURCE`") && refusal.contains("got.text"), "{refusal}");
    submission["columns"] = json!(["answers.answer=got.text"]);
    let run = service.finished(&service.post("/v1/runs", &submission).is(202).header("location"));
    assert_eq!(run["summary"]["results"][0]["metrics"]["accuracy"]["value"], 1.0);
}

fn uses(inspection: &Value) -> Vec<String> {
    let columns = inspection["columns"].as_array().unwrap().iter();
    columns.map(|column| format!("{}={}", text(&column["name"]), text(&column["source"]))).collect()
}

#[test]
fn inspect_shows_which_column_became_what() {
    let project = project_with_odd_files();
    let exam = project.json(&format!("inspect exam.csv --as exam {EXAM_COLUMNS} --rows 1 --json"));
    assert_eq!(uses(&exam), ["id=流水号", "question=正文", "a=甲", "b=乙", "answer=对的"]);
    assert_eq!((&exam["unused"], &exam["count"], &exam["container"]), (&json!(["出题人"]), &json!(2), &json!("csv")));
    let options = json!({"A": "维生素A", "B": "维生素D"});
    assert_eq!(exam["rows"], json!([{"id": "x", "question": "夜盲缺什么", "options": options, "answer": "A"}]));

    let answers = project.json(&format!("inspect out.jsonl --as answers {ANSWER_COLUMNS} --json"));
    assert_eq!(uses(&answers), ["id=meta.no", "answer=result.outputs.-1.text"]);
    assert_eq!(answers["unused"], json!(["id"]));
    assert_eq!(answers["rows"][0], json!({"id": "y", "model": "out", "answer": "答案：A"}));
}

#[test]
fn inspect_names_the_format_in_both_languages() {
    let project = Project::empty();
    project.write_lines("a", [json!({"instruction": "头痛", "output": "休息", "科室": "内科"})]);
    let english = project.run("inspect a --as dialogues").exits(0).stdout;
    assert!(english.contains("recognised as Alpaca") && english.contains("Not used: 科室"), "{english}");
    let chinese = project.run("inspect a --as dialogues --lang zh").exits(0).stdout;
    assert!(chinese.contains("识别为 Alpaca") && chinese.contains("answer: 休息"), "{chinese}");
    project.run("inspect a --as cases").exits(2).says("--column data.question=");
}

#[test]
fn inspect_with_the_data_decides_as_grade_does() {
    let project = Project::empty();
    project.write(
        "exam.csv",
        "id,question,A,B,answer\n1,夜盲缺什么,维生素A,维生素D,A\n2,佝偻病缺什么,维生素A,维生素D,B\n",
    );
    project.write("wide.csv", "id,answer,glm-4\n1,A,B\n2,B,B\n");
    project.run("inspect wide.csv --as answers").exits(0).says("glm-4; add --task and --data");
    let inspection = project.json("inspect wide.csv --as answers --task exam --data exam.csv --json");
    assert_eq!(uses(&inspection), ["answer=glm-4", "id=id"]);
    assert_eq!((&inspection["unused"], &inspection["rows"][0]["answer"]), (&json!(["answer"]), &json!("B")));
}
