//! The formats of other tools load with no flag. All files here are model-written.

use serde_json::{Value, json};

use crate::support::project::Project;

pub const QUESTIONS: [&str; 3] = ["夜盲缺什么", "佝偻病缺什么", "坏血病缺什么"];
pub const KEYS: [&str; 3] = ["A", "C", "B"];
pub const OPTIONS: [&str; 3] = ["维生素A", "维生素C", "维生素D"];
/// The last is wrong.
pub const CHOSEN: [&str; 3] = ["A", "C", "A"];
pub const GRADE_EXAM: &str = "grade exam --data exam --answers answers --out run --json";
pub const GRADE_CASES: &str = "grade cmb-clin --data cases --answers answers --judge lexical --out run --json";

/// Has an exam with the ids 11 to 13, and two cases with three turns between them.
pub fn project() -> Project {
    let project = Project::empty();
    let question =
        |at: usize| json!({"id": 11 + at, "question": QUESTIONS[at], "options": OPTIONS, "answer": KEYS[at]});
    project.write_lines("exam", (0..3).map(question));
    let pair = |question, answer| json!({"question": question, "answer": answer});
    project.write_lines(
        "cases",
        [
            json!({"id": 1, "description": "咳嗽三天", "QA_pairs": [pair("诊断？", "急性支气管炎"), pair("治疗？", "对症止咳")]}),
            json!({"id": 2, "description": "右下腹痛", "QA_pairs": [pair("诊断？", "急性阑尾炎")]}),
        ],
    );
    project
}

fn reply(at: usize) -> String {
    format!("答案是{}。", CHOSEN[at])
}

fn prompt(at: usize) -> String {
    format!("请作答。\n{}\nA. 维生素A\nB. 维生素C\nC. 维生素D\n答案：", QUESTIONS[at])
}

/// Writes the rows in another order than the exam's, and checks that each reaches its question.
#[track_caller]
fn assert_reads_exam_rows(format: &str, row: impl Fn(usize) -> Value) {
    let project = project();
    project.write_lines("answers", [2, 0, 1].map(row));
    project.json(GRADE_EXAM);
    assert_eq!(project.column("parsed"), CHOSEN);
    assert_eq!(project.json("inspect answers --as answers --json")["format"], format);
}

#[test]
fn rows_of_answers_to_an_exam() {
    assert_reads_exam_rows(
        "CMB-Exam generate_answers.py",
        |at| json!({"id": 11 + at, "answer": KEYS[at], "answer_0": reply(at)}),
    );
    assert_reads_exam_rows(
        "LLaMA-Factory",
        |at| json!({"prompt": prompt(at), "predict": reply(at), "label": KEYS[at]}),
    );
    assert_reads_exam_rows("ms-swift", |at| {
        let quoting = json!({"role": "assistant", "content": prompt((at + 1) % 3)});
        let messages = json!([{"role": "user", "content": prompt(at)}, quoting]);
        json!({"response": reply(at), "labels": KEYS[at], "messages": messages})
    });
    assert_reads_exam_rows(
        "lm-evaluation-harness",
        |at| json!({"doc_id": at, "doc": {}, "target": KEYS[at], "resps": [[reply(at)]], "filtered_resps": ["?"]}),
    );
    assert_reads_exam_rows("lm-evaluation-harness multiple_choice", |at| {
        let likelihoods = ["A", "B", "C"].map(|letter| [if letter == CHOSEN[at] { "-0.5" } else { "-10.25" }, "False"]);
        let resps = likelihoods.map(|pair| [pair]);
        let doc = json!({"question": QUESTIONS[at]});
        json!({"doc_id": at, "doc": doc, "target": "1", "resps": resps, "filtered_resps": likelihoods})
    });
    assert_reads_exam_rows("FastChat", |at| json!({"question_id": 11 + at, "choices": [{"turns": [reply(at)]}]}));
    assert_reads_exam_rows("OpenAI batch output", |at| {
        let body = json!({"choices": [{"message": {"content": reply(at)}}]});
        json!({"id": "batch_req", "custom_id": format!("task-{}", 11 + at), "response": {"body": body}})
    });
}

#[test]
fn the_names_of_opencompass_rows_are_positions_and_a_shard_is_joined_by_its_prompts() {
    let row = |at| json!({"origin_prompt": [{"role": "HUMAN", "prompt": prompt(at)}], "prediction": reply(at)});
    let whole = project();
    whole.write("answers", format!("{:#}", json!({"0": row(0), "1": row(1), "2": row(2)})));
    whole.json(GRADE_EXAM);
    assert_eq!(whole.column("parsed"), CHOSEN);

    let shard = project();
    shard.write("answers", json!({"0": row(1), "1": row(2)}).to_string());
    shard.run(GRADE_EXAM).says("joined by its text");
    assert_eq!(shard.column("parsed"), [json!(null), json!("C"), json!("A")]);
}

