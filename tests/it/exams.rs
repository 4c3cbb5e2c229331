//! Exams: protocols, keys, our figure beside the publisher's, and the submission.

use serde_json::{Value, json};

use crate::support::json::{assert_null, metric};
use crate::support::project::{Project, assert_close};
use crate::support::server::{Request, Response, Server, verdict};

const RUN: &str = "run cmb-exam --data exam.json --model a --out run --json";

/// The right option is A to D in turn.
fn key_of(id: usize) -> &'static str {
    ["A", "B", "C", "D"][id % 4]
}

/// The right option's text is 对. Even and odd questions have different subcategories.
fn question(id: usize) -> Value {
    let option = |place: usize| if place == id % 4 { "对".to_owned() } else { format!("错{place}") };
    json!({
        "id": id,
        "exam_type": "医师考试",
        "exam_class": if id.is_multiple_of(2) { "甲" } else { "乙" },
        "question_type": "单项选择题",
        "question": format!("第{id}题"),
        "option": {"A": option(0), "B": option(1), "C": option(2), "D": option(3), "E": "以上都不是", "F": ""},
        "answer": key_of(id),
        "explanation": "患者 发热 咳嗽 咳痰",
    })
}

fn id_of_question(message: &str) -> usize {
    message.split(['第', '题']).find_map(|part| part.parse().ok()).unwrap()
}

fn exam(server: &Server, questions: usize) -> Project {
    let project = Project::new(server, 1, 1);
    project.write_lines("exam.json", (0..questions).map(question));
    project
}

fn right_letter(request: &Request) -> String {
    request.messages().last().unwrap().lines().find_map(|line| line.strip_suffix(". 对")).unwrap().to_owned()
}

#[test]
fn our_figure_and_the_publishers_are_both_given_with_the_replies_that_part_them() {
    let server = Server::start(|request| match request.text() {
        text if text.contains("第3题") => request.say("先做B超，而非CT，故选D"),
        text if text.contains("第2题") => request.finish(json!({"content": null}), "length"),
        text if text.contains("第1题") => request.say("答案：B或C"),
        _ => request.say("答案：A"),
    });
    let project = exam(&server, 5);
    let mut questions = project.lines("exam.json");
    // This key points at a blank option.
    questions[0]["answer"] = json!("F");
    questions[0].as_object_mut().unwrap().remove("explanation");
    project.write_lines("exam.json", questions);

    let result = &project.run(RUN).exits(0).says("bad_item: 0").json()["results"][0];
    assert_eq!(project.column("parsed"), [json!("A"), json!("BC"), json!(null), json!("D"), json!("A")]);
    assert_eq!(project.column("status"), ["bad_item", "scored", "scored", "scored", "scored"]);
    assert_eq!(project.column("official"), ["A", "B", "", "B", "A"]);
    assert_eq!(metric(result, "accuracy"), 0.5);
    assert_eq!(metric(result, "no_answer_rate"), 0.2);
    // This is Wilson's interval for 2 of 4.
    assert_close(&result["metrics"]["accuracy"]["ci"][0], 0.1500, 1e-4);
    assert_close(&result["metrics"]["accuracy"]["ci"][1], 0.8500, 1e-4);
    assert_eq!(metric(&result["official"], "accuracy"), 0.4);
    assert_eq!(result["official"]["differing"], 2);
    // The publisher's category is the mean of its subcategories, 1/3 and 1/2.
    assert_close(&result["official"]["slices"]["exam_type"]["医师考试"]["accuracy"]["value"], 5.0 / 12.0, 1e-12);
    let prompt = server.requests()[0].text();
    assert!(prompt.contains("E. 以上都不是") && !prompt.contains("F."), "{prompt}");
}

