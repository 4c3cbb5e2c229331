//! Rows find their cases, and letters their options, by what the rows hold. All files are model-written.

use serde_json::{Value, json};

use crate::known_formats::{CHOSEN, GRADE_CASES, GRADE_EXAM, KEYS, OPTIONS, QUESTIONS, project};
use crate::support::project::Project;

const SHUFFLED: [usize; 3] = [2, 0, 1];

fn with_answers(rows: impl IntoIterator<Item = Value>) -> Project {
    let project = project();
    project.write_lines("answers", rows);
    project
}

fn warnings(project: &Project, command: &str) -> String {
    project.json(command)["warnings"].to_string()
}

#[test]
fn questions_or_ids_under_any_name_join_the_rows() {
    let asked = |at: usize| format!("请作答：{}", QUESTIONS[at]);
    let rows: [&dyn Fn(usize) -> Value; 5] = [
        &|at| json!({"喂入": asked(at), "pred": CHOSEN[at]}),
        &|at| json!({"instruction": "请作答", "正文": QUESTIONS[at], "pred": CHOSEN[at]}),
        &|at| json!({"call": {"chat": [{"role": "user", "content": asked(at)}]}, "pred": CHOSEN[at]}),
        &|at| json!({"meta": {"uid": 11 + at}, "pred": CHOSEN[at]}),
        &|at| json!({"流水号": format!("T-{}", 11 + at), "pred": CHOSEN[at]}),
    ];
    for row in rows {
        let project = with_answers(SHUFFLED.map(row));
        assert!(warnings(&project, GRADE_EXAM).contains("joined by"), "{}", row(0));
        assert_eq!(project.column("parsed"), CHOSEN, "{}", row(0));
    }
}

#[test]
fn a_question_and_its_description_may_stand_in_two_columns() {
    let row = |history, asked, text| json!({"病史": history, "所问": asked, "response": text});
    let project = with_answers([
        row("右下腹痛", "诊断？", "丙"),
        row("咳嗽三天", "治疗？", "乙"),
        row("咳嗽三天", "诊断？", "甲"),
    ]);
    project.json(GRADE_CASES);
    assert_eq!(project.column("answer"), ["甲", "乙", "丙"]);
}

#[test]
fn a_column_that_only_may_number_the_rows_stops_the_run() {
    for (first, flag) in [(11, "answers.id=x"), (0, "answers.position=x"), (1, "answers.position_from_1=x")] {
        let project = with_answers(SHUFFLED.map(|at| json!({"x": first + at, "pred": CHOSEN[at]})));
        project.run(GRADE_EXAM).exits(2).says(flag).says("in order, add --column answers.id=");
        project.json(&format!("{GRADE_EXAM} --column {flag}"));
        assert_eq!(project.column("parsed"), CHOSEN);
    }
    let row = |at: usize| json!({"甲": QUESTIONS[at], "乙": QUESTIONS[(at + 1) % 3], "pred": "A"});
    with_answers(SHUFFLED.map(row)).run(GRADE_EXAM).exits(2).says("answers.prompt=甲").says("answers.prompt=乙");
}

#[test]
fn ids_that_only_count_the_rows_are_held_against_questions_under_any_name() {
    let row = |(number, at): (usize, usize)| json!({"id": 11 + number, "src": QUESTIONS[at], "pred": CHOSEN[at]});
    with_answers(SHUFFLED.into_iter().enumerate().map(row)).run(GRADE_EXAM).exits(2).says("the question of another");
}

#[test]
fn a_join_by_order_is_said_unless_the_rows_confirm_it() {
    let project = with_answers((0..3).map(|at| json!({"序": at + 1, "pred": CHOSEN[at]})));
    assert!(warnings(&project, GRADE_EXAM).contains("nothing in them confirms"));
    assert!(project.read("run/report.html").contains("无法证实这一顺序"));
    project.run("inspect answers --as answers --data exam").exits(0).says("nothing in them confirms");
    project.run("inspect answers --as answers").exits(0).says("takes its rows in order");

    let project = with_answers((0..3).map(|at| json!({"src": QUESTIONS[at], "pred": CHOSEN[at]})));
    let inspection = project.json("inspect answers --as answers --data exam --json");
    assert_eq!((&inspection["warnings"], &inspection["unused"]), (&json!([]), &json!([])));
}