#[test]
fn a_failed_request_of_a_batch_is_missing_and_not_wrong() {
    let project = project();
    let answered = json!({"status_code": 200, "body": {"choices": [{"message": {"content": "B"}}]}});
    let refused = json!({"status_code": 429, "body": {"error": {"message": "A limit"}}});
    let row = |id, response| json!({"id": "r", "custom_id": id, "response": response});
    project.write_lines("answers", [row("11", json!(null)), row("12", refused), row("13", answered)]);
    project.run(GRADE_EXAM).says("2 rows hold no answer");
    assert_eq!(project.column("status"), ["missing", "missing", "scored"]);
}

#[test]
fn answers_to_cases_of_several_turns() {
    let cmb = |id, pairs| json!({"id": id, "description": "…", "QA_pairs": pairs});
    let answered = |text| json!({"question": "…", "model_answer_0": text});
    let fastchat = |id, turns| json!({"question_id": id, "model_id": "m", "choices": [{"turns": turns}]});
    let predicted = |prompt, text| json!({"prompt": prompt, "predict": text});
    for rows in [
        vec![cmb(1, json!([answered("甲")])), cmb(1, json!([{}, answered("乙")])), cmb(2, json!([answered("丙")]))],
        vec![fastchat(2, json!([{"content": "丙"}])), fastchat(1, json!(["甲", "乙"]))],
        vec![
            predicted("右下腹痛 诊断？", "丙"),
            predicted("咳嗽三天 诊断？感冒。治疗？", "乙"),
            predicted("咳嗽三天 诊断？", "甲"),
        ],
    ] {
        let project = project();
        project.write_lines("answers", rows);
        project.json(GRADE_CASES);
        assert_eq!(project.column("answer"), ["甲", "乙", "丙"]);
    }
}

#[test]
fn a_second_sample_is_left_with_a_warning() {
    let project = project();
    project.write_lines("answers", (0..3).map(|at| json!({"id": 11 + at, "answer_0": "A", "answer_1": "B"})));
    assert!(project.json(GRADE_EXAM)["warnings"].to_string().contains("`answer_1`"));
}

fn inspected(kind: &str, content: &str, flags: &str) -> Value {
    let project = Project::empty();
    project.write("file", content);
    project.json(&format!("inspect file --as {kind} --rows 9 --json {flags}"))
}

#[test]
fn one_conversation_in_every_shape() {
    let said = |who: &str, what: &str, texts: [(&str, &str); 4]| {
        json!(texts.map(|(role, text)| json!({who: role, what: text})))
    };
    let speakers = [("患者", "头痛"), ("医生", "几天了"), ("患者", "三天"), ("医生", "先休息")];
    let part = |kind, text| json!({"type": kind, "value": text});
    let in_parts = json!([
        {"role": "user", "content": [part("text", "头痛")]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "想"}, {"type": "text", "text": "几天了"}]},
        {"role": "user", "content": "三天"},
        {"role": "assistant", "content": [part("tool_call", "{}")]},
        {"role": "assistant", "content": [part("reasoning", "想"), part("text", "先休息")]},
    ]);
    let shapes = [
        json!({"instruction": "三天", "input": "", "output": "先休息", "history": [["头痛", "几天了"]]}).to_string(),
        json!({"query": "三天", "response": "先休息", "history": [{"question": "头痛", "answer": "几天了"}]})
            .to_string(),
        json!({"prompt": "user\n头痛\nassistant\n几天了\nuser\n三天\nassistant\n", "predict": "先休息"}).to_string(),
        json!({"conversation": [{"human": "头痛", "assistant": "几天了"}, {"human": "三天", "assistant": "先休息"}]})
            .to_string(),
        json!({"conversation": [["头痛", "几天了"], ["三天", "先休息"]]}).to_string(),
        json!({"0": {"dialogue": said("speaker", "sentence", speakers)}}).to_string(),
        json!({"dialog": said("id", "Sentence", speakers)}).to_string(),
        json!({"dialogue": ["病人：头痛", "医生：几天了", "病人：三天", "医生：先休息"]}).to_string(),
        json!({"messages": in_parts}).to_string(),
        "编号,说话人,内容\n0,患者,头痛\n0,医生,几天了\n0,患者,三天\n0,医生,先休息\n".to_owned(),
        "对话\n\"患者：头痛\n医生：几天了\n患者：三天\n医生：先休息\"\n".to_owned(),
    ];
    let context = json!([{"role": "user", "content": "头痛"}, {"role": "assistant", "content": "几天了"}]);
    let expected = json!([{"id": "0", "context": context, "question": "三天", "answer": "先休息"}]);
    for shape in shapes {
        assert_eq!(inspected("dialogues", &shape, "")["rows"], expected, "{shape}");
    }
    let odd = json!({"log": said("who", "said", speakers)}).to_string();
    let flags = "--column data.role=log.*.who --column data.content=log.*.said";
    assert_eq!(inspected("dialogues", &odd, flags)["rows"], expected);
}