#[test]
fn a_test_set_gives_a_submission_that_the_key_alone_can_grade() {
    let server = Server::start(|request| request.say(&format!("答案：{}", right_letter(request))));
    let project = exam(&server, 8);
    let mut rows = project.lines("exam.json");
    let key_row = |row: &Value| json!({"id": row["id"], "exam_class": row["exam_class"], "answer": row["answer"]});
    project.write_lines("key.json", rows.iter().map(key_row));
    for row in &mut rows {
        row.as_object_mut().unwrap().remove("answer");
    }
    project.write_lines("exam.json", rows);
    let without_a_key = project.run(RUN).exits(0).says("no answers").json();
    assert_null(&without_a_key["results"][0]["metrics"]["accuracy"], "value");
    let graded = project.json("grade cmb-exam --data key.json --answers run/submissions/a/model_answer.json --json");
    assert_eq!(graded["results"][0]["official"]["metrics"]["accuracy"]["value"], 1.0);

    let keyed = project.json(&RUN.replace("--out run", "--key key.json --out keyed"));
    assert_eq!(metric(&keyed["results"][0], "accuracy"), 1.0);
    assert_eq!(keyed["calls"]["sent"], 0);
    let hash_of_the_key = blake3::hash(project.read("key.json").as_bytes()).to_hex();
    assert!(project.read("keyed/manifest.json").contains(hash_of_the_key.as_str()));
    project.edit("key.json", "甲", "丙");
    project.run(&RUN.replace("--out run", "--key key.json")).exits(2).says("another exam's key");
    project.run("run cmb-exam --data key.json --model a").exits(2).says("a key alone");
}

#[test]
fn submitted_letters_count_as_they_stand_for_the_publisher_and_as_a_set_for_us() {
    let project = Project::empty();
    project.write_lines(
        "key.json",
        [(1, "EB"), (2, "A"), (3, "C")].map(|(id, answer)| json!({"id": id, "answer": answer})),
    );
    project.write_lines("a.json", [(2, "AC"), (1, "BE")].map(|(id, answer)| json!({"id": id, "model_answer": answer})));
    let output = project.run("grade cmb-exam --data key.json --answers a.json --json");
    let summary = output.exits(3).says("missing in 1 case: 3").json();
    let ours = &summary["results"][0]["metrics"]["accuracy"];
    let official = &summary["results"][0]["official"]["metrics"]["accuracy"];
    assert_eq!(official["value"], 0.0);
    assert_eq!(official["scored"], 3);
    assert_eq!(ours["value"], 0.5);
    assert_close(&ours["at_lowest"], 1.0 / 3.0, 1e-12);
}

#[test]
fn examples_come_from_the_same_subcategory_and_never_from_the_scored_questions() {
    let server = Server::start(|request| request.say("A"));
    let project = exam(&server, 4);
    project.write_lines("pool.json", (0..14).map(question));
    project.json(&format!("{RUN} --examples pool.json --shots 5 --cot"));
    assert_eq!(server.count(), 4);
    for request in server.requests() {
        let messages = request.messages();
        let ids: Vec<usize> = messages.iter().step_by(2).map(|message| id_of_question(message)).collect();
        let (asked, examples) = ids.split_last().unwrap();
        assert_eq!(examples.len(), 5);
        for example in examples {
            assert!(*example >= 4, "the scored question {example} is an example");
            assert_eq!(example % 2, asked % 2, "{example} is not of the subcategory of {asked}");
        }
        assert_eq!(messages[1], format!("患者 发热 咳嗽 咳痰\n答案：{}", key_of(examples[0])));
    }
    project.run(&RUN.replace("--out run", "--examples exam.json")).exits(2).says("no usable example");
    project.run("report run").exits(0);
}

#[test]
fn votes_are_separate_calls_and_the_majority_wins() {
    let server = Server::start(|request| request.say(["B", "不知道", "A", "不知道", "A"][request.number]));
    let project = exam(&server, 1);
    assert_eq!(project.json(&format!("{RUN} --votes 5"))["calls"]["sent"], 5);
    assert_eq!(project.column("parsed"), ["A"]);
}

