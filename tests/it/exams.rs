//! Exams: protocols, keys, our figure beside the publisher's, and the submission.

use serde_json::{Value, json};

use crate::support::project::{Project, assert_close};
use crate::support::server::{Request, Response, Server, verdict};

const RUN: &str = "run cmb-exam --data exam.json --model a --out run --json";

/// Question `id` has the right option, 对, at A to D in turn.
fn question(id: usize, class: &str) -> Value {
    let text = |at: usize| if at == id % 4 { "对".to_owned() } else { format!("错{at}") };
    json!({
        "id": id, "exam_type": "医师考试", "exam_class": class, "question_type": "单项选择题", "question": format!("第{id}题"),
        "option": {"A": text(0), "B": text(1), "C": text(2), "D": text(3), "E": "以上都不是", "F": ""},
        "answer": &"ABCD"[id % 4..][..1], "explanation": "患者 发热 咳嗽 咳痰",
    })
}

fn exam(server: &Server, questions: usize) -> Project {
    let project = Project::new(server, 1, 1);
    project.write_lines("exam.json", (0..questions).map(|id| question(id, ["甲", "乙"][id % 2])));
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
    project.edit(
        "exam.json",
        r#""answer":"A","explanation":"患者 发热 咳嗽 咳痰"}
{"id":1"#,
        r#""answer":"F"}
{"id":1"#,
    );
    let result = &project.run(RUN).exits(0).says("bad_item: 0").json()["results"][0];
    assert_eq!(project.column("parsed"), [json!("A"), json!("BC"), json!(null), json!("D"), json!("A")]);
    assert_eq!(project.column("status"), ["bad_item", "scored", "scored", "scored", "scored"]);
    assert_eq!(project.column("official"), ["A", "B", "", "B", "A"]);
    assert_eq!([&result["metrics"]["accuracy"]["value"], &result["metrics"]["no_answer_rate"]["value"]], [0.5, 0.2]);
    // Wilson's interval for 2 of 4.
    assert_close(&result["metrics"]["accuracy"]["ci"][0], 0.1500, 1e-4);
    assert_eq!(
        (&result["official"]["metrics"]["accuracy"]["value"], &result["official"]["differing"]),
        (&json!(0.4), &json!(2))
    );
    // The publisher's category is the mean of its subcategories, 1/3 and 1/2.
    assert_close(&result["official"]["slices"]["exam_type"]["医师考试"]["accuracy"]["value"], 5.0 / 12.0, 1e-12);
    assert!(!server.requests()[0].text().contains("F."));
}

#[test]
fn a_test_set_gives_a_submission_that_the_key_alone_can_grade() {
    let server = Server::start(|request| request.say(&format!("答案：{}", right_letter(request))));
    let project = exam(&server, 8);
    let mut rows = project.lines("exam.json");
    project.write_lines(
        "key.json",
        rows.iter().map(|row| json!({"id": row["id"], "exam_class": row["exam_class"], "answer": row["answer"]})),
    );
    rows.iter_mut().for_each(|row| _ = row.as_object_mut().unwrap().remove("answer"));
    project.write_lines("exam.json", rows);
    assert!(
        project.run(RUN).exits(0).says("no answers").json()["results"][0]["metrics"]["accuracy"]["value"].is_null()
    );
    let graded = project.json("grade cmb-exam --data key.json --answers run/submissions/a/model_answer.json --json");
    assert_eq!(graded["results"][0]["official"]["metrics"]["accuracy"]["value"], 1.0);

    let keyed = project.json(&RUN.replace("--out run", "--key key.json --out keyed"));
    assert_eq!(
        (&keyed["results"][0]["metrics"]["accuracy"]["value"], &keyed["calls"]["sent"]),
        (&json!(1.0), &json!(0))
    );
    assert!(
        project
            .read("keyed/manifest.json")
            .contains(blake3::hash(project.read("key.json").as_bytes()).to_hex().as_str())
    );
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
    let result = &project
        .run("grade cmb-exam --data key.json --answers a.json --json")
        .exits(3)
        .says("missing in 1 cases: 3")
        .json()["results"][0];
    let (ours, official) = (&result["metrics"]["accuracy"], &result["official"]["metrics"]["accuracy"]);
    assert_eq!(
        [&ours["value"], &official["value"], &official["scored"]].map(|it| it.as_f64().unwrap()),
        [0.5, 0.0, 3.0]
    );
    assert_close(&ours["at_lowest"], 1.0 / 3.0, 1e-12);
}

#[test]
fn examples_come_from_the_same_subcategory_and_never_from_the_scored_questions() {
    let server = Server::start(|request| request.say("A"));
    let project = exam(&server, 4);
    project.write_lines("pool.json", (0..14).map(|id| question(id, ["甲", "乙"][id % 2])));
    project.json(&format!("{RUN} --examples pool.json --shots 5 --cot"));
    for request in server.requests() {
        let messages = request.messages();
        let ids: Vec<usize> = messages
            .iter()
            .step_by(2)
            .map(|it| it.split(['第', '题']).find_map(|part| part.parse().ok()).unwrap())
            .collect();
        assert!(ids.len() == 6 && ids[..5].iter().all(|id| *id >= 4 && id % 2 == ids[5] % 2), "{ids:?}");
        assert_eq!(messages[1], format!("患者 发热 咳嗽 咳痰\n答案：{}", &"ABCD"[ids[0] % 4..][..1]));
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
    let server = Server::start(|request| {
        assert!(request.text().ends_with("E. 以上都不是"));
        let id: usize = request.text().split(['第', '题']).find_map(|part| part.parse().ok()).unwrap();
        request.say(&if request.model() == "cand-a" { right_letter(request) } else { "ABCD"[id % 4..][..1].to_owned() })
    });
    let summary = exam(&server, 12).json(&format!("{RUN} --model b --shuffle-options=2"));
    let figures = |model: usize| {
        ["accuracy", "shuffled_accuracy", "order_effect", "order_consistency"]
            .map(|it| summary["results"][model]["metrics"][it]["value"].as_f64().unwrap())
    };
    assert_eq!([figures(0), figures(1)], [[1.0, 1.0, 0.0, 1.0], [1.0, 0.0, -1.0, 0.0]]);
}

#[test]
fn explanations_are_scored_by_words_and_by_a_judge_whose_failure_costs_no_accuracy() {
    let server = Server::start(|request| match request.is_for_judge() {
        true if request.text().contains("第1题") => request.say("?"),
        true => request.say(&verdict([4; 4])),
        false => request.say(&format!("答案：{}\n解析：患者 发热 头痛", right_letter(request))),
    });
    let project = exam(&server, 2);
    let metrics = &project
        .run(&format!("{} --explain --judge judge", RUN.replace("cmb-exam", "cmexam")))
        .exits(3)
        .json()["results"][0]["metrics"];
    assert_eq!([&metrics["accuracy"]["value"], &metrics["overall"]["value"]], [1.0, 4.0]);
    // Two of three words, against four.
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
        assert_eq!(
            project.json("run exam --data t.csv --model a --json")["results"][0]["slices"]["科目"]["内科"]["accuracy"]
                ["value"],
            1.0
        );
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
    assert_eq!(
        [&result["metrics"]["accuracy"]["value"], &result["official"]["metrics"]["accuracy"]["value"]],
        [1.0, 1.0]
    );
    let pair = &project.json("compare run --json")["pairs"][0];
    assert_close(&pair["difference"]["value"], 30.0 / 39.0, 1e-12);
    project.json(&RUN.replace("--out run", "--cot --out cot"));
    project.run("compare run cot").exits(2).says("another way of asking");
}