#[test]
fn a_tools_result_goes_with_the_question_and_an_image_is_still_refused() {
    let turns = [("human", "血钾多少"), ("function_call", "{}"), ("observation", "3.1"), ("gpt", "偏低")];
    let log = json!({"conversations": turns.map(|(from, value)| json!({"from": from, "value": value}))});
    let row = &inspected("dialogues", &log.to_string(), "")["rows"][0];
    assert_eq!((&row["question"], &row["answer"]), (&json!("血钾多少\n\nTool: 3.1"), &json!("偏低")));

    let project = Project::empty();
    project.write_lines(
        "log",
        [json!({"messages": [{"role": "user", "content": [{"type": "image_url", "value": "a.png"}]}]})],
    );
    project.run("inspect log --as dialogues").exits(2).says("not text");
}

#[test]
fn the_references_of_swift_and_llama_factory_are_used() {
    let messages = json!([{"role": "user", "content": "头痛"}, {"role": "assistant", "content": "休息"}]);
    for row in [
        json!({"response": "休息", "labels": "就医", "messages": messages}),
        json!({"prompt": "头痛", "predict": "休息", "label": "就医\n"}),
        json!({"question": "头痛", "answer": "休息", "ground_truth": "就医"}),
    ] {
        let inspection = inspected("dialogues", &row.to_string(), "");
        assert_eq!(inspection["rows"], json!([{"id": "0", "question": "头痛", "answer": "休息", "reference": "就医"}]));
        assert_eq!(inspection["warnings"], json!([]));
    }
}

#[test]
fn a_first_row_without_a_reference_does_not_hide_those_of_the_others() {
    let rows = r#"{"prompt": "头痛", "predict": "休息"} {"prompt": "发热", "predict": "喝水", "label": "验血"}"#;
    assert_eq!(inspected("dialogues", rows, "")["rows"][1]["reference"], "验血");
}

fn keys_of(exam: &str, flags: &str) -> Vec<Value> {
    inspected("exam", exam, flags)["rows"].as_array().unwrap().iter().map(|row| row["answer"].clone()).collect()
}

#[test]
fn an_exams_key_in_every_spelling() {
    for exam in [
        "question,opa,opb,opc,answer\n甲,x,y,z,opa\n乙,x,y,z,opc",
        "question,opa,opb,opc,cop\n甲,x,y,z,0\n乙,x,y,z,2",
        "question,opa,opb,opc,cop\n甲,x,y,z,1\n乙,x,y,z,3.0",
        "question,A,B,C,answer,label\n甲,x,y,z,,A\n乙,x,y,z,,C",
        "question,A,B,C,answer,answer_idx\n甲,C,B,A,C,A\n乙,x,x,x,x,C",
        "question,A,B,C,answer,answer_index\n甲,C,B,A,C,0\n乙,x,y,z,z,2",
        "question,A,B,C,answer\n甲,2,1,0,2\n乙,3,2,1,1",
        r#"{"question": "甲", "options": ["x", "y"], "answer": "A", "p": NaN}
           {"question": "乙", "options": ["x", "y", "z"], "answer": "C", "p": -Infinity}"#,
    ] {
        assert_eq!(keys_of(exam, ""), ["A", "C"], "{exam}");
    }
    assert_eq!(keys_of("question,A,B,C,answer\n甲,x,y,z,y\n乙,x,y,z,z\n血型,B,O,A,A", ""), ["B", "C", "C"]);
    assert_eq!(keys_of("question,A,B,label\n甲,x,y,内科", ""), [Value::Null]);
}

#[test]
fn keys_that_can_be_read_in_two_ways_are_refused() {
    let project = Project::empty();
    let numbered = "question,opa,opb,opc,cop\n甲,x,y,z,1\n乙,x,y,z,2";
    project.write("exam", numbered);
    project.run("inspect exam --as exam").exits(2).says("data.answer_from_0=cop").says("data.answer_from_1=cop");
    assert_eq!(keys_of(numbered, "--column data.answer_from_0=cop"), ["B", "C"]);
    assert_eq!(keys_of(numbered, "--column data.answer_from_1=cop"), ["A", "B"]);

    project.write("exam", "question,A,B,answer,gold\n甲,x,y,A,B");
    project.run("inspect exam --as exam").exits(2).says("data.answer=answer").says("data.answer=gold");
    project.write("exam", "question,A,B,定稿\n甲,x,y,A");
    project.run("inspect exam --as exam").exits(0).says("--column data.answer=定稿");
}