#[test]
fn shuffling_shows_a_model_that_goes_by_position() {
    // One model knows the answers; the other remembers which letter each question has in the data.
    let server = Server::start(|request| match request.model() {
        "cand-a" => request.say(&right_letter(request)),
        _ => request.say(key_of(id_of_question(&request.text()))),
    });
    let summary = exam(&server, 12).json(&format!("{RUN} --model b --shuffle-options=2"));
    for (name, of_the_knower, of_the_rememberer) in [
        ("accuracy", 1.0, 1.0),
        ("shuffled_accuracy", 1.0, 0.0),
        ("order_effect", 0.0, -1.0),
        ("order_consistency", 1.0, 0.0),
    ] {
        assert_eq!(metric(&summary["results"][0], name), of_the_knower, "{name}");
        assert_eq!(metric(&summary["results"][1], name), of_the_rememberer, "{name}");
    }
    assert!(server.count() > 2 * 12);
    for request in server.requests() {
        assert!(request.text().ends_with("E. 以上都不是"), "{}", request.text());
    }
}

#[test]
fn explanations_are_scored_by_words_and_by_a_judge_whose_failure_costs_no_accuracy() {
    let server = Server::start(|request| match request.model() {
        "judge" if request.text().contains("第1题") => request.say("?"),
        "judge" => request.say(&verdict([4; 4])),
        _ => request.say(&format!("答案：{}\n解析：患者 发热 头痛", right_letter(request))),
    });
    let project = exam(&server, 2);
    let command = format!("{} --explain --judge judge", RUN.replace("cmb-exam", "cmexam"));
    let summary = project.run(&command).exits(3).json();
    let metrics = &summary["results"][0]["metrics"];
    assert_eq!(metrics["accuracy"]["value"], 1.0);
    assert_eq!(metrics["overall"]["value"], 4.0);
    // Two of the explanation's three words are among the reference's four.
    assert_close(&metrics["rouge_1"]["value"], 4.0 / 7.0, 1e-12);
    assert_close(&metrics["bleu_1"]["value"], 2.0 / 3.0 * (1.0f64 - 4.0 / 3.0).exp(), 1e-12);
    project.run("run cmexam --data exam.json --model a --judge judge").exits(2).says("--explain");
}

#[test]
fn a_users_spreadsheet_is_an_exam_in_any_usual_layout() {
    let server = Server::start(|request| request.say("乙"));
    let project = Project::new(&server, 1, 1);
    for table in [
        "题干,A,B,C,答案,科目\n问,甲,乙,,b,内科\n",
        "题目;选项A;选项B;正确答案;科目\n问;甲;乙;乙;内科\n",
        "question,options,answer,科目\n问,\"A 甲\r\nB 乙\",Ｂ,内科\n",
        "question,options,answer,科目\n问,A.甲 B.乙,B,内科\n",
        r#"{"question": "问", "options": ["A. 甲", "B. 乙"], "answer": ["B"], "科目": "内科"}"#,
    ] {
        project.write("t.csv", table);
        let summary = project.json("run exam --data t.csv --model a --json");
        assert_eq!(summary["results"][0]["slices"]["科目"]["内科"]["accuracy"]["value"], 1.0, "{table}");
    }
    assert_eq!(server.count(), 1);
}

#[test]
fn a_failed_call_is_not_a_wrong_answer_and_exams_can_be_compared() {
    let server = Server::start(|request| match request.model() {
        "cand-a" if request.text().contains("第0题") => Response::error(400, "content_filter", ""),
        "cand-a" => request.say(&right_letter(request)),
        _ => request.say("A"),
    });
    let project = exam(&server, 40);
    let result = &project.json(&format!("{RUN} --model b"))["results"][0];
    assert_eq!(result["counts"]["scored"], 39);
    assert_eq!(metric(result, "accuracy"), 1.0);
    assert_eq!(metric(&result["official"], "accuracy"), 1.0);
    let pair = &project.json("compare run --json")["pairs"][0];
    assert_close(&pair["difference"]["value"], 30.0 / 39.0, 1e-12);
    project.json(&RUN.replace("--out run", "--cot --out cot"));
    project.run("compare run cot").exits(2).says("another way of asking");
}
