//! Files in which the gold could pass for the answers, or rows for one another. All are model-written.

use serde_json::{Value, json};

use crate::known_formats::{CHOSEN, GRADE_CASES, GRADE_EXAM, KEYS, QUESTIONS, project};
use crate::support::json::{list, text};
use crate::support::project::Project;
use crate::support::server::Server;

fn graded(command: &str, answers: &str, flags: &str) -> (Project, Value) {
    let project = project();
    project.write("answers", answers);
    let summary = project.json(&format!("{command} {flags}"));
    (project, summary)
}

#[track_caller]
fn assert_stops(command: &str, answers: &str, flags: &[&str]) {
    let project = project();
    project.write("answers", answers);
    flags.iter().fold(project.run(command).exits(2), |output, flag| output.says(flag));
    assert!(!project.path("run").exists());
}

/// Each model's name and its number of right answers.
fn right_answers(summary: &Value) -> Vec<String> {
    let of = |result: &Value| {
        format!("{} {:.0}", text(&result["model"]), 3.0 * result["metrics"]["accuracy"]["value"].as_f64().unwrap())
    };
    list(&summary["results"]).iter().map(of).collect()
}

#[test]
fn a_column_for_each_model_is_graded_and_the_key_beside_them_is_not() {
    for (answers, expected) in [
        ("id,answer,基线,微调\n11,A,A,B\n12,C,C,B\n13,B,A,B", vec!["基线 2", "微调 1"]),
        ("id,基线,微调\n11,A,B\n12,C,B\n13,A,B", vec!["基线 2", "微调 1"]),
        ("id,答案,GLM-4,glm4_score\n11,A,选A,1\n12,C,不知道,0\n13,B,选B,1", vec!["answers 2"]),
        ("id,output,answer\n11,A,A\n12,C,A\n13,B,A", vec!["answers 1"]),
    ] {
        let (_project, summary) = graded(GRADE_EXAM, answers, "");
        assert_eq!(right_answers(&summary), expected, "{answers}");
        assert!(summary["warnings"].to_string().contains("read from other columns"), "{answers}");
    }
    let wide = "id,turn,answer,千问,豆包\n1,1,急性支气管炎,感冒,肺炎\n1,2,对症止咳,喝水,输液\n2,1,急性阑尾炎,胃炎,结石";
    let (project, _) = graded(GRADE_CASES, wide, "");
    assert_eq!(project.column("answer"), ["感冒", "喝水", "肺炎", "输液", "胃炎", "结石"]);
}

#[test]
fn two_readings_stop_the_run_and_each_flag_gives_one() {
    let answers = "id,answer,甲组\n11,A,A\n12,C,C\n13,B,A";
    assert_stops(GRADE_EXAM, answers, &["--column answers.answer=甲组", "--column answers.answer=answer"]);
    assert_eq!(right_answers(&graded(GRADE_EXAM, answers, "--column answers.answer=甲组").1), ["answers 2"]);

    let (project, summary) = graded(GRADE_EXAM, answers, "--column answers.answer=answer");
    assert_eq!(right_answers(&summary), ["answers 3"]);
    assert!(summary["warnings"].to_string().contains("may be the gold itself"));
    assert!(project.read("run/report.html").contains("它可能就是标准答案"));
}

#[test]
fn a_file_that_is_the_gold_is_graded_with_a_warning() {
    for answers in
        ["id,answer\n11,A\n12,C\n13,B", "id,answer,科室,讲解\n11,A,眼科,故选A\n12,C,儿科,故选C\n13,B,内科,故选B"]
    {
        let (_project, summary) = graded(GRADE_EXAM, answers, "");
        assert_eq!(right_answers(&summary), ["answers 3"]);
        assert!(summary["warnings"].to_string().contains("may be the gold itself"), "{answers}");
    }
}

#[test]
fn an_answer_is_not_its_own_reference() {
    let both = "grade cmb-clin --data answers --answers answers --judge lexical --out run --json";
    let table = |name: &str| format!("id,question,answer,{name}\n1,头痛,多休息,测量血压\n2,发热,多喝水,查血常规");
    let (project, _) = graded(both, &table("参考答案"), "");
    assert_eq!(project.lines("run/cases.jsonl")[0]["turns"][0]["reference"], "测量血压");
    assert_stops(both, &table("主任意见"), &["answers.answer=主任意见", "--column data.reference=主任意见"]);
    let (_project, summary) = graded(both, "id,question,answer\n1,头痛,多休息", "");
    assert!(summary["warnings"].to_string().contains("may be the gold itself"));
}

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().map(|row| format!("{row}\n")).collect()
}