/// The options are shown backwards, so A and C change places.
fn backwards(letter: &str) -> &'static str {
    match letter {
        "A" => "C",
        "C" => "A",
        _ => "B",
    }
}

fn prompt_with_options_backwards(question: &str) -> String {
    format!("{question}\n(A) {}\n(B) {}\n(C) {}", OPTIONS[2], OPTIONS[1], OPTIONS[0])
}

#[test]
fn shuffled_options_are_matched_by_their_text() {
    let rows: [&dyn Fn(usize) -> Value; 3] = [
        &|at| {
            let reply = format!("答案：{}", backwards(CHOSEN[at]));
            let prompt = prompt_with_options_backwards(QUESTIONS[at]);
            json!({"prompt": prompt, "predict": reply, "label": backwards(KEYS[at])})
        },
        &|at| json!({"id": 11 + at, "options": [OPTIONS[2], OPTIONS[1], OPTIONS[0]], "pred": backwards(CHOSEN[at])}),
        &|at| {
            let scored = ["C", "B", "A"].map(|letter| [if letter == CHOSEN[at] { "-1" } else { "-9" }, "False"]);
            let arguments = [2, 1, 0].map(|option| [QUESTIONS[at], OPTIONS[option]]);
            json!({"doc_id": at, "arguments": arguments, "resps": scored.map(|pair| [pair]), "filtered_resps": scored})
        },
    ];
    for row in rows {
        let project = with_answers((0..3).map(row));
        let warnings = warnings(&project, GRADE_EXAM);
        assert!(warnings.contains("matched by their text") && !warnings.contains("its own key"), "{warnings}");
        assert_eq!(project.column("parsed"), CHOSEN, "{}", row(0));
    }
}

#[test]
fn every_row_of_a_long_file_gets_the_datas_letters() {
    let project = Project::empty();
    let question = |id: usize| format!("第{id}题缺什么");
    let exam = (0..250).map(|id| json!({"id": id, "question": question(id), "options": OPTIONS, "answer": "A"}));
    project.write_lines("exam", exam);
    let row = |id| json!({"id": id, "sent": prompt_with_options_backwards(&question(id)), "pred": "C"});
    project.write_lines("answers", (0..250).map(row));
    project.json(GRADE_EXAM);
    assert_eq!(project.column("parsed"), ["A"; 250]);
}

#[test]
fn shuffled_options_that_cannot_be_matched_stop_the_run() {
    let essay = "选A。".to_owned() + &"其余各项与题干所述的表现都不相符。".repeat(3);
    let argued = (0..3).map(|at| json!({"prompt": prompt_with_options_backwards(QUESTIONS[at]), "predict": essay}));
    with_answers(argued).run(GRADE_EXAM).exits(2).says("options were shown in another order");

    let project = with_answers((0..3).map(|at| json!({"id": 11 + at, "pred": "A", "label": KEYS[(at + 1) % 3]})));
    project.run(GRADE_EXAM).exits(2).says("shuffled options").says("answers.reference=");
    project.json(&format!("{GRADE_EXAM} --column answers.reference="));
}

#[test]
fn opencompass_rows_by_perplexity_are_positions_with_prompts() {
    let row = |at: usize| {
        let label = json!({"testing input": QUESTIONS[at], "prompt": QUESTIONS[at], "PPL": 2.5});
        json!({"label: A": label, "label: B": label, "prediction": CHOSEN[at], "gold": KEYS[at]})
    };
    for [first, second, third] in [[0, 1, 2], SHUFFLED] {
        let project = with_answers([json!({"0": row(first), "1": row(second), "2": row(third)})]);
        project.json(GRADE_EXAM);
        assert_eq!(project.column("parsed"), CHOSEN);
    }
}
