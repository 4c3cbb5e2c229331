//! The suites on small made-up rows: joining, breakdowns, submissions, and the tasks that have no public rows.

use serde_json::{Value, json};

use crate::support::json::{field, list, main_metric, metric, number, text};
use crate::support::project::{Project, assert_close};
use crate::support::server::Server;

fn prompt_row(task: &str, id: usize, target: &str) -> Value {
    json!({
        "input": format!("{task} {id}"),
        "target": target,
        "answer_choices": ["相关", "不相关", "药物"],
        "task_dataset": task,
        "sample_id": id,
    })
}

fn main_score(summary: &Value) -> f64 {
    main_metric(&summary["results"][0])
}

#[test]
fn predictions_are_joined_by_task_and_id_and_each_task_has_its_score_and_the_suite_their_mean() {
    let project = Project::empty();
    let row = |(task, id, target)| prompt_row(task, id, target);
    project.write_lines(
        "gold",
        [("KUAKE-IR", 1, "相关"), ("KUAKE-IR", 2, "不相关"), ("CMeEE-V2", 1, "药物实体：甲，乙")].map(row),
    );
    let replies = [
        ("CMeEE-V2", 1, "药物实体：丙，甲，甲，丁"),
        ("KUAKE-IR", 2, "两者不相关"),
        ("KUAKE-IR", 1, ""),
        ("KUAKE-IR", 1, ""),
        ("KUAKE-IR", 9, ""),
    ];
    project.write_lines("a", replies.map(row));
    let output = project.run("grade promptcblue --data gold --answers a --out run --json").exits(0);
    let summary = output.says("not in the data: 9").says("repeats an earlier row: 1").json();
    let [entities, labels] = list(&summary["results"]) else { panic!("expected two tasks") };

    assert_eq!(metric(entities, "micro_f1"), 0.4);
    assert_eq!(entities["slices"]["type"]["药物"]["recall"]["value"], 0.5);
    let item = &project.lines("run/items.jsonl")[0];
    assert_eq!(item["missed"], json!([{"type": "药物", "parts": ["乙"]}]));
    assert_eq!(list(&item["spurious"]).len(), 2);
    assert_eq!(labels["confusion"], json!({"不相关": {"不相关": 1}, "相关": {"": 1}}));
    assert_eq!(metric(labels, "no_answer_rate"), 0.5);
    // The publisher takes the empty reply for the first label, and the sentence for a label of its own.
    assert_eq!(metric(&labels["official"], "weighted_f1"), 0.5);
    assert_close(&summary["suites"][0]["mean"]["value"], (0.4 + 2.0 / 3.0) / 2.0, 1e-12);

    let of_the_submission =
        project.json("grade promptcblue --data gold --answers run/submissions/a/results.json --json");
    for graded in [&summary, &of_the_submission] {
        assert_close(&graded["suites"][0]["official"]["value"], (0.4 + 0.5) / 2.0, 1e-12);
    }
}

#[test]
fn files_without_ids_are_joined_by_position_and_must_be_equally_long() {
    let project = Project::empty();
    let row = |terms: &str| json!({"text": "诊断", "normalized_result": terms});
    project.write_lines("gold", ["甲##乙", "丙"].map(row));
    project.write_lines("a", ["乙", "丁"].map(row));
    let summary = project.json("grade cblue/chip-cdn --data gold --answers a --json");
    assert_eq!(metric(&summary["results"][0], "micro_f1"), 0.4);
    project.write_lines("a", ["乙"].map(row));
    project.run("grade cblue/chip-cdn --data gold --answers a").exits(2).says("it has 1 for 2 cases");
}

#[test]
fn macro_f1_averages_over_the_labels_that_occur_and_is_resampled_when_compared() {
    let project = Project::empty();
    let rows =
        |label: fn(usize) -> &'static str| (0..60).map(move |id| json!({"id": id, "text": "x", "label": label(id)}));
    project.write_lines("gold", rows(|id| ["Age", "Sign"][id % 2]));
    project.write_lines("weak", rows(|id| ["Age", "Diet"][id % 2]));
    let summary = project.json("grade cblue/chip-ctc --data gold --answers gold --answers weak --out run --json");
    assert_close(&summary["results"][1]["metrics"]["macro_f1"]["value"], 1.0 / 3.0, 1e-12);
    let pair = &project.json("compare run --json")["pairs"][0];
    assert_close(&pair["difference"]["value"], 2.0 / 3.0, 1e-12);
    // Every resample gives the same difference, so the chance is that of 60 cases leaning one way.
    let chance = 2.0 / 2f64.powi(60);
    assert_eq!(pair["p"], chance);
    assert!((chance..0.001).contains(&number(&pair["p_adjusted"])), "{pair}");
}

