//! What models write: verdicts, replies to keyed tasks, and predictions.

use std::sync::LazyLock;

use proptest::prelude::{prop_assert, prop_assert_eq, proptest};

use super::effort::scaled_cases;
use super::mutation::text_like;
use super::support::TASKS;
use crate::domain::case::{Case, Turn};
use crate::domain::chat::Reply;
use crate::domain::key::Key;
use crate::domain::rubric::tests::cmb;
use crate::domain::task::Task;
use crate::grading::answer::{self, Reading, ReplyEnd};
use crate::grading::conversation::JudgeInput;
use crate::grading::judge::VerdictReader;
use crate::text::thinking::Thinking;

const VERDICTS: &[&str] = &[
    r#"{"fluency": 5, "relevance": 4, "completeness": 3, "proficiency": 2, "reason": "好"}"#,
    "<think>3?</think>```json\n{'scores': {fluency: '5/5', relevance: 4, completeness: 3.0, \
     proficiency: {score: 2},}}\n```",
    "｛“流畅性”：５，“相关性”：4分，“完整性”：“3”，“医学知识专业性”：2，“理由”：“把“饭前”写错了”｝",
    r#"[{"dimension":"fluency","score":5},{"name":"relevance","score":4},{"completeness":3,"proficiency":2}]"#,
    "1. Fluency: 5\n2. Relevance (1-5): 4 out of 5\n**Completeness (3/5)**: thin\nProficiency = [[2]]\nReason: fine",
    "### 流畅性\n**得分：5**\n### 相关性\n切题，扣1分\n得分：4\n完整性：3分（满分5分） 专业性：2",
    "| 维度 | 满分 | 得分 |\n|-|-|-|\n| 流畅性 | 5 | 5 |\n| 相关性 | 5 | 4 |\n| 完整性 | 5 | 3 |\n| 专业性 | 5 | 2 |",
    "| Fluency | Relevance | Completeness | Proficiency |\n|-|-|-|-|\n| 5 | 4 | 3 | 2 |",
];

const REPLIES: &[&str] = &[
    "A项错误，B、C正确。\n**答案：B、C**\n解析：不选A。",
    "The answer is (A). Wait, correction: <answer>$\\boxed{\\text{B}}$</answer>",
    "A. 维生素B12 ✗\nB. 维生素A ✓\nC. B超（错误）\n故选Ｂ至Ｃ，而不是A",
    r#"{"answer": ["A", "C"], "label": "1"}"#,
    "不是矛盾，两句话不相同。\n答案：中立 LABEL_1",
    "上述句子中的实体包含：\n药物实体：钙剂，1,25-二羟维生素D\n- **疾病**: 肺炎",
    "具有病因关系的头尾实体对如下：头实体为肺炎，尾实体为钙剂。\n肺炎 | 病因 | 钙剂",
    "事件如下：\n主体词：疼痛；发生状态：否定；描述词：阵发，剧烈；解剖部位：腹",
    "因果关系三元组如下：\n头实体：甲；尾实体：乙\n条件关系三元组如下：\n头实体：丙；尾三元组：头实体：甲；尾实体：乙；关系：因果关系",
    "报告如下：\n主诉：咳嗽\n**诊断**: 感冒\n咳嗽：患有该症状",
    "节点0：role=C；logical_rel=and；triples=[('甲', \"(乙)\", '丙')]\n节点1：role=D；logical_rel=null；triples=[]",
    r#"[{"start_idx": 0, "end_idx": 1, "type": "dis", "entity": "肺炎"}]"#,
    concat!(
        r#"[{"subject": "肺炎", "subject_type": "疾病", "predicate": "病因", "#,
        r#""object": {"@value": "钙剂"}, "object_type": {"@value": "药物"}}]"#,
    ),
    r#"[{"role": "C", "triples": [["甲", "乙", "丙"]], "logical_rel": "or"}]"#,
    "肺炎##霍乱,未特指",
];

static VERDICT_READER: LazyLock<VerdictReader> = LazyLock::new(|| VerdictReader::new(&cmb()));

static ONE_TASK_OF_EACH_KIND: LazyLock<Vec<&Task>> = LazyLock::new(|| {
    let mut chosen: Vec<&Task> = Vec::new();
    for task in TASKS.iter().filter(|task| task.is_keyed()) {
        if !chosen.iter().any(|earlier| take_the_same_path(earlier, task)) {
            chosen.push(task);
        }
    }
    chosen
});

/// Tasks that differ only in their labels do.
fn take_the_same_path(one: &Task, other: &Task) -> bool {
    one.parser() == other.parser() && one.layout == other.layout && one.scorer() == other.scorer()
}

proptest! {
    #![proptest_config(scaled_cases(1000))]

    #[test]
    fn a_verdict_is_a_fault_or_whole_and_on_the_scale(reply in text_like(VERDICTS), answer in text_like(VERDICTS)) {
        let reply = Reply { content: Some(reply), ..Reply::default() };
        let input = JudgeInput { answer, ..JudgeInput::default() };
        if let Ok(verdict) = VERDICT_READER.read(&reply, Thinking::default(), &input) {
            prop_assert_eq!(verdict.scores.len(), 4);
            prop_assert!(verdict.scores.iter().all(|score| (1.0..=5.0).contains(score)));
        }
    }
}

proptest! {
    #![proptest_config(scaled_cases(200))]

    #[test]
    fn every_parser_takes_any_reply_and_any_gold(
        reply in text_like(REPLIES),
        multiple: Option<bool>,
        is_cut_off: bool,
    ) {
        let question = " 肺炎，补充钙剂和1,25-二羟维生素Dİ".to_owned();
        let case = Case { turns: vec![Turn { question, ..Turn::default() }], ..Case::default() };
        let key = Key {
            gold: Some(reply.clone()),
            options: ('A'..).zip(["维生素B12", "维生素A", "B超"]).collect(),
            choices: ["药物", "病因", "肺炎", "患有该症状", ""].map(String::from).into(),
            multiple,
            ..Key::default()
        };
        let end = if is_cut_off { ReplyEnd::CutOff } else { ReplyEnd::Complete };
        answer::explanation_in(&reply);
        prop_assert!(!ONE_TASK_OF_EACH_KIND.is_empty());
        for task in ONE_TASK_OF_EACH_KIND.iter() {
            let reading = Reading::new(task, &case, &key);
            answer::official_gold(reading, answer::gold(reading).as_ref());
            answer::gold_reply(reading);

            let as_reply = answer::read_reply(reading, &reply, end);
            answer::official_reply(reading, &reply, &as_reply);
            prop_assert!(!answer::to_prediction(reading, &as_reply).is_null());

            let as_prediction = answer::from_prediction(reading, &reply);
            answer::official_prediction(reading, &reply, &as_prediction);
            prop_assert!(!answer::to_prediction(reading, &as_prediction).is_null());
        }
    }
}
