//! No column of answers is left ungraded in silence. All files are model-written.

use serde_json::{Value, json};

use crate::known_formats::{GRADE_CASES, GRADE_EXAM, project};
use crate::support::project::{Output, Project};

fn graded(command: &str, answers: &str) -> (Project, Output) {
    let project = project();
    project.write("answers", answers);
    let output = project.run(command);
    (project, output)
}

#[test]
fn an_answer_beside_other_letters_is_doubt_however_often_it_is_right() {
    for (answers, other) in [
        ("id,answer,glm\n11,A,B\n12,C,B\n13,A,B", "glm"),
        ("id,answer,第二版\n11,B,A\n12,B,C\n13,A,A", "第二版"),
        ("id,answer,text\n11,A,我选B\n12,C,我选C\n13,C,我选A", "text"),
    ] {
        graded(GRADE_EXAM, answers).1.exits(2).says(&format!("answers.answer={other}")).says("answers.answer=answer");
    }
    let nested = |id, letter| json!({"id": id, "answer": "A", "got": {"text": letter}}).to_string();
    let answers = [nested(11, "B"), nested(12, "C"), nested(13, "B")].join("\n");
    graded(GRADE_EXAM, &answers).1.exits(2).says("answers.answer=got.text");
}

#[test]
fn a_prediction_is_graded_and_other_answers_beside_it_are_named() {
    let (project, output) = graded(GRADE_EXAM, "id,prediction,旧版\n11,A,B\n12,C,B\n13,A,B");
    assert!(output.exits(0).json()["warnings"].to_string().contains("are not (旧版)"));
    assert_eq!(project.column("parsed"), ["A", "C", "A"]);

    for answers in [
        "id,answer,原文\n11,A,我选A\n12,C,我选C\n13,A,我选A",
        "id,answer,label,科室,llm\n11,A,A,眼科,m1\n12,C,C,儿科,m1\n13,A,B,内科,m1",
    ] {
        let summary = graded(GRADE_EXAM, answers).1.exits(0).json();
        assert!(!summary["warnings"].to_string().contains("may hold answers"), "{answers}");
    }
}

#[test]
fn a_reference_is_known_whatever_its_punctuation_or_a_light_edit() {
    let retyped = "id,turn,answer,glm\n1,1,急性 支气管炎.,感冒\n1,2,对症、止咳,喝水\n2,1,急性阑尾炎！,胃炎";
    let (project, output) = graded(GRADE_CASES, retyped);
    output.exits(0);
    assert_eq!(project.column("answer"), ["感冒", "喝水", "胃炎"]);

    let edited = "id,turn,answer,sft\n1,1,急性支气管炎症,感冒\n1,2,对症止咳,喝水\n2,1,为急性阑尾炎,胃炎";
    graded(GRADE_CASES, edited).1.exits(2).says("answers.answer=sft");
}

#[test]
fn a_model_that_always_says_the_same_is_still_named() {
    let answers = "id,turn,glm,基线\n1,1,感冒,请就医。\n1,2,喝水,请就医。\n2,1,胃炎,请就医。";
    graded(GRADE_CASES, answers).1.exits(0).says("Not graded: 基线");
}

fn inspected_log(row: impl Fn(&str, &str, &str) -> Value, flags: &str) -> Output {
    let project = Project::empty();
    project.write_lines("log", [row("头痛", "先量血压。", "睡一觉就好。"), row("发热", "查血常规。", "捂汗即可。")]);
    project.run(&format!("inspect log --as dialogues --json {flags}"))
}

fn messages(question: &str, answer: &str) -> Value {
    json!([{"role": "user", "content": question}, {"role": "assistant", "content": answer}])
}

#[test]
fn sentences_under_any_name_beside_a_logged_answer_are_doubt() {
    let plain = |asked: &str, gold: &str, other: &str| json!({"messages": messages(asked, gold), "v2": other});
    inspected_log(plain, "").exits(2).says("data.answer=v2").says("data.answer=,");
    assert_eq!(inspected_log(plain, "--column data.answer=v2").json()["rows"][0]["answer"], "睡一觉就好。");
    assert_eq!(inspected_log(plain, "--column data.answer=").json()["rows"][0]["answer"], "先量血压。");

    let nested = |asked: &str, gold: &str, other: &str| json!({"messages": messages(asked, gold), "v2": [other]});
    inspected_log(nested, "").exits(2).says("data.answer=v2.0");
    let alpaca = |asked: &str, gold: &str, other: &str| json!({"instruction": asked, "output": gold, "lora": other});
    inspected_log(alpaca, "").exits(2).says("data.answer=lora").says("data.answer=output");
}

#[test]
fn a_log_with_labels_copies_or_references_of_its_own_is_still_read() {
    let labelled = |asked: &str, answer: &str, _: &str| {
        let rendered = format!("问：{asked}，答：{answer}");
        json!({"messages": messages(asked, answer), "科室": "内科", "text": rendered})
    };
    assert_eq!(inspected_log(labelled, "").exits(0).json()["warnings"], json!([]));
    let referenced = |asked: &str, answer: &str, other: &str| {
        let messages = messages(asked, answer);
        json!({"messages": messages, "reference": "请就医。", "summary": other})
    };
    inspected_log(referenced, "").exits(0).says("are not graded (summary)");
}