/// Asks one model that gives the right reply and one that gives the wrong one. Returns the result of the first.
#[track_caller]
fn assert_tells_right_from_wrong(task: &str, row: Value, right: &str, wrong: &str) -> Value {
    let [right, wrong] = [right, wrong].map(str::to_owned);
    let server = Server::start(move |request| request.say(if request.model() == "cand-a" { &right } else { &wrong }));
    let project = Project::new(&server, 1, 1);
    project.write_lines("d/dev.json", [row]);
    // Only ChID keeps its key in a file of its own.
    project.write("d/dev_answer.json", r##"{"#idiom000001#": 1}"##);
    let summary = project.json(&format!("run {task} --data d/dev.json --model a --model b --out run --json"));
    let [of_the_right, of_the_wrong] = list(&summary["results"]) else { panic!("expected two models") };
    assert_eq!(main_metric(of_the_right), 1.0);
    assert!((0.0..1.0).contains(&main_metric(of_the_wrong)), "{of_the_wrong}");

    let of_the_submission = project.json(&format!("grade {task} --data d/dev.json --answers run/submissions/a --json"));
    assert_eq!(main_score(&of_the_submission), 1.0);
    of_the_right.clone()
}

#[test]
fn the_tasks_without_public_rows_score_full_marks_for_the_gold_and_not_for_another_answer() {
    let tree = "根据给定的指南文本抽取的诊疗决策树如下：\n\
                节点0：role=C；logical_rel=null；triples=[['患者', '临床表现', '发热']]\n\
                节点1：role=D；logical_rel=null；triples=[['患者', '治疗药物', '甲']]\n\
                节点2：role=D；logical_rel=null；triples=[]";
    let row = prompt_row("Text2DT", 1, tree);
    let text2dt = assert_tells_right_from_wrong("promptcblue/text2dt", row, tree, &tree.replace('甲', "乙"));

    let causes = "因果关系三元组如下：\n头实体：受凉；尾实体：咳嗽\n\
                  条件关系三元组：\n头实体：体弱；尾三元组：头实体：受凉；尾实体：咳嗽；关系：因果关系";
    let row = prompt_row("CMedCausal", 1, causes);
    let causal = assert_tells_right_from_wrong("promptcblue/cmedcausal", row, causes, &causes.replace("体弱", "年老"));

    let row = json!({"content": ["他#idiom000001#地走了"], "candidates": ["一五一十", "大摇大摆"]});
    let chid = assert_tells_right_from_wrong("clue/chid", row, "答案：B", "答案：A");

    let row = json!({"index": 5, "sentence1": "甲", "sentence2": "乙", "label": "neutral", "category": "否定"});
    let cmnli = assert_tells_right_from_wrong("clue/cmnli", row.clone(), "中立", "矛盾");
    let diagnostics = assert_tells_right_from_wrong("clue/diagnostics", row, "中立", "蕴含");

    assert_eq!(diagnostics["slices"]["category"]["否定"][text(&diagnostics["main"])]["value"], 1.0);
    for result in [text2dt, causal, chid, cmnli] {
        assert_eq!(field(&result, "slices").get("category"), None, "{}", result["task"]);
    }
}

#[test]
fn a_test_set_without_answers_gets_the_leaderboards_file() {
    let server = Server::start(|request| request.say("不同"));
    let project = Project::new(&server, 1, 1);
    project.write("CBLUE/CHIP-STS/CHIP-STS_test.json", r#"[{"id": "7", "text1": "甲", "text2": "乙", "label": ""}]"#);
    project.json("run cblue --data CBLUE --model a --out run --json");
    let submission = project.read_json("run/submissions/a/CHIP-STS_test.json");
    assert_eq!(submission, json!([{"id": "7", "text1": "甲", "text2": "乙", "label": "0"}]));
}

#[test]
fn a_user_adds_a_keyed_task_with_one_file() {
    let server = Server::start(|request| {
        request.say(if request.messages().last().unwrap().contains("胸痛") { "紧急" } else { "常规" })
    });
    let project = Project::new(&server, 1, 1);
    let task = "name = 'triage'
                reader = 'rows'
                prompt = 'candidate/label.txt'
                parser = 'label'
                metrics = ['accuracy']
                instruction = '请分诊。'
                fields = { '主诉' = '' }
                gold = '级别'
                labels = { 1 = '紧急', 2 = '常规' }";
    project.write("triage.toml", task);
    project.write("t.csv", "主诉,级别\n胸痛,1\n皮疹,2\n昏迷,1\n");
    project.write("e.csv", "主诉,级别\n大出血,1\n");
    let summary = project.json("run triage.toml --data t.csv --model a --examples e.csv --shots 1 --json");
    assert_close(&summary["results"][0]["metrics"]["accuracy"]["value"], 2.0 / 3.0, 1e-12);
    assert_eq!(server.requests()[0].messages()[1], "紧急");
    project.write("triage.toml", task.replace("accuracy", "rouge_l"));
    project.run("run triage.toml --data t.csv --model a").exits(2).says("`rouge_l` does not go with");
}

/// Four rows of CLUE's AFQMC, labelled 0, 1, 0, 1, with further fields.
fn pairs(further_fields: impl Fn(usize) -> Value) -> Vec<Value> {
    let row = |position: usize| {
        let mut row =
            json!({"sentence1": format!("甲{position}"), "sentence2": "乙", "label": (position % 2).to_string()});
        row.as_object_mut().unwrap().extend(further_fields(position).as_object().unwrap().clone());
        row
    };
    (0..4).map(row).collect()
}

fn project_with_pairs() -> Project {
    let project = Project::empty();
    project.write_lines("gold", pairs(|_| json!({})));
    project
}

const GRADE_PAIRS: &str = "grade clue/afqmc --data gold --answers a --json";

#[test]
fn predictions_are_graded_and_not_the_gold_column_beside_them() {
    let project = project_with_pairs();
    for (column, one) in [
        ("pred", json!(1)),
        ("predict", json!(1.0)),
        ("predicted_label", json!("LABEL_1")),
        ("model_output", json!("相同")),
        ("prediction_text", json!("TRUE")),
        ("prediction", json!(true)),
    ] {
        project.write_lines("a", pairs(|_| json!({column: one})));
        assert_eq!(main_score(&project.json(GRADE_PAIRS)), 0.5, "{column}");
    }
    project.write_lines("a", pairs(|_| json!({"bert": 1})));
    let output = project.run(GRADE_PAIRS).exits(0).says("`label` equals the key on every row").says("(bert)");
    assert_eq!(main_score(&output.json()), 0.5);
}

#[test]
fn rows_without_ids_in_another_order_are_joined_by_their_text_or_refused() {
    let project = project_with_pairs();
    let mut rows = pairs(|_| json!({}));
    rows.reverse();
    project.write_lines("a", rows.clone());
    assert_eq!(main_score(&project.run(GRADE_PAIRS).exits(0).says("joined by its text").json()), 1.0);
    rows[1]["sentence1"] = json!("丙");
    project.write_lines("a", rows);
    project.run(GRADE_PAIRS).exits(2).says("line 2").says("add ids");
}

#[test]
fn shifted_ids_foreign_labels_and_unreadable_rows_are_reported() {
    let project = project_with_pairs();
    project.write_lines("a", pairs(|position| json!({"id": position + 1})));
    project.run(GRADE_PAIRS).exits(2).says("off by one");
    for (prediction, words) in [("7", "their labels (7) are not among"), ("不好说", "from 100% of the replies")] {
        project.write_lines("a", pairs(|_| json!({"pred": prediction})));
        assert!(project.json(GRADE_PAIRS)["warnings"].to_string().contains(words), "{prediction}");
    }
}

#[test]
fn structured_predictions_may_be_lists_or_json_in_a_cell() {
    let project = Project::empty();
    project.write_lines("gold", [json!({"text": "诊断", "normalized_result": "甲##乙"})]);
    for answers in [r#"{"prediction": ["乙", "甲"]}"#, "id,pred\n0,\"['乙', '甲']\"\n"] {
        project.write("a", answers);
        assert_eq!(main_score(&project.json("grade cblue/chip-cdn --data gold --answers a --json")), 1.0);
    }
    let spans = |end: usize| json!([{"start_idx": 0, "end_idx": end, "type": "dis", "entity": "肺炎"}]);
    let table = |end| format!("id,prediction\n0,\"{}\"\n", spans(end).to_string().replace('"', "\"\""));
    let grade = "grade cblue/cmeee --data gold --answers a --json";
    project.write_lines("gold", [json!({"text": "肺炎好转", "entities": spans(1)})]);
    project.write("a", table(1));
    assert_eq!(main_score(&project.json(grade)), 1.0);
    project.write("a", table(2));
    project.run(grade).exits(0).says("a: `end_idx` looks exclusive");
    project.write_lines("gold", [json!({"text": "肺炎好转", "entities": spans(2)})]);
    project.run(grade).exits(0).says("exclusive in the data");
}

#[test]
fn c3_takes_positions_or_its_own_form() {
    let project = Project::empty();
    let question = |text: &str, answer: &str| json!({"question": text, "choice": ["2", "1", "0"], "answer": answer});
    let file = |second: &str| json!([[["短文"], [question("一", "2"), question("二", second)], "x"]]).to_string();
    project.write("gold", file("0"));
    for (answers, score) in [("id,answer\n0,0\n1,2\n".to_owned(), 1.0), (file("1"), 0.5)] {
        project.write("a", answers);
        assert_eq!(main_score(&project.json("grade clue/c3 --data gold --answers a --json")), score);
    }
    project.write("a", "id,prediction\n0,1\n1,3\n");
    project.run("grade clue/c3 --data gold --answers a").exits(0).says("options count from 0");
}

#[test]
fn promptcblue_answers_need_no_task_where_the_ids_are_unique() {
    let project = Project::empty();
    let gold = |id| [prompt_row("KUAKE-IR", 1, "相关"), prompt_row("CMeEE-V2", id, "药物实体：甲")];
    project.write_lines("gold", gold(2));
    project.write("a", "id,answer\n2,药物实体：甲\n1,相关\n");
    assert_eq!(project.json("grade promptcblue --data gold --answers a --json")["suites"][0]["mean"]["value"], 1.0);
    project.write_lines("gold", gold(1));
    project.run("grade promptcblue --data gold --answers a").exits(2).says("row 3").says("add a `task`");
}