#[test]
fn rows_whose_own_keys_show_another_order_are_not_joined_by_position() {
    let shuffled = lines([2, 0, 1].map(|at| json!({"predict": CHOSEN[at], "label": KEYS[at]})));
    assert_stops(GRADE_EXAM, &shuffled, &["another order", "answers.prompt=SOURCE", "answers.reference="]);
    assert_eq!(graded(GRADE_EXAM, &shuffled, "--column answers.reference=").0.column("parsed"), ["A", "A", "C"]);

    let in_order = lines((0..3).map(|at| json!({"predict": CHOSEN[at], "label": KEYS[at]})));
    assert_eq!(graded(GRADE_EXAM, &in_order, "").0.column("parsed"), CHOSEN);
}

#[test]
fn ids_that_lead_to_other_questions_are_refused() {
    let row =
        |(number, at): (usize, usize)| json!({"id": 11 + number, "question": QUESTIONS[at], "response": CHOSEN[at]});
    let renumbered = lines([2, 0, 1].into_iter().enumerate().map(row));
    assert_stops(GRADE_EXAM, &renumbered, &["the question of another", "--column answers.id="]);
    assert_eq!(graded(GRADE_EXAM, &renumbered, "--column answers.id=").0.column("parsed"), CHOSEN);
}

#[test]
fn questions_that_are_worded_alike_are_told_apart_by_their_options_or_refused() {
    let project = project();
    project.write("exam", "question,A,B,answer\n正确的是,甲一,甲二,A\n正确的是,乙一,乙二,B\n");
    let row = |prompt, letter| json!({"prompt": prompt, "predict": letter});
    project.write_lines("answers", [row("正确的是", "B"), row("正确的是", "A"), row("正确的是", "A")]);
    project.run(GRADE_EXAM).exits(2).says("exactly one case");
    project.write_lines("answers", [row("正确的是 A.乙一 B.乙二", "B"), row("正确的是 A.甲一 B.甲二", "A")]);
    project.json(GRADE_EXAM);
    assert_eq!(project.column("correct"), [true, true]);
}

#[test]
fn a_prediction_beside_a_gold_message_is_graded_or_the_run_stops_before_any_call() {
    let server = Server::start(|request| request.usual());
    let grade = "grade dialogue --data log --judge judge --out run --json";
    let project_with = |column: &str| {
        let project = Project::new(&server, 0, 0);
        let message = |role, content| json!({"role": role, "content": content});
        let row = |gold, predicted| {
            let messages = [message("user", "头痛"), message("assistant", gold)];
            json!({"messages": messages, column: predicted})
        };
        project.write_lines("log", [row("测量血压", "多休息"), row("查头颅CT", "多喝水")]);
        project
    };
    for column in ["answer", "qwen_out"] {
        project_with(column).run(grade).exits(2).says(&format!("data.answer={column}")).says("data.answer=,");
    }
    assert_eq!(server.count(), 0);

    for (column, flags) in [("prediction", ""), ("qwen_out", "--column answers.answer=qwen_out")] {
        let project = project_with(column);
        assert!(project.json(&format!("{grade} {flags}"))["warnings"].to_string().contains(column));
        assert_eq!(project.column("answer"), ["多休息", "多喝水"]);
        assert_eq!(project.lines("run/cases.jsonl")[0]["turns"][0]["reference"], "测量血压");
    }
    for (column, flags) in [("qwen_out", "--column data.answer="), ("judge_reply", "")] {
        let project = project_with(column);
        project.json(&format!("{grade} {flags}"));
        assert_eq!(project.column("answer"), ["测量血压", "查头颅CT"]);
    }
}

#[test]
fn answers_inside_a_nested_column_are_found_beside_the_gold() {
    let by_model = |at| json!({"id": 11 + at, "answer": KEYS[at], "outputs": {"qwen": CHOSEN[at], "glm": "B"}});
    let (_project, summary) = graded(GRADE_EXAM, &lines((0..3).map(by_model)), "");
    assert_eq!(right_answers(&summary), ["outputs.qwen 2", "outputs.glm 1"]);
    let listed =
        |at| json!({"id": 11 + at, "answer": KEYS[at], "outputs": [{"role": "assistant", "text": CHOSEN[at]}]});
    assert_stops(GRADE_EXAM, &lines((0..3).map(listed)), &["add --column answers.answer=outputs.0.text;"]);

    let project = Project::empty();
    let messages = json!([{"role": "user", "content": "头痛"}, {"role": "assistant", "content": "测量血压"}]);
    let log = |text| [json!({"messages": messages, "response": {"model": "m", "message": {"content": text}}})];
    project.write_lines("log", log("多休息"));
    project.run("inspect log --as dialogues").exits(2).says("--column data.answer=response.message.content");
    project.write_lines("log", log("测量血压"));
    assert_eq!(project.json("inspect log --as dialogues --json")["warnings"], json!([]));
}
